"""What the agents from other libraries share: each is written for one game of two players."""

import sys
from typing import Any

from ce_envs.agents.protocol import Feedback, Seat
from ce_envs.errors import InputError


def check_two_players(who: str, seat: Seat, own: Seat, actions: int) -> None:
    """Raise unless an agent made for the seat `own` can play in `seat`, where both have that many actions."""
    seat.require("actions", who)
    if seat.action_counts != (actions, actions):
        raise InputError(f"{who} needs two players with {actions} actions each, got {seat.action_counts}")
    if seat.index != own.index:
        raise InputError(
            f"this live agent reads the other's actions from seat {own.index}, so it cannot take seat "
            f"{seat.index}: give it its own seat, or make a new one from its name"
        )


def others_action(feedback: Feedback, seat: Seat) -> int:
    """What the other player did."""
    if feedback.actions is None:
        raise InputError("this agent needs the others' actions, which 'actions' feedback gives")
    return feedback.actions[1 - seat.index]


def axelrod_options(found: Any) -> dict[str, Any] | None:
    """The options of the agent `axelrod`, if this is a player of Axelrod's or its class. Imports nothing."""
    library = sys.modules.get("axelrod")
    kind: Any = found if isinstance(found, type) else type(found)
    if library is None or not issubclass(kind, getattr(library, "Player", ())):
        return None
    given, defaults = {} if found is kind else found.init_kwargs, kind.init_params()
    changed = {name: value for name, value in given.items() if repr(value) != repr(defaults.get(name))}
    is_built_in = getattr(library, kind.__name__, None) is kind
    return {"strategy": kind.__name__ if is_built_in else kind, **changed}
