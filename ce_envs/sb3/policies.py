"""The reference learners behind Stable-Baselines3's `predict`."""

from typing import Any, cast

import numpy as np
from gymnasium import Env
from gymnasium.spaces import Box
from gymnasium.wrappers import NormalizeObservation
from stable_baselines3.common.vec_env import VecEnv

from ce_envs.agents.protocol import AgentFactory, AgentLike, Feedback, ObservationLayout, Seat, close
from ce_envs.agents.registry import as_factory, make_agent
from ce_envs.agents.trained.views import View
from ce_envs.agents.trained.wrappers import Wrapping
from ce_envs.arrays import Bools, Floats, Floats32, as_distribution
from ce_envs.errors import InputError, check_integer

_ATTRIBUTES = ("game", "seat", "max_cycles")


class LearnerPolicy:
    """An agent as a policy for `evaluate_policy`. It learns within an episode, and starts each afresh.

    It reads its feedback from the observation, so `env` must give full feedback; it sees through
    `VecNormalize` and frame stacking. It ignores `deterministic`, because always taking the likeliest
    action would destroy a mixed strategy.

    Args:
        agent: A name, a spec or a factory.
        env: The environment that it will play in, with its wrappers.
        seed: Fixes its draws, and the seed that each episode's agent is given.
    """

    def __init__(self, agent: AgentLike, env: Any, seed: int | None = None) -> None:
        if not isinstance(env, Env | VecEnv):
            raise InputError(f"env must be a Gymnasium environment or a VecEnv, got {env!r}")
        self._wrapping, self._shape = Wrapping.of(env), cast(Any, env).observation_space.shape
        if any(isinstance(wrapper, NormalizeObservation) for wrapper in self._wrapping.wrappers):
            raise InputError("NormalizeObservation keeps no original observation: use VecNormalize")
        space = self._wrapping.core.observation_space
        layout = ObservationLayout.of(space)
        if layout is None:
            raise InputError(f"LearnerPolicy cannot read {space}: these are not ce_envs's own observations")
        if layout.feedback != "full":
            raise InputError(
                f"LearnerPolicy needs an environment with 'full' feedback, not {layout.feedback!r}"
            )
        if not _is_one_seat(env):
            raise InputError("LearnerPolicy plays one seat: give it ce_envs/RepeatedGame-v0 or a SeatVecEnv")
        if layout.padded:
            raise InputError(
                "LearnerPolicy cannot read padded observations: make the environment without pad_to"
            )
        if layout.loads is not None:
            raise InputError(
                "LearnerPolicy cannot read payoffs from the observations of a game without a table: "
                "play the learner with ce_envs.play"
            )
        if isinstance(env.action_space, Box) and not (layout.mixed or layout.history):
            raise InputError("in sampled mode LearnerPolicy needs a history, to see which action was drawn")
        self._env, self._space, self._signal = env, space, layout.signal
        self._view = View.of_seat(self._seat(0))
        self._mixed, self._gives_weights = layout.mixed, isinstance(env.action_space, Box)
        self._factory, self._random = as_factory(agent), np.random.default_rng(seed)
        self._episodes: dict[int, _Episode] = {}

    def predict(
        self,
        observation: Floats32,
        state: Any = None,
        episode_start: Bools | None = None,
        deterministic: bool = False,
    ) -> tuple[Any, None]:
        """An action for each observation. Mark the first of each episode in `episode_start`."""
        observation = np.asarray(observation, np.float32)
        single = observation.shape == self._shape
        if not single and observation.shape[1:] != self._shape:
            raise InputError(
                f"expected observations of shape {self._shape}, got {observation.shape}: "
                "give LearnerPolicy the environment that it plays in, with its wrappers"
            )
        batch = self._wrapping.undo(observation.reshape(1 if single else len(observation), -1))
        starts = np.broadcast_to(False if episode_start is None else episode_start, len(batch))
        actions = np.array([self._move(copy, seen.copy(), starts[copy]) for copy, seen in enumerate(batch)])
        return actions[0] if single else actions, None

    def close(self) -> None:
        """End the episodes that are under way. Only a `TrainingLoop`, `ppo`, `a2c` or `dqn` needs this."""
        while self._episodes:
            close(self._episodes.popitem()[1].agent)

    def _seat(self, copy: int, seed: int = 0) -> Seat:
        """A copy's seat in its present episode, whose game may be another than the last one's."""
        env = self._env
        game, index, rounds = (
            env.get_attr(name, copy % env.num_envs)[0]
            if isinstance(env, VecEnv)
            else env.get_wrapper_attr(name)
            for name in _ATTRIBUTES
        )
        return Seat(
            num_actions=game.num_actions[index],
            num_players=game.num_players,
            index=index,
            rounds=rounds,
            payoff_range=tuple(game.payoff_ranges[index].tolist()),
            feedback="full",
            observation_space=self._space,
            seed=seed,
            action_counts=game.num_actions,
            signal=self._signal,
            action_names=game.actions[index],
            all_action_names=game.actions,
            default_scale=game.default_scale,
        )

    def _move(self, copy: int, observation: Floats32, start: bool) -> Any:
        view, episode = self._view, self._episodes.get(copy)
        if not view.could_show(observation):
            raise InputError(
                f"this is not an observation of {view}: "
                "give LearnerPolicy the environment that it plays in, with its wrappers"
            )
        nothing_played = view.history > 0 and not view.last_round(observation)[0].any()
        if episode is None or start or nothing_played:
            if episode is not None:
                close(episode.agent)
            seat = self._seat(copy, int(self._random.integers(2**31)))
            episode = self._episodes[copy] = _Episode(self._factory, seat, self._mixed)
        else:
            episode.learn(observation)
        strategy = episode.act(observation, self._random)
        return strategy if self._gives_weights else episode.action


