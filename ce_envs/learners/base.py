"""What every learner is: payoff vector in, strategy out."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.arrays import Floats, as_floats
from ce_envs.compiled import kernel
from ce_envs.errors import InputError, check_choice, check_integer
from ce_envs.learners.rules.base import Rule
from ce_envs.learners.rules.scaling import ObservedScale, within_unit

MAX_ACTIONS = 4096
"""The most actions for a learner that keeps a number for each pair of them."""
SCALES = ("range", "observed")


class Learner(Protocol):
    """Anything with these two members can go into a reduction, or into `LearnerAgent`."""

    @property
    def strategy(self) -> Floats:
        """The probabilities to play in the coming round."""

    def update(self, payoffs: ArrayLike) -> None:
        """Learn from what each action would have earned in the round just played."""


@kernel
def _rescale(payoffs: Floats, low: float, high: float, gains: Floats) -> bool:
    rounding = 2e-7 * (high - low) + 1e-14 * max(abs(low), abs(high))
    for k in range(len(payoffs)):
        if not low - rounding <= payoffs[k] <= high + rounding:
            return False
        gains[k, 0] = within_unit(payoffs[k] - low, high - low)
    return True


def show_payoffs(rule: Rule, payoffs: object, payoff_range: tuple[float, float]) -> None:
    """Check a payoff vector from Python, and make it a single lane's `gains`."""
    payoffs = as_floats("payoffs", payoffs, (rule.num_actions,))
    if rule.in_game_units:
        if not abs(payoffs).max() <= 1e300:
            raise InputError(f"payoffs must be finite, but run from {payoffs.min()} to {payoffs.max()}")
        rule.gains[:, 0] = payoffs
    elif not _rescale(payoffs, *payoff_range, rule.gains):
        raise InputError(
            f"payoffs must be finite and within payoff_range={payoff_range}, "
            f"but run from {payoffs.min()} to {payoffs.max()}"
        )


def check_actions(num_actions: int, pairs: bool = False) -> int:
    """A learner's number of actions. With `pairs`, it keeps a number for each pair of them."""
    return check_integer("num_actions", num_actions, 1, MAX_ACTIONS if pairs else None)


class RuleLearner:
    """A single lane of a rule, fed from Python.

    With `scale="range"`, payoffs must lie in `payoff_range`, which is mapped to [0, 1]. With `"observed"`,
    they may be of any size, and are divided by the largest spread that a payoff vector has had so far, as
    `Spread` has it.
    """

    def __init__(self, rule: Rule, payoff_range: tuple[float, float] = (0, 1), scale: str = "range") -> None:
        check_choice("scale", scale, SCALES)
        low, high = as_floats("payoff_range", payoff_range, (2,)).tolist()
        if not 0 <= high - low < np.inf:
            raise InputError(f"payoff_range must be finite, with the least payoff first; got {payoff_range}")
        self.rule: Any = ObservedScale(rule, (low, high)) if scale == "observed" else rule
        self.num_actions = rule.num_actions
        self.payoff_range: tuple[float, float] = (low, high)
        self.scale = scale

    @property
    def _core(self) -> Any:
        """The rule that does the learning, behind any scaling."""
        return self.rule.inner if isinstance(self.rule, ObservedScale) else self.rule

    @property
    def strategy(self) -> Floats:
        """The probabilities to play in the coming round."""
        strategy: Floats = self.rule.strategy.flatten()
        return strategy

    def update(self, payoffs: ArrayLike) -> None:
        """Learn from what each action would have earned in the round just played."""
        show_payoffs(self.rule, payoffs, self.payoff_range)
        self.rule.execute()
