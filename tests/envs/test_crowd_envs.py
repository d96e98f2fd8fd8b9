"""Games without tables in every environment: what their observations hold, and that they scale."""

import copy
import tracemalloc
from functools import partial

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test

import ce_envs
from ce_envs import games

ID = "ce_envs/RepeatedGame-v0"
ROADS = "congestion:players=40,actions=5"


def test_a_thousand_players_pass_pettingzoos_test():
    env = ce_envs.parallel_env("el_farol:players=1000", max_cycles=4)
    parallel_api_test(ce_envs.RegretWrapper(env), num_cycles=6)
    assert env.observation_space("player_999").shape == (7,)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_crowd_can_take_turns():
    api_test(ce_envs.env("el_farol:players=40", max_cycles=2), num_cycles=3)


@pytest.mark.parametrize("mode", ["discrete", "mixed", "sampled"])
def test_a_seat_sees_the_loads_on_its_own_roads(mode):
    routes = [[[0], [1, 3]], [[1], [2]], [[0, 1], [3], [2]]]
    game = games.routing_game(routes, [1, 2, 4], [[0, 1]] * 4)
    env = ce_envs.parallel_env(game, action_mode=mode, feedback="actions", history=2)
    env.reset(seed=0)
    for profile in (0, 1, 2), (1, 0, 0):
        moves = [a if mode == "discrete" else np.eye(n)[a] for a, n in zip(profile, (2, 2, 3), strict=True)]
        observations, rewards, *_ = env.step(dict(zip(env.agents, moves, strict=True)))
    assert list(rewards.values()) == [-8, -7, -11]
    # The roads bear 4, 7, 0 and 1 of at most 5, 7, 6 and 5; and a round earlier 1, 0, 6 and 0.
    now, before = observations["player_0"].reshape(2, -1)
    np.testing.assert_allclose(np.delete(now, 2), [0, 1, 4 / 5, 1, 1 / 5, 0])
    np.testing.assert_allclose(np.delete(before, 2), [1, 0, 1 / 5, 0, 0, 0])
    np.testing.assert_allclose(observations["player_1"][3:7], [1, 0, 0, 0])


def test_a_seat_sees_its_neighbours_moves():
    env = ce_envs.vector_env("graphical_polymatrix:players=40", 2, feedback="actions")
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(3, size=(2, 40))
    seen = env.step(actions)[0][:, 7, 4:]
    np.testing.assert_array_equal(seen, np.eye(3)[actions[:, [6, 8]]].reshape(2, 6))


def test_payoffs_stay_apart_in_observations_however_far_the_worst_case():
    roads = [[0, 0, 0, 0, 0, 0, 0, 0, 1 + road / 4] for road in range(5)]
    game = games.routing_game([[[road] for road in range(5)]] * 40, np.ones(40), roads)
    env = ce_envs.vector_env(game, 2)
    env.reset(seed=0)
    observations, rewards, *_, infos = env.step(np.array([np.arange(40) % 5, np.full(40, 4)]))
    payoffs, seen = infos["payoffs"][0, 0], observations[0, 0, :5]
    assert np.ptp(payoffs) < 1e-4 * np.ptp(game.payoff_ranges[0])
    assert np.ptp(seen) > 0.3 and seen.argsort().tolist() == payoffs.argsort().tolist()
    assert observations[0, 0, 10] == seen[0]
    assert rewards[1, 0] == game.payoff_ranges[0, 0] and observations[1, 0, 10] == 0


def run(env, steps=25):
    results = [env.reset(seed=0)]
    env.action_space.seed(0)
    return results + [env.step(env.action_space.sample()) for _ in range(steps)]


def test_copies_with_their_own_games_and_opponents_play_as_they_would_alone():
    opponents = ce_envs.Population(["bm_omwu:initial=random", "exp3", "omwu", "tit_for_tat"])
    settings = {"game": ce_envs.RandomGames([ROADS]), "opponents": opponents, "continuation": 0.8, "seat": 5}
    native, looped = (gymnasium.make_vec(ID, 3, mode, **settings) for mode in (None, "sync"))
    np.testing.assert_equal(run(native), run(looped))
    twin, moves = copy.deepcopy(native), np.arange(3)
    np.testing.assert_equal(*([env.step(moves) for _ in range(8)] for env in (native, twin)))


@pytest.mark.parametrize("mode", ["discrete", "mixed"])
def test_an_episode_equals_that_on_the_table(mode):
    game = ce_envs.load_game("congestion:players=4,actions=5,table=false")
    envs = [gymnasium.make(ID, game=each, action_mode=mode).unwrapped for each in (game, game.to_table())]
    ours, theirs = ([step[1] for step in run(env)[1:]] for env in envs)
    np.testing.assert_allclose(ours, theirs, atol=1e-9)
    ours, theirs = (env.report() for env in envs)
    np.testing.assert_allclose(ours.swap_regret, theirs.swap_regret, atol=1e-9)
    np.testing.assert_allclose(ours.loads, np.sum(theirs.mean_strategies, axis=0))


def test_lanes_of_tables_keep_their_own_default_scales():
    payoffs = ce_envs.load_game("random:actions=5x6").payoffs
    tables = [ce_envs.Game(payoffs, default_scale=scale) for scale in ("range", "observed")]
    make = partial(gymnasium.make_vec, ID, action_mode="mixed")
    returns = []
    for env in make(2, game=tables), *(make(1, game=table) for table in tables):
        env.reset(seed=0)
        for _ in range(9):
            env.step(np.ones(env.action_space.shape))
        returns += [env.report(copy).returns[1] for copy in range(env.num_envs)]
    assert returns[:2] == returns[2:] and returns[0] != returns[1]


def test_a_game_that_does_not_fit_the_observations_is_refused():
    env = ce_envs.parallel_env("el_farol:table=false")
    with pytest.raises(ValueError, match="room for 2 loads, but the new game is a table"):
        env.reset(options={"game": "el_farol"})


def test_a_crowd_renders():
    text, picture = (ce_envs.parallel_env(ROADS, render_mode=mode) for mode in ("ansi", "rgb_array"))
    for env in text, picture:
        env.reset(seed=0)
        env.step(dict.fromkeys(env.agents, 3))
    assert "3: 40" in text.render() and len(text.render().splitlines()) == 10
    assert picture.render().std() > 10


@pytest.mark.parametrize(
    "job",
    [
        lambda game: ce_envs.play(game, "omwu", 2).agents,
        lambda game: ce_envs.RegretWrapper(ce_envs.parallel_env(game, pad_to=3)).reset(),
        lambda game: gymnasium.make(ID, game=game).reset(),
    ],
)
def test_memory_is_linear_in_the_players(job):
    peaks = []
    job("public_goods:players=50")  # Compiling takes memory too.
    for players in 100, 500:
        game = ce_envs.load_game("public_goods", players=players)
        tracemalloc.start()
        job(game)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 5.5 * peaks[0]


def test_padding_makes_room_for_the_loads_of_games_that_a_function_draws():
    def draw(generator):
        roads = generator.integers(2, 5)
        return games.routing_game([[[0], list(range(1, roads))]] * 3, np.ones(3), [[0, 1]] * roads)

    env, seen = ce_envs.parallel_env(ce_envs.RandomGames(draw), pad_to=4), set()
    for seed in range(8):
        env.reset(seed=seed)
        seen.add(env.step(dict.fromkeys(env.agents, 1))[1]["player_0"])
    assert seen == {-3, -6, -9}
