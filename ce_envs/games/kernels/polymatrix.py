"""Payoff vectors in polymatrix games, in time linear in the number of pairs."""

from typing import Any

from ce_envs.compiled import floats, fma, inner, ints, size, view
from ce_envs.games.compact.polymatrix import PolymatrixGame
from ce_envs.games.kernels.base import FromActions, FromStrategies, PayoffVectors


def _fields(game: PolymatrixGame) -> dict[str, Any]:
    sizes = {"pair_count": len(game.pairs), "entry_count": len(game.entries)}
    return {"pairs": game.pairs, "entries": game.entries, **sizes}


@inner
def _clear(program: PayoffVectors, lane: int) -> None:
    for seat in range(program.players):
        for k in range(program.action_counts[seat]):
            program.payoffs[lane, seat, k] = 0.0


class AgainstActions(FromActions):
    """Adds up a column of each matrix."""

    pair_count = size()
    entry_count = size()
    pairs = ints("pair_count", 2)
    entries = floats("entry_count")

    def fields_for(self, game: PolymatrixGame) -> dict[str, Any]:
        """The pairs and their matrices."""
        return _fields(game)

    def run(self) -> None:
        """Go through the matrices in the order in which they lie."""
        for b in self.chosen:
            _clear(self, b)
            place = 0
            for pair in range(self.pair_count):
                seat, other = self.pairs[pair, 0], self.pairs[pair, 1]
                matrix = view(self.entries, place, (self.action_counts[seat], self.action_counts[other]))
                column = self.actions[b, other]
                for k in range(len(matrix)):
                    self.payoffs[b, seat, k] += matrix[k, column]
                place += matrix.size


class AgainstStrategies(FromStrategies):
    """Adds up each matrix times the neighbour's strategy."""

    pair_count = size()
    entry_count = size()
    pairs = ints("pair_count", 2)
    entries = floats("entry_count")

    def fields_for(self, game: PolymatrixGame) -> dict[str, Any]:
        """The pairs and their matrices."""
        return _fields(game)

    def run(self) -> None:
        """Go through the matrices in the order in which they lie."""
        for b in self.chosen:
            _clear(self, b)
            place = 0
            for pair in range(self.pair_count):
                seat, other = self.pairs[pair, 0], self.pairs[pair, 1]
                matrix = view(self.entries, place, (self.action_counts[seat], self.action_counts[other]))
                for k in range(len(matrix)):
                    earned = 0.0
                    for column in range(matrix.shape[1]):
                        earned = fma(matrix[k, column], self.strategies[other, column, b], earned)
                    self.payoffs[b, seat, k] += earned
                place += matrix.size
