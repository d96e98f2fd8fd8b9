"""`LearnerPolicy` is told what `play` would tell its agent, or refuses."""

import threading

import gymnasium
import numpy as np
import pytest
import supersuit
from gymnasium import wrappers
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecMonitor, VecNormalize

import ce_envs
from ce_envs import InputError
from ce_envs.sb3 import LearnerPolicy, SeatVecEnv, SelfPlayVecEnv

ID = "ce_envs/RepeatedGame-v0"
ROCK = {"game": "rock_paper_scissors", "opponents": "constant", "max_cycles": 20}
MIXED = {"game": "random:actions=3x4", "opponents": "sequence", "max_cycles": 40, "action_mode": "mixed"}


def native(**options):
    return VecMonitor(SeatVecEnv(num_envs=2, **{**MIXED, **options}))


def single(**options):
    return Monitor(gymnasium.make(ID, **{**MIXED, **options}))


def mean_return(agent, env):
    return evaluate_policy(LearnerPolicy(agent, env, seed=0), env, 4)[0]


@pytest.mark.parametrize("mode", ["discrete", "mixed"])
def test_evaluate_policy_runs_the_reference_learners(mode):
    for env in (
        VecMonitor(SeatVecEnv(num_envs=2, action_mode=mode, **ROCK)),
        Monitor(gymnasium.make(ID, action_mode=mode, **ROCK)),
    ):
        returns, _ = evaluate_policy(
            LearnerPolicy("sl_omwu", env, seed=0), env, 20, return_episode_rewards=True
        )
        expected = ce_envs.play("rock_paper_scissors", ["sl_omwu", "constant"], 20).returns[0]
        assert np.mean(returns) == pytest.approx(expected, abs=1e-4 if mode == "mixed" else 0.8)
    with pytest.raises(ValueError, match="'full' feedback"):
        LearnerPolicy("sl_omwu", SeatVecEnv("chicken", feedback="bandit"))


@pytest.mark.parametrize(
    "make",
    [
        lambda: VecFrameStack(native(), 4),
        lambda: VecNormalize(native(), clip_obs=0.5),
        lambda: VecFrameStack(VecNormalize(native()), 3),
        lambda: VecNormalize(VecFrameStack(native(history=2), 3)),
        lambda: VecFrameStack(native(history=0), 3),
        lambda: wrappers.FrameStackObservation(single(), 3),
        lambda: wrappers.FlattenObservation(wrappers.FrameStackObservation(single(), 3, padding_type="zero")),
    ],
)
def test_wrappers_do_not_change_what_the_learner_earns(make):
    expected = ce_envs.play(MIXED["game"], ["sl_omwu", "sequence"], 40).returns[0]
    assert mean_return("sl_omwu", make()) == pytest.approx(expected, abs=1e-3)


def test_stacked_observations_can_be_given_one_at_a_time():
    env = wrappers.FrameStackObservation(single(), 3)
    policy, expected = LearnerPolicy("omwu", env), ce_envs.play(MIXED["game"], ["omwu", "sequence"], 40)
    for _ in range(2):  # Without `episode_start`, an empty history marks the new episode.
        observation, _ = env.reset()
        for _ in range(40):
            observation, *_ = env.step(policy.predict(observation)[0])
        assert env.unwrapped.report().returns[0] == pytest.approx(expected.returns[0], abs=1e-3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: wrappers.NormalizeObservation(single()), "NormalizeObservation"),
        (lambda: wrappers.TransformObservation(single(), np.flip, None), "TransformObservation"),
        (lambda: DummyVecEnv([lambda: wrappers.DelayObservation(single(), 1)]), "DelayObservation"),
        (lambda: wrappers.RescaleAction(single(), -1.0, 1.0), "RescaleAction"),
        (lambda: SelfPlayVecEnv("chicken"), "one seat"),
        (lambda: SeatVecEnv("el_farol:table=false"), "game without a table"),
        (lambda: ce_envs.parallel_env("chicken"), "Gymnasium environment or a VecEnv"),
        (lambda: gymnasium.make("CartPole-v1"), "not ce_envs's own"),
        (
            lambda: supersuit.concat_vec_envs_v1(
                supersuit.pettingzoo_env_to_vec_env_v1(ce_envs.parallel_env("chicken")),
                1,
                base_class="stable_baselines3",
            ),
            "one seat",
        ),
    ],
)
def test_what_cannot_be_read_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        LearnerPolicy("sl_omwu", make())


