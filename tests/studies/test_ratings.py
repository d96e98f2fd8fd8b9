"""Alpha-rank, Nash averaging and the CE rating, against OpenSpiel, exact arithmetic and their definitions."""

import copy
import decimal
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ce_envs
from ce_envs import InputError, alpha_rank, ce_rating, nash_averaging, rate
from ce_envs.games import symmetric_game

seeds = st.integers(0, 10**6)


def random(*shape, seed=0):
    return np.random.default_rng(seed).random(shape)


def margins(n, seed=0):
    return random(n, n, seed=seed) - random(n, n, seed=seed).T


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 12, 12), (2, 4, 6), (3, 2, 3, 4)])
@pytest.mark.parametrize(("alpha", "population"), [(0, 50), (0.1, 50), (1, 7), (10, 3)])
def test_alpha_rank_matches_openspiel(shape, alpha, population):
    from open_spiel.python.egt import alpharank

    tables = list(random(*shape).round(1))  # With ties.
    expected = alpharank.compute(tables, m=population, alpha=alpha)[2]
    np.testing.assert_allclose(alpha_rank(tables, alpha, population), expected, atol=1e-9)


def exact_alpha_rank(payoffs, alpha, m=50):
    """State reduction in decimals, whose exponents do not run out."""
    with decimal.localcontext(prec=40, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX):
        profiles = list(np.ndindex(payoffs.shape[1:]))
        rates = np.zeros((len(profiles),) * 2, object)
        for i, j in np.ndindex(rates.shape):
            if len(movers := np.flatnonzero(np.subtract(profiles[i], profiles[j]))) == 1:
                before, after = (decimal.Decimal(payoffs[movers[0]][profiles[k]]) for k in (i, j))
                u = decimal.Decimal(alpha) * (after - before)
                rates[i, j] = (1 - (-u).exp()) / (1 - (-m * u).exp()) if u else 1 / decimal.Decimal(m)
        for k in range(len(rates) - 1, 0, -1):
            rates[:k, k] /= rates[k, :k].sum()
            rates[:k, :k] += np.outer(rates[:k, k], rates[k, :k])
        masses = [1]
        for k in range(1, len(rates)):
            masses.append(np.dot(masses, rates[:k, k]))
        return np.array([float(mass / sum(masses)) for mass in masses])


@given(seeds, st.sampled_from([3, 1e3, 1e6, 1e13]), st.booleans())
def test_alpha_rank_is_exact_at_any_strength(seed, alpha, with_ties):
    payoffs = np.floor(random(2, 3, 4, seed=seed) * 4) if with_ties else random(2, 3, 4, seed=seed)
    expected = exact_alpha_rank(payoffs, alpha)
    np.testing.assert_allclose(alpha_rank(payoffs, alpha), expected, atol=1e-6)
    if alpha == 1e13:
        for strongest in 1e308, math.inf:
            np.testing.assert_allclose(alpha_rank(payoffs * 2.0**1020, strongest), expected, atol=1e-6)


def test_a_tiny_gain_counts_under_strong_selection_and_blurs_nothing():
    table = np.zeros((5, 5))
    table[2:, :2], table[1, 0], table[[2, 3, 4], [3, 4, 2]] = 1, 1e-13, [1, 0.5, 1e-13]
    np.testing.assert_allclose(alpha_rank(table, math.inf), [0, 0, 1 / 3, 1 / 3, 1 / 3], atol=1e-12)


