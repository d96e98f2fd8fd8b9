"""The `ce-envs` command: parse arguments, call the library, print. Each file has a group of commands."""

import sys
from collections.abc import Callable
from typing import Annotated

import typer

from ce_envs import __version__
from ce_envs.cli import benchmark, games, matches, studies
from ce_envs.errors import CeEnvsError
from ce_envs.text import printable

app = typer.Typer(
    help="Repeated normal-form games: play them, solve them, and rank agents by swap regret.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

# The help lists them in this order.
COMMANDS: list[Callable[..., None]] = [
    games.games,
    matches.agents,
    matches.play,
    games.solve,
    studies.sweep,
    studies.tournament,
    studies.rate,
    benchmark.evaluate,
    benchmark.leaderboard,
    benchmark.verify,
    benchmark.replay,
]
for command in COMMANDS:
    app.command()(command)


@app.callback(invoke_without_command=True)
def _before_any_command(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"ce-envs {__version__}")
        raise typer.Exit


def main() -> None:
    """Run the command, and turn an expected error into one line and an exit code."""
    try:
        sys.exit(app(standalone_mode=False))
    except (CeEnvsError, OSError, typer.TyperException) as error:
        message = error.format_message() if hasattr(error, "format_message") else str(error)
        if message:
            print(f"error: {printable(message)}", file=sys.stderr)
        sys.exit(getattr(error, "exit_code", 1))
