"""Training on many games: RandomGames, lists, sampled actions, regret as the reward, lasting opponents."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test

import ce_envs
from ce_envs import InputError, RandomGames
from ce_envs.games import game_info, list_games

ID = "ce_envs/RepeatedGame-v0"
SIZES = RandomGames(["random:actions=4", "covariant:actions=5x4,correlation=-0.7", "zero_sum:actions=4x6"])


def policy(observation, n):
    """Probabilities that depend on all of an observation."""
    weights = 1.5 + np.sin(np.arange(1, n + 1) * (1 + observation @ np.arange(len(observation))))
    return weights / weights.sum()


def episode(env, seed=None, **options):
    """Every observation, reward and info of one episode of `policy`."""
    observation, info = env.reset(seed=seed, options=options or None)
    steps, over = [(observation, 0.0, info)], False
    while not over:
        discrete = isinstance(env.action_space, gymnasium.spaces.Discrete)
        weights = policy(observation, env.action_space.n if discrete else env.action_space.shape[0])
        observation, reward, terminated, truncated, info = env.step(weights.argmax() if discrete else weights)
        steps.append((observation, reward, info))
        over = terminated or truncated
    return steps


class Recorder:
    def __init__(self, seat):
        self.n, self.seen, self.feedback = seat.num_actions, [], []

    def act(self, observation):
        self.seen.append(observation)
        return policy(observation, self.n)

    def observe(self, feedback):
        self.feedback.append(feedback)


def test_random_games_are_new_in_each_episode_and_follow_from_the_seed():
    def games(seed):
        envs = gymnasium.make_vec(ID, 3, game=RandomGames("random:actions=4"), max_cycles=1)
        envs.reset(seed=seed)
        seen = []
        for _ in range(3):
            envs.step(np.zeros(3, int))
            seen += [report.game for report in envs.last_reports]
            envs.step(np.zeros(3, int))
        return seen

    first = games(0)
    assert len(set(first)) == 9
    assert first == games(0)
    assert not set(first) & set(games(10))
    assert all(ce_envs.load_game(game.name) == game for game in first)


def test_random_games_choose_by_weight_and_leave_seeded_games_alone():
    games = RandomGames(["chicken", "random:actions=2,seed=5", "stag_hunt"], weights=[0.75, 0.25, 0])
    names = [games.draw(seed).name for seed in range(400)]
    assert set(names) == {"chicken", "random:actions=2,seed=5"}
    assert names.count("chicken") == pytest.approx(300, abs=25)


def test_a_family_is_drawn_anew_however_its_name_is_spaced():
    games = RandomGames([" random : actions = 2"])
    assert games.draw(1) == ce_envs.load_game("random:actions=2,seed=1") != games.draw(2)


@pytest.mark.parametrize("family", [name for name in list_games() if "seed" in game_info(name).parameters])
def test_games_drawn_together_are_those_that_their_names_load(family):
    seeds = range(1, 9)
    drawn = RandomGames([family, "random:actions=2x3x4"]).draw_all(seeds)
    assert {game.name.partition(":")[0] for game in drawn} == {family, "random"}
    for seed, game in zip(seeds, drawn, strict=True):
        assert f"seed={seed}" in game.name and game == ce_envs.load_game(game.name)
        assert not game.payoffs.flags.writeable
    # Suite-v0 shuffles the names of a family's games all at once.
    assert len({game.actions for game in drawn}) == 2


def test_a_function_may_give_any_shape_that_fits_the_padding():
    games = RandomGames(lambda random: random.random((2, *random.integers(4, 6, size=2))))
    env = gymnasium.make(ID, game=games, pad_to=5, max_cycles=2, opponents="omwu")
    shapes = set()
    for seed in range(20):
        mask = episode(env, seed)[-1][2]["action_mask"]
        shapes.add(shape := env.unwrapped.report().game.num_actions)
        assert mask.tolist() == [k < shape[0] for k in range(5)] == env.unwrapped.action_masks().tolist()
    assert len(shapes) == 4


@pytest.mark.parametrize("feedback", ["bandit", "actions", "full"])
def test_sampled_mode_is_how_play_treats_an_agent(feedback):
    """The adversary sees the strategy, and the same draws give the same observations and regret."""
    game, options = "random:actions=4x5,seed=3", {"history": 2, "coin_rewards": True}
    env = gymnasium.make(
        ID,
        game=game,
        opponents="regret_maximiser",
        action_mode="sampled",
        feedback=feedback,
        max_cycles=40,
        **options,
    )
    steps = episode(env, seed=7)
    report = ce_envs.play(game, [Recorder, "regret_maximiser"], 40, [feedback, "full"], seed=7, **options)
    agent = report.agents[0]
    np.testing.assert_array_equal([step[0] for step in steps[:-1]], agent.seen)
    assert [(step[2]["action"], step[1]) for step in steps[1:]] == [each[:2] for each in agent.feedback]
    assert steps[-1][2]["swap_regret"] == pytest.approx(report.swap_regret[0], abs=1e-12)
    assert env.unwrapped.report().basis == "strategies"


@pytest.mark.parametrize("mode", ["discrete", "mixed", "sampled"])
@pytest.mark.parametrize("game", ["random:actions=4x5,seed=1", SIZES])
def test_regret_as_reward_sums_to_minus_the_regret_and_reaches_no_observation(mode, game):
    options = {"game": game, "action_mode": mode, "pad_to": 6, "max_cycles": 30, "feedback": "bandit"}
    usual = episode(gymnasium.make(ID, **options), 1)
    env = gymnasium.make(ID, reward="regret", **options)
    episode(env, 0)
    steps = episode(env, 1)
    np.testing.assert_array_equal([step[0] for step in steps], [step[0] for step in usual])
    regrets = [step[2]["swap_regret"] for step in usual]
    np.testing.assert_allclose([step[1] for step in steps[1:]], -np.diff(regrets), atol=1e-12)
    assert regrets[-1] > 0


@pytest.mark.parametrize("mode", ["discrete", "mixed", "sampled"])
def test_mixed_sizes_play_as_each_game_would_alone(mode):
    options = {"action_mode": mode, "pad_to": 6, "max_cycles": 12, "seat": 1, "history": 2, "noise": 0.1}
    options["opponents"] = ce_envs.Population(["sl_omwu", "switching", "payoff_minimiser", Recorder])
    env = gymnasium.make(ID, game=SIZES, **options)
    for seed in range(8):
        steps = episode(env, seed)
        alone = episode(gymnasium.make(ID, game=env.unwrapped.game, **options), seed)
        np.testing.assert_equal(steps, alone)


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 2**31), st.sampled_from([1.0, 0.8]), st.sampled_from([1, 3]), st.booleans())
@example(0, 0.8, 3, False)
@example(0, 0.8, 3, True)
def test_each_copy_plays_as_a_single_environment(seed, continuation, trial, python_opponents):
    """With staggered ends too, where the step that resets one copy must not teach its opponents."""
    opponents = ce_envs.Population(["omwu", "regret_maximiser", *[Counter] * python_opponents])
    options = {"game": SIZES, "pad_to": 6, "opponents": opponents, "opponent_episodes": trial}
    options |= {"action_mode": "sampled", "continuation": continuation, "max_cycles": 6}
    together = gymnasium.make_vec(ID, 10, **options)
    apart = gymnasium.make_vec(ID, 10, vectorization_mode="sync", **options)
    ours, theirs = together.reset(seed=seed), apart.reset(seed=seed)
    for _ in range(40):
        np.testing.assert_allclose(ours[0], theirs[0], atol=1e-6)
        for name in "swap_regret", "action", "action_mask":
            np.testing.assert_allclose(ours[-1][name], theirs[-1][name], atol=1e-9)
        actions = np.array([policy(row, 6) for row in theirs[0]])
        ours, theirs = together.step(actions), apart.step(actions)
        np.testing.assert_allclose(ours[1:4], theirs[1:4], atol=1e-9)


class Counter:
    """Goes through its actions, one for each round that it has been told of."""

    def __init__(self, seat):
        self.seat, self.rounds = seat, 0

    def act(self, observation):
        return self.rounds % self.seat.num_actions

    def observe(self, feedback):
        self.rounds += 1


def test_opponents_learn_through_their_episodes_and_are_then_replaced():
    options = {"game": "random:actions=4", "action_mode": "mixed", "history": 0, "feedback": "bandit"}
    env = gymnasium.make(ID, max_cycles=5, opponent_episodes=3, **options)
    rewards = [[step[1] for step in episode(env, seed)[1:]] for seed in (0, None, None, None, 0, 0)]
    whole = [step[1] for step in episode(gymnasium.make(ID, max_cycles=15, **options), 0)[1:]]
    assert rewards == [whole[:5], whole[5:10], whole[10:], whole[:5], whole[:5], whole[:5]]
    assert whole[:5] != whole[5:10]


def test_a_random_game_lasts_as_long_as_its_opponents():
    made = []
    opponent = lambda seat: made.append(seat.rounds) or Counter(seat)  # noqa: E731
    env = gymnasium.make(ID, game=SIZES, pad_to=6, opponents=opponent, max_cycles=2, opponent_episodes=2)
    games = []
    for seed in 0, None, None, None:
        env.reset(seed=seed)  # A reset after no round does not count.
        episode(env)
        games.append(env.unwrapped.game)
    assert games[0] == games[1] != games[2] == games[3]
    assert made == [4, 4]


def test_a_list_has_a_game_for_each_copy_also_against_opponents():
    names = ["random:actions=4", "zero_sum:actions=5x4", "random:actions=4x4x4"]
    envs = gymnasium.make_vec(ID, 3, game=names, pad_to=5, opponents="omwu")
    _, infos = envs.reset(seed=0)
    assert infos["action_mask"].sum(axis=1).tolist() == [4, 5, 4]
    envs.step(np.full(3, 4))
    assert [envs.report(copy).game for copy in range(3)] == list(map(ce_envs.load_game, names))
    marked = np.array([False, True, False])
    envs.reset(options={"game": "random:actions=4,seed=9", "reset_mask": marked})
    assert envs.action_masks().sum(axis=1).tolist() == [4, 4, 4]
    assert [envs.report(copy).rounds for copy in range(3)] == [1, 0, 1]


@pytest.mark.parametrize("game", [RandomGames(["random:actions=4"]), ["chicken", "stag_hunt"]])
def test_steps_are_never_looked_up_in_an_earlier_game(game):
    env = ce_envs.parallel_env(game, max_cycles=3)
    for seed in range(6):
        env.reset(seed=seed)
        while env.agents:
            rewards = env.step({"player_0": 1, "player_1": 0})[1]
            assert list(rewards.values()) == env.game.payoffs[:, 1, 0].tolist()
    envs = ce_envs.vector_env(RandomGames(game) if isinstance(game, list) else game, 1, max_cycles=1)
    envs.reset(seed=0)
    for _ in range(6):
        assert envs.step([[1, 0]])[1].tolist() == [envs.game.payoffs[:, 1, 0].tolist()]
        envs.step([[0, 0]])


@pytest.mark.parametrize("mode", ["discrete", "mixed", "sampled"])
def test_every_seat_from_outside_gives_what_the_game_alone_gives(mode):
    options = {"action_mode": mode, "pad_to": 6, "reward": "regret", "max_cycles": 5}
    env, envs = ce_envs.parallel_env(SIZES, **options), ce_envs.vector_env(SIZES, 4, **options)
    envs.reset(seed=0)
    moves = envs.action_space.sample()
    steps = [envs.step(moves) for _ in range(5)]
    for copy in range(4):
        env.reset(seed=copy)
        alone = ce_envs.parallel_env(env.game, **options)
        alone.reset(seed=copy)
        for observations, rewards, *_ in steps:
            actions = dict(zip(env.possible_agents, moves[copy], strict=True))
            np.testing.assert_equal(step := env.step(actions), alone.step(actions))
            np.testing.assert_allclose(list(step[0].values()), observations[copy], atol=1e-6)
            np.testing.assert_allclose(list(step[1].values()), rewards[copy], atol=1e-9)
        assert env.state().sum() == pytest.approx(2)


def test_a_pickled_environment_finishes_its_episode_alike():
    envs = gymnasium.make_vec(ID, 9, game=SIZES, pad_to=6, action_mode="sampled", max_cycles=4)
    envs.reset(seed=0)
    moves = envs.action_space.sample()
    envs.step(moves)
    twin = pickle.loads(pickle.dumps(envs))
    for _ in range(8):
        np.testing.assert_equal(twin.step(moves), envs.step(moves))


def test_a_refused_move_changes_nothing():
    envs, twin = (gymnasium.make_vec(ID, 2, game=SIZES, pad_to=6, opponents=Counter) for _ in range(2))
    envs.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(InputError, match="from 0 to 5, got 6"):
        envs.step(np.array([0, 6]))
    np.testing.assert_equal(envs.step(np.array([1, 5])), twin.step(np.array([1, 5])))


@pytest.mark.parametrize("mode", ["discrete", "sampled"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_checkers_pass(mode):
    options = {"game": SIZES, "pad_to": 6, "action_mode": mode, "reward": "regret", "max_cycles": 8}
    check_env(gymnasium.make(ID, opponent_episodes=2, **options).unwrapped, skip_render_check=True)
    check_env(gymnasium.make("ce_envs/Suite-v0", action_mode=mode).unwrapped, skip_render_check=True)
    parallel_api_test(ce_envs.RegretWrapper(ce_envs.parallel_env(**options), phi="external"), 20)
    parallel_seed_test(lambda: ce_envs.parallel_env(**options), 20)
    api_test(ce_envs.env(**options), 20)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gymnasium.make(ID, game=SIZES), "one shape.*pad_to"),
        (lambda: gymnasium.make(ID, game=SIZES, pad_to=5), "pad_to must be an integer of at least 6"),
        (lambda: gymnasium.make(ID, game=SIZES, pad_to=6, signal=np.eye(4) / 4), "a signal"),
        (lambda: gymnasium.make_vec(ID, 3, game=["chicken", "stag_hunt"]), r"RandomGames\(games\)"),
        (lambda: gymnasium.make_vec(ID, 2, game=[SIZES, SIZES]), "cannot hold RandomGames"),
        (lambda: gymnasium.make(ID, reward="regrets"), "did you mean 'regret'"),
        (lambda: gymnasium.make(ID, opponent_episodes=0), "opponent_episodes must be"),
        (lambda: ce_envs.vector_env("chicken", opponent_episodes=2), "every seat is yours"),
        (lambda: ce_envs.parallel_env(["chicken", "random:actions=2x2x2"], pad_to=2), "must have 3 players"),
        (lambda: ce_envs.play(SIZES, "omwu", 1), r"games.draw\(seed\)"),
        (lambda: gymnasium.make(ID, game=["el_farol:players=50", "chicken"]), "must have one shape"),
        (lambda: RandomGames([]), "at least one game"),
        (lambda: RandomGames(["chiken"]), "did you mean 'chicken'"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
