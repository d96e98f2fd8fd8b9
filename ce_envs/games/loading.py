"""From whatever names a game to the game."""

import os
import re
from collections.abc import Mapping
from typing import TypeAlias

from numpy.typing import ArrayLike

from ce_envs.errors import GameError
from ce_envs.games.catalogue.registry import build_game
from ce_envs.games.compact.documents import from_document
from ce_envs.games.formats import SUFFIXES, read_file, user_path
from ce_envs.games.formats.tables import OptionNeededError
from ce_envs.games.game import Game
from ce_envs.games.limits import check_table
from ce_envs.games.roads import load_network
from ce_envs.games.specs import parse_spec, split_params

GameLike: TypeAlias = Game | str | os.PathLike[str] | ArrayLike

_FILE_WITH_OPTIONS = re.compile(
    rf"(.*(?:{'|'.join(map(re.escape, SUFFIXES))})):(.*)", re.IGNORECASE | re.DOTALL
)


def load_game(name_or_path: str | os.PathLike[str], **params: object) -> Game:
    """A game from the catalogue or from a file.

    A string may carry parameters, as in `"random:actions=4x3,seed=1"` or `"table.csv:payoffs=zero_sum"`;
    keyword arguments override those. A `.csv`, `.tsv` or `.txt` file takes these options:

    - `payoffs`: `"zero_sum"`, `"symmetric"` or `"common"` for a matrix with one number in each cell, or
      `"pairs"` if a cell such as `3,3` holds both players' payoffs.
    - `layout`: `"profiles"`, `"matrix"` or `"stacked"`.
    - `labels`: which sides of a matrix have labels: `"both"`, `"rows"`, `"columns"` or `"none"`.
    - `action_columns` and `payoff_columns`: headings, or numbers from 1, in a table of profiles.
    - `decimal`: `"point"` or `"comma"`.

    A `.tntp` network takes the options of `read_tntp`. Its `trips` default to the file that has `_trips` in
    place of `_net` in its name.
    """
    if not isinstance(name_or_path, str | os.PathLike):
        raise GameError(f"expected a game's name or a path, got {type(name_or_path).__name__}")
    # A network's options may end in the path of its trips.
    if isinstance(name_or_path, str) and (
        not name_or_path.lower().endswith(SUFFIXES) or ".tntp:" in name_or_path.lower()
    ):
        if file := _FILE_WITH_OPTIONS.fullmatch(name_or_path):
            return _load_file(file[1], {**split_params(file[2], name_or_path), **params})
        # The text alone decides, so that a stray file never shadows a catalogue game.
        if not re.match(r"[^:]*[./\\]|[A-Za-z]:[/\\]", name_or_path):
            name, typed = parse_spec(name_or_path)
            return build_game(name, {**typed, **params})
    return _load_file(name_or_path, params)


def as_game(game: GameLike) -> Game:
    """A `Game` from a game, a catalogue name, a path or a payoff array."""
    if isinstance(game, Game):
        return game
    if isinstance(game, str | os.PathLike):
        return load_game(game)
    return Game(game)


def as_tabular(game: GameLike) -> Game:
    """`as_game`, for a job that reads `payoffs`. A game that is too large for a table is refused at once."""
    game = as_game(game)
    check_table(game.num_actions)
    return game


def _load_file(file: str | os.PathLike[str], options: Mapping[str, object]) -> Game:
    path = user_path(file)
    if path.suffix.lower() == ".tntp":
        return load_network(path, options)
    try:
        content, stem = read_file(path, options), path.stem.encode(errors="replace").decode()
        if isinstance(content, dict):
            return from_document({"name": stem} | content)
        payoffs, title, players, actions, scale = content
        name = stem if title is None else title
        return Game(payoffs, name=name, players=players, actions=actions, default_scale=scale)
    except OptionNeededError as error:
        how = f"Write options as {path.name}:key=value,key=value or as keywords of load_game"
        raise GameError(f"{path}: {error}. {how}") from None
    except GameError as error:
        raise GameError(f"{path}: {error}") from None
