"""The options that every environment, and `play`, share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from numpy.typing import ArrayLike

from ce_envs.agents.protocol import FEEDBACK_LEVELS, ObservationLayout
from ce_envs.arrays import as_distribution
from ce_envs.engine.observations import observation_size
from ce_envs.errors import InputError, check_choice, check_integer, check_number

MAX_HISTORY = 10_000
MAX_PADDING = 100_000


class Options:
    """How games of one shape are repeated, with every option checked.

    Args:
        action_counts: How many actions each player has.
        action_mode: `"discrete"` for one action, `"mixed"` for weights over the actions.
        feedback: `"bandit"`, `"actions"` or `"full"`; or one of these for each seat.
        history: How many past rounds an observation holds.
        signal: A distribution over action profiles. Each round one is drawn, and each player sees its part.
        noise: The standard deviation of Gaussian noise on rewards, in the game's units.
        continuation: The probability that another round follows each round.
        pad_to: Show the outside seats a game in which every player has this many actions.
        coin_rewards: Pay the greatest payoff or the least, by a coin that keeps the reward's mean. One
            value for all seats, or one for each.
        outside: The seats whose moves the caller gives. The others are for agents.
        labels: For a seat whose actions have been shuffled, what the other seats see each of them as.
        neutral_names: Keep the game's action names from the agents: they tell the game, and any shuffle.
    """

    def __init__(
        self,
        action_counts: tuple[int, ...],
        action_mode: str = "discrete",
        feedback: str | Sequence[str] = "full",
        history: int = 1,
        signal: ArrayLike | None = None,
        noise: float = 0.0,
        continuation: float = 1.0,
        pad_to: int | None = None,
        coin_rewards: bool | Sequence[bool] = False,
        *,
        outside: Sequence[int] = (),
        labels: Mapping[int, Sequence[int]] | None = None,
        neutral_names: bool = False,
    ) -> None:
        self.action_counts, self.players = action_counts, len(action_counts)
        self.outside, self.labels, self.neutral_names = list(outside), labels or {}, neutral_names
        check_choice("action_mode", action_mode, ("discrete", "mixed"))
        self.mixed = action_mode == "mixed"
        self.realised = bool(outside) and not self.mixed
        """Whether payoff vectors and regret are against the actions played, as opposed to the strategies."""
        self.feedback = (
            tuple(feedback) if isinstance(feedback, list | tuple) else (str(feedback),) * self.players
        )
        if len(self.feedback) != self.players:
            raise InputError(f"feedback must be one level or {self.players}, got {len(self.feedback)}")
        for level in self.feedback:
            check_choice("feedback level", level, FEEDBACK_LEVELS)
        self.levels = [FEEDBACK_LEVELS.index(level) for level in self.feedback]
        self.history = check_integer("history", history, 0, MAX_HISTORY)
        self.signal = None if signal is None else as_distribution("signal", signal, action_counts)
        self.noise = check_number("noise", noise, 0)
        self.continuation = check_number("continuation", continuation, 0, 1)
        coins = np.asarray(coin_rewards)
        if coins.dtype != bool or coins.shape not in ((), (self.players,)):
            raise InputError(
                f"coin_rewards must be True, False or {self.players} of those, got {coin_rewards!r}"
            )
        self.coin_seats = np.flatnonzero(np.broadcast_to(coins, self.players))
        self.pad_to = (
            0 if pad_to is None else check_integer("pad_to", pad_to, max(action_counts), MAX_PADDING)
        )
        self.shown_counts = [self.counts_seen_from(seat)[seat] for seat in range(self.players)]
        """For each seat, the length of its weights and payoff vectors."""
        self.action_masks = (np.arange(self.pad_to) < np.array(action_counts)[:, None]).astype(np.int8)
        """[seat, action], with padding: 1 for each action that the seat really has."""
        self.widths = [
            observation_size(self.counts_seen_from(seat), seat, level, self.history, signal is not None)
            for seat, level in enumerate(self.levels)
        ]
        """For each seat, the length of its observations."""

    @property
    def profiles(self) -> int:
        """How many action profiles there are."""
        return math.prod(self.action_counts)

    def counts_seen_from(self, seat: int) -> tuple[int, ...]:
        """How many actions each player seems to have."""
        return (self.pad_to,) * self.players if self.pad_to and seat in self.outside else self.action_counts

    def layout(self, seat: int) -> ObservationLayout:
        """What a seat's observations mean."""
        signal, mixed = self.signal is not None, self.mixed and seat in self.outside
        return ObservationLayout(
            self.counts_seen_from(seat), seat, self.feedback[seat], self.history, signal, mixed
        )

    def observation_space(self, seat: int) -> Space[Any]:
        """The space of a seat's observations."""
        return self.layout(seat).space(self.widths[seat])

    def action_space(self, seat: int) -> Space[Any]:
        """The space of a seat's moves. It has the layout too, as wrappers replace observation spaces."""
        n = self.shown_counts[seat]
        return self.layout(seat).mark(Box(0, 1, (n,), np.float32) if self.mixed else Discrete(n))
