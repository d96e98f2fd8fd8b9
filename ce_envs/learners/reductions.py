"""The two reductions over a learner of your own, which may be written in Python."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.arrays import Floats, as_floats
from ce_envs.errors import InputError
from ce_envs.learners.base import Learner, RuleLearner, check_actions
from ce_envs.learners.omwu import MWU, OMWU
from ce_envs.learners.rules.base import Rule
from ce_envs.learners.rules.hedge import Over
from ce_envs.learners.rules.reductions import BlumMansourRule, StoltzLugosiRule

LearnerFactory: TypeAlias = Callable[[int], Learner]
"""Called with a number of actions. The learner that it returns sees only payoffs in [0, 1]."""


class _PythonRule(Rule):
    """Learners as the lanes of a rule. In place of a kernel, it has a call back into Python."""

    def __init__(self, num_actions: int, learners: list[Any], signed_gains: bool) -> None:
        self._learners, self._signed_gains = learners, signed_gains
        # Hedges give their exact logarithms, which outlive their probabilities.
        self.logarithmic = all(isinstance(learner, OMWU | MWU) for learner in learners)
        super().__init__(num_actions)
        self._move_to(np.zeros((self.rows, len(learners))))
        self.learning = False
        self.error: BaseException | None = None

    def _code(self) -> int:
        self._code_table = ctypes.CFUNCTYPE(None, ctypes.c_int64)(self._run_in_python)
        return int(ctypes.cast(self._code_table, ctypes.c_void_p).value or 0)

    def _run_in_python(self, address: int) -> None:
        try:
            if self.learning:
                for learner, gains in zip(self._learners, self.gains.T.copy(), strict=True):
                    self._update(learner, gains)
            self.strategy[:] = self._weights().T
        except BaseException as error:  # It cannot pass through compiled code.
            self.error = error

    def _update(self, learner: Any, gains: Floats) -> None:
        if not self._signed_gains:
            learner.update(gains)
        elif self.logarithmic:  # Unscaled, so that `eta` means what it does in the paper.
            learner.rule.gains[:, 0] = gains
            learner.rule.execute()
        else:
            learner.update((gains + 1) / 2)

    def _weights(self) -> Floats:
        if self.logarithmic:
            logs = np.array([learner.log_weights for learner in self._learners])
            return np.asarray(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
        strategies = [learner.strategy for learner in self._learners]
        rows = as_floats("the inner strategies", strategies, (self.lanes, self.num_actions))
        if not (rows.min() >= 0 and abs(rows.sum(axis=1) - 1).max() < 1e-5):
            raise InputError("an inner learner's strategy must be probabilities that sum to 1")
        return rows


class _Reduction(RuleLearner):
    def __init__(self, rule: Over, payoff_range: tuple[float, float], scale: str) -> None:
        rule.execute()  # Only reads the first strategies. Any scaling must not take it for a round.
        rule.inner.learning = rule.num_actions > 1
        super().__init__(rule, payoff_range, scale)
        self._raise_any_error()

    def update(self, payoffs: ArrayLike) -> None:
        """Learn from what each action would have earned in the round just played."""
        super().update(payoffs)
        self._raise_any_error()

    def _raise_any_error(self) -> None:
        error, self._core.inner.error = self._core.inner.error, None
        if error is not None:
            raise error


class StoltzLugosi(_Reduction):
    """No internal regret, from one `learner` over the n(n-1) pairs of actions.

    `StoltzLugosi(n, OMWU)` plays like `SLOMWU(n)`, which is the same reduction without leaving compiled code.
    """

    def __init__(
        self,
        num_actions: int,
        learner: LearnerFactory,
        payoff_range: tuple[float, float] = (0, 1),
        *,
        scale: str = "range",
    ) -> None:
        def pairs(count: int) -> Rule:
            return _PythonRule(count, [learner(count) if count > 1 else OMWU(1)], signed_gains=True)

        super().__init__(StoltzLugosiRule(check_actions(num_actions, pairs=True), pairs), payoff_range, scale)


class BlumMansour(_Reduction):
    """No swap regret, from one `learner` for each action.

    `BlumMansour(n, OMWU)` plays like `BMOMWU(n)`, which is the same reduction without leaving compiled code.
    """

    def __init__(
        self,
        num_actions: int,
        learner: LearnerFactory,
        payoff_range: tuple[float, float] = (0, 1),
        *,
        scale: str = "range",
    ) -> None:
        def rows(n: int) -> Rule:
            return _PythonRule(n, [learner(n) for _ in range(n)], signed_gains=False)

        super().__init__(BlumMansourRule(check_actions(num_actions, pairs=True), rows), payoff_range, scale)
