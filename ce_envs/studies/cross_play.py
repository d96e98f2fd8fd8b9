"""`Tournament`: what each agent got against each, which is a game in its own right."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ce_envs.arrays import Bools, Floats, Ints
from ce_envs.errors import CeEnvsError, check_choice
from ce_envs.games import Game
from ce_envs.runs.records import CURVES
from ce_envs.runs.store import Record
from ce_envs.studies.intervals import Estimate, as_columns, as_text, over_seeds
from ce_envs.studies.results import Sweep
from ce_envs.text import plain_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ce_envs.studies.ratings.summary import RatingTable

_SHOWN = ("returns", "swap_regret")
_MOST_COLUMNS = 10
"""The text has the table of returns only up to this many agents."""


class Tournament(Game):
    """The symmetric game in which each of two players picks an agent, and gets its mean return per round.

    Iterating over it gives its rows, so that `pandas.DataFrame` takes it.

    Attributes:
        agents: The names of all agents, in the order of `returns`, `swap_regret` and `interval`.
        returns: [i, j]: i's mean return per round against j, over the games, the seeds and both seats. It
            is NaN if one of those matches failed.
        swap_regret: [i, j]: i's mean swap regret per round in those matches.
        left_out: The agents that are blamed for failed matches. They are no actions of the game.
        rows: A row for each seat of each match, with their curves. `rows.save` stores the whole tournament.
    """

    agents: tuple[str, ...]
    returns: Floats
    swap_regret: Floats
    left_out: tuple[str, ...]
    rows: Sweep
    _kept: Ints

    def __init__(self, rows: Sweep) -> None:
        agents = tuple(dict.fromkeys(row["agent"] for row in rows))
        self._keep(rows=rows, agents=agents)
        self._keep(**{measure: self._samples(measure).mean(axis=0) for measure in _SHOWN})
        kept = _without_failures(np.isnan(self.returns))
        if not len(kept):
            raise CeEnvsError(
                f"no agent finished all of its matches; the first error: {self.failures[0]['error']}"
            )
        names = [agents[index] for index in kept]
        self._keep(_kept=kept, left_out=tuple(name for name in agents if name not in names))
        table = self.returns[np.ix_(kept, kept)]
        super().__init__([table, table.T], name="tournament", actions=[names, names])

    def _per_round(self, measure: str) -> Floats:
        """[seed, first seat's agent, second seat's agent, seat]: the mean over the games."""
        check_choice("measure", measure, CURVES)
        rows, agents = list(self.rows), len(self.agents)
        seeds = len({row["seed"] for row in rows})
        totals, rounds = (np.array([row[name] for row in rows], float) for name in (measure, "rounds"))
        means: Floats = (totals / rounds).reshape(-1, agents, agents, seeds, 2).mean(axis=0)
        return np.moveaxis(means, 2, 0)

    def _samples(self, measure: str) -> Floats:
        """[seed, agent, opponent]: the mean over the games and both seats."""
        by_seat = self._per_round(measure)
        return (by_seat[..., 0] + by_seat[..., 1].swapaxes(1, 2)) / 2

    def interval(self, measure: str = "returns") -> tuple[Floats, Floats]:
        """The low and the high ends of the 95% intervals, for `returns` or for a regret."""
        return over_seeds(self._samples(measure))[1:]

    @property
    def failures(self) -> list[Record]:
        """The failed matches, as in `Sweep`."""
        return self.rows.failures

    @property
    def by_seat(self) -> Game:
        """The game in which the first player's agent always has the first seat, for asymmetric games."""
        table = self._per_round("returns").mean(axis=0)[np.ix_(self._kept, self._kept)]
        return Game(np.moveaxis(table, 2, 0), name="tournament by seat", actions=self.actions)

    def _against_the_others(self, measure: str) -> Estimate:
        kept = self._kept
        opponents = ~np.eye(len(kept), dtype=bool) | (len(kept) == 1)
        return over_seeds(self._samples(measure)[:, kept][:, :, kept].mean(axis=2, where=opponents))

    def standings(self) -> list[Record]:
        """Each agent's mean `returns` and `swap_regret` per round against the others, best return first.

        The intervals are in `returns_low`, `returns_high`, `swap_regret_low` and `swap_regret_high`.
        """
        lines: list[Record] = [{"agent": name} for name in self.actions[0]]
        for measure in _SHOWN:
            for line, *estimate in zip(lines, *self._against_the_others(measure), strict=True):
                line |= as_columns(measure, tuple(estimate))
        return sorted(lines, key=lambda line: -line["returns"])

    def ratings(self, alpha: float = 100.0, population: int = 50, coarse: bool = False) -> "RatingTable":
        """Each agent's alpha-rank, Nash average and CE rating, as from `rate`."""
        from ce_envs.studies.ratings.summary import rate  # Loads the solvers.

        return rate(self, alpha, population, coarse)

    def plot(self, measure: str = "returns", **options: Any) -> "Figure":
        """The table as a heat map, beside the standings. `plots.tournament` has the options."""
        from ce_envs import plots  # Loads matplotlib.

        return plots.tournament(self, measure, **options)

    def __iter__(self) -> Iterator[Record]:
        return iter(self.rows)

    def __str__(self) -> str:
        standings = self.standings()
        order = [self.agents.index(line["agent"]) for line in standings]
        columns = order if len(order) <= _MOST_COLUMNS else []
        header = [
            "",
            "agent",
            "return",
            "swap regret",
            *(f"vs {place}" for place in range(1, len(columns) + 1)),
        ]
        lines = [
            [
                str(place),
                line["agent"],
                *(as_text(line[name], line[f"{name}_high"]) for name in _SHOWN),
                *(f"{value:.3g}" for value in self.returns[own, columns]),
            ]
            for place, (own, line) in enumerate(zip(order, standings, strict=True), 1)
        ]
        lines += [["", name, "failed", *[""] * (len(header) - 3)] for name in self.left_out]
        title = self.rows.title("means per round against the others")
        return f"{title}\n{plain_table(header, lines, left=[False, True])}"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def _without_failures(failed: Bools) -> Ints:
    """The agents that are left when those who failed against themselves go, and then the most at fault.

    A failed match does not always tell whose fault it was, so agents with equally many go together.
    """
    kept = np.flatnonzero(~failed.diagonal())
    while (counts := failed[np.ix_(kept, kept)].sum(axis=1)).any():
        kept = kept[counts < counts.max()]
    return kept
