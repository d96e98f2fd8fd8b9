"""Equilibria over count vectors."""

import json

import numpy as np
import pytest
from crowd_kinds import anonymous
from hypothesis import given, settings
from hypothesis import strategies as st

import ce_envs
from ce_envs.cli.games import solve
from ce_envs.errors import GameError, InputError
from ce_envs.games import CountDistribution, anonymous_game, load_game
from ce_envs.games.compact.counts import count_vectors


def welfare(game, joint):
    return ce_envs.expected_payoffs(game, joint).sum()


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.integers(1, 4),
    st.integers(1, 3),
    st.sampled_from(["welfare", "worst_welfare", "egalitarian"]),
    st.booleans(),
    st.integers(0, 2**32),
)
def test_counts_reach_the_optimum_of_the_table(players, actions, objective, coarse, seed):
    game = anonymous(np.random.default_rng(seed), [actions] * players)[0]
    table = game.to_table()
    joint, expected = (ce_envs.correlated_equilibrium(each, objective, coarse) for each in (game, table))
    assert joint.shape == game.num_actions and ce_envs.is_correlated_equilibrium(table, joint, coarse, 1e-12)
    assert welfare(table, joint) == pytest.approx(welfare(table, expected), abs=1e-7)


@pytest.mark.parametrize("name", ["congestion", "cournot", "bertrand", "minimum_effort", "public_goods"])
def test_symmetric_games_of_other_kinds_are_anonymous_too(name):
    game, table = load_game(name, players=3, table=False), load_game(name, players=3)
    assert game.is_anonymous
    for objective in "welfare", "worst_welfare":
        found, expected = (ce_envs.correlated_equilibrium(each, objective) for each in (game, table))
        assert welfare(table, found) == pytest.approx(welfare(table, expected), abs=1e-7)


def test_a_huge_penalty_hides_nothing():
    game = anonymous_game(3, 3, lambda a, n: -1e9 if n == (3, 0, 0) else np.sin(a + 2 * n[1] + 5 * n[2]))
    found, expected = (ce_envs.correlated_equilibrium(each) for each in (game, game.to_table()))
    assert welfare(game, found) == pytest.approx(welfare(game, expected), abs=1e-7)


def test_a_thousand_players():
    best = ce_envs.correlated_equilibrium("el_farol:players=1000")
    assert best.counts.tolist() == [[400, 600]] and best.sample(np.random.default_rng(0)).sum() == 600
    assert welfare("el_farol:players=1000", best) == pytest.approx(600)
    # Somebody who is told to stay home must fear that the bar is full, and one who goes must not lose.
    worst = ce_envs.correlated_equilibrium("el_farol:players=1000", "worst_welfare")
    assert welfare("el_farol:players=1000", worst) == pytest.approx(0, abs=1e-7)
    assert ce_envs.is_correlated_equilibrium("el_farol:players=1000", worst, tolerance=1e-12)
    game = load_game("volunteers_dilemma:players=1000")
    assert welfare(game, ce_envs.correlated_equilibrium(game)) == pytest.approx(1000 - 0.25)
    assert ce_envs.ce_gap(game, CountDistribution([[1000, 0]], [1])) == pytest.approx(0.75)


def test_a_count_distribution_is_scored_as_its_joint():
    rng = np.random.default_rng(0)
    game = anonymous(rng, [3] * 4)[0]
    counts = CountDistribution(count_vectors(4, 3)[::-1], rng.dirichlet(np.ones(15)))
    joint = counts.to_joint()
    assert joint[0, 1, 1, 1] == pytest.approx(
        counts.probabilities[counts.counts.tolist().index([1, 3, 0])] / 4
    )
    assert CountDistribution.of_joint(joint).probabilities[::-1] == pytest.approx(counts.probabilities)
    for score in ce_envs.regret_tables, ce_envs.expected_payoffs:
        np.testing.assert_allclose(score(game, counts), score(game.to_table(), counts), atol=1e-14)
    with pytest.raises(InputError, match="anonymous game of 4 players"):
        ce_envs.ce_gap("el_farol:players=50", counts)
    with pytest.raises(InputError, match="number of players as its sum"):
        CountDistribution([[1, 2], [2, 2]], [0.5, 0.5])


def test_a_small_game_of_any_kind_is_solved_as_its_table():
    game = load_game("graphical_polymatrix")
    for objective in "welfare", "entropy":
        assert np.array_equal(
            *(ce_envs.correlated_equilibrium(each, objective) for each in (game, game.to_table()))
        )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ce_envs.correlated_equilibrium("polymatrix:players=30"), "only for anonymous games"),
        (
            lambda: ce_envs.correlated_equilibrium("first_price_auction:players=30"),
            "only for anonymous games",
        ),
        (
            lambda: ce_envs.correlated_equilibrium("el_farol:players=30", "entropy"),
            "objective must be 'welfare'",
        ),
        (lambda: ce_envs.correlated_equilibrium("el_farol:players=30", range(30)), "objective must be"),
        (lambda: ce_envs.phi_equilibrium("el_farol:players=30", [np.eye(2)]), "deviations must be"),
        (
            lambda: ce_envs.correlated_equilibrium("congestion:players=1000,actions=5"),
            "too large for this solver",
        ),
        (lambda: ce_envs.correlated_equilibrium("public_goods:players=100000"), "too large for this solver"),
        (lambda: ce_envs.ce_distance("el_farol:players=100", [1]), "needs a table"),
        (lambda: ce_envs.ce_gap("el_farol:players=100", [1]), "needs a table"),
        (lambda: ce_envs.expected_payoffs("el_farol:players=100", [1]), "needs a table"),
        (lambda: ce_envs.payoff_polygon("bertrand:actions=6000"), "needs a table"),
    ],
)
def test_what_cannot_be_done_is_refused(call, cause):
    with pytest.raises(GameError, match=cause):
        call()


def test_the_command_line_prints_counts(capsys):
    solve("el_farol:players=1000")
    assert capsys.readouterr().out.split()[-8:] == [
        "400",
        "600",
        "1",
        "payoffs",
        "0.6",
        "each;",
        "welfare",
        "600",
    ]
    solve("el_farol:players=1000", as_json=True)
    assert json.loads(capsys.readouterr().out)["counts"] == [[400, 600]]
