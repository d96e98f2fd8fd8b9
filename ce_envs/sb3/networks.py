"""A model's network, and how its outputs are played.

The libraries' standard networks are mirrored in NumPy. Any other is asked through its own methods.
"""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cloudpickle
import numpy as np
import torch
from gymnasium.spaces import Discrete
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor, MlpExtractor
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from ce_envs.agents.trained.agent import Network
from ce_envs.agents.trained.layers import Layers
from ce_envs.agents.trained.readout import Readout
from ce_envs.arrays import Floats, Floats32
from ce_envs.errors import InputError

# Matches may run in threads. Torch has one global generator, and a policy stores its last distribution.
_TORCH_LOCK = threading.RLock()
_STANDARD = ("stable_baselines3.", "sb3_contrib.", "ce_envs.")


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Seed torch's global generator, and afterwards put it back as it was."""
    with _TORCH_LOCK, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def action_probabilities(model: Any, observation: Floats32) -> Floats:
    """The chance of each action in `model.predict(observation, deterministic=False)`.

    For DQN and QR-DQN that is the epsilon-greedy distribution. A recurrent model starts with no memory.
    """
    if not isinstance(model.action_space, Discrete):
        raise InputError("only a model with discrete actions has action probabilities")
    model.policy.set_training_mode(False)
    actions, inputs = int(model.action_space.n), np.asarray(observation, np.float32).ravel()
    outputs, _ = _network(model.policy, False)(inputs, None, actions, np.random.default_rng(0))
    return readout_of(model)(outputs, actions)


def readout_of(model: Any, deterministic: bool = False) -> Readout:
    """How `predict` turns the outputs of the model's network into a strategy."""
    if not isinstance(model.action_space, Discrete):
        return Readout("weights")
    if deterministic:
        return Readout("values")
    if hasattr(model.policy, "get_distribution"):
        return Readout("logits")
    return Readout("values", exploration=getattr(model, "exploration_rate", 0.0))


def frozen_network(model: Any, deterministic: bool) -> Network:
    """A copy of a model's network as it is now, on the CPU, without the model's environment and logs."""
    saved = io.BytesIO()  # `deepcopy` refuses the tensors that training leaves in a policy.
    torch.save(model.policy, saved, pickle_module=cloudpickle)
    saved.seek(0)
    policy = torch.load(saved, map_location="cpu", weights_only=False)
    policy.set_training_mode(False)
    return _network(policy, deterministic)


def mirror_actor(policy: Any) -> Layers | None:
    """The layers from an observation to a standard policy's logits, mean weights or action values."""
    if type(policy) is DQNPolicy and type(policy.q_net) is QNetwork:
        return _mirror(policy.q_net.features_extractor, policy.q_net.q_net)
    if not _is_standard_actor_critic(policy):
        return None
    memory = [policy.lstm_actor] if hasattr(policy, "lstm_actor") else []
    return _mirror(policy.pi_features_extractor, *memory, policy.mlp_extractor.policy_net, policy.action_net)


def mirror_critic(policy: ActorCriticPolicy) -> Layers | None:
    """The layers from an observation to a standard feed-forward policy's value."""
    if not _is_standard_actor_critic(policy):
        return None
    return _mirror(policy.vf_features_extractor, policy.mlp_extractor.value_net, policy.value_net)


def _is_standard_actor_critic(policy: Any) -> bool:
    return (
        type(policy).__module__.startswith(_STANDARD)
        and type(getattr(policy, "mlp_extractor", None)) is MlpExtractor
        and not getattr(policy, "use_sde", False)
    )


def _mirror(extractor: Any, *modules: Any) -> Layers | None:
    return Layers.mirror(*modules) if type(extractor) is FlattenExtractor else None


def _network(policy: Any, deterministic: bool) -> Network:
    layers = mirror_actor(policy)
    if layers is None:
        return _AskedPolicy(policy, deterministic)
    if isinstance(policy.action_space, Discrete):
        return layers
    return _GaussianWeights(layers, None if deterministic else policy.log_std.detach().exp().numpy())


class _GaussianWeights:
    """Weights that are drawn around the layers' outputs, and clipped to the action space."""

    def __init__(self, layers: Layers, deviations: Floats32 | None) -> None:
        self._layers, self._deviations = layers, deviations

    def __call__(
        self, inputs: Floats32, memory: Any, actions: int, random: np.random.Generator
    ) -> tuple[Floats32, Any]:
        weights, memory = self._layers(inputs, memory)
        if self._deviations is not None:
            weights = weights + self._deviations * random.standard_normal(len(weights), np.float32)
        return np.minimum(np.maximum(weights, 0), 1), memory


class _AskedPolicy:
    """Any policy, through its own `get_distribution` or `predict`."""

    def __init__(self, policy: Any, deterministic: bool) -> None:
        self._policy, self._deterministic = policy, deterministic

    def __call__(
        self, inputs: Floats32, memory: Any, actions: int, random: np.random.Generator
    ) -> tuple[Floats32, Any]:
        policy, observation = self._policy, inputs.reshape(self._policy.observation_space.shape)
        if not isinstance(policy.action_space, Discrete):
            with seeded_torch(int(random.integers(2**63))):
                weights, memory = policy.predict(observation, memory, deterministic=self._deterministic)
            return weights, memory
        if not hasattr(policy, "get_distribution"):
            greedy, memory = policy.predict(observation, memory, deterministic=True)
            return np.eye(1, int(policy.action_space.n), int(greedy), np.float32)[0], memory
        with _TORCH_LOCK, torch.no_grad():
            batch = torch.as_tensor(observation[None], device=policy.device)
            if hasattr(policy, "lstm_actor"):
                blank = torch.zeros(policy.lstm_hidden_state_shape, device=policy.device)
                no_restart = torch.zeros(1, device=policy.device)
                distribution, memory = policy.get_distribution(batch, memory or (blank, blank), no_restart)
            else:
                distribution = policy.get_distribution(batch)
            return distribution.distribution.logits[0].cpu().numpy(), memory
