"""Files of records: JSON Lines, which may be gzipped, with one record for each run."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from filelock import FileLock, Timeout

from ce_envs.errors import InputError
from ce_envs.text import printable, spreadsheet_text

Record: TypeAlias = dict[str, Any]

MAX_BYTES = 2**30


def as_line(record: Record) -> str:
    """A record as one line of JSON, in which arrays are lists."""
    return json.dumps(record, separators=(",", ":"), default=np.ndarray.tolist)


def encode(records: Iterable[Record]) -> bytes:
    """The content of a file that holds these records."""
    return "".join(f"{as_line(record)}\n" for record in records).encode()


def as_csv(rows: Sequence[Record]) -> str:
    """A header, and a line for each row. Text stays text in a spreadsheet, whatever it starts with."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for line in [list(rows[0]), *(row.values() for row in rows)]:
        cells = (json.dumps(value) if isinstance(value, dict) else value for value in line)
        writer.writerow(
            spreadsheet_text(printable(cell)) if cell and isinstance(cell, str) else cell for cell in cells
        )
    return text.getvalue()


def append(path: Path, *records: Record) -> None:
    """Add records to the end of a file, where they survive a crash of this process."""
    try:
        with path.open("ab") as file:
            file.write(encode(records))
    except OSError as error:  # An error of the write itself, such as a full disk, names no file.
        raise type(error)(error.errno, error.strerror, str(path)) from None


def read(path: Path, check: Callable[[Any], object], most_bytes: int | None = None) -> list[Record]:
    """A file's records. A last line that a crash cut short is left out.

    Args:
        check: Raises a `ValueError` for anything that is not a valid record.
        most_bytes: The largest content to accept; by default, `MAX_BYTES`.
    """
    limit = MAX_BYTES if most_bytes is None else most_bytes
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise InputError(f"{path} is larger than the limit of {limit:,} bytes")
        lines = content.decode("utf-8-sig").split("\n")
    except (UnicodeDecodeError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a file of results: {error}") from None
    records = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                check(record := json.loads(line))
                records.append(record)
        except (ValueError, RecursionError) as error:
            cut_short = number == len(lines) and line[0] == "{" and isinstance(error, json.JSONDecodeError)
            if not cut_short:
                raise InputError(f"{path}, line {number}: {error}") from None
    return records


@contextmanager
def locked(path: Path, timeout: float = -1) -> Iterator[None]:
    """Hold the lock of whoever writes this file. The system releases it if its holder dies."""
    lock = _lock_file(path)
    with FileLock(lock, timeout=timeout):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there the library removes it.
                lock.unlink()


def is_locked(path: Path) -> bool:
    """Whether some process, which may be this one, is writing this file."""
    try:
        if _lock_file(path).exists():
            with locked(path, timeout=0):
                pass
    except Timeout:
        return True
    return False


def _lock_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock")
