"""One table of the leaderboard for a paper. It needs only the booktabs package."""

import re

from ce_envs.benchmark.leaderboard.contest import Contest
from ce_envs.benchmark.leaderboard.tables import Column, Table, flags
from ce_envs.runs.store import Record
from ce_envs.text import printable

_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
_TOO_WIDE = ("linear_in", "worst_scenario")
"""The columns that a page has no room for. Flags become marks on the names."""
_MARKS = {
    "linear growth": (r"$^\dagger$", "Regret grows almost linearly against some class of opponents."),
    "single actions": (r"$^\ddagger$", "Gave single actions instead of probabilities."),
}


def as_latex(contest: Contest, table: Table) -> str:
    """A `table` environment with a caption and a label, and the best figure of each measure in bold."""
    columns = [column for column in table.columns if column.key not in _TOO_WIDE]
    marked = {flag for row in table.rows for flag in flags(row)} if table.name == "scores" else set()
    cells = [_cells(contest, table, column) for column in columns]
    caption = [
        _escaped(" ".join(filter(None, [f"{table.title} ({contest.title}).", table.note, *table.footnotes]))),
        "The best figures are in bold.",
        *["Names in italics are our own runs."] * any(map(contest.stands_out, table.rows)),
        *(f"{mark}{meaning}" for flag, (mark, meaning) in _MARKS.items() if flag in marked),
    ]
    label = re.sub(r"[^a-z0-9]+", "-", f"{contest.suite} {contest.track} {table.name}".lower()).strip("-")
    lines = [
        r"\begin{table}",
        r"\centering\small\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}",
        rf"\caption{{{' '.join(caption)}}}",
        rf"\label{{tab:{label}}}",
        rf"\begin{{tabular}}{{{''.join('l' if column.is_words else 'r' for column in columns)}}}",
        r"\toprule",
        " & ".join(_escaped(column.title) for column in columns) + r" \\",
        r"\midrule",
        *(" & ".join(line) + r" \\" for line in zip(*cells, strict=True)),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return printable(text).translate(_ESCAPES)


def _cells(contest: Contest, table: Table, column: Column) -> list[str]:
    if column.key == "label":
        return [_name(row, contest.stands_out(row), table.name == "scores") for row in table.rows]
    texts = [_escaped(column.cell(row)) for row in table.rows]
    if column.is_words:
        return texts
    texts = ["--" if text == "-" else re.sub(r"^-", "$-$", text).replace(" to ", "--") for text in texts]
    known = [
        (row[column.key], text)
        for row, text in zip(table.rows, texts, strict=True)
        if row[column.key] is not None
    ]
    if column.best is None or not known:
        return texts
    # Figures that print alike are equally the best. A class's return, in brackets, is not what is compared.
    best = (min if column.best == "low" else max)(known)[1].partition(" (")[0]
    return [
        rf"\textbf{{{best}}}{text.removeprefix(best)}" if text.partition(" (")[0] == best else text
        for text in texts
    ]


def _name(row: Record, stands_out: bool, with_flags: bool) -> str:
    name = _escaped(row["label"])
    marks = "".join(_MARKS[flag][0] for flag in flags(row)) if with_flags else ""
    return (rf"\textit{{{name}}}" if stands_out else name) + marks
