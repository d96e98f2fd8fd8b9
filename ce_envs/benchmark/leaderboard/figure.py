"""The leaderboard's figure for a paper. Agents differ in colour, marker and dashes, so it prints in grey."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ce_envs.benchmark.leaderboard import glossary
from ce_envs.benchmark.leaderboard.contest import Contest
from ce_envs.benchmark.results import Results
from ce_envs.benchmark.suite import REGRET_CLASSES
from ce_envs.errors import InputError, check_choice
from ce_envs.plots.figures import Panels, as_text, panels
from ce_envs.runs.store import Record

PANELS = ("scores", "returns", "curves", *REGRET_CLASSES)

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")
_MARKERS = "os^Dv<>PX"
_DASHES = ((4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (8, 2), (3, 1, 1, 1, 1, 1))
_SMALLEST = 0.01
"""Logarithmic scales stop here."""
_SCORE = "swap regret per 1,000 rounds"


class _Series(NamedTuple):
    entry: Results
    row: Record
    name: str
    style: dict[str, Any]
    stands_out: bool


def draw(contest: Contest, names: Sequence[str], ax: Panels = None) -> Figure:
    """The named `PANELS` side by side, with one legend."""
    if not names:
        raise InputError(f"name at least one panel, from {', '.join(PANELS)}")
    series = _series(contest)
    for name in names:
        check_choice("panel", name, PANELS)
        if name in REGRET_CLASSES and name not in contest.classes:
            raise InputError(f"{contest.title} has no scenario of the class {name!r}")
        if not any(name in REGRET_CLASSES or each.row["score"] is not None for each in series):
            raise InputError(f"cannot draw {contest.title}: no entry is complete and has a score")
    width = 3.4 if len(names) < 3 else 2.6
    legend_width = 0.7 + 0.075 * max(len(each.name) for each in series)  # Of one name, in inches.
    columns = min(len(series), max(1, int(len(names) * width / legend_width)))
    height = max(2.5, 0.8 + 0.2 * len(series) * ("scores" in names)) + 0.2 * len(series) / columns
    figure, made = panels(ax, len(names), width, height + 0.3)
    for name, axes in zip(names, made, strict=True):
        if name == "scores":
            _draw_scores(axes, series)
        elif name == "returns":
            _draw_returns(axes, series)
        else:
            _draw_curves(axes, series, None if name == "curves" else name)
    if ax is None:
        figure.suptitle(as_text(contest.title), fontsize="medium")
    if set(names) != {"scores"}:
        host, place = (
            (figure, {"loc": "outside lower center", "ncols": columns}) if ax is None else (made[-1], {})
        )
        _add_legend(host, series, place)
    return figure


def _series(contest: Contest) -> list[_Series]:
    """The complete entries. The user's own are drawn boldly, and the first of those is black and solid."""
    series: list[_Series] = []
    for place, (entry, row) in enumerate(zip(contest.entries, contest.rows, strict=True)):
        stands_out = contest.stands_out(row)
        style: dict[str, Any] = {
            "color": _COLOURS[place % len(_COLOURS)],
            "marker": _MARKERS[place % len(_MARKERS)],
            "linestyle": (0, _DASHES[place % len(_DASHES)]),
            "linewidth": 2.2 if stands_out else 1.2,
            "markersize": 6 if stands_out else 4,
            "zorder": 3 if stands_out else 2,
        }
        if stands_out and not any(each.stands_out for each in series):
            style |= {"color": "black", "linestyle": "-"}
        if entry.complete:
            name = as_text(row["label"]) + " (pretrained)" * bool(entry.pretraining)
            series.append(_Series(entry, row, name, style, stands_out))
    return series


def _draw_point(axes: Axes, each: _Series, height: float) -> None:
    """A score across, with its interval."""
    score, *interval = (max(value, _SMALLEST) for value in (each.row["score"], *(each.entry.interval or ())))
    axes.plot(interval, [height] * len(interval), "|-", color=each.style["color"], linewidth=1, markersize=7)
    axes.plot(score, height, **each.style)
    axes.set(xscale="log", xlabel=_SCORE)


def _draw_scores(axes: Axes, series: list[_Series]) -> None:
    for place, each in enumerate(series):
        _draw_point(axes, each, place)
    axes.set_yticks(range(len(series)), [each.name for each in series])
    _embolden(axes.get_yticklabels(), series)
    axes.set_ylim(len(series) - 0.5, -0.5)
    axes.grid(axis="y", color="0.9")
    axes.set_title("Score, with its 95% interval", fontsize="medium")


def _draw_returns(axes: Axes, series: list[_Series]) -> None:
    for each in series:
        _draw_point(axes, each, each.row["mean_return"])
    axes.set_ylabel("return per round")
    axes.set_title("Regret against return", fontsize="medium")


def _draw_curves(axes: Axes, series: list[_Series], kind: str | None) -> None:
    least = np.inf
    for place, each in enumerate(series):
        rounds, *lines = each.entry.band(kind)
        mean, low, high = (np.maximum(line, _SMALLEST) for line in lines)
        axes.fill_between(rounds, low, high, color=each.style["color"], alpha=0.2, linewidth=0)
        axes.plot(rounds, mean, markevery=slice(len(rounds) - 1 - place % 3 * 2, None, -6), **each.style)
        least = min(least, mean.min())
    axes.set(xscale="log", yscale="log", xlabel="rounds", ylabel="total swap regret")
    axes.set_ylim(bottom=0.7 * least)  # A band may reach down to 0.
    axes.set_title(f"{glossary.title(kind or 'all scored runs')}, 95% bands", fontsize="medium")


def _add_legend(host: Any, series: list[_Series], place: dict[str, Any]) -> None:
    lines = [Line2D([], [], **each.style) for each in series]
    legend = host.legend(
        lines, ["name"] * len(series), frameon=False, fontsize="small", handlelength=3, **place
    )
    for text, each in zip(legend.get_texts(), series, strict=True):
        text.set_text(each.name)  # Matplotlib would have left out a name that starts with an underscore.
    _embolden(legend.get_texts(), series)


def _embolden(texts: Sequence[Any], series: list[_Series]) -> None:
    for text, each in zip(texts, series, strict=True):
        text.set_fontweight("bold" if each.stands_out else "normal")