@pytest.mark.parametrize(
    ("given", "played"),
    [
        (native, lambda: VecFrameStack(native(), 2)),
        (native, lambda: VecNormalize(native())),
        (lambda: VecNormalize(native()), native),
    ],
)
def test_playing_under_other_wrappers_than_those_given_is_refused(given, played):
    env = given()
    env.reset()
    with pytest.raises(InputError, match=r"wrappers|VecNormalize"):
        evaluate_policy(LearnerPolicy("sl_omwu", env), played(), 2)


class Recorder:
    def __init__(self, seat, told):
        self.seat, self.told = seat, told
        told.append([*seat.payoff_range, *seat.action_counts, seat.index, seat.rounds])

    def act(self, observation):
        return len(self.told) % self.seat.num_actions

    def observe(self, feedback):
        self.told.append([feedback.action, feedback.reward, *feedback.payoffs, *feedback.actions])


@pytest.mark.parametrize("seat", [0, 1, 2])
def test_the_agent_is_told_what_play_tells_it(seat):
    game = ce_envs.Game(np.random.default_rng(0).uniform(-5, 20, (3, 2, 3, 4)))
    ours, theirs, lineup = [], [], ["sequence"] * 3
    env = VecFrameStack(VecMonitor(SeatVecEnv(game, 1, "sequence", seat, 12, history=2)), 2)
    evaluate_policy(LearnerPolicy(lambda seat: Recorder(seat, ours), env), env, 1)
    lineup[seat] = lambda seat: Recorder(seat, theirs)
    ce_envs.play(game, lineup, 12)
    np.testing.assert_allclose(np.concatenate(ours), np.concatenate(theirs[:-1]), atol=1e-5)


def test_agents_that_need_the_others_actions_get_them_or_are_refused():
    options = {"game": "prisoners_dilemma", "seat": 1, "action_mode": "discrete"}
    expected = ce_envs.play("prisoners_dilemma", ["sequence", "tit_for_tat"], 40).returns[1]
    assert mean_return("tit_for_tat", native(**options)) == pytest.approx(expected)
    for hidden in {"history": 0}, {"action_mode": "mixed"}:
        for agent in "tit_for_tat", "bm_table", "q_learning:memory=1":
            with pytest.raises(InputError, match="without the others' actions"):
                mean_return(agent, native(**{**options, **hidden}))


@pytest.mark.parametrize("mode", ["discrete", "mixed"])
def test_the_agent_reads_the_signal(mode):
    options = {"opponents": "obedient", "signal": np.eye(3) / 3, "action_mode": mode}
    env = VecFrameStack(native(game=ce_envs.Game([np.eye(3)] * 2), **options), 2)
    assert mean_return("obedient", env) == 40
    assert mean_return("per_signal", env) > 1.5 * mean_return("sl_omwu", env)


def test_training_loops_end_with_their_episodes():
    def train(env, seat):
        while True:
            env.step(1)

    env = VecMonitor(SeatVecEnv(num_envs=2, **ROCK))
    policy, before = LearnerPolicy(ce_envs.TrainingLoop(train), env), threading.active_count()
    assert evaluate_policy(policy, env, 6) == (20, 0)
    assert threading.active_count() == before + 2
    policy.close()
    assert threading.active_count() == before


def test_padding_is_refused():
    with pytest.raises(InputError, match="pad_to"):
        LearnerPolicy("omwu", SeatVecEnv("chicken", 1, pad_to=3))


def test_in_sampled_mode_and_changing_games_the_agent_is_told_each_episodes_draws_and_units():
    told = []

    class Noting:
        def __init__(self, seat):
            pass

        def act(self, observation):
            return np.full(3, 1 / 3)

        def observe(self, feedback):
            told.append((feedback.action, feedback.reward))

    games = ce_envs.RandomGames(lambda generator: generator.normal(size=(2, 3, 3)))
    env = SeatVecEnv(games, 1, "sequence", max_cycles=3, action_mode="sampled")
    policy, observation, happened = LearnerPolicy(Noting, env), env.reset(), []
    for _ in range(9):
        observation, (reward,), (done,), (info,) = env.step(policy.predict(observation)[0])
        happened += [] if done else [(info["action"], reward)]
    np.testing.assert_allclose(told, happened, atol=1e-5)
