"""The commands that score agents on a suite, rank them, and check stored results."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import ce_envs
from ce_envs.cli.options import Agents, Json, Scheduler, TimeLimit, Workers, check_outputs, write_files
from ce_envs.errors import CeEnvsError
from ce_envs.progress import notices_to
from ce_envs.text import printable

SuiteName = Annotated[
    str, typer.Option(help="quick, standard, tune, long, text, crowd, or module:attribute.")
]
Track = Annotated[str, typer.Option(help="full, actions or bandit.")]
Draw = Annotated[
    int | None, typer.Option(help="A seed that draws the suite anew; by default, the public one.")
]
Published = Annotated[bool, typer.Option(help="Include the published baselines.")]
Html = Annotated[Path | None, typer.Option(help="Write the leaderboard page here.")]
Saves = Annotated[
    list[Path] | None, typer.Option(help="Write .csv, .md, .tex, .json, or a .pdf, .png or .svg figure.")
]
Shown = Annotated[
    list[str] | None,
    typer.Option(help="A row to show: all, a name, or a pattern such as 'bm_*'. Give one for each."),
]
TableName = Annotated[
    str | None,
    typer.Option(help="The table to print and save: scores, classes, self_play, growth or reactive."),
]
Panels = Annotated[
    list[str] | None,
    typer.Option(help="A panel of the figure: scores, returns, curves, or a class. Give one for each."),
]


def evaluate(
    agents: Agents,
    suite: SuiteName = "quick",
    track: Track = "full",
    draw: Draw = None,
    name: Annotated[
        list[str] | None, typer.Option(help="What the leaderboard calls the agent. Give one for each.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for results.")] = Path("results"),
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep your agent's stored runs, if a few of them repeat.")
    ] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = 600,
    published: Published = True,
    html: Html = None,
    save: Saves = None,
    show: Shown = None,
) -> None:
    """Score agents on a suite, and rank them beside the published baselines."""
    _check_exports(html, save)
    with notices_to(sys.stdout):
        results = ce_envs.evaluate_all(
            agents,
            ce_envs.get_suite(suite, draw),
            track,
            out,
            names=name,
            resume=resume,
            workers=workers,
            scheduler=scheduler,
            time_limit=time_limit,
        )
    published &= draw is None  # The published rows met other games.
    show = show and [*show, *(entry.agent for entry in results)]
    board = ce_envs.leaderboard(*results, published=published, suite=results[0].suite, track=track, show=show)
    print(board.to_text(brief=True))
    incomplete = {entry: agent for entry, agent in zip(results, agents, strict=True) if not entry.complete}
    for entry, agent in incomplete.items():
        if traceback := entry.failures[0].get("traceback"):
            print("", *map(printable, [f"{entry.agent} failed:", *traceback.splitlines()]), sep="\n")
        failed = entry.failures[0]
        again = [agent, failed["scenario"], "--seed", str(failed["seed"]), "--suite", suite, "--track", track]
        again += [] if draw is None else ["--draw", str(draw)]
        print(printable(f"To play that run in one process: ce-envs replay {shlex.join(again)}"))
    write_files([html, *(save or [])], board.save)
    if incomplete:
        raise CeEnvsError("; ".join(map(repr, incomplete)))


def leaderboard(
    folders: Annotated[list[Path] | None, typer.Argument(help="Folders of your own results.")] = None,
    suite: Annotated[str | None, typer.Option(help="Show only this suite.")] = None,
    track: Annotated[str | None, typer.Option(help="Show only this track.")] = None,
    published: Published = True,
    details: Annotated[bool, typer.Option("--details", help="Also print the tables by class.")] = False,
    html: Html = None,
    save: Saves = None,
    show: Shown = None,
    table: TableName = None,
    panel: Panels = None,
    as_json: Json = False,
) -> None:
    """Rank stored results beside the published baselines."""
    _check_exports(html, save)
    board = ce_envs.leaderboard(*folders or [], published=published, suite=suite, track=track, show=show)
    print(board.to_json().rstrip() if as_json else board.to_text(not details, table))
    write_files([html, *(save or [])], lambda path: board.save(path, table, panel))


def verify(
    results: Annotated[Path, typer.Argument(help="A file or folder with one entry's results.")],
    agent: Annotated[
        str | None, typer.Option(help="The agent, unless it is built in. It gets the stored options.")
    ] = None,
    suite: Annotated[str | None, typer.Option(help="The suite, if it is not a built-in one.")] = None,
    runs: Annotated[int, typer.Option(help="How many runs to repeat.")] = 5,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Instead, play the whole suite on a new draw, and compare scores.")
    ] = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = 600,
) -> None:
    """Repeat a random sample of stored runs, and compare. This runs the agent's code."""
    from ce_envs.benchmark.audit import audit, audit_fresh

    where: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "time_limit": time_limit}
    differences = []
    for entry in ce_envs.load_results(results):
        if fresh:
            again, objection = audit_fresh(entry, agent, suite, **where)
            found, verdict = ([objection], "NOT CONSISTENT") if objection else ([], "consistent")
            print(f"stored: {entry}\nfresh, on the draw {again.header['draw']}: {again}\n{verdict}")
        else:
            found = audit(entry, agent, suite, runs, **where)
            print(f"{entry}: {'DIFFERS' if found else 'reproduced'}")
        differences += found
    if differences:
        raise CeEnvsError("; ".join(differences))


def replay(
    agent: Annotated[str, typer.Argument(help="The agent, as it was given to evaluate.")],
    scenario: Annotated[str, typer.Argument(help="The scenario of the run's record.")],
    seed: Annotated[int, typer.Option(help="The seed of the run's record.")] = 0,
    suite: SuiteName = "quick",
    track: Track = "full",
    draw: Draw = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the strategies and the regret here.")] = None,
    as_json: Json = False,
) -> None:
    """Play one run of a suite in this process, where breakpoint() and debuggers work."""
    check_outputs(plot)
    whole = ce_envs.get_suite(suite, draw)
    report = ce_envs.replay(agent, whole, scenario, seed, track)
    seats = whole.scenario(scenario).agent_seats
    if as_json:
        run = {"agent": agent, "scenario": scenario, "seed": seed, "agent_seats": seats}
        print(json.dumps({**run, **report.to_dict()}))
    else:
        players = ", ".join(report.game.players[seat] for seat in seats)
        print(printable(f"{agent} as {players} in {scenario}, seed {seed}"), report.table(), sep="\n")
    if plot:
        ce_envs.plots.save(ce_envs.plots.trace(report, seats[0]), plot)


def _check_exports(html: Path | None, others: list[Path] | None) -> None:
    from ce_envs.benchmark.leaderboard.board import FILE_TYPES

    check_outputs(html, *others or [], types=FILE_TYPES)
