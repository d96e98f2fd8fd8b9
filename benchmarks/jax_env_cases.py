"""`jax_env` inside `scan`, against matrax. Ours also tracks regret and resets itself; matrax does neither."""

import jax
import jax.numpy as jnp
import matrax
import numpy as np
from harness import Case

import ce_envs

STEPS_IN_ALL = 2**21


def rollout(step, state, actions, observed):
    """A function that gives the returns. The last state, and if `observed` the observations, are kept too."""

    def one_round(carry, moves):
        state, rewards, observations = jax.vmap(step)(carry[0], moves)
        return (state, jax.tree.map(jnp.add, carry[1], rewards), observations if observed else None), None

    _, *outputs = jax.eval_shape(jax.vmap(step), state, jax.tree.map(lambda each: each[0], actions))
    returns, observations = jax.tree.map(jnp.zeros_like, outputs)
    start = state, returns, observations if observed else None
    run = jax.jit(lambda start, actions: jax.lax.scan(one_round, start, actions)[0])
    return lambda: jax.block_until_ready(run(start, actions))[1]


def case(size, copies, observed):
    game, rounds = ce_envs.load_game("random", actions=(size, size), seed=1), STEPS_IN_ALL // copies
    actions = jnp.asarray(np.random.default_rng(0).integers(size, size=(rounds, copies, 2)), jnp.int32)
    key = jax.random.key(0)
    keys = jax.random.split(key, copies)
    env = ce_envs.jax_env(game, max_cycles=1000, feedback="actions")
    peer = matrax.MatrixGame(jnp.asarray(game.payoffs, "float32"), time_limit=1000)

    def our_step(state, moves):
        observations, state, rewards, _, _ = env.step(key, state, moves)
        return state, rewards, observations

    def peer_step(state, moves):
        state, result = peer.step(state, moves)
        seen = result.observation.agent_obs
        if (
            observed == "encoded"
        ):  # matrax shows the actions' numbers, which a network cannot use as they are.
            seen = jnp.column_stack([jax.nn.one_hot(seen, size).reshape(2, -1), result.reward])
        return state, result.reward, seen

    by_agent = {agent: actions[..., seat] for seat, agent in enumerate(env.agents)}
    ours = rollout(our_step, jax.vmap(env.reset)(keys)[1], by_agent, observed)
    theirs = rollout(peer_step, jax.vmap(peer.reset)(keys)[0], actions, observed)
    what = {"": "rewards", "encoded": "one-hot observations", "raw": "each side's own observations"}[observed]
    name = f"`jax_env` in `scan`, {size}x{size}, {copies:,} copies, {what}"
    return Case(name, "matrax", lambda: np.column_stack(list(ours().values())), theirs, 2, 1e-3, rounds)


def cases():
    with jax.enable_x64(False):  # Another group may have switched it on.
        for size in 2, 3, 10:
            for copies in 1024, 16_384:
                for observed in "", "encoded", "raw":
                    yield case(size, copies, observed)
