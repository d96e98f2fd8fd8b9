"""The option `initial`: the first strategy of a multiplicative-weights learner."""

from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.arrays import as_distribution
from ce_envs.errors import InputError, check_integer
from ce_envs.learners.rules.base import Rule, random_strategy

Initial: TypeAlias = ArrayLike | None
"""Positive probabilities, `"random"`, or `None` for the uniform strategy."""

SomeRule = TypeVar("SomeRule", bound=Rule)


def set_initial(rule: SomeRule, initial: Initial, seed: int | None = None) -> SomeRule:
    """Give a single lane its first strategy. Unless that is `None`, the rule's Hedges must be `tilted`."""
    if initial is None:
        return rule
    if isinstance(initial, str):
        if initial != "random":
            raise InputError(f"initial must be a list of probabilities, 'random' or None; got {initial!r}")
        rule.draws_initial = True
        strategy = random_strategy(rule.num_actions, None if seed is None else check_integer("seed", seed))
    else:
        strategy = as_distribution("initial", initial, (rule.num_actions,))
        if not strategy.all():
            raise InputError("initial must be positive, because a weight of 0 would stay 0 for ever")
    rule.begin_at(np.zeros(1, np.int64), strategy[:, None])
    return rule
