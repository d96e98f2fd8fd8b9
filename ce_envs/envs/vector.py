"""`vector_env`: many games at once, with every seat exposed."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete
from gymnasium.vector.utils import batch_space

from ce_envs.agents.protocol import FEEDBACK_LEVELS
from ce_envs.arrays import Floats, Floats32
from ce_envs.engine.dealer import GamesLike, as_games
from ce_envs.engine.episodes import Episodes
from ce_envs.engine.outcome_table import OutcomeTable
from ce_envs.engine.seeding import Seeds
from ce_envs.envs.autoreset import AutoresetEnv
from ce_envs.envs.by_seat import BySeat
from ce_envs.errors import check_choice


class RepeatedGames(AutoresetEnv):
    """Copies of a game, or different games, stepped with arrays.

    Actions are integers [copy, seat], or weights [copy, seat, action]. Observations are
    [copy, seat, entry], rewards [copy, seat] and the end flags [copy]. Where players differ in size, the
    last axis is as long as the largest needs, and the rest is zeros on the way out and ignored on the way in.

    Args:
        game: A game, a list with one for each copy, or `RandomGames`. Games of several shapes need `pad_to`.
        num_envs: How many copies; by default, as many as there are games.
        track_regret: Add each seat's regrets to the infos, and enable `report` and `last_reports`.
        options: `action_mode`, `reward`, `history`, `signal`, `noise`, `continuation`, `pad_to` and
            `coin_rewards`, as in `parallel_env`.
    """

    def __init__(
        self,
        game: GamesLike,
        num_envs: int | None = None,
        max_cycles: int = 1000,
        *,
        feedback: str = "full",
        track_regret: bool = False,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        check_choice("feedback level", feedback, FEEDBACK_LEVELS)
        games = as_games(game, num_envs)
        if num_envs is None:
            num_envs = len(games) if isinstance(games, list) else 1
        episodes = Episodes(games, num_envs, max_cycles, feedback, **options)
        if track_regret:
            episodes.engine.track()
        super().__init__(episodes, render_mode)

        settings = episodes.options
        self.num_players, self.num_actions = settings.players, settings.action_counts
        self.single_observation_space = Box(0, 1, (self.num_players, max(settings.widths)), np.float32)
        weights = Box(0, 1, (self.num_players, max(settings.shown_counts)), np.float32)
        self.single_action_space = weights if settings.weighted else MultiDiscrete(settings.shown_counts)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._table: OutcomeTable | None = None

    def by_seat(self) -> BySeat:
        """A view with one sub-environment for each seat of each copy, as Gymnasium's vector wrappers need."""
        return BySeat(self)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats32, dict[str, Any]]:
        """Start the episodes. `options` may hold a `"game"`, or a list of them, and a `"reset_mask"`."""
        engine: Any = self.episodes.engine
        if options and self._table is not None:  # Copies that are not reset play on without the table.
            self._table.copy_to(engine.outcome, engine.rounds > 0)
            self._table = None
        result = super().reset(seed=seed, options=options)
        in_step = engine.options.continuation == 1 and not engine.rounds.any()
        if self._table is None and in_step and engine.measures is None and self.episodes.fits_outcome_table:
            self._table = OutcomeTable(engine)
        return result

    def _play(self, actions: Any) -> bool:
        episodes = self.episodes
        episodes.put_moves(actions)
        return episodes.step() if self._table is None else episodes.ended(self._table.step())

    def _outputs(self) -> tuple[Floats32, Floats, dict[str, Any]]:
        if self._table is None:
            return self._played_outputs()
        outcome, rows = self._table.outcome, self._table.profiles
        infos: dict[str, Any] = {"payoffs": outcome.payoffs.take(rows, 0)} if self.feedback == "full" else {}
        if self.episodes.options.pad_to:
            infos["action_mask"] = self.episodes.engine.action_masks.copy()
        return outcome.observations.take(rows, 0), outcome.rewards.take(rows, 0), infos

    def _outputs_after_restart(self, copies: Any) -> tuple[Floats32, Floats, dict[str, Any]]:
        """With the table, all copies start together."""
        return self._played_outputs() if len(copies) else self._outputs()

    def _played_outputs(self) -> tuple[Floats32, Floats, dict[str, Any]]:
        outcome = self.episodes.engine.outcome
        return outcome.observations.copy(), outcome.rewards.copy(), self.episodes.infos()


vector_env = RepeatedGames
