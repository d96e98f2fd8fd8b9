"""Saved models and saved `VecNormalize` statistics. Both are pickles, so loading one can run code."""

import os
import pickle
import pkgutil
from pathlib import Path
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize

from ce_envs.errors import InputError
from ce_envs.sb3.networks import seeded_torch

# A file names its policy's class, but not its algorithm. Where several algorithms share a policy, a
# setting that only one of them saves tells them apart. The first row that fits is taken.
_ALGORITHMS = (
    ("RecurrentActorCriticPolicy", None, "sb3_contrib:RecurrentPPO"),
    ("MaskableActorCriticPolicy", None, "sb3_contrib:MaskablePPO"),
    ("ActorCriticPolicy", "cg_max_steps", "sb3_contrib:TRPO"),
    ("ActorCriticPolicy", "clip_range", "stable_baselines3:PPO"),
    ("ActorCriticPolicy", None, "stable_baselines3:A2C"),
    ("DQNPolicy", None, "stable_baselines3:DQN"),
    ("QRDQNPolicy", None, "sb3_contrib:QRDQN"),
    ("SACPolicy", None, "stable_baselines3:SAC"),
    ("TD3Policy", None, "stable_baselines3:TD3"),  # Also DDPG, which is TD3 with fixed settings.
    ("TQCPolicy", None, "sb3_contrib:TQC"),
    ("CrossQPolicy", None, "sb3_contrib:CrossQ"),
    ("ARSPolicy", None, "sb3_contrib:ARS"),
)


def load_model(path: str | os.PathLike[str], algorithm: type[BaseAlgorithm] | None) -> BaseAlgorithm:
    """The model saved at `path`, loaded by `algorithm` or else by the one that saved it."""
    name = os.fspath(path)
    try:
        saved, _, _ = load_from_zip_file(name, device="cpu")
    except FileNotFoundError:
        raise InputError(f"there is no saved model {name}") from None
    except ValueError as error:
        raise InputError(f"{name} is not a saved model: {error}") from error
    if not saved or "policy_class" not in saved:
        raise InputError(f"{name} does not hold a whole model: write it with model.save")
    algorithm = algorithm or _algorithm_of(saved, name)
    # Loading draws gSDE's noise, and with the saved seed it would reseed the caller's global generators.
    with seeded_torch(saved.get("seed") or 0):
        try:
            return algorithm.load(name, device="cpu", custom_objects={"seed": None})
        except (TypeError, ValueError, AttributeError, AssertionError) as error:
            raise InputError(
                f"{algorithm.__name__} cannot load {name}, whose policy is a "
                f"{saved['policy_class'].__name__}: {error}"
            ) from error


def _algorithm_of(saved: dict[str, Any], name: str) -> Any:
    policy_bases = [base.__name__ for base in saved["policy_class"].__mro__]
    for policy, setting, algorithm in _ALGORITHMS:
        if policy in policy_bases and (setting is None or setting in saved):
            return pkgutil.resolve_name(algorithm)
    raise InputError(f"no known algorithm has a {policy_bases[0]}: pass the algorithm= that loads {name}")


def load_vec_normalize(source: VecNormalize | str | os.PathLike[str]) -> VecNormalize:
    """`source` itself, or the wrapper that `VecNormalize.save` wrote there, without an environment."""
    if isinstance(source, VecNormalize):
        return source
    try:
        loaded = pickle.loads(Path(source).read_bytes())
    except (pickle.UnpicklingError, EOFError):
        loaded = None
    if not isinstance(loaded, VecNormalize):
        raise InputError(f"{source} was not written by VecNormalize.save")
    return loaded
