"""Optimistic multiplicative weights, alone and under the two reductions."""

from functools import partial
from typing import ClassVar

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.errors import check_number
from ce_envs.learners.base import RuleLearner, check_actions
from ce_envs.learners.initial import Initial, set_initial
from ce_envs.learners.rules.hedge import Hedge, Over, Softmax
from ce_envs.learners.rules.reductions import BlumMansourRule, StoltzLugosiRule


def check_step(eta: float | None) -> float | None:
    """A Hedge's constant step, or `None` for the adaptive one."""
    return None if eta is None else check_number("eta", eta, 0, 1e9)


class HedgeLearner(RuleLearner):
    """A learner that is built on one `Hedge`.

    Args:
        num_actions: How many actions the player has.
        eta: A constant step, which gives the paper's algorithm exactly. The default adapts to how
            predictable the payoffs have been.
        payoff_range: The least and the greatest payoff that `update` may see.
        scale: `"range"` maps `payoff_range` to [0, 1]. `"observed"` needs no range: it divides payoffs by
            the largest spread that a payoff vector has had so far.
        initial: The first strategy, which must be positive; or `"random"`. By default it is uniform.
        seed: Fixes the draw of `initial="random"`.
    """

    reduction: ClassVar[type[StoltzLugosiRule | BlumMansourRule] | None] = None
    optimistic: ClassVar[bool] = True

    def __init__(
        self,
        num_actions: int,
        eta: float | None = None,
        payoff_range: tuple[float, float] = (0, 1),
        *,
        scale: str = "range",
        initial: Initial = None,
        seed: int | None = None,
    ) -> None:
        rule = self.make_rule(num_actions, check_step(eta), self.optimistic, tilted=initial is not None)
        super().__init__(set_initial(rule, initial, seed), payoff_range, scale)

    @classmethod
    def make_rule(cls, num_actions: int, step: float | None, optimistic: bool, tilted: bool = False) -> Over:
        """This learner's rule, with its Hedge as `inner`."""
        n = check_actions(num_actions, pairs=cls.reduction is not None)
        hedge = partial(Hedge, step=step, optimistic=optimistic, tilted=tilted)
        return Softmax(hedge(n)) if cls.reduction is None else cls.reduction(n, hedge)

    @property
    def eta(self) -> float | None:
        """The constant step, or `None` if it adapts."""
        hedge = self._core.inner
        return None if hedge.adaptive else float(hedge.step[0])

    @property
    def log_weights(self) -> Floats:
        """The Hedge's log-weights, up to a constant: by action, or by pair [j, k] off the diagonal."""
        logs: Floats = self._core.inner.strategy.flatten()
        return logs


class OMWU(HedgeLearner):
    """Optimistic Hedge over the actions: no external regret, but swap regret can grow linearly."""


class MWU(HedgeLearner):
    """Plain multiplicative weights: OMWU without the prediction."""

    optimistic = False


class SLOMWU(HedgeLearner):
    """Stoltz and Lugosi's reduction over OMWU: one Hedge over the pairs of actions. No internal regret."""

    reduction = StoltzLugosiRule

    @property
    def log_weights(self) -> Floats:
        """[j, k]: the log-weight of playing k in place of j, up to a constant; 0 on the diagonal."""
        n = self.num_actions
        logs = np.zeros((n, n))
        logs.T[~np.eye(n, dtype=bool)] = super().log_weights
        return logs


class BMOMWU(HedgeLearner):
    """Blum and Mansour's reduction over OMWU: one Hedge for each action. No swap regret."""

    reduction = BlumMansourRule

    @property
    def log_weights(self) -> Floats:
        """[j, k]: the log-weight of k in action j's Hedge, relative to that of j itself."""
        return super().log_weights.reshape(self.num_actions, -1).T
