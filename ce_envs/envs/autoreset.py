"""What the vector environments share: Gymnasium's next-step autoreset, and a report for each copy."""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from ce_envs.arrays import Bools, Floats, Floats32
from ce_envs.engine.episodes import NOT_RUNNING, Episodes
from ce_envs.engine.seeding import Seeds
from ce_envs.envs import rendering
from ce_envs.envs.base import EpisodesView
from ce_envs.errors import StateError
from ce_envs.metrics.report import Report

VectorStep: TypeAlias = tuple[Floats32, Floats, Bools, Bools, dict[str, Any]]


class AutoresetEnv(EpisodesView, VectorEnv[Floats32, Any, Any], ABC):
    """The step after a copy's last round resets it: that step is not a round, and pays 0."""

    metadata = {  # noqa: RUF012
        "autoreset_mode": AutoresetMode.NEXT_STEP,
        "render_modes": rendering.RENDER_MODES,
        "render_fps": 4,
    }

    def __init__(self, episodes: Episodes, render_mode: str | None) -> None:
        self._view(episodes, render_mode)
        self.num_envs = episodes.engine.lanes
        self._ended: Any = None
        """The indices of the copies whose episode has just ended; `None` before the first reset."""

    @abstractmethod
    def _play(self, actions: Any) -> bool:
        """Play a round, and say whether it was some episode's last."""

    @abstractmethod
    def _outputs(self) -> tuple[Floats32, Floats, dict[str, Any]]:
        """Fresh arrays of observations and rewards, and the infos."""

    def _outputs_after_restart(self, copies: Any) -> tuple[Floats32, Floats, dict[str, Any]]:
        return self._outputs()

    def report(self, index: int = 0) -> Report:
        """The report on one copy's current episode so far."""
        return self.episodes.report(index)

    @property
    def last_reports(self) -> list[Report | None]:
        """For each copy, the report on its last episode that ended, or that a reset cut short."""
        return self.episodes.last_reports[:]

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats32, dict[str, Any]]:
        """Start an episode in every copy, or in those that `options["reset_mask"]` marks.

        `options` may also name another `"game"`, a list with one for each copy, or `RandomGames`; and
        where there are any, other `"opponents"`.
        """
        if self._ended is None and options and "reset_mask" in options:
            raise StateError("the first reset must be of every copy, without a reset_mask")
        copies = self.episodes.reset(seed, options)
        self._ended = copies[:0] if len(copies) == self.num_envs else np.setdiff1d(self._ended, copies)
        observations, _, infos = self._outputs_after_restart(copies)
        return observations, infos

    def step(self, actions: Any) -> VectorStep:
        """Play a round in every copy, but for those that are due to be reset."""
        episodes, restarting = self.episodes, self._ended
        if restarting is None:
            raise StateError(NOT_RUNNING.format("the vector environment"))
        if len(restarting) == self.num_envs or self._play_others(actions, restarting) or len(restarting):
            if len(restarting):
                episodes.restart(restarting)
            terminated, truncated = episodes.endings()
            self._ended = np.flatnonzero(terminated | truncated)
            episodes.keep_reports(self._ended)
            observations, rewards, infos = self._outputs_after_restart(restarting)
        else:
            terminated, truncated = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool)
            observations, rewards, infos = self._outputs()
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, infos

    def _play_others(self, actions: Any, restarting: Any) -> bool:
        """The copies that are due to be reset run along, but their opponents must not learn from that."""
        if not len(restarting):
            return self._play(actions)
        with self.episodes.engine.paused(restarting):
            return self._play(actions)

    def render(self) -> Any:
        """Each copy's rendering."""
        return tuple(rendering.render(self.render_mode, self.episodes, lane) for lane in range(self.num_envs))

    def close_extras(self, **options: Any) -> None:
        """Close the opponents."""
        if hasattr(self, "episodes"):  # Gymnasium also closes one whose arguments were refused.
            self.episodes.close()
