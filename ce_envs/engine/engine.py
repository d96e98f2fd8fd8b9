"""`Engine`: some lanes of a repeated game, with their games, their agents and their sums."""

import operator
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np

from ce_envs.arrays import Ints
from ce_envs.engine.chance import DrawLengths
from ce_envs.engine.crowd_observations import loads_shown
from ce_envs.engine.crowd_payoffs import CrowdPayoffs
from ce_envs.engine.lanes import Lanes, LineUp
from ce_envs.engine.options import Options
from ce_envs.engine.order import OrderOfEvents
from ce_envs.engine.payoffs import Payoffs
from ce_envs.engine.round import REFUSED, Round
from ce_envs.engine.seating import Seating
from ce_envs.engine.tables import TablePayoffs
from ce_envs.engine.trace import KeepTrace
from ce_envs.engine.tracking import Tracker
from ce_envs.errors import InputError, StateError
from ce_envs.games.changing import Playable
from ce_envs.metrics.report import Recording, Report, Snapshot


class Engine(Lanes):
    """Plays `games` of one shape: one game in every lane, or one in each.

    The seats that are not outside are for the agents given to `start`.

    Args:
        in_place: Whether even built-in agents are made as objects of their own, for the caller to keep.
    """

    def __init__(
        self, options: Options, games: Sequence[Playable], lanes: int, in_place: bool = False
    ) -> None:
        super().__init__(options, lanes)
        self.seating = Seating(options, self.arrays, self.moves, in_place)
        self.action_masks = np.broadcast_to(options.action_masks, (lanes, *options.action_masks.shape))
        continuation = np.array([options.continuation])
        self._draw_lengths = DrawLengths(
            self.arrays, lanes=lanes, continuation=continuation, lengths=self.lengths
        )
        self.tracker: Tracker | None = None
        self.trace: KeepTrace | None = None
        self._line_up: Any = None
        self.check(games)
        self._use(games)

    @cached_property
    def round(self) -> Round:
        """The round for the agents that are seated now."""
        return self._order.round(self.seating, self.tracker, self.trace)

    def _make_step(self) -> Callable[[], int]:
        play, seating = self.round.player(), self.seating
        if not seating.callers:
            return play
        outside = bool(self.options.outside)

        def step_with_callers() -> int:
            if outside:
                self.check_outside_moves()  # An agent must not be asked about a round that is not played.
            for caller in seating.awake:
                caller.ask()
            time = play()
            if time != REFUSED:
                for caller in seating.awake:
                    caller.tell()
            return time

        return step_with_callers

    def ask_callers(self) -> None:
        """Put in the moves of the agents in Python, and raise if one is not valid."""
        for caller in self.seating.awake:
            caller.ask()
        for check in self.round.checks:
            check.execute()
        if self.moves.refusal[0]:
            raise self.moves.refuse()

    def track(self) -> Tracker:
        """Keep the regret sums from now on."""
        if self.tracker is None:
            self.tracker = Tracker(self.arrays, self.options, self.payoffs.has_joint)
            self.measures = self.tracker.totals.measures
            self._rewire()
        return self.tracker

    def keep_trace(self, rounds: int) -> None:
        """Keep each of the next `rounds` rounds in `trace`."""
        self.trace = KeepTrace(self.arrays, rounds)
        self._rewire()

    def check(self, games: Sequence[Playable]) -> None:
        """Raise unless all of these games have the engine's shape."""
        self.options.check_shapes(games)
        if (room := self.options.loads) is not None:
            needed = loads_shown(games, self.options.pad_to)
            if needed is None or needed > room:
                found = "is a table" if needed is None else f"needs {needed:,}"
                raise InputError(
                    f"these observations have room for {room:,} loads, but the new game {found}: "
                    "make the environment with all of its games in a list, or with pad_to for more room"
                )

    def _use(self, games: Sequence[Playable]) -> None:
        """Start over with one game for all lanes, or one for each."""
        if self.options.loads is None:
            self._adopt(TablePayoffs(games, self.arrays, strategies=not self.options.realised))
        else:
            self._adopt(CrowdPayoffs(games, self.arrays))
        self.games = list(games) * (self.lanes // len(games))
        self._order = OrderOfEvents(self.options, self.arrays, self.moves, self.payoffs)
        self._rewire()

    def _adopt(self, payoffs: Payoffs) -> None:
        low, high = payoffs.ranges().T
        self.parameters.low[:], self.parameters.span[:] = low, high - low
        self.parameters.origin[:] = payoffs.origins().T
        payoffs.settle()
        self.payoffs = payoffs

    def load(self, games: Sequence[Playable], lanes: Ints) -> None:
        """Put one game into all of those lanes, or one into each. They must then be given a new `start`."""
        self.check(games)
        every, own = list(self.games), list(games) * (len(lanes) // len(games))
        for lane, game in zip(lanes.tolist(), own, strict=True):
            every[lane] = game
        if all(map(operator.is_, every, self.games)):
            return
        if self.payoffs.load(own, lanes):
            self._adopt(self.payoffs)
            self.games = every
        else:
            self._use(every[:1] if len(set(map(id, every))) == 1 else every)

    def start(
        self,
        lanes: Ints,
        keys: Ints,
        agents: LineUp | Sequence[LineUp] | None,
        rounds: int,
        first_round: int = 0,
    ) -> None:
        """Begin the episodes, as if `first_round` rounds of them had been played."""
        outcome, where = self.outcome, slice(None) if len(lanes) == self.lanes else lanes
        self.state.keys[where], self.state.started[where] = keys, self.state.time[0] - first_round
        outcome.observations[where] = outcome.payoffs[where] = outcome.rewards[where] = 0
        outcome.actions[where] = 0
        if self.tracker is not None:
            self.tracker.clear(where)
        if self.options.continuation < 1:
            self._draw_lengths.execute()
        if agents:
            self._seat(agents, lanes, rounds)
        self.prepare()

    def _seat(self, agents: LineUp | Sequence[LineUp], lanes: Ints, rounds: int) -> None:
        try:
            self.seating.fill(agents, lanes, self.games, rounds)
        finally:
            line_up = self.seating.callers, [group.stages(self.arrays) for group in self.seating.groups]
            if line_up != self._line_up:
                self._line_up = line_up
                self._rewire()

    def dismiss(self, lanes: Sequence[int]) -> None:
        """Close the agents in those lanes, which then run idle."""
        if lanes:
            self._seat({}, np.array(lanes), 0)

    def forget_patterns(self) -> None:
        """Let go of the factories that have played so far."""
        self.seating.forget_patterns()

    def paused(self, lanes: Ints) -> AbstractContextManager[Any]:
        """Pause the agents in those lanes."""
        return self.seating.paused(lanes)

    def prepare(self) -> None:
        """Settle the coming round's game and recommendations. Doing so again changes nothing."""
        for stage in self.round.afterwards:
            stage.execute()

    def have_played(self, lanes: Ints) -> Ints:
        """None has, unless regret is tracked."""
        return lanes[:0] if self.tracker is None else lanes[self.tracker.totals.rounds[0, lanes] > 0]

    def reports(self, lanes: Ints, recording: Recording | None = None) -> list[Report]:
        """The reports on those lanes' episodes so far."""
        if self.tracker is None:
            raise StateError("regret is not being tracked: use RegretWrapper, or track_regret=True")
        maxima, origins = self.tracker.totals.measures[:3, :, lanes], self.parameters.origin.take(lanes, 1)
        snapshot = Snapshot(self.tracker.sums(lanes), maxima, recording, origins)
        basis: Any = "actions" if self.options.realised else "strategies"
        return [Report(self.games[lane], basis, snapshot, index) for index, lane in enumerate(lanes.tolist())]

    def close(self) -> None:
        """Close the agents."""
        self.seating.close()
