"""Blum-Mansour over optimistic AdaHedge, a Hedge that sets its own step."""

import math

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import call, floats, greater, part, size, view
from ce_envs.compiled.columns import copy, expectation, exponentiate, fold, minus, over, plus, update
from ce_envs.errors import check_number
from ce_envs.learners.base import check_actions
from ce_envs.learners.forecast import Forecaster
from ce_envs.learners.rules.base import Rule
from ce_envs.learners.rules.reductions import BlumMansourRule


class AdaHedge(Rule):
    """Log-probabilities of `softmax((totals + hints + bias) / temperature)`, plus any `prior`.

    The temperature is 1 / step. It rises by `caution` times each round's mixability gap, which is small
    when the hints were right.

    Attributes:
        hints: [action, lane]: a forecast of the next gains. The caller fills it.
        bias: [action, lane]: a preference whose errors do not raise the temperature. The caller fills it.
    """

    logarithmic = True

    tilted = size()
    prior = floats("tilted", "num_actions", "lanes")
    caution = floats("lanes")
    temperature = floats("lanes")
    hints = floats("num_actions", "lanes")
    bias = floats("num_actions", "lanes")
    last_hints = floats("num_actions", "lanes")
    totals = floats("num_actions", "lanes")
    probabilities = floats("num_actions", "lanes")
    errors = floats("num_actions", "lanes")
    scratch = floats("num_actions", "lanes")
    top = floats("lanes")
    mass = floats("lanes")

    def __init__(self, num_actions: int, caution: float, temperature: float, tilted: bool = False) -> None:
        super().__init__(num_actions, tilted=int(tilted))
        self.caution[:], self.temperature[:] = caution, temperature
        self.probabilities[:], self.strategy[:] = 1 / num_actions, -math.log(num_actions)

    def set_prior(self, lanes: Ints, logs: Floats) -> None:
        """Start those lanes from these log-weights."""
        logs = logs - np.logaddexp.reduce(logs)
        self.prior[0][:, lanes] = self.strategy[:, lanes] = logs
        self.probabilities[:, lanes] = np.exp(logs)

    def run(self) -> None:
        """Raise the temperature, and weigh the actions anew."""
        n, lanes = self.num_actions, self.lanes
        logs, errors, totals, temperature = self.strategy, self.errors, self.totals, self.temperature
        top, mass, probabilities = self.top, self.mass, self.probabilities
        for k in range(n):
            for b in range(lanes):
                errors[k, b] = self.gains[k, b] - self.last_hints[k, b]
        expectation(probabilities, errors, mass, self.scratch)
        for k in range(n):
            for b in range(lanes):
                logs[k, b] += (errors[k, b] - mass[b]) / temperature[b]
        exponentiate(logs, probabilities, top)
        fold(plus, probabilities, mass)
        for b in range(lanes):
            gap = temperature[b] * greater(top[b] + math.log(mass[b]), 0.0)
            temperature[b] += self.caution[b] * gap

        copy(self.hints, self.last_hints)
        for k in range(n):
            for b in range(lanes):
                totals[k, b] += self.gains[k, b]
                logs[k, b] = (totals[k, b] + self.hints[k, b] + self.bias[k, b]) / temperature[b]
        for k in range(n * self.tilted):
            for b in range(lanes):
                logs[k, b] += self.prior[0, k, b]
        exponentiate(logs, probabilities, top)
        fold(plus, probabilities, mass)
        update(over, probabilities, mass)
        for b in range(lanes):
            mass[b] = top[b] + math.log(mass[b])
            top[b] *= temperature[b]
        update(minus, logs, mass)
        update(minus, totals, top)  # A shift of all totals changes nothing, and keeps the leaders' precise.


as_ada_hedge = AdaHedge.converter()


class AdaSwapRule(Rule):
    """An `AdaHedge` for each action, with hints from a `Forecaster`, and a bias towards its moving mean."""

    reduction = part(BlumMansourRule)
    forecaster = part(Forecaster)
    optimism = floats("lanes")
    lean = floats("lanes")

    def __init__(
        self,
        num_actions: int,
        optimism: float,
        lean: float,
        caution: float,
        temperature: float,
        tilted: bool = False,
    ) -> None:
        n, caution = check_actions(num_actions, pairs=True), check_number("caution", caution, 0.01, 100)
        temperature = check_number("temperature", temperature, 1e-6, 1e6)
        reduction = BlumMansourRule(n, lambda actions: AdaHedge(actions, caution, temperature, tilted))
        super().__init__(n, reduction=reduction, forecaster=Forecaster(n))
        self.optimism[:] = check_number("optimism", optimism, 0, 1e6)
        self.lean[:] = check_number("lean", lean, 0, 1e6) / n

    def begin_at(self, lanes: Ints, strategies: Floats) -> None:
        """The reduction has the priors."""
        super().begin_at(lanes, strategies)
        self.reduction.begin_at(lanes, strategies)

    def run(self) -> None:
        """Forecast the next gains, and give each row its share of the forecast."""
        n, lanes, forecaster = self.num_actions, self.lanes, self.forecaster
        copy(self.strategy, forecaster.strategy)
        copy(self.gains, forecaster.gains)
        call(forecaster)
        forecast, mean = view(forecaster.forecast, 0, (n, lanes)), view(forecaster.mean, 0, (n, lanes))
        rows = as_ada_hedge(self.reduction.inner)
        hints, bias = view(rows.hints, 0, (n, n, lanes)), view(rows.bias, 0, (n, n, lanes))
        for k in range(n):
            for j in range(n):
                for b in range(lanes):
                    hints[k, j, b] = self.strategy[j, b] * (self.optimism[b] * forecast[k, b])
                    bias[k, j, b] = self.lean[b] * forecaster.trust[b] * mean[k, b]
        copy(self.gains, self.reduction.gains)
        call(self.reduction)
        copy(view(self.reduction.strategy, 0, (n, lanes)), self.strategy)


as_ada_swap = AdaSwapRule.converter()
