"""Rendering, which reads a report and knows nothing of the rules."""

import pkgutil
from typing import Any

import gymnasium
import numpy as np

from ce_envs.engine.episodes import Episodes
from ce_envs.errors import check_choice
from ce_envs.games import Game
from ce_envs.metrics.report import Report
from ce_envs.text import plain_table

RENDER_MODES = ["ansi", "human", "rgb_array"]
_MOST_PROFILES = 16


def prepare(mode: str | None, episodes: Episodes) -> str | None:
    """Check a render mode, and start keeping what it shows."""
    if mode is not None:
        check_choice("render_mode", mode, RENDER_MODES)
        episodes.engine.track()
    return mode


def render(mode: str | None, episodes: Episodes, lane: int = 0) -> Any:
    """Text for `"ansi"`, the same printed for `"human"`, and a picture for `"rgb_array"`."""
    if mode is None:
        gymnasium.logger.warn("render() does nothing without a render_mode")
        return None
    report = episodes.report(lane)
    game = _last_game(report) if report.has_joint else None
    if mode == "rgb_array":
        return pkgutil.resolve_name("ce_envs.plots:frame")(game, report)
    text = report.table() if game is None else _as_text(game, report)
    return text if mode == "ansi" else print(text)


def _last_game(report: Report) -> Game:
    return report.game if isinstance(report.game, Game) else report.game.at(max(report.rounds - 1, 0))


def _as_text(game: Game, report: Report) -> str:
    """The most played profiles with their payoffs, and then the regrets."""
    joint = report.joint
    shown = np.sort(np.argsort(-joint, axis=None, kind="stable")[:_MOST_PROFILES])
    profiles = [
        [
            ", ".join(names[action] for names, action in zip(game.actions, profile, strict=True)),
            ", ".join(f"{table[profile]:.4g}" for table in game.payoffs),
            f"{joint[profile]:.1%}",
        ]
        for profile in zip(*np.unravel_index(shown, joint.shape), strict=True)
    ]
    return f"{plain_table(['actions', 'payoffs', 'played'], profiles)}\n\n{report.table()}"
