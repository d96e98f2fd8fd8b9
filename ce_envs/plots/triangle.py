"""Strategies over three actions, as points of a triangle."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from ce_envs.errors import InputError, check_integer
from ce_envs.metrics.report import Report
from ce_envs.plots.figures import Panels, add_legend, as_text, panels

_CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])


def simplex(reports: Report | Mapping[str, Report], player: int = 0, *, ax: Panels = None) -> Figure:
    """The path of a player's strategy in a traced match, or in several by name, from a ring to a dot.

    The player must have three actions. Each corner of the triangle is one of them played for sure.
    """
    named = dict(reports) if isinstance(reports, Mapping) else {"": reports}
    if not named or not all(getattr(report, "trace", None) and report.rounds for report in named.values()):
        raise InputError("this needs a report from replay, or from play(..., trace=True)")
    for report in named.values():
        count = report.game.num_actions[check_integer("player", player, 0, report.game.num_players - 1)]
        if count != len(_CORNERS):
            raise InputError(f"a triangle shows 3 actions, and player {player} has {count}")
    figure, (axes,) = panels(ax, width=4.6, height=4.3)
    axes.fill(*_CORNERS.T, facecolor="none", edgecolor="grey")
    lines = []
    for report in named.values():
        assert report.trace is not None
        path = report.trace.strategies[player] @ _CORNERS
        lines += axes.plot(*path.T, linewidth=0.8)
        colour = lines[-1].get_color()
        axes.plot(*path[0], "o", markerfacecolor="white", markeredgecolor=colour, zorder=3)
        axes.plot(*path[-1], "o", markerfacecolor=colour, markeredgecolor="black", zorder=3)
    for corner, action in zip(_CORNERS, next(iter(named.values())).game.actions[player], strict=True):
        up = 8 if corner[1] else -10
        axes.annotate(as_text(action), corner, (0, up), textcoords="offset points", ha="center", va="center")
    axes.set(aspect="equal", xlim=(-0.08, 1.08), ylim=(-0.08, 0.94))
    axes.set_axis_off()
    if isinstance(reports, Mapping):
        add_legend(axes, lines, [as_text(name) for name in named], loc="upper left")
    return figure
