import hashlib
import itertools
import runpy
from pathlib import Path

import numpy as np
import pytest

from ce_envs.errors import GameError
from ce_envs.games import game_info, list_games, load_game

DOCS = Path(__file__).parents[2] / "docs"


def with_parameter(key):
    return [name for name in list_games() if key in game_info(name).parameters]


def variations(tag):
    """Each game with the tag, and again with four players if it can have them."""
    names = list_games(tag)
    return names + [f"{name}:players=4" for name in names if name in with_parameter("players")]


@pytest.mark.parametrize("name", list_games())
def test_every_game_is_described_and_small_by_default(name):
    info, game = game_info(name), load_game(name)
    assert info.summary and info.tags
    assert game.name == name and game.payoffs.size <= 500
    assert load_game(name, **info.parameters) == game


@pytest.mark.parametrize("name", list_games())
def test_every_parameter_is_checked(name):
    for key, value in itertools.product(game_info(name).parameters, ["text", np.nan, True, (), (1, "a")]):
        if (key, value) != ("table", True):
            with pytest.raises(GameError, match=name):
                load_game(name, **{key: value})


@pytest.mark.parametrize("name", list_games())
def test_extreme_parameters_give_a_game_or_our_error(name):
    for key, value in itertools.product(
        game_info(name).parameters, [0, 1, -1, 1e300, -1e300, 10**12, 10**400]
    ):
        try:
            assert np.isfinite(load_game(name, **{key: value}).payoffs).all()
        except GameError as error:
            assert "\n" not in str(error)


@pytest.mark.parametrize("name", with_parameter("seed"))
def test_the_seed_decides_the_game(name):
    assert load_game(name, seed=0) == load_game(name) != load_game(name, seed=1)


@pytest.mark.parametrize("name", ["random", "covariant", "zero_sum", "potential", "polymatrix"])
def test_random_families_take_any_shape(name):
    assert load_game(name, actions=(2, 3, 4)).num_actions == (2, 3, 4)
    assert load_game(name, players=4, actions=2).num_actions == (2, 2, 2, 2)


def test_a_name_carries_its_parameters():
    game = load_game("random", seed=1, actions=(4, 3))
    assert game.name == "random:actions=4x3,seed=1"
    assert load_game(game.name) == load_game("random:actions=4x3,seed=7", seed=1) == game


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("chiken", "did you mean 'chicken'"),
        ("random:sead=1", "did you mean 'seed'"),
        ("chicken:players=3", "unknown parameter 'players'"),
        ("random:actions=2x2,players=3", "2 entries"),
        ("rock_paper_scissors:actions=4", "odd"),
        ("covariant:players=3,correlation=-0.6", "at least -0.5"),
        ("second_price_auction:values=1x2x3", "expected 2 values"),
    ],
)
def test_mistakes_are_named(spec, cause):
    with pytest.raises(GameError, match=cause):
        load_game(spec)


def test_tags_filter():
    assert "matching_pennies" in list_games("zero_sum") and "chicken" not in list_games("zero_sum")
    with pytest.raises(GameError, match="did you mean 'zero_sum'"):
        list_games("zero-sum")


@pytest.mark.parametrize("name", variations("zero_sum"))
def test_zero_sum_games_sum_to_zero(name):
    payoffs = load_game(name).payoffs
    assert payoffs.any() and abs(payoffs.sum(axis=0)).max() < 1e-15


@pytest.mark.parametrize("name", variations("common_payoff"))
def test_common_payoff_games_pay_all_alike(name):
    assert not np.ptp(load_game(name).payoffs, axis=0).any()


@pytest.mark.parametrize("name", variations("symmetric"))
def test_symmetric_games_survive_swapping_two_players(name):
    payoffs = load_game(name).payoffs
    for i, j in itertools.combinations(range(len(payoffs)), 2):
        np.testing.assert_allclose(payoffs[i], payoffs[j].swapaxes(i, j), atol=1e-12)


def has_potential(payoffs):
    """An exact potential exists if the deviators' gains around every four-cycle sum to zero."""
    pairs = itertools.combinations(range(len(payoffs)), 2)
    return all(np.allclose(np.diff(np.diff(payoffs[i] - payoffs[j], axis=i), axis=j), 0) for i, j in pairs)


@pytest.mark.parametrize("name", variations("potential"))
def test_potential_games_have_one(name):
    assert has_potential(load_game(name).payoffs)
    assert not has_potential(load_game("matching_pennies").payoffs)


def test_payoffs_never_change():
    """Results are compared across releases and machines, so digests.txt may only gain lines."""
    frozen = dict(line.split() for line in (Path(__file__).parent / "digests.txt").read_text().splitlines())
    for spec, digest in frozen.items():
        assert hashlib.sha256(load_game(spec).payoffs.tobytes()).hexdigest()[:16] == digest, spec


def test_the_catalogue_page_is_current():
    page = runpy.run_path(str(DOCS / "make_catalogue.py"))["page"]()
    assert (DOCS / "catalogue.md").read_text(encoding="utf-8") == page, "run python docs/make_catalogue.py"
