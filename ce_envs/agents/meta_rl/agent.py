"""`meta_rl` as a registered agent: the network, with the weights that were trained for its track."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from ce_envs.agents.meta_rl.network import Network
from ce_envs.agents.pretraining import Pretraining
from ce_envs.agents.protocol import Seat
from ce_envs.agents.rule import scale_for


@cache
def _trained(feedback: str) -> dict[str, Any]:
    """Under `"actions"` feedback it plays as a bandit."""
    track = "full" if feedback == "full" else "bandit"
    return dict(json.loads(files(__package__).joinpath(f"{track}.json").read_bytes()))


def meta_rl(seat: Seat, scale: str | None = None) -> Network:
    """The trained network for that seat's feedback level."""
    network = Network(seat, _trained(seat.feedback)["weights"])
    network.scale = scale_for(seat, scale)
    return network


def _pretraining(feedback: str) -> Pretraining:
    return Pretraining(_trained(feedback)["suite"], _trained(feedback)["rounds"])


vars(meta_rl)["pretraining"] = _pretraining
