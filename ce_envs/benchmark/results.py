"""`Results`: one agent's runs on one suite and track, and what they come to."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.benchmark import statistics
from ce_envs.benchmark.division import division_fields, stated_pretraining
from ce_envs.benchmark.records import agree, entry_of, run_of, upgraded
from ce_envs.benchmark.suite import CLASSES, REGRET_CLASSES
from ce_envs.runs.store import Record
from ce_envs.text import printable


class Results:
    """The records of one entry. Regrets here are swap regret per 1,000 rounds, in normalised payoffs.

    An incomplete entry has its records, but no figures: the runs that survive are not a fair sample.

    Attributes:
        records: One dictionary for each run, ready for `pandas.DataFrame`.
        finished: The records of the runs that finished.
        failures: The records of those that failed, each with its `error`, `round` and `traceback`.
        header: A record in which to look up the fields that all of them share.
        agent: The agent's name.
        suite: The suite's name.
        track: The feedback level.
        pretraining: What the agent trained on beforehand; `None` in the online division.
    """

    def __init__(self, records: Iterable[Record]) -> None:
        by_run = {run_of(record): record for record in sorted(records, key=lambda r: r["status"] == "ok")}
        self.records = [upgraded(by_run[run]) for run in sorted(by_run)]
        self.finished = [record for record in self.records if record["status"] == "ok"]
        self.failures = [record for record in self.records if record["status"] != "ok"]
        self.header = self.records[0]
        self.agent: str = self.header["agent"]
        self.suite: str = self.header["suite"]
        self.track: str = self.header["track"]
        self.pretraining = stated_pretraining(self.records)

    @property
    def division(self) -> str:
        """`"online"` if the agent starts from nothing, and otherwise `"pretrained"`."""
        return str(division_fields(self.pretraining)["division"])

    @property
    def complete(self) -> bool:
        """Whether every run of the suite has finished."""
        return bool(len(self.finished) == self.header["suite_runs"])

    def _runs(self, kinds: Collection[str] | None) -> list[Record]:
        """The runs that every figure comes from: those of some classes, or with `None` the scored ones."""
        if not self.complete:
            return []
        return [run for run in self.finished if (run["scored"] if kinds is None else run["kind"] in kinds)]

    def by_scenario(self, field: str, kinds: Collection[str] | None = CLASSES) -> dict[str, list[float]]:
        """A field, or `"regret"`, over the seeds, for each scenario of those classes; empty if incomplete.

        Here and below, `kinds=None` stands for the scored scenarios.
        """
        values = defaultdict(list)
        for run in self._runs(kinds):
            value = 1000 * run["swap_regret"] / run["rounds_played"] if field == "regret" else run[field]
            values[run["scenario"]].append(value)
        return dict(values)

    def mean(self, field: str, kinds: Collection[str] | None = CLASSES) -> float | None:
        """A field's mean over the scenarios of those classes; `None` unless all their runs have it."""
        scenarios = self.by_scenario(field, kinds).values()
        if not scenarios or any(None in seeds for seeds in scenarios):
            return None
        return fmean(map(fmean, scenarios))

    def table(self, field: str, kinds: Collection[str] | None = None) -> Floats:
        """A field by [scenario, seed]; empty if incomplete."""
        return np.array(list(self.by_scenario(field, kinds).values()))

    @property
    def score(self) -> float | None:
        """Mean regret over the scored scenarios; lower is better. An incomplete entry has none."""
        return self.mean("regret", None)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The score's 95% interval, which stops at 0 as swap regret does. It needs two seeds."""
        found = statistics.interval(self.table("regret")) if self.score is not None else None
        return found and (max(found[0], 0.0), found[1])

    @property
    def curve(self) -> tuple[list[int], list[float]]:
        """Rounds, and the mean total swap regret after them, over the scored runs; empty if incomplete."""
        return self._curve(None)

    def _curve(self, kinds: Collection[str] | None) -> tuple[list[int], list[float]]:
        if not (runs := self._runs(kinds)):
            return [], []
        return runs[0]["curve_rounds"], np.mean([run["curve"] for run in runs], axis=0).tolist()

    def band(self, kind: str | None = None) -> tuple[list[int], list[float], list[float], list[float]]:
        """A class's curve, or the scored runs', and then the lower and upper ends of its 95% intervals.

        With one seed, both ends are the curve itself.
        """
        kinds = None if kind is None else [kind]
        rounds, means = self._curve(kinds)
        points = np.moveaxis(self.table("curve", kinds), -1, 0) if rounds else ()
        ends = [statistics.interval(table) or (mean, mean) for table, mean in zip(points, means, strict=True)]
        return rounds, means, [max(low, 0.0) for low, _ in ends], [high for _, high in ends]

    @property
    def growth(self) -> dict[str, float | None]:
        """For each class but the reactive one, the p for which mean regret grew like the rounds to the p."""
        return {kind: statistics.growth_exponent(*self._curve([kind])) for kind in REGRET_CLASSES}

    @property
    def linear_classes(self) -> list[str]:
        """The classes in which regret grew almost linearly: there, the agent does not learn to avoid it."""
        return [kind for kind, power in self.growth.items() if (power or 0) > statistics.ALMOST_LINEAR]

    def summary(self) -> Record:
        """The entry as one flat row."""
        regrets = {name: fmean(values) for name, values in self.by_scenario("regret", None).items()}
        worst = max(regrets, key=regrets.__getitem__, default=None)
        low, high = self.interval or (None, None)
        return {
            **{key: self.header[key] for key in ("agent", "suite", "suite_version", "draw", "track")},
            **division_fields(self.pretraining),
            "score": self.score,
            "score_low": low,
            "score_high": high,
            "mean_return": self.mean("mean_return", None),
            **{f"{kind}_regret": self.mean("regret", [kind]) for kind in REGRET_CLASSES},
            **{f"{kind}_growth": power for kind, power in self.growth.items()},
            "linear_in": ", ".join(self.linear_classes),
            **{f"{kind}_return": self.mean("mean_return", [kind]) for kind in CLASSES},
            "worst_scenario": worst,
            "worst_regret": None if worst is None else regrets[worst],
            "ce_distance": self.mean("ce_distance", ["self_play"]),
            "welfare": self.mean("welfare", ["self_play"]),
            "gave": "/".join(sorted({run["gave"] for run in self._runs(CLASSES)})),
            "complete": self.complete,
            "finished_runs": len(self.finished),
            "failed_runs": len(self.failures),
            **{key: self.header[key] for key in ("suite_runs", "suite_digest", "fingerprint", "options")},
        }

    def __repr__(self) -> str:
        who = f"{self.agent} ({self.pretraining})" if self.pretraining else self.agent
        title = f"{who} on {self.suite}, {self.track} track"
        if self.score is not None:
            spread = " (95% interval {:.3g} to {:.3g})".format(*self.interval) if self.interval else ""
            return printable(f"{title}: swap regret per 1,000 rounds {self.score:.3g}{spread}")
        if self.complete:
            return printable(
                f"{title}: no scenario is scored; return per round {self.mean('mean_return'):.3g}"
            )
        state = f"incomplete, {len(self.finished)} of {self.header['suite_runs']} runs"
        for run in self.failures[:1]:
            when = f" in round {run['round']:,}" if run.get("round") else ""
            state += f"; {run['scenario']}, seed {run['seed']}, failed{when}: {run['error']}"
        return printable(f"{title}: {state}")


def group_entries(records: Iterable[Record]) -> list[Results]:
    """Records sorted into their entries."""
    entries = defaultdict(list)
    for record in records:
        entries[entry_of(record)].append(record)
    return [Results(runs) for runs in entries.values()]


def conflicts(first: Iterable[Record], second: Iterable[Record]) -> list[tuple[str, int]]:
    """The runs that are finished in both, with other results."""
    known = {run_of(record): record for record in first if record["status"] == "ok"}
    shared = (record for record in second if record["status"] == "ok" and run_of(record) in known)
    return [run_of(record) for record in shared if not agree(record, known[run_of(record)])]


def merge_entries(entries: Iterable[Results]) -> list[Results]:
    """Join the parts and copies of each entry. Those whose runs disagree stay apart, whatever their names."""
    merged: dict[tuple[Any, ...], list[Results]] = defaultdict(list)
    for entry in entries:
        versions = merged[entry_of(entry.header)]
        for place, version in enumerate(versions):
            if not conflicts(version.records, entry.records):
                versions[place] = Results([*version.records, *entry.records])
                break
        else:
            versions.append(entry)
    return [version for versions in merged.values() for version in versions]