class _Episode:
    """One agent in one copy of the environment."""

    def __init__(self, factory: AgentFactory, seat: Seat, mixed: bool) -> None:
        self.agent, self.action = make_agent(factory, seat), 0
        self._seat, self._view = seat, View.of_seat(seat)
        self._sees_actions = self._view.history > 0 and not mixed

    def act(self, observation: Floats32, random: np.random.Generator) -> Floats:
        """The agent's strategy, from which `action` is drawn."""
        n, move = self._seat.num_actions, np.asarray(self.agent.act(observation))
        if move.ndim:
            strategy = as_distribution("the agent's strategy", move, (n,))
        else:
            strategy = np.eye(1, n, check_integer("the agent's action", move.item(), 0, n - 1))[0]
        self.action = int(random.choice(n, p=strategy))
        return strategy

    def learn(self, observation: Floats32) -> None:
        """Tell the agent what the observation shows of the last round."""
        payoffs = self._in_game_units(observation[: self._seat.num_actions])
        if self._sees_actions:
            own, reward, others = self._view.last_round(observation)
            action = int(own.argmax())
            actions = [int(move.argmax()) for move in others]
            actions.insert(self._seat.index, action)
            earned = float(self._in_game_units(reward))
            self.agent.observe(Feedback(action, earned, observation, payoffs, tuple(actions)))
            return
        try:
            self.agent.observe(Feedback(self.action, float(payoffs[self.action]), observation, payoffs))
        except (InputError, TypeError) as error:
            raise InputError(
                "the agent failed without the others' actions, which observations only show with "
                f"action_mode='discrete' and a history of at least 1: {error}"
            ) from error

    def _in_game_units(self, scaled: Floats32 | float) -> Floats:
        low, high = self._seat.payoff_range
        return np.asarray(np.minimum(low + np.asarray(scaled, np.float64) * (high - low), high))


def _is_one_seat(env: Any) -> bool:
    try:  # Asking a subprocess for an attribute that it lacks would end it, so this asks whether it has it.
        return all(map(env.has_attr if isinstance(env, VecEnv) else env.has_wrapper_attr, _ATTRIBUTES))
    except AttributeError:  # SuperSuit's environments cannot be asked.
        return False
