"""Tasks: games that bring their own opponents, and their own seat for the caller."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ce_envs.arrays import Ints
from ce_envs.engine.lanes import LineUp
from ce_envs.games.changing import Playable


class Setting(NamedTuple):
    """What games must share, besides their shape, to be played in one engine.

    Attributes:
        seat: The caller's seat.
        horizon: How many rounds the opponents plan for, if that is not the episode's length.
    """

    seat: int
    noise: float = 0.0
    continuation: float = 1.0
    horizon: int | None = None


class Task(NamedTuple):
    """One episode's game and all that goes with it.

    Attributes:
        labels: What the opponents see each of the caller's actions as.
    """

    game: Playable
    opponents: LineUp
    setting: Setting
    labels: Ints


class Tasks(ABC):
    """A distribution over tasks. An environment takes one in place of its game and its opponents.

    Attributes:
        name: The name of the suite that they come from.
        players: How many players the caller is shown, which is at least the most in any of them.
        examples: A game of each shape.
    """

    name: str
    players: int
    examples: list[Playable]

    @abstractmethod
    def draw(self, keys: Ints) -> list[Task]:
        """The task of the episode with each of those keys."""
