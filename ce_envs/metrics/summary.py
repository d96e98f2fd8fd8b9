"""What sums a crowd up: statistics over its players, and loads; also as text."""

from collections.abc import Mapping, Sequence

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.games.changing import Playable, compact_form
from ce_envs.text import plain_table, printable

MOST_LISTED = 24
"""More players than a table can have are summed up."""
_MOST_LOADS = 6
_QUANTILES = {"least": 0, "lower quartile": 0.25, "median": 0.5, "upper quartile": 0.75, "greatest": 1}


def statistics(values: Floats) -> dict[str, float]:
    """The extremes, the quartiles and the mean of one measure over the players."""
    quantiles = np.quantile(values, list(_QUANTILES.values())).tolist()
    return {**dict(zip(_QUANTILES, quantiles, strict=True)), "mean": float(values.mean())}


def columns_text(players: Sequence[str], columns: Mapping[str, Floats]) -> str:
    """A row for each player, or for a crowd, a row for each of its `statistics`."""
    corner, labels, cells = "player", players, [values.tolist() for values in columns.values()]
    if len(players) > MOST_LISTED:
        summaries = [statistics(values) for values in columns.values()]
        corner, labels = f"{len(players):,} players", list(summaries[0])
        cells = [list(summary.values()) for summary in summaries]
    rows = [[label, *(f"{column[i]:.6g}" for column in cells)] for i, label in enumerate(labels)]
    return plain_table([corner, *(name.replace("_", " ") for name in columns)], rows)


def mean_loads(game: Playable, strategies: Floats) -> Floats:
    """[stretch, resource], from the mean `strategies[player, action, stretch]` in a game without a table."""
    usage = compact_form(game).usage
    loads = np.zeros((strategies.shape[2], len(usage.names)))
    usage.of_strategies(np.ascontiguousarray(strategies), loads).execute()
    return loads


def heaviest(loads: Floats, count: int) -> list[int]:
    """The resources that have the greatest loads, in their own order."""
    return sorted(np.argsort(-loads, kind="stable")[:count].tolist())


def loads_text(names: Sequence[str], loads: Floats) -> str:
    """One line with the mean loads, or with the greatest of them."""
    shown = heaviest(loads, _MOST_LOADS)
    title = "mean loads" if len(shown) == len(loads) else f"greatest of {len(loads):,} mean loads"
    return f"{title}   " + "   ".join(f"{printable(names[k])}: {loads[k]:.5g}" for k in shown)
