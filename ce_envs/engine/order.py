"""The order of events in a round."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ce_envs.compiled import Program
from ce_envs.engine.callers import Caller
from ce_envs.engine.chance import AddNoise, DrawActions, DrawSignals, TossCoins
from ce_envs.engine.moves import Moves, outside_stages, weight_stages
from ce_envs.engine.observations import ShowSignals, frame_size
from ce_envs.engine.options import Options
from ce_envs.engine.payoffs import MeasureFromOrigin, PayActions, PayExpectations, Payoffs
from ce_envs.engine.round import Round
from ce_envs.engine.seating import Seating
from ce_envs.engine.state import Arrays
from ce_envs.engine.trace import KeepTrace
from ce_envs.engine.tracking import PayRegret, Tracker


class OrderOfEvents:
    """Makes the stages of one engine's rounds, and puts them in order."""

    def __init__(self, options: Options, arrays: Arrays, moves: Moves, payoffs: Payoffs) -> None:
        self.options, self.arrays, self.moves, self.payoffs = options, arrays, moves, payoffs
        self._stages: dict[Any, Any] = {}

    def round(self, seating: Seating, tracker: Tracker | None, trace: KeepTrace | None) -> Round:
        """The round for these agents. A stage whose result nobody would read is left out."""
        options, callers = self.options, seating.callers
        shown = bool(options.outside or callers or trace)
        rules_read_draws = any(group.reads_draws for group in seating.groups)
        drawn = bool(options.realised or options.sampled or callers or trace or rules_read_draws)
        viewers = tuple(range(options.players) if callers else options.outside)
        groups = [group.stages(self.arrays) for group in seating.groups]

        # Everyone moves.
        checks, stages = self._accept_moves(callers)
        stages += [stage for declare, _ in groups for stage in declare]
        stages += self._once(self._draw_actions) if drawn else []
        # The game pays.
        stages += self._once(self._pay_actions) if drawn else []
        stages += self._once(self._payoff_vectors, shown)
        stages += self._once(self._disturb_rewards) if drawn or shown else []
        # The round is shown and noted down, and the rules learn from it.
        stages += self._once(self._observe, viewers)
        stages += tracker.record if tracker else []
        stages += [trace] if trace else []
        stages += [stage for _, learn in groups for stage in learn]
        stages += self._once(self._measure, tracker) if tracker and options.outside else []

        next_round = [*self._once(self._change_game), *self._once(self._draw_signals, viewers)]
        return Round(self.arrays.state, self.moves, checks, stages, next_round)

    def _once(self, make: Callable[..., Any], *arguments: Any) -> Any:
        """Stages are made once, and then serve every line-up."""
        key = make.__name__, *arguments
        if key not in self._stages:
            self._stages[key] = make(*arguments)
        return self._stages[key]

    def _accept_moves(self, callers: list[Caller]) -> tuple[list[Program], list[Program]]:
        """The stages that check the moves from Python, the outside seats' first, and those that take them."""
        pairs = [self._once(self._accept_outside_moves)] if self.options.outside else []
        if callers:
            places = [(caller.seat, caller.lane) for caller in callers]
            pairs.append(weight_stages(self.arrays, self.moves, places, must_sum_to_one=True))
        return [check for check, _ in pairs], [take for _, take in pairs]

    def _accept_outside_moves(self) -> tuple[Program, Program]:
        return outside_stages(self.options, self.arrays, self.moves)

    def _draw_actions(self) -> list[Program]:
        given = set(self.options.outside if self.options.realised else ())
        seats = np.array([seat for seat in range(self.options.players) if seat not in given], np.int64)
        return [DrawActions(self.arrays, count=len(seats), seats=seats)] if len(seats) else []

    def _pay_actions(self) -> list[Program]:
        return [*self.payoffs.against_actions(), PayActions(self.arrays)]

    def _payoff_vectors(self, shown: bool) -> list[Program]:
        options = self.options
        if options.realised:
            return [MeasureFromOrigin(self.arrays)]
        if not shown:
            return self.payoffs.against_strategies()
        mixed = (options.is_outside & options.mixed).astype(np.int64)
        return [
            *self.payoffs.against_strategies(),
            PayExpectations(self.arrays, players=options.players, mixed=mixed),
        ]

    def _disturb_rewards(self) -> list[Program]:
        seats, noise = self.options.coin_seats, self.options.noise
        coins: list[Program] = [TossCoins(self.arrays, count=len(seats), seats=seats)] if len(seats) else []
        return [*coins, AddNoise(self.arrays, deviation=np.array([noise]))] if noise else coins

    def _observe(self, seats: tuple[int, ...]) -> list[Program]:
        return self.payoffs.observe(self._viewers(seats)) if seats else []

    def _viewers(self, seats: tuple[int, ...]) -> dict[str, Any]:
        """The fields of a `Viewers` stage."""
        options, outside = self.options, self.options.is_outside[list(seats)]
        columns: dict[str, Any] = {
            "seats": seats,
            "levels": [options.levels[seat] for seat in seats],
            "padding": options.pad_to * outside,
            "mixed": options.mixed * outside,
            "frames": [
                frame_size(options.counts_seen_from(seat), seat, options.levels[seat], options.loads)
                for seat in seats
            ],
            "widths": [options.widths[seat] for seat in seats],
        }
        arrays = {name: np.array(column, np.int64) for name, column in columns.items()}
        return {"count": len(seats), "history": options.history, **arrays}

    def _measure(self, tracker: Tracker) -> list[Program]:
        """This comes last, so that a reward of regret reaches no observation and no rule."""
        if not self.options.pays_regret:
            return tracker.measure
        seats = np.array(self.options.outside, np.int64)
        return [
            *tracker.measure,
            PayRegret(self.arrays, totals=tracker.totals, count=len(seats), seats=seats),
        ]

    def _change_game(self) -> list[Program]:
        return self.payoffs.before_round()

    def _draw_signals(self, viewers: tuple[int, ...]) -> list[Program]:
        if (signal := self.options.signal) is None:
            return []
        draw = DrawSignals(self.arrays, profiles=signal.size, cumulative=signal.cumsum())
        return [draw, ShowSignals(self.arrays, **self._viewers(viewers))] if viewers else [draw]
