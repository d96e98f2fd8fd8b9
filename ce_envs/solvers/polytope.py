"""A cone of linear constraints on a distribution, in floats and, on demand, in decimals."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ce_envs.arrays import Bools, Floats, Ints
from ce_envs.solvers.precision import Numbers, as_decimals, is_decimal

_NEARLY = 1e-6
_MOST_TO_POLISH = 5000

DecimalRow: TypeAlias = tuple[Ints, Numbers]
"""The columns in which a row is not 0, and its entries there."""


@dataclass(frozen=True)
class Polytope:
    """The distributions x with `matrix @ x <= 0`. No entry of `matrix` is larger than 1 in magnitude.

    A row is judged against the size of its own terms, `abs(row) @ x`, and never against a fixed amount: a
    gain of 1e-9 that nothing offsets is a reason to deviate.
    """

    matrix: sparse.csr_array
    decimal_row: Callable[[int], DecimalRow]
    """A positive multiple of that row, without the rounding errors of floats."""
    digits: int
    """How many digits an answer needs when floats are not enough. Decimals carry three times as many."""
    is_ill_scaled: bool
    """Whether the last digits of a float can decide what lies inside."""

    @classmethod
    def unconstrained(cls, size: int, digits: int) -> "Polytope":
        """All distributions over `size` outcomes."""
        rows: list[DecimalRow] = []
        return cls(sparse.csr_array((0, size)), rows.__getitem__, digits, is_ill_scaled=False)

    @property
    def size(self) -> int:
        """The length of x."""
        return int(self.matrix.shape[1])

    @cached_property
    def sizes(self) -> sparse.csr_array:
        """The magnitudes of the entries of `matrix`."""
        matrix = self.matrix
        return sparse.csr_array((np.abs(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)

    @property
    def tolerance(self) -> Decimal:
        """The share of its own terms by which a row may exceed 0."""
        return Decimal(1).scaleb(-self.digits) if self.is_ill_scaled else Decimal(self.float_error)

    @property
    def float_error(self) -> float:
        """The share of its own terms by which rounding in floats may move a row."""
        return min(max(1e-14 * self.size, 1e-13), 1e-10)

    def surely_contains(self, x: Floats) -> bool:
        """Whether floats can show that x meets every row."""
        return not len(self.doubtful_rows(x))

    def doubtful_rows(self, x: Floats) -> Ints:
        """The rows for which floats cannot show that x meets them."""
        gains, sizes = self.matrix @ x, self.sizes
        if not self.is_ill_scaled:
            return np.flatnonzero(~(gains <= self.float_error * (sizes @ x)))
        is_touched = sizes @ (x > 0) > 0  # A product may be too small for a float, but not an entry.
        return np.flatnonzero(is_touched & ~(gains < -self.float_error * (sizes @ x) - 1e-300))

    def polished(self, x: Floats) -> Floats:
        """x, moved a little so that the rows that it nearly meets with equality are met so exactly.

        Where more rows bind than a vertex needs, a solver meets only some of them to the last digit.
        """
        played, gains, sizes = np.flatnonzero(x), self.matrix @ x, self.sizes @ x
        rows = np.flatnonzero(gains > -_NEARLY * sizes)
        if (gains > _NEARLY * sizes).any() or max(len(rows), len(played)) > _MOST_TO_POLISH:
            return x
        shares = self.matrix[rows][:, played].toarray() * x[played] / sizes[rows, None]
        ridge = 1e-12 * np.eye(len(played))  # Picks the least relative change.
        change = np.linalg.solve(shares.T @ shares + ridge, -shares.T @ shares.sum(axis=1))
        x = x.copy()
        x[played] *= 1 + change.clip(-1, 1)
        return np.asarray(x / x.sum())

    def with_rows(self, rows: Numbers) -> "Polytope":
        """The polytope with some more rows, which may be wider and so add entries to x."""
        count, width = self.matrix.shape[0], rows.shape[1]
        old = self.matrix
        widened = sparse.csr_array((old.data, old.indices, old.indptr), shape=(count, width))
        matrix = sparse.vstack([widened, sparse.csr_array(as_nonzero_floats(rows))], format="csr")

        def decimal_row(row: int) -> DecimalRow:
            if row < count:
                return self.decimal_row(row)
            columns = np.flatnonzero(rows[row - count])
            return columns, as_decimals(rows[row - count, columns])

        return Polytope(matrix, decimal_row, self.digits, self.is_ill_scaled or is_decimal(rows))


def as_nonzero_floats(values: Numbers) -> Floats:
    """The nearest floats, except that nothing becomes 0."""
    floats = values.astype(np.float64)
    return np.where(floats == 0, np.sign(values).astype(np.float64) * np.finfo(float).tiny, floats)


def without_dominated(matrix: sparse.csr_array) -> tuple[sparse.csr_array, Ints, Ints]:
    """What iterated dominance leaves of a polytope's matrix, and the rows and columns that these were."""
    rows, columns = np.arange(matrix.shape[0]), np.flatnonzero(undominated(matrix))
    if len(columns) < matrix.shape[1]:
        matrix = matrix[:, columns]
        rows = np.flatnonzero(matrix.max(axis=1).toarray().ravel() > 0)
        matrix = matrix[rows]
        matrix.data /= abs(matrix).max(axis=1).toarray().ravel().repeat(np.diff(matrix.indptr))
    return matrix, rows, columns


def undominated(matrix: sparse.csr_array) -> Bools:
    """Which entries of x are left after iterated dominance.

    A deviation that never loses rules out every profile at which it gains. Without those profiles, other
    deviations may never lose.
    """
    is_left = np.ones(matrix.shape[1], bool)
    if not matrix.nnz or np.minimum.reduceat(matrix.data, matrix.indptr[:-1]).max() < 0:
        return is_left
    gains, losses = matrix > 0, (matrix < 0).tocsc()
    loss_counts = np.bincount(losses.indices, minlength=matrix.shape[0])
    is_used = np.zeros(matrix.shape[0], bool)
    while len(rows := np.flatnonzero((loss_counts == 0) & ~is_used)):
        is_used[rows] = True
        columns = np.unique(gains[rows].indices)
        columns = columns[is_left[columns]]
        is_left[columns] = False
        loss_counts -= np.bincount(losses[:, columns].indices, minlength=matrix.shape[0])
    return is_left
