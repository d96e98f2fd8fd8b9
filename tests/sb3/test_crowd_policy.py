"""Trained policies in games without tables."""

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

import ce_envs
from ce_envs.sb3 import ModelAgent, SelfPlayVecEnv

ID = "ce_envs/RepeatedGame-v0"


def test_a_shared_policy_learns_to_share_the_roads_and_then_plays_as_it_trained():
    # Three roads get dearer with their loads, and the last has a toll that is never worth paying.
    routes, polynomials = [[[road] for road in range(3)]] * 100, [[0, 0.01], [0, 0.01], [1, 0.01]]
    game = ce_envs.games.routing_game(routes, np.ones(100), polynomials)
    env = SelfPlayVecEnv(game, num_games=1, max_cycles=8)
    first = env.reset()
    assert first.shape == (100, 10 + 7) and first[37, -7:].tolist() == [1, 0, 1, 0, 0, 1, 0]

    settings = {"n_steps": 8, "batch_size": 400, "n_epochs": 4, "gamma": 0, "learning_rate": 0.003}
    model = PPO("MlpPolicy", env, seed=0, device="cpu", **settings).learn(8000)
    report = ce_envs.play(game, ModelAgent(model), 3, seed=0, trace=True)
    assert report.loads[2] < 5 and abs(report.loads[0] - report.loads[1]) < 20
    trained = model.policy.get_distribution(model.policy.obs_to_tensor(first)[0]).distribution.probs
    np.testing.assert_allclose([own[0] for own in report.trace.strategies], trained.detach(), atol=1e-5)


@pytest.mark.parametrize("game", ["el_farol:table=false", "graphical_polymatrix"])
def test_a_policy_that_trained_with_padding_sees_the_same_in_a_match(game):
    """Loads are padded at their end, and each neighbour's move by itself."""
    env = gymnasium.make(ID, game=game, pad_to=5, opponents="omwu", action_mode="sampled")
    torch.manual_seed(0)
    module = torch.nn.Linear(env.observation_space.shape[0], 5).requires_grad_(False)
    observation, _ = env.reset(seed=0)
    for _ in range(6):
        observation, *_ = env.step(module(torch.from_numpy(observation)).double().softmax(0).numpy())
    agents = [ce_envs.TorchAgent(module, env, "logits"), *["omwu"] * (env.unwrapped.game.num_players - 1)]
    report = ce_envs.play(game, agents, 6, seed=0, horizon=1000)
    np.testing.assert_allclose(report.returns, env.unwrapped.report().returns, rtol=1e-5)


def test_a_policy_that_saw_loads_is_not_shown_neighbours():
    env = gymnasium.make(ID, game="el_farol:table=false", pad_to=9, action_mode="sampled")
    agent = ce_envs.TorchAgent(torch.nn.Linear(env.observation_space.shape[0], 9), env, "logits")
    with pytest.raises(ce_envs.InputError, match="9 loads"):
        ce_envs.play("graphical_polymatrix", agent, 1)
