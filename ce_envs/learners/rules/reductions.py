"""The two ways to turn a rule without external regret into one without internal or swap regret.

Both read the inner rule's weight for "play k in place of j" as the rate from j to k of a Markov chain,
and play its stationary distribution.
"""

from collections.abc import Callable

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import call, inner, part, view
from ce_envs.compiled.columns import copy
from ce_envs.learners.rules.base import Rule
from ce_envs.learners.rules.hedge import Hedge, Over
from ce_envs.learners.rules.stationary import Chain


@inner
def swap_gain(strategy: Floats, gains: Floats, j: int, k: int, lane: int) -> float:
    """What moving this round's probability from action j to action k would have gained."""
    gain: float = strategy[j, lane] * (gains[k, lane] - gains[j, lane])
    return gain


class StoltzLugosiRule(Over):
    """One inner rule over the n(n - 1) pairs of actions, which are ordered by k and then by j."""

    chain = part(Chain)

    def __init__(self, num_actions: int, make_inner: Callable[[int], Rule]) -> None:
        pairs = make_inner(max(num_actions * (num_actions - 1), 1))
        super().__init__(num_actions, inner=pairs, chain=Chain(num_actions, pairs.logarithmic))

    def begin_at(self, lanes: Ints, strategies: Floats) -> None:
        """A chain that moves to k at a rate of `strategies[k]` from everywhere has that distribution."""
        super().begin_at(lanes, strategies)
        self.inner.set_prior(lanes, np.log(strategies).repeat(max(self.num_actions - 1, 1), axis=0))

    def run(self) -> None:
        """Show each pair its gain, and play the new chain's distribution."""
        n, lanes = self.num_actions, self.lanes
        strategy, gains, rates = self.strategy, self.gains, self.chain.rates
        pair_gains = view(self.inner.gains, 0, (n, n - 1, lanes))
        for k in range(n):
            for j in range(k):
                for b in range(lanes):
                    pair_gains[k, j, b] = swap_gain(strategy, gains, j, k, b)
            later = n - 1 - k, lanes
            later_gains = view(pair_gains, k * n * lanes, later)
            x, u = view(strategy, (k + 1) * lanes, later), view(gains, (k + 1) * lanes, later)
            for j in range(n - 1 - k):
                for b in range(lanes):
                    later_gains[j, b] = x[j, b] * (gains[k, b] - u[j, b])
        call(self.inner)
        # Between one entry of the diagonal and the next lie n pairs.
        run_length = n * lanes
        for k in range(n - 1):
            weights = view(self.inner.strategy, k * run_length, (run_length,))
            copy(weights, view(rates, (k * (n + 1) + 1) * lanes, (run_length,)))
        call(self.chain)
        copy(view(self.chain.distribution, 0, (n, lanes)), strategy)


class BlumMansourRule(Over):
    """One inner rule for each action j. They are the inner rule's lanes: j * lanes + b."""

    chain = part(Chain)

    def __init__(self, num_actions: int, make_inner: Callable[[int], Rule]) -> None:
        rows = make_inner(num_actions)
        rows = rows if rows.lanes == num_actions else rows.side_by_side(num_actions)
        # A Hedge gets its gains relative to action j's, so that the log-weight of staying at j is always 0.
        chain = Chain(num_actions, rows.logarithmic, lazy=isinstance(rows, Hedge))
        super().__init__(num_actions, inner=rows, chain=chain)

    def begin_at(self, lanes: Ints, strategies: Floats) -> None:
        """Every row starts from the strategy. Its log-weights are relative to its own action's."""
        super().begin_at(lanes, strategies)
        logs = np.log(strategies)
        rows = np.arange(self.num_actions)[:, None] * self.lanes + lanes
        self.inner.set_prior(rows.ravel(), (logs[:, None] - logs).reshape(self.num_actions, -1))

    def run(self) -> None:
        """Show each row its share of the gains, and play the new chain's distribution."""
        n, lanes = self.num_actions, self.lanes
        strategy, gains, relative = self.strategy, self.gains, float(self.chain.lazy)
        row_gains = view(self.inner.gains, 0, (n, n, lanes))
        for k in range(n):
            for j in range(n):
                for b in range(lanes):
                    row_gains[k, j, b] = strategy[j, b] * (gains[k, b] - relative * gains[j, b])
        call(self.inner)
        copy(self.inner.strategy, self.chain.rates)
        call(self.chain)
        copy(view(self.chain.distribution, 0, (n, lanes)), strategy)
