"""Spaces that are sampled with a JAX key, as JaxMARL's are."""

import sys
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp


@dataclass(frozen=True)
class Discrete:
    """The actions 0 to `n - 1`."""

    n: int
    shape: tuple[int, ...] = ()
    dtype: Any = jnp.int32

    def sample(self, key: jax.Array) -> jax.Array:
        """A uniformly random action."""
        return jax.random.randint(key, self.shape, 0, self.n, self.dtype)

    def contains(self, action: jax.Array) -> jax.Array:
        """Whether that is one of the actions."""
        return jnp.logical_and(action >= 0, action < self.n) & (action % 1 == 0)


@dataclass(frozen=True)
class Box:
    """Arrays of one shape, with entries from `low` to `high`."""

    low: float
    high: float
    shape: tuple[int, ...]
    dtype: Any = jnp.float32

    def sample(self, key: jax.Array) -> jax.Array:
        """A uniformly random array."""
        return jax.random.uniform(key, self.shape, self.dtype, self.low, self.high)

    def contains(self, array: jax.Array) -> jax.Array:
        """Whether all entries are within the bounds."""
        return jnp.all((array >= self.low) & (array <= self.high))


def space_classes() -> tuple[Any, Any]:
    """`Discrete` and `Box`. They are JaxMARL's own where that is in use, since its wrappers insist on it."""
    module = sys.modules.get("jaxmarl.environments.spaces", sys.modules[__name__])
    return module.Discrete, module.Box
