"""Families drawn from a seed. Plain draws and element-wise arithmetic make them the same on every machine."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.errors import GameError, check_choice, check_integer, check_number
from ce_envs.games.catalogue.grids import (
    Shape,
    action_grid,
    any_shape,
    equal_shape,
    generator,
    random_tables,
    wants_table,
)
from ce_envs.games.catalogue.registry import register, register_tables
from ce_envs.games.compact.congestion import CongestionGame, check_congestion
from ce_envs.games.compact.polymatrix import PolymatrixGame, check_matrices
from ce_envs.games.game import Game


@register_tables("random")
def random(seeds: Sequence[int], players: int | None = None, actions: int | Shape = 3) -> Floats:
    """Independent payoffs, uniform on [0, 1): no structure to rely on."""
    return random_tables(seeds, any_shape(players, actions))


@register_tables("random")
def covariant(
    seeds: Sequence[int], players: int | None = None, actions: int | Shape = 3, correlation: float = 0.0
) -> Floats:
    """Standard normal payoffs with a `correlation` between players, from -1 / (players - 1), which is
    zero-sum, to 1, which is common payoff."""
    shape = any_shape(players, actions)
    others = len(shape) - 1
    correlation = check_number("correlation", correlation, -1 / max(others, 1), 1)
    draws = random_tables(seeds, shape, np.random.Generator.standard_normal)
    mean: Floats = np.expand_dims(sum(draws.swapaxes(0, 1)), 1) / len(shape)
    # The mean and the deviations from it are the eigenspaces of the correlation matrix.
    return math.sqrt(1 - correlation) * (draws - mean) + math.sqrt(1 + others * correlation) * mean


@register_tables("random", "zero_sum")
def zero_sum(seeds: Sequence[int], players: int | None = None, actions: int | Shape = 3) -> Floats:
    """At every profile each player pays the previous one a random amount, so the payoffs sum to zero."""
    received = random_tables(seeds, any_shape(players, actions))
    return received - np.roll(received, 1, axis=1)


@register("random", "potential")
def potential(players: int | None = None, actions: int | Shape = 3, seed: int = 0) -> Game:
    """A random common payoff, plus a term for each player that its own action cannot change."""
    shape = any_shape(players, actions)
    rng = generator(seed)
    common = rng.random(shape)
    return Game([common + rng.random((*shape[:seat], 1, *shape[seat + 1 :])) for seat in range(len(shape))])


@register("random", "many_player")
def polymatrix(
    players: int | None = None, actions: int | Shape = 3, seed: int = 0, table: bool | None = None
) -> Game:
    """Each player earns the sum of a random two-player game against each of the others."""
    shape, rng = any_shape(players, actions, default_players=3, crowd=True), generator(seed)
    if not wants_table(table, shape):
        check_matrices(math.perm(len(shape), 2), sum(shape) ** 2 - sum(count**2 for count in shape))
        return _random_matrices(shape, np.argwhere(~np.eye(len(shape), dtype=bool)), rng)
    payoffs = np.zeros((len(shape), *shape))
    for pair in itertools.permutations(range(len(shape)), 2):
        payoffs[pair[0]] += rng.random([count if seat in pair else 1 for seat, count in enumerate(shape)])
    return Game(payoffs)


@register("random", "many_player")
def graphical_polymatrix(
    players: int = 4, actions: int = 3, neighbours: int = 2, graph: str = "ring", seed: int = 0
) -> Game:
    """Each player earns the sum of a random two-player game against each neighbour: the nearest `neighbours`
    on a `ring`, or with `graph=random` the two beside it on each of `neighbours` / 2 shuffled rings."""
    shape, rng = equal_shape(players, actions, crowd=True), generator(seed)
    check_choice("graph", graph, ("ring", "random"))
    if check_integer("neighbours", neighbours, 2, players) % 2:
        raise GameError(f"neighbours must be even, got {neighbours}")
    check_matrices(players * neighbours, players * neighbours * actions**2)
    links = []
    for distance in range(1, neighbours // 2 + 1):
        ring, step = (
            (np.arange(players), distance) if graph == "ring" else (np.argsort(rng.random(players)), 1)
        )
        links += [ring * players + np.roll(ring, step), ring * players + np.roll(ring, -step)]
    return _random_matrices(shape, np.column_stack(np.divmod(np.unique(links), players)), rng)


def _random_matrices(shape: Shape, pairs: Ints, rng: np.random.Generator) -> PolymatrixGame:
    """A matrix is drawn with the earlier seat's actions as its rows, as it is for a table."""
    if len(set(shape)) > 1:
        drawn = [
            rng.random((shape[i], shape[j])) if i < j else rng.random((shape[j], shape[i])).T
            for i, j in pairs
        ]
        return PolymatrixGame(shape, pairs, drawn)
    matrices, is_later = rng.random((len(pairs), shape[0], shape[0])), pairs[:, 0] > pairs[:, 1]
    matrices[is_later] = matrices[is_later].transpose(0, 2, 1)
    return PolymatrixGame(shape, pairs, matrices)


@register("random", "potential", "symmetric", "many_player")
def congestion(players: int = 3, actions: int = 3, seed: int = 0, table: bool | None = None) -> Game:
    """Each player picks a road, whose random cost rises with every user."""
    shape = equal_shape(players, actions, crowd=True)
    check_congestion([players] * actions)
    costs = generator(seed).random((actions, players)).cumsum(axis=1)
    if not wants_table(table, shape):
        return CongestionGame([[[road] for road in range(actions)]] * players, costs)
    road = action_grid(shape)
    users = sum(road == other for other in road)
    return Game(-costs[road, users - 1])


@register_tables("random", "cyclic", "separation")
def shapley_cycle(
    seeds: Sequence[int], players: int = 2, actions: int = 3, rest: float = 0.0, noise: float = 0.2
) -> Floats:
    """Each action beats the one before it. Against the next player, beating pays 1, being beaten 0.5, a tie
    0 and all else `rest`, plus `noise` times a uniform draw. Multiplicative weights go round and round."""
    shape = equal_shape(players, actions)
    make = _remembered_cycle if math.prod(shape) <= _REMEMBERED_PROFILES else _cycle
    payoffs = make(shape, check_number("rest", rest, 0, 1))
    return payoffs + check_number("noise", noise, 0) * random_tables(seeds, shape)


def _cycle(shape: Shape, rest: float) -> Floats:
    action = action_grid(shape)
    lead = (action - np.roll(action, -1, axis=0)) % shape[0]
    return np.select([lead == 0, lead == 1, lead == shape[0] - 1], [0, 1, 0.5], rest)


_REMEMBERED_PROFILES = 10_000
_remembered_cycle = lru_cache(maxsize=64)(_cycle)  # Training needs it again at every reset.


@register("random", "market", "auction")
def all_pay_auction(players: int | None = None, actions: int | Shape = 4, seed: int = 0) -> Game:
    """Each player has its own random bids in [0, 1) and pays the one it makes. The highest wins a prize
    of 1, so every bid invites a slightly higher one, or giving up."""
    shape, rng = any_shape(players, actions), generator(seed)
    bid = np.array(np.meshgrid(*(np.sort(rng.random(count)) for count in shape), indexing="ij"))
    return Game((bid == bid.max(axis=0)) - bid)
