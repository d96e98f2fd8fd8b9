"""Who plays a match, going in and coming out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ce_envs.agents.protocol import AgentLike, for_seats, is_live
from ce_envs.arrays import Floats32
from ce_envs.engine.seating import as_sources
from ce_envs.errors import InputError, check_integer


@dataclass(frozen=True, eq=False)
class Lineup(Sequence[Any]):
    """The live agents after a match, in seat order. Given back to `play`, they carry on where it stopped.

    Attributes:
        round: How many rounds the match has had.
        gave_actions: For each seat, whether it ever answered with an action instead of probabilities.
    """

    agents: tuple[Any, ...]
    round: int
    gave_actions: tuple[bool, ...]
    key: int
    observations: Floats32

    def __getitem__(self, seat: Any) -> Any:
        return self.agents[seat]

    def __len__(self) -> int:
        return len(self.agents)

    def replace(self, seat: int, agent: AgentLike) -> "Lineup":
        """The same match with another agent in one seat."""
        check_integer("seat", seat, 0, len(self) - 1)
        return replace(self, agents=(*self.agents[:seat], agent, *self.agents[seat + 1 :]))


def players(agents: AgentLike | Sequence[AgentLike], seats: int) -> list[Any]:
    """A factory or a live agent for each seat. A single one fills them all."""
    listed = for_seats(agents, seats, f"the game has {seats} players")
    live = [id(agent) for agent in listed if is_live(agent)]
    if len(set(live)) < len(live):
        raise InputError("one live agent cannot take two seats: pass its class, or a copy for each seat")
    return as_sources(listed)
