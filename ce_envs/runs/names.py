"""An agent's name and options, as results show them."""

import functools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ce_envs.agents.protocol import AgentFactory
from ce_envs.agents.registry import AgentSpec
from ce_envs.games import format_spec

_LONGEST_DESCRIPTION = 200


def label_of(factory: AgentFactory) -> str:
    """Its name, with the options that it was given."""
    if isinstance(factory, AgentSpec):
        return with_options(factory.name, factory.options)
    if isinstance(factory, functools.partial):
        return with_options(_name(factory.func), factory.keywords)
    return _name(factory)


def options_of(factory: AgentFactory, feedback: str) -> dict[str, Any]:
    """The options that it was given, over those that were tuned for that feedback level."""
    if isinstance(factory, AgentSpec):
        return factory.settings(feedback)
    return factory.keywords if isinstance(factory, functools.partial) else {}


def _name(factory: object) -> str:
    return str(getattr(factory, "__name__", type(factory).__name__))


def with_options(name: str, options: Mapping[str, Any]) -> str:
    """`name:key=value,...`, for options of any type."""
    shown = {key: as_json(value) for key, value in options.items()}
    return format_spec(
        name, {key: value[1:-1] if is_description(value) else value for key, value in shown.items()}
    )


def as_json(value: Any) -> Any:
    """An option as plain data, or else a description that is the same in every process."""
    if isinstance(value, np.generic | np.ndarray) and value.size <= _LONGEST_DESCRIPTION:
        value = value.tolist()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) in (list, tuple):
        return [as_json(item) for item in value]
    if type(value) is dict and all(type(key) is str for key in value):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        text = "{" + ", ".join(sorted(map(repr, value))) + "}"
    elif isinstance(value, type) or hasattr(type(value), "__code__"):
        text = value.__name__
    else:
        text = str(value)
    text = " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", text).split())
    return f"<{text[:_LONGEST_DESCRIPTION]}>"


def is_description(value: Any) -> bool:
    """Whether a stored option only describes its value."""
    return isinstance(value, str) and value.startswith("<") and value.endswith(">")
