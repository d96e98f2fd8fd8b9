"""The stages that keep the regret sums, and `Tracker`, which owns them."""

from typing import Any

import numpy as np

from ce_envs.arrays import Ints, check_memory
from ce_envs.compiled import (
    Program,
    Struct,
    add_products,
    call,
    floats,
    fma,
    greater,
    inner,
    ints,
    part,
    set_products,
    size,
    view,
)
from ce_envs.compiled.columns import copy, fold
from ce_envs.engine.options import Options
from ce_envs.engine.state import Arrays, Stage, Unrolled, action_count
from ce_envs.engine.tables import others_play
from ce_envs.metrics.maxima import lane_maxima
from ce_envs.metrics.sums import MEASURES, Sums

_LOG_FLOATS = 2**15
_MOST_LOGGED = 16
_MEASURES = len(MEASURES)


class Totals(Struct):
    """The arrays of `Sums`, for every lane, and the `MEASURES` that were last worked out from them."""

    lanes = size(constant_up_to=1)
    players = size()
    pairs = size()
    profiles = size()
    signalled = size()
    counted = size()
    most_actions = size()
    rounds = floats(1, "lanes")
    earned = floats("players", "lanes")
    advantages = floats("players", "pairs", "lanes")
    joint = floats("profiles", "lanes")
    obeyed = floats("signalled", "lanes")
    signal_advantages = floats("signalled", "pairs", "lanes")
    played = floats("counted", "most_actions", "lanes")
    measures = floats(_MEASURES, "players", "lanes")
    paid_regret = floats("players", "lanes")


class Log(Struct):
    """The last few rounds of strategies. Adding them to the sums together passes over each table only once.

    Attributes:
        count: [1]: how many rounds are waiting.
        played: [seat, round, action * lanes + lane].
        advantages: The same shape: how much more each action paid than what was earned.
        others: [round, profile * lanes + lane]: the product of the strategies of all seats but the first.
    """

    players = size()
    capacity = size()
    width = size()
    others_width = size()
    count = ints(1)
    played = floats("players", "capacity", "width")
    advantages = floats("players", "capacity", "width")
    others = floats("capacity", "others_width")


class _Tracking(Stage):
    totals = part(Totals)


class _RecordActions(_Tracking):
    def run(self) -> None:
        outcome, totals = self.outcome, self.totals
        lanes = totals.lanes
        for b in range(lanes):
            totals.rounds[0, b] += 1
            profile = 0
            for seat in range(totals.players):
                n, action = self.parameters.action_counts[seat], outcome.actions[b, seat]
                earned = outcome.excess[seat, action, b]
                totals.earned[seat, b] += earned
                row = view(totals.advantages, (seat * totals.pairs + action * n) * lanes, (n, lanes))
                for k in range(n):
                    row[k, b] += outcome.excess[seat, k, b] - earned
                profile = profile * n + action
            if totals.profiles:
                totals.joint[profile, b] += 1


