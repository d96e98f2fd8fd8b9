"""Playing `jax_env` with given actions."""

import jax
import numpy as np

KEY = jax.random.key(0)


def quickly(function):
    """`jit` without the optimiser, which would take most of these tests' time."""
    return jax.jit(function, compiler_options={"xla_backend_optimization_level": 0})


def rollout(env, actions, state=None, step=None, jit=quickly):
    """The last state and each round's (observations, rewards, dones, infos), from actions [round, agent]."""

    def one_round(carry, moves):
        key, own_key = jax.random.split(carry[0])
        observations, state, *rest = (step or env.step)(own_key, carry[1], moves)
        return (key, state), (observations, *rest)

    def play(state, actions):
        return jax.lax.scan(one_round, (KEY, env.reset(KEY)[1] if state is None else state), actions)

    by_agent = (
        actions if isinstance(actions, dict) else dict(zip(env.agents, np.transpose(actions), strict=True))
    )
    (_, state), outputs = jit(play)(state, by_agent)
    return state, jax.tree.map(np.asarray, outputs)
