"""The commands that list agents and play a match."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import ce_envs
from ce_envs.cli.options import Agents, Feedback, GameName, Json, check_outputs, feedback_levels
from ce_envs.progress import progress_bar
from ce_envs.text import plain_table, printable


def agents() -> None:
    """List the agents, and the feedback that each needs."""
    from ce_envs.agents.registry import REGISTRY

    rows = [[name, entry.needs, entry.summary] for name, entry in REGISTRY.items()]
    print(plain_table(["agent", "needs", "what it is"], rows, left=[True] * 3))


def play(
    game: GameName,
    agents: Agents,
    rounds: Annotated[int, typer.Option(help="How many rounds to play.")] = 5000,
    feedback: Feedback = "full",
    seed: int = 0,
    plot: Annotated[Path | None, typer.Option(help="Draw the regrets, and the joint play or loads.")] = None,
    distance: Annotated[
        bool, typer.Option("--distance", help="Find the CE distance even if that takes minutes.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Play one match and report the regrets. A single agent fills every seat."""
    check_outputs(plot)
    levels = feedback_levels(feedback)
    every = max(100, rounds // 1000)
    with progress_bar("playing", rounds, "rounds") as advance:
        report = ce_envs.play(
            game, agents, rounds, levels, seed, callback=lambda _: advance(every), every=every
        )
    if distance or not as_json:  # The regrets come first, before anything that may take long or fail.
        regrets = f"{printable(' against '.join(agents))}\n{report.table()}"
        print(regrets, file=sys.stderr if as_json else sys.stdout, flush=True)
    try:
        if plot:
            ce_envs.plots.save(ce_envs.plots.match(report), plot)
        if distance:
            _ = report.ce_distance  # The report keeps it.
    finally:
        if as_json:
            print(json.dumps({"agents": agents, **report.to_dict()}))
        else:
            found = report.quick_ce_distance()
            missing = "not computed" if distance else "not computed: ask with --distance"
            missing = missing if report.has_joint else "is undefined without a table of the joint play"
            shown = missing if found is None else f"{found:.4g}"
            print(f"CE gap {report.ce_gap:.4g}   CCE gap {report.cce_gap:.4g}   CE distance {shown}")
