"""Figures of a match among many players: no curve for each of them, and no joint play."""

import itertools
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ce_envs.arrays import Floats, Ints, as_floats
from ce_envs.errors import InputError, check_choice, check_integer
from ce_envs.metrics.report import Report
from ce_envs.metrics.summary import heaviest
from ce_envs.plots.figures import Panels, add_legend, as_text, curves_of, panels

_MOST_BARS = 12


def regret_spread(report: Report, measure: str = "swap", ax: Panels = None) -> Figure:
    """How the players' regrets grew: their median, their middle half, and the least and the greatest.

    Args:
        measure: `"swap"`, `"internal"` or `"external"`.
    """
    check_choice("measure", measure, ("swap", "internal", "external"))
    curves = curves_of(report)
    figure, (axes,) = panels(ax, width=5.5)
    regrets = getattr(curves, f"{measure}_regret")
    least, lower, median, upper, greatest = np.quantile(regrets, [0, 0.25, 0.5, 0.75, 1], axis=1)
    (line,) = axes.plot(curves.rounds, median, lw=2, label="median")
    band: dict[str, Any] = {"color": line.get_color(), "lw": 0}
    axes.fill_between(curves.rounds, lower, upper, alpha=0.35, label="middle half", **band)
    axes.fill_between(curves.rounds, least, greatest, alpha=0.15, label="all players", **band)
    _over_rounds(axes, report, f"total {measure} regret")
    axes.legend(frameon=False, fontsize=8)
    return figure


def loads(report: Report, most: int = 8, ax: Panels = None) -> Figure:
    """The load on each road, or the players on each action, over time. The `most` heaviest are named."""
    curves_of(report)
    if (curves := report.load_curves) is None or report.resources is None:
        raise InputError("only a game without a table has loads: load this one with table=false")
    named = heaviest(curves.loads[-1], check_integer("most", most, 1))
    figure, (axes,) = panels(ax, width=5.5)
    axes.plot(curves.rounds, np.delete(curves.loads, named, axis=1), color="0.85", lw=0.7)
    lines = axes.plot(curves.rounds, curves.loads[:, named], lw=1.8)
    for line, style in zip(lines, itertools.cycle(["-", "--", "-.", ":"])):  # Equal loads are common.
        line.set_linestyle(style)
    _over_rounds(axes, report, "mean load")
    labels = [as_text(report.resources[resource]) for resource in named]
    add_legend(axes, lines, labels, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def welfare(report: Report, weights: ArrayLike | None = None, ax: Panels = None) -> Figure:
    """The sum of all players' payoffs in a round, over time.

    Args:
        weights: One for each player. With a routing game's `demands`, this is minus the total travel time.
    """
    curves, players = curves_of(report), report.game.num_players
    totals = curves.returns @ (
        np.ones(players) if weights is None else as_floats("weights", weights, (players,))
    )
    figure, (axes,) = panels(ax, width=5.5)
    axes.plot(curves.rounds, _per_round(totals, curves.rounds), lw=2)
    _over_rounds(axes, report, "welfare per round")
    return figure


def _per_round(totals: Floats, rounds: Ints) -> Floats:
    """The mean in each stretch between two points of a curve."""
    means: Floats = np.diff(totals, prepend=0) / np.diff(rounds, prepend=0).clip(1)
    return means


def _over_rounds(axes: Axes, report: Report, quantity: str) -> None:
    axes.set_xscale("log" if report.rounds else "linear")
    axes.set(xlabel="rounds", ylabel=quantity, title=as_text(report.game.name))


def draw_standing(left: Axes, right: Axes, report: Report) -> None:
    """The mean loads so far, and how many players have how much swap regret."""
    means, names = report.loads, report.resources
    assert means is not None and names is not None
    shown = heaviest(means, _MOST_BARS)
    left.barh(range(len(shown)), means[shown], tick_label=[as_text(names[k]) for k in shown])
    left.invert_yaxis()
    left.set(title="Mean loads" if len(shown) == len(means) else "Greatest mean loads")
    regrets = report.swap_regret
    right.hist(regrets, bins=20, range=(0, regrets.max() or 1))
    right.set(xlabel="swap regret", ylabel="players")
