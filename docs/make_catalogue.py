"""Write catalogue.md from the registry: python docs/make_catalogue.py"""

from pathlib import Path

from ce_envs.games import game_info, list_games, list_tags, load_game

INTRODUCTION = """\
# Catalogue

<!-- Written by docs/make_catalogue.py. Edit the games' docstrings and run it again. -->

These are the built-in games. Each loads by name alone, at the size shown, which is each player's number of
actions. [Concepts](concepts.md) explains the kinds of equilibrium and regret that the summaries mention.
A game with parameters is a *family*. Give them as keywords or in the name:

```python
import ce_envs

ce_envs.load_game("random", actions=(4, 3), seed=1)
ce_envs.load_game("random:actions=4x3,seed=1")
ce_envs.list_games("zero_sum")
```

Where the default is `players=None`, `actions` may be a shape, which sets the number of players. A family with
the parameter `table` does [without a payoff table](large-games.md) when one would be too large. See
[Games](games.md) for your own games and for size limits.
"""


def page() -> str:
    """The catalogue's page, as Markdown."""
    lines = [INTRODUCTION, "## Games\n", "| Name | Size | What it tests | Parameters |", "|---|---|---|---|"]
    for info in map(game_info, list_games()):
        size = "x".join(map(str, load_game(info.name).num_actions))
        parameters = ", ".join(f"`{key}={value}`" for key, value in info.parameters.items())
        lines.append(f"| `{info.name}` | {size} | {info.summary} | {parameters} |")
    lines += ["\n## Tags\n", "| Tag | Games |", "|---|---|"]
    lines += [f"| `{tag}` | {', '.join(f'`{name}`' for name in list_games(tag))} |" for tag in list_tags()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("catalogue.md").write_text(page(), encoding="utf-8", newline="\n")
