"""What an agent is, and all that it is told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import ArrayLike

from ce_envs.arrays import Floats, Floats32, Payoff, to_unit
from ce_envs.errors import InputError

FEEDBACK_LEVELS = ("bandit", "actions", "full")
"""Each level shows all that the ones before it do."""


def require_feedback(who: str, needed: str, given: str, instead: str = "exp3") -> None:
    """Raise unless the `given` level shows all that the `needed` one does."""
    if FEEDBACK_LEVELS.index(given) < FEEDBACK_LEVELS.index(needed):
        raise InputError(f"{who} needs {needed!r} feedback, but gets {given!r}; {instead!r} would do")


class ObservationLayout(NamedTuple):
    """What the entries of an observation mean. Every observation space has one, as its `layout`."""

    action_counts: tuple[int, ...] | None
    """Each player's number of actions, with any padding; `None` for an agent that must not know them."""
    seat: int | None
    """`None` if it may be any seat, in a game of any number of players up to those of `action_counts`."""
    feedback: str
    history: int
    signal: bool
    mixed: bool
    shared: bool = False
    """Whether one policy plays every seat, and reads which it is from the observation's end."""
    loads: int | None = None
    """In a game without a table, how many loads a frame holds in place of the others' actions."""
    padded: bool = False
    """Whether the real game may have fewer actions than `action_counts`."""
    suite: str | None = None
    """The suite that the games are drawn from."""
    neighbours: bool = False
    """Whether the `loads` are the moves of a seat's neighbours, each as wide as the largest player's."""

    def space(self, width: int) -> Space[Any]:
        """The space of such observations, which have `width` entries."""
        return self.mark(Box(0, 1, (width,), np.float32))

    def mark(self, space: Space[Any]) -> Space[Any]:
        """Give a space this layout, as plain data: a saved model has its spaces in it."""
        vars(space)["layout"] = self._asdict()
        return space

    @classmethod
    def of(cls, space: object) -> "ObservationLayout | None":
        """The layout of a space that ce_envs made."""
        fields = getattr(space, "layout", None)
        return cls(**fields) if isinstance(fields, dict) else None


@lru_cache(maxsize=64)
def neutral_names(count: int) -> tuple[str, ...]:
    """Names that say nothing of a game, and that a reader takes neither for a number nor for a word."""
    return tuple(f"A{action}" for action in range(count))


@dataclass(frozen=True)
class Seat:
    """What an agent knows before the first round. It never gets the game.

    Attributes:
        num_actions: How many actions it has.
        num_players: How many players there are.
        index: Which of them it is.
        rounds: How many rounds are planned.
        payoff_range: Its least and greatest payoff.
        feedback: `"bandit"`, `"actions"` or `"full"`.
        observation_space: The space of its observations.
        seed: A seed for any randomness of its own.
        action_counts: How many actions each player has; `None` under bandit feedback.
        signal: Whether observations end with a one-hot recommendation.
        action_names: What its actions are called: by the game's names, but in a suite `"A0"`, `"A1"`, ...
        all_action_names: The same for each player; `None` under bandit feedback.
        default_scale: How the game advises a learner to scale payoffs: by their `"range"`, or by what it has
            `"observed"`, where the range is far wider than the payoffs that occur.
    """

    num_actions: int
    num_players: int
    index: int
    rounds: int
    payoff_range: tuple[float, float]
    feedback: str
    observation_space: Space[Any]
    seed: int
    action_counts: tuple[int, ...] | None = None
    signal: bool = False
    # Seats that differ only in these are equal, so that a live agent can move to a game with other names.
    action_names: tuple[str, ...] = field(default=(), compare=False)
    all_action_names: tuple[tuple[str, ...], ...] | None = field(default=None, compare=False)
    default_scale: str = "range"

    def __post_init__(self) -> None:
        """Names that are not given are neutral."""
        if not self.action_names:
            vars(self)["action_names"] = neutral_names(self.num_actions)
        if self.all_action_names is None and self.action_counts is not None:
            vars(self)["all_action_names"] = tuple(map(neutral_names, self.action_counts))

    def scale(self, payoff: Payoff) -> Payoff:
        """A payoff mapped from `payoff_range` to [0, 1]."""
        low, high = self.payoff_range
        return to_unit(payoff - low, high - low)

    def require(self, level: str, who: str, instead: str = "exp3") -> None:
        """Raise unless this seat gives at least that much feedback."""
        require_feedback(who, level, self.feedback, instead)

    def require_actions(self, count: int) -> None:
        """Raise unless this seat has that many actions."""
        if count != self.num_actions:
            raise InputError(f"the agent has {count} actions, but seat {self.index} has {self.num_actions}")

    def require_signal(self) -> None:
        """Raise unless this seat gets recommendations."""
        if not self.signal:
            raise InputError("there is no recommendation to read: pass signal=joint")

    def recommendation(self, observation: Floats32) -> int:
        """The action that the correlation device recommends in this observation."""
        self.require_signal()
        return int(observation[-self.num_actions :].argmax())


class Feedback(NamedTuple):
    """What an agent learns from one round."""

    action: int
    """The action that was drawn from its strategy."""
    reward: float
    """What that action earned, in the game's units."""
    observation: Floats32
    """The observation for the next round."""
    payoffs: Floats | None = None
    """What each of its actions would have earned; `None` without full feedback."""
    actions: tuple[int, ...] | None = None
    """Every player's action, in seat order; `None` under bandit feedback."""

    @property
    def level(self) -> str:
        """The highest feedback level whose own part is here."""
        return "full" if self.payoffs is not None else "bandit" if self.actions is None else "actions"


class Agent(Protocol):
    """Two methods. An agent may also have `close()`, which is called when its match ends, and
    `check_seat(seat)`, which is called before the first round and raises if it cannot play there.
    """

    def act(self, observation: Floats32) -> ArrayLike:
        """Probabilities over its actions, or one action."""

    def observe(self, feedback: Feedback) -> None:
        """Learn from the round just played."""


AgentFactory: TypeAlias = Callable[[Seat], Agent]
AgentLike: TypeAlias = str | AgentFactory | Agent


def is_live(agent: Any) -> bool:
    """Whether this is an agent already, as opposed to a way to make one."""
    return not isinstance(agent, type) and hasattr(agent, "act") and hasattr(agent, "observe")


def for_seats(agents: AgentLike | Sequence[AgentLike], seats: int, setting: str) -> list[Any]:
    """An agent for each of that many seats; a single one fills them all. `setting` starts the error."""
    listed = list(agents) if isinstance(agents, Sequence) and not isinstance(agents, str) else [agents]
    if len(listed) not in (1, seats):
        raise InputError(f"{setting}: give one agent or {seats}, not {len(listed)}")
    return listed * seats if len(listed) == 1 else listed


def check_seat(agent: object, seat: Seat) -> None:
    """Let an agent that may have been made for another seat refuse this one."""
    if hasattr(agent, "check_seat"):
        agent.check_seat(seat)


def close(agent: object) -> None:
    """Tell an agent that its match is over, if it wants to know."""
    if hasattr(agent, "close"):
        agent.close()
