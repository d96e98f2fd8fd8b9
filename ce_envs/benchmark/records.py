"""The record of one run: its schema, and when two records agree."""

import json
import math
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter, ValidationError

from ce_envs.benchmark.division import division_fields, stated_pretraining
from ce_envs.metrics.sums import REGRETS
from ce_envs.runs.store import Record

FORMAT = 2
CONTEST = ("suite", "suite_version", "suite_digest", "track")
"""Entries compare only when these fields are equal."""
IDENTITY = (*CONTEST, "agent", "fingerprint")
"""Runs belong to one entry only when these are."""
MEASURED = (*REGRETS, "mean_return", "welfare")
"""The numbers that follow from the play alone: not from the clock, the solver or the libraries' versions."""


class _AnyRun(BaseModel):
    model_config = ConfigDict(strict=True)

    agent: str
    options: dict[str, Any]
    fingerprint: str
    division: Literal["online", "pretrained"]
    trained_on: str | None
    trained_rounds: int | None
    suite: str
    suite_version: int
    suite_digest: str
    draw: int | None
    suite_runs: int
    rounds: int = Field(ge=1, lt=2**62)
    track: Literal["bandit", "actions", "full"]
    scenario: str
    kind: Literal["self_play", "oblivious", "learning", "adversarial", "reactive"]
    scored: bool
    seed: int


class _FinishedRun(_AnyRun):
    status: Literal["ok"]
    rounds_played: int = Field(ge=1, lt=2**62)
    swap_regret: FiniteFloat
    internal_regret: FiniteFloat | None = None
    external_regret: FiniteFloat | None = None
    mean_return: FiniteFloat
    ce_distance: FiniteFloat | None
    welfare: FiniteFloat | None
    gave: str
    curve_rounds: list[int]
    curve: list[FiniteFloat]


class _FailedRun(_AnyRun):
    status: Literal["failed"]
    error: str
    round: int | None = None
    traceback: str | None = None


_SCHEMA: TypeAdapter[Any] = TypeAdapter(Annotated[_FinishedRun | _FailedRun, Field(discriminator="status")])


def check_record(record: Any) -> None:
    """Raise a `ValueError` that names the field, unless this is a valid record."""
    if not isinstance(record, dict) or "format" not in record:
        raise ValueError("this is not a record of a ce_envs run")
    if record["format"] not in (1, FORMAT):
        raise ValueError(
            f"the record has format {record['format']!r}, and this ce_envs reads up to {FORMAT}: upgrade it"
        )
    try:
        _SCHEMA.validate_python(upgraded(record))
    except ValidationError as error:
        first = error.errors()[0]
        field = first["loc"][1] if len(first["loc"]) > 1 else "status"
        raise ValueError(f"the field {field!r} is missing or not valid: {first['msg']}") from None
    try:
        stated_pretraining([upgraded(record)])
    except ValueError as error:
        raise ValueError(f"the field 'trained_on' or 'trained_rounds' is not valid: {error}") from None


def upgraded(record: Record) -> Record:
    """A record with all of the current format's fields. Its own stay as they are, and so does `format`."""
    if "division" not in record:
        record = record | division_fields(None)
    if record["format"] == FORMAT:
        return record
    added = {"draw": None, "scored": record.get("kind") != "reactive"}
    return record | added | ({"rounds_played": record.get("rounds")} if record.get("status") == "ok" else {})


def run_of(record: Record) -> tuple[str, int]:
    """Which run of its suite a record is of: the scenario and the seed."""
    return record["scenario"], record["seed"]


def entry_of(record: Record) -> tuple[Any, ...]:
    """Which entry a record belongs to."""
    return tuple(record[key] for key in IDENTITY)


def same_submission(first: Record, second: Record) -> bool:
    """Whether two records have the same name, options, suite and track. Their agents may still differ."""
    options = {json.dumps(record["options"], sort_keys=True) for record in (first, second)}
    return len(options) == 1 and all(first[key] == second[key] for key in (*CONTEST, "agent"))


def differing_fields(first: Record, second: Record, tolerance: float = 1e-9) -> list[str]:
    """The measured fields in which two finished runs differ by more than rounding."""
    return [
        field
        for field in MEASURED
        if first.get(field) is not None
        and second.get(field) is not None
        and not math.isclose(first[field], second[field], rel_tol=tolerance, abs_tol=tolerance)
    ]


def agree(first: Record, second: Record) -> bool:
    """Whether two records of one run both finished, with the same results."""
    finished = first["status"] == second["status"] == "ok"
    return (
        finished
        and not differing_fields(first, second)
        and (first["gave"], first["curve"]) == (second["gave"], second["curve"])
    )


def what_happened(records: Iterable[Record]) -> list[object]:
    """All that `agree` compares, as plain values for a digest; for a failure, the type of the error."""
    return [
        (run_of(run), [f"{run[field] or 0:.10g}" for field in MEASURED], run["gave"], run["curve"])
        if run["status"] == "ok"
        else (run_of(run), run["error"].partition(":")[0])
        for run in sorted(records, key=run_of)
    ]
