"""Rules that estimate the payoff vector which they are not shown, and pass it on to a learner."""

import math
from typing import ClassVar

from ce_envs.agents.protocol import Seat
from ce_envs.agents.rule import SeatRule, action_counts, scale_for
from ce_envs.arrays import MAX_FLOATS, Floats, Ints
from ce_envs.compiled import call, floats, inner, part, size, view
from ce_envs.compiled.columns import copy
from ce_envs.errors import InputError, check_number
from ce_envs.learners import BMOMWU, MWU, SLOMWU
from ce_envs.learners.initial import Initial, set_initial
from ce_envs.learners.omwu import HedgeLearner, check_step
from ce_envs.learners.rules.base import Rule
from ce_envs.learners.rules.hedge import Over, as_hedge


class Exp3(SeatRule):
    """Hedge on importance-weighted losses, with implicit exploration.

    With r = sqrt(ln n / (n t)) in round t, the step is `eta * r`, and the loss of the action played is
    divided by its probability plus `gamma * r`. Estimates are too noisy to predict, so there is no optimism.
    """

    learner_class: ClassVar[type[HedgeLearner]] = MWU

    learner = part(Over)
    eta = floats("lanes")
    gamma = floats("lanes")
    rounds = floats("lanes")
    step = floats("lanes")

    def __init__(
        self,
        seat: Seat,
        eta: float = 1.0,
        gamma: float = 0.5,
        initial: Initial = None,
        scale: str | None = None,
    ) -> None:
        learner = self.learner_class.make_rule(seat.num_actions, 0, False, tilted=initial is not None)
        super().__init__(seat, learner=learner)
        self.scale = scale_for(seat, scale)
        self.eta[:], self.gamma[:] = check_number("eta", eta, 0, 1e6), check_number("gamma", gamma, 1e-9)
        set_initial(self, initial, seat.seed)

    def begin_at(self, lanes: Ints, strategies: Floats) -> None:
        """The learner has the prior."""
        super().begin_at(lanes, strategies)
        self.learner.begin_at(lanes, strategies)

    def run(self) -> None:
        """Estimate the gains, and let the learner take a step of the current size."""
        n, lanes, hedge = self.num_actions, self.lanes, as_hedge(self.learner.inner)
        estimates, log_n = view(self.learner.gains, 0, (n, lanes)), math.log(n)
        for k in range(n):
            for b in range(lanes):
                estimates[k, b] = 0.0
        for b in range(lanes):
            self.rounds[b] += 1
            rate, action = math.sqrt(log_n / (n * self.rounds[b])), int(self.action[b])
            estimates[action, b] = (self.reward[b] - 1) / (self.strategy[action, b] + self.gamma[b] * rate)
            self.step[b] = self.eta[b] * rate
        for first in range(0, hedge.lanes, lanes):  # Blum-Mansour has a Hedge for each action.
            copy(self.step, view(hedge.step, first, (lanes,)))
        call(self.learner)
        copy(view(self.learner.strategy, 0, (n, lanes)), self.strategy)


class SLExp3(Exp3):
    """`Exp3`'s estimates under Stoltz and Lugosi's reduction."""

    learner_class = SLOMWU


class BMExp3(Exp3):
    """`Exp3`'s estimates under Blum and Mansour's reduction."""

    learner_class = BMOMWU


class TableRule(SeatRule):
    """Remembers the mean reward of each joint action, and shows a learner the column that the others chose.

    An entry not yet seen counts as the greatest payoff, which is what makes it explore.
    """

    needs = "actions"

    learner = part(Rule)
    columns = size()
    strides = floats("players", "lanes")
    means = floats("columns", "num_actions", "lanes")
    counts = floats("columns", "num_actions", "lanes")

    def __init__(self, seat: Seat, learner: Rule, initial: Initial) -> None:
        if sum(map(math.log, action_counts(seat))) > math.log(MAX_FLOATS):
            raise InputError(
                "this agent keeps a number for every action profile, and this game has too many: "
                "'bm_exp3' and 'barrier_swap' learn from rewards alone"
            )
        sizes = [1 if player == seat.index else n for player, n in enumerate(action_counts(seat))]
        super().__init__(seat, learner=learner, columns=math.prod(sizes))
        self.strides[:, 0] = [math.prod(sizes[player + 1 :]) for player in range(len(sizes))]
        self.strides[seat.index] = 0
        self.means[:] = 1
        set_initial(self, initial, seat.seed)

    def begin_at(self, lanes: Ints, strategies: Floats) -> None:
        """The learner has the prior."""
        super().begin_at(lanes, strategies)
        self.learner.begin_at(lanes, strategies)


@inner
def record_reward(table: TableRule, lane: int) -> tuple[int, float]:
    """Average the reward into its cell, and make that cell's column the learner's gains.

    Returns:
        The column, and how far the cell's mean moved.
    """
    means, counts = table.means, table.counts
    column, action = 0, int(table.action[lane])
    for player in range(table.players):
        column += int(table.strides[player, lane] * table.actions[player, lane])
    counts[column, action, lane] += 1
    change = (table.reward[lane] - means[column, action, lane]) / counts[column, action, lane]
    means[column, action, lane] += change
    estimates = view(table.learner.gains, 0, (table.num_actions, table.lanes))
    for k in range(table.num_actions):
        estimates[k, lane] = means[column, k, lane]
    return column, change


class RewardTable(TableRule):
    """BM-OMWU on a table of mean rewards."""

    def __init__(self, seat: Seat, eta: float | None = None, initial: Initial = None) -> None:
        learner = BMOMWU.make_rule(seat.num_actions, check_step(eta), True, tilted=initial is not None)
        super().__init__(seat, learner, initial)

    def run(self) -> None:
        """Average the reward into its cell, and learn from that cell's column."""
        for b in range(self.lanes):
            record_reward(self, b)
        call(self.learner)
        copy(view(self.learner.strategy, 0, (self.num_actions, self.lanes)), self.strategy)
