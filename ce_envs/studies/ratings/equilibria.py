"""Ratings against an equilibrium of the game in which each player picks an agent."""

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.errors import InputError
from ce_envs.games import Game
from ce_envs.metrics.gaps import by_own_action
from ce_envs.solvers.equilibria import TIME_LIMIT, correlated_equilibrium
from ce_envs.solvers.minimax import max_entropy_minimax, max_entropy_symmetric
from ce_envs.studies.ratings.files import Matrix
from ce_envs.studies.ratings.results import EquilibriumRatings, Ratings
from ce_envs.studies.ratings.tables import (
    Table,
    TableLike,
    as_matrix_or_game,
    as_table,
    check_finite,
    has_one_list_of_agents,
)

_ROUNDING = 1e-14
_SOLVER_NOISE = 1e-10


def nash_averaging(
    table: TableLike | Table, *, tasks: bool = False, time_limit: float = TIME_LIMIT
) -> EquilibriumRatings:
    """The maximum-entropy Nash equilibrium, and what each agent earns against it.

    The game is played for margins: an agent gets half of its lead over its opponent, averaged over the two
    seats. A zero-sum table is its own margins. Every agent in the equilibrium rates 0, and none higher.

    Args:
        table: As for `alpha_rank`, with the same agents on both sides.
        tasks: Whether the columns are tasks instead. Each task's scores are then scaled to [0, 1], the
            equilibrium weighs the tasks, and a rating is a weighted score.
        time_limit: The seconds after which the solver gives up.
    """
    if tasks:
        return _on_tasks(as_matrix_or_game(table), time_limit)
    game = as_table(table).game
    if not has_one_list_of_agents(game):
        raise InputError(
            "Nash averaging needs two players who pick from the same agents; "
            "use ce_rating, or pass tasks=True if the columns are tasks"
        )
    returns = game.payoffs[0] / 2 + game.payoffs[1].T / 2
    margins = returns / 2 - returns.T / 2
    margins[np.abs(margins) < _ROUNDING * np.abs(returns).max()] = 0
    equilibrium = max_entropy_symmetric(margins, time_limit)
    ratings = _without_noise(margins @ equilibrium, np.abs(margins) @ equilibrium)
    return EquilibriumRatings(Ratings(equilibrium, game.actions[0]), Ratings(ratings, game.actions[0]))


def _on_tasks(given: Matrix | Game, time_limit: float) -> EquilibriumRatings:
    if isinstance(given, Game):
        if given.num_players != 2:
            raise InputError(f"agents on tasks need a matrix, not a game of {given.num_players} players")
        given = Matrix(given.payoffs[0], *given.actions)
    check_finite(given)
    leads = given.values / 2 - given.values.min(axis=0) / 2
    is_telling = leads.any(axis=0)  # A task on which all score alike cannot be scaled, and says nothing.
    if not is_telling.any():
        raise InputError("all agents have the same score on every task, so there is nothing to rate")
    scores = leads[:, is_telling] / leads.max(axis=0)[is_telling]
    weights = np.zeros(len(given.columns))
    _, weights[is_telling] = max_entropy_minimax(scores, time_limit)
    ratings = scores @ weights[is_telling]
    return EquilibriumRatings(Ratings(weights, given.columns), Ratings(ratings, given.rows))


def ce_rating(
    table: TableLike | Table, coarse: bool = False, *, time_limit: float = TIME_LIMIT
) -> EquilibriumRatings:
    """Ratings by the maximum-entropy correlated equilibrium, or the coarse one, for tables of any kind.

    An agent's rating is what a player would gain by always picking it, while the others keep to the
    equilibrium. So it is at most 0. With several populations, the entries are named (player, agent).
    """
    rated = as_table(table)
    if not rated.has_self_play:
        raise InputError("this rating needs each agent's result against itself: fill in the table's diagonal")
    game = rated.game
    joint = correlated_equilibrium(game, "entropy", coarse, time_limit=time_limit)
    shares, gains = [], []
    for seat, payoffs in enumerate(game.payoffs):
        earned, played = by_own_action(payoffs, seat), by_own_action(joint, seat)
        earned = earned - earned.min(axis=0)  # Gains do not depend on what all of a player's agents get.
        others, obedient = played.sum(axis=0), np.vdot(earned, played)
        shares.append(played.sum(axis=1))
        gains.append(_without_noise(earned @ others - obedient, earned @ others + obedient))
    # The equilibrium of a symmetric game is symmetric, but for the solver's errors.
    by_agent = (
        np.mean(each, axis=0) if rated.one_population else np.concatenate(each) for each in (shares, gains)
    )
    return EquilibriumRatings(*(Ratings(values, rated.names) for values in by_agent))


def _without_noise(gains: Floats, sizes: Floats) -> Floats:
    """The best agents tie at 0, and rounding in terms of these sizes must not rank them."""
    return np.where(gains > -_SOLVER_NOISE * sizes, 0.0, gains)
