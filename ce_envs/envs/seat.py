"""The Gymnasium environment: one seat, against agents."""

from typing import Any

import gymnasium
import numpy as np

from ce_envs.arrays import Bools, Floats32
from ce_envs.engine.dealer import GamesLike, Opponents, as_games_of_one_copy
from ce_envs.engine.episodes import NOT_RUNNING, Episodes
from ce_envs.engine.round import REFUSED
from ce_envs.envs import rendering
from ce_envs.envs.base import EpisodesView
from ce_envs.errors import StateError
from ce_envs.metrics.report import Report

_INTEGERS = int, np.integer


class RepeatedGameEnv(EpisodesView, gymnasium.Env[Floats32, Any]):
    """`ce_envs/RepeatedGame-v0`. Opponents get full feedback.

    Args:
        game: A `Game`, a name, a path, a payoff array, a `Schedule` or a `Drift`; or `RandomGames` or a
            list, from which each episode draws one.
        opponents: One agent for all other seats, a list with one for each, or a `Population`.
        seat: The player whose actions `step` takes.
        options: `action_mode`, `reward`, `history`, `signal`, `noise`, `continuation`, `pad_to` and
            `coin_rewards`, as in `parallel_env`; and `opponent_episodes`, the number of episodes for which
            opponents keep learning before they are replaced.
    """

    metadata = {"render_modes": rendering.RENDER_MODES, "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        game: GamesLike = "chicken",
        opponents: Opponents = "sl_omwu",
        seat: int = 0,
        max_cycles: int = 1000,
        feedback: str = "full",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        episodes = Episodes(as_games_of_one_copy(game), 1, max_cycles, feedback, seat, opponents, **options)
        self._view(episodes, render_mode)
        self.seat = seat
        self.observation_space = episodes.options.observation_space(seat)
        self.action_space = episodes.options.action_space(seat)
        self._running = False
        self._connect()

    def _connect(self) -> None:
        """Make the views of the engine's arrays, which a step has no time to look for."""
        engine, options, seat = self.episodes.engine, self.episodes.options, self.seat
        engine.track()
        assert engine.measures is not None
        self._views: tuple[Any, ...] = (
            0 if options.weighted else options.shown_counts[seat],
            engine.moves.actions[0].data,
            engine.outcome.observations[0, seat, : options.widths[seat]],
            engine.outcome.rewards[0].data,
            engine.outcome.payoffs[0, seat, : options.shown_counts[seat]]
            if self.feedback == "full"
            else None,
            engine.measures[:, seat, 0],
            engine.action_masks[0, seat] if options.pad_to else None,
            engine.outcome.actions[0].data if options.sampled else None,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_views": ()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect()

    def action_masks(self) -> Bools:
        """Which of the actions shown the seat really has. `MaskablePPO` calls this."""
        masks: Bools = self.episodes.action_masks(self.seat)[0]
        return masks

    def report(self) -> Report:
        """The report on the current episode so far, for every seat."""
        return self.episodes.report()

    @property
    def last_report(self) -> Report | None:
        """The report on the last episode that ended, or that a reset cut short."""
        return self.episodes.last_reports[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats32, dict[str, Any]]:
        """Start an episode. `options` may name another `"game"`, and other `"opponents"`."""
        self.episodes.reset(seed, options)
        self._running = True
        return self.episodes.observations(self.seat)[0], self.episodes.split_infos(self.seat)[0]

    def step(self, action: Any) -> tuple[Floats32, float, bool, bool, dict[str, Any]]:
        """Play one round."""
        episodes, seat = self.episodes, self.seat
        count, inbox, observation, rewards, payoffs, measures, mask, drawn = self._views
        if not self._running:
            raise StateError(NOT_RUNNING.format(f"player_{seat}"))
        if isinstance(action, _INTEGERS) and 0 <= action < count:
            inbox[seat] = action
        else:
            episodes.put_move(seat, action)
        time = episodes.engine.step()

        terminated = truncated = False
        if not REFUSED < time < episodes.next_end and episodes.ended(time):
            self._running = False
            episodes.keep_reports(episodes.every_copy)
            terminated, truncated = (flags.item() for flags in episodes.endings())
        if self.render_mode == "human":
            self.render()
        swap, internal, external, gap = measures.tolist()
        info = {"swap_regret": swap, "internal_regret": internal, "external_regret": external, "ce_gap": gap}
        if payoffs is not None:
            info["payoffs"] = payoffs.copy()
        if mask is not None:
            info["action_mask"] = mask.copy()
        if drawn is not None:
            info["action"] = drawn[seat]
        return observation.copy(), rewards[seat], terminated, truncated, info

    def render(self) -> Any:
        """Show the payoffs, the joint play so far and the regrets, as `render_mode` says."""
        return rendering.render(self.render_mode, self.episodes)

    def close(self) -> None:
        """Close the opponents."""
        self.episodes.close()
