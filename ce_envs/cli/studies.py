"""The commands that run sweeps and tournaments, and rate agents by a table."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import ce_envs
from ce_envs.cli.options import (
    Agents,
    Feedback,
    Json,
    Scheduler,
    TimeLimit,
    Workers,
    check_outputs,
    feedback_levels,
    write_files,
)
from ce_envs.errors import CeEnvsError, InputError
from ce_envs.files import write_atomically
from ce_envs.text import printable

if TYPE_CHECKING:
    from ce_envs.studies.results import Sweep

Games = Annotated[list[str], typer.Option("--game", help="A catalogue name or a file. Repeat it for more.")]
Rounds = Annotated[int, typer.Option(help="How many rounds each match has.")]
Seeds = Annotated[int, typer.Option(help="How many seeds, counted from 0.")]
Grid = Annotated[
    list[str] | None, typer.Option(help="An option and its values, such as eta=0.1,0.3. Repeat it for more.")
]
Options = Annotated[list[str] | None, typer.Option(help="Another option for all matches, such as noise=0.1.")]
Out = Annotated[Path | None, typer.Option(help="A folder that keeps the matches, to carry on after a stop.")]
Resume = Annotated[
    bool, typer.Option("--resume", help="Keep your agents' stored matches, if a few of them repeat.")
]
Saves = Annotated[list[Path] | None, typer.Option(help="Write the rows as .csv, or everything as .json.")]
Plot = Annotated[Path | None, typer.Option(help="Draw the result here.")]


def sweep(
    lineups: Annotated[
        list[str],
        typer.Argument(help="An agent for all seats, such as omwu; or one for each: 'omwu vs exp3'."),
    ],
    games: Games,
    rounds: Rounds = 1000,
    seeds: Seeds = 10,
    grid: Grid = None,
    feedback: Feedback = "full",
    option: Options = None,
    out: Out = None,
    resume: Resume = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = 600,
    save: Saves = None,
    plot: Plot = None,
    measure: Annotated[str, typer.Option(help="What to draw: a regret, or returns.")] = "swap_regret",
    x: Annotated[str | None, typer.Option(help="Draw against this option, instead of the rounds.")] = None,
    as_json: Json = False,
) -> None:
    """Play every line-up in every game, for each seed and each point of a grid."""
    from ce_envs.studies.results import check_measure

    _check_files(save, plot)
    check_measure(measure, over_time=x is None)
    agents = [re.split(r"\s+vs\.?\s+", lineup.strip(), flags=re.IGNORECASE) for lineup in lineups]
    where: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "time_limit": time_limit}
    settings = _settings(grid, feedback, option) | where
    result = ce_envs.sweep(games, agents, rounds, seeds, out=out, resume=resume, **settings)
    print(json.dumps(list(result)) if as_json else result.table(), flush=True)
    write_files(save or [], result.save)
    write_files([plot], lambda path: ce_envs.plots.save(result.plot(measure, x=x), path))
    _report_failures(result)


def tournament(
    agents: Agents,
    games: Games,
    rounds: Rounds = 1000,
    seeds: Seeds = 10,
    grid: Grid = None,
    feedback: Feedback = "full",
    option: Options = None,
    out: Out = None,
    resume: Resume = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = 600,
    save: Saves = None,
    save_game: Annotated[
        Path | None, typer.Option(help="Write the table as a game, to solve or play.")
    ] = None,
    plot: Plot = None,
    ratings: Annotated[
        bool, typer.Option("--ratings", help="Also print what the command rate does.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Play each agent against each, in both seats of two-player games."""
    from ce_envs.games.formats import SAVED_SUFFIXES

    _check_files(save, plot)
    check_outputs(save_game, types=SAVED_SUFFIXES)
    where: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "time_limit": time_limit}
    settings = _settings(grid, feedback, option) | where
    result = ce_envs.tournament(agents, games, rounds, seeds, out=out, resume=resume, **settings)
    print(json.dumps(list(result)) if as_json else result, flush=True)
    write_files(save or [], result.rows.save)
    write_files([save_game], result.save)
    write_files([plot], lambda path: ce_envs.plots.save(result.plot(), path))
    if ratings:
        print(f"\n{result.ratings()}", file=sys.stderr if as_json else sys.stdout)
    _report_failures(result.rows)


def rate(
    table: Annotated[
        str, typer.Argument(help="A stored tournament, a .csv of results against each other, or any game.")
    ],
    alpha: Annotated[float, typer.Option(help="Alpha-rank's strength of selection.")] = 100.0,
    population: Annotated[int, typer.Option(help="Alpha-rank's population size.")] = 50,
    coarse: Annotated[bool, typer.Option("--coarse", help="Rate by a CCE instead of a CE.")] = False,
    by_seat: Annotated[bool, typer.Option("--by-seat", help="Rate a tournament's two seats apart.")] = False,
    save: Annotated[Path | None, typer.Option(help="Write the ratings as .csv.")] = None,
    as_json: Json = False,
) -> None:
    """Rate agents by alpha-rank, Nash averaging and a correlated equilibrium."""
    from ce_envs.runs.store import as_csv
    from ce_envs.studies.files import holds_study
    from ce_envs.studies.loading import load_tournament

    check_outputs(save, types=[".csv"])
    rated: Any = table
    if holds_study(Path(table)):
        study = load_tournament(table)
        rated = study.by_seat if by_seat else study
    elif by_seat:
        raise InputError("--by-seat needs a tournament that was stored with --out, or saved as .json")
    ratings = ce_envs.rate(rated, alpha, population, coarse)
    print(json.dumps(ratings.to_table()) if as_json else ratings, flush=True)
    write_files([save], lambda path: write_atomically(path, as_csv(ratings.to_table()).encode()))


def _settings(grid: list[str] | None, feedback: str, options: list[str] | None) -> dict[str, Any]:
    """The keywords of a study, from what was typed."""
    from ce_envs.games import parse_spec
    from ce_envs.studies.design import check_options

    values: dict[str, list[Any]] = {}
    for typed in grid or []:
        name, _, listed = (part.strip() for part in typed.partition("="))
        if not listed or "=" in listed or name in values:
            raise InputError(
                f"write each option once, as in --grid eta=0.1,0.3 --grid noise=0,1; got {typed!r}"
            )
        values[name] = [
            parse_spec(f":value={each}")[1]["value"] for each in listed.split(",") if each.strip()
        ]
    given = parse_spec(f":{','.join(options or [])}")[1]
    check_options(given)
    return {"grid": values, "feedback": feedback_levels(feedback), **given}


def _check_files(saves: list[Path] | None, plot: Path | None) -> None:
    from ce_envs.studies.files import FILE_TYPES

    check_outputs(*saves or [], types=FILE_TYPES)
    check_outputs(plot)


def _report_failures(result: "Sweep") -> None:
    if result.failures:
        if traceback := result.failures[0]["traceback"]:
            print(*map(printable, traceback.splitlines()), sep="\n", file=sys.stderr)
        raise CeEnvsError(f"{len(result.failures):,} matches failed: {result.failures[0]['error']}")