class _AddLog(_Tracking):
    log = part(Log)

    def run(self) -> None:
        log, totals, lanes = self.log, self.totals, self.totals.lanes
        waiting, per_seat = (log.count[0], log.width), log.capacity * log.width
        for table in range(totals.players + (totals.profiles > 0)):
            seat = table % totals.players  # The last table is the joint play, by the first seat's action.
            n = self.parameters.action_counts[seat]
            if table == seat:
                sums = view(totals.advantages, seat * totals.pairs * lanes, (n, n, lanes))
                logged = view(log.advantages, seat * per_seat, waiting)
            else:
                sums, logged = view(totals.joint, 0, (n, totals.profiles // n, lanes)), log.others
            add_products(sums, view(log.played, seat * per_seat, waiting), logged)
        log.count[0] = 0


class _RecordStrategies(Unrolled):
    totals = part(Totals)
    log = part(Log)
    add_log = part(Program)

    def run(self) -> None:
        state, log, totals, lanes = self.state, self.log, self.totals, self.totals.lanes
        for seat in range(self.seats):
            shape, first = (action_count(self, seat), lanes), seat * state.most_actions * lanes
            strategy, excess = view(state.strategies, first, shape), view(self.outcome.excess, first, shape)
            place = (seat * log.capacity + log.count[0]) * log.width
            copy(strategy, view(log.played, place, shape))
            # Measured from what was earned, the sums stay as small as the regrets, and keep their precision.
            advantages, earned = view(log.advantages, place, shape), view(totals.measures, 0, (1, lanes))
            set_products(earned, strategy, excess)
            for k in range(shape[0]):
                for b in range(lanes):
                    advantages[k, b] = excess[k, b] - earned[0, b]
            for b in range(lanes):
                totals.earned[seat, b] += earned[0, b]
        if totals.profiles:
            others_play(self, 0, view(log.others, log.count[0] * log.others_width, (1, lanes)))
        for b in range(lanes):
            totals.rounds[0, b] += 1
        log.count[0] += 1
        if log.count[0] == log.capacity:
            call(self.add_log)


class _RecordSignals(_Tracking):
    realised = size()

    def run(self) -> None:
        state, excess, totals = self.state, self.outcome.excess, self.totals
        for seat in range(totals.players):
            n = self.parameters.action_counts[seat]
            for b in range(totals.lanes):
                signal, earned = state.signals[seat, b], 0.0
                for k in range(n):
                    earned = fma(_weight(self, seat, k, b), excess[seat, k, b], earned)
                totals.obeyed[seat, b] += _weight(self, seat, signal, b)
                for k in range(n):
                    totals.signal_advantages[seat, signal * n + k, b] += excess[seat, k, b] - earned


@inner
def _weight(stage: _RecordSignals, seat: int, action: int, lane: int) -> float:
    if stage.realised:
        return 1.0 if action == stage.outcome.actions[lane, seat] else 0.0
    weight: float = stage.state.strategies[seat, action, lane]
    return weight


class _RecordPlay(_Tracking):
    realised = size()

    def run(self) -> None:
        totals, count = self.totals, self.totals.played.size
        if self.realised:
            for b in range(totals.lanes):
                for seat in range(totals.players):
                    totals.played[seat, self.outcome.actions[b, seat], b] += 1
        else:
            played, strategies = view(totals.played, 0, (count,)), view(self.state.strategies, 0, (count,))
            for entry in range(count):
                played[entry] += strategies[entry]


class _Measure(_Tracking):
    most_actions = size()
    lanes = size(constant_up_to=1)
    scratch = floats("most_actions", "lanes")

    def run(self) -> None:
        totals, lanes, players = self.totals, self.lanes, self.totals.players
        measures = totals.measures
        for seat in range(players):
            n = self.parameters.action_counts[seat]
            lane_maxima(
                view(totals.advantages, seat * totals.pairs * lanes, (n, n, lanes)),
                view(measures, seat * lanes, (lanes,)),
                view(measures, (players + seat) * lanes, (lanes,)),
                view(measures, (2 * players + seat) * lanes, (lanes,)),
                view(self.scratch, 0, (n, lanes)),
            )
        internal, gaps = (
            view(measures, players * lanes, (players, lanes)),
            view(measures, 3 * players * lanes, (players, lanes)),
        )
        worst = view(self.scratch, 0, (lanes,))
        fold(greater, internal, worst)
        for seat in range(players):
            for b in range(lanes):
                gaps[seat, b] = worst[b] / greater(totals.rounds[0, b], 1.0)


class PayRegret(_Tracking):
    """Rewards each of `seats` with minus the growth in its swap regret."""

    count = size()
    seats = ints("count")

    def run(self) -> None:
        """The measures must be up to date."""
        totals = self.totals
        for index in range(self.count):
            seat = self.seats[index]
            for b in range(totals.lanes):
                self.outcome.rewards[b, seat] = totals.paid_regret[seat, b] - totals.measures[0, seat, b]
                totals.paid_regret[seat, b] = totals.measures[0, seat, b]


class Tracker:
    """Keeps the sums of an engine's lanes.

    Attributes:
        record: The stages that add a round.
        measure: The stages that bring `totals`, with its `measures`, up to date.
    """

    def __init__(self, arrays: Arrays, options: Options, joint: bool) -> None:
        lanes, players, n = arrays.parameters.lanes, options.players, max(options.action_counts)
        profiles, signalled = options.profiles if joint else 0, players * (options.signal is not None)
        check_memory("tracking regret", ((players + signalled) * n * n + profiles) * lanes)
        counted = players * (options.loads is not None)
        self.totals = Totals(
            lanes=lanes,
            players=players,
            pairs=n * n,
            profiles=profiles,
            signalled=signalled,
            counted=counted,
            most_actions=n,
        )
        self._arrays = [getattr(self.totals, name) for name in Sums._fields]
        self._earlier_joint: Any = None
        self.measure: list[Program] = [_Measure(arrays, totals=self.totals, most_actions=n, lanes=lanes)]
        self.record: list[Program] = [_RecordActions(arrays, totals=self.totals)]
        if not options.realised:
            width, others_width = n * lanes, profiles // options.action_counts[0] * lanes
            capacity = min(1 + _LOG_FLOATS // max(width, others_width), _MOST_LOGGED if lanes > 1 else 32)
            capacity = min(capacity, 1 + _LOG_FLOATS // (players * width)) if counted else capacity
            log = Log(players=players, capacity=capacity, width=width, others_width=others_width)
            add_log = _AddLog(arrays, totals=self.totals, log=log)
            self.record = [_RecordStrategies(arrays, totals=self.totals, log=log, add_log=add_log)]
            self.measure.insert(0, add_log)
        if counted:
            self.record.append(_RecordPlay(arrays, totals=self.totals, realised=options.realised))
        if signalled:
            self.record.append(_RecordSignals(arrays, totals=self.totals, realised=options.realised))

    def update(self) -> None:
        """Bring `totals` up to date."""
        for stage in self.measure:
            stage.execute()

    def clear(self, lanes: Ints | slice) -> None:
        """Start those lanes from nothing. The sums must be up to date."""
        for array in (*self._arrays, self.totals.measures, self.totals.paid_regret):
            array[..., lanes] = 0
        self._earlier_joint = None

    def set_joint_aside(self) -> None:
        """Sum the joint play from zero again, so that rounding cannot build up over a long match."""
        if self._earlier_joint is None:
            self._earlier_joint = np.zeros_like(self.totals.joint)
        self._earlier_joint += self.totals.joint
        self.totals.joint[:] = 0

    def sums(self, lanes: Ints) -> Sums:
        """A copy of those lanes' sums, which must be up to date."""
        sums = Sums(*[array.take(lanes, -1) for array in self._arrays])
        if self._earlier_joint is not None:
            sums.joint[:] += self._earlier_joint[:, lanes]
        return sums