def test_a_symmetric_game_is_one_population_and_its_payoffs_are_two():
    game = ce_envs.load_game("biased_rock_paper_scissors")
    np.testing.assert_array_equal(alpha_rank(game, 0.1), alpha_rank(game.payoffs[0], 0.1))
    assert alpha_rank(game).names == ("rock", "paper", "scissors")
    assert alpha_rank(game.payoffs).shape == (9,)
    masses = alpha_rank("inspection", 0.01)
    assert masses["shirk", "inspect"] == masses.reshape(2, 2)[1, 0] != masses["work", "trust"]


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
def test_nash_averaging_matches_openspiel():
    import pyspiel
    from open_spiel.python.algorithms import nash_averaging as theirs

    many_equilibria = np.sign(margins(9, 3).round(0))
    for table in margins(4), margins(30), margins(5)[np.ix_(*[[0, 1, 2, 3, 4, 1, 2]] * 2)], many_equilibria:
        expected = theirs.nash_averaging(pyspiel.create_matrix_game(table, -table))
        np.testing.assert_allclose(nash_averaging(table), np.squeeze(expected), atol=1e-4)
    scores = random(7, 4)[:, [0, 1, 2, 3, 3]] * [1, 10, 100, 5, 5]
    (_, weights), (ratings, _) = theirs.nash_averaging_avt_matrix(scores)
    ours = nash_averaging(np.column_stack([scores, np.ones(7)]), tasks=True)
    np.testing.assert_allclose(ours.equilibrium, [*weights.ravel(), 0], atol=1e-4)
    np.testing.assert_allclose(ours.ratings, ratings.ravel(), atol=1e-4)


@given(seeds, st.integers(2, 12), st.integers(1, 3))
def test_a_duplicate_changes_no_nash_rating(seed, n, copies):
    table = random(n, n, seed=seed)
    equilibrium, ratings = nash_averaging(table)
    twin = equilibrium.argmax() if seed % 3 else equilibrium.argmin()
    agents = [*range(n), *[twin] * copies]
    crowded = nash_averaging(table[np.ix_(agents, agents)])
    np.testing.assert_allclose(crowded.ratings, ratings[agents], atol=1e-9)
    np.testing.assert_allclose(crowded.equilibrium[n:], equilibrium[twin] / (1 + copies), atol=1e-5)


def test_nash_averaging_plays_for_margins_in_any_unit():
    wins = np.array([[0.5, 0.4, 0.8, 0.9], [0.6, 0.5, 0.3, 0.7], [0.2, 0.7, 0.5, 0.8], [0.1, 0.3, 0.2, 0.5]])
    for unit in 1, 1e-200, 1e300:
        equilibrium, ratings = nash_averaging(wins * unit)
        np.testing.assert_allclose(equilibrium, [1 / 3, 1 / 2, 1 / 6, 0])
        np.testing.assert_allclose(ratings / unit, [0, 0, 0, -17 / 60])
    np.testing.assert_allclose(nash_averaging([[0, 0.1 + 0.2], [0.3, 0]]).equilibrium, 0.5, atol=1e-6)


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("game", [symmetric_game(random(5, 5, seed=2)), ce_envs.Game(random(3, 2, 3, 2))])
def test_the_ce_rating_matches_a_convex_program(game, coarse):
    import cvxpy

    x = cvxpy.Variable(game.payoffs[0].size)
    gains, rows = [], []
    for seat, own in enumerate(game.payoffs):
        for action in range(own.shape[seat]):
            gains.append((own.take([action], seat) - own).ravel())
            told = np.indices(own.shape)[seat].ravel()
            rows += [gains[-1]] if coarse else [gains[-1] * (told == k) for k in range(own.shape[seat])]
    constraints = [np.array(rows) @ x <= 0, cvxpy.sum(x) == 1]
    problem = cvxpy.Problem(cvxpy.Maximize(cvxpy.sum(cvxpy.entr(x))), constraints)
    problem.solve(**({"solver": "CLARABEL"} if coarse else {"solver": "SCS", "eps": 1e-8}))
    assert problem.status == "optimal"  # On these thin sets, each solver converges for one kind only.
    equilibrium, ratings = ce_rating(game, coarse)
    np.testing.assert_allclose(ratings, (np.array(gains) @ x.value)[: len(ratings)], atol=1e-4)
    first = x.value.reshape(game.num_actions[0], -1).sum(axis=1)
    np.testing.assert_allclose(equilibrium[: len(first)], first, atol=1e-4)


