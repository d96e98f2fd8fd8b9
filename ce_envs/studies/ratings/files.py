"""A table of results in a file. Unlike a game, it may be a lone matrix, and its diagonal may be empty."""

import csv
import io
import os
import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.errors import GameError
from ce_envs.games import Game, list_games, load_game
from ce_envs.games.formats import tables
from ce_envs.games.formats.tables.cells import folded, is_payoff, unguarded
from ce_envs.games.formats.tables.columns import find_columns, words_of
from ce_envs.games.formats.tables.sheet import Sheet, width
from ce_envs.games.limits import MAX_FILE_BYTES
from ce_envs.games.specs import split_params
from ce_envs.studies.files import holds_study
from ce_envs.studies.loading import load_tournament

_TEXT_TABLE = re.compile(r"(.*\.(?:csv|tsv|txt))(?::(.*))?", re.IGNORECASE | re.DOTALL)


class Matrix(NamedTuple):
    """What each of the `rows` earned against each of the `columns`; NaN where that is not known."""

    values: Floats
    rows: tuple[str, ...]
    columns: tuple[str, ...]


def read_results(source: str | os.PathLike[str]) -> Matrix | Game:
    """A stored tournament, the game that `load_game` finds, or else the lone matrix in a text table."""
    spec = os.fspath(source)
    if source not in list_games() and holds_study(Path(spec)):  # A folder never shadows a catalogue game.
        return load_tournament(spec)
    file = _TEXT_TABLE.fullmatch(spec)
    if not file or "payoffs" in (options := split_params(file[2] or "", spec)):
        return load_game(source)
    try:
        game = load_game(source)
    except GameError:
        return _read_lone_matrix(file[1], options)
    if not options.keys() & {"layout", "payoff_columns"}:
        _refuse_a_guess_at_the_columns(file[1], game, tables.Options.of(options))
    return game


def _refuse_a_guess_at_the_columns(file: str, game: Game, options: tables.Options) -> None:
    """In `agent,opponent,mean,deviation`, the last column would pass for the opponent's payoff."""
    try:
        columns = find_columns(Sheet(Path(file).expanduser().read_bytes(), options.decimal), options)
    except GameError:
        return  # It is a matrix.
    lists_profiles = columns.has_header and tuple(columns.headings(columns.actions)) == game.players
    if not lists_profiles or len(columns.payoffs) != 2 or columns.owners_named:
        return
    first, second = columns.headings(columns.payoffs)
    if columns.by_position or len(words_of(first)) != len(words_of(second)):  # As in reward, reward_std.
        raise GameError(
            f"{file}: if {first!r} and {second!r} are the two players' payoffs, add :layout=profiles to the "
            "file's name; if one column has the results, name it, as in :action_columns=1+2,payoff_columns=3"
        )


def _read_lone_matrix(file: str, given: dict[str, str]) -> Matrix:
    options = given | {"payoffs": "common"}  # The one reading that asks nothing of a lone matrix.
    try:
        game = load_game(file, **options)
    except GameError:
        settings = tables.Options.of(options)
        if (sheet := _open(file, settings)) is None:
            raise
        if _lists_pairings(sheet) and not settings.payoff_columns:
            game = load_game(file, **options, action_columns=[1, 2], payoff_columns=[3])
        elif (matrix := _read_without_diagonal(file, sheet, settings)) is not None:
            return matrix
        else:
            raise
    return Matrix(game.payoffs[0], *game.actions)


def _open(file: str, options: tables.Options) -> Sheet | None:
    """The file's rows, unless it has a fault that `load_game` has already named."""
    with suppress(GameError, OSError, RuntimeError, UnicodeDecodeError):
        if (path := Path(file).expanduser()).is_file() and path.stat().st_size <= MAX_FILE_BYTES:
            sheet = Sheet(path.read_bytes(), options.decimal)
            deque(sheet.rows(), maxlen=0)
            return sheet
    return None


def _lists_pairings(sheet: Sheet) -> bool:
    """Whether the rows are an agent, an opponent and a result."""
    shapes = [[is_payoff(cell) for cell in cells[: width(cells)]] for _, cells in sheet.sample]
    return 2 * shapes.count([False, False, True]) > len(shapes)


def _read_without_diagonal(path: str, sheet: Sheet, options: tables.Options) -> Matrix | None:
    """The matrix, if it has no number where some agent meets itself."""
    content, filled = _with_zeros_on_the_diagonal(sheet)
    if not filled:
        return None
    try:
        draft = tables.read(content, options)
    except GameError as error:
        raise GameError(f"{path}: {error}") from None
    values, (rows, columns) = np.array(draft.payoffs, np.float64)[0], draft.actions or ((), ())
    down, across = (np.array([_key(name) for name in side]) for side in (rows, columns))
    values[(down[:, None] == across) & np.isin(across, filled)] = np.nan
    return Matrix(values, tuple(rows), tuple(columns))


def _with_zeros_on_the_diagonal(sheet: Sheet) -> tuple[bytes, Sequence[str]]:
    """The table again, line for line, and the agents whose results against themselves were filled in."""
    text, filled, written = io.StringIO(), [], 0
    writer = csv.writer(text, delimiter=sheet.delimiter, lineterminator="\n")
    header: dict[str, int] = {}
    for line, cells in sheet.rows():
        keys = [_key(cell) for cell in cells]
        label = next(filter(None, keys), "")
        column = header.get(label, -1)
        if column > keys.index(label):
            cells = cells + [""] * (column + 1 - len(cells))
            if not any(map(str.isdigit, cells[column])):
                cells[column] = "0"
                filled.append(label)
        elif not filled and not (any(map(is_payoff, cells)) and (header or keys[0])):
            # A header has no numbers, unless they name the agents beside an empty corner.
            header = {key: column for column, key in enumerate(keys)}
        text.write("\n" * (line - written - 1))
        writer.writerow(cells)
        written = line
    return text.getvalue().encode(), filled


def _key(label: str) -> str:
    return folded(unguarded(label))
