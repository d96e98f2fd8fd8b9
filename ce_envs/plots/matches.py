"""Figures of a match among a few players."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ce_envs.arrays import Floats
from ce_envs.errors import InputError, check_integer
from ce_envs.games import Game, GameLike, as_game
from ce_envs.metrics.report import Report
from ce_envs.metrics.smoothness import finite_differences
from ce_envs.metrics.summary import mean_loads
from ce_envs.plots import crowds
from ce_envs.plots.figures import Panels, add_legend, as_text, check_kind, curves_of, panels

_MOST_LABELLED = 8
"""Tables with more actions than this get no text in their cells."""
_MOST_STRETCHES = 1000
_MOST_DRAWN = 4
"""In a game without a table, more players than this are shown as a crowd."""


def _is_crowd(report: Report) -> bool:
    return report.resources is not None and (report.game.num_players > _MOST_DRAWN or not report.has_joint)


def _draw_joint(axes: Axes, report: Report, payoffs: Floats | None = None) -> None:
    """The first player's actions down the side, and the others' profiles along the bottom."""
    game, joint = report.game, report.joint
    table = joint.reshape(len(joint), -1)
    image = axes.imshow(table, cmap="Blues", vmin=0, vmax=table.max() or 1, aspect="auto")
    axes.set(
        ylabel=as_text(game.players[0]),
        xlabel=as_text(", ".join(game.players[1:])),
        title=f"Joint play ({report.basis})",
    )
    if max(table.shape) > _MOST_LABELLED:
        axes.figure.colorbar(image)
        return
    columns = [
        ", ".join(game.actions[i + 1][a] for i, a in enumerate(others))
        for others in np.ndindex(joint.shape[1:])
    ]
    axes.set_yticks(range(len(table)), map(as_text, game.actions[0]))
    axes.set_xticks(range(len(columns)), map(as_text, columns))
    for (row, column), share in np.ndenumerate(table):
        label = f"{share:.1%}"
        if payoffs is not None:
            label = (
                ", ".join(f"{each.reshape(table.shape)[row, column]:.3g}" for each in payoffs) + f"\n{label}"
            )
        colour = "white" if share > 0.6 * table.max() else "black"
        axes.text(
            column, row, label, ha="center", va="center", color=colour, size=min(10, 36 / max(table.shape))
        )


def match(report: Report, ax: Panels = None) -> Figure:
    """Each player's regret curves, and the joint distribution; for a crowd, `regret_spread` and `loads`."""
    check_kind(report, "Report")
    figure, (left, right) = panels(ax, 2)
    if _is_crowd(report):
        crowds.regret_spread(report, ax=left)
        crowds.loads(report, ax=right)
        return figure
    curves, labels = curves_of(report), []
    for seat, player in enumerate(report.game.players):
        for name, style in ("swap", "-"), ("internal", "--"), ("external", ":"):
            regret = getattr(curves, f"{name}_regret")[:, seat]
            left.plot(curves.rounds, regret, style, color=f"C{seat}")
            labels.append(f"{as_text(player)}, {name}")
    left.set_xscale("symlog", linthresh=1)
    left.set_yscale("symlog", linthresh=1)
    left.set(xlabel="rounds", ylabel="total regret", title=as_text(report.game.name))
    add_legend(left, left.lines, labels, fontsize=8)
    _draw_joint(right, report)
    return figure


def trace(report: Report, player: int = 0, ax: Panels = None) -> Figure:
    """A traced match, round by round: each player's strategy, and one player's payoff vectors and regret.

    For a crowd, the loads stand in place of the other players' strategies.
    """
    check_kind(report, "Report")
    if report.trace is None or not report.rounds:
        raise InputError("this needs a report from replay, or from play(..., trace=True)")
    game, (strategies, payoffs, _, _) = report.game, report.trace
    name = as_text(game.players[check_integer("player", player, 0, game.num_players - 1)])
    maps = [
        (f"Strategy of {name}", strategies[player], "Blues"),
        (f"Payoffs of {name}", payoffs[player], "Greens"),
    ]
    if _is_crowd(report):
        maps.append(("Expected loads", _traced_loads(report, strategies), "Oranges"))
    else:
        maps += [
            (f"Strategy of {as_text(other)}", strategies[seat], "Oranges")
            for seat, other in enumerate(game.players)
            if seat != player
        ]
    figure, (*upper, last) = panels(ax, len(maps) + 1, width=9, height=1.8, stacked=True)
    for axes, (title, table, colours) in zip(upper, maps, strict=True):
        means = np.transpose([table[stretch].mean(axis=0) for stretch in _stretches(len(table))])
        extent = 0, report.rounds, len(means) - 0.5, -0.5
        image = axes.imshow(means, colours, aspect="auto", interpolation="nearest", extent=extent)
        axes.set(title=title, ylabel="resource" if title == "Expected loads" else "action")
        axes.yaxis.get_major_locator().set_params(integer=True)
        axes.figure.colorbar(image, pad=0.01)
    for measure, regret in _regret_by_round(strategies[player], payoffs[player]).items():
        last.plot(*regret, "-" if measure == "swap" else "--", label=measure)
    last.set(title=f"Regret of {name}", xlabel="round", ylabel="total")
    last.legend(frameon=False)
    if ax is None:
        figure.suptitle(as_text(game.name))
    return figure


