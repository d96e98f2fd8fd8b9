"""Every rating that applies to a table, side by side."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.errors import InputError
from ce_envs.metrics.gaps import by_own_action
from ce_envs.studies.ratings.equilibria import ce_rating, nash_averaging
from ce_envs.studies.ratings.evolution import alpha_rank
from ce_envs.studies.ratings.results import EquilibriumRatings, Ratings
from ce_envs.studies.ratings.tables import Table, TableLike, as_table
from ce_envs.text import plain_table


@dataclass(frozen=True, eq=False)
class RatingTable:
    """Ratings of the same agents by several methods.

    Attributes:
        columns: The ratings, under the name of each method.
        notes: Why any method that would apply is left out.
    """

    columns: dict[str, Ratings]
    notes: tuple[str, ...] = ()

    def to_table(self) -> list[dict[str, Any]]:
        """A row for each agent, ready for `pandas.DataFrame`. Each population is sorted by alpha-rank."""
        populations: dict[str | None, list[dict[str, Any]]] = {}
        for index, name in enumerate(self.columns["mean"].names):
            row: dict[str, Any] = (
                {"agent": name} if isinstance(name, str) else {"player": name[0], "agent": name[1]}
            )
            row |= {method: float(ratings[index]) for method, ratings in self.columns.items()}
            populations.setdefault(row.get("player"), []).append(row)
        return [
            row
            for rows in populations.values()
            for row in sorted(rows, key=lambda row: (-round(row["alpha_rank"], 9), -row["mean"]))
        ]

    def __repr__(self) -> str:
        rows = self.to_table()
        is_name = [isinstance(value, str) for value in rows[0].values()]
        for row in rows:
            row["alpha_rank"] = round(row["alpha_rank"], 9)
        cells = [[cell if isinstance(cell, str) else f"{cell:.4g}" for cell in row.values()] for row in rows]
        return "\n".join([plain_table(list(rows[0]), cells, is_name), *self.notes])


def rate(table: TableLike, alpha: float = 100.0, population: int = 50, coarse: bool = False) -> RatingTable:
    """Each agent's `mean` result, `alpha_rank`, `nash_average` and `ce_rating`, or `cce_rating` if `coarse`.

    With several populations, an agent's alpha-rank is the sum over the combinations that it is in, and there
    is no Nash average. The arguments are those of `alpha_rank` and `ce_rating`.
    """
    rated = as_table(table)
    masses = alpha_rank(rated, alpha, population)
    columns, notes = {"mean": Ratings(_means(rated), rated.names), "alpha_rank": masses}, []
    methods: dict[str, Callable[[Table], EquilibriumRatings]] = {}
    if rated.one_population:
        methods["nash_average"] = nash_averaging
    else:
        joint = np.reshape(masses, rated.game.num_actions)
        shares = [by_own_action(joint, seat).sum(axis=1) for seat in range(joint.ndim)]
        columns["alpha_rank"] = Ratings(np.concatenate(shares), rated.names)
    methods["cce_rating" if coarse else "ce_rating"] = partial(ce_rating, coarse=coarse)
    for name, method in methods.items():
        try:
            columns[name] = method(rated).ratings
        except InputError as error:  # The table is too large for it, or lacks its diagonal.
            notes.append(f"No {name}: {error}")
    return RatingTable(columns, tuple(notes))


def _means(table: Table) -> Floats:
    """Each agent's mean result against all opponents; against all others, if self-play is not known."""
    payoffs = table.game.payoffs
    if not table.one_population:
        return np.concatenate([by_own_action(own, seat).mean(axis=1) for seat, own in enumerate(payoffs)])
    is_counted = ~np.eye(len(payoffs[0]), dtype=bool) | table.has_self_play
    return np.asarray((payoffs[0] * is_counted).sum(axis=1) / is_counted.sum(axis=1).clip(1))
