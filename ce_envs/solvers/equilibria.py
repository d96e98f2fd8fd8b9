"""Correlated equilibria and their kin: the best one, the nearest one, and the payoffs that they can give.

Every answer is checked to be an equilibrium, and optimal. A solver that fails, or is still working after
`time_limit` seconds, raises `SolverError`.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.arrays import Floats, as_distribution, as_floats
from ce_envs.errors import GameError, InputError, check_choice, check_number
from ce_envs.games import CompactGame, CountDistribution, GameLike, as_game, as_tabular
from ce_envs.games.limits import crowd_text
from ce_envs.metrics.gaps import obedience
from ce_envs.metrics.phi import PhiLike
from ce_envs.solvers.anonymous import best_counts, fits_counts
from ce_envs.solvers.conic import MAX_CONIC_COEFFICIENTS, Entropy, Gini
from ce_envs.solvers.deadline import Deadline, run_until
from ce_envs.solvers.incentives import Incentives
from ce_envs.solvers.linear import nearest_point
from ce_envs.solvers.objectives import best_egalitarian, best_weighted
from ce_envs.solvers.polygon import payoff_corners
from ce_envs.solvers.spread import most_spread
from ce_envs.solvers.zero_sum import is_nearly_zero_sum, minimax_equilibrium

Objective: TypeAlias = str | ArrayLike
Equilibrium: TypeAlias = Floats | Any
"""A joint distribution, or a `CountDistribution` if the game is too large for a table."""

TIME_LIMIT = 600.0

_WEIGHTS = {"welfare": 1.0, "worst_welfare": -1.0}
_SPREADS = {"entropy": Entropy(), "gini": Gini()}
OBJECTIVES = (*_WEIGHTS, "egalitarian", *_SPREADS)


def correlated_equilibrium(
    game: GameLike, objective: Objective = "welfare", coarse: bool = False, *, time_limit: float = TIME_LIMIT
) -> Equilibrium:
    """The correlated equilibrium, or the coarse one, that is best by `objective`; one axis per player.

    `objective` is "welfare", "worst_welfare", "egalitarian" (the least payoff of any player), "entropy",
    "gini", or a weight for each player's payoff. For an anonymous game that is too large for a table, the
    first three work, and the result is a `games.CountDistribution`.
    """
    return phi_equilibrium(game, obedience(coarse), objective, time_limit=time_limit)


def phi_equilibrium(
    game: GameLike,
    phi: PhiLike | Sequence[PhiLike],
    objective: Objective = "welfare",
    *,
    time_limit: float = TIME_LIMIT,
) -> Equilibrium:
    """The best distribution by `objective` from which no player gains by a deviation in its set."""
    game, time_limit = as_game(game), check_number("time_limit", time_limit, least=0)
    weights = _weights(objective, game.num_players)
    if isinstance(game, CompactGame):
        obstacle = _obstacle_to_counts(game, phi, objective, weights)
        if not obstacle and (fits_counts(game) or not game.fits_table):
            sign = 1.0 if weights is None else weights[0]
            counts = run_until(
                time_limit, lambda deadline: best_counts(game, sign, phi == "external", deadline)
            )
            return counts.to_joint() if game.fits_table else counts
        if not game.fits_table:
            raise GameError(
                f"a game of {crowd_text(game.num_actions)} is too large for a table, and {obstacle}"
            )

    def solve(deadline: Deadline) -> Floats:
        if isinstance(objective, str) and objective in _SPREADS:
            incentives = Incentives(game, phi, MAX_CONIC_COEFFICIENTS)
            return incentives.joint(most_spread(_SPREADS[objective], incentives.polytope, deadline))
        incentives = Incentives(game, phi)
        # Every named set rules out a gain by one fixed action, which a listed set need not.
        if isinstance(phi, str) and (minimax := minimax_equilibrium(incentives, deadline)) is not None:
            return incentives.joint(minimax)
        if weights is None:
            return incentives.joint(best_egalitarian(incentives, deadline))
        return incentives.joint(best_weighted(incentives, weights, deadline))

    return run_until(time_limit, solve)


def nearest_equilibrium(game: GameLike, joint: ArrayLike, *, time_limit: float = TIME_LIMIT) -> Floats:
    """A correlated equilibrium at the least total variation from `joint`. There may be others as near."""
    game, time_limit = as_tabular(game), check_number("time_limit", time_limit, least=0)
    anchor = as_distribution("joint", joint, game.num_actions).ravel()

    def solve(deadline: Deadline) -> Floats:
        incentives = Incentives(game, "internal")
        undominated, most_rows_bind = anchor[incentives.profiles], is_nearly_zero_sum(incentives.payoffs)
        return incentives.joint(nearest_point(incentives.polytope, undominated, deadline, most_rows_bind))

    return run_until(time_limit, solve)


def ce_distance(game: GameLike, joint: ArrayLike, *, time_limit: float = TIME_LIMIT) -> float:
    """The total variation, from 0 to 1, between `joint` and the nearest correlated equilibrium."""
    nearest = nearest_equilibrium(game, joint, time_limit=time_limit)
    return min(float(np.abs(nearest - as_distribution("joint", joint, nearest.shape)).sum()) / 2, 1.0)


def expected_payoffs(game: GameLike, joint: ArrayLike) -> Floats:
    """Each player's expected payoff when the action profile is drawn from `joint`."""
    game = as_game(game)
    if isinstance(joint, CountDistribution) and isinstance(game, CompactGame) and game.is_anonymous:
        return np.full(game.num_players, joint.payoff_table(game).trace())
    game = as_tabular(game)
    return (
        game.payoffs.reshape(game.num_players, -1) @ as_distribution("joint", joint, game.num_actions).ravel()
    )


def payoff_polygon(game: GameLike, coarse: bool = False, *, time_limit: float = TIME_LIMIT) -> Floats:
    """The corners of the set of two players' equilibrium payoffs, anticlockwise, with shape (corners, 2).

    The set may be a segment (two corners) or a point (one). `time_limit` applies to each linear program.
    """
    game, time_limit = as_tabular(game), check_number("time_limit", time_limit, least=0)
    if game.num_players != 2:
        raise InputError(f"a payoff polygon needs a game of 2 players, got {game.num_players}")
    return run_until(
        time_limit, lambda deadline: payoff_corners(Incentives(game, obedience(coarse)), deadline)
    )


def _obstacle_to_counts(
    game: CompactGame, phi: PhiLike | Sequence[PhiLike], objective: Objective, weights: Floats | None
) -> str:
    """Why the equilibrium cannot be found over count vectors, or nothing if it can."""
    if not game.is_anonymous:
        return (
            "without one the best equilibrium is known only for anonymous games, in which all players are "
            "alike; to approach some correlated equilibrium, let no-swap-regret learners play"
        )
    if not isinstance(phi, str):
        return "without one the deviations must be 'external', 'internal' or 'swap'"
    check_choice("set of deviations", phi, ("external", "internal", "swap"))
    if (objective != "egalitarian") if weights is None else np.ptp(weights):
        return "without one the objective must be 'welfare', 'worst_welfare' or 'egalitarian'"
    return ""


def _weights(objective: Objective, num_players: int) -> Floats | None:
    """The weight of each player's payoff, or None for a known objective that is no weighted sum."""
    if isinstance(objective, str):
        check_choice("objective", objective, OBJECTIVES)
        return np.full(num_players, _WEIGHTS[objective]) if objective in _WEIGHTS else None
    weights = as_floats("the objective's weights", objective, (num_players,))
    if not np.isfinite(weights).all():
        raise InputError("the objective's weights must be finite")
    return weights
