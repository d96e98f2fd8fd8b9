"""What the network is shown: running statistics of the agent's own feedback, for each action."""

import math

from ce_envs.agents.protocol import Seat
from ce_envs.agents.rule import SeatRule
from ce_envs.arrays import Floats
from ce_envs.compiled import floats, greater, inner, size
from ce_envs.learners.base import check_actions

FEATURES = 24
_FORGETTING = (0.4, 0.07, 0.012, 0.001)
"""The share of its past that each running mean forgets in a round."""
_SCALES = len(_FORGETTING)
_RECENT = 2
"""The time scale against which rewards are surprising."""
_LEAST_PROBABILITY = 0.01
"""Added to the probability by which a surprise is divided, to bound the estimates."""
_TRUST_FORGETTING = 0.005


class Statistics(SeatRule):
    """Keeps the statistics, and turns them into `features`. None of them is a strategy.

    Attributes:
        sees_all: Whether it is shown every action's gain, as opposed to one action's reward.
        counts: [time scale, action, lane]: how often the action's gain was seen, with the past discounted.
        sums: The same shape: those gains.
        means: The same shape: their mean, drawn a little towards `levels`.
        levels: [time scale, lane]: the mean gain over all actions.
        surprises: [action, lane]: how far the last gain seen was from its mean.
        estimates: [action, lane]: the last round's gains, or an importance-weighted guess at them.
        regrets: [j, k, lane]: the estimated gain from having played k in place of j.
        noise: [lane]: the variance of the estimates, summed over the rounds.
        foresight: [2, lane]: how the means have varied with the surprises that followed, and by themselves.
        played: [action, lane]: the sum of its strategies.
        logits: [action, lane]: the network's last output.
        features: [feature, action, lane].
    """

    sees_all = size()
    rounds = floats("lanes")
    counts = floats(_SCALES, "num_actions", "lanes")
    sums = floats(_SCALES, "num_actions", "lanes")
    means = floats(_SCALES, "num_actions", "lanes")
    levels = floats(_SCALES, "lanes")
    seen = floats("num_actions", "lanes")
    surprises = floats("num_actions", "lanes")
    estimates = floats("num_actions", "lanes")
    regrets = floats("num_actions", "num_actions", "lanes")
    noise = floats("lanes")
    foresight = floats(2, "lanes")
    played = floats("num_actions", "lanes")
    logits = floats("num_actions", "lanes")
    features = floats(FEATURES, "num_actions", "lanes")
    expected = floats("lanes")
    best = floats("lanes")
    swap_regret = floats("lanes")

    def __init__(self, seat: Seat, sees_all: bool) -> None:
        check_actions(seat.num_actions, pairs=True)
        self.needs, self.reads_draws = "full" if sees_all else "bandit", not sees_all
        super().__init__(seat, sees_all=sees_all)
        self.means[:] = 0.5


@inner
def take_feedback(rule: Statistics) -> None:
    """Add the last round to the statistics."""
    _estimate_gains(rule)
    _add_regrets(rule)
    _update_means(rule)


@inner
def _expect(rule: Statistics, values: Floats, scale: int) -> None:
    """Set `expected` to the strategy's mean of `values[scale]`."""
    for b in range(rule.lanes):
        rule.expected[b] = 0.0
    for k in range(rule.num_actions):
        for b in range(rule.lanes):
            rule.expected[b] += rule.strategy[k, b] * values[scale, k, b]


@inner
def _estimate_gains(rule: Statistics) -> None:
    lanes, strategy, foresight, gains = rule.lanes, rule.strategy, rule.foresight, rule.gains
    _expect(rule, rule.means, _RECENT)
    for b in range(lanes):
        rule.rounds[b] += 1
        foresight[0, b] *= 1 - _TRUST_FORGETTING
        foresight[1, b] *= 1 - _TRUST_FORGETTING
    for k in range(rule.num_actions):
        if rule.sees_all:
            for b in range(lanes):
                rule.seen[k, b] = 1.0
        else:
            for b in range(lanes):
                rule.seen[k, b], gains[k, b] = rule.action[b] == k, rule.reward[b]
        for b in range(lanes):
            rule.surprises[k, b] = rule.seen[k, b] * (gains[k, b] - rule.means[_RECENT, k, b])
        for b in range(lanes):
            chance = 1.0 if rule.sees_all else strategy[k, b] + _LEAST_PROBABILITY
            rule.estimates[k, b] = rule.means[_RECENT, k, b] + rule.surprises[k, b] / chance
        for b in range(lanes):
            advantage = strategy[k, b] * (rule.means[_RECENT, k, b] - rule.expected[b])
            foresight[0, b] += advantage * (rule.estimates[k, b] - rule.expected[b])
            foresight[1, b] += advantage * (rule.means[_RECENT, k, b] - rule.expected[b])
        for b in range(lanes):
            rule.noise[b] += strategy[k, b] * (rule.estimates[k, b] - rule.expected[b]) ** 2


@inner
def _add_regrets(rule: Statistics) -> None:
    for j in range(rule.num_actions):
        for b in range(rule.lanes):
            rule.played[j, b] += rule.strategy[j, b]
        for k in range(rule.num_actions):
            for b in range(rule.lanes):
                rule.regrets[j, k, b] += rule.strategy[j, b] * (rule.estimates[k, b] - rule.estimates[j, b])


