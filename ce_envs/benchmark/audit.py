"""Checking stored results: by playing some of their runs again, and by playing a fresh draw."""

import functools
import inspect
import random
import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ce_envs.agents.pretraining import Pretraining
from ce_envs.agents.protocol import AgentFactory, AgentLike
from ce_envs.agents.registry import REGISTRY, AgentSpec, as_factory
from ce_envs.benchmark import statistics
from ce_envs.benchmark.division import factory_pretraining, seated_division, stated_pretraining
from ce_envs.benchmark.records import differing_fields, run_of
from ce_envs.benchmark.results import Results
from ce_envs.benchmark.run import runs_of
from ce_envs.benchmark.runner import evaluate
from ce_envs.benchmark.suite import Suite
from ce_envs.benchmark.suites import SUITES, get_suite
from ce_envs.errors import InputError, check_integer
from ce_envs.runs.identity import may_name_user_code
from ce_envs.runs.names import is_description
from ce_envs.runs.schedule import run_matches
from ce_envs.runs.store import Record

_FEWEST_RUNS = 20
"""With fewer runs, hardly any difference between two draws could be told from chance."""
_TOLERANCE = 1e-6


def audit(
    entry: Results,
    agent: AgentLike | None = None,
    suite: str | Suite | None = None,
    runs: int = 5,
    seed: int | None = None,
    **where: Any,
) -> list[str]:
    """How a random sample of an entry's runs come out differently now; empty if they all repeat.

    The agent gets the stored options. Nothing named in stored results is ever imported: all but a
    registered agent must be given as `agent`, and all but a built-in suite as `suite`. `where` holds
    `evaluate`'s options for its workers.
    """
    check_integer("runs", runs, 1)
    factory, whole = _agent_of(entry, agent), _suite_of(entry, suite)
    if not entry.finished:
        return [f"{entry.agent}: there is no finished run to repeat"]
    sample = random.Random(seed).sample(entry.finished, min(runs, len(entry.finished)))
    by_key = runs_of(whole)
    chosen = [by_key[run_of(stored)] for stored in sample]
    outcomes = run_matches([run.match(factory, entry.track) for run in chosen], **where)
    seated = map(seated_division, outcomes, (run.scenario.agent_seats for run in chosen))
    if misplaced := _misplaced(
        entry, factory_pretraining(factory, entry.track) or stated_pretraining(seated)
    ):
        return [misplaced]
    return [
        f"{entry.agent}, {stored['scenario']}, seed {stored['seed']}: {difference}"
        for stored, run, outcome in zip(sample, chosen, outcomes, strict=True)
        for difference in _differences(stored, run.record(outcome))
    ]


class FreshCheck(NamedTuple):
    """An entry's results on a fresh draw, and why they are not consistent with the stored ones, if so."""

    results: Results
    objection: str | None


def audit_fresh(
    entry: Results, agent: AgentLike | None = None, suite: str | Suite | None = None, **where: Any
) -> FreshCheck:
    """Play the whole suite on a draw from the system's entropy, which no agent can have memorised.

    The arguments are as for `audit`.
    """
    factory, whole = _agent_of(entry, agent), _suite_of(entry, suite)
    if not entry.complete:
        raise InputError(f"{entry!r}: only a complete entry has a score to check")
    if max(entry.table("regret").size, entry.table("mean_return", ["reactive"]).size) < _FEWEST_RUNS:
        raise InputError(f"a check on a fresh draw needs at least {_FEWEST_RUNS} scored or reactive runs")
    fresh = evaluate(factory, get_suite(whole, secrets.randbits(53)), entry.track, name=entry.agent, **where)
    return FreshCheck(fresh, objection(entry, fresh))


def objection(stored: Results, fresh: Results) -> str | None:
    """Why these two draws' results are not those of one agent that knew neither; or `None` if they may be."""
    if not fresh.complete:
        return f"on the draw {fresh.header['draw']}, {fresh!r}"
    if misplaced := _misplaced(stored, fresh.pretraining):
        return misplaced
    # Self-play is left out: copies can collude on any draw, so its table certifies nothing.
    for figure, field, kinds in ("score", "regret", None), ("reactive return", "mean_return", ["reactive"]):
        apart = abs(statistics.discrepancy(stored.table(field, kinds), fresh.table(field, kinds)))
        if apart > statistics.MOST_DISCREPANCY:
            return (
                f"{stored.agent} has a stored {figure} of {stored.mean(field, kinds):.3g}, but "
                f"{fresh.mean(field, kinds):.3g} on the draw {fresh.header['draw']}: "
                f"run by run, that is {apart:.1f} standard deviations apart"
            )
    return None


