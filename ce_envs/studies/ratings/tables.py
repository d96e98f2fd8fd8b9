"""From whatever holds agents' results against each other to the game in which each player picks an agent."""

import os
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ce_envs.arrays import as_floats
from ce_envs.errors import InputError
from ce_envs.games import Game, GameLike, as_game, as_tabular
from ce_envs.games.constructors import symmetric_game
from ce_envs.games.formats.tables.cells import folded
from ce_envs.studies.ratings.files import Matrix, read_results
from ce_envs.studies.ratings.results import Name

TableLike: TypeAlias = GameLike
"""A matrix, a `pandas.DataFrame`, a file, a `Game` or a tournament; or a list with each player's payoffs."""


class Table(NamedTuple):
    """A game whose actions are agents.

    Attributes:
        one_population: Whether both players pick from one list of agents, and the seat makes no difference.
        has_self_play: Whether the results of agents against themselves are known. If not, they stand as 0.
    """

    game: Game
    one_population: bool
    has_self_play: bool = True

    @property
    def names(self) -> list[Name]:
        """The agents; with several populations, each as (player, agent)."""
        if self.one_population:
            return list(self.game.actions[0])
        populations = zip(self.game.players, self.game.actions, strict=True)
        return [(player, agent) for player, agents in populations for agent in agents]


def as_table(table: TableLike | Table) -> Table:
    """One matrix, or a symmetric `Game`, is one population. A list of payoff tables has one for each."""
    if isinstance(table, Table):
        return table
    given = as_matrix_or_game(table)
    if isinstance(given, Matrix):
        return _cross_table(given)
    is_game = isinstance(table, Game | str | os.PathLike)
    return Table(given, is_game and _is_symmetric(given))


def as_matrix_or_game(table: Any) -> Matrix | Game:
    """The single matrix that this is, or else the game."""
    if isinstance(table, Game | str | os.PathLike):
        given = table if isinstance(table, Game) else read_results(table)
        return given if isinstance(given, Matrix) else as_tabular(given)
    is_frame = hasattr(table, "columns") and hasattr(table, "index")
    what = "the table, whose agents' names belong in its index," if is_frame else "the table"
    values = as_floats(what, table)
    if np.ma.isMaskedArray(table):
        values = np.where(table.mask, np.nan, values)
    if values.ndim == 3 and len(values) == 1:  # As OpenSpiel takes one population.
        values = values[0]
    if values.ndim < 2 or not values.size:
        raise InputError(f"the table must be a matrix with a row for each agent, got shape {values.shape}")
    if values.ndim > 2:
        return as_game(values)
    sides = (table.index, table.columns) if is_frame else map(range, values.shape)
    rows, columns = (tuple(map(str, side)) for side in sides)
    return Matrix(values, rows, columns)


def has_one_list_of_agents(game: Game) -> bool:
    """Whether there are two players, who pick from the same agents."""
    return game.num_players == 2 and game.actions[0] == game.actions[1]


def check_finite(matrix: Matrix) -> None:
    """Raise at the first result that is missing or infinite."""
    for row, column in np.argwhere(~np.isfinite(matrix.values))[:1]:
        raise InputError(
            f"the result of {matrix.rows[row]!r} against {matrix.columns[column]!r} must be a finite number, "
            f"got {matrix.values[row, column]}"
        )


def _is_symmetric(game: Game) -> bool:
    if not has_one_list_of_agents(game):
        return False
    first, second = game.payoffs
    return np.allclose(first, second.T, rtol=0, atol=1e-14 * np.abs(first).max())


def _cross_table(matrix: Matrix) -> Table:
    names, order = _matched_sides(matrix)
    values = matrix.values[:, order]
    not_played = np.flatnonzero(np.isnan(values.diagonal()))
    values[not_played, not_played] = 0
    check_finite(Matrix(values, names, names))
    return Table(symmetric_game(values, actions=names), True, has_self_play=not len(not_played))


def _matched_sides(matrix: Matrix) -> tuple[tuple[str, ...], list[int]]:
    """The agents' names, and the column of each. A side without names is in the order of the other."""
    rows, columns = matrix.rows, matrix.columns
    numbers = tuple(map(str, range(len(rows))))
    down, across = ([folded(name).strip() for name in side] for side in (rows, columns))
    if len(rows) != len(columns):
        fault = f"this one is {len(rows)}x{len(columns)}"
    elif down != across and sorted(down) == sorted(across) and len(set(down)) == len(down):
        place = {name: column for column, name in enumerate(across)}
        return rows, [place[name] for name in down]
    elif down == across or numbers in (rows, columns):
        return columns if rows == numbers else rows, list(range(len(rows)))
    else:
        unmatched = (name for name, key in zip(rows, down, strict=True) if across.count(key) != 1)
        fault = f"no single column matches the row {next(unmatched, rows[0])!r}"
    raise InputError(
        f"a table of agents against each other has the same agents in its rows and its columns, but {fault}; "
        "for two populations give each player's payoffs, and for agents on tasks use "
        "nash_averaging(table, tasks=True)"
    )
