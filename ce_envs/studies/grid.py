"""`Grid`: lists of values for some options, of which every combination is played."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ce_envs.agents.registry import AgentSpec
from ce_envs.errors import InputError, unknown
from ce_envs.games import format_spec, game_info, parse_spec
from ce_envs.runs.match import is_catalogue_name
from ce_envs.runs.names import with_options
from ce_envs.studies.entries import AgentEntry, GameEntry, LineupEntry

PLAY_OPTIONS = ("feedback", "history", "signal", "noise", "continuation", "coin_rewards", "horizon")
"""The options of `play` that a study passes on."""

Point = dict[str, Any]
"""A value for each of some options."""


class Grid:
    """Each option belongs to the agents, to the games or to `play`.

    An agent or a game gets the options that it takes and does not set itself. What gets none is played once.

    Attributes:
        values: For each of `"agent"`, `"game"` and `"play"`, its options and their values.
        size: How many combinations there are.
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
        self.size = math.prod(len(values) for own in self.values.values() for values in own.values())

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
            raise InputError(
                f"the grid has an {unknown('option', key, sorted(set().union(*known.values())))}"
            )
        if owners == ["agent"] and not taken:
            raise InputError(f"the grid's {option!r} would change nothing: each agent that has it sets it")
        return owners[0] if owners else "agent", option

    def _takes(self, agent: AgentEntry, option: str) -> bool:
        """An agent that accepts any keyword gets only those that no other agent names."""
        spec = _spec(agent)
        own = agent.factory.keywords if isinstance(agent.factory, partial) else spec.options
        named = spec.resolve()[1]
        return option not in own and (
            option not in self._named_by_agents if named is None else option in named
        )

    def points(self, owner: str, among: Iterable[str] | None = None) -> list[Point]:
        """Every combination of an owner's options, or of some of them."""
        wanted = set(self.values[owner] if among is None else among)
        own = {option: values for option, values in self.values[owner].items() if option in wanted}
        return [dict(zip(own, values, strict=True)) for values in itertools.product(*own.values())]

    def games(self, game: GameEntry) -> Iterator[tuple[GameEntry, Point]]:
        """The game with each combination of the parameters that it takes."""
        for point in self.points("game", _parameters(game)):
            if point:
                name, given = parse_spec(game.given)
                yield (
                    GameEntry(format_spec(name, given | point), self._label(game.name, "game", point)),
                    point,
                )
            else:
                yield game, point

    def lineups(self, lineup: LineupEntry) -> Iterator[tuple[LineupEntry, Point]]:
        """The line-up with each combination of the options that its agents take. They get equal values."""
        if not self.values["agent"]:
            yield lineup, {}
            return
        taken = [
            [name for name in self.values["agent"] if self._takes(agent, name)] for agent in lineup.agents
        ]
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
        shown = {option: _shortest(value, self.values[owner][option]) for option, value in point.items()}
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
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable) or not (listed := list(values)):
        raise InputError(f"the grid needs a list of values for {option!r}, got {values!r}")
    return [value.item() if isinstance(value, np.generic) else value for value in listed]


def _shortest(value: Any, among: list[Any]) -> Any:
    """A float with four digits, unless that makes it look like another of the option's values."""
    if not isinstance(value, float):
        return value
    short = f"{value:.4g}"
    alike = any(isinstance(other, float) and other != value and f"{other:.4g}" == short for other in among)
    return value if alike else float(short)
