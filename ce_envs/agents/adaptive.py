"""Blum-Mansour over optimistic AdaHedge, for full feedback and for the others' actions."""

import math

from ce_envs.agents.estimating import TableRule, record_reward
from ce_envs.agents.learning import as_agent
from ce_envs.agents.protocol import Seat
from ce_envs.agents.rule import scale_for
from ce_envs.compiled import call, floats, greater, lesser, view
from ce_envs.compiled.columns import copy
from ce_envs.learners.adahedge import AdaSwapRule, as_ada_hedge, as_ada_swap
from ce_envs.learners.base import RuleLearner
from ce_envs.learners.initial import Initial, set_initial


@as_agent
def ada_swap(
    seat: Seat,
    optimism: float = 1.5,
    lean: float = 0.0,
    caution: float = 1.0,
    temperature: float = 0.01,
    initial: Initial = None,
    scale: str | None = None,
) -> RuleLearner:
    """`AdaSwapRule` on the payoff vectors themselves."""
    rule = AdaSwapRule(seat.num_actions, optimism, lean, caution, temperature, tilted=initial is not None)
    return RuleLearner(set_initial(rule, initial, seat.seed), seat.payoff_range, scale_for(seat, scale))


class AdaTable(TableRule):
    """`AdaSwapRule` on a table of rewards. When a cell's value changes, past rounds are valued anew.

    A cell's value is an upper confidence bound, so that one unlucky reward cannot rule an action out. The
    noise is estimated from repeated cells: without any, the value is the mean.

    Attributes:
        values: [column, action, lane]: what the learner's totals take each cell to be worth.
        played: [column, action, lane]: its own strategies, summed over the rounds that had that column.
        squares: [lane]: the rewards' squared distances from their cells' means, summed.
        repeats: [lane]: how many rewards were not the first of their cells.
    """

    values = floats("columns", "num_actions", "lanes")
    played = floats("columns", "num_actions", "lanes")
    squares = floats("lanes")
    repeats = floats("lanes")

    def __init__(
        self,
        seat: Seat,
        optimism: float = 1.5,
        lean: float = 100.0,
        caution: float = 1.5,
        temperature: float = 0.1,
        initial: Initial = None,
    ) -> None:
        rule = AdaSwapRule(seat.num_actions, optimism, lean, caution, temperature, tilted=initial is not None)
        super().__init__(seat, rule, initial)

    def run(self) -> None:
        """Record the reward, value its column anew, and learn from that column."""
        n, lanes, counts, played = self.num_actions, self.lanes, self.counts, self.played
        gains = view(self.learner.gains, 0, (n, lanes))
        totals = view(as_ada_hedge(as_ada_swap(self.learner).reduction.inner).totals, 0, (n, n, lanes))
        for b in range(lanes):
            column, change = record_reward(self, b)
            count = counts[column, int(self.action[b]), b]
            self.squares[b] += change * change * count * (count - 1)
            self.repeats[b] += count > 1
            visits = 0.0
            for k in range(n):
                visits += counts[column, k, b]
            doubt = 2 * math.log(visits) * self.squares[b] / greater(self.repeats[b], 1.0)
            for k in range(n):
                value = lesser(gains[k, b] + math.sqrt(doubt / greater(counts[column, k, b], 1.0)), 1.0)
                for j in range(n):
                    totals[k, j, b] += played[column, j, b] * (value - self.values[column, k, b])
                gains[k, b] = self.values[column, k, b] = value
            for j in range(n):
                played[column, j, b] += self.strategy[j, b]
        call(self.learner)
        copy(view(self.learner.strategy, 0, (n, lanes)), self.strategy)
