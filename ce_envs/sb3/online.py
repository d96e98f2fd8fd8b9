"""PPO, A2C and DQN as agents that learn during the match. Options go to the model's constructor."""

import inspect
import math
from typing import Any, SupportsFloat

import torch
from gymnasium.wrappers import TransformReward
from stable_baselines3.common.logger import Logger

from ce_envs.agents.protocol import Agent, Seat
from ce_envs.arrays import Floats, Floats32
from ce_envs.errors import InputError, StateError, unknown
from ce_envs.match.training_loop import LoopAgent, SeatEnv
from ce_envs.sb3.algorithms import A2C, DQN, PPO, MatchPolicy
from ce_envs.sb3.models import ModelAgent
from ce_envs.sb3.networks import action_probabilities, seeded_torch


class OnlineAgent(LoopAgent):
    """Runs `model.learn` on scaled rewards, changing only who draws the action from the policy.

    Attributes:
        model: The Stable-Baselines3 model, from the first round on.
    """

    _how_to_keep = "freeze it, with ce_envs.freeze(agent), and use the frozen agent"

    def __init__(self, seat: Seat, algorithm: type[Any], policy: Any, options: dict[str, Any]) -> None:
        known = [name for name in inspect.signature(algorithm).parameters if name not in ("policy", "env")]
        for name in options:
            if name not in known:
                raise InputError(f"{algorithm.__name__.lower()}: {unknown('option', name, known)}")
        super().__init__(self._learn, seat)
        self._algorithm, self._policy, self._options = algorithm, policy, {"device": "cpu", **options}
        self._seed = self._options.pop("seed", seat.seed)
        self.model: Any = None

    def probabilities(self, observation: Floats32) -> Floats:
        """The strategy that the model would play on seeing `observation`."""
        return action_probabilities(self._started_model(), observation)

    def frozen(self) -> Agent:
        """A copy that plays the model's present policy, and can be pickled or seated in another match."""
        return ModelAgent(self._started_model(), feedback=self.seat.feedback)(self.seat)

    def _started_model(self) -> Any:
        if self.model is None:
            raise StateError("the model is only built in the first round")
        return self.model

    def _learn(self, env: SeatEnv, seat: Seat) -> None:
        scaled: Any = TransformReward(env, _UnitRewards(seat))
        with seeded_torch(self._seed):
            model = self.model = self._algorithm(self._policy, scaled, **self._options)
        _fuse_adam(model.policy.optimizer)
        if not (model.verbose or model.tensorboard_log):
            model.set_logger(Logger(None, []))  # The default one leaves a folder behind on every run.
        model.join_match(env, self._seed)
        try:
            model.learn(seat.rounds)
        finally:
            model.leave_match()


class _UnitRewards:
    """Maps rewards to [0, 1]: by the seat's range or, where the game advises it, by those seen so far."""

    def __init__(self, seat: Seat) -> None:
        self._seat, self._least, self._greatest = seat, math.inf, -math.inf

    def __call__(self, reward: SupportsFloat) -> float:
        value = float(reward)
        if self._seat.default_scale != "observed":
            return self._seat.scale(value)
        self._least, self._greatest = min(self._least, value), max(self._greatest, value)
        spread = self._greatest - self._least
        return (value - self._least) / spread if spread else 0.5


def _fuse_adam(optimizer: torch.optim.Optimizer) -> None:
    """Update all of a small network's tensors in one call, unless the user has chosen how Adam runs."""
    for group in optimizer.param_groups if type(optimizer) is torch.optim.Adam else ():
        if group["fused"] is None and group["foreach"] is None:
            group["fused"] = True


def ppo(seat: Seat, **options: Any) -> OnlineAgent:
    """PPO. Unless `batch_size` is given, a minibatch is one whole rollout of `n_steps`, or 64 steps."""
    return OnlineAgent(seat, PPO, MatchPolicy, {"batch_size": options.get("n_steps", 64), **options})


def a2c(seat: Seat, **options: Any) -> OnlineAgent:
    """A2C."""
    return OnlineAgent(seat, A2C, MatchPolicy, options)


def dqn(seat: Seat, **options: Any) -> OnlineAgent:
    """DQN. By default it remembers up to 10,000 rounds, and renews its target network every 100.

    The library's own interval is longer than most matches, so with a discount it would never look ahead.
    """
    defaults = {"buffer_size": min(seat.rounds + 1, 10_000), "target_update_interval": 100}
    return OnlineAgent(seat, DQN, "MlpPolicy", defaults | options)
