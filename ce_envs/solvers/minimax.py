"""Of all the minimax strategies of a two-player zero-sum game, the one with the most entropy."""

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.errors import InputError, check_number
from ce_envs.solvers.conic import Entropy
from ce_envs.solvers.deadline import Deadline, run_until
from ce_envs.solvers.linear import best_point
from ce_envs.solvers.polytope import Polytope
from ce_envs.solvers.precision import use_digits
from ce_envs.solvers.spread import most_spread

MAX_ACTIONS = 2000

_DIGITS = 60
_CLEARLY = 1e-7


def max_entropy_symmetric(margins: Floats, time_limit: float) -> Floats:
    """The x of most entropy with `margins @ x <= 0`, for an antisymmetric matrix: no action beats it."""
    _check_entrants(len(margins))
    return _most_even_unbeaten(margins, time_limit)


def _check_entrants(count: int) -> None:
    if count > MAX_ACTIONS:
        raise InputError(f"the table has {count:,} entrants, and the limit is {MAX_ACTIONS:,}")


def _most_even_unbeaten(margins: Floats, time_limit: float) -> Floats:
    def solve(deadline: Deadline) -> Floats:
        use_digits(3 * _DIGITS)
        x = best_point(_unbeaten(margins), np.zeros(len(margins)), deadline, True).astype(np.float64)
        # Every equilibrium keeps to the best replies to this one, and draws with all that this one plays.
        replies = margins @ x >= -_CLEARLY * (np.abs(margins) @ x)
        draws = margins[x > _CLEARLY][:, replies]
        if np.linalg.matrix_rank(draws, rtol=_CLEARLY) < replies.sum() - 1:
            x[:] = 0
            x[replies] = most_spread(Entropy(), _unbeaten(margins[:, replies]), deadline)
        return x

    return run_until(check_number("time_limit", time_limit, least=0), solve)


def max_entropy_minimax(payoffs: Floats, time_limit: float) -> tuple[Floats, Floats]:
    """The row player's strategy and the column player's, if the rows get `payoffs`, which are in [0, 1].

    With positive payoffs, the equilibria of the symmetric game below are the multiples of (row strategy,
    column strategy, value). The value is the same in all, so the most entropy there is the most for each.
    """
    rows, columns = payoffs.shape
    _check_entrants(rows + columns)
    upper = np.zeros((rows + columns + 1,) * 2)
    upper[:rows, rows:-1], upper[:rows, -1], upper[rows:-1, -1] = 1 + payoffs, -1, 1
    both = _most_even_unbeaten(upper - upper.T, time_limit)
    row, column = both[:rows], both[rows:-1]
    return row / row.sum(), column / column.sum()


def _unbeaten(margins: Floats) -> Polytope:
    """The distributions over the columns against which no row wins."""
    rows = margins[margins.max(axis=1) > 0]
    # Rounding could empty a polytope that has no inside, so rows are scaled by powers of two.
    exponents = np.frexp(np.abs(rows).max(axis=1, keepdims=True))[1]
    return Polytope.unconstrained(rows.shape[1], _DIGITS).with_rows(np.ldexp(rows, -exponents))
