"""`Grid`: lists of values for some options, of which every combination is played."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ce_envs.agents.registry import AgentSpec
from ce_envs.errors import InputError, unknown
from ce_envs.games import format_spec, game_info, parse_spec
from ce_envs.games.random_games import is_catalogue_name
from ce_envs.runs.names import with_options
from ce_envs.studies.entries import MAX_MATCHES, AgentEntry, GameEntry, LineupEntry

PLAY_OPTIONS = ("feedback", "history", "signal", "noise", "continuation", "coin_rewards", "horizon")
"""The options of `play` that a study passes on."""

Point = dict[str, Any]
"""A value for each of some options."""


class Grid:
    """Each option belongs to the agents, to the games or to `play`.

    An agent or a game gets the options that it takes and does not set itself. What gets none is played once.

    Attributes:
        values: For each of `"agent"`, `"game"` and `"play"`, its options and their values.
    """

    def __init__(
        self,
        grid: Mapping[str, Iterable[Any]] | None,
        games: Sequence[GameEntry],
        agents: Sequence[AgentEntry],
    ) -> None:
        self.values: dict[str, dict[str, list[Any]]] = {"agent": {}, "game": {}, "play": {}}
        if not isinstance(grid, Mapping | None):
            raise InputError(f"grid must be a dictionary such as {{'eta': [0.1, 0.3]}}, got {grid!r}")
        self._named_by_agents = {
            option for agent in agents if grid for option in _spec(agent).resolve()[1] or ()
        }
        for key, values in (grid or {}).items():
            owner, option = self._owner(str(key), games, agents)
            self.values[owner][option] = _listed(option, values)
        self._crowded = {
            (owner, option): _crowded(values)
            for owner, own in self.values.items()
            for option, values in own.items()
        }

    def _owner(self, key: str, games: Sequence[GameEntry], agents: Sequence[AgentEntry]) -> tuple[str, str]:
        stated, _, option = key.rpartition(".")
        known = {
            "agent": self._named_by_agents,
            "game": {name for game in games for name in _parameters(game)},
            "play": {"rounds", *PLAY_OPTIONS},
        }
        owners = [owner for owner in known if option in known[owner] and stated in ("", owner)]
        if len(owners) > 1:
            choices = " or ".join(repr(f"{owner}.{option}") for owner in owners)
            raise InputError(f"the grid's {option!r} could mean several things: write {choices}")
        taken = any(self._takes(agent, option) for agent in agents)
        if not owners and not (taken and stated in ("", "agent")):
            every = sorted(set().union(*known.values()))
            raise InputError(f"the grid has an {unknown('option', key, every)}")
        if owners == ["agent"] and not taken:
            raise InputError(f"the grid's {option!r} would change nothing: each agent that has it sets it")
        return owners[0] if owners else "agent", option

    def _takes(self, agent: AgentEntry, option: str) -> bool:
        """An agent that accepts any keyword gets only those that no other agent names."""
        spec = _spec(agent)
        own = agent.factory.keywords if isinstance(agent.factory, partial) else spec.options
        named = spec.resolve()[1]
        is_for_it = option not in self._named_by_agents if named is None else option in named
        return is_for_it and option not in own

    def _taken(self, lineup: LineupEntry) -> list[list[str]]:
        return [
            [name for name in self.values["agent"] if self._takes(agent, name)] for agent in lineup.agents
        ]

    def _axes(self, owner: str, among: Iterable[str] | None = None) -> dict[str, list[Any]]:
        wanted = set(self.values[owner] if among is None else among)
        return {option: values for option, values in self.values[owner].items() if option in wanted}

    def count(self, games: Sequence[GameEntry], lineups: Sequence[LineupEntry]) -> int:
        """How many settings these come to, without making any."""

        def size(owner: str, among: Iterable[str] | None = None) -> int:
            return math.prod(map(len, self._axes(owner, among).values()))

        of_games = sum(size("game", _parameters(game)) for game in games)
        if not self.values["agent"]:
            return of_games * len(lineups) * size("play")
        return (
            of_games
            * sum(size("agent", itertools.chain(*self._taken(each))) for each in lineups)
            * size("play")
        )

    def points(self, owner: str, among: Iterable[str] | None = None) -> list[Point]:
        """Every combination of an owner's options, or of some of them."""
        axes = self._axes(owner, among)
        return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]

    def games(self, game: GameEntry) -> Iterator[tuple[GameEntry, Point]]:
        """The game with each combination of the parameters that it takes."""
        for point in self.points("game", _parameters(game)):
            if point:
                name, given = parse_spec(game.given)
                label = self._label(game.name, "game", point)
                yield GameEntry(format_spec(name, given | point), label), point
            else:
                yield game, point

    def lineups(self, lineup: LineupEntry) -> Iterator[tuple[LineupEntry, Point]]:
        """The line-up with each combination of the options that its agents take. They get equal values."""
        if not self.values["agent"]:
            yield lineup, {}
            return
        taken = self._taken(lineup)
        for point in self.points("agent", itertools.chain(*taken)):
            agents = (
                self._varied(agent, {option: point[option] for option in own})
                for agent, own in zip(lineup.agents, taken, strict=True)
            )
            yield LineupEntry(tuple(agents), lineup.name and self._label(lineup.name, "agent", point)), point

    def _varied(self, agent: AgentEntry, point: Point) -> AgentEntry:
        if not point:
            return agent
        factory = agent.factory
        varied = factory.with_defaults(point) if isinstance(factory, AgentSpec) else partial(factory, **point)
        return AgentEntry(agent.name, self._label(agent.name, "agent", point), varied)

    def _label(self, name: str, owner: str, point: Point) -> str:
        shown = {option: _shortest(value, self._crowded[owner, option]) for option, value in point.items()}
        added = with_options("", shown)
        return name + (added.replace(":", ",", 1) if "=" in name else added)


def _spec(agent: AgentEntry) -> AgentSpec:
    return agent.factory if isinstance(agent.factory, AgentSpec) else AgentSpec(agent.factory)


def _parameters(game: GameEntry) -> list[str]:
    """Those that a game of the catalogue takes and has not been given."""
    if not is_catalogue_name(game.given):
        return []
    name, given = parse_spec(game.given)
    return [parameter for parameter in game_info(name).parameters if parameter not in given]


def _listed(option: str, values: Any) -> list[Any]:
    is_list = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
    if not (listed := list(itertools.islice(values, MAX_MATCHES + 1)) if is_list else []):
        raise InputError(f"the grid needs a list of values for {option!r}, got {values!r}")
    return [value.item() if isinstance(value, np.generic) else value for value in listed]


def _crowded(values: list[Any]) -> set[str]:
    """The four-digit forms that several of these values share."""
    counts = Counter(f"{value:.4g}" for value in {value for value in values if isinstance(value, float)})
    return {short for short, count in counts.items() if count > 1}


def _shortest(value: Any, crowded: set[str]) -> Any:
    """A float with four digits, unless that makes it look like another of the option's values."""
    return float(short) if isinstance(value, float) and (short := f"{value:.4g}") not in crowded else value
