"""Payoff vectors of a normalised or reordered game, from those of its original."""

from typing import Any

import numpy as np

from ce_envs.compiled import Struct, call, floats, greater, inner, ints, lesser, part, size
from ce_envs.games.compact.adjusted import AdjustedGame
from ce_envs.games.kernels.base import FromActions, FromStrategies, PayoffVectors


class _Adjustment(Struct):
    players = size()
    most_actions = size()
    normalise = size()
    orders = ints("players", "most_actions")
    ranges = floats("players", 2)

    def __init__(self, game: AdjustedGame) -> None:
        super().__init__(
            players=game.num_players,
            most_actions=game.orders.shape[1],
            normalise=game.is_normalized,
            orders=game.orders,
            ranges=game.original.payoff_ranges,
        )


@inner
def _adjust(adjustment: _Adjustment, original: PayoffVectors, adjusted: PayoffVectors) -> None:
    for place in range(adjusted.chosen_count):
        for seat in range(adjusted.players):
            least, greatest = adjustment.ranges[seat, 0], adjustment.ranges[seat, 1]
            for k in range(adjusted.action_counts[seat]):
                payoff = original.payoffs[place, seat, adjustment.orders[seat, k]]
                if adjustment.normalise:
                    share = (payoff - least) / (greatest - least) if greatest > least else 0.0
                    payoff = lesser(greater(share, 0.0), 1.0)
                adjusted.payoffs[adjusted.chosen[place], seat, k] = payoff


class AgainstActions(FromActions):
    """Runs the original's program on arrays of its own, which have only the chosen lanes."""

    adjustment = part(_Adjustment)
    original = part(FromActions)

    def fields_for(self, game: AdjustedGame) -> dict[str, Any]:
        """The orders, the ranges and the original's program."""
        payoffs = np.zeros((self.chosen_count, *game.orders.shape))
        original = game.original.against_actions(np.zeros(payoffs.shape[:2], np.int64), payoffs)
        return {"adjustment": _Adjustment(game), "original": original}

    def run(self) -> None:
        """Translate the actions, and the payoffs back."""
        for place in range(self.chosen_count):
            for seat in range(self.players):
                action = self.actions[self.chosen[place], seat]
                self.original.actions[place, seat] = self.adjustment.orders[seat, action]
        call(self.original)
        _adjust(self.adjustment, self.original, self)


class AgainstStrategies(FromStrategies):
    """As `AgainstActions`."""

    adjustment = part(_Adjustment)
    original = part(FromStrategies)

    def fields_for(self, game: AdjustedGame) -> dict[str, Any]:
        """The orders, the ranges and the original's program."""
        payoffs = np.zeros((self.chosen_count, *game.orders.shape))
        original = game.original.against_strategies(np.zeros((*game.orders.shape, len(payoffs))), payoffs)
        return {"adjustment": _Adjustment(game), "original": original}

    def run(self) -> None:
        """Translate the strategies, and the payoffs back."""
        for seat in range(self.players):
            for k in range(self.action_counts[seat]):
                action = self.adjustment.orders[seat, k]
                for place in range(self.chosen_count):
                    b = self.chosen[place]
                    self.original.strategies[seat, action, place] = self.strategies[seat, k, b]
        call(self.original)
        _adjust(self.adjustment, self.original, self)
