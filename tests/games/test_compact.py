"""Games without tables, against their definitions and their tables."""

import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from crowd_kinds import KINDS, random_strategies
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from ce_envs import games
from ce_envs.errors import GameError, InputError
from ce_envs.games import CompactGame, game_info, list_games, load_game

SHAPES = st.lists(st.integers(1, 4), min_size=1, max_size=4)
SEEDS = st.integers(0, 2**32)
SCALING = [name for name in list_games() if "table" in game_info(name).parameters]
quick = settings(max_examples=25, deadline=None, derandomize=True)


def assert_close(actual, expected):
    np.testing.assert_allclose(np.hstack(actual), np.hstack(expected), rtol=1e-11, atol=1e-11)


def assert_same_game(game, table, rng):
    strategies = random_strategies(rng, game.num_actions)
    assert_close(game.payoffs, table.payoffs)
    assert_close(game.payoff_vectors(strategies), table.payoff_vectors(strategies))
    assert_close(game.payoff_ranges, table.payoff_ranges)
    assert (game.players, game.actions) == (table.players, table.actions)


@pytest.mark.parametrize("kind", KINDS)
@quick
@given(SHAPES, SEEDS)
def test_a_game_is_its_definition(kind, shape, seed):
    rng = np.random.default_rng(seed)
    game, payoff = kind(rng, shape)
    defined = [[payoff(seat, at) for at in np.ndindex(game.num_actions)] for seat in range(game.num_players)]
    table = games.Game(np.reshape(defined, (-1, *game.num_actions)))
    assert_same_game(game, table, rng)
    assert type(game.to_table()) is games.Game and game.to_table().default_scale == "observed"
    least, greatest = (game._bounds() - table.payoff_ranges).T  # What a larger game would give as its ranges.
    assert least.max() < 1e-9 and greatest.min() > -1e-9


@pytest.mark.parametrize("kind", KINDS)
@settings(quick, max_examples=10)
@given(SHAPES, SEEDS)
def test_normalising_and_shuffling_commute_with_the_table(kind, shape, seed):
    rng = np.random.default_rng(seed)
    game = original = kind(rng, shape)[0]
    table = game.to_table()
    for step in rng.integers(-1, game.num_players, 4).tolist():
        if step < 0:
            game, table = game.normalized(), table.normalized()
        else:
            order = rng.permutation(game.num_actions[step])
            game, table = game.permuted(step, order), table.permuted(step, order)
    assert isinstance(game, CompactGame) and table.default_scale == "observed"
    assert_same_game(game, table, rng)
    strategies = random_strategies(rng, game.num_actions)
    unshuffled = [
        mix[np.argsort([*map(int, names)])] for mix, names in zip(strategies, game.actions, strict=True)
    ]
    assert_close(game.loads(strategies), original.loads(unshuffled))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("adjust", [False, True])
def test_programs_keep_to_their_lanes_and_actions(kind, adjust):
    rng = np.random.default_rng(1)
    game = kind(rng, [3, 2, 3])[0]
    game = game.permuted(0, [2, 0, 1]) if adjust else game
    actions, strategies = rng.integers(0, game.num_actions, (4, 3)), np.zeros((3, 5, 4))
    strategies[np.arange(3), actions, np.arange(4)[:, None]] = 1
    expected = np.full((4, 3, 6), np.nan)
    for lane in 3, 1:
        for seat, count in enumerate(game.num_actions):
            at = (*actions[lane, :seat], slice(None), *actions[lane, seat + 1 :])
            expected[lane, seat, :count] = game.payoffs[seat][at]
    for make, moves in (game.against_actions, actions), (game.against_strategies, strategies):
        program = copy.deepcopy(make(moves, np.full((4, 3, 6), np.nan), [3, 1]))
        program.execute()
        assert_close(program.payoffs, expected)


@pytest.mark.parametrize("name", SCALING)
@pytest.mark.parametrize(("players", "actions"), [(2, 1), (3, 2), (5, 4)])
def test_a_family_is_the_same_game_without_its_table(name, players, actions):
    size = {"players": players} | ({"actions": actions} if "actions" in game_info(name).parameters else {})
    game, table = load_game(name, table=False, **size), load_game(name, **size)
    assert isinstance(game, CompactGame) and type(table) is games.Game and table.default_scale == "range"
    assert_same_game(game, table, np.random.default_rng(players))


