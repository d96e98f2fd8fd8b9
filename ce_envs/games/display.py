"""A game as a table to look at. Names are always shown as text, never interpreted."""

import html
import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.games.limits import shape_text
from ce_envs.games.parts import Parts
from ce_envs.text import printable

if TYPE_CHECKING:
    from rich.table import Table

_MAX_ROWS = 32
_MAX_PLAYERS = 8
_MAX_LABEL = 80


class Layout(NamedTuple):
    """The text of a table. The first `label_columns` of each row are headings."""

    title: str
    header: list[str]
    rows: list[list[str]]
    label_columns: int
    note: str


def html_table(layout: Layout) -> str:
    """The table that a notebook shows."""

    def row(cells: list[str], headings: int) -> str:
        tags = ["th"] * headings + ["td"] * (len(cells) - headings)
        return "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for tag, cell in zip(tags, cells, strict=True))

    body = "".join(f"<tr>{row(cells, layout.label_columns)}</tr>" for cells in layout.rows)
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'  # Notebooks would typeset the text between two $.
        f"<caption>{html.escape(layout.title)}<br>{html.escape(layout.note)}</caption>"
        f"<thead><tr>{row(layout.header, len(layout.header))}</tr></thead><tbody>{body}</tbody></table>"
    )


def rich_table(layout: Layout) -> "Table":
    """The table that a terminal shows."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    wide = (
        layout.label_columns == 1 and max(sum(map(len, cells)) + 3 * len(cells) for cells in layout.rows) > 80
    )
    table = Table(
        title=Text(layout.title),
        caption=Text(layout.note),
        box=box.SIMPLE_HEAD,
        min_width=44,
        leading=int(wide),
    )
    for column, heading in enumerate(layout.header):
        table.add_column(
            Text(heading), justify="left" if column < layout.label_columns else "right", overflow="fold"
        )
    for cells in layout.rows:
        if wide:  # One payoff above the other reads better than wherever a line happens to wrap.
            cells = [cells[0], *(cell.replace(", ", "\n") for cell in cells[1:])]
        table.add_row(*map(Text, cells))
    return table


def _label(text: str) -> str:
    """Text on one line, cut short if it is long."""
    return printable(text if len(text) <= _MAX_LABEL else text[: _MAX_LABEL - 3] + "...")


def payoff_layout(game: Parts, columns: int) -> Layout:
    """A matrix of pairs for two players, and a row per profile otherwise."""
    shape = game.payoffs.shape[1:]
    title = f"{_label(game.name) or 'game'} ({shape_text(shape)})"
    players = list(map(_label, game.players))
    actions = [list(map(_label, names[:_MAX_ROWS])) for names in game.actions]
    digits = list(map(_digits, game.payoffs))

    def payoffs(profile: tuple[int, ...]) -> list[str]:
        return [
            f"{table[profile] + 0.0:.{count}g}" for table, count in zip(game.payoffs, digits, strict=True)
        ]

    if len(shape) == 2:
        shown = (len(actions[0]), min(shape[1], columns))
        rows = [
            [actions[0][j], *(", ".join(payoffs((j, k))) for k in range(shown[1]))] for j in range(shown[0])
        ]
        cut = f"; the first {shape_text(shown)} actions" if shown != shape else ""
        return Layout(
            title, ["", *actions[1][:columns]], rows, 1, f"rows: {players[0]}; columns: {players[1]}{cut}"
        )
    profiles = itertools.islice(itertools.product(*(range(len(names)) for names in actions)), _MAX_ROWS)
    rows = [[*(actions[seat][k] for seat, k in enumerate(at)), ", ".join(payoffs(at))] for at in profiles]
    cut = f"the first {len(rows)} of {math.prod(shape):,} profiles" if len(rows) < math.prod(shape) else ""
    return Layout(title, [*players, "payoffs"], rows, len(shape), cut)


def player_layout(
    name: str, summary: str, players: Sequence[str], actions: Sequence[Sequence[str]], ranges: Floats
) -> Layout:
    """A row for each of the first players of a game that has no table to show."""
    rows = [
        [_label(player), _label(" | ".join(names[:_MAX_LABEL])), f"{least + 0.0:.6g} to {greatest + 0.0:.6g}"]
        for player, names, (least, greatest) in zip(players[:_MAX_PLAYERS], actions, ranges, strict=False)
    ]
    cut = f"the first {len(rows)} of {len(players):,} players" if len(rows) < len(players) else ""
    return Layout(f"{_label(name) or 'game'} ({summary})", ["player", "actions", "payoffs"], rows, 2, cut)


def _digits(table: Floats) -> int:
    """Six significant digits, and more where payoffs differ little for their size."""
    least, greatest = float(table.min()), float(table.max())
    if least == greatest:
        return 6
    return 6 + int(np.log10(max(abs(least) / (greatest - least), 1.0)).clip(0, 11))
