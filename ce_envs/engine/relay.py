"""The stages that connect the lanes of an inner engine to those that an environment sees."""

import numpy as np

from ce_envs.compiled import floats, ints, part, size
from ce_envs.engine.engine import Engine
from ce_envs.engine.lanes import Lanes
from ce_envs.engine.moves import Moves
from ce_envs.engine.state import Outcome, Stage, State
from ce_envs.metrics.sums import MEASURES

_MEASURES = len(MEASURES)


class _Relay(Stage):
    """Inner lane b plays for the outer lane `outer_lanes[b]`, or for none if that is negative.

    Attributes:
        seats: [outside seat, (outer, inner)].
    """

    inner_lanes = size()
    outer_lanes = ints("inner_lanes")
    count = size()
    seats = ints("count", 2)
    inner_state = part(State)


class _SendMoves(_Relay):
    weighted = size()
    moves = part(Moves)
    inner_moves = part(Moves)

    def run(self) -> None:
        moves, inner_moves = self.moves, self.inner_moves
        for index in range(self.count):
            seat, inner_seat = self.seats[index, 0], self.seats[index, 1]
            for b in range(self.inner_lanes):
                lane = self.outer_lanes[b]
                if lane >= 0:
                    inner_moves.actions[b, inner_seat] = moves.actions[lane, seat]
                    for k in range(moves.most_shown if self.weighted else 0):
                        inner_moves.weights[b, inner_seat, k] = moves.weights[lane, seat, k]


class _Tick(_Relay):
    def run(self) -> None:
        self.inner_state.time[0] += 1


class _FetchOutcome(_Relay):
    inner_outcome = part(Outcome)
    width = size()
    shown_payoffs = size()
    shown_strategies = size()

    def run(self) -> None:
        outcome, inner = self.outcome, self.inner_outcome
        for index in range(self.count):
            seat, inner_seat = self.seats[index, 0], self.seats[index, 1]
            for b in range(self.inner_lanes):
                lane = self.outer_lanes[b]
                if lane < 0:
                    continue
                outcome.actions[lane, seat] = inner.actions[b, inner_seat]
                outcome.rewards[lane, seat] = inner.rewards[b, inner_seat]
                for entry in range(self.width):
                    outcome.observations[lane, seat, entry] = inner.observations[b, inner_seat, entry]
                for k in range(self.shown_payoffs):
                    outcome.payoffs[lane, seat, k] = inner.payoffs[b, inner_seat, k]
                for k in range(self.shown_strategies):
                    share = self.inner_state.strategies[inner_seat, k, b] if k < inner.most_actions else 0.0
                    self.state.strategies[seat, k, lane] = share


class _FetchMeasures(_Relay):
    lanes = size()
    players = size()
    inner_players = size()
    measures = floats(_MEASURES, "players", "lanes")
    inner_measures = floats(_MEASURES, "inner_players", "inner_lanes")

    def run(self) -> None:
        for index in range(self.count):
            seat, inner_seat = self.seats[index, 0], self.seats[index, 1]
            for b in range(self.inner_lanes):
                lane = self.outer_lanes[b]
                for measure in range(_MEASURES if lane >= 0 else 0):
                    self.measures[measure, seat, lane] = self.inner_measures[measure, inner_seat, b]


class Relay:
    """Those stages, for one inner engine.

    Attributes:
        send: Takes the outside seats' moves in.
        tick: Moves the inner clock on.
        fetch: These bring out all that the outside seats are shown.
    """

    def __init__(self, outer: Lanes, inner: Engine, outer_lanes: object) -> None:
        options, arrays = outer.options, outer.arrays
        seats = np.array(list(zip(options.outside, inner.options.outside, strict=True)), np.int64)
        shared = {
            "inner_lanes": inner.lanes,
            "outer_lanes": outer_lanes,
            "count": len(seats),
            "seats": seats,
            "inner_state": inner.state,
        }
        self.send = _SendMoves(
            arrays, weighted=options.weighted, moves=outer.moves, inner_moves=inner.moves, **shared
        )
        self.tick = _Tick(arrays, **shared)
        shown = {
            "width": max(options.widths[seat] for seat in options.outside),
            "shown_payoffs": options.pad_to
            * any(options.feedback[seat] == "full" for seat in options.outside),
            "shown_strategies": options.pad_to * options.mixed,
        }
        self.fetch: list[Stage] = [_FetchOutcome(arrays, inner_outcome=inner.outcome, **shown, **shared)]
        if outer.measures is not None:
            sizes = {"lanes": outer.lanes, "players": options.players, "inner_players": inner.options.players}
            measures = {"measures": outer.measures, "inner_measures": inner.track().totals.measures}
            self.fetch.append(_FetchMeasures(arrays, **sizes, **measures, **shared))
