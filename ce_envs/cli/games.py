"""The commands that show and solve games."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

import ce_envs
from ce_envs.cli.options import GameName, Json, check_outputs
from ce_envs.text import plain_table, printable

if TYPE_CHECKING:
    from ce_envs.games import Game


def games(
    game: Annotated[str | None, typer.Argument(help="Show this game's payoffs.")] = None,
    tag: Annotated[str | None, typer.Option(help="List only the games with this tag.")] = None,
) -> None:
    """List the catalogue, or show one game."""
    from ce_envs.games import format_spec, game_info

    if game is not None:
        Console().print(ce_envs.load_game(game))
        return
    table = Table("game", "what it tests", "parameters", box=None, pad_edge=False)
    table.columns[0].min_width = max(map(len, ce_envs.list_games()))
    table.columns[2].overflow = "fold"
    for info in map(game_info, ce_envs.list_games(tag)):
        table.add_row(info.name, info.summary, format_spec("", info.parameters)[1:].replace(",", ", "))
    Console(markup=False).print(table)


def solve(
    game: GameName,
    objective: Annotated[
        str, typer.Option(help="welfare, worst_welfare, egalitarian, entropy or gini.")
    ] = "welfare",
    coarse: Annotated[bool, typer.Option("--coarse", help="Find a coarse correlated equilibrium.")] = False,
    plot: Annotated[Path | None, typer.Option(help="Draw two players' equilibrium payoff sets here.")] = None,
    as_json: Json = False,
) -> None:
    """Print a correlated equilibrium and its payoffs."""
    from ce_envs.games import CompactGame, CountDistribution

    check_outputs(plot)
    loaded = ce_envs.load_game(game)
    joint = ce_envs.correlated_equilibrium(loaded, objective, coarse)
    payoffs = ce_envs.expected_payoffs(loaded, joint).tolist()
    by_counts = isinstance(loaded, CompactGame) and loaded.is_anonymous
    if by_counts and not isinstance(joint, CountDistribution):
        joint = CountDistribution.of_joint(joint)
    if as_json:
        setting = {"game": loaded.name, "objective": objective, "coarse": coarse, "players": loaded.players}
        found = vars(joint) if by_counts else {"joint": joint}
        listed = {key: array.tolist() for key, array in found.items()}
        print(json.dumps({**setting, **listed, "payoffs": payoffs, "welfare": sum(payoffs)}))
    else:
        print(printable(f"{loaded.name}: {'coarse ' * coarse}correlated equilibrium, objective {objective}"))
        print(_counts_table(loaded, joint) if by_counts else _profiles_table(loaded, joint))
        earned = f"{payoffs[0]:.6g} each" if by_counts else ", ".join(f"{payoff:.6g}" for payoff in payoffs)
        print(f"payoffs {earned}; welfare {sum(payoffs):.6g}")
    if plot:
        ce_envs.plots.save(ce_envs.plots.payoff_sets(loaded), plot)


def _profiles_table(game: "Game", joint: Any) -> str:
    support = zip(*(joint > 1e-9).nonzero(), strict=True)
    rows = [
        [*(names[a] for names, a in zip(game.actions, at, strict=True)), f"{joint[at]:.6g}"] for at in support
    ]
    return plain_table([*game.players, "probability"], rows, left=[True] * game.num_players)


def _counts_table(game: "Game", joint: Any) -> str:
    """How many players take each action. Which of them do is drawn at random."""
    support = zip(joint.counts.tolist(), joint.probabilities, strict=True)
    rows = [
        [*map(str, counts), f"{probability:.6g}"] for counts, probability in support if probability > 1e-9
    ]
    return plain_table([*(f"players on {action}" for action in game.actions[0]), "probability"], rows)