@pytest.mark.parametrize("coarse", [False, True])
def test_in_a_zero_sum_table_with_one_equilibrium_the_ce_rating_is_the_nash_average(coarse):
    np.testing.assert_allclose(ce_rating(margins(8), coarse), nash_averaging(margins(8)), atol=1e-6)


def test_ratings_are_arrays_that_keep_their_names():
    ratings = nash_averaging(symmetric_game([[0, -2], [2, 0]], actions=["weak\x1b", "strong"])).ratings
    assert ratings["weak\x1b"] == ratings[0] == -2 and type(ratings.sum()) is np.float64
    assert str(ratings) == "strong     0\nweak\\x1b  -2"
    for twin in pickle.loads(pickle.dumps(ratings)), copy.deepcopy(ratings):
        assert twin.to_dict() == {"weak\x1b": -2, "strong": 0}
    for derived in ratings[::-1], -ratings, np.sort(ratings), ratings.reshape(2, 1):
        assert "strong" not in str(derived)
    with pytest.raises(InputError, match="did you mean 'strong'"):
        ratings["stronk"]


def test_rate_puts_the_methods_side_by_side():
    rows = rate("prisoners_dilemma").to_table()
    assert rows[0] == {"agent": "defect", "mean": 3, "alpha_rank": 1, "nash_average": 0, "ce_rating": 0}
    assert list(rows[1].values())[1:] == pytest.approx([1.5, 0, -2.5, -1])
    two = rate("inspection", 0.01, coarse=True)
    assert list(two.to_table()[0]) == ["player", "agent", "mean", "alpha_rank", "cce_rating"]
    masses = alpha_rank("inspection", 0.01).reshape(2, 2)
    assert two.columns["alpha_rank"]["employer", "trust"] == masses[:, 1].sum()
    without_self_play = rate([[np.nan, 1], [3, np.nan]])
    assert without_self_play.columns["mean"].tolist() == [1, 3]
    assert "No ce_rating: this rating needs each agent's result against itself" in str(without_self_play)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: alpha_rank(random(2, 3)), "this one is 2x3"),
        (lambda: alpha_rank([1, 2]), "must be a matrix"),
        (lambda: alpha_rank([[0, np.nan], [1, 0]]), "'0' against '1' must be a finite number"),
        (lambda: alpha_rank("chicken", -1), "alpha must be"),
        (lambda: alpha_rank("chicken", np.nan), "alpha must be"),
        (lambda: alpha_rank("chicken", 1, 1), "population must be"),
        (lambda: alpha_rank(random(2, 100, 100)), "10,000 states"),
        (lambda: nash_averaging("inspection"), "same agents"),
        (lambda: nash_averaging(np.ones((2, 3)), tasks=True), "nothing to rate"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("method", [alpha_rank, ce_rating, nash_averaging, rate])
def test_a_crowd_is_refused_for_its_size(method):
    with pytest.raises(InputError, match="20,000 players with 2 actions is too large for one"):
        method("cournot:players=20000,actions=2")


def test_too_many_tasks_are_refused_before_their_game_is_made():
    with pytest.raises(InputError, match="300,002 entrants, and the limit is 2,000"):
        nash_averaging(random(2, 300_000), tasks=True)


def test_rate_keeps_the_other_ratings_of_a_table_too_large_for_nash_averaging(monkeypatch):
    monkeypatch.setattr("ce_envs.solvers.minimax.MAX_ACTIONS", 2)
    rated = rate(margins(3))
    assert list(rated.columns) == ["mean", "alpha_rank", "ce_rating"] and "No nash_average" in str(rated)


def test_masked_results_are_missing_and_a_column_of_names_is_explained():
    with pytest.raises(InputError, match="'0' against '1' must be a finite number"):
        rate(np.ma.masked_array(margins(2), [[0, 1], [0, 0]]))
    with pytest.raises(InputError, match="names belong in its index"):
        rate(pd.DataFrame({"agent": ["a", "b"], "a": [0, 1], "b": [2, 0]}))
