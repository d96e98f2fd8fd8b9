"""The PettingZoo environment in which all players move at once."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from ce_envs.arrays import Floats, Floats32
from ce_envs.engine.dealer import GamesLike, as_games_of_one_copy
from ce_envs.engine.episodes import NOT_RUNNING, Episodes
from ce_envs.envs import rendering
from ce_envs.envs.base import EpisodesView
from ce_envs.envs.handouts import StartInfo
from ce_envs.envs.spaces import MaskedWeights
from ce_envs.envs.stepping import Stepper
from ce_envs.errors import InputError, StateError

Infos: TypeAlias = dict[str, dict[str, Any]]
Step: TypeAlias = tuple[dict[str, Floats32], dict[str, float], dict[str, bool], dict[str, bool], Infos]


class RepeatedGame(EpisodesView, ParallelEnv):  # type: ignore[misc]
    """A repeated game for PettingZoo's parallel API. Agents are `player_0`, `player_1`, ...

    Args:
        game: A `Game`, a name, a path, a payoff array, a `Schedule` or a `Drift`; or `RandomGames` or a
            list, from which each episode draws one.
        max_cycles: The rounds after which an episode is truncated.
        action_mode: `"discrete"` for one action, `"mixed"` for weights over the actions, `"sampled"` for
            weights from which an action is drawn.
        feedback: `"bandit"`, `"actions"` or `"full"`; or one of these for each seat.
        history: How many past rounds an observation holds.
        render_mode: `"ansi"`, `"human"`, `"rgb_array"` or `None`.
        signal: A distribution over action profiles, from which each round's recommendations are drawn.
        noise: The standard deviation of Gaussian noise on rewards.
        continuation: The probability that another round follows each round.
        pad_to: Size spaces, observations and payoff vectors as if every player had this many actions.
        coin_rewards: Pay the greatest payoff or the least, by a coin that keeps the reward's mean.
        reward: `"payoff"`, or `"regret"` for minus the step's growth in swap regret.
    """

    metadata = {  # noqa: RUF012
        "name": "repeated_game_v0",
        "render_modes": rendering.RENDER_MODES,
        "render_fps": 4,
        "is_parallelizable": True,
    }

    def __init__(
        self,
        game: GamesLike = "chicken",
        max_cycles: int = 1000,
        action_mode: str = "discrete",
        feedback: str | Sequence[str] = "full",
        history: int = 1,
        render_mode: str | None = None,
        *,
        signal: ArrayLike | None = None,
        noise: float = 0.0,
        continuation: float = 1.0,
        pad_to: int | None = None,
        coin_rewards: bool | Sequence[bool] = False,
        reward: str = "payoff",
    ) -> None:
        settings: dict[str, Any] = {"action_mode": action_mode, "history": history, "pad_to": pad_to}
        chance: dict[str, Any] = {
            "signal": signal,
            "noise": noise,
            "continuation": continuation,
            "coin_rewards": coin_rewards,
        }
        episodes = Episodes(
            as_games_of_one_copy(game), 1, max_cycles, feedback, reward=reward, **(settings | chance)
        )
        self._view(episodes, render_mode)
        options = episodes.options
        self._seats = {f"player_{seat}": seat for seat in episodes.seats}
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        self.observation_spaces = {agent: options.observation_space(i) for agent, i in self._seats.items()}
        self.action_spaces = {agent: options.action_space(i) for agent, i in self._seats.items()}
        if options.weighted and options.pad_to:
            plain: Any = self.action_spaces
            self.action_spaces = {agent: MaskedWeights(space) for agent, space in plain.items()}
        self.state_space = Box(0, 1, (sum(options.action_counts),), np.float32)
        self._no = dict.fromkeys(self._seats, False)
        self._has_ended = False
        self._plain_until = 0
        """Before this time, a step has no flag to set and nothing to add."""
        self._actions: Any = None
        self._stepper = Stepper(episodes, self.possible_agents, 0)

    @property
    def max_cycles(self) -> int:
        """The rounds after which an episode is truncated."""
        return self.episodes.max_cycles

    @max_cycles.setter
    def max_cycles(self, rounds: int) -> None:
        self.episodes.max_cycles, self._plain_until = rounds, 0

    def track_regret(self) -> Floats:
        """Keep the regret sums from now on, and return a live view of each player's `MEASURES`."""
        self._stepper.wind_clock()
        self._stepper.at_hand = None
        engine = self.episodes.engine
        engine.track()
        assert engine.measures is not None
        return engine.measures[..., 0].T

    def observation_space(self, agent: str) -> Space[Any]:
        """An agent's observation space; the same object every time."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        """An agent's action space; the same object every time."""
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats32], Infos]:
        """Start an episode. `options={"game": ...}` changes the game."""
        self._stepper.wind_clock()
        try:
            self.episodes.reset(seed, options)
        finally:  # The game may have changed even if its first episode could not start.
            if options and "game" in options:
                self._stepper = Stepper(self.episodes, self.possible_agents, self._stepper.time)
        self.agents, self._plain_until, self._actions = self.possible_agents[:], 0, None
        follows_an_end, self._has_ended = self._has_ended and seed is None, False
        observations, infos = {}, Infos()
        for agent, observation, payoffs in self._stepper.latest[0]:
            observations[agent] = next(observation)
            start = {} if payoffs is None else {"payoffs": next(payoffs)}
            infos[agent] = StartInfo(start) if follows_an_end else start
        self._add_to_infos(infos)
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> Step:
        """Play one round, given an action for every agent."""
        stepper = self._stepper
        moves_of, at_hand = stepper.moves_of, stepper.at_hand
        try:
            complete = len(actions) == len(self.agents)
            result = complete and at_hand and at_hand[moves_of(actions)]
        except (LookupError, TypeError):
            complete, result = False, None
        if result:
            stepper.time += 1
        else:
            if not (complete and stepper.put_usual_moves(actions)):
                self._put_with_care(actions)
            result = stepper.play()

        supplies, rewards, self._actions = result
        observations, infos = {}, {}
        for agent, observation, payoffs in supplies:
            observations[agent] = next(observation)
            infos[agent] = {} if payoffs is None else {"payoffs": next(payoffs)}
        if stepper.time < self._plain_until:
            no = self._no
            return observations, rewards.copy(), no.copy(), no.copy(), infos
        return observations, rewards.copy(), *self._finish_step(infos), infos

    def _put_with_care(self, actions: Mapping[str, Any]) -> None:
        """Take moves of any type that will do, and otherwise say what is wrong."""
        if not self.agents:
            raise StateError(NOT_RUNNING.format(", ".join(self.possible_agents)))
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dictionary by agent, got {type(actions).__name__}")
        self.episodes.engine.moves.forget()
        for agent, action in actions.items():
            self.check_action(agent, action)
        for agent in self.possible_agents:
            if agent not in actions:
                raise InputError(f"{agent} has no action")

    def check_action(self, agent: str, action: Any) -> None:
        """Raise unless `agent` has such an action."""
        if agent not in self._seats:
            raise InputError(f"unknown agent {agent!r}; the agents are {', '.join(self.agents)}")
        self.episodes.put_move(self._seats[agent], action)
        self.episodes.engine.check_outside_moves()

    def _finish_step(self, infos: Infos) -> tuple[dict[str, bool], dict[str, bool]]:
        """All that a plain step leaves out. Returns whether each agent is terminated, and truncated."""
        episodes, terminated, truncated = self.episodes, False, False
        self._add_to_infos(infos)
        if self.render_mode == "human":
            self.render()
        elif not (episodes.options.pad_to or episodes.options.sampled):
            self._plain_until = episodes.next_end
        if self._stepper.time >= episodes.next_end:
            self._stepper.wind_clock()
            self.agents, self._has_ended = [], True
            episodes.keep_reports(episodes.every_copy)
            terminated, truncated = (flags.item() for flags in episodes.endings())
        return dict.fromkeys(self._no, terminated), dict.fromkeys(self._no, truncated)

    def _add_to_infos(self, infos: Infos) -> None:
        engine = self.episodes.engine
        if engine.options.pad_to:
            for agent, mask in zip(self.possible_agents, engine.action_masks[0].copy(), strict=True):
                infos[agent]["action_mask"] = mask
        if engine.options.sampled:
            for agent, action in zip(self.possible_agents, engine.outcome.actions[0].tolist(), strict=True):
                info = infos[agent]
                (info.start if isinstance(info, StartInfo) else info)["action"] = action

    def state(self) -> Floats32:
        """What everyone played in the last round, in seat order, as one-hot actions or as strategies."""
        counts, strategies = self.episodes.engine.options.action_counts, self.episodes.engine.state.strategies
        if self._actions is None:
            return np.zeros(sum(counts), np.float32)
        played = [
            strategies[seat, :n, 0] if self.episodes.options.mixed else np.arange(n) == self._actions[seat]
            for seat, n in enumerate(counts)
        ]
        return np.concatenate(played, dtype=np.float32)

    def render(self) -> Any:
        """Show the payoffs, the joint play so far and the regrets, as `render_mode` says."""
        return rendering.render(self.render_mode, self.episodes)


parallel_env = RepeatedGame
