"""A game without a table, normalised or with its actions in another order."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ce_envs.arrays import Floats, Ints
from ce_envs.games.compact.base import CompactGame
from ce_envs.games.compact.usage import Usage


class AdjustedGame(CompactGame):
    """What `normalized` and `permuted` make of a game without a table. Its loads are the original's.

    Attributes:
        original: The game before any adjustment.
        is_normalized: Whether the original's `payoff_ranges` are mapped to [0, 1].
        orders: [seat, action]: which of the original's actions this is.
    """

    kind = "adjusted"
    original: CompactGame
    is_normalized: bool
    orders: Ints

    def __init__(
        self, game: CompactGame, normalise: bool, orders: Mapping[int, list[int]], **names: Any
    ) -> None:
        combined = np.tile(np.arange(max(game.num_actions)), (game.num_players, 1))
        if isinstance(game, AdjustedGame):
            normalise, combined = normalise or game.is_normalized, game.orders.copy()
            game = game.original
        for seat, order in orders.items():
            combined[seat, : len(order)] = combined[seat, order]
        self._keep(original=game, is_normalized=normalise, orders=combined, neighbours=game.neighbours)
        super().__init__(game.num_actions, **names)

    @property
    def is_anonymous(self) -> bool:
        """Whether the original is, and all players' actions are in one order."""
        return self.original.is_anonymous and bool((self.orders == self.orders[0]).all())

    @cached_property
    def usage(self) -> Usage:
        """The original's resources, on the routes in their new order."""
        usage = self.original.usage
        is_action = self.orders < np.array(self.num_actions)[:, None]
        return usage.reordered((usage.first_routes[:-1, None] + self.orders)[is_action])

    def _bounds(self) -> Floats:
        ranges = self.original.payoff_ranges
        return (ranges > ranges[:, :1]).astype(np.float64) if self.is_normalized else ranges

    def _arguments(self) -> dict[str, Any]:
        orders = [order[:count] for order, count in zip(self.orders.tolist(), self.num_actions, strict=True)]
        adjustments = {"normalized": self.is_normalized, "orders": orders}
        return {"kind": self.original.kind, **self.original._arguments(), **adjustments}

    def _data(self) -> tuple[NDArray[Any], ...]:
        original = np.frombuffer(self.original.digest.encode(), np.uint8)
        return original, np.array(self.is_normalized), self.orders
