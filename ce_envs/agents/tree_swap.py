"""TreeSwap as an agent, with a tree that fits the match."""

import math

from ce_envs.agents.learning import as_agent
from ce_envs.agents.protocol import Seat
from ce_envs.agents.rule import scale_for
from ce_envs.errors import check_integer, check_number
from ce_envs.learners.base import RuleLearner
from ce_envs.learners.initial import Initial, set_initial
from ce_envs.learners.tree_swap import TreeSwapRule


@as_agent
def tree_swap(
    seat: Seat,
    depth: int = 2,
    base: int | None = None,
    eta: float = 4.0,
    initial: Initial = None,
    scale: str | None = None,
) -> RuleLearner:
    """TreeSwap over Hedges whose step is `eta * sqrt(8 ln n / base)`.

    By default, `base` is the least for which `base ** depth` covers the planned rounds.
    """
    depth = check_integer("depth", depth, 1, 64)
    if base is None:
        base = max(round(seat.rounds ** (1 / depth)), 2)
        base += base**depth < seat.rounds
    base = check_integer("base", base, 2)
    step = check_number("eta", eta, 0, 1e6) * math.sqrt(8 * math.log(seat.num_actions) / base)
    rule = TreeSwapRule(seat.num_actions, depth, base, step, tilted=initial is not None)
    return RuleLearner(set_initial(rule, initial, seat.seed), seat.payoff_range, scale_for(seat, scale))
