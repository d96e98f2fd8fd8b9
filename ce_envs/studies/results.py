"""`Sweep`: a study's rows and curves, and their means over seeds."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.arrays import Floats
from ce_envs.errors import InputError, check_choice
from ce_envs.metrics.sums import REGRETS
from ce_envs.runs.records import CURVES, SIGNAL_MEASURES
from ce_envs.runs.store import Record
from ce_envs.studies import files
from ce_envs.studies.intervals import Estimate, as_columns, as_text, over_seeds
from ce_envs.text import plain_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = ("returns", *REGRETS, "ce_gap", "cce_gap", "ce_distance", *SIGNAL_MEASURES)
"""The columns that a match may measure, under `Report`'s names."""

Curve: TypeAlias = tuple[Sequence[int], ArrayLike]
"""Some rounds, and [measure, round]: the totals of `CURVES` after them."""

_MOST_PRINTED = 60


class Band(NamedTuple):
    """One agent's mean in one game, with its 95% interval over seeds, at each `x`."""

    game: str
    label: str
    x: list[Any]
    mean: Floats
    low: Floats
    high: Floats


class Sweep(Sequence[Record]):
    """A row for each game, line-up, seed and seat, ready for `pandas.DataFrame`.

    A row is a dictionary of `game`, `lineup`, `agent`, `seed` and `seat`, the options, `rounds`, and the
    measures. If any match failed, every row has an `error`, and those of that match have no measures.

    Attributes:
        kind: `"sweep"` or `"tournament"`.
        options: The rounds, and the options that were given for all matches.
        failures: For each failed match, its `game`, `lineup` and `seed`, the `error`, the `round` in which
            that happened, and its `traceback`.
    """

    def __init__(
        self,
        kind: str,
        options: Record,
        varied: list[str],
        rows: list[Record],
        curves: list[Curve | None],
        failures: list[Record],
    ) -> None:
        """`varied` names the options of `play` that are in the grid, and `curves` go with `rows`."""
        self.kind, self.options, self.failures = kind, options, failures
        self._varied, self._rows, self._curves = varied, rows, curves

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]

    def __iter__(self) -> Iterator[Record]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def measures(self) -> list[str]:
        """The measures that the rows have."""
        return [name for name in MEASURES if name in self._rows[0]]

    @property
    def curves(self) -> list[Record]:
        """Each row again at some log-spaced `rounds`, with the regrets and returns up to then."""
        points = []
        for row, curve in zip(self._rows, self._curves, strict=True):
            if curve is not None:
                which = {name: value for name, value in row.items() if name not in (*MEASURES, "error")}
                for rounds, totals in zip(curve[0], np.transpose(curve[1]).tolist(), strict=True):
                    points.append(which | {"rounds": rounds} | dict(zip(CURVES, totals, strict=True)))
        return points

    def _groups(self, seat: int | None = None) -> list[list[int]]:
        """The rows of each agent in each setting: they differ only in their seeds and seats."""
        chosen = [index for index, row in enumerate(self._rows) if seat in (None, row["seat"])]
        if not chosen:
            raise InputError(f"no game here has a seat {seat!r}")
        columns = "game", "lineup", "agent", *self._varied
        return _grouped(chosen, lambda index: tuple(self._rows[index][name] for name in columns))

    def _estimate(self, group: list[int], value_of: Callable[[int], Any]) -> Estimate:
        by_seed = _grouped(group, lambda index: self._rows[index]["seed"])
        return over_seeds(np.array([np.array([*map(value_of, own)], float).mean(axis=0) for own in by_seed]))

    def summary(self, seat: int | None = None) -> list[Record]:
        """For each agent in each setting, each measure's mean, and its 95% interval over the seeds.

        The interval of `returns` is in `returns_low` and `returns_high`, and so on. An agent that has
        several seats counts with its mean over them, unless `seat` picks one. Where a match failed, there
        is no mean.
        """
        summary, measures = [], self.measures
        for group in self._groups(seat):
            rows = [self._rows[index] for index in group]
            left_out = {"seed", "seat", "error", *measures, *{"rounds"}.difference(self._varied)}
            line = {name: value for name, value in rows[0].items() if name not in left_out}
            line["seeds"] = len({row["seed"] for row in rows})
            estimate = self._estimate(group, lambda index: [self._rows[index][name] for name in measures])
            for name, ends in zip(measures, zip(*estimate, strict=True), strict=True):
                line |= as_columns(name, ends)
            summary.append(line)
        return summary

    def bands(
        self,
        measure: str = "swap_regret",
        x: str | None = None,
        seat: int | None = None,
        per_round: bool = False,
    ) -> list[Band]:
        """What `plot` draws: a measure as the rounds go by, or its final value against the option `x`."""
        check_measure(measure, over_time=x is None)
        if x is None:
            return [self._band_over_time(group, measure, per_round) for group in self._groups(seat)]
        check_choice("measure", measure, self.measures)
        fixed = "game", "lineup", "agent", "opponent", "seed", "seat", "rounds", "error", *MEASURES
        options = [name for name in self._rows[0] if name in self._varied or name not in fixed]
        check_choice("option", x, options)
        groups = [group for group in self._groups(seat) if self._has_option(group[0], x)]

        def line_of(group: list[int]) -> Hashable:
            return self._names(group[0], without=x), self._rows[group[0]]["seat"]

        # An opponent that keeps its own value, while another agent's varies, has no line.
        lines = [
            line
            for line in _grouped(groups, line_of)
            if len({self._rows[group[0]][x] for group in line}) == len(line)
        ]
        if not lines:
            raise InputError(f"no agent here has just one result for each value of {x}")
        return [self._band_over_option(line, measure, x, per_round) for line in lines]

    def _has_option(self, index: int, option: str) -> bool:
        """A cell of `None` may be a value, as in `eta=None`, or may say that the option does not apply."""
        row, setting = self._rows[index], f"{_own_name(option)}=None"
        is_named = any(setting in re.split("[:, ]", row[name]) for name in ("game", "lineup", "agent"))
        return row[option] is not None or option in self._varied or is_named

    def _band_over_time(self, group: list[int], measure: str, per_round: bool) -> Band:
        curves = [curve for index in group if (curve := self._curves[index])]
        marks = list(max((curve[0] for curve in curves), key=lambda rounds: rounds[-1], default=[]))

        def totals(index: int) -> Floats:
            if (curve := self._curves[index]) is None:
                return np.full(len(marks), np.nan)
            # If chance has ended a match early, its curve stays level from there.
            values: Floats = np.interp(marks, curve[0], np.asarray(curve[1])[CURVES.index(measure)])
            return values / np.minimum(marks, curve[0][-1]) if per_round else values

        return Band(*self._names(group[0]), marks, *self._estimate(group, totals))

    def _band_over_option(self, groups: list[list[int]], measure: str, x: str, per_round: bool) -> Band:
        def final(index: int) -> Any:
            row = self._rows[index]
            is_total = measure in (*CURVES, "signal_regret") and row[measure] is not None
            return row[measure] / row["rounds"] if per_round and is_total else row[measure]

        points = [(self._rows[group[0]][x], self._estimate(group, final)) for group in groups]
        if not any(isinstance(value, str | None) for value, _ in points):
            points.sort(key=lambda point: point[0])
        values, estimates = zip(*points, strict=True)
        return Band(*self._names(groups[0][0], without=x), list(values), *np.transpose(estimates))

    def _names(self, index: int, without: str | None = None) -> tuple[str, str]:
        """What to call a row's game, and its agent in its setting, leaving one option out."""
        row = self._rows[index]
        game, lineup, agent = (_without(without, row[name]) for name in ("game", "lineup", "agent"))
        plays_itself = " vs " not in lineup and lineup.startswith(agent)
        label = lineup if plays_itself else f"{agent} in {lineup}"
        return game, ", ".join([label, *(f"{name}={row[name]}" for name in self._varied if name != without)])

    def plot(self, measure: str = "swap_regret", **options: Any) -> "Figure":
        """A panel for each game, with a mean and a band for each agent. `plots.sweep` has the options."""
        from ce_envs import plots  # Loads matplotlib.

        return plots.sweep(self, measure, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rows as `.csv`; or everything as `.json`, which `load_study` opens."""
        files.write(Path(path), self._content())

    def save_in(self, folder: Path) -> Path:
        """Write everything to a file whose name only an equal result has, and return that."""
        return files.write_in(folder, self._content())

    def _content(self) -> files.Content:
        return files.Content(self.kind, self.options, self._varied, self._rows, self._curves, self.failures)

    def table(self, most_lines: int | None = None) -> str:
        """The `summary` of the returns and of two regrets, as text."""
        names, measures = (
            ["game", "lineup", "agent", *self._varied],
            ["returns", "swap_regret", "external_regret"],
        )
        summary = self.summary()
        if all(line["lineup"].startswith(line["agent"]) and " vs " not in line["lineup"] for line in summary):
            names.remove("agent")
        lines = [
            [
                *(str(line[name]) for name in names),
                *(as_text(line[name], line[f"{name}_high"]) for name in measures),
            ]
            for line in summary[:most_lines]
        ]
        header = [*names, *(name.replace("_", " ") for name in measures)]
        title = self.title("totals")
        more = f"\nand {len(summary) - len(lines):,} more, which table() has" * (len(lines) < len(summary))
        return f"{title}\n{plain_table(header, lines, left=[True] * len(names))}{more}"

    def title(self, content: str) -> str:
        """The line above a table of these numbers."""
        seeds, rounds = len({row["seed"] for row in self._rows}), self.options.get("rounds")
        length = f" of {rounds:,} rounds" if isinstance(rounds, int) else ""
        if seeds == 1:
            return f"1 seed{length}: {content}"
        return f"{seeds:,} seeds{length}: {content}, with 95% intervals"

    def __str__(self) -> str:
        return self.table(_MOST_PRINTED)

    def __repr__(self) -> str:
        failed = f", {len(self.failures):,} failed matches" if self.failures else ""
        return f"<Sweep of {len(self):,} rows{failed}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def check_measure(measure: str, over_time: bool) -> None:
    """Raise unless it can be drawn against the rounds, or else against an option."""
    check_choice("measure", measure, MEASURES)
    if over_time and measure not in CURVES:
        raise InputError(f"{measure} has no curve: draw it against an option, with x")


def _grouped(items: Iterable[Any], key: Callable[[Any], Hashable]) -> list[list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _own_name(column: str) -> str:
    return column.removeprefix("agent_").removeprefix("game_")


def _without(option: str | None, label: str) -> str:
    """A label such as `mwu:eta=0.1,initial=random vs omwu:eta=0.1`, less one option."""
    if option is None:
        return label
    setting = rf"{re.escape(_own_name(option))}=(?:\[[^\]]*\]|[^, ]+)"
    return re.sub(rf"(?<=:){setting},|[:,]{setting}", "", label)
