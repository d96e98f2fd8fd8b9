"""PPO, A2C and DQN for one seat of a match: the match draws their actions, and so scores their strategies.

Once `leave_match` has been called they behave as the classes that they extend, and those load their files.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
import stable_baselines3
import torch
from gymnasium.spaces import flatdim
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy

from ce_envs.agents.trained.layers import Layers
from ce_envs.agents.trained.readout import Readout
from ce_envs.match.training_loop import SeatEnv
from ce_envs.sb3.networks import action_probabilities, mirror_actor, mirror_critic, readout_of

_SOFTMAX = Readout("logits")


class MatchPolicy(ActorCriticPolicy):
    """An actor-critic policy that lets the match draw the actions of its rollouts."""

    seat_env: SeatEnv | None = None
    mirrors: tuple[Layers, Layers] | None = None
    """In a match, a standard policy's actor and critic in NumPy. They follow its weights as it learns."""

    def forward(
        self, obs: torch.Tensor, deterministic: bool = False
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The action, the observation's value, and the action's log probability."""
        if self.seat_env is None:
            return super().forward(obs, deterministic)
        if self.mirrors is not None:
            inputs = obs.numpy()[0]
            logits, value = (layers(inputs)[0] for layers in self.mirrors)
            strategy = _SOFTMAX(logits, len(logits))
            drawn = self.seat_env.sample(strategy)
            log_chance = np.log(strategy[[drawn]]).astype(np.float32)
            return torch.tensor([drawn]), torch.from_numpy(value[None]), torch.from_numpy(log_chance)
        categorical: Any = self.get_distribution(obs).distribution
        action = torch.tensor([self.seat_env.sample(categorical.probs)], device=obs.device)
        return action, self.predict_values(obs), categorical.log_prob(action)

    def __getstate__(self) -> dict[str, Any]:
        """A copy, such as one frozen in mid-match, is in no match."""
        return {**vars(self), "seat_env": None, "mirrors": None}


class InMatch(BaseAlgorithm):
    """What the three algorithms share: a match to draw from, and NumPy draws of their own."""

    _seat_env: SeatEnv | None = None

    def join_match(self, env: SeatEnv, seed: int) -> None:
        """From now on, let `env` draw the actions, and draw minibatches from `seed`."""
        self._seat_env, self._numpy_state = env, np.random.RandomState(seed).get_state()
        if isinstance(self.policy, MatchPolicy):
            self.policy.seat_env = env
            actor, critic = mirror_actor(self.policy), mirror_critic(self.policy)
            self.policy.mirrors = (actor, critic) if actor and critic else None
            self.policy_class = ActorCriticPolicy  # The class that a saved file names.

    def leave_match(self) -> None:
        """Become an ordinary model."""
        self._seat_env = None
        if isinstance(self.policy, MatchPolicy):
            self.policy.seat_env = self.policy.mirrors = None

    def train(self, *arguments: Any, **options: Any) -> None:
        """The algorithm's own update."""
        with self._own_numpy_stream():
            super().train(*arguments, **options)  # type: ignore[misc]

    @contextmanager
    def _own_numpy_stream(self) -> Iterator[None]:
        """Stable-Baselines3 draws its minibatches from NumPy's global generator, so lend it ours."""
        if self._seat_env is None:
            yield
            return
        theirs = np.random.get_state()  # noqa: NPY002
        np.random.set_state(self._numpy_state)  # noqa: NPY002
        try:
            yield
        finally:
            self._numpy_state = np.random.get_state()  # noqa: NPY002
            np.random.set_state(theirs)  # noqa: NPY002

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_seat_env", "_numpy_state"]


class PPO(InMatch, stable_baselines3.PPO):
    """PPO in a match. Its policy is a `MatchPolicy`."""


class A2C(InMatch, stable_baselines3.A2C):
    """A2C in a match. Its policy is a `MatchPolicy`."""


class DQN(InMatch, stable_baselines3.DQN):
    """DQN in a match. Its strategy is uniform until learning starts, and then epsilon-greedy."""

    _mirror: Layers | None = None

    def join_match(self, env: SeatEnv, seed: int) -> None:
        """Also mirror a standard Q-network in NumPy, where it follows the weights as they learn."""
        super().join_match(env, seed)
        self._mirror = mirror_actor(self.policy)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_mirror"]

    def _sample_action(self, learning_starts: int, *arguments: Any, **options: Any) -> tuple[Any, Any]:
        if self._seat_env is None:
            return super()._sample_action(learning_starts, *arguments, **options)
        actions, observation = flatdim(self.action_space), cast(Any, self._last_obs)[0]
        if self.num_timesteps < max(learning_starts, 1):  # The exploration rate is only set by a step.
            strategy = np.full(actions, 1 / actions)
        elif self._mirror is None:
            strategy = action_probabilities(self, observation)
        else:
            strategy = readout_of(self)(self._mirror(observation)[0], actions)
        action = np.array([self._seat_env.sample(strategy)])
        return action, action
