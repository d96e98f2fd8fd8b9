"""An agent as the benchmark knows it: a factory, with a name and options for its records."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ce_envs.agents.pretraining import Pretraining
from ce_envs.agents.protocol import AgentFactory, AgentLike
from ce_envs.agents.registry import AgentSpec, as_factory
from ce_envs.benchmark.division import factory_pretraining
from ce_envs.games import format_spec
from ce_envs.runs.identity import built_in_digest, library_identity, short_digest

_LONGEST_DESCRIPTION = 200


@dataclass(frozen=True)
class Entrant:
    """An agent on one track.

    Attributes:
        name: What the leaderboard calls it.
        options: Its options as JSON. One that JSON cannot hold is described in angle brackets.
        factory: What makes it.
        pretraining: What its factory says that it trained on, if anything.
    """

    name: str
    options: dict[str, Any]
    factory: AgentFactory
    pretraining: Pretraining | None

    @classmethod
    def of(cls, agent: AgentLike, track: str, name: str | None = None) -> "Entrant":
        """The entrant for anything that `evaluate` accepts as an agent."""
        factory = as_factory(agent)
        options: Mapping[str, Any]
        if isinstance(factory, AgentSpec):
            factory.check(track)
            label, options = _label(factory.name, factory.options), factory.settings(track)
        elif isinstance(factory, functools.partial):
            label, options = _label(_name(factory.func), factory.keywords), factory.keywords
        else:
            label, options = _name(factory), {}
        if name is None:
            name = agent if isinstance(agent, str) else label
        return cls(str(name), as_json(options), factory, factory_pretraining(factory, track))

    @property
    def fingerprint(self) -> str | None:
        """For a built-in agent, a digest of all that decides how it plays. A user's agent has none."""
        known = built_in_digest([self.factory])
        return known and short_digest(known, library_identity())


def _name(factory: object) -> str:
    return str(getattr(factory, "__name__", type(factory).__name__))


def _label(name: str, options: Mapping[str, Any]) -> str:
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
