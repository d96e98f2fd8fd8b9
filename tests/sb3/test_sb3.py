"""Real Stable-Baselines3 models, as agents and on our environments."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor

import ce_envs
from ce_envs.sb3 import (
    ModelAgent,
    SeatVecEnv,
    SelfPlayVecEnv,
    action_probabilities,
)

ID = "ce_envs:ce_envs/RepeatedGame-v0"
ROCK = {"game": "rock_paper_scissors", "opponents": "constant", "max_cycles": 20}
QUICK = {"learning_rate": 0.01, "gamma": 0.0, "seed": 0}


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        (PPO, {"n_steps": 32}),
        (A2C, {"learning_rate": 0.002}),
        (DQN, {"train_freq": 1, "exploration_final_eps": 0.06}),
    ],
)
def test_the_best_reply_to_a_fixed_opponent_is_learned(algorithm, options):
    model = algorithm(
        "MlpPolicy", SeatVecEnv(num_envs=4, feedback="bandit", **ROCK), **{**QUICK, **options}
    ).learn(2000)
    report = ce_envs.play("rock_paper_scissors", [ModelAgent(model), "constant"], 50, seed=0, trace=True)
    assert report.returns[0] / 50 > 0.85
    np.testing.assert_allclose(
        report.trace.strategies[0][0], action_probabilities(model, np.zeros(4, np.float32))
    )
    if algorithm is DQN:
        assert report.trace.strategies[0][-1] == pytest.approx([0.02, 0.96, 0.02])
    opponent = gymnasium.make(ID, game="rock_paper_scissors", opponents=ModelAgent(model), seat=1)
    opponent.reset(seed=0)
    assert np.mean([opponent.step(0)[1] for _ in range(100)]) < -0.7
    assert ce_envs.evaluate(
        ModelAgent(model), ce_envs.Suite.from_games("rps", ["shapley"], seeds=1, rounds=5), workers=1
    ).complete


def test_continuous_ppo_trains_in_mixed_mode():
    model = PPO("MlpPolicy", SeatVecEnv(action_mode="mixed", **ROCK), n_steps=32, **QUICK).learn(3000)
    assert (
        ce_envs.play("rock_paper_scissors", [ModelAgent(model), "constant"], 200, seed=0).returns[0] / 200
        > 0.7
    )


@pytest.mark.parametrize("mode", ["discrete", "mixed"])
@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 4)])
def test_a_shared_policy_learns_each_seats_dominant_action(shape, mode):
    game = np.array([actions == seat for seat, actions in enumerate(np.indices(shape))], float)
    model = PPO(
        "MlpPolicy",
        SelfPlayVecEnv(game, 4, max_cycles=10, action_mode=mode),
        n_steps=32,
        gamma=0,
        learning_rate=0.002,
        seed=0,
    ).learn(5000)
    assert ce_envs.play(game, ModelAgent(model, shared=True), 100, seed=0).returns.min() > 70


@pytest.mark.parametrize("options", [{}, {"continuation": 0.6}])
def test_the_native_vec_env_is_dummy_vec_env(options):
    settings = {"game": "random:actions=2x3x4", "seat": 2, "max_cycles": 4, **options}
    native, looped = SeatVecEnv(num_envs=3, **settings), make_vec_env(ID, 3, env_kwargs=settings)
    native.seed(0), looped.seed(0)
    np.testing.assert_array_equal(native.reset(), looped.reset())
    for actions in np.random.default_rng(0).integers(4, size=(14, 3)):
        ours, theirs = native.step(actions), looped.step(actions)
        for info in theirs[3]:
            info.pop("episode", None)
        np.testing.assert_equal(ours, theirs)


def test_monitor_and_subprocesses_deliver_the_last_regret():
    monitor = {"info_keywords": ("swap_regret",)}
    subprocesses = make_vec_env(
        ID,
        2,
        env_kwargs=ROCK,
        vec_env_cls=SubprocVecEnv,
        monitor_kwargs=monitor,
        vec_env_kwargs={"start_method": "spawn"},
    )
    for env in subprocesses, VecMonitor(SeatVecEnv(num_envs=2, **ROCK), **monitor):
        env.reset()
        infos = [env.step(np.array([1, 2]))[3] for _ in range(20)][-1]
        assert [info["episode"]["swap_regret"] for info in infos] == [0, 40]
        assert env.get_attr("last_report")[1].swap_regret[0] == 40
        env.close()


def test_without_the_extra_the_error_gives_the_command():
    code = "import sys; sys.modules['stable_baselines3'] = None; from ce_envs.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "play", "chicken", "ppo"], capture_output=True, text=True
    )
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and 'pip install ".[sb3]"' in done.stderr


def test_masks_are_as_wide_as_the_action_space_of_the_smaller_seat():
    assert SeatVecEnv("random:actions=2x3", 4).action_masks().shape == (4, 2)
