"""A study's results as a file: JSON with a format version, or CSV for the rows alone."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from ce_envs.errors import InputError, check_choice
from ce_envs.files import write_atomically
from ce_envs.runs.records import CURVES
from ce_envs.runs.store import Record, as_csv, as_line

FORMAT, VERSION = "ce_envs.study", 1
FILE_TYPES = (".csv", ".json")
MAX_BYTES = 2**32
"""Above the size of the largest study."""


class Content(NamedTuple):
    """The arguments of `Sweep`, and the fields of a file."""

    kind: str
    options: Record
    varied: list[str]
    rows: list[Record]
    curves: list[Any]
    failures: list[Record]


def _encode(content: Content) -> bytes:
    return f"{as_line({'format': FORMAT, 'version': VERSION, **content._asdict()})}\n".encode()


def write(path: Path, content: Content) -> None:
    """Write the type of file that the path names."""
    check_choice("file type", suffix := path.suffix.lower(), FILE_TYPES)
    write_atomically(path, as_csv(content.rows).encode() if suffix == ".csv" else _encode(content))


def write_in(folder: Path, content: Content) -> Path:
    """Write a file that is named after its content, so that it replaces no other result."""
    encoded = _encode(content)
    path = folder / f"{content.kind}-{hashlib.sha256(encoded).hexdigest()[:12]}.json"
    write_atomically(path, encoded)
    return path


def holds_study(path: Path) -> bool:
    """Whether this is a folder, or a file that says that it is a study, as opposed to a game."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return path.is_dir()
    with path.open("rb") as file:
        return f'"{FORMAT}"'.encode() in file.read(200)


def read(path: Path) -> Content:
    """The study in a file, or the only one in a folder."""
    if path.is_dir():
        found = sorted(file for file in path.glob("*.json") if holds_study(file))
        if len(found) != 1:
            choice = f": name one of {', '.join(file.name for file in found[:8])}" if found else ""
            raise InputError(f"{path} holds {len(found)} studies{choice}")
        (path,) = found
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        stored = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a study that was saved as JSON: {error}") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise InputError(f"{path} is not a sweep or a tournament of ce_envs; load_game opens a game")
    if stored.get("version") != VERSION:
        raise InputError(
            f"{path} has version {stored.get('version')!r}, and this ce_envs reads {VERSION}: upgrade it"
        )
    _validate(path, "the study", _Stored, stored)
    content = Content(*(stored[name] for name in Content._fields))
    _check_rows(path, content)
    return content


def _check_rows(path: Path, content: Content) -> None:
    """One at a time, since a checked copy of all would double the memory."""
    if len(content.curves) != len(content.rows):
        raise InputError(f"{path}: there must be as many curves as rows")
    for index, (row, curve) in enumerate(zip(content.rows, content.curves, strict=True)):
        _validate(path, f"row {index}", _Row, row)
        if row.keys() != content.rows[0].keys() or not row.keys() >= set(content.varied):
            raise InputError(f"{path}: the rows must all have the same columns, and row {index} differs")
        _validate(path, f"row {index}", _Curves, {"curves": curve})


def _validate(path: Path, part: str, model: type[BaseModel], value: Any) -> None:
    try:
        model.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        field = f"{first['loc'][0]} of " if first["loc"] else ""
        raise InputError(f"{path}: {field}{part} is not valid: {first['msg']}") from None


_Cell = str | float | int | bool | None
_Rounds = Annotated[int, Field(strict=True, ge=1, lt=2**62)]
_Total = Annotated[FiniteFloat, Field(strict=True)]


class _Row(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow", defer_build=True)
    __pydantic_extra__: dict[str, _Cell]

    game: str
    lineup: str
    agent: str
    seed: int
    seat: int
    rounds: _Rounds | None
    returns: FiniteFloat | None
    swap_regret: FiniteFloat | None
    internal_regret: FiniteFloat | None
    external_regret: FiniteFloat | None
    ce_gap: FiniteFloat | None
    cce_gap: FiniteFloat | None
    ce_distance: FiniteFloat | None = None
    signal_regret: FiniteFloat | None = None
    obedience: FiniteFloat | None = None


class _Curves(BaseModel):
    model_config = ConfigDict(defer_build=True)

    curves: tuple[Annotated[list[_Rounds], Field(min_length=1)], list[list[_Total]]] | None

    @model_validator(mode="after")
    def _fit_their_rounds(self) -> Self:
        if self.curves and list(map(len, self.curves[1])) != [len(self.curves[0])] * len(CURVES):
            raise ValueError(f"it needs {len(CURVES)} curves, with a point for each of their rounds")
        return self


class _Stored(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)

    kind: Literal["sweep", "tournament"]
    options: dict[str, _Cell]
    varied: list[str]
    rows: list[Any] = Field(min_length=1)
    curves: list[Any]
    failures: list[dict[str, _Cell]]
