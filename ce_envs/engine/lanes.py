"""`Lanes`: what an environment may ask of whatever plays its copies."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ce_envs.agents.protocol import AgentLike
from ce_envs.arrays import Floats, Ints, check_memory
from ce_envs.compiled import Program
from ce_envs.engine.moves import Moves, outside_stages
from ce_envs.engine.options import Options
from ce_envs.engine.state import Arrays, Outcome, Parameters, State
from ce_envs.errors import StateError
from ce_envs.games.changing import FOREVER, Playable
from ce_envs.metrics.report import Report

LineUp: TypeAlias = Mapping[int, AgentLike]
"""The agents of a game, by seat."""


class Lanes(ABC):
    """Games side by side. The outside seats' moves are put into `moves`, and `step` fills `outcome`.

    Attributes:
        games: For each lane, its game.
        lengths: For each lane, after how many rounds chance ends its episode.
        action_masks: [lane, seat, action]: 1 for each of the actions shown that the seat really has.
        measures: [measure, seat, lane]: the outside seats' `MEASURES`, once regret is tracked.
        unready: The lanes whose last start failed half-way. While there are any, no round is played.
    """

    games: list[Playable]
    action_masks: NDArray[np.int8]
    measures: Floats | None = None

    def __init__(self, options: Options, lanes: int) -> None:
        self.options, self.lanes = options, lanes
        self.parameters, self.state, self.outcome = self.arrays = _allocate(options, lanes)
        self.moves = Moves(options, lanes)
        self.lengths = np.full(lanes, FOREVER)
        self.unready: set[int] = set()

    @cached_property
    def step(self) -> Callable[[], int]:
        """Plays a round and returns the time; or `REFUSED`, and then `moves.refuse()` says why."""
        if self.unready:
            raise StateError("the last reset failed, so no episode is running: call reset() again")
        return self._make_step()

    def abandon(self, lanes: Ints, keys: Ints) -> None:
        """Note that those lanes could not start the episodes with those keys. Their next ones follow on."""
        self.unready.update(lanes.tolist())
        self.state.keys[lanes] = keys
        self._rewire()

    @abstractmethod
    def _make_step(self) -> Callable[[], int]: ...

    def _rewire(self) -> None:
        """Have the round put together again when it is next needed."""
        for name in "round", "step":
            vars(self).pop(name, None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("round", "step")}

    @cached_property
    def _outside_check(self) -> Program:
        return outside_stages(self.options, self.arrays, self.moves)[0]

    def check_outside_moves(self) -> None:
        """Raise if a move that has been put in for an outside seat is not valid."""
        self._outside_check.execute()
        if self.moves.refusal[0]:
            raise self.moves.refuse()

    @property
    def rounds(self) -> Ints:
        """For each lane, how many rounds its episode has had."""
        return self.state.time - self.state.started

    @abstractmethod
    def track(self) -> Any:
        """Keep the regret sums from now on."""

    @abstractmethod
    def check(self, games: Sequence[Playable]) -> None:
        """Raise unless the lanes can play all of these games."""

    @abstractmethod
    def load(self, games: Sequence[Playable], lanes: Ints) -> None:
        """Put one game into all of those lanes, or one into each. They must then be given a new `start`."""

    @abstractmethod
    def start(self, lanes: Ints, keys: Ints, agents: LineUp | Sequence[LineUp] | None, rounds: int) -> None:
        """Begin episodes with those keys in those lanes.

        Fresh `agents`, of one line-up or of one for each lane, plan for `rounds`. With `None`, those who
        are there play on.
        """

    @abstractmethod
    def forget_patterns(self) -> None:
        """Let go of the factories that have played so far."""

    @abstractmethod
    def paused(self, lanes: Ints) -> AbstractContextManager[Any]:
        """The agents in those lanes learn nothing from the rounds that are played inside this context."""

    @abstractmethod
    def have_played(self, lanes: Ints) -> Ints:
        """Those of the lanes whose episode has a round to report on."""

    @abstractmethod
    def reports(self, lanes: Ints) -> list[Report]:
        """The reports on those lanes' episodes so far."""

    @abstractmethod
    def close(self) -> None:
        """Close the agents."""


def _allocate(options: Options, lanes: int) -> Arrays:
    players, n, shown = options.players, max(options.action_counts), max(options.shown_counts)
    # Environments hand out copies of the observations, and have spaces of their size, with two bounds each.
    check_memory(
        "these copies of the game", players * (3 * n + 4 * shown + 3 * max(options.widths) + 8) * lanes
    )
    sizes = {"lanes": lanes, "players": players, "most_actions": n}
    parameters = Parameters(action_counts=np.array(options.action_counts, np.int64), **sizes)
    parameters.labels[:] = np.arange(n)
    for seat, labels in options.labels.items():
        parameters.labels[:, seat, : len(labels)] = labels
    return Arrays(
        parameters, State(**sizes), Outcome(most_shown=shown, most_entries=max(options.widths), **sizes)
    )
