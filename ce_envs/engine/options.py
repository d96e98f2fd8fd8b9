"""The options that every environment, and `play`, share."""

import copy
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from numpy.typing import ArrayLike, NDArray

from ce_envs.agents.protocol import FEEDBACK_LEVELS, ObservationLayout
from ce_envs.arrays import as_distribution
from ce_envs.engine.crowd_observations import loads_shown
from ce_envs.engine.observations import observation_size
from ce_envs.errors import InputError, check_choice, check_integer, check_number
from ce_envs.games.changing import Playable, compact_form
from ce_envs.games.limits import crowd_text, fits_table

MAX_HISTORY = 10_000
MAX_PADDING = 100_000


class Options:
    """How games of one shape are repeated, with every option checked.

    Args:
        action_counts: How many actions each player has.
        action_mode: `"discrete"` for one action, `"mixed"` for weights over the actions, `"sampled"` for
            weights from which an action is drawn.
        feedback: `"bandit"`, `"actions"` or `"full"`; or one of these for each seat.
        history: How many past rounds an observation holds.
        signal: A distribution over action profiles. Each round one is drawn, and each player sees its part.
        noise: The standard deviation of Gaussian noise on rewards, in the game's units.
        continuation: The probability that another round follows each round.
        pad_to: Show the outside seats a game in which every player has this many actions.
        coin_rewards: Pay the greatest payoff or the least, by a coin that keeps the reward's mean. One
            value for all seats, or one for each.
        reward: `"payoff"`, or `"regret"` to pay the outside seats minus the growth in their swap regret.
        pad_players: With `pad_to`, show the outside seats a game of this many players.
        suite: The suite whose games are played, in which the outside seat may be any.
        outside: The seats whose moves the caller gives. The others are for agents.
        labels: For a seat whose actions have been shuffled, what the other seats see each of them as.
        neutral_names: Keep the game's action names from the agents: they tell the game, and any shuffle.

    Attributes:
        loads: How many entries of a frame are for loads; or `None` if the games are played as tables.
        sees_neighbours: Whether those entries hold the moves of a seat's neighbours.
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
        reward: str = "payoff",
        *,
        pad_players: int = 0,
        suite: str | None = None,
        outside: Sequence[int] = (),
        labels: Mapping[int, Sequence[int]] | None = None,
        neutral_names: bool = False,
    ) -> None:
        self.action_counts, self.players = action_counts, len(action_counts)
        self.outside, self.labels, self.neutral_names = list(outside), labels or {}, neutral_names
        self.is_outside = np.zeros(self.players, bool)
        self.is_outside[self.outside] = True
        check_choice("action_mode", action_mode, ("discrete", "mixed", "sampled"))
        check_choice("reward", reward, ("payoff", "regret"))
        self.action_mode, self.reward, self.suite = action_mode, reward, suite
        self.mixed, self.sampled = action_mode == "mixed", action_mode == "sampled"
        self.pays_regret, self.shown_players = reward == "regret", max(pad_players, self.players)
        self.weighted = self.mixed or self.sampled
        """Whether the outside seats' moves are weights."""
        self.realised = bool(outside) and not self.weighted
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
        if signal is not None and not fits_table(action_counts):
            raise InputError(
                f"a signal is a table over all action profiles, and {crowd_text(action_counts)} have too many"
            )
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
        self._padded_counts = (self.pad_to,) * self.shown_players
        self.shown_counts = [self.counts_seen_from(seat)[seat] for seat in range(self.players)]
        """For each seat, the length of its weights and payoff vectors."""
        self.loads: int | None = None
        self.sees_neighbours = False

    @cached_property
    def action_masks(self) -> NDArray[np.int8]:
        """[seat, action]: 1 for each action that the seat really has."""
        counts = np.array(self.action_counts)[:, None]
        return (np.arange(max(self.shown_counts)) < counts).astype(np.int8)

    @cached_property
    def widths(self) -> list[int]:
        """For each seat, the length of its observations."""
        signal = self.signal is not None
        return [
            observation_size(self.counts_seen_from(seat), seat, level, self.history, signal, self.loads)
            for seat, level in enumerate(self.levels)
        ]

    def fitted_to(self, games: Sequence[Playable]) -> "Options":
        """The same options; but if none of these games is a table, with loads in the observations."""
        if (loads := loads_shown(games, self.pad_to)) == self.loads:
            return self
        fitted = copy.copy(self)
        fitted.loads = loads
        fitted.sees_neighbours = loads is not None and all(
            compact_form(game).neighbours is not None for game in games
        )
        vars(fitted).pop("widths", None)
        return fitted

    def check_shapes(self, games: Sequence[Playable]) -> None:
        """Raise unless all of these games have our `action_counts`."""
        for game in games:
            if game.num_actions != self.action_counts:
                both = self.action_counts, game.num_actions
                shapes = " and ".join(str(each) if fits_table(each) else crowd_text(each) for each in both)
                hint = "to mix shapes, make the environment with a list of games or RandomGames, and pad_to"
                hint = f"; {hint}" if self.loads is None and all(map(fits_table, both)) else ""
                raise InputError(f"the games must have one shape, got {shapes}{hint}")

    def for_game(self, action_counts: tuple[int, ...], outside: Sequence[int], **changes: Any) -> "Options":
        """Options under which those seats of a smaller game are shown what our outside seats are."""
        feedback, coins = ["full"] * len(action_counts), [False] * len(action_counts)
        for ours, theirs in zip(self.outside, outside, strict=True):
            feedback[theirs], coins[theirs] = self.feedback[ours], ours in self.coin_seats
        if self.suite is None:
            coins = [seat in self.coin_seats for seat in range(len(action_counts))]
        kept = "action_mode", "history", "noise", "continuation", "pad_to", "reward", "neutral_names"
        return Options(
            action_counts,
            feedback=feedback,
            coin_rewards=coins,
            pad_players=self.players,
            outside=outside,
            **{name: getattr(self, name) for name in kept} | changes,
        )

    @property
    def profiles(self) -> int:
        """How many action profiles there are."""
        return math.prod(self.action_counts)

    def counts_seen_from(self, seat: int) -> tuple[int, ...]:
        """How many actions each player seems to have."""
        return self._padded_counts if self.pad_to and self.is_outside[seat] else self.action_counts

    def layout(self, seat: int) -> ObservationLayout:
        """What a seat's observations mean."""
        outside, signal = bool(self.is_outside[seat]), self.signal is not None
        mixed, padded = self.mixed and outside, bool(self.pad_to) and outside
        counts, index = self.counts_seen_from(seat), None if self.suite else seat
        return ObservationLayout(
            counts,
            index,
            self.feedback[seat],
            self.history,
            signal,
            mixed,
            padded=padded,
            suite=self.suite,
            loads=self.loads,
            neighbours=self.sees_neighbours,
        )

    def observation_space(self, seat: int) -> Space[Any]:
        """The space of a seat's observations."""
        return self.layout(seat).space(self.widths[seat])

    def action_space(self, seat: int) -> Space[Any]:
        """The space of a seat's moves. It has the layout too, as wrappers replace observation spaces."""
        n = self.shown_counts[seat]
        return self.layout(seat).mark(Box(0, 1, (n,), np.float32) if self.weighted else Discrete(n))
