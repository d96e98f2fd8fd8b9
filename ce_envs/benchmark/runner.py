"""`evaluate`: play a suite's runs, and store each as it finishes."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from ce_envs.agents.protocol import FEEDBACK_LEVELS, AgentFactory, AgentLike
from ce_envs.benchmark.division import division_fields, seated_division
from ce_envs.benchmark.draft import Draft
from ce_envs.benchmark.entrant import Entrant
from ce_envs.benchmark.opponents import observed_digest
from ce_envs.benchmark.records import FORMAT
from ce_envs.benchmark.results import Results
from ce_envs.benchmark.run import Run, runs_of
from ce_envs.benchmark.suite import Suite
from ce_envs.benchmark.suites import get_suite
from ce_envs.errors import InputError, check_choice
from ce_envs.progress import notify
from ce_envs.runs.executors import Pool, open_pool
from ce_envs.runs.isolation import TIME_LIMIT
from ce_envs.runs.schedule import play_matches
from ce_envs.runs.store import Record

_SINGLE_ACTIONS = (
    "gave single actions, and is scored on them. "
    "To give probabilities, return them from act, or in a training loop draw with env.sample."
)
_Key = tuple[str, int]


def evaluate(
    agent: AgentLike,
    suite: str | Suite = "quick",
    track: str = "full",
    out: str | os.PathLike[str] | None = None,
    *,
    name: str | None = None,
    resume: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Any = None,
    time_limit: float = TIME_LIMIT,
) -> Results:
    """Score an agent while it learns. Every run starts from the agent as it is at this call.

    Args:
        agent: A name or `module:attribute`, which may end in options; an `AgentSpec`, a factory or a
            `TrainingLoop`; a Stable-Baselines3 model, or the path of a saved one.
        suite: `"quick"`, `"standard"`, `"tune"`, `"long"`, `"text"`, `"crowd"`, or a `Suite`.
        track: The feedback that the agent gets: `"full"`, `"actions"` or `"bandit"`.
        out: A folder for the records. Equal results stay one entry there, and others start a new one.
        name: What the leaderboard calls the agent.
        resume: Keep the runs in `out` with this name and these options, if a few of them repeat.
            Built-in agents keep theirs anyway, while the library is the same.
        workers: How many local processes to use; by default, one for each core.
        scheduler: The address of a Dask scheduler to use instead.
        executor: Anything with the `submit` of `concurrent.futures`, to use instead.
        time_limit: The seconds after which a run counts as failed.
    """
    options = {"workers": workers, "scheduler": scheduler, "executor": executor, "time_limit": time_limit}
    return evaluate_all([agent], suite, track, out, names=[name], resume=resume, **options)[0]


def evaluate_all(
    agents: Sequence[AgentLike],
    suite: str | Suite = "quick",
    track: str = "full",
    out: str | os.PathLike[str] | None = None,
    *,
    names: Sequence[str | None] | None = None,
    resume: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Any = None,
    time_limit: float = TIME_LIMIT,
) -> list[Results]:
    """`evaluate` for several agents, which share the workers."""
    suite = get_suite(suite)
    check_choice("track", track, FEEDBACK_LEVELS)
    if resume and out is None:
        raise InputError("resume needs out, the folder that holds the runs")
    if names and len(names) != len(agents):
        raise InputError(f"give one name for each of the {len(agents)} agents, not {len(names)}")
    entrants = [
        Entrant.of(agent, track, name)
        for agent, name in zip(agents, names or [None] * len(agents), strict=True)
    ]
    folder = None if out is None else Path(out).absolute()

    with open_pool(workers, scheduler, executor, time_limit) as pool, ExitStack() as stack:
        runs = runs_of(suite)
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
        drafts = [Draft(header, folder) for header in _headers(entrants, suite, track, pool)]
        # A built-in agent that is listed twice is played once.
        jobs = {
            draft.file_name: _Job(draft, each.factory) for draft, each in zip(drafts, entrants, strict=True)
        }
        drafts = [jobs[draft.file_name].draft for draft in drafts]
        for file in sorted(jobs):  # In one order, so that two evaluations never wait for each other.
            stack.callback(jobs[file].draft.close)
            jobs[file].draft.open()
        _complete(list(jobs.values()), runs, pool, resume)
    results = [Results(draft.records.values()) for draft in drafts]
    for entrant, entry in zip(entrants, results, strict=True):
        if entrant.fingerprint is None and any(run["gave"] == "actions" for run in entry.finished):
            notify(f"{entry.agent} {_SINGLE_ACTIONS}")
    return results


class _Job(NamedTuple):
    draft: Draft
    factory: AgentFactory


def _headers(entrants: list[Entrant], suite: Suite, track: str, pool: Pool) -> list[Record]:
    digest, is_built_in = observed_digest(suite, pool), all(each.is_built_in for each in suite.scenarios)
    return [
        {
            "format": FORMAT,
            "agent": entrant.name,
            "options": entrant.options,
            "fingerprint": entrant.fingerprint if is_built_in else None,
            **division_fields(entrant.pretraining),
            "suite": suite.name,
            "suite_version": suite.version,
            "suite_digest": digest,
            "draw": suite.draw,
            "suite_runs": len(suite.runs),
            "rounds": suite.rounds,
            "track": track,
        }
        for entrant in entrants
    ]


def _complete(jobs: list[_Job], runs: dict[_Key, Run], pool: Pool, resume: bool) -> None:
    """Reuse what may be reused, play the rest, and say which was which."""
    for draft, _ in jobs:
        _announce_stored(draft, resume)
    if resume:
        _play([(job, runs[key]) for job in jobs for key in job.draft.runs_to_replay()], pool, "replaying")
        for draft, _ in jobs:
            if draft.earlier and not draft.resume():
                notify(f"{draft.header['agent']}: the stored runs do not repeat, so none is reused.")
    missing = [(job, run) for job in jobs for key, run in runs.items() if key not in job.draft.records]
    _play(missing, pool, "playing")
    for draft, _ in jobs:
        failed = sum(record["status"] != "ok" for record in draft.records.values())
        counts = f"{draft.reused:,} runs reused, {len(draft.records) - draft.reused:,} played"
        notify(f"{draft.header['agent']}: {counts}{f', of which {failed:,} failed' if failed else ''}.")


def _announce_stored(draft: Draft, resume: bool) -> None:
    if draft.reused:
        stored, plan = draft.reused, "They are kept."
    elif draft.earlier:
        stored = len(draft.earlier[0].finished)
        plan = (
            "Replaying a few, to see whether they can be kept."
            if resume
            else "Playing all again; to keep them, pass resume=True or --resume."
        )
    else:
        return
    notify(f"{draft.header['agent']}: {stored:,} of {draft.header['suite_runs']:,} runs are stored. {plan}")


def _play(runs: list[tuple[_Job, Run]], pool: Pool, title: str) -> None:
    def keep(outcomes: dict[int, Record]) -> None:
        for index, outcome in outcomes.items():
            job, run = runs[index]
            job.draft.add(run.record(outcome) | seated_division(outcome, run.scenario.agent_seats))

    play_matches(pool, [run.match(job.factory, job.draft.header["track"]) for job, run in runs], title, keep)