def _misplaced(entry: Results, declared: Pretraining | None) -> str | None:
    """An objection if the agent declares another training than its entry states."""
    if declared in (None, entry.pretraining):
        return None
    return f"{entry.agent} is stored as {entry.pretraining or 'online'}, but was {declared}"


def _differences(stored: Record, fresh: Record) -> list[str]:
    if fresh["status"] != "ok":
        return [fresh["error"]]
    fields = differing_fields(stored, fresh, _TOLERANCE)
    fields += ["rounds_played"] * (stored["rounds_played"] != fresh["rounds_played"])
    marks_agree = (stored["curve_rounds"], len(stored["curve"])) == (
        fresh["curve_rounds"],
        len(fresh["curve"]),
    )
    # A curve is stored to four digits.
    if not fields and not (marks_agree and np.allclose(stored["curve"], fresh["curve"], 2e-3, _TOLERANCE)):
        return ["its curve is not the stored one"]
    return [f"{field} was {stored[field]:.8g}, and is now {fresh[field]:.8g}" for field in fields[:1]]


def _suite_of(entry: Results, suite: str | Suite | None) -> Suite:
    if suite is None and entry.suite not in SUITES:
        raise InputError(f"{entry.suite!r} is not a built-in suite: name it as the suite")
    whole = get_suite(suite or entry.suite, entry.header["draw"])
    # Whether the user's own opponents are the same shows only in the runs.
    is_built_in = all(scenario.is_built_in for scenario in whole.scenarios)
    if is_built_in and whole.digest != entry.header["suite_digest"]:
        raise InputError(f"these results are not from {whole.name} version {whole.version} as it is now")
    _check_design(entry, whole)
    return whole


def _check_design(entry: Results, suite: Suite) -> None:
    """Raise if a record says of its run what the suite does not. That could change the score, unplayed."""
    runs = runs_of(suite)
    for record in entry.records:
        where = f"{record['scenario']!r} with seed {record['seed']}"
        if run_of(record) not in runs:
            raise InputError(f"{suite.name} has no scenario {where}")
        scenario = runs[run_of(record)].scenario
        true = {
            "kind": scenario.kind,
            "scored": scenario.scored,
            "rounds": suite.rounds,
            "suite_runs": len(runs),
        }
        if scenario.continuation == 1 and record["status"] == "ok":
            true["rounds_played"] = suite.rounds
        for field, value in true.items():
            if record[field] != value:
                raise InputError(
                    f"these results are not from {suite.name} as it is now: "
                    f"{where} has {field} {record[field]!r}, and not {value!r}"
                )


def _agent_of(entry: Results, agent: AgentLike | None) -> AgentFactory:
    """The agent, with those of the stored options that it takes and has not been given."""
    name, colon, options_text = entry.agent.partition(":")
    if agent is None and (name not in REGISTRY or (colon and "=" not in options_text.partition(":")[0])):
        raise InputError(f"to run the code of {entry.agent!r}, name it as the agent")
    factory = AgentSpec(name) if agent is None else as_factory(agent)
    if isinstance(factory, AgentSpec):
        options = _stored_options(entry, lambda name: name not in factory.options)
        if _any_text(options, may_name_user_code):
            raise InputError(
                f"the options of {entry.agent!r} may refer to code: name it as the agent, with them"
            )
        return factory.with_defaults(options)
    if not entry.header["options"]:
        return factory
    given = factory.keywords if isinstance(factory, functools.partial) else {}
    parameters = inspect.signature(factory).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    options = _stored_options(entry, lambda name: name not in given and (takes_any or name in parameters))
    return functools.partial(factory, **options)


def _stored_options(entry: Results, is_wanted: Callable[[str], bool]) -> dict[str, Any]:
    options = {name: value for name, value in entry.header["options"].items() if is_wanted(name)}
    for name, value in options.items():
        if _any_text(value, is_description):
            raise InputError(
                f"the option {name!r} of {entry.agent!r} is stored only as {value!r}: "
                "name as the agent a functools.partial that sets it"
            )
    return options


def _any_text(value: Any, test: Callable[[str], bool]) -> bool:
    if isinstance(value, dict | list):
        return any(_any_text(item, test) for item in (value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and test(value)
