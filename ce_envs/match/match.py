"""`Match`: agents in every seat of an engine, and what is noted down while they play."""

import heapq
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from threading import Event
from typing import Any

import numpy as np

from ce_envs.arrays import Floats, Ints, check_memory
from ce_envs.engine.engine import Engine
from ce_envs.engine.options import Options
from ce_envs.engine.round import REFUSED
from ce_envs.errors import InputError, check_integer
from ce_envs.games.changing import Playable
from ce_envs.match.lineup import Lineup
from ce_envs.metrics.report import Recording, Report
from ce_envs.metrics.sums import Sums

MAX_ROUNDS = 10**12

_STRETCH_SECONDS = 0.02
"""Compiled code cannot hear Ctrl-C, so it comes back about this often."""
_JOINT_ROUNDS = 4096
"""The joint play is summed over no more rounds than this at a time."""


@lru_cache(maxsize=64)
def curve_rounds(rounds: int) -> tuple[int, ...]:
    """Eight points for each factor of ten, ending at `rounds`."""
    marks = {round(10 ** (k / 8)) for k in range(8 * len(str(rounds)))} | {rounds}
    return tuple(sorted(mark for mark in marks if 0 < mark <= rounds))


class Match:
    """Plays a game in each lane. After `start`, `play` gives the reports; and then it can `start` again.

    Args:
        in_place: Whether the agents are objects that change as they play, which takes a single lane.
        interrupted: Another thread can set this to end the match with `KeyboardInterrupt`.
    """

    def __init__(
        self,
        options: Options,
        games: Sequence[Playable],
        in_place: bool = True,
        interrupted: Event | None = None,
    ) -> None:
        self.engine = Engine(options.fitted_to(games), games, len(games), in_place)
        self.tracker = self.engine.track()
        self._lanes, self._interrupted = np.arange(len(games)), interrupted
        self._stretch = 16

    def start(self, agents: Sequence[Any], keys: Ints, horizon: int, earlier: Lineup | None = None) -> None:
        """Seat the agents, who plan for `horizon` rounds; with `earlier`, where that match stopped."""
        engine = self.engine
        self._earlier = earlier
        if earlier is not None and earlier.observations.shape != engine.outcome.observations.shape[1:]:
            raise InputError("to carry a match on, keep its options; to start anew, pass list(report.agents)")
        engine.start(
            self._lanes, keys, dict(enumerate(agents)), horizon, 0 if earlier is None else earlier.round
        )
        if earlier is not None:
            engine.outcome.observations[0] = earlier.observations
            engine.prepare()

    def play(
        self,
        rounds: int,
        window: int | None = None,
        trace: bool = False,
        callback: Callable[[Report], object] | None = None,
        every: int = 1000,
    ) -> list[Report]:
        """Play that many rounds, unless chance or the callback ends the match sooner.

        All but `rounds` are as for `ce_envs.play`, and take a single lane.
        """
        engine = self.engine
        end = max(0, min(rounds, int(engine.lengths[0] - engine.rounds[0])))
        marks = curve_rounds(end)
        stops: list[Sequence[int]] = [marks]
        if window is not None:
            sums = sum(array.size for array in self.tracker.sums(self._lanes))
            check_memory("keeping every window", end // check_integer("window", window, 1) * sums)
            stops += [range(window, end, window), [end - window] * (end > window)]
        if callback is not None:
            stops.append(range(check_integer("every", every, 1), end, every))
        if trace:
            engine.keep_trace(end)

        self._done, self._points, self._windows = 0, dict[int, Floats](), dict[int, Sums]()
        self._played: dict[int, Floats] = {}
        for stop in _merged(stops):
            self._play_until(stop)
            self.tracker.update()
            if stop in marks:
                self._points[stop], self._played[stop] = self._point(), self.tracker.totals.played.copy()
            if window and (stop % window == 0 or stop == end - window):
                self._windows[stop] = self.tracker.sums(self._lanes)
            if callback is not None and stop % every == 0:
                is_over = callback(self._reports()[0])
                engine.seating.crowd.update_columns()
                if is_over:
                    break
        return self._reports()

    def _play_until(self, stop: int) -> None:
        while self._done < stop:
            if self._interrupted is not None and self._interrupted.is_set():
                raise KeyboardInterrupt
            rounds = min(stop - self._done, _JOINT_ROUNDS - self._done % _JOINT_ROUNDS)
            if self.engine.seating.callers:
                self._play_in_python(rounds)
            else:
                self._play_compiled(min(rounds, self._stretch))
            if self._done % _JOINT_ROUNDS == 0:
                self.tracker.set_joint_aside()

    def _play_compiled(self, rounds: int) -> None:
        started = time.perf_counter()
        self.engine.round.play(rounds)
        seconds = max(time.perf_counter() - started, 1e-6)
        self._stretch = max(1, int(rounds * _STRETCH_SECONDS / seconds))
        self._done += rounds

    def _play_in_python(self, rounds: int) -> None:
        step, number = self.engine.step, 0
        try:
            for number in range(1, rounds + 1):  # noqa: B007
                if step() == REFUSED:
                    raise self.engine.moves.refuse()
        except BaseException as error:
            number += self._done + (self._earlier.round if self._earlier else 0)
            vars(error)["round"] = number
            error.add_note(f"This happened in round {number:,}.")
            raise
        self._done += rounds

    def _point(self) -> Floats:
        """[column, player, lane]: a point of `Recording.curve_points`."""
        point = self.tracker.totals.measures.copy()
        point[3] = self.tracker.totals.earned
        return point

    def _reports(self) -> list[Report]:
        engine, points = self.engine, {**self._points, self._done: self._point()}
        marks, curves = np.array(list(points)), np.array(list(points.values()))
        trace = engine.trace.trace() if engine.trace else None
        played = np.array(list({**self._played, self._done: self.tracker.totals.played}.values()))
        engine.seating.crowd.update_agents()
        recording = Recording(marks, curves, self.lineups(), self._windows, trace, played)
        return engine.reports(self._lanes, recording)

    def lineups(self) -> Callable[[int], Lineup]:
        """A function that gives a lane's live agents as they are now."""
        engine, seating = self.engine, self.engine.seating
        with_agents = partial(
            Lineup,
            round=int(engine.rounds[0]),
            gave_actions=tuple(seating.gave_actions()[0].tolist()),
            key=int(engine.state.keys[0]),
            observations=engine.outcome.observations[0].copy(),
        )
        if engine.options.loads is not None:  # Making a crowd's agents can take longer than its match.
            return lambda lane: with_agents(seating.live_agents())
        lineup = with_agents(seating.live_agents())
        return lambda lane: lineup


def _merged(stops: list[Sequence[int]]) -> Iterator[int]:
    """The rounds in any of some rising sequences, each once."""
    return iter(stops[0]) if len(stops) == 1 else (stop for stop, _ in itertools.groupby(heapq.merge(*stops)))
