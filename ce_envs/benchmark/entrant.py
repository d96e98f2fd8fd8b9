"""An agent as the benchmark knows it: a factory, with a name and options for its records."""

from dataclasses import dataclass
from typing import Any

from ce_envs.agents.pretraining import Pretraining
from ce_envs.agents.protocol import AgentFactory, AgentLike
from ce_envs.agents.registry import AgentSpec, as_factory
from ce_envs.benchmark.division import factory_pretraining
from ce_envs.runs.identity import built_in_digest, library_identity, short_digest
from ce_envs.runs.names import as_json, label_of, options_of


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
        if isinstance(factory, AgentSpec):
            factory.check(track)
        if name is None:
            name = agent if isinstance(agent, str) else label_of(factory)
        options = as_json(options_of(factory, track))
        return cls(str(name), options, factory, factory_pretraining(factory, track))

    @property
    def fingerprint(self) -> str | None:
        """For a built-in agent, a digest of all that decides how it plays. A user's agent has none."""
        known = built_in_digest([self.factory])
        return known and short_digest(known, library_identity())
