"""Figures. Each function returns a matplotlib `Figure`, without touching pyplot or needing a screen.

Given `ax`, a function draws there instead of on a new figure: pass one `Axes` for each of its panels.
"""

from ce_envs.plots.figures import check_path, save
from ce_envs.plots.leaderboard import Standing, standings
from ce_envs.plots.matches import frame, match, payoff_sets, smoothness, swap_regret, trace

__all__ = [
    "Standing",
    "check_path",
    "frame",
    "match",
    "payoff_sets",
    "save",
    "smoothness",
    "standings",
    "swap_regret",
    "trace",
]
