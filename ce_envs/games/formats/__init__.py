"""Game files. The suffix picks the format; each format turns bytes into plain data and back."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ce_envs.errors import GameError
from ce_envs.files import write_atomically
from ce_envs.games.formats import gam, json_file, nfg, numpy_file, tables
from ce_envs.games.limits import MAX_FILE_BYTES
from ce_envs.games.parts import Document, Draft, Parts

_TABLES = (".csv", ".tsv", ".txt")
_READERS: dict[str, Callable[[bytes], Draft | Document]] = {
    ".nfg": nfg.read,
    ".gam": gam.read,
    ".json": json_file.read,
    ".npz": numpy_file.read_npz,
    ".npy": numpy_file.read_npy,
}
_WRITERS: dict[str, Callable[[Parts], bytes]] = {
    ".csv": tables.write,
    ".nfg": nfg.write,
    ".gam": gam.write,
    ".json": json_file.write,
    ".npz": numpy_file.write_npz,
    ".npy": numpy_file.write_npy,
}
SUFFIXES = (*_TABLES, *_READERS, ".tntp")
SAVED_SUFFIXES = tuple(_WRITERS)


def read_file(path: Path, options: Mapping[str, object]) -> Draft | Document:
    """What the file holds. Only tables take options."""
    suffix = path.suffix.lower()
    with reading(path):
        if suffix in _TABLES:
            return tables.read(path.read_bytes(), tables.Options.of(options))
        if suffix not in _READERS:
            raise GameError(f"a game file must end in one of {', '.join(SUFFIXES)}; got {path.suffix!r}")
        if options:
            raise GameError(f"a {suffix} file takes no options, got {', '.join(options)}")
        return _READERS[suffix](path.read_bytes())


def user_path(path: str | os.PathLike[str]) -> Path:
    """The path, with `~` spelled out."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on "~$game.csv")


@contextmanager
def reading(path: Path, limit: int = MAX_FILE_BYTES) -> Iterator[None]:
    """Check that this is a file of at most `limit` bytes, and turn failures to read it into `GameError`."""
    try:
        if path.exists() and not path.is_file():
            raise GameError("this is not a file")
        if path.stat().st_size > limit:
            raise GameError(f"the file is too large: the limit is {limit:,} bytes")
        yield
    except UnicodeDecodeError:
        raise GameError("the file is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8')") from None
    except OSError as error:
        raise GameError(f"cannot read the file: {error.strerror}") from None
    except MemoryError:
        raise GameError("the file is too large for the memory available") from None


def write_file(path: str | os.PathLike[str], game: Parts, *, outcomes: bool) -> None:
    """Save the game in the format of the path's suffix. Every error names the path."""
    target = user_path(path)
    suffix = target.suffix.lower()
    if suffix not in _WRITERS:
        raise GameError(f"{target}: a saved game must end in one of {', '.join(_WRITERS)}")
    if outcomes and suffix != ".nfg":
        raise GameError(f"{target}: only .nfg files have an outcome form")
    write_atomically(target, nfg.write_outcomes(game) if outcomes else _WRITERS[suffix](game))


def write_document(path: str | os.PathLike[str], document: Document) -> None:
    """Save a game without a table as JSON."""
    write_atomically(user_path(path), json_file.write_document(document))
