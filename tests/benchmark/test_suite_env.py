"""`ce_envs/Suite-v0` deals what a suite scores, and plays it as `play` does."""

from collections import Counter

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3.common.env_checker import check_env

import ce_envs
from ce_envs.benchmark.run import runs_of
from ce_envs.benchmark.suite_env import SuiteTasks
from ce_envs.engine.seeding import first_key
from ce_envs.games.changing import as_played
from ce_envs.games.shuffling import normalised_and_shuffled
from ce_envs.sb3 import SuiteVecEnv

ID = "ce_envs/Suite-v0"


def weights(observation):
    return 1.5 + np.sin(np.arange(1, 13) * (1 + observation @ np.arange(len(observation))))


class Padder:
    """Plays `weights` in `play`, on observations that it pads as the manual describes."""

    def __init__(self, seat):
        self.seat, self.seen = seat, []
        self.padded = np.zeros({"bandit": 13, "actions": 49, "full": 61}[seat.feedback], np.float32)

    def act(self, observation):
        self.seen.append(self.padded.copy())
        own = weights(self.padded)[: self.seat.num_actions]
        return own / own.sum()

    def observe(self, feedback):
        n, hot = self.seat.num_actions, np.eye(12)
        others = [hot[a] for seat, a in enumerate(feedback.actions or ()) if seat != self.seat.index]
        payoffs = [] if feedback.payoffs is None else np.pad(feedback.payoffs, (0, 12 - n))
        entries = np.concatenate([payoffs, hot[feedback.action], [feedback.reward], *others])
        self.padded[: len(entries)] = entries


@pytest.mark.parametrize("track", ["bandit", "actions", "full"])
def test_an_agent_sees_and_regrets_in_training_what_it_does_in_play(track):
    copies, rounds = 24, 30
    envs = gymnasium.make_vec(
        ID, copies, suite="quick", track=track, action_mode="sampled", reward="regret", max_cycles=rounds
    )
    seen, returns = [envs.reset(seed=5)[0]], 0
    for _ in range(rounds):
        observations, rewards, *_ = envs.step(np.array([weights(row) for row in seen[-1]]))
        seen, returns = [*seen, observations], returns + rewards
    tasks = SuiteTasks(ce_envs.get_suite("quick")).draw(np.array([first_key(5 + i) for i in range(copies)]))
    assert len({(task.setting.seat, task.game.num_players) for task in tasks}) > 2
    for copy, (game, opponents, (seat, *_), _) in enumerate(tasks):
        seats = range(game.num_players)
        report = ce_envs.play(
            game,
            [opponents.get(each, Padder) for each in seats],
            rounds,
            [track if each == seat else "full" for each in seats],
            seed=5 + copy,
            coin_rewards=[track == "bandit" and each == seat for each in seats],
        )
        assert envs.last_reports[copy].game == game
        np.testing.assert_allclose(np.array(seen)[:-1, copy], report.agents[seat].seen, atol=1e-6)
        np.testing.assert_allclose(envs.last_reports[copy].swap_regret, report.swap_regret, atol=1e-5)
        assert returns[copy] == pytest.approx(-report.swap_regret[seat], abs=1e-5)


def test_every_scored_scenario_is_dealt_evenly_and_no_published_run():
    suite = ce_envs.get_suite("quick")
    tasks = SuiteTasks(suite).draw(np.arange(2700))
    dealt = Counter(id(task.opponents) for task in tasks)
    assert len(dealt) == sum(scenario.scored for scenario in suite.scenarios) == 27
    assert 60 < min(dealt.values()) <= max(dealt.values()) < 140
    assert all(task.game.payoff_ranges.tolist() == [[0, 1]] * task.game.num_players for task in tasks)
    tables = {np.sort(task.game.payoffs, axis=None).tobytes() for task in tasks}
    published = [run.match("uniform", "full").played_game() for run in runs_of(suite).values()]
    assert len(tables) == 2700
    assert not tables & {np.sort(game.payoffs, axis=None).tobytes() for game in published}
    orders = Counter(tuple(task.labels) for task in tasks if len(task.labels) == 3)
    assert len(orders) == 6


def test_all_suites_are_padded_as_standard_is():
    shapes = [scenario.num_actions for scenario in ce_envs.get_suite("standard").scenarios]
    players, actions = max(map(len, shapes)), max(map(max, shapes))
    for suite in "tune", "quick", "standard":
        env = gymnasium.make(ID, suite=suite, track="actions")
        assert env.observation_space.shape == (1 + players * actions,)
        assert env.action_space.n == actions
        assert env.unwrapped.max_cycles == ce_envs.get_suite(suite).rounds
    assert gymnasium.make(ID, suite="long").action_space.n == 30


class Copycat:
    def __init__(self, seat):
        self.move = 0

    def act(self, observation):
        return self.move

    def observe(self, feedback):
        self.move = feedback.actions[1]


@pytest.mark.parametrize("opponent", ["tit_for_tat", Copycat])
def test_opponents_in_a_users_suite_see_the_games_own_actions(opponent):
    """Whichever action the shuffle has made of defecting, tit-for-tat answers it by defecting."""
    scenario = ce_envs.Scenario("one", "prisoners_dilemma", "reactive", opponent, seat=1, scored=True)
    envs = gymnasium.make_vec(ID, 12, suite=ce_envs.Suite("mine", [scenario], rounds=3), track="actions")
    envs.reset(seed=0)
    for _ in range(2):
        observations = envs.step(np.zeros(12, int))[0]
    names = [envs.report(copy).game.actions for copy in range(12)]
    answers = [theirs[row[13:15].argmax()] for (theirs, _), row in zip(names, observations, strict=True)]
    assert answers == [own[0] for _, own in names]
    assert len(set(answers)) == 2


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_stable_baselines_forms():
    check_env(gymnasium.make(ID, track="bandit", action_mode="sampled", reward="regret").unwrapped)
    native, usual = SuiteVecEnv("tune", 6, max_cycles=2), gymnasium.make_vec(ID, 6, max_cycles=2)
    native.seed(3), native.reset(), usual.reset(seed=3)
    for _ in range(2):
        np.testing.assert_allclose(native.step(np.ones(6, int))[1], usual.step(np.ones(6, int))[1], rtol=1e-6)
    masks = usual.step(np.ones(6, int))[4]["action_mask"]
    np.testing.assert_array_equal(native.env_method("action_masks"), masks)
    np.testing.assert_array_equal([info["action_mask"] for info in native.reset_infos], masks)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"track": "bandits"}, "did you mean 'bandit'"), ({"game": "chicken"}, "unknown option of Suite-v0")],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ce_envs.InputError, match=message):
        gymnasium.make(ID, **options)
    with pytest.raises(ce_envs.InputError, match="a reset cannot change"):
        gymnasium.make(ID).reset(options={"game": "chicken"})


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(0, 2**32))
def test_shuffling_many_games_at_once_is_shuffling_each(shape, seed):
    random = np.random.default_rng(seed)
    games = [ce_envs.Game(random.integers(-1, 2, (len(shape), *shape))) for _ in range(3)]
    orders = {seat: random.random((3, n)).argsort() for seat, n in enumerate(shape) if random.random() < 0.7}
    for index, game in enumerate(normalised_and_shuffled(games, orders)):
        expected = as_played(games[index], True, {seat: rows[index] for seat, rows in orders.items()})
        assert game == expected
        np.testing.assert_array_equal(game.payoff_ranges, ce_envs.Game(game.payoffs).payoff_ranges)
