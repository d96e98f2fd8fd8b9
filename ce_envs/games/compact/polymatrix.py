"""Polymatrix games: a payoff is a sum of two-player games, one against each neighbour."""

import numbers
import reprlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ce_envs.arrays import Floats, Ints
from ce_envs.errors import GameError
from ce_envs.games.checks import checked_count, checked_items, real_array
from ce_envs.games.compact.base import CompactGame
from ce_envs.games.compact.usage import padded_rows, starts_of
from ce_envs.games.game import Labels, frozen_copy
from ce_envs.games.limits import check_crowd, check_numbers

MOST_NEIGHBOURS_SEEN = 16
"""If anybody has more neighbours, observations show the counts of all players' actions instead."""


class PolymatrixGame(CompactGame):
    """What `polymatrix_game` makes.

    Attributes:
        pairs: [pair, (i, j)], sorted: player i gets something from player j.
        entries: The pairs' matrices, row by row and end to end.
    """

    kind = "polymatrix"
    pairs: Ints
    entries: Floats

    def __init__(
        self,
        num_actions: Sequence[int],
        pairs: ArrayLike,
        matrices: Sequence[ArrayLike] | Floats,
        **names: Any,
    ) -> None:
        counts = [checked_count("a number of actions", n) for n in checked_items("num_actions", num_actions)]
        check_crowd(len(counts), max(counts, default=1))
        seats = _checked_pairs(pairs, len(counts))
        shapes = np.array(counts)[seats]
        check_matrices(len(seats), int(shapes.prod(axis=1, dtype=float).sum()))
        order = np.lexsort(seats.T[::-1])
        if (repeated := ~np.diff(seats[order], axis=0).any(axis=1)).any():
            raise GameError(f"the pair {tuple(seats[order[repeated.argmax()]].tolist())} has two matrices")
        self._keep(pairs=seats[order], entries=_checked_entries(matrices, seats, shapes, order))
        super().__init__(counts, **names)

    @property
    def matrices(self) -> dict[tuple[int, int], Floats]:
        """`matrices[i, j][a_i, a_j]` is what player i gets from player j."""
        shapes = np.array(self.num_actions)[self.pairs]
        pieces = np.split(self.entries, shapes.prod(axis=1).cumsum())
        listed = zip(self.pairs.tolist(), shapes.tolist(), pieces, strict=False)
        return {(i, j): piece.reshape(shape) for (i, j), shape, piece in listed}

    @cached_property
    def neighbours(self) -> Ints | None:  # type: ignore[override]
        """[seat, place]: the players that a seat's payoff depends on, padded with -1, if they are few."""
        counts = np.bincount(self.pairs[:, 0], minlength=self.num_players)
        return (
            frozen_copy(padded_rows(self.pairs[:, 1], counts))
            if counts.max() <= MOST_NEIGHBOURS_SEEN
            else None
        )

    def _arguments(self) -> dict[str, Any]:
        matrices = [matrix.tolist() for matrix in self.matrices.values()]
        return {"num_actions": self.num_actions, "pairs": self.pairs, "matrices": matrices}

    def _data(self) -> tuple[NDArray[Any], ...]:
        return self.pairs, self.entries

    def _bounds(self) -> Floats:
        counts, first_actions = np.array(self.num_actions), starts_of(self.num_actions)
        heights, widths = counts[self.pairs].T
        row_starts = starts_of(np.repeat(widths, heights))[:-1]
        shifts = first_actions[self.pairs[:, 0]] - starts_of(heights)[:-1]
        row_actions = np.arange(len(row_starts)) + np.repeat(shifts, heights)

        def reached(extreme: np.ufunc) -> Floats:
            """Whatever a player does, each neighbour can give it the extreme of that row."""
            totals = np.bincount(row_actions, extreme.reduceat(self.entries, row_starts), first_actions[-1])
            return extreme.reduceat(totals.astype(np.float64), first_actions[:-1])

        return np.stack([reached(np.minimum), reached(np.maximum)], axis=1)


def check_matrices(pairs: int, entries: int) -> None:
    """Refuse a game with too many matrices, or too large ones."""
    check_numbers("its matrices", 2 * pairs + entries)


def _checked_pairs(pairs: ArrayLike, players: int) -> Ints:
    seats = real_array("the pairs of players", pairs)
    if seats.size and (seats.ndim != 2 or seats.shape[1] != 2):
        raise GameError("each matrix belongs to a pair (i, j) of seats")
    seats = seats.reshape(-1, 2)
    valid = np.isin(seats, np.arange(players)).all(axis=1) & (seats[:, 0] != seats[:, 1])
    if not valid.all():
        i, j = seats[valid.argmin()]
        raise GameError(f"a pair must be two different seats from 0 to {players - 1}, got ({i:g}, {j:g})")
    return seats.astype(np.int64)


def _checked_entries(
    matrices: Sequence[ArrayLike] | Floats, pairs: Ints, shapes: Ints, order: Ints
) -> Floats:
    if (
        isinstance(matrices, np.ndarray)
        and len(matrices) == len(pairs)
        and (shapes == matrices.shape[1:]).all()
    ):
        return real_array("matrices", matrices)[order].ravel()
    listed, pieces = checked_items("matrices", matrices, len(pairs)), []
    for place, (i, j), shape in zip(
        order.tolist(), pairs[order].tolist(), shapes[order].tolist(), strict=True
    ):
        matrix = listed[place]
        # A broadcast view is small until it is converted.
        if getattr(matrix, "size", 0) <= shape[0] * shape[1]:
            matrix = real_array(f"matrices[{i}, {j}]", matrix)
        if list(matrix.shape) != shape:
            raise GameError(
                f"matrices[{i}, {j}] must have shape {tuple(shape)}, with a row for each action of "
                f"player {i}, got {matrix.shape}"
            )
        pieces.append(matrix.ravel())
    entries = np.concatenate([[], *pieces])
    if not (finite := np.isfinite(entries)).all():
        i, j = pairs[order[np.searchsorted(shapes[order].prod(axis=1).cumsum(), finite.argmin(), "right")]]
        raise GameError(f"matrices[{i}, {j}] must be finite")
    return entries


def polymatrix_game(
    actions: Sequence[int | Labels],
    matrices: Mapping[tuple[int, int], ArrayLike],
    *,
    name: str = "",
    players: Labels | None = None,
) -> PolymatrixGame:
    """A game in which each player takes one action, and earns from a two-player game with each neighbour.

    `actions[i]` is player i's number of actions, or their names. `matrices[i, j][a_i, a_j]` is what i gets
    from j. A pair that is left out gets nothing, and (j, i) is a pair of its own.
    """
    if not isinstance(matrices, Mapping):
        raise GameError(
            f"matrices must be a dict from pairs (i, j) to matrices, got {reprlib.repr(matrices)}"
        )
    listed = checked_items("actions, with an entry for each player,", actions)
    counts: list[Any] = [
        each if isinstance(each, numbers.Real) else len(checked_items("names", each)) for each in listed
    ]
    game = PolymatrixGame(counts, list(matrices), list(matrices.values()))
    given = zip(listed, game.actions, strict=True)
    game._keep_names(
        name, players, [numbered if isinstance(each, numbers.Real) else each for each, numbered in given]
    )
    return game