def test_polymatrix_draws_unequal_matrices_as_its_table_does():
    spec = "polymatrix:actions=2x4x3,seed=5"
    assert_same_game(load_game(spec, table=False), load_game(spec), np.random.default_rng(0))


@pytest.mark.parametrize("name", [*SCALING, "minority_game", "graphical_polymatrix"])
def test_a_family_scales(name):
    game = load_game(name, players=100)
    vectors = np.array(game.payoff_vectors(random_strategies(np.random.default_rng(0), game.num_actions)))
    low, high = game.payoff_ranges.T[:, :, None]
    assert (
        game.name == f"{name}:players=100"
        and (low - 1e-9 <= vectors).all()
        and (vectors <= high + 1e-9).all()
    )


def test_a_family_does_without_a_table_from_the_first_size_that_has_none():
    for spec in "el_farol:players=22", "congestion:players=14", "first_price_auction:players=4,actions=200":
        assert not load_game(spec).fits_table
    assert load_game("el_farol:players=21,table=false").fits_table


def test_the_minority_wins():
    odd, even = load_game("minority_game:players=3").payoffs, load_game("minority_game:players=4").payoffs
    assert odd[:, 0, 1, 1].tolist() == [1, 0, 0] and odd[:, 0, 1, 0].tolist() == [0, 1, 0]
    assert not odd[:, 1, 1, 1].any() and not even[:, 0, 0, 1, 1].any()


def test_graphs_of_neighbours():
    ring = load_game("graphical_polymatrix:players=10,neighbours=4")
    assert ring.neighbours[0].tolist() == [1, 2, 8, 9] and len(ring.matrices) == 40
    shuffled = load_game("graphical_polymatrix:players=50,neighbours=4,graph=random")
    assert {(j, i) for i, j in shuffled.matrices} == set(shuffled.matrices)
    assert shuffled.neighbours.shape == (50, 4) and (shuffled.neighbours[:, :2] >= 0).all()
    assert load_game("polymatrix:players=18").neighbours is None


def test_loads_and_named_resources():
    routes = [[["bridge"], {"ferry", "lane"}], [["bridge"], []]]
    game = games.routing_game(routes, [2, 3], {"bridge": [0, 1], "ferry": [4], "lane": [1], "unused": [9]})
    strategies = [[0.5, 0.5], [1, 0]]
    assert game.resources == ("bridge", "ferry", "lane", "unused")
    assert game.loads(strategies).tolist() == [4, 1, 1, 0]
    assert game.total_cost(strategies) == 2 * 5 + 3 * 4
    assert game.usage.most_loads.tolist() == [5, 2, 2, 0]
    assert game.usage.visible.tolist() == [[0, 1, 2], [0, -1, -1]]
    loads = np.zeros((2, 4))
    game.usage.of_actions(np.array([[0, 0], [1, 1]]), loads).execute()
    assert loads.tolist() == [[5, 0, 0, 0], [0, 2, 2, 0]]
    bar = load_game("el_farol:players=40")
    assert bar.usage.names == ("home", "bar") and bar.loads([[0.25, 0.75]] * 40).tolist() == [10, 30]


@pytest.mark.parametrize("kind", KINDS)
def test_a_game_is_a_value(kind):
    game, other = (kind(np.random.default_rng(seed), [3, 3, 3])[0] for seed in (0, 1))
    unused = pickle.dumps(game)
    game.payoff_vectors(np.eye(3)), game.payoffs, game.digest
    twin = pickle.loads(pickle.dumps(game))
    assert twin == game == game.renamed("x") != other and hash(twin) == hash(game)
    assert game != game.to_table() != game != game.normalized() != game.permuted(0, [1, 0, 2])
    assert len(pickle.dumps(game)) < len(unused) + 500
    assert not any(value.flags.writeable for value in twin._data() if value.ndim)
    with pytest.raises(AttributeError, match="immutable"):
        game.name = "y"


