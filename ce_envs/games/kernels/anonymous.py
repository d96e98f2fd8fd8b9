"""Payoff vectors in anonymous games."""

from typing import Any

from ce_envs.compiled import call, floats, ints, part, size
from ce_envs.games.compact.anonymous import AnonymousGame
from ce_envs.games.compact.counts import rank_terms
from ce_envs.games.kernels.base import FromActions, FromStrategies
from ce_envs.games.kernels.leave_one_out import LeaveOneOut


def _fields(game: AnonymousGame) -> dict[str, Any]:
    return {"choices": len(game.by_counts), "vectors": game.by_counts.shape[1], "by_counts": game.by_counts}


class AgainstActions(FromActions):
    """Looks each payoff vector up. `tails[j]` is the number of players on action j or a later one."""

    choices = size()
    vectors = size()
    by_counts = floats("choices", "vectors")
    terms = ints("choices", "players")
    tails = ints("choices")

    def fields_for(self, game: AnonymousGame) -> dict[str, Any]:
        """The payoffs, and what ranks are made of."""
        return _fields(game) | {"terms": rank_terms(game.num_players - 1, len(game.by_counts))}

    def run(self) -> None:
        """Count the players, and rank the counts without each of them."""
        tails = self.tails
        for b in self.chosen:
            for k in range(self.choices):
                tails[k] = 0
            for seat in range(self.players):
                tails[self.actions[b, seat]] += 1
            for k in range(self.choices - 1, 0, -1):
                tails[k - 1] += tails[k]
            for seat in range(self.players):
                rank = 0
                for k in range(1, self.choices):
                    rank += self.terms[k, tails[k] - (self.actions[b, seat] >= k)]
                for k in range(self.choices):
                    self.payoffs[b, seat, k] = self.by_counts[k, rank]


class AgainstStrategies(FromStrategies):
    """With m players and k actions, takes time of the order of m to the power k."""

    choices = size()
    vectors = size()
    by_counts = floats("choices", "vectors")
    others = part(LeaveOneOut)

    def fields_for(self, game: AnonymousGame) -> dict[str, Any]:
        """The payoffs, and room to average them."""
        return _fields(game) | {"others": LeaveOneOut(game.num_players, len(game.by_counts))}

    def run(self) -> None:
        """Average each action's payoffs over the others' counts."""
        others = self.others
        for b in self.chosen:
            for seat in range(self.players):
                for k in range(self.choices):
                    others.chances[seat, k] = self.strategies[seat, k, b]
            for k in range(self.choices):
                for rank in range(self.vectors):
                    others.values[rank] = self.by_counts[k, rank]
                call(others)
                for seat in range(self.players):
                    self.payoffs[b, seat, k] = others.results[seat]
