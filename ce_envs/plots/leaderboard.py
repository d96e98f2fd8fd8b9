"""The leaderboard's figure."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from ce_envs.plots.figures import Panels, as_text, panels


class Standing(NamedTuple):
    """One agent on a leaderboard."""

    name: str
    score: float
    interval: tuple[float, float] | None
    rounds: Sequence[int]
    curve: Sequence[float]


def standings(agents: Sequence[Standing], title: str, ax: Panels = None) -> Figure:
    """Scores with their intervals, beside the regret curves in the same colours."""
    figure, (left, right) = panels(ax, 2, width=5, height=max(3.2, 1 + 0.24 * len(agents)))
    for place, agent in enumerate(agents):
        colour, (marker, style) = f"C{place}", [("o", "-"), ("s", "--"), ("^", ":")][place // 10 % 3]
        left.plot(
            agent.interval or [agent.score] * 2,
            [place, place],
            color=colour,
            lw=6,
            alpha=0.4,
            solid_capstyle="butt",
        )
        left.plot(agent.score, place, marker, color=colour, markersize=5)
        right.plot(agent.rounds, agent.curve, style, color=colour)
    left.set_yticks(range(len(agents)), [as_text(agent.name) for agent in agents])
    left.invert_yaxis()
    left.set(xscale="log", xlabel="swap regret per 1,000 rounds (95% interval)", title=as_text(title))
    right.set(xscale="log", yscale="log", xlabel="rounds", ylabel="mean total swap regret")
    return figure
