"""The most evenly spread point of a polytope, proved to lie inside it and to be optimal."""

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.errors import SolverError
from ce_envs.solvers.conic import Entropy, Spread, maximise_among, maximise_under
from ce_envs.solvers.deadline import Deadline
from ce_envs.solvers.entropy import maximise_entropy
from ce_envs.solvers.highs import row_weights
from ce_envs.solvers.linear import best_point, nearest_point
from ce_envs.solvers.polytope import Polytope
from ce_envs.solvers.precision import ROUNDING

# How far an answer may fall short of the optimum. Clarabel's own errors come near the first figure.
_SHORTFALL = 1e-6
_MIXTURE_SHORTFALL = 1e-7
_NOISE = 1e-11


def most_spread(spread: Spread, polytope: Polytope, deadline: Deadline) -> Floats:
    """The point of the polytope that is best by `spread`."""
    matrix = polytope.matrix
    if polytope.is_ill_scaled:
        matrix = (matrix * row_weights(matrix)[:, None]).tocsr()
    if isinstance(spread, Entropy):
        rough, prices = maximise_entropy(matrix, deadline)
    else:
        rough, prices = maximise_under(spread, matrix, deadline)
    least_charges = matrix.T @ prices - ROUNDING * (abs(matrix).T @ prices)
    bound = spread.best_net_of(least_charges)
    x = nearest_point(polytope, _as_distribution(rough), deadline)
    if bound - spread.value(x) <= _SHORTFALL:
        return x
    return _mix_vertices(spread, polytope, x, bound, deadline)


def _mix_vertices(spread: Spread, polytope: Polytope, x: Floats, bound: float, deadline: Deadline) -> Floats:
    """Improve x by mixing in vertices, each the best by the slope at the mixture so far.

    A polytope can be too thin for Clarabel to tell its inside from its outside. A mixture of its points is
    inside whatever the weights, so all that is delicate is left to the linear programs.
    """
    points = x[None]
    for _ in range(100 + 10 * polytope.size):
        weights, slope = maximise_among(spread, points, deadline)
        x = _as_distribution(weights) @ points
        vertex = best_point(polytope, slope, deadline).astype(np.float64)
        bound = min(bound, spread.best_net_of(slope) + float(slope @ vertex))
        if bound - spread.value(x) <= _MIXTURE_SHORTFALL:
            return x
        points = np.vstack([points, vertex])
    raise SolverError(f"the solver's answer may fall short of the optimum by {bound - spread.value(x):.2g}")


def _as_distribution(rough: Floats) -> Floats:
    kept = np.where(rough > _NOISE, rough, 0) if rough.max() > _NOISE else np.ones_like(rough)
    return np.asarray(kept / kept.sum())
