"""Figures of sweeps and tournaments."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ce_envs.arrays import Floats
from ce_envs.errors import InputError, check_choice
from ce_envs.plots.figures import Panels, add_legend, as_text, check_kind, panels

_MOST_PANELS, _MOST_BANDS, _PANELS_ACROSS = 36, 60, 3
_MOST_LABELLED = 12
"""Tables with more agents than this get no numbers in their cells."""
_WIDE_RANGE = 30
"""An axis is logarithmic if its values are positive, and span more than this factor."""


def sweep(
    result: Any,
    measure: str = "swap_regret",
    *,
    x: str | None = None,
    seat: int | None = None,
    per_round: bool = False,
    ax: Panels = None,
) -> Figure:
    """A panel for each game of a `Sweep`, with each agent's mean and a band for its 95% interval.

    Args:
        measure: A regret or `"returns"`; with `x`, any measure of the rows.
        x: An option, against which the final value is drawn. By default the rounds run along the bottom.
        seat: The seat to draw. By default an agent counts with its mean over the seats that it has.
        per_round: Whether totals are divided by the rounds.
    """
    check_kind(result, "Sweep")
    by_game = defaultdict(list)
    for band in result.bands(measure, x, seat, per_round):
        by_game[band.game].append(band)
    labels = list(dict.fromkeys(band.label for bands in by_game.values() for band in bands))
    if len(by_game) > _MOST_PANELS or len(labels) > _MOST_BANDS:
        raise InputError(
            f"{len(by_game)} games and {len(labels)} lines are too many to draw, and the limits are "
            f"{_MOST_PANELS} and {_MOST_BANDS}: put an option along the bottom with x"
        )
    figure, every_axes = _panels_in_rows(len(by_game)) if ax is None else panels(ax, len(by_game))
    styles, lines = dict(zip(labels, _styles(labels), strict=True)), {}
    for axes, (game, bands) in zip(every_axes, by_game.items(), strict=True):
        for band in bands:
            mixed = any(isinstance(value, str | bool | None) for value in band.x)
            places = [as_text(str(value)) for value in band.x] if mixed else band.x
            style = styles[band.label] | ({"marker": "o", "markersize": 4} if x else {})
            (lines[band.label],) = axes.plot(places, band.mean, label=as_text(band.label), **style)
            axes.fill_between(places, band.low, band.high, color=style["color"], alpha=0.2, linewidth=0)
        _choose_scales(axes, bands)
        name = measure.replace("_", " ") + " per round" * per_round
        axes.set(title=as_text(game), xlabel=as_text(x or "rounds"), ylabel=name)
    columns = math.ceil(len(labels) / 20)
    place = {} if ax is not None else {"loc": "outside right upper", "ncols": columns}
    holder = figure if ax is None else every_axes[-1]
    add_legend(holder, [*lines.values()], [*map(as_text, lines)], fontsize=8, **place)
    if ax is None:
        figure.set_figwidth(figure.get_figwidth() + columns * (0.6 + 0.065 * max(map(len, labels))))
    return figure


def _panels_in_rows(count: int) -> tuple[Figure, list[Any]]:
    rows = math.ceil(count / _PANELS_ACROSS)
    columns = math.ceil(count / rows)
    figure = Figure(figsize=(4 * columns, 3.4 * rows), layout="constrained")
    made = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes in made:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, made


def _styles(labels: Sequence[str]) -> list[dict[str, Any]]:
    """Many values of one agent's option get a range of colours, in their order. Others get distinct ones."""
    count = len(labels)
    if count > 4 and len({label.rpartition("=")[0] for label in labels}) == 1 and "=" in labels[0]:
        return [{"color": colour} for colour in colormaps["viridis"](np.linspace(0, 0.92, count))]
    dashes = ["-", "--", ":", "-.", (0, (6, 1.5)), (0, (4, 1, 1, 1, 1, 1)), (0, (2, 3))]
    return [{"color": f"C{k % 10}", "linestyle": dashes[k % len(dashes)]} for k in range(count)]


def _choose_scales(axes: Axes, bands: Sequence[Any]) -> None:
    places = [value for band in bands for value in band.x]
    if not any(isinstance(value, str | None) for value in places) and _is_wide(np.array(places, float)):
        axes.set_xscale("log")
    means = np.concatenate([band.mean for band in bands])
    if _is_wide(means):
        axes.set_yscale("log")
        # A band may reach down to 0, which would leave no room for the lines.
        top = np.nanmax([np.nanmax(means), *np.concatenate([band.high for band in bands])])
        axes.set_ylim(np.nanmin(means) / 2, top * 1.3)


def _is_wide(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and known.min() > 0 and known.max() > _WIDE_RANGE * known.min())


def tournament(result: Any, measure: str = "returns", *, ax: Panels = None) -> Figure:
    """A `Tournament`'s `"returns"` or `"swap_regret"`, beside each agent's mean and its 95% interval."""
    check_kind(result, "Tournament")
    check_choice("measure", measure, ("returns", "swap_regret"))
    standings = result.standings()
    names, count = [as_text(line["agent"]) for line in standings], len(standings)
    order = [result.agents.index(line["agent"]) for line in standings]
    table, title = getattr(result, measure)[np.ix_(order, order)], f"{measure.replace('_', ' ')} per round"
    side = min(max(4.2, 2 + 0.42 * count), 12)
    figure, (left, right) = panels(ax, 2, width=0.95 * side + 0.4, height=side)
    if ax is None:
        left.get_gridspec().set_width_ratios([2, 1])
    size = min(9, 500 / count)
    image = left.imshow(table, cmap="Blues", aspect="auto")
    left.set_xticks(range(count), names, rotation=40, ha="right", rotation_mode="anchor", size=size)
    left.set_yticks(range(count), names, size=size)
    left.set(title=title.capitalize(), xlabel="against")
    if count > _MOST_LABELLED:
        figure.colorbar(image, ax=left)
    else:
        for (row, column), value in np.ndenumerate(table):
            colour = "white" if image.norm(value) > 0.6 else "black"
            left.text(
                column,
                row,
                f"{value:.{3 if abs(value) >= 1 else 2}g}",
                ha="center",
                va="center",
                color=colour,
                size=8,
            )
    means, lows, highs = (
        np.array([line[measure + end] for line in standings], float) for end in ("", "_low", "_high")
    )
    right.hlines(range(count), lows, highs, linewidth=6, alpha=0.4)
    right.plot(means, range(count), "o", markersize=5)
    right.set_yticks(range(count), [""] * count)
    right.grid(axis="y", alpha=0.3)
    right.set(title="Against the others", xlabel=f"{title} (95% interval)", ylim=left.get_ylim())
    return figure
