"""Optimistic follow-the-regularised-leader with a logarithmic barrier."""

from ce_envs.compiled import floats, greater
from ce_envs.compiled.columns import fold, normalise, plus
from ce_envs.errors import check_number
from ce_envs.learners.base import RuleLearner, check_actions
from ce_envs.learners.rules.base import Rule


class LogBarrierRule(Rule):
    """Plays `1 / (level - eta * (g_1 + ... + g_t + g_t))`, at the level that makes it sum to 1."""

    eta = floats("lanes")
    totals = floats("num_actions", "lanes")
    level = floats("lanes")
    mass = floats("lanes")
    slope = floats("lanes")

    def __init__(self, num_actions: int, eta: float) -> None:
        super().__init__(num_actions)
        self.eta[:] = check_number("eta", eta, 0, 1e6)

    def run(self) -> None:
        """Add the gains, and find the level."""
        n, lanes = self.num_actions, self.lanes
        gains, totals, strategy = self.gains, self.totals, self.strategy
        level, mass, slope, best = self.level, self.mass, self.slope, self.level
        for k in range(n):
            for b in range(lanes):
                totals[k, b] += gains[k, b]
                strategy[k, b] = totals[k, b] + gains[k, b]
        fold(greater, strategy, best)
        for k in range(n):
            for b in range(lanes):
                totals[k, b] -= best[b]

        # 1 / mass is concave and rising, and at most 1 here, so Newton's method on it climbs to the root.
        for b in range(lanes):
            level[b] = 1.0
        for _ in range(100):
            for b in range(lanes):
                slope[b] = 0.0
            for k in range(n):
                for b in range(lanes):
                    strategy[k, b] = share = 1 / (level[b] - self.eta[b] * (totals[k, b] + gains[k, b]))
                    slope[b] += share * share
            fold(plus, strategy, mass)
            unsettled = 0
            for b in range(lanes):
                too_much = mass[b] >= 1 + 1e-14
                level[b] += mass[b] * (mass[b] - 1) / slope[b] if too_much else 0.0
                unsettled += too_much
            if not unsettled:
                break
        normalise(strategy, mass)


class LogBarrierOFTRL(RuleLearner):
    """The inner learner of Anagnostides et al. (NeurIPS 2022), who run it under `BlumMansour`."""

    def __init__(
        self,
        num_actions: int,
        eta: float = 1.0,
        payoff_range: tuple[float, float] = (0, 1),
        *,
        scale: str = "range",
    ) -> None:
        super().__init__(LogBarrierRule(check_actions(num_actions), eta), payoff_range, scale)

    @property
    def eta(self) -> float:
        """The step."""
        return float(self._core.eta[0])
