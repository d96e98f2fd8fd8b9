"""Payoff vectors in contests. A *level* is an action's place from the worst to the best."""

from typing import Any

from ce_envs.compiled import Struct, call, floats, inner, part, size
from ce_envs.games.compact.contest import ContestGame
from ce_envs.games.kernels.base import FromActions, FromStrategies
from ce_envs.games.kernels.leave_one_out import LeaveOneOut

_NEGLIGIBLE = 1e-150
"""A smaller chance counts as 0, which keeps slow subnormal numbers out of the products."""


class _Terms(Struct):
    players = size()
    levels = size()
    lowest_wins = size()
    values = floats("players")
    own = floats("levels")
    common = floats("levels")
    prizes = floats("levels")
    runner_up = floats("levels")

    def __init__(self, game: ContestGame) -> None:
        sizes = {"players": game.num_players, "levels": len(game.own), "lowest_wins": game.lowest_wins}
        super().__init__(values=game.values, **sizes, **game.by_strength())


@inner
def _mirrored(terms: _Terms, place: int) -> int:
    """An action's level, or a level's action."""
    return terms.levels - 1 - place if terms.lowest_wins else place


class AgainstActions(FromActions):
    """Takes time linear in the players."""

    terms = part(_Terms)

    def fields_for(self, game: ContestGame) -> dict[str, Any]:
        """The payoffs' terms."""
        return {"terms": _Terms(game)}

    def run(self) -> None:
        """Find the two best levels that anybody takes, and how many take each."""
        terms = self.terms
        for b in self.chosen:
            top, on_top, second, on_second = -1, 0, -1, 0
            for seat in range(self.players):
                level = _mirrored(terms, self.actions[b, seat])
                if level > top:
                    top, on_top, second, on_second = level, 0, top, on_top
                elif second < level < top:
                    second, on_second = level, 0
                on_top += level == top
                on_second += level == second
            for seat in range(self.players):
                best, rivals = top, on_top - (_mirrored(terms, self.actions[b, seat]) == top)
                if rivals == 0:
                    best, rivals = second, on_second
                for level in range(terms.levels):
                    payoff = terms.own[level] + terms.common[max(level, best)]
                    if level >= best:
                        prize = terms.values[seat] + terms.prizes[level] + terms.runner_up[best]
                        payoff += prize / (rivals + 1) if level == best else prize
                    self.payoffs[b, seat, _mirrored(terms, level)] = payoff


class AgainstStrategies(FromStrategies):
    """Takes time linear in the players, and quadratic where ties have a prize to share.

    Attributes:
        reached: [seat]: the chance that the player is at or under the present level.
        unbeaten: [level, seat]: the chance that all the others are.
        shares: [level, seat]: the share of the prize that the player can expect there.
    """

    terms = part(_Terms)
    ties = part(LeaveOneOut)
    levels = size()
    has_prizes = size()
    reached = floats("players")
    unbeaten = floats("levels", "players")
    shares = floats("levels", "players")

    def fields_for(self, game: ContestGame) -> dict[str, Any]:
        """The payoffs' terms, and room to count ties."""
        sizes = {"levels": len(game.own), "has_prizes": game.has_prizes}
        return {"terms": _Terms(game), "ties": LeaveOneOut(game.num_players, 2), **sizes}

    def run(self) -> None:
        """Find the chances of winning, level by level, and then pay each player."""
        for b in self.chosen:
            for seat in range(self.players):
                self.reached[seat] = 0.0
            for level in range(self.levels):
                _reach(self, level, b)
                matters = _multiply_others(self, level) and self.has_prizes
                if matters:
                    for rivals in range(self.players):
                        self.ties.values[rivals] = 1 / (rivals + 1)
                    call(self.ties)
                for seat in range(self.players):
                    self.shares[level, seat] = self.unbeaten[level, seat] * self.ties.results[seat]
            for seat in range(self.players):
                _pay(self, seat, b)


@inner
def _reach(program: AgainstStrategies, level: int, lane: int) -> None:
    """Move `reached` up a level, and note each player's chance of being on it if it is not above it."""
    for seat in range(program.players):
        under, on = program.reached[seat], program.strategies[seat, _mirrored(program.terms, level), lane]
        total = program.reached[seat] = under + on
        tie = on / total if total > 0 else 0.0
        program.ties.chances[seat, 0], program.ties.chances[seat, 1] = 1 - tie, tie


@inner
def _multiply_others(program: AgainstStrategies, level: int) -> bool:
    """Fill a level of `unbeaten`, and say whether anybody has a chance there."""
    earlier, later, total = 1.0, 1.0, 0.0
    for seat in range(program.players):
        program.unbeaten[level, seat] = earlier
        earlier = earlier * program.reached[seat] if earlier > _NEGLIGIBLE else 0.0
    for seat in range(program.players - 1, -1, -1):
        program.unbeaten[level, seat] *= later
        total += program.unbeaten[level, seat]
        later = later * program.reached[seat] if later > _NEGLIGIBLE else 0.0
    return total > _NEGLIGIBLE


@inner
def _pay(program: AgainstStrategies, seat: int, lane: int) -> None:
    terms, outright, from_runner_up = program.terms, 0.0, 0.0
    for level in range(program.levels):
        unbeaten, share = program.unbeaten[level, seat], program.shares[level, seat]
        payoff = terms.own[level] + unbeaten * terms.common[level] + from_runner_up
        payoff += (
            share * (terms.values[seat] + terms.prizes[level]) + (share - outright) * terms.runner_up[level]
        )
        program.payoffs[lane, seat, _mirrored(terms, level)] = payoff
        from_runner_up += (unbeaten - outright) * terms.runner_up[level]
        outright = unbeaten
    from_better = 0.0
    for level in range(program.levels - 1, 0, -1):
        is_best_of_others = program.unbeaten[level, seat] - program.unbeaten[level - 1, seat]
        from_better += is_best_of_others * terms.common[level]
        program.payoffs[lane, seat, _mirrored(terms, level - 1)] += from_better
