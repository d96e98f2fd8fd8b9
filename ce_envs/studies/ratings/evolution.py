"""Alpha-rank: where evolution among the agents spends its time.

A population plays one agent at a time. Now and then a single mutant plays another, and takes the population
over with a chance that grows with its gain. That makes a Markov chain, whose rates we keep as logarithms.
"""

import itertools
import math
import sys

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.errors import InputError, check_integer, check_number
from ce_envs.learners.rules.stationary import Chain
from ce_envs.studies.ratings.results import Ratings
from ce_envs.studies.ratings.tables import Table, TableLike, as_table

MAX_STATES = 8000
"""The most agents in one population, or combinations of agents in several. The chain then takes 2.6 GB."""

_NEVER = -1e300
_ROUNDING = 1e-14
_DECISIVE = 50.0
"""A gain, times alpha, beyond which a mutant's fate is certain to the last bit."""
_LONG_LOGARITHM = 2.0**32
"""A logarithm of this size still gives its rate to six digits."""


def alpha_rank(table: TableLike | Table, alpha: float = 100.0, population: int = 50) -> Ratings:
    """The share of its time that evolution spends at each agent. The shares sum to 1.

    With several populations there is a share for each combination of agents, the last player's changing
    fastest, so `reshape(game.num_actions)` gives an axis for each player.

    Args:
        table: What the row agent earns against the column agent, as a matrix, a `pandas.DataFrame` or a file.
            Or a tournament, a `Game`, or a list with each player's payoffs.
        alpha: The strength of selection, per unit of payoff, from 0 to `math.inf`.
        population: How many individuals a population has.
    """
    alpha = math.inf if alpha == math.inf else check_number("alpha", alpha, 0, sys.float_info.max)
    population = check_integer("population", population, 2, 10**9)
    game, one_population, _ = as_table(table)
    states = game.num_actions[0] if one_population else math.prod(game.num_actions)
    if states > MAX_STATES:
        raise InputError(f"alpha-rank would have {states:,} states, and the limit is {MAX_STATES:,}")

    # A power of two is an exact unit, and in it no difference of payoffs overflows.
    unit = math.ldexp(0.5, math.frexp(np.abs(game.payoffs).max())[1])
    payoffs = game.payoffs / unit
    residents, mutants, gains = _duels(payoffs[0]) if one_population else _deviations(payoffs)
    gains[np.abs(gains) < _ROUNDING] = 0
    advantages = _capped(alpha * unit, gains, population) * gains
    chain = Chain(states, logarithmic=True)
    chain.rates[:] = _NEVER
    chain.rates[mutants, residents, 0] = _log_fixation(advantages, population)
    chain.execute()
    names = game.actions[0] if one_population else itertools.product(*game.actions)
    return Ratings(chain.distribution, names)


def _duels(matrix: Floats) -> tuple[Ints, Ints, Floats]:
    """Each resident, each mutant, and by how much the mutant wins their match."""
    residents, mutants = np.indices(matrix.shape).reshape(2, -1)
    return residents, mutants, (matrix.T - matrix).ravel()


def _deviations(payoffs: Floats) -> tuple[Ints, Ints, Floats]:
    """Each profile, each profile that one player can make of it, and what that player gains."""
    profiles = np.arange(payoffs[0].size).reshape(payoffs[0].shape)
    moves = []
    for seat, table in enumerate(payoffs):
        own, earned = (np.moveaxis(each, seat, -1) for each in (profiles, table))
        gains = earned[..., None, :] - earned[..., None]
        moves.append([each.ravel() for each in np.broadcast_arrays(own[..., None], own[..., None, :], gains)])
    residents, mutants, gains = map(np.concatenate, zip(*moves, strict=True))
    return residents, mutants, gains


def _capped(alpha: float, gains: Floats, population: int) -> float:
    """Alpha, but no more than it takes to reach the limit. Beyond that, it would only magnify rounding."""
    sizes = np.abs(gains[gains != 0])
    if not len(sizes):
        return 0.0
    return float(min(alpha, max(_DECISIVE / sizes.min(), _LONG_LOGARITHM / population / sizes.max())))


def _log_fixation(advantages: Floats, population: int) -> Floats:
    """The logarithm of a mutant's chance of taking over, `(1 - exp(-u)) / (1 - exp(-population * u))`."""
    sizes = np.abs(advantages).clip(1e-300)  # A neutral mutant has the limit, 1 / population.
    if_fitter = np.log(np.expm1(-sizes) / np.expm1(-population * sizes))
    return np.asarray(if_fitter + (population - 1) * np.minimum(advantages, 0))
