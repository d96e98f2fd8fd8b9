"""The interior-point method, checked by weak duality: nothing that meets the rows passes the bound."""

import numpy as np
import pytest
from scipy.special import entr, logsumexp

import ce_envs
from ce_envs.solvers.deadline import Deadline
from ce_envs.solvers.entropy import maximise_entropy
from ce_envs.solvers.incentives import Incentives


def league(noise):
    """Mostly near-draws, and some routs: a table that is zero-sum but for noise."""
    random = np.random.default_rng(0)
    results = random.normal(size=(16, 16)) ** 5
    return ce_envs.games.symmetric_game(results - results.T + noise * random.normal(size=(16, 16)))


@pytest.mark.parametrize("phi", ["external", "internal"])
@pytest.mark.parametrize("game", [league(0), league(0.01), league(1), ce_envs.load_game("shapley")])
def test_thin_and_flat_polytopes_are_solved(game, phi):
    matrix = Incentives(game, phi).polytope.matrix
    x, prices = maximise_entropy(matrix, Deadline(600))
    assert x.sum() == pytest.approx(1) and (matrix @ x).max() < 1e-10 and prices.min() >= 0
    assert entr(x).sum() == pytest.approx(logsumexp(-matrix.T @ prices), abs=1e-7)