def test_threads_may_share_a_game():
    game = load_game("congestion:players=200")
    inputs = [random_strategies(np.random.default_rng(seed), game.num_actions) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(
            list(pool.map(game.payoff_vectors, inputs)), list(map(game.payoff_vectors, inputs))
        )


def test_a_crowd_is_shown_in_short_and_its_names_as_text():
    game = games.anonymous_game(
        ["<b>[red]", *map(str, range(999))], ["in", "out"], lambda a, n: n[a], name="bar"
    )
    assert repr(game) == "<AnonymousGame 'bar': 1,000 players with 2 actions>"
    console = Console(width=100)
    with console.capture() as captured:
        console.print(game)
    assert (
        "<b>[red]" in captured.get()
        and "1 to 1000" in captured.get()
        and "first 8 of 1,000" in captured.get()
    )
    assert "&lt;b&gt;" in game._repr_html_() and len(game._repr_html_()) < 2000


def test_making_a_game_does_not_import_numba():
    code = (
        "import sys; from ce_envs import games\n"
        "for name in games.list_games('many_player'): games.load_game(name)\n"
        "games.load_game('congestion:players=50').payoff_ranges\n"
        "assert not {'numba', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("strategies", "cause"),
    [
        ([[1, 0]] * 29, "expected 30 strategies"),
        ([[1, 0]] * 29 + [[1, 0, 0]], r"player 29 must have shape \(2,\)"),
        ([[1, 0]] * 29 + [[0.5, 0.6]], "player 29 must sum to 1"),
        ([[1, 0]] * 29 + [[1.5, -0.5]], "player 29 must hold finite, non-negative"),
        ([[np.nan, 1]] * 30, "player 0 must hold finite"),
        ([["1", "0"]] * 30, "player 0 must be real numbers"),
        ([1] * 30, "player 0 must have shape"),
    ],
)
def test_bad_strategies_are_named(strategies, cause):
    with pytest.raises(InputError, match=cause):
        load_game("el_farol:players=30").payoff_vectors(strategies)


@pytest.mark.parametrize(
    ("make", "arguments", "cause"),
    [
        (games.congestion_game, ([], [[1]]), "1 to 100,000 players"),
        (games.congestion_game, ([[]], [[1]]), r"routes\[0\] is empty"),
        (games.congestion_game, ([[0, 1]], [[1], [1]]), r"routes\[0\]\[0\] must be a list"),
        (games.congestion_game, ([[[0], [-1]]], [[1]]), r"routes\[0\]\[1\] has the unknown resource -1"),
        (games.congestion_game, ([[[True, False]]], [[1], [1]]), "unknown resource True"),
        (games.congestion_game, ([[[[0]]]], [[1]]), r"unknown resource \[0\]"),
        (games.congestion_game, ([[[0, 0]]], [[1]]), "lists a resource twice"),
        (games.congestion_game, ([[[0]]] * 3, [[1, 2]]), "from 1 to 3, but has 2"),
        (games.congestion_game, ([[[0]]], [[np.inf]]), r"costs\[0\] must be a list of finite numbers"),
        (games.congestion_game, ([[[0]]], [1]), r"costs\[0\] must be a list"),
        (games.congestion_game, ([[[0]]], [[1e300]]), "at most 1e"),
        (games.routing_game, ([[[0]]], [1, 2], [[1]]), "a demand for each of 1"),
        (games.routing_game, ([[[0]]], [-1], [[1]]), r"demands\[0\] is -1"),
        (games.routing_game, ([[[0]]], None, [[1]]), "demand"),
        (games.routing_game, ([[[0]]], [1e100], [[0, 0, 0, 1e-300]]), "too large to raise"),
        (games.polymatrix_game, ([2, 3], {(0, 1): np.ones((3, 2))}), r"must have shape \(2, 3\)"),
        (games.polymatrix_game, ([2, 2], {(1, 1): np.eye(2)}), r"different seats from 0 to 1, got \(1, 1\)"),
        (games.polymatrix_game, ([2, 2], {(0, 2): np.eye(2)}), "different seats"),
        (games.polymatrix_game, ([2, 2], {0: np.eye(2)}), "pair"),
        (
            games.polymatrix_game,
            ([1, 1], {(1, 0): [[np.nan]], (0, 1): [[1]]}),
            r"matrices\[1, 0\] must be finite",
        ),
        (games.polymatrix_game, ([2, 2], [np.eye(2)]), "must be a dict"),
        (games.polymatrix_game, ([2, 0], {}), "at least 1"),
        (games.anonymous_game, (3, 2, lambda a, n: np.nan), r"payoff\(0, \(3, 0\)\) must be a finite number"),
        (games.anonymous_game, (3, 2, lambda a, n: None), "got None"),
        (games.anonymous_game, (3, 2, [1, 2]), "must be a function"),
        (games.anonymous_game, (2.5, 2, max), "players must be an integer"),
    ],
)
def test_mistakes_are_named(make, arguments, cause):
    with pytest.raises(GameError, match=cause):
        make(*arguments)
