"""Blum-Mansour over follow-the-regularised-leader with a logarithmic barrier, under bandit feedback."""

import math

from ce_envs.agents.protocol import Seat
from ce_envs.agents.rule import SeatRule, scale_for
from ce_envs.compiled import call, floats, greater, inner, part, view
from ce_envs.compiled.columns import copy
from ce_envs.errors import check_number
from ce_envs.learners.barrier import LogBarrierRule
from ce_envs.learners.base import check_actions
from ce_envs.learners.rules.stationary import Chain
from ce_envs.learners.trust import update_trust

_BASELINE_RATE = 0.06
_SHARED_RATE = 0.006
_FORGETTING = 0.01
_BONUS = 0.5
_EXPLORATION = 0.35
_BASE_VARIANCE = 0.005
_TRUST_PRIOR = 0.7
_WARY_STEP = 0.6


class BarrierSwap(SeatRule):
    """Estimates every action's gain, and plays the stationary distribution of a log barrier for each action.

    Attributes:
        baselines: [action, lane]: moving means of the rewards. Only a reward's distance from its baseline
            is importance-weighted, which keeps the estimates' variance low.
        recent_pulls: [action, lane]: how often it was drawn, with old rounds discounted.
        recent_means: [action, lane]: its mean reward over those rounds.
        trust: [lane]: how well those means have foretold the rewards, from 0 to 1.
        regrets: [k, j, lane]: the estimated gain of playing k in place of j.
        variances: [j, lane]: the noise that row j has taken in, which shortens its step.
    """

    barriers = part(LogBarrierRule)
    chain = part(Chain)
    eta = floats("lanes")
    gamma = floats("lanes")
    lean = floats("lanes")
    rounds = floats("lanes")
    pulls = floats("num_actions", "lanes")
    baselines = floats("num_actions", "lanes")
    recent_pulls = floats("num_actions", "lanes")
    recent_means = floats("num_actions", "lanes")
    trust = floats("lanes")
    moments = floats(2, "lanes")
    estimates = floats("num_actions", "lanes")
    bias = floats("num_actions", "lanes")
    regrets = floats("num_actions", "num_actions", "lanes")
    variances = floats("num_actions", "lanes")
    steps = floats("num_actions", "lanes")

    def __init__(
        self, seat: Seat, eta: float = 2.3, gamma: float = 0.35, lean: float = 30.0, scale: str | None = None
    ) -> None:
        n = check_actions(seat.num_actions, pairs=True)
        super().__init__(seat, barriers=LogBarrierRule(n, eta=1).side_by_side(n), chain=Chain(n, False))
        self.scale = scale_for(seat, scale)
        self.eta[:] = check_number("eta", eta, 0, 1e3) * n**0.4
        self.gamma[:] = check_number("gamma", gamma, 1e-9, 1e3)
        self.lean[:] = check_number("lean", lean, 0, 1e3)
        self.baselines[:] = self.recent_means[:] = 0.5

    def run(self) -> None:
        """Add the estimated regrets, and solve each row's barrier and then the chain."""
        n, lanes = self.num_actions, self.lanes
        for b in range(lanes):
            _score_means(self, b)
            _estimate(self, b)
            _follow_rewards(self, b)
        # A barrier with step 1 and no new gains plays 1 / (level - totals).
        scores = view(self.barriers.totals, 0, (n, n, lanes))
        strategy, estimates, regrets = self.strategy, self.estimates, self.regrets
        for k in range(n):
            for j in range(n):
                for b in range(lanes):
                    regrets[k, j, b] += strategy[j, b] * (estimates[k, b] - estimates[j, b])
                    scores[k, j, b] = self.steps[j, b] * (regrets[k, j, b] + self.bias[k, b])
        call(self.barriers)
        copy(self.barriers.strategy, self.chain.rates)
        call(self.chain)
        copy(view(self.chain.distribution, 0, (n, lanes)), strategy)


@inner
def _score_means(rule: BarrierSwap, lane: int) -> None:
    expected = 0.0
    for k in range(rule.num_actions):
        expected += rule.strategy[k, lane] * rule.recent_means[k, lane]
    advantage = rule.recent_means[int(rule.action[lane]), lane] - expected
    covariance = advantage * (rule.reward[lane] - expected)
    rule.trust[lane] = update_trust(rule.moments, lane, covariance, advantage * advantage, _TRUST_PRIOR)


@inner
def _estimate(rule: BarrierSwap, lane: int) -> None:
    """Estimate this round's gains, and shorten each row's step by the noise that they bring it."""
    n, action, strategy = rule.num_actions, int(rule.action[lane]), rule.strategy
    rows = view(rule.barriers.strategy, 0, (n, n, rule.lanes))
    rule.rounds[lane] += 1
    smoothing = rule.gamma[lane] / math.sqrt(n * rule.rounds[lane])
    for k in range(n):
        baseline = rule.baselines[k, lane]
        surprise = rule.reward[lane] - baseline if k == action else 0.0
        hope = _EXPLORATION * smoothing * (1 - baseline)
        rule.estimates[k, lane] = baseline + (hope + surprise) / (strategy[k, lane] + smoothing)
    jump = rule.estimates[action, lane] - rule.baselines[action, lane]
    eta = rule.eta[lane] * (_WARY_STEP + (1 - _WARY_STEP) * rule.trust[lane])
    for j in range(n):
        share, rate = strategy[j, lane], rows[action, j, lane]
        rule.variances[j, lane] += (share * jump * rate) ** 2 * (1 - rate) + _BASE_VARIANCE * share
        rule.steps[j, lane] = eta / math.sqrt(1 + rule.variances[j, lane])


@inner
def _follow_rewards(rule: BarrierSwap, lane: int) -> None:
    """Move the baselines and the recent means towards the reward, and set the bias from them."""
    action, reward = int(rule.action[lane]), rule.reward[lane]
    rule.pulls[action, lane] += 1
    for k in range(rule.num_actions):
        rate = greater(_BASELINE_RATE, 1 / rule.pulls[k, lane]) if k == action else _SHARED_RATE
        rule.baselines[k, lane] += rate * (reward - rule.baselines[k, lane])
        pulls = rule.recent_pulls[k, lane] = (1 - _FORGETTING) * rule.recent_pulls[k, lane] + (k == action)
        if k == action:
            rule.recent_means[k, lane] += (reward - rule.recent_means[k, lane]) / (pulls + 1)
        hopeful = rule.recent_means[k, lane] + _BONUS / math.sqrt(pulls + 1)
        rule.bias[k, lane] = rule.lean[lane] * rule.trust[lane] * hopeful
