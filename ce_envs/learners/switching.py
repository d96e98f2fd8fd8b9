"""Corollary 3.5 of Anagnostides et al. (STOC 2022): a small step in self-play, and a safe one otherwise."""

import math

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import call, floats, inner, part, size, view
from ce_envs.compiled.columns import copy, expectation, exponentiate, normalise
from ce_envs.errors import check_number
from ce_envs.learners.base import RuleLearner
from ce_envs.learners.initial import Initial, set_initial
from ce_envs.learners.omwu import SLOMWU, check_step
from ce_envs.learners.rules.base import Rule
from ce_envs.learners.rules.hedge import Over, as_hedge
from ce_envs.learners.steps import sl_theorem_step


class SwitchingRule(Rule):
    """SL-OMWU that starts afresh with `safe_step` once the two sides of inequality (48) have crossed."""

    learner = part(Over)
    pairs = size()
    safe_step = floats("lanes")
    allowance = floats("lanes")
    rounds = floats("lanes")
    switched_at = floats("lanes")
    weights = floats("pairs", "lanes")
    values = floats("pairs", "lanes")
    scratch = floats("pairs", "lanes")
    mean = floats("lanes")
    old_variance = floats("lanes")
    error_variance = floats("lanes")

    def __init__(self, learner: Over, safe_step: float, allowance: float) -> None:
        super().__init__(learner.num_actions, learner=learner, pairs=learner.inner.num_actions)
        self.safe_step[:], self.allowance[:] = safe_step, allowance

    def begin_at(self, lanes: Ints, strategies: Floats) -> None:
        """This holds until the switch. The safe step is made for a uniform start."""
        super().begin_at(lanes, strategies)
        self.learner.begin_at(lanes, strategies)

    def run(self) -> None:
        """Learn from the round, and then see whether it should have been the last at the small step."""
        n, lanes, hedge = self.num_actions, self.lanes, as_hedge(self.learner.inner)
        shape = self.pairs, lanes
        exponentiate(view(hedge.strategy, 0, shape), self.weights, self.mean)
        normalise(self.weights, self.mean)
        copy(view(hedge.last, 0, shape), self.values)
        _variance(self, self.old_variance)

        copy(self.gains, self.learner.gains)
        call(self.learner)
        pair_gains = view(hedge.gains, 0, shape)
        for pair in range(self.pairs):
            for b in range(lanes):
                self.values[pair, b] -= pair_gains[pair, b]
        _variance(self, self.error_variance)

        for b in range(lanes):
            self.rounds[b] += 1
            self.allowance[b] += self.old_variance[b] / 2 - self.error_variance[b]
            if self.allowance[b] < 0 and not self.switched_at[b]:
                self.switched_at[b], hedge.step[b] = self.rounds[b], self.safe_step[b]
                for pair in range(self.pairs):
                    hedge.total[pair, b] = 0.0
                for pair in range(self.pairs * hedge.tilted):
                    hedge.prior[0, pair, b] = 0.0
                for k in range(n):
                    self.learner.strategy[k, b] = 1 / n
        copy(view(self.learner.strategy, 0, (n, lanes)), self.strategy)


@inner
def _variance(rule: SwitchingRule, out: Floats) -> None:
    """The variance of `rule.values` under `rule.weights`."""
    deviations = rule.scratch
    expectation(rule.weights, rule.values, rule.mean, deviations)
    for pair in range(rule.pairs):
        for b in range(rule.lanes):
            deviation = rule.values[pair, b] - rule.mean[b]
            deviations[pair, b] = deviation * deviation
    expectation(rule.weights, deviations, out, deviations)


class SwitchingSLOMWU(RuleLearner):
    """Corollary 3.5: SL-OMWU at Theorem 1.1's step, for as long as the payoffs look like self-play.

    The first time that inequality (48) fails, it starts afresh with the adversarial step sqrt(ln n / T).

    Args:
        constant: C in the step size.
        slack: C' in inequality (48), whose allowance is C' * ceil(ln T)^5.
        initial: As for `OMWU`, and so are `scale` and `seed`. After the switch it starts uniform.
    """

    def __init__(
        self,
        num_actions: int,
        num_players: int,
        rounds: int,
        constant: float = 1.0,
        slack: float = 1.0,
        payoff_range: tuple[float, float] = (0, 1),
        *,
        scale: str = "range",
        initial: Initial = None,
        seed: int | None = None,
    ) -> None:
        step = check_step(sl_theorem_step(num_players, rounds, constant))
        learner = SLOMWU.make_rule(num_actions, step, optimistic=True, tilted=initial is not None)
        horizon = max(rounds, 4)
        safe_step = math.sqrt(math.log(num_actions) / horizon)
        allowance = check_number("slack", slack, 0) * math.ceil(math.log(horizon)) ** 5
        rule = SwitchingRule(learner, safe_step, allowance)
        super().__init__(set_initial(rule, initial, seed), payoff_range, scale)

    @property
    def switched_at(self) -> int | None:
        """The round after which it switched, or `None`."""
        return int(self._core.switched_at[0]) or None
