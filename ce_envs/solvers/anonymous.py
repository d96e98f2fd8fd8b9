"""The best and worst equilibria of anonymous games, over count vectors.

Averaging an equilibrium over all orders of the players gives another with the same welfare. So it is enough
to choose how often each count vector occurs, under one constraint for each deviation (Papadimitriou and
Roughgarden, JACM 2008).
"""

from functools import cache

import numpy as np
from scipy import sparse

from ce_envs.errors import GameError
from ce_envs.games import CompactGame, CountDistribution
from ce_envs.games.compact.counts import count_vectors, ranks_with_one_more, vector_count
from ce_envs.games.limits import crowd_text
from ce_envs.solvers.deadline import Deadline
from ce_envs.solvers.incentives import MAX_COEFFICIENTS, needed_digits
from ce_envs.solvers.linear import best_point
from ce_envs.solvers.polytope import DecimalRow, Polytope, without_dominated
from ce_envs.solvers.precision import (
    Numbers,
    as_typed,
    hides_differences,
    is_ill_scaled,
    scaled,
    with_ties_restored,
)

_MOST_LOOK_UPS = 2_000_000_000


def fits_counts(game: CompactGame) -> bool:
    """Whether an anonymous game has few enough count vectors for `best_counts`."""
    players, actions = game.num_players, game.num_actions[0]
    return actions <= (most := most_vectors(players, actions)) and vector_count(players, actions) <= most


def most_vectors(players: int, actions: int) -> int:
    """Each count vector takes a coefficient for each pair of actions, and a payoff vector for each player."""
    return min(MAX_COEFFICIENTS // actions**2, _MOST_LOOK_UPS // (players * actions))


def best_counts(game: CompactGame, sign: float, coarse: bool, deadline: Deadline) -> CountDistribution:
    """The equilibrium of an anonymous game at which `sign` times the welfare is largest."""
    players, actions = game.num_players, game.num_actions[0]
    if not fits_counts(game):
        raise GameError(
            f"the game is too large for this solver: {crowd_text(game.num_actions)} have too many count "
            f"vectors, of which it takes {most_vectors(players, actions):,}"
        )
    others = count_vectors(players - 1, actions)
    payoffs, size = with_ties_restored(game.payoffs_against_counts(others)), vector_count(players, actions)
    # [action, others]: the count vector that a player on that action completes, and how many are then on it.
    vectors, alike = ranks_with_one_more(others).T, others.T + 1
    every = list(range(actions))
    deviations = [(every, k) for k in every] if coarse else [([j], k) for j in every for k in every if j != k]

    def summed(terms: Numbers, told: list[int]) -> Numbers:
        """For each count vector, the sum of `terms[j]` over the players who are told an action j of these."""
        totals = np.zeros(size, terms.dtype)
        for j, row in zip(told, terms, strict=True):
            totals[vectors[j]] += alike[j].astype(terms.dtype) * row
        return totals

    def gains(table: Numbers, deviation: int) -> Numbers:
        told, played = deviations[deviation]
        return summed(table[played] - table[told], told)

    rows = [gains(payoffs, deviation) for deviation in range(len(deviations))]
    can_gain = np.flatnonzero([row.max() > 0 for row in rows])
    matrix = sparse.csr_array(np.reshape([scaled(rows[k]) for k in can_gain], (-1, size)))
    matrix, kept_rows, columns = without_dominated(matrix)
    decimals = cache(lambda: as_typed(payoffs))

    def decimal_row(row: int) -> DecimalRow:
        entries = gains(decimals(), can_gain[kept_rows[row]])[columns]
        return np.flatnonzero(entries), scaled(entries[entries != 0])

    differences = payoffs - payoffs[:, None]
    polytope = Polytope(matrix, cache(decimal_row), needed_digits(payoffs), is_ill_scaled(differences))
    welfare = summed(payoffs - payoffs.min(), every)[columns]
    if polytope.is_ill_scaled or hides_differences(scaled(welfare)[None]):
        welfare = summed(decimals(), every)[columns]
    x = best_point(polytope, welfare if sign > 0 else -welfare, deadline).astype(np.float64)
    return CountDistribution(count_vectors(players, actions)[columns[x > 0]], x[x > 0])
