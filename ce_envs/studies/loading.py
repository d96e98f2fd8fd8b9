"""`load_study`: a stored sweep or tournament."""

import itertools
import os
from pathlib import Path

from ce_envs.errors import InputError
from ce_envs.progress import notify
from ce_envs.studies import files
from ce_envs.studies.cross_play import Tournament
from ce_envs.studies.results import Sweep


def load_study(path: str | os.PathLike[str]) -> Sweep | Tournament:
    """The result in a `.json` file from `Sweep.save` or `out=`, or the only one in a folder."""
    rows = Sweep(*files.read(Path(path)))
    if rows.kind != "tournament":
        return rows
    if not _is_whole_tournament(rows):
        raise InputError(f"{path} does not hold every match of its tournament, in their order")
    return Tournament(rows)


def load_tournament(path: str | os.PathLike[str]) -> Tournament:
    """`load_study` for the ratings, which are of a tournament's agents that did not fail."""
    if not isinstance(study := load_study(path), Tournament):
        raise InputError(f"{path} holds a sweep, and only a tournament can be rated")
    if study.left_out:
        notify(f"Left out, for their failed matches: {', '.join(study.left_out)}.")
    return study


def _is_whole_tournament(rows: Sweep) -> bool:
    games, agents, seeds = (dict.fromkeys(row[name] for row in rows) for name in ("game", "agent", "seed"))
    if len(rows) != 2 * len(games) * len(agents) ** 2 * len(seeds):
        return False
    expected = itertools.product(games, agents, agents, seeds, (0, 1))
    return all(
        (row["game"], row["agent"], row["seed"], row["seat"]) == (game, pair[seat], seed, seat)
        for row, (game, *pair, seed, seat) in zip(rows, expected, strict=True)
    )
