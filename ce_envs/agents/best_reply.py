"""Agents that play a best reply to the past."""

from typing import ClassVar

from ce_envs.agents.protocol import Seat
from ce_envs.agents.rule import SeatOf, SeatRule, scale_for
from ce_envs.arrays import Ints, to_unit
from ce_envs.compiled import floats, greater
from ce_envs.compiled.columns import fold, normalise
from ce_envs.learners.rules.scaling import cancellation


class BestResponse(SeatRule):
    """The best reply to the last round. Ties split evenly."""

    needs = "full"
    reads_draws = False
    any_range = True
    memory: ClassVar[float] = 0.0
    """The weight that earlier rounds keep."""

    keep = floats("lanes")
    rounding = floats("lanes")
    relative_rounding = floats("lanes")
    scores = floats("num_actions", "lanes")
    weight = floats("lanes")
    best = floats("lanes")

    def __init__(self, seat: Seat, scale: str | None = None) -> None:
        super().__init__(seat)
        # A best reply needs no scale, but a range far wider than the payoffs would blur their differences.
        self.in_game_units = scale_for(seat, scale) == "observed"
        self.keep[:] = self.memory

    def start(self, lanes: Ints, seat_of: SeatOf) -> None:
        """Payoffs that differ by no more than their rounding errors will count as tied."""
        ranges = (seat_of(lane).payoff_range for lane in lanes.tolist())
        if self.in_game_units:
            self.rounding[lanes] = [1e-12 * cancellation(each) for each in ranges]
            self.relative_rounding[lanes] = 1e-12
        else:
            self.rounding[lanes] = [1e-12 + to_unit(4e-16 * abs(low), high - low) for low, high in ranges]

    def run(self) -> None:
        """Score the actions, and share the probability among the best."""
        scores, best, weight = self.scores, self.best, self.weight
        for b in range(self.lanes):
            weight[b] = self.keep[b] * weight[b] + 1
        for k in range(self.num_actions):
            for b in range(self.lanes):
                scores[k, b] = self.keep[b] * scores[k, b] + self.gains[k, b]
        fold(greater, scores, best)
        for k in range(self.num_actions):
            for b in range(self.lanes):
                tolerance = self.rounding[b] * weight[b] + self.relative_rounding[b] * abs(best[b])
                self.strategy[k, b] = scores[k, b] >= best[b] - tolerance
        normalise(self.strategy, best)


class FictitiousPlay(BestResponse):
    """The best reply to all rounds so far. Ties split evenly."""

    memory = 1.0
