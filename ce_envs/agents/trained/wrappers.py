"""What the wrappers around an environment do to its observations: how to repeat that, and how to undo it.

Classes are told by their names, so that Stable-Baselines3 need not be installed, and so that Gymnasium's
wrappers for one environment and for a vector of them go together.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from ce_envs.agents.trained.recognition import is_a, is_from_a_library
from ce_envs.arrays import Floats32
from ce_envs.errors import InputError, check_choice

Transform = Callable[[Floats32], Floats32]

_NORMALIZING = ("VecNormalize", "NormalizeObservation")
_STACKING = ("VecFrameStack", "FrameStackObservation")
_HARMLESS = (
    *("Wrapper", "VectorWrapper", "RewardWrapper", "VectorRewardWrapper", "NormalizeReward"),
    *("Monitor", "VecMonitor", "RecordEpisodeStatistics", "DictInfoToList", "TimeLimit"),
    *("OrderEnforcing", "PassiveEnvChecker", "VecCheckNan", "FlattenObservation", "ArrayConversion"),
    *("HumanRendering", "RecordVideo", "RenderCollection", "VecVideoRecorder"),
)
"""These change neither the actions nor the entries of an observation."""
_SPACES = ("observation_space", "action_space")
_STEPPING = ("reset", "step", "step_async", "step_wait", "observation", "observations", "normalize_obs")


class Normalization:
    """Either library's normalising on flat observations, with the statistics that it has now."""

    def __init__(self, wrapper: Any) -> None:
        self._mean = wrapper.obs_rms.mean.flatten()
        self._deviation = np.sqrt(wrapper.obs_rms.var + wrapper.epsilon).flatten()
        self._limit = wrapper.clip_obs if is_a(wrapper, "VecNormalize") else np.inf

    def __call__(self, observation: Floats32) -> Floats32:
        """The observation as the wrapper would pass it on."""
        scores = (observation - self._mean) / self._deviation
        return np.asarray(np.minimum(np.maximum(scores, -self._limit), self._limit), np.float32)


class FrameStack:
    """Either library's frame stacking on flat observations, for one episode. The oldest frame comes first."""

    def __init__(self, wrapper: Any) -> None:
        self._padding: Any
        if is_a(wrapper, "VecFrameStack"):
            count, self._padding = wrapper.stacked_obs.n_stack, np.zeros(wrapper.venv.observation_space.shape)
        else:
            count = wrapper.stack_size
            self._padding = None if wrapper.padding_type == "reset" else np.ravel(wrapper.padding_value)
        self._count = count
        self._frames: deque[Floats32] = deque(maxlen=count)

    def __call__(self, observation: Floats32) -> Floats32:
        """The stack, with this observation as its newest frame."""
        if not self._frames:
            self._frames.extend([observation if self._padding is None else self._padding] * self._count)
        self._frames.append(observation)
        return np.concatenate(self._frames, dtype=np.float32)


