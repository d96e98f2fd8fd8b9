"""Payoff vectors in games of sums, in time linear in the players."""

from typing import Any

from ce_envs.compiled import Struct, floats, inner, part, size
from ce_envs.games.compact.sums import SumGame
from ce_envs.games.kernels.base import FromActions, FromStrategies, PayoffVectors


class _Sums(Struct):
    players = size()
    choices = size()
    own = floats("choices")
    slopes = floats("choices")
    means = floats("players")
    earlier = floats("players")

    def __init__(self, game: SumGame) -> None:
        super().__init__(players=game.num_players, choices=len(game.own), own=game.own, slopes=game.slopes)


@inner
def _pay(sums: _Sums, program: PayoffVectors, lane: int) -> None:
    """From each player's mean action to the payoffs. The others are those before it and those after it."""
    for seat in range(1, sums.players):
        sums.earlier[seat] = sums.earlier[seat - 1] + sums.means[seat - 1]
    later = 0.0
    for seat in range(sums.players - 1, -1, -1):
        for k in range(sums.choices):
            program.payoffs[lane, seat, k] = sums.own[k] + sums.slopes[k] * (sums.earlier[seat] + later)
        later += sums.means[seat]


class AgainstActions(FromActions):
    """A pure action is its own mean."""

    sums = part(_Sums)

    def fields_for(self, game: SumGame) -> dict[str, Any]:
        """The payoffs' two terms."""
        return {"sums": _Sums(game)}

    def run(self) -> None:
        """Sum the actions."""
        for b in self.chosen:
            for seat in range(self.players):
                self.sums.means[seat] = self.actions[b, seat]
            _pay(self.sums, self, b)


class AgainstStrategies(FromStrategies):
    """Payoffs are linear in the sum, so only its expectation matters."""

    sums = part(_Sums)

    def fields_for(self, game: SumGame) -> dict[str, Any]:
        """The payoffs' two terms."""
        return {"sums": _Sums(game)}

    def run(self) -> None:
        """Sum the mean actions."""
        for b in self.chosen:
            for seat in range(self.players):
                mean = 0.0
                for k in range(self.sums.choices):
                    mean += k * self.strategies[seat, k, b]
                self.sums.means[seat] = mean
            _pay(self.sums, self, b)