def _traced_loads(report: Report, strategies: list[Floats]) -> Floats:
    """[stretch, resource]: the mean loads in each of `_stretches`."""
    starts = [stretch.start for stretch in _stretches(report.rounds)]
    means = np.zeros((len(strategies), max(report.game.num_actions), len(starts)))
    for seat, own in enumerate(strategies):
        means[seat, : own.shape[1]] = np.add.reduceat(own, starts).T / np.diff(starts, append=report.rounds)
    return mean_loads(report.game, means)


def _stretches(rounds: int) -> list[slice]:
    """The rounds in even stretches, since a picture cannot show each of 100,000."""
    edges = np.linspace(0, rounds, min(rounds, _MOST_STRETCHES) + 1).round().astype(int).tolist()
    return [slice(start, stop) for start, stop in itertools.pairwise(edges)]


def _regret_by_round(strategies: Floats, payoffs: Floats) -> dict[str, tuple[list[int], list[float]]]:
    """Swap and external regret, at evenly spaced rounds."""
    gains, ends, swap, external = np.zeros((payoffs.shape[1],) * 2), [0], [0.0], [0.0]
    for rounds in _stretches(len(payoffs)):
        gains += strategies[rounds].T @ payoffs[rounds]
        ends.append(rounds.stop)
        swap.append(gains.max(axis=1).sum() - gains.trace())
        external.append(gains.sum(axis=0).max() - gains.trace())
    return {"swap": (ends, swap), "external": (ends, external)}


def swap_regret(reports: Mapping[str, Report], ax: Panels = None) -> Figure:
    """The largest swap regret of any player, with a curve for each report."""
    if not isinstance(reports, Mapping):
        raise InputError(f"this plot draws a dictionary of reports by name, not a {type(reports).__name__}")
    figure, (axes,) = panels(ax, width=6)
    lines = [
        axes.loglog(curves_of(r).rounds, curves_of(r).swap_regret.max(axis=1), lw=2)[0]
        for r in reports.values()
    ]
    axes.set(xlabel="rounds", ylabel="total swap regret")
    add_legend(axes, lines, [as_text(name) for name in reports])
    return figure


def payoff_sets(game: GameLike, report: Report | None = None, ax: Panels = None) -> Figure:
    """What two players can earn in a CE and in a CCE, and the path of a report's average payoffs."""
    from ce_envs.solvers.equilibria import payoff_polygon  # Loads a solver.

    if report is not None:
        check_kind(report, "Report")
    game = as_game(game)
    figure, (axes,) = panels(ax, width=5.5, height=4.5)
    for name, coarse, colour in ("CCE", True, "C0"), ("CE", False, "C1"):
        corners = payoff_polygon(game, coarse)
        axes.fill(*corners.T, color=colour, alpha=0.3, label=name)
        axes.plot(*np.vstack([corners, corners[:1]]).T, ".-", color=colour)
    axes.plot(*game.payoffs.reshape(2, -1), "x", color="grey", label="action profiles")
    if report is not None and report.rounds:
        path = curves_of(report).returns / curves_of(report).rounds[:, None]
        axes.plot(*path.T, color="black", lw=1, marker="o", markevery=[-1], label="average play")
    axes.set(xlabel=as_text(game.players[0]), ylabel=as_text(game.players[1]), title=as_text(game.name))
    axes.legend(frameon=False, fontsize=8, ncols=4, loc="upper center", bbox_to_anchor=(0.5, -0.13))
    return figure


def smoothness(
    report: Report, player: int = 0, orders: int = 4, reduction: str = "sl", ax: Panels = None
) -> Figure:
    """The `finite_differences` of a traced match, with a curve for each order."""
    check_kind(report, "Report")
    figure, (axes,) = panels(ax, width=6)
    for order, sizes in enumerate(finite_differences(report, player, orders, reduction)):
        axes.semilogy(np.arange(1, len(sizes) + 1), np.maximum(sizes, 1e-17), label=f"h = {order}")
    axes.set(xlabel="round", ylabel="largest h-th difference of the losses")
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def frame(game: Game | None, report: Report) -> NDArray[np.uint8]:
    """An environment's picture: the payoff table shaded by the play so far, and the regrets.

    For a crowd, which needs no `game`, it has the loads and the spread of the regrets.
    """
    figure, (left, right) = panels(None, 2, width=4, height=3.2)
    if game is None or _is_crowd(report):
        crowds.draw_standing(left, right, report)
    else:
        _draw_joint(left, report, game.payoffs)
        seats = np.arange(game.num_players)
        for shift, name in enumerate(("swap", "internal", "external")):
            right.bar(seats + (shift - 1) / 4, getattr(report, f"{name}_regret"), 1 / 4, label=name)
        right.set_xticks(seats, map(as_text, game.players))
        right.legend(frameon=False, fontsize=8)
    right.set_title(f"Regret after {report.rounds:,} rounds")
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
