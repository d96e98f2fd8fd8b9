"""Telling that something given as an agent is a trained model, without importing its library."""

import importlib
import os
import re
from typing import Any

from ce_envs.agents.protocol import AgentFactory, is_live
from ce_envs.errors import InputError, check_choice
from ce_envs.games import parse_spec

# A path, with any options after it. It does not start as `name:key=` and `module:attribute` do.
_SAVED_MODEL = re.compile(r"(?!\s*[\w.]+(?<!\.zip):[^\\/])(.+?\.zip)(:\s*\w+\s*=.*)?", re.IGNORECASE)
_OPTIONS = ("deterministic", "feedback", "shared", "vec_normalize")


def is_a(value: object, name: str) -> bool:
    """Whether a value's class, or one of its bases, has this name in one of the RL libraries."""
    return any(base.__name__ == name and is_from_a_library(base) for base in type(value).__mro__)


def is_from_a_library(kind: type) -> bool:
    """Whether a class is defined by one of the RL libraries, as opposed to its user."""
    return kind.__module__.partition(".")[0] in ("gymnasium", "pettingzoo", "stable_baselines3", "torch")


def names_saved_model(text: str) -> bool:
    """Whether an agent's name is the path of a saved Stable-Baselines3 model. Loading one can run code."""
    return _SAVED_MODEL.fullmatch(text) is not None


def model_factory(agent: Any) -> AgentFactory | None:
    """The factory for a Stable-Baselines3 model or its path, or `None` if the agent is neither."""
    options: dict[str, Any] = {}
    if isinstance(agent, str) and (saved := _SAVED_MODEL.fullmatch(agent)):
        agent, options = saved[1], parse_spec(saved[2] or "")[1]
        for option in options:
            check_choice("option of a saved model", option, _OPTIONS)
    elif is_a(agent, "Module") and not is_live(agent):
        raise InputError("a PyTorch module is not yet an agent: pass ce_envs.TorchAgent(module, env, output)")
    elif not (isinstance(agent, os.PathLike) or is_a(agent, "BaseAlgorithm")):
        return None
    factory: AgentFactory = importlib.import_module("ce_envs.sb3").ModelAgent(agent, **options)
    return factory
