"""What the families share: checked sizes, seeds, and every action profile as one array."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ce_envs.arrays import Floats
from ce_envs.errors import GameError, check_integer
from ce_envs.games.checks import checked_flag
from ce_envs.games.limits import MAX_CROWD, MAX_PLAYERS, check_crowd, check_size, check_table, fits_table

Shape: TypeAlias = tuple[int, ...]
Grid: TypeAlias = NDArray[np.int32]


def equal_shape(players: int, actions: int, *, least_players: int = 2, crowd: bool = False) -> Shape:
    """The shape of a game in which everyone has as many actions. That of a `crowd` need not fit a table."""
    count = check_integer("players", players, least_players, MAX_CROWD if crowd else MAX_PLAYERS)
    return _within_limits((check_integer("actions", actions, 1),) * count, crowd)


def any_shape(
    players: int | None, actions: int | Shape, *, default_players: int = 2, crowd: bool = False
) -> Shape:
    """The shape given by one number of actions for all players, or by one for each."""
    if not isinstance(actions, tuple | list):
        return equal_shape(
            default_players if players is None else players, actions, least_players=1, crowd=crowd
        )
    shape = tuple(check_integer("actions", count, 1) for count in actions)
    if players is not None and players != len(shape):
        raise GameError(f"actions has {len(shape)} entries, but players is {players!r}")
    return _within_limits(shape, crowd)


def _within_limits(shape: Shape, crowd: bool) -> Shape:
    if crowd and not (shape and fits_table(shape)):
        check_crowd(len(shape), max(shape, default=1))
    else:
        check_size(shape)
    return shape


def wants_table(table: bool | None, shape: Shape) -> bool:
    """Whether a family that can do without a table builds one. By default it does if one fits."""
    if table is None:
        return fits_table(shape)
    if checked_flag("table", table):
        check_table(shape)
    return table


def action_grid(shape: Shape) -> Grid:
    """`grid[i][a_1, ..., a_m]` is a_i. It has the shape of the payoffs, and axis 0 runs over players."""
    return np.indices(shape, dtype=np.int32)


def generator(seed: int) -> np.random.Generator:
    """The generator of a random family. PCG64 is named, in case NumPy's default changes."""
    return np.random.Generator(np.random.PCG64(check_integer("seed", seed)))


def random_tables(
    seeds: Sequence[int], shape: Shape, distribution: Callable[..., Floats] = np.random.Generator.random
) -> Floats:
    """[seed, player, a_1, ..., a_m]: independent draws from each seed's generator, by default uniform."""
    tables = np.empty((len(seeds), len(shape), *shape))
    for seed, table in zip(seeds, tables, strict=True):
        distribution(generator(seed), out=table)
    return tables
