"""Playing many matches on a pool of workers, and carrying on after an interruption."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ce_envs.errors import InputError
from ce_envs.progress import notify, progress_bar
from ce_envs.runs.batches import plan, play_together
from ce_envs.runs.calls import calls_for
from ce_envs.runs.executors import Call, LocalCall, Pool, Program, open_pool
from ce_envs.runs.match import MatchSpec
from ce_envs.runs.match_file import MatchFile, open_match_file
from ce_envs.runs.store import Record


def play_calls(
    pool: Pool, calls: Sequence[Call | LocalCall], title: str, keep: Callable[[int, Record], object]
) -> None:
    """Play them under a progress bar, and give `keep` each one's index and outcome as it finishes."""
    runs = sum(call.runs for call in calls)
    with progress_bar(title, runs, "runs") as advance, closing(pool.outcomes(calls)) as outcomes:
        for index, outcome in outcomes:
            keep(index, outcome)
            advance(calls[index].runs)


def play_matches(
    pool: Pool, matches: Sequence[MatchSpec], title: str, keep: Callable[[dict[int, Record]], object]
) -> None:
    """Play them, and give `keep` the outcomes of those that have just finished, by their indices.

    Compiled built-in agents play in batches, and on this machine they do so in the calling process.
    """
    batches, isolated = plan(matches, pool.size)
    calls = _batch_calls(pool, [[matches[index] for index in batch] for batch in batches])
    if isolated:
        calls += calls_for((matches[index] for index in isolated), pool.time_limit)
    indices = batches + [[index] for index in isolated]

    def keep_call(place: int, outcome: Record) -> None:
        own = indices[place]
        keep(dict(zip(own, outcome.get("outcomes") or [outcome] * len(own), strict=True)))

    play_calls(pool, calls, title, keep_call)


def _batch_calls(pool: Pool, batches: list[list[MatchSpec]]) -> list[Call | LocalCall]:
    if pool.is_local or not batches:
        return [LocalCall(partial(play_together, batch, pool.time_limit), len(batch)) for batch in batches]
    program = Program(play_together)
    return [Call(program, (batch, pool.time_limit), len(batch)) for batch in batches]


def run_matches(
    matches: Sequence[MatchSpec],
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    **where: Any,
) -> list[Record]:
    """Each match's outcome: `status`, and then `seats` with a record for each, or else `error`.

    Args:
        out: A folder that keeps finished matches. Those of built-in agents are not played again, while the
            library is the same.
        resume: Reuse those of the user's agents too, if their code and plain settings are the same, and a
            few of each agent's repeat.
        where: `open_pool`'s `workers`, `scheduler`, `executor` and `time_limit`.
    """
    if resume and out is None:
        raise InputError("resume needs out, the folder that holds the matches")
    outcomes: dict[int, Record] = {}
    with open_pool(**where) as pool:
        if out is None:
            play_matches(pool, matches, "playing", outcomes.update)
        else:
            with open_match_file(Path(out).absolute(), matches) as file:
                outcomes = _complete(pool, matches, file, resume)
    return [outcomes[index] for index in range(len(matches))]


def _complete(pool: Pool, matches: Sequence[MatchSpec], file: MatchFile, resume: bool) -> dict[int, Record]:
    """Reuse what may be reused, and play and store the rest."""
    outcomes = dict(file.built_in)
    if file.earlier and resume:
        outcomes |= _resumed(pool, matches, file)
    elif file.earlier:
        notify("Your agents' stored matches are played again; to keep them, pass resume=True or --resume.")
    missing = [index for index in range(len(matches)) if index not in outcomes]
    notify(f"{len(outcomes):,} matches reused, {len(missing):,} to play.")

    def keep(finished: dict[int, Record]) -> None:
        finished = {missing[place]: outcome for place, outcome in finished.items()}
        outcomes.update(finished)
        file.add(finished)

    play_matches(pool, [matches[index] for index in missing], "playing", keep)
    return outcomes


def _resumed(pool: Pool, matches: Sequence[MatchSpec], file: MatchFile) -> dict[int, Record]:
    """The outcomes of the fullest series whose replayed matches repeat. New matches then join it."""
    samples = {series: file.to_replay(series) for series in file.earlier}
    indices = sorted({index for sample in samples.values() for index in sample})
    replayed: dict[int, Record] = {}
    play_matches(pool, [matches[index] for index in indices], "replaying", replayed.update)
    again = {indices[place]: outcome for place, outcome in replayed.items()}
    for series, stored in file.earlier.items():
        if all(_repeats(stored[index], again[index]) for index in samples[series]):
            file.series = series
            return stored
    notify("Your agents' stored matches do not repeat, so none is reused.")
    return {}


def _repeats(stored: Record, again: Record) -> bool:
    return again["status"] == "ok" and all(
        old["rounds"] == new["rounds"] and np.allclose(old["curves"], new["curves"], rtol=1e-9, atol=1e-9)
        for old, new in zip(stored["seats"], again["seats"], strict=True)
    )
