"""Optimistic Hedge, which every multiplicative-weights learner here is built on."""

import math
from typing import Any

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import call, floats, greater, lesser, part, size, view
from ce_envs.compiled.columns import expectation, exponentiate, fold, normalise
from ce_envs.learners.rules.base import Rule


class Hedge(Rule):
    """Log-weights of `step * (g_1 + ... + g_t + optimism * g_t)`, after gains g of any size.

    With `step=None` the step is `2 / sqrt(1 + variation)`, where `variation` sums the squared range of
    the errors in predicting the gains. A `tilted` one adds a `prior` to its log-weights, outside the step.
    """

    logarithmic = True

    adaptive = size()
    optimism = size()
    tilted = size()
    prior = floats("tilted", "num_actions", "lanes")
    step = floats("lanes")
    total = floats("num_actions", "lanes")
    last = floats("num_actions", "lanes")
    variation = floats("lanes")
    high = floats("lanes")
    low = floats("lanes")

    def __init__(
        self, experts: int, step: float | None, optimistic: bool = True, tilted: bool = False
    ) -> None:
        super().__init__(experts, adaptive=step is None, optimism=optimistic, tilted=int(tilted))
        self.step[:] = step or 0

    def set_prior(self, lanes: Ints, logs: Floats) -> None:
        """Start those lanes from these log-weights."""
        self.prior[0][:, lanes] = self.strategy[:, lanes] = logs

    def run(self) -> None:
        """Update the log-weights."""
        gains, log_weights, total, last, step = self.gains, self.strategy, self.total, self.last, self.step
        optimism = float(self.optimism)
        if self.adaptive:
            errors = log_weights
            for k in range(self.num_actions):
                for b in range(self.lanes):
                    errors[k, b] = gains[k, b] - optimism * last[k, b]
            fold(greater, errors, self.high)
            fold(lesser, errors, self.low)
            for b in range(self.lanes):
                spread = self.high[b] - self.low[b]
                self.variation[b] += spread * spread
                step[b] = 2 / math.sqrt(1 + self.variation[b])

        for k in range(self.num_actions):
            for b in range(self.lanes):
                gain = last[k, b] = gains[k, b]
                total[k, b] = summed = total[k, b] + gain
                log_weights[k, b] = step[b] * (summed + optimism * gain)
        for k in range(self.num_actions * self.tilted):
            for b in range(self.lanes):
                log_weights[k, b] += self.prior[0, k, b]


as_hedge = Hedge.converter()


class Over(Rule):
    """A rule that turns its gains into those of an `inner` rule, and that rule's answer into a strategy."""

    inner: Any = part(Rule)


class Softmax(Over):
    """Plays a Hedge's weights over the actions themselves."""

    spare = floats("lanes")

    def __init__(self, hedge: Hedge) -> None:
        super().__init__(hedge.num_actions, inner=hedge)

    def begin_at(self, lanes: Ints, strategies: Floats) -> None:
        """The prior is the strategy itself."""
        super().begin_at(lanes, strategies)
        self.inner.set_prior(lanes, np.log(strategies))

    def run(self) -> None:
        """Pass the gains on, and play the new weights."""
        shape = self.num_actions, self.lanes
        gains, earned, advantages = self.gains, self.spare, view(self.inner.gains, 0, shape)
        # A Hedge ignores a shift of all its gains. Measuring them from what was earned keeps the sums small.
        expectation(self.strategy, gains, earned, advantages)
        for k in range(self.num_actions):
            for b in range(self.lanes):
                advantages[k, b] = gains[k, b] - earned[b]
        call(self.inner)
        exponentiate(view(self.inner.strategy, 0, shape), self.strategy, self.spare)
        normalise(self.strategy, self.spare)
