"""Reading a caller's move. Shapes can be refused while JAX traces, but values can only be marked."""

from typing import Any

import jax
import jax.numpy as jnp

from ce_envs.errors import InputError

ILLEGAL = -1


def read_move(
    agent: str, move: Any, count: int, shown: int, declared: bool, key: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """The action that is played, or `ILLEGAL`; and the strategy that is played, or zeros.

    Args:
        count: How many actions the agent has.
        shown: How many it seems to have, with padding.
        declared: Whether the move is a pair of an action and its probabilities.
        key: Draws the action that a padded one stands for.
    """
    if declared != (isinstance(move, tuple | list) and len(move) == 2):
        raise InputError(
            f"{agent} must give an action, or with basis='strategies' a pair (action, probabilities)"
        )
    given = jnp.asarray(move[0] if declared else move)
    if given.shape not in ((), (1,)):
        raise InputError(f"{agent}'s action must have shape () or (1,), got {given.shape}")
    given = given.reshape(())
    action = given.astype(jnp.int32)
    legal = (action == given) & (action >= 0) & (action < shown)
    if shown > count:
        action = jnp.where(action < count, action, jax.random.randint(key, (), 0, count, jnp.int32))

    strategy = jnp.zeros(count)
    if declared:
        chances = jax.lax.stop_gradient(jnp.asarray(move[1], float))
        if chances.shape not in ((shown,), (1, shown)):
            raise InputError(f"{agent}'s probabilities must have shape ({shown},), got {chances.shape}")
        chances = chances.reshape(shown)
        legal &= (chances >= 0).all() & (abs(chances.sum() - 1) <= 1e-5)
        strategy = chances[:count] + chances[count:].sum() / count
    return jnp.where(legal, action, ILLEGAL), strategy
