"""Figures. Each function returns a matplotlib `Figure`, without touching pyplot or needing a screen.

Given `ax`, a function draws there instead of on a new figure: pass one `Axes` for each of its panels.
"""

from ce_envs.plots.crowds import loads, regret_spread, welfare
from ce_envs.plots.figures import check_path, save
from ce_envs.plots.matches import frame, match, payoff_sets, smoothness, swap_regret, trace
from ce_envs.plots.studies import sweep, tournament
from ce_envs.plots.triangle import simplex

__all__ = [
    "check_path",
    "frame",
    "loads",
    "match",
    "payoff_sets",
    "regret_spread",
    "save",
    "simplex",
    "smoothness",
    "swap_regret",
    "sweep",
    "tournament",
    "trace",
    "welfare",
]
