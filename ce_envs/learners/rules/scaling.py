"""Payoffs scaled by how far apart they have been seen to lie, where their range is far too wide."""

from collections.abc import Callable
from typing import Any

from ce_envs.arrays import Ints, to_unit
from ce_envs.compiled import call, floats, greater, inner, lesser, part, size, view
from ce_envs.compiled.columns import copy, fold
from ce_envs.learners.rules.base import Lanewise, Rule
from ce_envs.learners.rules.hedge import Over

_ROUNDING = 1e-11
"""Payoffs that differ by less than this share of their size are equal but for rounding."""
_MOST_SIZES = 4
"""A `Spread`'s unit is at most this many times the size of recent payoffs."""

inner(to_unit)


@inner
def within_unit(excess: float, span: float) -> float:
    """`to_unit`, kept within [0, 1] whatever rounding or noise has done."""
    share = to_unit(excess, span)
    return 0.0 if share < 0 else 1.0 if share > 1 else share


@inner
def rounding_error(least: float, greatest: float, cancelled: float) -> float:
    """How far apart equal payoffs of this size may come out, given `cancellation`."""
    return _ROUNDING * (greater(abs(least), abs(greatest)) + cancelled)


@inner
def fading(rounds: float) -> float:
    """What is kept of an earlier extreme in this round. After t rounds, one of round s counts (s / t)**4."""
    return (1 - 1 / rounds) ** 4


def cancellation(payoff_range: tuple[float, float]) -> float:
    """The most that gains and losses can cancel in an expected payoff, which keeps their rounding errors."""
    low, high = payoff_range
    return max(0.0, min(-low, high))


class Spread(Lanewise):
    """Measures `values` from their least, in units of the `largest` spread that any round's have had.

    Rounding errors do not count as a spread, or a tie would be blown up into a preference. And the unit
    never dwarfs the `recent_size` of the values themselves: a crowd's first rounds can cost a thousand times
    what its later ones do, and would make every later step that much too short.
    """

    count = size()
    values = floats("count", "lanes")
    rounds = floats("lanes")
    largest = floats("lanes")
    recent_size = floats("lanes")
    unit = floats("lanes")
    cancelled = floats("lanes")
    least = floats("lanes")
    greatest = floats("lanes")

    def fit(self, lanes: Ints, seat_of: Callable[[int], Any]) -> None:
        """Note the `cancellation` in those lanes' seats."""
        self.cancelled[lanes] = [cancellation(seat_of(lane).payoff_range) for lane in lanes.tolist()]

    def run(self) -> None:
        """Scale the values in place."""
        values, largest, least, greatest = self.values, self.largest, self.least, self.greatest
        fold(lesser, values, least)
        fold(greater, values, greatest)
        for b in range(self.lanes):
            spread = greatest[b] - least[b]
            is_real = spread > rounding_error(least[b], greatest[b], self.cancelled[b])
            largest[b] = greater(largest[b], spread if is_real else 0.0)
            self.rounds[b] += 1
            magnitude = greater(abs(least[b]), abs(greatest[b])) + self.cancelled[b]
            self.recent_size[b] = greater(fading(self.rounds[b]) * self.recent_size[b], magnitude)
            self.unit[b] = lesser(largest[b], _MOST_SIZES * self.recent_size[b])
        for k in range(self.count):
            for b in range(self.lanes):
                values[k, b] = within_unit(values[k, b] - least[b], self.unit[b])


class ObservedScale(Over):
    """Shows its `inner` rule each payoff vector as scaled by a `Spread`."""

    in_game_units = True

    spread = part(Spread)

    def __init__(self, rule: Rule, payoff_range: tuple[float, float]) -> None:
        super().__init__(rule.num_actions, inner=rule, spread=Spread(count=rule.num_actions))
        self.strategy[:], self.spread.cancelled[:] = rule.strategy, cancellation(payoff_range)

    def start(self, lanes: Ints, seat_of: Callable[[int], Any]) -> None:
        """Start the parts."""
        self.spread.fit(lanes, seat_of)
        self.inner.start(lanes, seat_of)
        self.strategy[:, lanes] = self.inner.strategy[:, lanes]

    def run(self) -> None:
        """Scale the payoffs, pass them on, and play what the inner rule does."""
        copy(self.gains, self.spread.values)
        call(self.spread)
        copy(self.spread.values, self.inner.gains)
        call(self.inner)
        copy(view(self.inner.strategy, 0, (self.num_actions, self.lanes)), self.strategy)