class Wrapping(NamedTuple):
    """An environment taken apart."""

    core: Any
    """The innermost environment that this process can reach."""
    wrappers: list[Any]
    """All that is around it, outermost first."""

    @classmethod
    def of(cls, env: Any) -> "Wrapping":
        """Take `env` apart. Raises if a wrapper may change observations or actions in any other way."""
        if not any(is_a(env, kind) for kind in ("Env", "VectorEnv", "VecEnv", "ParallelEnv", "AECEnv")):
            raise InputError(f"env must be a Gymnasium or PettingZoo environment, or a VecEnv; got {env!r}")
        *wrappers, core = _layers(env)
        if is_a(core, "SubprocVecEnv") and not core.closed:
            for kind in gymnasium.ObservationWrapper, gymnasium.ActionWrapper:
                if any(core.env_is_wrapped(kind)):
                    raise InputError(
                        f"the subprocesses hold an {kind.__name__}, whose effect cannot be seen from here: "
                        "pass as env one that is wrapped in the same way, in this process"
                    )
        for wrapper in wrappers:
            _effect(wrapper)
        return cls(core, wrappers)

    def core_spaces(self, player: str | None = None) -> tuple[Any, Any]:
        """The observation space and the action space of one copy of the core, and of one player there."""
        core = self.core
        if hasattr(core, "possible_agents"):
            check_choice("player", player := player or core.possible_agents[0], core.possible_agents)
        elif player is not None:
            raise InputError("only a PettingZoo environment has players to choose from")
        spaces = (getattr(core, f"single_{name}", None) or getattr(core, name) for name in _SPACES)
        observations, actions = (space(player) if callable(space) else space for space in spaces)
        return observations, actions

    def shape(self, core_space: Any) -> tuple[int, ...]:
        """The shape of one observation as the outermost wrapper gives it, if the core has that space."""
        outermost = self.wrappers[0] if self.wrappers else None
        if outermost is None or hasattr(outermost, "possible_agents"):
            return tuple(core_space.shape)
        is_vector = is_a(outermost, "VectorEnv")
        return tuple((outermost.single_observation_space if is_vector else outermost.observation_space).shape)

    def transforms(self) -> list[Transform]:
        """Copies of what the wrappers do, in the order in which an observation meets them."""
        return [effect(wrapper) for wrapper in reversed(self.wrappers) if (effect := _effect(wrapper))]

    def undo(self, observations: Floats32) -> Floats32:
        """The core's observations, from the flat ones [copy, entry] that the environment just returned."""
        for wrapper in self.wrappers:
            effect = _effect(wrapper)
            if effect is FrameStack:
                inner = wrapper.venv if is_a(wrapper, "VecFrameStack") else wrapper.env
                observations = observations[:, -gymnasium.spaces.flatdim(inner.observation_space) :]
            elif effect is Normalization:
                # Clipping cannot be undone, but the wrapper keeps what it was given.
                original = wrapper.get_original_obs()
                if not np.array_equal(wrapper.normalize_obs(original).ravel(), observations.ravel()):
                    raise InputError("these are not the latest observations of the given VecNormalize")
                observations = original.reshape(len(observations), -1)
        return observations


def _layers(env: Any) -> Iterator[Any]:
    """Each wrapper from the outside in, and then the core. In a list of copies, the first stands for all."""
    if is_a(env, "DummyVecEnv") or is_a(env, "SyncVectorEnv"):
        yield from _layers(env.envs[0])
        return
    yield env
    if any(is_a(env, kind) for kind in ("Wrapper", "VectorWrapper", "BaseWrapper", "BaseParallelWrapper")):
        yield from _layers(env.env)
    elif is_a(env, "VecEnvWrapper") and is_a(env.venv, "VecEnv"):  # SuperSuit's wraps something else.
        yield from _layers(env.venv)


def _effect(wrapper: Any) -> Callable[[Any], Transform] | None:
    """What copies a wrapper's effect on observations, or `None` if it has none. Raises if it is not known."""
    names = _steps_as(type(wrapper))
    if names.intersection(_NORMALIZING):
        return Normalization if "VecNormalize" not in names or wrapper.norm_obs else None
    if names.intersection(_STACKING) and (
        "VecFrameStack" not in names or len(wrapper.observation_space.shape) == 1
    ):
        return FrameStack
    if names.intersection(_HARMLESS) or type(wrapper).__module__.startswith(("ce_envs.", "pettingzoo.")):
        return None
    raise InputError(
        f"the wrapper {type(wrapper).__name__} may change observations or actions, and only normalising and "
        "frame stacking can be followed; if it changes neither, pass as env an environment without it"
    )


def _steps_as(kind: type) -> set[str]:
    """The names of the libraries' classes that `kind` is, or extends without changing how they step."""
    return {
        base.__name__
        for base in filter(is_from_a_library, kind.__mro__)
        if all(
            getattr(kind, method) is getattr(base, method) for method in _STEPPING if hasattr(base, method)
        )
    }
