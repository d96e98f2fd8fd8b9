"""Games as JSON: an object with `payoffs` and optional names, or the bare nested lists."""

import json
import reprlib
from typing import Any

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.errors import GameError
from ce_envs.games.checks import check_keys, check_layout, real_array
from ce_envs.games.formats.numerals import parse_number
from ce_envs.games.limits import MAX_NESTING, MAX_PAYOFFS
from ce_envs.games.parts import Document, Draft, Parts

FORMAT_VERSION = 1
COMPACT_VERSION = 2
"""Games without tables came with version 2. Tables are still written as 1, which every release reads."""
_TOO_DEEP = f"lists are nested more than {MAX_NESTING} deep"


def read(content: bytes) -> Draft | Document:
    """The table in an object or in bare nested lists, or the object of a game without a table."""
    if content.count(b",") > 2 * MAX_PAYOFFS:  # At worst, every payoff comes with an action's name.
        raise GameError(f"the game is too large: the limit is {MAX_PAYOFFS:,} payoffs")
    document = parse_json(content.decode("utf-8-sig"))
    if not isinstance(document, dict):
        return Draft(_read_table(document))
    if document.get("format") == "ce_envs.study":
        raise GameError(
            "this is a study, which load_study opens; to use a tournament as a game, "
            "write it with its own save, or with --save-game"
        )
    if "kind" in document and "payoffs" not in document:
        _check_version(document, COMPACT_VERSION, "without tables")
        return document
    names = read_header(document)
    if "payoffs" not in document:
        raise GameError(f"expected the key 'payoffs', found {reprlib.repr(list(document))}")
    return Draft(_read_table(document["payoffs"]), **names)


def write(game: Parts) -> bytes:
    """An object with one key on each line."""
    return _object_text(header(game) | {"payoffs": game.payoffs})


def write_document(document: Document) -> bytes:
    """A game without a table, with one key on each line."""
    return _object_text({"format_version": COMPACT_VERSION} | document)


def _object_text(fields: dict[str, Any]) -> bytes:
    encoder = json.JSONEncoder(ensure_ascii=False, default=np.ndarray.tolist)
    lines = (f'  "{key}": {encoder.encode(value)}' for key, value in fields.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def header(game: Parts) -> dict[str, object]:
    """All but the payoffs."""
    return {
        "format_version": FORMAT_VERSION,
        "name": game.name,
        "players": game.players,
        "actions": game.actions,
        **({} if game.default_scale == "range" else {"default_scale": game.default_scale}),
    }


def read_header(document: dict[str, Any]) -> dict[str, Any]:
    """The names in a document, once its version is known to be one that we read."""
    _check_version(document, FORMAT_VERSION, "with tables")
    check_keys(document, Draft._fields)
    return {key: document[key] for key in Draft._fields[1:] if key in document}


def _check_version(document: Document, known: int, games: str) -> None:
    if (version := document.get("format_version", known)) not in (known, str(known)):
        raise GameError(
            f"format_version is {reprlib.repr(version)}; this release of ce_envs reads {known} "
            f"for games {games}"
        )


def parse_json(text: str) -> Any:
    """`json.loads`, with our errors, keys in lower case, and no key given twice."""
    try:
        return json.loads(text, object_pairs_hook=_unique_keys)
    except GameError:
        raise
    except json.JSONDecodeError as error:
        raise GameError(f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise GameError(_TOO_DEEP) from None
    except ValueError:
        raise GameError("an integer has too many digits") from None


def _unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if (folded := key.strip().lower()) in fields:
            raise GameError(f"the key {reprlib.repr(key)} is given twice")
        fields[folded] = value
    return fields


def _read_table(nested: object) -> Floats:
    """Flatten level by level, because NumPy would read true as 1 and cannot say where a table is ragged."""
    shape: list[int] = []
    level: list[Any] = [nested]

    def place(position: int) -> str:
        return "payoffs" + "".join(f"[{index}]" for index in np.unravel_index(position, shape))

    while level and isinstance(level[0], list):
        if len(shape) == MAX_NESTING:
            raise GameError(_TOO_DEEP)
        count = len(level[0])
        for position, row in enumerate(level):
            if not isinstance(row, list) or len(row) != count:
                found = len(row) if isinstance(row, list) else reprlib.repr(row)
                raise GameError(f"{place(position)}: expected a list of {count} entries, found {found}")
        shape.append(count)
        level = [entry for row in level for entry in row]
    check_layout(tuple(shape))
    for position, entry in enumerate(level):
        if type(entry) not in (int, float):
            try:
                level[position] = parse_number(entry if isinstance(entry, str) else _spelling(entry))
            except GameError as error:
                raise GameError(f"{place(position)}: {error}") from None
    return real_array("payoffs", level).reshape(shape)


def _spelling(entry: object) -> str:
    return "[...]" if isinstance(entry, list) else "{...}" if isinstance(entry, dict) else json.dumps(entry)
