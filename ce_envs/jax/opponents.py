"""The one callback, through which the opponents move and learn."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from ce_envs.jax.host import HostOpponents


class OpponentState(NamedTuple):
    """64-bit numbers travel as pairs of uint32, since JAX by default has no wider type."""

    key: jax.Array
    """The episode's key, which fixes who the opponents are and all of their luck."""
    memory: jax.Array
    """What they have learned."""


class Opponents:
    """The device's side of `HostOpponents`."""

    def __init__(self, host: HostOpponents) -> None:
        self.host = host

    def reset(self, key: jax.Array) -> OpponentState:
        """The state before the first round, in which the host will make the agents."""
        memory = jnp.zeros(2 * self.host.memory_size, jnp.uint32)
        return OpponentState(jax.random.bits(key, (2,), jnp.uint32), memory)

    def play(
        self, state: OpponentState, round: jax.Array, actions: list[jax.Array], strategies: list[jax.Array]
    ) -> tuple[OpponentState, list[jax.Array], list[jax.Array]]:
        """The next state, and each seat's action and strategy with the opponents' filled in."""
        counts = [len(strategy) for strategy in strategies]
        padded = jnp.stack([jnp.pad(strategy, (0, max(counts) - len(strategy))) for strategy in strategies])
        # After an illegal move the episode counts for nothing, but the host still has to be given legal ones.
        changing = state.memory, jnp.stack(actions).clip(0), jnp.nan_to_num(padded).clip(0, 1)
        memory, played, declared = self._call_host(changing, state.key, round)
        return state._replace(memory=memory), list(played), [declared[i, :n] for i, n in enumerate(counts)]

    def _call_host(self, changing: tuple[jax.Array, ...], *fixed: jax.Array) -> Any:
        shapes = jax.eval_shape(lambda: changing)
        if jax.default_backend() != "cpu":
            return jax.pure_callback(self._on_copies, shapes, *changing, *fixed, vmap_method="broadcast_all")
        # NumPy can work in XLA's own buffers, which saves most of a callback's cost.
        aliases = {place: place for place in range(len(changing))}
        call = buffer_callback(
            self._in_place, shapes, vmap_method="broadcast_all", input_output_aliases=aliases
        )
        return call(*changing, *fixed)

    def _in_place(self, context: object, changed: Any, *arguments: Any) -> None:
        self._play(*map(np.asarray, (*changed, *arguments[len(changed) :])))

    def _on_copies(self, *arguments: Any) -> tuple[Any, ...]:
        copies = [np.array(argument, order="C") for argument in arguments]
        self._play(*copies)
        return tuple(copies[:3])

    def _play(self, memory: Any, actions: Any, strategies: Any, keys: Any, rounds: Any) -> None:
        """Every `vmap` around the step has added a leading axis. Together they count the copies."""
        copies = rounds.size
        self.host.play(
            memory.reshape(copies, -1).view(np.float64),
            (keys.reshape(-1).view(np.uint64) >> np.uint64(2)).astype(np.int64),
            rounds.reshape(copies),
            actions.reshape(copies, -1),
            strategies.reshape(copies, *strategies.shape[-2:]),
        )
