"""The leaderboard as text, Markdown and JSON. In each, an agent's name stays plain text."""

import json
import re
from collections.abc import Callable, Iterable

from ce_envs.benchmark.leaderboard.contest import Contest
from ce_envs.benchmark.leaderboard.tables import Table
from ce_envs.runs.store import Record
from ce_envs.text import plain_table, printable


def _cells(contest: Contest, table: Table, escape: Callable[[str], str], own: str) -> list[list[str]]:
    """The header and then the rows. `own` is the pattern for a name that stands out."""
    lines = [[escape(column.title) for column in table.columns]]
    for row in table.rows:
        patterns = (
            own if each.key == "label" and contest.stands_out(row) else "{}" for each in table.columns
        )
        texts = (escape(printable(column.cell(row))) for column in table.columns)
        lines.append(list(map(str.format, patterns, texts)))
    return lines


def as_text(tables: Iterable[tuple[Contest, Table]]) -> str:
    """Aligned tables, each under its title."""
    blocks = []
    for contest, table in tables:
        header, *rows = _cells(contest, table, str, "{} (yours)")
        body = plain_table(header, rows, [column.is_words for column in table.columns])
        notes = list(table.footnotes)
        if contest.hidden and not contest.is_chosen:
            notes.append(f"{contest.hidden} more not shown: pass --show all, or in Python show='all'.")
        blocks.append("\n".join([printable(f"{contest.title}. {table.title}"), body, *map(printable, notes)]))
    return "\n\n".join(blocks)


def _markdown(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def as_markdown(tables: Iterable[tuple[Contest, Table]]) -> str:
    """Pipe tables, each under its title."""
    blocks = []
    for contest, table in tables:
        header, *rows = _cells(contest, table, _markdown, "**{}** (yours)")
        rule = [":--" if column.is_words else "--:" for column in table.columns]
        blocks.append(f"**{_markdown(f'{contest.title}. {table.title}')}**\n")
        blocks.append("".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *rows)))
        blocks += [f"Note: {_markdown(' '.join(table.footnotes))}\n"] * bool(table.footnotes)
    return "\n".join(blocks)


def as_json(rows: list[Record]) -> str:
    """A list of objects."""
    return json.dumps(rows, indent=2) + "\n"
