"""`sweep`: every line-up in every game, for each seed and each point of a grid."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from ce_envs.agents.protocol import AgentLike
from ce_envs.games.changing import PlayableLike
from ce_envs.games.random_games import RandomGames
from ce_envs.runs.isolation import TIME_LIMIT
from ce_envs.studies.design import Design
from ce_envs.studies.entries import game_entries, lineup_entries
from ce_envs.studies.grid import Grid
from ce_envs.studies.results import Sweep

_Game: TypeAlias = PlayableLike | RandomGames
Games: TypeAlias = _Game | Sequence[_Game] | Mapping[str, _Game]
_Lineup: TypeAlias = AgentLike | Sequence[AgentLike]


def sweep(
    games: Games,
    agents: AgentLike | Sequence[_Lineup] | Mapping[str, _Lineup],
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
) -> Sweep:
    """Play every line-up in every game with every seed. Each match gives the numbers that `play` gives.

    Args:
        games: A game, a list, or a dictionary from names to games. A random family that is named without a
            `seed` is drawn anew for each seed, and so are `RandomGames`.
        agents: A list of line-ups, or a dictionary from names to them. A line-up is one agent for all
            seats, or a list with one for each.
        rounds: How many rounds each match has.
        seeds: How many seeds, counted from 0; or the seeds themselves.
        grid: Lists of values for options of the agents, of the games or of `play`, such as
            `{"eta": [0.1, 0.3]}`. Every combination is played.
        out: A folder that keeps each match as it finishes, and at the end the whole result. Matches of
            built-in agents that are there already are not played again.
        resume: Keep your own agents' matches in `out` too, if a few of them repeat.
        workers: How many cores to use; by default, all.
        scheduler: The address of a Dask scheduler to use instead.
        executor: Anything with the `submit` of `concurrent.futures`, to use instead.
        time_limit: The seconds after which a match counts as failed.
        options: `play`'s `feedback`, `history`, `signal`, `noise`, `continuation`, `coin_rewards` and
            `horizon`. `normalized=True` maps each player's payoffs to [0, 1], and `ce_distance=True` solves
            a linear program for each match, for that measure.
    """
    lineups, entries = lineup_entries(agents), game_entries(games)
    whole_grid = Grid(grid, entries, [agent for lineup in lineups for agent in lineup.agents])
    design = Design("sweep", entries, lineups, rounds, seeds, whole_grid, options)
    return design.run(
        out, resume, workers=workers, scheduler=scheduler, executor=executor, time_limit=time_limit
    )
