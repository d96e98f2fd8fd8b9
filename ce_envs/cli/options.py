"""The arguments that several commands take, and the files that they write."""

import sys
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Annotated

import typer

import ce_envs
from ce_envs.errors import InputError, check_choice
from ce_envs.text import printable

GameName = Annotated[str, typer.Argument(help="A catalogue name, such as random:actions=4x3, or a file.")]
Agents = Annotated[list[str], typer.Argument(help="Such as sl_omwu:eta=0.1, or your own: mine:Agent:lr=0.3.")]
Feedback = Annotated[str, typer.Option(help="bandit, actions or full; or one per seat, with commas.")]
Workers = Annotated[int | None, typer.Option(help="Local processes; by default, one per core.")]
Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler's address, to run there.")]
TimeLimit = Annotated[float, typer.Option(help="Seconds after which a run counts as failed.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def feedback_levels(typed: str) -> str | list[str]:
    """One level for all seats, or one for each."""
    return typed.split(",") if "," in typed else typed


def check_outputs(*paths: Path | None, types: Collection[str] | None = None) -> None:
    """Fail before the long job, not after it, unless each can be written as one of `types` or an image."""
    for path in filter(None, paths):
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if types is None:
            ce_envs.plots.check_path(path)
        else:
            check_choice("file type", path.suffix.lower(), types)


def write_files(paths: Iterable[Path | None], save: Callable[[Path], object]) -> None:
    """Save to each of those that were asked for, and say so."""
    for path in filter(None, paths):
        save(path)
        print(printable(f"wrote {path}"), file=sys.stderr)
