"""Simple operations, in the forms for which XLA makes fast code under `vmap`."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_batching import custom_vmap

Tree = TypeVar("Tree")

_UNCHECKED: dict[str, Any] = {"mode": "promise_in_bounds", "wrap_negative_indices": False}


def look_up(table: Any, rows: jax.Array) -> jax.Array:
    """`table[rows]`, for rows that are known to exist."""
    return jnp.asarray(table).at[rows].get(**_UNCHECKED)


def only_once(index: jax.Array) -> jax.Array:
    """The index itself. XLA repeats simple arithmetic for each use of its result, but keeps a reduction's."""
    return (index + np.arange(2, dtype=np.int32)).min()


def takes_batches(function: Callable[..., jax.Array]) -> Callable[..., jax.Array]:
    """For a function of arrays with any leading axes: `vmap` will give it the whole batch, as one more."""
    wrapped = custom_vmap(function)

    @wrapped.def_vmap
    def _(size: int, batched: list[bool], *arrays: jax.Array) -> tuple[jax.Array, bool]:
        pairs = zip(arrays, batched, strict=True)
        return wrapped(
            *(each if has_axis else jax.lax.broadcast(each, [size]) for each, has_axis in pairs)
        ), True

    return wrapped


@takes_batches
def count(counts: jax.Array, index: jax.Array) -> jax.Array:
    """`counts` [..., entry], with 1 more at each `index` [...]. One flat index is cheaper than pairs."""
    if counts.size > np.iinfo(np.int32).max:
        return counts + (jnp.arange(counts.shape[-1]) == index[..., None])
    places = np.arange(0, counts.size, counts.shape[-1], dtype=np.int32) + index.ravel()
    added = counts.ravel().at[places].add(1, unique_indices=True, indices_are_sorted=True, **_UNCHECKED)
    return added.reshape(counts.shape)


def replace_if(condition: jax.Array, tree: Tree, replacement: Callable[[], Tree]) -> Tree:
    """`replacement()` if the condition holds, and otherwise `tree`."""
    if jax.default_backend() != "cpu":  # An accelerator would have to wait for the host to decide on a loop.
        chosen: Tree = jax.tree.map(partial(jnp.where, condition), replacement(), tree)
        return chosen
    # Under `vmap`, a `cond` passes over all copies in every round. This loop does only if one of them must.
    return jax.lax.while_loop(
        lambda pair: pair[0], lambda _: (jnp.array(False), replacement()), (condition, tree)
    )[1]