@inner
def _update_means(rule: Statistics) -> None:
    counts, sums, levels, total = rule.counts, rule.sums, rule.levels, rule.expected
    for scale in range(_SCALES):
        kept = 1 - _FORGETTING[scale]
        for b in range(rule.lanes):
            levels[scale, b], total[b] = 0.5, 1.0
        for k in range(rule.num_actions):
            for b in range(rule.lanes):
                counts[scale, k, b] = _fade(counts[scale, k, b], kept) + rule.seen[k, b]
                total[b] += counts[scale, k, b]
            for b in range(rule.lanes):
                sums[scale, k, b] = _fade(sums[scale, k, b], kept) + rule.seen[k, b] * rule.gains[k, b]
                levels[scale, b] += sums[scale, k, b]
        for b in range(rule.lanes):
            levels[scale, b] /= total[b]
        for k in range(rule.num_actions):
            for b in range(rule.lanes):
                rule.means[scale, k, b] = (sums[scale, k, b] + levels[scale, b]) / (counts[scale, k, b] + 1)


@inner
def _fade(value: float, kept: float) -> float:
    """Subnormal numbers are slow, so what has all but faded is dropped."""
    return kept * value if abs(value) > 1e-30 else 0.0


@inner
def _compress(value: float) -> float:
    """Linear near 0, and like a square root far from it."""
    return value / math.sqrt(1 + abs(value))


@inner
def describe_actions(rule: Statistics) -> None:
    """Fill `features`, which are all of about unit size."""
    _describe_means(rule)
    _describe_regrets(rule)
    _describe_match(rule)


@inner
def _describe_means(rule: Statistics) -> None:
    """Features 0 to 8: each mean against the strategy's and against the best, and how uncertain it is."""
    features, means, best = rule.features, rule.means, rule.best
    for scale in range(_SCALES):
        _expect(rule, means, scale)
        for k in range(rule.num_actions):
            for b in range(rule.lanes):
                features[scale, k, b] = 4 * (means[scale, k, b] - rule.expected[b])
    for scale in range(1, _SCALES):
        for k in range(rule.num_actions):
            for b in range(rule.lanes):
                features[3 + scale, k, b] = 2 / math.sqrt(1 + rule.counts[scale, k, b])
    for scale in range(2, _SCALES):
        for k in range(rule.num_actions):
            for b in range(rule.lanes):
                best[b] = greater(best[b], means[scale, k, b]) if k else means[scale, k, b]
        for k in range(rule.num_actions):
            for b in range(rule.lanes):
                features[5 + scale, k, b] = 4 * (means[scale, k, b] - best[b])


@inner
def _describe_regrets(rule: Statistics) -> None:
    """Features 9 to 14: the regret for not having played an action, and for having played it."""
    n, lanes, features, regrets = rule.num_actions, rule.lanes, rule.features, rule.regrets
    external, inward, weighted, outward = features[9], features[10], features[11], features[12]
    for b in range(lanes):
        rule.swap_regret[b] = 0.0
    for k in range(n):
        for b in range(lanes):
            external[k, b] = inward[k, b] = weighted[k, b] = outward[k, b] = 0.0
        for j in range(n):
            for b in range(lanes):
                external[k, b] += regrets[j, k, b]
                inward[k, b] += greater(regrets[j, k, b], 0.0)
            for b in range(lanes):
                weighted[k, b] += rule.strategy[j, b] * greater(regrets[j, k, b], 0.0)
                outward[k, b] = greater(outward[k, b], regrets[k, j, b])
        for b in range(lanes):
            rule.swap_regret[b] += outward[k, b]
    per_noise, per_regret = rule.expected, rule.best
    for b in range(lanes):
        per_noise[b], per_regret[b] = 1 / math.sqrt(1 + rule.noise[b]), n / (0.2 + rule.swap_regret[b])
    for k in range(n):
        for b in range(lanes):
            features[13, k, b] = _compress(2 * weighted[k, b] * per_regret[b])
            features[14, k, b] = _compress(outward[k, b] * per_regret[b])
    for feature in range(9, 13):
        for k in range(n):
            for b in range(lanes):
                features[feature, k, b] = _compress(2 * features[feature, k, b] * per_noise[b])


@inner
def _describe_match(rule: Statistics) -> None:
    """Features 15 to 18: the last surprise, and the agent's own play. The rest are alike for all actions."""
    features, foresight = rule.features, rule.foresight
    for k in range(rule.num_actions):
        for b in range(rule.lanes):
            features[15, k, b] = 2 * rule.surprises[k, b]
            features[16, k, b] = 2 * rule.strategy[k, b]
        for b in range(rule.lanes):
            features[17, k, b] = greater(rule.logits[k, b], -12.0) / 4
            features[18, k, b] = 2 * math.sqrt(rule.played[k, b] / rule.rounds[b])
    for b in range(rule.lanes):
        features[19, 0, b] = 1.0
        features[20, 0, b] = 4 / math.sqrt(rule.num_actions) - 1.7
        features[21, 0, b] = 6 / math.sqrt(math.sqrt(15 + rule.rounds[b])) - 1
        features[22, 0, b] = _compress(foresight[0, b] / (foresight[1, b] + 0.1))
        features[23, 0, b] = _compress(rule.swap_regret[b] / math.sqrt(1 + rule.noise[b])) - 1
    for feature in range(19, FEATURES):
        for k in range(1, rule.num_actions):
            for b in range(rule.lanes):
                features[feature, k, b] = features[feature, 0, b]
