"""Native `VecEnv`s: one seat against opponents, and one policy in every seat."""

import pkgutil
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Space, flatdim
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from ce_envs.agents.protocol import FEEDBACK_LEVELS
from ce_envs.agents.seat_codes import seat_code
from ce_envs.arrays import Bools, Floats32
from ce_envs.engine.dealer import GamesLike, Opponents
from ce_envs.engine.episodes import Episodes
from ce_envs.envs import rendering
from ce_envs.envs.base import EpisodesView
from ce_envs.errors import InputError, check_choice
from ce_envs.metrics.report import Report


class _NativeVecEnv(EpisodesView, VecEnv):
    """One environment for each (copy, seat of the caller's). An episode's last step also resets it."""

    def __init__(
        self, episodes: Episodes, observations: Space[Any], actions: Space[Any], render_mode: str | None
    ) -> None:
        self._view(episodes, render_mode)
        self._engine, self._seats = episodes.engine, len(episodes.seats)
        self._engine.track()
        super().__init__(self._engine.lanes * self._seats, observations, actions)
        self.metadata["render_modes"] = rendering.RENDER_MODES

    @abstractmethod
    def _observations(self) -> Floats32: ...

    def _infos(self) -> list[dict[str, Any]]:
        if self._seats > 1 and len(set(self.episodes.options.shown_counts)) == 1:
            return self.episodes.split_infos(None)
        by_seat = [self.episodes.split_infos(seat) for seat in self.episodes.seats]
        return (
            by_seat[0] if self._seats == 1 else [info for copy in zip(*by_seat, strict=True) for info in copy]
        )

    def report(self, index: int = 0) -> Report:
        """The report on the current episode of the game that environment `index` is in."""
        return self.episodes.report(index // self._seats)

    def action_masks(self) -> Bools:
        """[environment, action]: which of the actions shown each really has. `MaskablePPO` calls this."""
        masks = self._engine.action_masks[:, self.episodes.seats, : flatdim(self.action_space)]
        return masks.reshape(self.num_envs, -1).astype(bool)

    def reset(self) -> Floats32:
        """Start every episode, with the seeds and the options that were set for this reset."""
        seeds, options = self._seeds[:: self._seats], self._options[:: self._seats]
        self._reset_seeds()
        self._reset_options()
        self.episodes.keep_reports(self.episodes.every_copy)
        for own in {id(each): each for each in options if each}.values():
            self.episodes.change(own, np.flatnonzero([each is own for each in options]))
        self.episodes.restart(self.episodes.every_copy, self.episodes.seeding.check(seeds))
        self.reset_infos = self._infos()
        return self._observations()

    def step_wait(self) -> Any:
        """Play the round, and reset the copies whose episode it ended."""
        episodes = self.episodes
        some_ended = episodes.step()
        observations, infos = self._observations(), self._infos()
        rewards = self._engine.outcome.rewards.take(episodes.seats, 1).astype(np.float32).ravel()
        for info in infos:
            info["TimeLimit.truncated"] = False
        if not some_ended:
            return observations, rewards, np.zeros(self.num_envs, bool), infos
        terminated, truncated = episodes.endings()
        copies, dones = np.flatnonzero(terminated | truncated), (terminated | truncated).repeat(self._seats)
        for index in np.flatnonzero(dones).tolist():
            infos[index]["TimeLimit.truncated"] = not terminated[index // self._seats]
            infos[index]["terminal_observation"] = observations[index]
        episodes.keep_reports(copies)
        episodes.restart(copies)
        self.reset_infos = [
            new if done else old
            for old, new, done in zip(self.reset_infos, self._infos(), dones, strict=True)
        ]
        return self._observations(), rewards, dones, infos

    def close(self) -> None:
        """Close the opponents."""
        self.episodes.close()

    def get_images(self) -> Sequence[Any]:
        """A picture of each copy."""
        return [rendering.render("rgb_array", self.episodes, lane) for lane in range(self._engine.lanes)]

    def render(self, mode: str | None = None) -> Any:
        """Render as `mode`, or else `render_mode`, says."""
        mode = mode or self.render_mode
        return super().render(mode) if mode == "rgb_array" else rendering.render(mode, self.episodes)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute of those environments. All but `game` and `last_report` are shared."""
        chosen = range(self._engine.lanes * self._seats) if indices is None else self._get_indices(indices)
        if attr_name == "last_report":
            return [self.episodes.last_reports[index // self._seats] for index in chosen]
        if attr_name == "game":
            return [self._engine.games[index // self._seats] for index in chosen]
        return [getattr(self, attr_name) for _ in chosen]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set an attribute, such as `max_cycles`, for all environments."""
        if indices is not None:
            raise InputError("these environments share their attributes, so one cannot be set for a few")
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **options: Any
    ) -> list[Any]:
        """The only methods are `report` and `action_masks`."""
        if method_name == "action_masks":
            return list(self.action_masks()[list(self._get_indices(indices))])
        if method_name != "report":
            raise AttributeError(
                f"the copies have no method {method_name!r}, only 'report' and 'action_masks'"
            )
        return [self.report(index) for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type[Any], indices: VecEnvIndices = None) -> list[bool]:
        """None is."""
        return [False for _ in self._get_indices(indices)]


class SeatVecEnv(_NativeVecEnv):
    """`num_envs` copies of `ce_envs/RepeatedGame-v0`, whose arguments it takes, in one process."""

    def __init__(
        self,
        game: GamesLike,
        num_envs: int = 8,
        opponents: Opponents = "sl_omwu",
        seat: int = 0,
        max_cycles: int = 1000,
        feedback: str = "full",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        episodes = Episodes(game, num_envs, max_cycles, feedback, seat, opponents, **options)
        self.seat = seat
        super().__init__(
            episodes,
            episodes.options.observation_space(seat),
            episodes.options.action_space(seat),
            render_mode,
        )

    def step_async(self, actions: Any) -> None:
        """Take an action for each environment."""
        self.episodes.put_move(self.seat, actions)

    def _observations(self) -> Floats32:
        return self.episodes.observations(self.seat)


class SuiteVecEnv(SeatVecEnv):
    """`num_envs` copies of `ce_envs/Suite-v0`, whose arguments it takes, in one process."""

    def __init__(self, suite: Any = "tune", num_envs: int = 8, track: str = "full", **options: Any) -> None:
        suite_arguments = pkgutil.resolve_name("ce_envs.benchmark.suite_env:suite_arguments")
        super().__init__(num_envs=num_envs, **suite_arguments(suite, track, options))


class SelfPlayVecEnv(_NativeVecEnv):
    """One policy in every seat of `num_games` games: environment i is seat i % players of game i // players.

    Observations are padded to the widest seat's, and end with the seat as a one-hot vector, or in a game
    without a table, as binary digits. The action space is the largest player's: a smaller player's action
    wraps around, and its spare weights are ignored. With `pad_to`, all seats have one size, and an action
    that a seat lacks plays a random one that it has.
    """

    def __init__(
        self,
        game: GamesLike,
        num_games: int = 8,
        max_cycles: int = 1000,
        feedback: str = "full",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        check_choice("feedback level", feedback, FEEDBACK_LEVELS)
        episodes = Episodes(game, num_games, max_cycles, feedback, **options)
        settings = episodes.options
        layout = settings.layout(0)._replace(shared=True)
        codes = seat_code(layout, range(settings.players), settings.players)
        self._seat_codes = np.tile(codes, (num_games, 1, 1))
        observations = layout.space(max(settings.widths) + codes.shape[1])
        super().__init__(
            episodes, observations, settings.action_space(int(np.argmax(settings.shown_counts))), render_mode
        )

    def step_async(self, actions: Any) -> None:
        """Take an action for each environment."""
        settings, moves = self.episodes.options, np.asarray(actions)
        if moves.shape[:1] != (self.num_envs,):
            raise InputError(
                f"expected an action for each of {self.num_envs} environments, got shape {moves.shape}"
            )
        moves = moves.reshape(-1, self._seats, *moves.shape[1:])
        if not settings.weighted:
            moves = np.where(
                (moves >= 0) & (moves < max(settings.shown_counts)), moves % settings.shown_counts, moves
            )
        self.episodes.put_moves(moves)

    def _observations(self) -> Floats32:
        return np.concatenate([self._engine.outcome.observations, self._seat_codes], axis=2).reshape(
            self.num_envs, -1
        )
