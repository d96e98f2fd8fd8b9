"""The distribution of most entropy under linear constraints, by a primal-dual interior-point method.

The equilibria of a game that is nearly zero-sum form a thin polytope, on which a conic solver stalls.
Newton's method on the conditions below does not, because it knows the entropy's curvature:

    log(x) + matrix.T @ prices + level = floors,    matrix @ x + slacks = 0,    sum(x) = 1,

with x, slacks, floors and prices positive, and the products `x * floors` and `slacks * prices` led to 0.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from ce_envs.arrays import Floats
from ce_envs.solvers.deadline import Deadline

_MOST_STEPS = 200
_PATIENCE = 15
"""After so many steps without a better point, rounding has the upper hand."""
_ENOUGH = 1e-11
_TO_THE_BOUNDARY = 0.99
_LEAST_CENTRING = 0.01
_LEEWAY = 0.01
_RIDGE = 1e-14


class _Point(NamedTuple):
    """A point, or a step between two. `primal` is x and then the slacks; `dual` the floors and the prices."""

    primal: Floats
    dual: Floats
    level: float

    def moved(self, step: "_Point", length: float) -> "_Point":
        primal, dual = self.primal + length * step.primal, self.dual + length * step.dual
        return _Point(primal, dual, self.level + length * step.level)

    def room_for(self, step: "_Point") -> float:
        """How much of the step keeps everything positive."""
        shrinkage = max((-step.primal / self.primal).max(), (-step.dual / self.dual).max())
        return float(1 / max(1, shrinkage / _TO_THE_BOUNDARY))

    @property
    def gap(self) -> float:
        return float(self.primal @ self.dual)


def maximise_entropy(matrix: sparse.csr_array, deadline: Deadline) -> tuple[Floats, Floats]:
    """Roughly the distribution of most entropy with `matrix @ x <= 0`, and the price of each row."""
    count, size = matrix.shape
    best = point = _Point(np.full(size + count, 1 / size), np.ones(size + count), 0.0)
    rows, columns = (dense := matrix.toarray(), dense.T) if count < size else (matrix, matrix.T.tocsr())
    least_error, best_step = np.inf, 0
    for step in range(_MOST_STEPS):
        deadline.check()
        newton = _Newton(rows, columns, point)
        if newton.error < least_error:
            best, least_error, best_step = point, newton.error, step
        is_stuck = step > best_step + _PATIENCE or point.gap < _ENOUGH**2
        if least_error < _ENOUGH or is_stuck or not newton.factorise():
            break
        # Mehrotra's rule: the further a step straight at the optimum would get, the less need to centre.
        bold = newton.direction(-point.primal * point.dual, 0.0)
        reach = point.room_for(bold)
        centring = np.clip((point.moved(bold, reach).gap / point.gap) ** 3, _LEAST_CENTRING, 0.9)
        products = centring * point.gap / (size + count) - reach * bold.primal * bold.dual
        # Rows that are met sooner than the gap closes would send the prices of a flat polytope to infinity.
        careful = newton.direction(products - point.primal * point.dual, _LEEWAY * point.gap / (size + count))
        point = point.moved(careful, point.room_for(careful))
    return best.primal[:size], best.dual[size:]


class _Newton:
    """The conditions, at a point. `columns` is the matrix transposed; with few rows, both are dense."""

    def __init__(self, matrix: Any, columns: Any, point: _Point) -> None:
        self.matrix, self.columns, size = matrix, columns, matrix.shape[1]
        self.x, self.slacks = point.primal[:size], point.primal[size:]
        self.floors, self.prices = point.dual[:size], point.dual[size:]
        self.slope = np.log(self.x) + columns @ self.prices + point.level - self.floors
        self.excess = matrix @ self.x + self.slacks
        self.error = point.gap + self.prices @ np.abs(self.excess) + self.x @ np.abs(self.slope)
        self.curvature, self.softness = (1 + self.floors) / self.x, self.slacks / self.prices
        self.has_few_rows = len(self.prices) < size

    def factorise(self) -> bool:
        """Reduce the equations to the prices or to x, whichever are fewer. False if rounding forbids it."""
        if self.has_few_rows:
            normal, diagonal = (self.matrix / self.curvature) @ self.columns, self.softness
        else:
            normal, diagonal = ((self.columns / self.softness) @ self.matrix).toarray(), self.curvature
        np.fill_diagonal(normal, normal.diagonal() * (1 + _RIDGE) + diagonal)
        try:
            self.factor = linalg.cho_factor(normal.T, overwrite_a=True, check_finite=False)
        except linalg.LinAlgError:
            return False
        self.per_level = self._refined(-np.ones_like(self.x), np.zeros_like(self.prices))
        return True

    def direction(self, change: Floats, leeway: float) -> _Point:
        """The step that adds `change` to the products, and lets each row exceed 0 by `leeway`."""
        for_x, for_slacks = change[: len(self.x)], change[len(self.x) :]
        dx, d_prices = self._refined(
            for_x / self.x - self.slope, leeway - self.excess - for_slacks / self.prices
        )
        d_level = (1 - self.x.sum() - dx.sum()) / self.per_level[0].sum()
        dx, d_prices = dx + d_level * self.per_level[0], d_prices + d_level * self.per_level[1]
        d_slacks = (for_slacks - self.slacks * d_prices) / self.prices
        d_floors = (for_x - self.floors * dx) / self.x
        return _Point(np.append(dx, d_slacks), np.append(d_floors, d_prices), d_level)

    def _refined(self, f: Floats, g: Floats) -> tuple[Floats, Floats]:
        """Solve, and then solve for what rounding has left."""
        dx, dp = self._solved(f, g)
        more_x, more_p = self._solved(
            f - self.curvature * dx - self.columns @ dp, g - self.matrix @ dx + self.softness * dp
        )
        return dx + more_x, dp + more_p

    def _solved(self, f: Floats, g: Floats) -> tuple[Floats, Floats]:
        """dx and dp with `curvature * dx + columns @ dp = f` and `matrix @ dx - softness * dp = g`."""
        if self.has_few_rows:
            dp = linalg.cho_solve(self.factor, self.matrix @ (f / self.curvature) - g, check_finite=False)
            return (f - self.columns @ dp) / self.curvature, dp
        dx = linalg.cho_solve(self.factor, f + self.columns @ (g / self.softness), check_finite=False)
        return dx, (self.matrix @ dx - g) / self.softness
