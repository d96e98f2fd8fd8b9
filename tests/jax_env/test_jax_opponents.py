"""Opponents through the callback play as they do in the other environments."""

import gymnasium
import jax
import numpy as np
import pytest
from jax_rollouts import KEY, quickly, rollout
from numpy.testing import assert_allclose, assert_array_equal

import ce_envs
from ce_envs.engine.seeding import first_key

GAME = ce_envs.load_game("random", actions=3, seed=0)
ACTIONS = np.random.default_rng(0).integers(3, size=(12, 1))
LEFT_OUT = "a2c", "dqn", "axelrod"
"""Slow to load. They play in Python, just as `ppo` and `roshambo` do."""


class Echo:
    """Plays what the first player played two rounds ago."""

    def __init__(self, seat):
        self.seen = [0, 0]

    def act(self, observation):
        return self.seen[-2]

    def observe(self, feedback):
        self.seen.append(feedback.actions[0])


def seeded(env, seed):
    """The start of the episode that has this seed in the other environments."""
    state, key = env.reset(KEY)[1], np.array([first_key(seed) << 2], np.uint64).view(np.uint32)
    return state._replace(opponents=state.opponents._replace(key=key))


def gymnasium_rewards(game, opponents, seed, actions):
    env = gymnasium.make("ce_envs/RepeatedGame-v0", game=game, opponents=opponents, max_cycles=len(actions))
    env.reset(seed=seed)
    rewards = np.float32([env.step(int(action))[1] for (action,) in actions])
    env.close()
    return rewards


@pytest.mark.parametrize("name", [name for name in ce_envs.list_agents() if name not in LEFT_OUT])
def test_every_built_in_agent_plays_from_its_memory_alone(name):
    """The host's side. Two episodes take turns, so that nothing is left over from the last call."""
    if name in ("obedient", "per_signal"):
        with pytest.raises(ce_envs.InputError, match="recommendation"):
            ce_envs.jax_env(GAME, opponents={1: name})
        return
    host = ce_envs.jax_env(GAME, len(ACTIONS), {1: name})._opponents.host
    seeds = [3] if name in ("ppo", "roshambo") else [3, 4]
    memories, rewards = np.zeros((len(seeds), 1, host.memory_size)), []
    for round, (action,) in enumerate(ACTIONS):
        for seed, memory in zip(seeds, memories, strict=True):
            moves = np.array([[action, 0]])
            host.play(memory, np.array([first_key(seed)]), np.array([round]), moves, np.zeros((1, 2, 3)))
            rewards.append(GAME.payoffs[0][tuple(moves[0])])
    host.close()
    assert_array_equal(np.float32(rewards[:: len(seeds)]), gymnasium_rewards(GAME, name, 3, ACTIONS))


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_a_batch_against_a_population_and_two_adversaries(backend, monkeypatch):
    """The code for accelerators runs here too, though on the CPU."""
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    game = ce_envs.load_game("random", actions=(3, 2, 2, 3), seed=0)
    opponents = ["regret_maximiser", "payoff_minimiser", ce_envs.Population(["sl_omwu", "holding"])]
    env = ce_envs.jax_env(game, len(ACTIONS), dict(enumerate(opponents, 1)))
    starts = jax.tree.map(lambda *leaves: np.stack(leaves), *(seeded(env, seed) for seed in range(6)))
    step = quickly(jax.vmap(env.step, (None, 0, None)))
    states, rewards = starts, []
    for (action,) in ACTIONS:
        shuffled = jax.tree.map(lambda leaf: np.asarray(leaf)[::-1], states)
        step(KEY, shuffled, {"player_0": 0})  # A step that is thrown away leaves no trace.
        _, states, earned, _, _ = step(KEY, states, {"player_0": action})
        rewards.append(earned["player_0"])
    assert_array_equal(
        np.transpose(rewards), [gymnasium_rewards(game, opponents, s, ACTIONS) for s in range(6)]
    )
    assert not np.any(states.step) and not np.any(states.opponents.key == starts.opponents.key)


def test_an_agent_in_python_starts_anew_each_episode_and_refuses_to_go_back():
    env = ce_envs.jax_env(GAME, 5, {1: Echo})
    state, (_, rewards, _, _) = rollout(env, ACTIONS)
    expected = [gymnasium_rewards(GAME, Echo, 0, part) for part in np.split(ACTIONS, [5, 10])]
    assert_array_equal(rewards["player_0"], np.concatenate(expected))
    step = quickly(env.step)
    jax.block_until_ready(step(KEY, state, {"player_0": 0}))
    with pytest.raises(Exception, match="cannot go back"):
        jax.block_until_ready(step(KEY, state, {"player_0": 0}))


def test_an_adversary_sees_the_declared_strategy_and_not_the_action():
    env = ce_envs.jax_env("rock_paper_scissors", opponents={0: "payoff_minimiser"}, basis="strategies")
    strategy = np.array([0.6, 0.2, 0.2])
    state, _ = rollout(env, {"player_1": (ACTIONS[:, 0], np.tile(strategy, (len(ACTIONS), 1)))})
    assert_allclose(env.report(state).joint, np.outer([0, 1, 0], strategy), atol=1e-6)
