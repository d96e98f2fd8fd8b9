"""JaxMARL's own wrappers. `.ci/run` installs it."""

from importlib.util import find_spec

import jax
import numpy as np
import pytest
from jax_rollouts import KEY, quickly, rollout

import ce_envs

pytestmark = pytest.mark.skipif(find_spec("jaxmarl") is None, reason="JaxMARL is not installed")


def test_the_log_wrapper_counts_episodes():
    from jaxmarl.wrappers.baselines import LogWrapper

    env = LogWrapper(ce_envs.jax_env("chicken", max_cycles=3))
    state, (_, _, _, infos) = rollout(env, [[0, 1]] * 4)
    assert infos["returned_episode"][:, 0].tolist() == [False, False, True, False]
    assert infos["returned_episode_returns"][-1].tolist() == (3 * env.game.payoffs[:, 0, 1]).tolist()
    assert {info.shape for info in infos.values()} == {(4, env.num_agents)}
    assert env.report(state).rounds == 1


def test_the_rollout_manager_batches_unequal_players():
    from jaxmarl.wrappers.baselines import CTRolloutManager

    game = ce_envs.load_game("random", actions=(2, 3), seed=0)
    env = CTRolloutManager(ce_envs.jax_env(game), batch_size=4)

    def one_round(key):
        actions = {agent: env.batch_sample(key, agent) for agent in env.agents}
        return actions, env.batch_step(key, env.batch_reset(key)[1], actions)

    actions, (observations, _, rewards, _, _) = jax.tree.map(np.asarray, quickly(one_round)(KEY))
    assert observations["player_0"].shape == observations["player_1"].shape == (4, env.obs_size)
    welfare = game.payoffs.sum(axis=0)[actions["player_0"], actions["player_1"]]
    np.testing.assert_allclose(rewards["__all__"], welfare, 1e-6)
