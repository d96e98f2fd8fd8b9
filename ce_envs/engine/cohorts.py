"""`Cohorts`: lanes whose games differ in shape, behind one padded set of arrays.

An engine plays games of one shape. So each lane is handed to an engine for its game's shape whenever it
gets a new game, and one compiled call runs the rounds of all those engines.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ce_envs.arrays import Ints
from ce_envs.compiled import Program
from ce_envs.engine.engine import Engine
from ce_envs.engine.groups import IDLE, whole_vectors
from ce_envs.engine.lanes import Lanes, LineUp
from ce_envs.engine.options import Options
from ce_envs.engine.relay import Relay
from ce_envs.engine.round import Round
from ce_envs.engine.tasks import Setting, Task
from ce_envs.errors import InputError
from ce_envs.games import Game
from ce_envs.games.changing import Playable
from ce_envs.games.compact.base import CompactGame
from ce_envs.metrics.report import Report
from ce_envs.metrics.sums import MEASURES

_MOST_SPARE = 128
"""So many engines that play for no lane are kept for later episodes."""


class _Cohort:
    """An engine, whose own lanes are called slots here.

    Attributes:
        lanes: For each slot, the lane that it plays for, or `IDLE`.
        free: The idle slots.
    """

    def __init__(self, kind: Hashable, engine: Engine, outer: Lanes, horizon: int | None) -> None:
        self.kind, self.engine, self.horizon = kind, engine, horizon
        self.lanes, self.free = np.full(engine.lanes, IDLE), list(range(engine.lanes))
        self.relay = Relay(outer, engine, self.lanes)

    @property
    def is_spare(self) -> bool:
        return len(self.free) == self.engine.lanes

    def stages(self) -> list[Program]:
        round, relay = self.engine.round, self.relay
        return [relay.send, *round.stages, relay.tick, *round.afterwards, *relay.fetch]


class Cohorts(Lanes):
    """Plays any games that fit within its `options`, which are those of the padded game."""

    def __init__(self, options: Options, games: Sequence[Playable], lanes: int) -> None:
        super().__init__(options, lanes)
        self.games = list(games) * (lanes // len(games))
        self.action_masks = np.ones((lanes, options.players, options.pad_to), np.int8)
        self._by_kind: dict[Hashable, list[_Cohort]] = {}
        self._places: list[Any] = [None] * lanes
        """For each lane, its cohort and its slot there; or `None` while it has yet to get a place."""
        self._arriving: dict[int, Task | None] = dict.fromkeys(range(lanes))
        """The lanes that have a new game, and so need a new place."""
        self.check(games)

    @property
    def _cohorts(self) -> list[_Cohort]:
        return [cohort for cohorts in self._by_kind.values() for cohort in cohorts]

    def check(self, games: Sequence[Playable]) -> None:
        """Raise unless all of these games fit."""
        options, least_players = self.options, max(self.options.outside) + 1
        if any(isinstance(game, CompactGame) for game in games):
            raise InputError(
                "games without tables cannot be mixed with games of other shapes: use to_table()"
            )
        for shape in {game.num_actions for game in games}:
            if max(shape) > options.pad_to:
                raise InputError(f"a game with {shape} actions does not fit into pad_to={options.pad_to}")
            if not least_players <= len(shape) <= options.players:
                wanted = " to ".join(map(str, sorted({least_players, options.players})))
                raise InputError(f"these games must have {wanted} players, but one has {len(shape)}")

    def load(self, games: Sequence[Playable], lanes: Ints) -> None:
        """The lanes move when they `start`."""
        self.check(games)
        for lane, game in zip(lanes.tolist(), list(games) * (len(lanes) // len(games)), strict=True):
            self.games[lane], self._arriving[lane] = game, None

    def load_tasks(self, tasks: Sequence[Task], lanes: Ints) -> None:
        """`load` the games of these tasks, with their settings and labels."""
        for lane, task in zip(lanes.tolist(), tasks, strict=True):
            self.games[lane], self._arriving[lane] = task.game, task

    def start(self, lanes: Ints, keys: Ints, agents: LineUp | Sequence[LineUp] | None, rounds: int) -> None:
        """Find a place for each lane that has a new game, and begin the episodes there."""
        self.state.keys[lanes], self.state.started[lanes] = keys, self.state.time[0]
        listed = lanes.tolist()
        line_ups: Any = [agents] * len(listed) if agents is None or isinstance(agents, Mapping) else agents
        line_up_of = dict(zip(listed, line_ups, strict=True))
        self._rewire()
        self._move([lane for lane in listed if lane in self._arriving])
        for cohort, slots in self._slots_of(listed).items():
            engine, own = cohort.engine, cohort.lanes[slots]
            seated = None if agents is None else [line_up_of[lane] for lane in own.tolist()]
            engine.start(
                slots, self.state.keys[own], seated, rounds if cohort.horizon is None else cohort.horizon
            )
            self.lengths[own] = engine.lengths[slots]
            for stage in cohort.relay.fetch:
                stage.execute()
        self._forget_spares()

    def _move(self, lanes: list[int]) -> None:
        """Give those lanes places that suit their new games."""
        left = self._slots_of(lanes)
        for cohort, slots in left.items():
            cohort.lanes[slots] = IDLE
            cohort.free += slots.tolist()
        try:
            self._place(lanes)
        finally:
            for cohort, slots in left.items():
                cohort.engine.dismiss(slots[cohort.lanes[slots] == IDLE].tolist())

    def _place(self, lanes: list[int]) -> None:
        """Admit each of those lanes to a cohort of its game's kind, or else to a new one."""
        by_kind = defaultdict(list)
        for lane in lanes:
            self._places[lane] = None
            game, task = self.games[lane], self._arriving[lane]
            # A changing game needs an engine to itself.
            by_kind[game.num_actions if isinstance(game, Game) else game, task and task.setting].append(lane)
        for kind, waiting in by_kind.items():
            for cohort in self._by_kind.get(kind, []):
                waiting = self._admit(cohort, waiting)
            if waiting:
                self._admit(self._new_cohort(kind, self.games[waiting[0]], kind[1], len(waiting)), waiting)

    def _admit(self, cohort: _Cohort, waiting: list[int]) -> list[int]:
        """Fill the cohort's free slots from those lanes, and return the rest."""
        cohort.free.sort()
        engine, count = cohort.engine, min(len(waiting), len(cohort.free))
        lanes, slots = waiting[:count], cohort.free[:count]
        if lanes:
            engine.load([self.games[lane] for lane in lanes], np.array(slots))
            cohort.lanes[slots], cohort.free = lanes, cohort.free[count:]
            for seat, own_seat in zip(self.options.outside, engine.options.outside, strict=True):
                self.action_masks[lanes, seat] = engine.options.action_masks[own_seat]
        for lane, slot in zip(lanes, slots, strict=True):
            self._places[lane] = cohort, slot
            if task := self._arriving.pop(lane):
                engine.parameters.labels[slot, task.setting.seat, : len(task.labels)] = task.labels
        return waiting[count:]

    def _new_cohort(self, kind: Hashable, game: Playable, setting: Setting | None, needed: int) -> _Cohort:
        changes: dict[str, Any] = {}
        if setting is not None:
            labels = {setting.seat: range(game.num_actions[setting.seat])}
            changes = {"noise": setting.noise, "continuation": setting.continuation, "labels": labels}
        outside = self.options.outside if setting is None else [setting.seat]
        options = self.options.for_game(game.num_actions, outside, **changes)
        slots = min(whole_vectors(needed), self.lanes) if isinstance(game, Game) else needed
        cohort = _Cohort(kind, Engine(options, [game], slots), self, setting.horizon if setting else None)
        self._by_kind.setdefault(kind, []).append(cohort)
        return cohort

    def _forget_spares(self) -> None:
        for cohort in [cohort for cohort in self._cohorts if cohort.is_spare][:-_MOST_SPARE]:
            self._by_kind[cohort.kind].remove(cohort)
            if not self._by_kind[cohort.kind]:
                del self._by_kind[cohort.kind]

    def _slots_of(self, lanes: list[int]) -> dict[_Cohort, Ints]:
        slots = defaultdict(list)
        for lane in lanes:
            if self._places[lane]:
                cohort, slot = self._places[lane]
                slots[cohort].append(slot)
        return {cohort: np.sort(own) for cohort, own in slots.items()}

    def _make_step(self) -> Callable[[], int]:
        playing = [cohort for cohort in self._cohorts if not cohort.is_spare]
        stages = [stage for cohort in playing for stage in cohort.stages()]
        play = Round(self.state, self.moves, [self._outside_check], stages, []).player()
        with_callers = [cohort.engine for cohort in playing if cohort.engine.seating.callers]
        if not with_callers:
            return play

        def step_with_callers() -> int:
            self.check_outside_moves()
            for engine in with_callers:
                engine.ask_callers()
            time = play()
            for engine in with_callers:
                for caller in engine.seating.awake:
                    caller.tell()
            return time

        return step_with_callers

    def track(self) -> None:
        """Keep the regret sums from now on."""
        if self.measures is None:
            self.measures = np.zeros((len(MEASURES), self.options.players, self.lanes))
            for cohort in self._cohorts:
                cohort.relay = Relay(self, cohort.engine, cohort.lanes)
            self._rewire()

    def forget_patterns(self) -> None:
        """Let go of the factories that have played so far."""
        for cohort in self._cohorts:
            cohort.engine.forget_patterns()

    @contextmanager
    def paused(self, lanes: Ints) -> Iterator[None]:
        """Pause the agents in each cohort."""
        with ExitStack() as stack:
            for cohort, slots in self._slots_of(lanes.tolist()).items():
                stack.enter_context(cohort.engine.paused(slots))
            yield

    def have_played(self, lanes: Ints) -> Ints:
        """None has, unless regret is tracked."""
        return lanes[:0] if self.measures is None else lanes[self.rounds[lanes] > 0]

    def reports(self, lanes: Ints) -> list[Report]:
        """Each is on the real game, in its own seat order."""
        listed, by_lane = lanes.tolist(), dict[int, Report]()
        if not all(self._places[lane] for lane in listed):  # Nothing has been played before the first reset.
            self.start(lanes, self.state.keys[lanes], {}, 0)
        for cohort, slots in self._slots_of(listed).items():
            by_lane.update(zip(cohort.lanes[slots].tolist(), cohort.engine.reports(slots), strict=True))
        return [by_lane[lane] for lane in listed]

    def close(self) -> None:
        """Close every engine's agents, even if one of them raises."""
        with ExitStack() as stack:
            for cohort in self._cohorts:
                stack.callback(cohort.engine.close)
