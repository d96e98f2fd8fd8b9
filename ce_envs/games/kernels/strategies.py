"""Reading a crowd's strategies. In NumPy, checking them takes longer than their payoff vectors."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.arrays import Floats, Ints, as_distribution, as_floats
from ce_envs.compiled import kernel
from ce_envs.errors import InputError


def checked_strategies(strategies: Sequence[ArrayLike], counts: Ints) -> Floats:
    """[seat, action]: a strategy for each player, over its `counts[seat]` actions, padded with zeros."""
    if len(strategies) != len(counts):
        raise InputError(f"expected {len(counts)} strategies, found {len(strategies)}")
    rows: Any = strategies
    listed = counts.tolist()
    mixes = np.zeros((len(listed), max(listed)))
    with suppress(TypeError, ValueError):
        if list(map(len, rows)) == listed:
            joined = as_floats("strategies", np.concatenate(rows))
            if joined.ndim == 1 and _split(joined, counts, mixes):
                return mixes
    for seat, count in enumerate(listed):  # This names the player whose strategy is wrong.
        mixes[seat, :count] = as_distribution(f"the strategy of player {seat}", strategies[seat], (count,))
    return mixes


@kernel
def _split(joined: Floats, counts: Ints, mixes: Floats) -> bool:
    """Give each seat its stretch of `joined`, scaled to sum to 1. Stop at one that is not a strategy."""
    first = 0
    for seat in range(len(counts)):
        total = 0.0
        for k in range(counts[seat]):
            if joined[first + k] < 0:
                return False
            total += joined[first + k]
        if not abs(total - 1) < 1e-6:
            return False
        for k in range(counts[seat]):
            mixes[seat, k] = joined[first + k] / total
        first += counts[seat]
    return True
