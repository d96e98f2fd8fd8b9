"""What `gymnasium.make_vec` gives: one seat in many copies, with the opponents side by side."""

from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space

from ce_envs.arrays import Bools, Floats, Floats32
from ce_envs.engine.dealer import GamesLike, Opponents
from ce_envs.engine.episodes import Episodes
from ce_envs.envs.autoreset import AutoresetEnv
from ce_envs.errors import check_integer


class RepeatedGameVectorEnv(AutoresetEnv):
    """`num_envs` copies of `RepeatedGameEnv`, whose arguments it takes. A list has a game for each copy."""

    def __init__(
        self,
        num_envs: int = 1,
        game: GamesLike = "chicken",
        opponents: Opponents = "sl_omwu",
        seat: int = 0,
        max_cycles: int = 1000,
        feedback: str = "full",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        # No `TimeLimit` wraps a vector environment. As in `gymnasium.make`, -1 means that there is none.
        if max_episode_steps not in (None, -1):
            limit = check_integer("max_episode_steps", max_episode_steps, 1)
            max_cycles = min(check_integer("max_cycles", max_cycles, 1), limit)
        episodes = Episodes(game, num_envs, max_cycles, feedback, seat, opponents, **options)
        episodes.engine.track()
        super().__init__(episodes, render_mode)
        self.seat = seat
        self.single_observation_space = episodes.options.observation_space(seat)
        self.single_action_space = episodes.options.action_space(seat)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._all_present = np.ones(num_envs, bool)

    def action_masks(self) -> Bools:
        """[copy, action]: which of the actions shown the seat really has."""
        return self.episodes.action_masks(self.seat)

    def _play(self, actions: Any) -> bool:
        self.episodes.put_move(self.seat, actions)
        return self.episodes.step()

    def _outputs(self) -> tuple[Floats32, Floats, dict[str, Any]]:
        episodes = self.episodes
        infos = episodes.infos(self.seat)
        infos |= {f"_{key}": self._all_present.copy() for key in infos}
        return episodes.observations(self.seat), episodes.engine.outcome.rewards[:, self.seat].copy(), infos
