"""`tournament`: every agent against every agent, in both seats."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ce_envs.agents.protocol import AgentLike
from ce_envs.errors import InputError
from ce_envs.progress import notify
from ce_envs.runs.isolation import TIME_LIMIT
from ce_envs.studies.cross_play import Tournament
from ce_envs.studies.design import Design, check_size
from ce_envs.studies.entries import AgentEntry, LineupEntry, Names, agent_entries, game_entries
from ce_envs.studies.grid import Grid
from ce_envs.studies.sweeps import Games


def tournament(
    agents: Sequence[AgentLike] | Mapping[str, AgentLike],
    games: Games,
    rounds: int = 1000,
    seeds: int | Iterable[int] = 10,
    *,
    grid: Mapping[str, Iterable[Any]] | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Any = None,
    time_limit: float = TIME_LIMIT,
    **options: Any,
) -> Tournament:
    """Play each agent against each, itself too, in both seats of two-player games and with every seed.

    Args:
        agents: A list of agents, or a dictionary from names to agents.
        grid: Lists of values for options of the agents, each combination of which enters as an agent of its
            own; or for parameters of the games.

    The other arguments are those of `sweep`.
    """
    given, entries = agent_entries(agents), game_entries(games)
    for entry in entries:
        if (players := max((each.num_players for each in entry.examples), key=lambda count: count != 2)) != 2:
            raise InputError(
                f"a tournament needs games of 2 players, and {entry.name} has {players}: use sweep"
            )
    whole_grid = Grid(grid, entries, given)
    if varied := list(whole_grid.values["play"]):
        raise InputError(
            f"a tournament has one value of {varied[0]!r}: give it as an argument, not in the grid"
        )
    check_size(whole_grid.count(entries, [LineupEntry((agent,)) for agent in given]))
    entrants = _entrants(given, whole_grid)
    whole_grid.values["agent"].clear()
    check_size(len(entrants) ** 2)
    pairs = [LineupEntry(pair) for pair in itertools.product(entrants, repeat=2)]
    design = Design("tournament", entries, pairs, rounds, seeds, whole_grid, options)
    result = Tournament(
        design.run(
            out, resume, workers=workers, scheduler=scheduler, executor=executor, time_limit=time_limit
        )
    )
    if result.left_out:
        notify(f"Left out of the standings, the ratings and the game: {', '.join(result.left_out)}.")
    return result


def _entrants(agents: Sequence[AgentEntry], grid: Grid) -> list[AgentEntry]:
    """Each agent at each of its points of the grid, under a name that no other has."""
    names = Names()
    varied = (lineup.agents[0] for agent in agents for lineup, _ in grid.lineups(LineupEntry((agent,))))
    return [AgentEntry(name := names.claim(agent.label), name, agent.factory) for agent in varied]
