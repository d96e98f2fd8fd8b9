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
    try:
        _Stored.model_validate(stored)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{path}: {'.'.join(map(str, first['loc'])) or 'the study'} is not valid: {first['msg']}"
        ) from None
    return Content(*(stored[name] for name in Content._fields))


_Cell = str | float | int | bool | None
_Rounds = Annotated[int, Field(ge=1, lt=2**62)]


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


class _Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)

    kind: Literal["sweep", "tournament"]
    options: dict[str, _Cell]
    varied: list[str]
    rows: list[_Row] = Field(min_length=1)
    curves: list[tuple[Annotated[list[_Rounds], Field(min_length=1)], list[list[FiniteFloat]]] | None]
    failures: list[dict[str, _Cell]]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        columns = self.rows[0].model_fields_set
        if any(row.model_fields_set != columns for row in self.rows) or not columns >= set(self.varied):
            raise ValueError("its rows must all have the same columns")
        curves = [curve for curve in self.curves if curve is not None]
        if len(self.curves) != len(self.rows) or any(
            list(map(len, totals)) != [len(rounds)] * len(CURVES) for rounds, totals in curves
        ):
            raise ValueError("its curves do not fit its rows")
        return self
