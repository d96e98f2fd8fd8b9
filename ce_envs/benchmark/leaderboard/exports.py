"""The leaderboard as text, JSON, CSV, Markdown and LaTeX. In each, an agent's name stays plain text."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator

from ce_envs.benchmark.leaderboard.contest import Contest
from ce_envs.runs.store import Record
from ce_envs.text import plain_table, printable, spreadsheet_text

_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def _tables(
    contests: list[Contest], escape: Callable[[str], str], first_only: bool = False
) -> Iterator[tuple[str, list[list[str]], list[bool]]]:
    """Each table's title, its cells with the header first, and which columns hold names."""
    for contest in contests:
        for title, columns, rows, _ in contest.tables[: 1 if first_only else None]:
            cells = [
                [column.title for column in columns],
                *([column.cell(row) for column in columns] for row in rows),
            ]
            names = [
                column.key in ("label", "division", "linear_in", "gave", "worst_scenario")
                for column in columns
            ]
            yield (
                escape(printable(f"{contest.title}. {title}")),
                [[escape(printable(cell)) for cell in line] for line in cells],
                names,
            )


def as_text(contests: list[Contest], brief: bool = False) -> str:
    """Aligned tables; with `brief`, only each contest's first."""
    return "\n\n".join(
        f"{title}\n{plain_table(cells[0], cells[1:], names)}"
        for title, cells, names in _tables(contests, str, brief)
    )


def as_json(rows: list[Record]) -> str:
    """A list of objects."""
    return json.dumps(rows, indent=2) + "\n"


def as_csv(rows: list[Record]) -> str:
    """A header, and a line for each row."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    for row in rows:
        cells = (json.dumps(value) if isinstance(value, dict) else value for value in row.values())
        writer.writerow(
            spreadsheet_text(printable(cell)) if cell and isinstance(cell, str) else cell for cell in cells
        )
    return text.getvalue()


def _markdown(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def as_markdown(contests: list[Contest]) -> str:
    """Pipe tables, each under its title."""
    blocks = []
    for title, (header, *rows), names in _tables(contests, _markdown):
        rule = [":--" if is_name else "--:" for is_name in names]
        blocks.append(
            f"**{title}**\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *rows))
        )
    return "\n".join(blocks)


def as_latex(contests: list[Contest]) -> str:
    """A booktabs `table` for each table."""
    blocks = []
    for title, cells, names in _tables(contests, lambda text: text.translate(_LATEX)):
        header, *rows = (" & ".join(line) + r" \\" for line in cells)
        alignment = "".join("l" if is_name else "r" for is_name in names)
        opening = (
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{title}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
        )
        body = r"\toprule", header, r"\midrule", *rows, r"\bottomrule"
        blocks.append("\n".join([*opening, *body, r"\end{tabular}", r"\end{table}", ""]))
    return "\n".join(blocks)
