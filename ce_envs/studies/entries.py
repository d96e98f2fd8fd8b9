"""The games, agents and seeds of a study, from whatever the user gave, each under a name of its own."""

import numbers
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ce_envs.agents.protocol import AgentFactory
from ce_envs.agents.registry import as_factory, list_agents
from ce_envs.errors import InputError, check_integer
from ce_envs.games import Game, list_games
from ce_envs.games.changing import Playable, as_playables
from ce_envs.games.random_games import Family, RandomGames
from ce_envs.runs.code_digest import wrapped_by
from ce_envs.runs.names import label_of

MAX_MATCHES, MAX_ROWS = 500_000, 1_000_000
"""The most in one study, whose rows and curves then take about 3 GB."""
_MOST_SPELLED_OUT = 8


class Names:
    """Hands out names, and adds a number to one that something else has."""

    def __init__(self) -> None:
        self._owners: dict[str, Hashable] = {}

    def claim(self, wanted: str, owner: Hashable = None) -> str:
        """A free name, or the one that this `owner` got before."""
        name, owner, number = wanted, object() if owner is None else owner, 1
        while self._owners.setdefault(name, owner) != owner:
            number += 1
            name = f"{wanted} ({number})"
        return name


class GameEntry:
    """One of a study's games, or a way to draw one for each seed.

    Attributes:
        given: The game as the user gave it.
        examples: Games with the numbers of players that it has.
    """

    def __init__(self, game: Any, name: str | None = None) -> None:
        self.given, self._drawn = game, dict[int, Playable]()
        if isinstance(game, RandomGames):
            self.examples, own_name = game.examples, "random games"
        else:
            family = Family(game)
            self.examples, own_name = [family.example], family.example.name or "game"
            self._sent = family.example if family.draw(0) is family.example else game
        self.name = (game if isinstance(game, str) else own_name) if name is None else name

    def for_seed(self, seed: int) -> Any:
        """The game of that seed's matches. A family stays a name, and is drawn where they are played."""
        if not isinstance(self.given, RandomGames):
            return self._sent
        if seed not in self._drawn:
            self._drawn[seed] = self.given.draw(seed)
        return self._drawn[seed]


class AgentEntry(NamedTuple):
    """An agent of a study.

    Attributes:
        name: What the user called it.
        label: That name, with any options that a grid has added.
    """

    name: str
    label: str
    factory: AgentFactory


class LineupEntry(NamedTuple):
    """An agent for each seat or one for all, and the user's name for them, if there is one."""

    agents: tuple[AgentEntry, ...]
    name: str | None = None

    @property
    def label(self) -> str:
        """Its name, or else who plays whom. In a crowd, equal agents are counted."""
        labels = [agent.label for agent in self.agents]
        if len({agent.name for agent in self.agents}) == 1:
            labels = labels[:1]
        elif len(labels) > _MOST_SPELLED_OUT:
            labels = [
                f"{count} x {label}" if count > 1 else label for label, count in Counter(labels).items()
            ]
        return self.name or " vs ".join(labels)


def game_entries(games: Any) -> list[GameEntry]:
    """From one game, a list of games, or a dictionary from names to games."""
    if isinstance(games, list | tuple | np.ndarray) and len(games) and all(map(_is_table, games)):
        games = as_playables(games, None)  # One game's payoffs are a list too.
    return [GameEntry(game, name) for name, game in _named("game", games)]


def _is_table(entry: object) -> bool:
    return isinstance(entry, list | tuple | np.ndarray | numbers.Number)


def agent_entries(agents: Any) -> list[AgentEntry]:
    """From a list of agents, or a dictionary from names to agents."""
    return [_agent_entry(agent, name) for name, agent in _named("agent", agents)]


def _agent_entry(agent: Any, name: str | None = None, names: Names | None = None) -> AgentEntry:
    if isinstance(agent, str) and agent in list_games() and agent not in list_agents():
        raise InputError(f"{agent!r} is a game: sweep takes its games first, and tournament its agents")
    factory = as_factory(agent)
    if name is None:
        name = agent if isinstance(agent, str) else label_of(factory)
    if names is not None:
        name = names.claim(name, _identity(factory))
    return AgentEntry(name, name, factory)


def lineup_entries(lineups: Any) -> list[LineupEntry]:
    """From a list of line-ups or a dictionary from names to them. A line-up is an agent, or a list."""
    names, entries = Names(), []
    for name, lineup in _named("line-up", lineups):
        if not isinstance(lineup, list | tuple):
            entries.append(LineupEntry((_agent_entry(lineup, name, names),)))
        elif lineup:
            entries.append(LineupEntry(tuple(_agent_entry(agent, None, names) for agent in lineup), name))
        else:
            raise InputError("a line-up needs at least one agent")
    return entries


def _identity(value: Any) -> Hashable:
    """Equal for two factories that are made of the same objects and equal plain values."""
    if value is None or isinstance(value, str | numbers.Number):
        return value
    parts = list(value.items()) if isinstance(value, dict) else wrapped_by(value) or value
    return tuple(map(_identity, parts)) if isinstance(parts, list | tuple) else id(value)


def _named(kind: str, given: Any) -> list[tuple[str | None, Any]]:
    named: list[tuple[str | None, Any]]
    if isinstance(given, Mapping):
        named = [(str(name), each) for name, each in given.items()]
    elif isinstance(given, set | frozenset):
        raise InputError(f"give the {kind}s as a list, since a set has no order")
    elif isinstance(given, Iterable) and not isinstance(given, str | Game):
        named = [(None, each) for each in given]
    else:
        named = [(None, given)]
    if not named:
        raise InputError(f"a study needs at least one {kind}")
    return named


def seed_list(seeds: int | Iterable[int]) -> Sequence[int]:
    """The seeds, from their number or from themselves."""
    if not isinstance(seeds, Iterable) or isinstance(seeds, str):
        return range(check_integer("the number of seeds", seeds, 1, MAX_MATCHES))
    listed = [check_integer("a seed", seed) for _, seed in zip(range(MAX_MATCHES + 1), seeds, strict=False)]
    if not listed or len(set(listed)) < len(listed):
        raise InputError("seeds must be their number, or a list in which none is repeated")
    return listed
