"""Learners that play in proportion to positive regret, by Blackwell's approachability theorem."""

from ce_envs.compiled import call, floats, greater, inner, part, size, view
from ce_envs.compiled.columns import copy, expectation, fold, plus
from ce_envs.learners.base import RuleLearner, check_actions
from ce_envs.learners.rules.base import Rule
from ce_envs.learners.rules.reductions import swap_gain
from ce_envs.learners.rules.stationary import Chain
from ce_envs.metrics.phi import ExternalPhi, ListedPhi, Phi, PhiLike, as_phi


class BlackwellRule(Rule):
    """Mixes the deviations in proportion to their positive regrets, and plays a fixed point of the mixture.

    The deviations are the `listed` matrices; or if there are none, the external or the internal ones.
    """

    chain = part(Chain)
    listed = size()
    external = size()
    matrices = floats("listed", "num_actions", "num_actions", "lanes")
    regrets = floats("num_actions", "num_actions", "lanes")
    regret = floats("lanes")

    def __init__(self, phi: Phi) -> None:
        n = phi.num_actions
        listed = len(phi.matrices) if isinstance(phi, ListedPhi) else 0
        super().__init__(n, chain=Chain(n, False), listed=listed, external=isinstance(phi, ExternalPhi))
        if isinstance(phi, ListedPhi):
            self.matrices[..., 0] = phi.matrices.transpose(0, 2, 1)

    def run(self) -> None:
        """Like the chain's rates, `regrets` and `matrices` are indexed [k, j] for playing k in place of j."""
        n, lanes, regrets = self.num_actions, self.lanes, self.regrets
        rates = view(self.chain.rates, 0, (n, n, lanes))
        for k in range(n):
            for j in range(n):
                for b in range(lanes):
                    regrets[k, j, b] += swap_gain(self.strategy, self.gains, j, k, b)
                    rates[k, j, b] = 0.0 if self.listed else greater(regrets[k, j, b], 0.0)
        if self.external:
            for k in range(n):
                fold(plus, view(regrets, k * n * lanes, (n, lanes)), self.regret)
                for j in range(n):
                    for b in range(lanes):
                        rates[k, j, b] = greater(self.regret[b], 0.0)
        for index in range(self.listed):
            _add_listed(self, index)
        call(self.chain)
        copy(view(self.chain.distribution, 0, (n, lanes)), self.strategy)


@inner
def _add_listed(rule: BlackwellRule, index: int) -> None:
    pairs, lanes = rule.num_actions * rule.num_actions, rule.lanes
    matrix = view(rule.matrices, index * pairs * lanes, (pairs, lanes))
    regrets, rates = view(rule.regrets, 0, (pairs, lanes)), view(rule.chain.rates, 0, (pairs, lanes))
    for b in range(lanes):
        regret = 0.0
        for pair in range(pairs):
            regret += matrix[pair, b] * regrets[pair, b]
        for pair in range(pairs):
            rates[pair, b] += greater(regret, 0.0) * matrix[pair, b]


class Blackwell(RuleLearner):
    """No Phi-regret (Greenwald and Jafari, 2003): plays a fixed point of the regretted maps' mixture.

    Args:
        phi: `"external"`, `"internal"`, `"swap"`, or row-stochastic matrices of shape (count, n, n). The
            internal maps serve for `"swap"` too, as n times their largest regret bounds swap regret.
    """

    def __init__(
        self,
        num_actions: int,
        phi: PhiLike = "internal",
        payoff_range: tuple[float, float] = (0, 1),
        *,
        scale: str = "range",
    ) -> None:
        rule = BlackwellRule(as_phi(phi, check_actions(num_actions, pairs=True)))
        super().__init__(rule, payoff_range, scale)


class PredictiveRule(Rule):
    """Plays in proportion to the positive part of its clipped regrets plus the last round's once more."""

    regrets = floats("num_actions", "lanes")
    earned = floats("lanes")
    total = floats("lanes")

    def run(self) -> None:
        """Add the round's regrets."""
        n, lanes = self.num_actions, self.lanes
        gains, regrets, strategy, earned, total = (
            self.gains,
            self.regrets,
            self.strategy,
            self.earned,
            self.total,
        )
        expectation(strategy, gains, earned, strategy)
        for k in range(n):
            for b in range(lanes):
                regrets[k, b] = greater(regrets[k, b] + gains[k, b] - earned[b], 0.0)
                strategy[k, b] = greater(regrets[k, b] + gains[k, b] - earned[b], 0.0)
        fold(plus, strategy, total)
        for k in range(n):
            for b in range(lanes):
                # Equal payoffs leave a residue of rounding, which must not pass for regret.
                strategy[k, b] = strategy[k, b] / total[b] if total[b] > 1e-14 * earned[b] else 1 / n


class PredictiveRegretMatchingPlus(RuleLearner):
    """Regret matching+ that counts on the last payoffs coming again (Farina, Kroer and Sandholm, 2021)."""

    def __init__(
        self, num_actions: int, payoff_range: tuple[float, float] = (0, 1), *, scale: str = "range"
    ) -> None:
        super().__init__(PredictiveRule(check_actions(num_actions)), payoff_range, scale)
