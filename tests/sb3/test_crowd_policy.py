"""One policy for a hundred players."""

import numpy as np
from stable_baselines3 import PPO

import ce_envs
from ce_envs.sb3 import ModelAgent, SelfPlayVecEnv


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
