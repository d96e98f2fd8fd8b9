"""The weight that an episode has put on each action profile. Returns and regrets are linear in it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ce_envs.arrays import Floats
from ce_envs.games import Game
from ce_envs.jax.xla import count, takes_batches
from ce_envs.metrics.report import Report, Snapshot
from ce_envs.metrics.sums import MEASURES, REGRETS, Sums


class Counts(NamedTuple):
    """How often each profile was played. Integers lose nothing, however long the episode."""

    counts: jax.Array
    """[profile]. An extra one at the end stands for a round with an illegal move."""

    @classmethod
    def zeros(cls, profiles: int) -> "Counts":
        """Before the first round."""
        return cls(jnp.zeros(profiles + 1, jnp.int32))

    def add(self, profile: jax.Array) -> "Counts":
        """After one more round."""
        return Counts(count(self.counts, profile))

    def total(self) -> Any:
        """[..., profile], from JAX's arrays or from NumPy's. It is NaN after an illegal move."""
        where = self.counts.__array_namespace__().where
        return where(self.counts[..., -1:] > 0, np.nan, self.counts[..., :-1])


class Products(NamedTuple):
    """The sum of the strategies' outer products.

    Regret is a small difference of large sums, and float32 would lose it. So each sum is kept as two
    floats, `high + low`, which have twice the digits.
    """

    high: jax.Array
    low: jax.Array

    @classmethod
    def zeros(cls, profiles: int) -> "Products":
        """Before the first round."""
        return cls(jnp.zeros(profiles), jnp.zeros(profiles))

    def add(self, strategies: Sequence[jax.Array]) -> "Products":
        """After one more round, with a strategy for each player."""
        product, rest = strategies[0], jnp.zeros_like(strategies[0])
        for strategy in strategies[1:]:
            # Numbers with half the digits have an exact product. All else is small, and goes into the rest.
            left, right = _first_half(product), _first_half(strategy)
            rest = jnp.outer(product - left + rest, strategy) + jnp.outer(left, strategy - right)
            product, rest = jnp.outer(left, right).ravel(), rest.ravel()
        high, lost = _two_sum(self.high, product)
        return Products(*_two_sum(high, self.low + (lost + rest)))

    def total(self) -> Any:
        """[..., profile], from JAX's arrays or from NumPy's. It is NaN after an illegal move."""
        return self.high + self.low


def _first_half(number: jax.Array) -> jax.Array:
    """The number, rounded to half of its type's binary digits."""
    kind = np.finfo(number.dtype)
    return jnp.asarray(jax.lax.reduce_precision(number, kind.nexp, (kind.nmant - 1) // 2))


def _two_sum(a: jax.Array, b: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The rounded sum, and exactly what rounding has taken from it."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def _regret_table(game: Game, seat: int, joint: Any) -> tuple[Any, Any]:
    """The gain [j, k, copy] from playing k in place of j, and the earnings [copy] above the least payoff.

    `joint` is [profile, copy], in JAX or in NumPy.
    """
    arrays, n, copies = joint.__array_namespace__(), game.num_actions[seat], joint.shape[1]
    excess = np.moveaxis(game.payoffs[seat] - game.payoff_ranges[seat, 0], seat, 0).reshape(n, -1)
    weights = arrays.moveaxis(joint.reshape(*game.num_actions, copies), seat, -2).reshape(excess.shape[1], -1)
    would_earn = (excess @ weights).reshape(n, n, copies).swapaxes(0, 1)
    earned = would_earn[np.arange(n), np.arange(n)]
    return would_earn - earned[:, None], earned.sum(axis=0)


def measures(game: Game, seats: Sequence[int], joint: jax.Array, rounds: jax.Array) -> dict[str, jax.Array]:
    """The regrets and the CE gap, on the device, each with an entry for each of those seats."""

    @takes_batches
    def regrets(joint: jax.Array) -> jax.Array:
        """[..., measure, seat]. The copies are made the last axis meanwhile, so that the loops vectorise."""
        by_copy, found = joint.reshape(-1, joint.shape[-1]).T, []
        for seat in range(game.num_players):
            with jax.default_matmul_precision("highest"):
                table = _regret_table(game, seat, by_copy)[0]
            best = table.max(axis=1)
            found.append(jnp.stack([best.sum(axis=0), best.max(axis=0), table.sum(axis=0).max(axis=0)]))
        return jnp.stack(found).T.reshape(*joint.shape[:-1], len(REGRETS), game.num_players)

    # XLA does not always carry NaN through a maximum.
    swap, internal, external = jnp.where(jnp.isnan(joint[0]), jnp.nan, regrets(joint))
    gap = jnp.full_like(swap, jnp.where(jnp.isnan(joint[0]), jnp.nan, internal.max() / rounds))
    return {
        name: each[np.array(seats)]
        for name, each in zip(MEASURES, (swap, internal, external, gap), strict=True)
    }


def reports(game: Game, basis: Any, joint: Floats, rounds: Floats) -> list[Report]:
    """A report for each copy, worked out in float64 from `joint` [profile, copy] and `rounds` [copy]."""
    copies, players, most_actions = len(rounds), game.num_players, max(game.num_actions)
    joint = joint * (rounds / np.maximum(joint.sum(axis=0), 0.5))  # Float32 strategies sum only to about 1.
    earned, advantages = np.zeros((players, copies)), np.zeros((players, most_actions**2, copies))
    for seat, n in enumerate(game.num_actions):
        table, earned[seat] = _regret_table(game, seat, joint)
        advantages[seat, : n * n] = table.reshape(n * n, copies)
    snapshot = Snapshot(Sums(rounds[None], earned, advantages, joint, earned[:0], advantages[:0]))
    return [Report(game, basis, snapshot, copy) for copy in range(copies)]
