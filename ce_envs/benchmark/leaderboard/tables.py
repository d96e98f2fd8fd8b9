"""The tables of a contest, as every format shows them."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from ce_envs.benchmark import statistics
from ce_envs.benchmark.leaderboard import glossary
from ce_envs.benchmark.leaderboard.contest import Contest
from ce_envs.errors import InputError, check_choice
from ce_envs.runs.store import Record

TABLES = ("scores", "classes", "self_play", "growth", "reactive")


class Column(NamedTuple):
    """One column of a table."""

    title: str
    key: str
    """The field of a row that it shows, or is sorted by."""
    meaning: str
    best: Literal["low", "high", None] = None
    """Which end of a measure is the good one."""
    text: Callable[[Record], str] | None = None
    """How to show it, if not as a number."""
    is_words: bool = False

    def cell(self, row: Record) -> str:
        """What it shows for this row."""
        if self.text:
            return self.text(row)
        return (row[self.key] or "-") if self.is_words else number(row[self.key])


class Table(NamedTuple):
    """One table of a contest, ready for any format."""

    name: str
    title: str
    columns: list[Column]
    rows: list[Record]
    note: str = ""
    """What a reader needs to know of it, for formats that have the room."""
    footnotes: tuple[str, ...] = ()
    """What must go with its rows in any format."""


def number(value: float | None) -> str:
    """Three significant digits, but never an exponent for a large number."""
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:#.3g}".rstrip(".")


def flags(row: Record) -> list[str]:
    """What a reader should know before trusting a row's score."""
    return ["linear growth"] * bool(row["linear_in"]) + ["single actions"] * ("actions" in row["gave"])


def _interval(row: Record) -> str:
    if not row["complete"]:
        return f"incomplete: {row['finished_runs']} of {row['suite_runs']} runs"
    return "-" if row["score_low"] is None else f"{number(row['score_low'])} to {number(row['score_high'])}"


def _rank(key: str) -> Column:
    meaning = (
        "1 plus the number of agents that are significantly better, run by run at the 95% level, than this "
        "one or than any that does at least as well. Agents that share a rank cannot be told apart. With "
        "one seed, any better figure counts, and may be luck."
    )
    return Column("Rank", key, meaning, text=lambda row: str(row[key] or "-"))


def _by_class(kind: str) -> Column:
    regret, earned = f"{kind}_regret", f"{kind}_return"

    def text(row: Record) -> str:
        return f"{number(row[regret])} ({number(row[earned])})"

    return Column(glossary.title(kind), regret, glossary.CLASSES[kind], "low", text)


def _growth(kind: str) -> Column:
    key = f"{kind}_growth"

    def text(row: Record) -> str:
        return "-" if row[key] is None else f"{row[key]:z.2f}"

    return Column(glossary.title(kind), key, glossary.CLASSES[kind], "low", text)


_AGENT = Column("Agent", "label", "The agent's name, with any options after a colon.", is_words=True)
_DIVISION = Column(
    "Division",
    "division",
    " ".join(f"{glossary.title(name)}: {meaning}" for name, meaning in glossary.DIVISIONS.items()),
    is_words=True,
)
_SCORES = [
    Column("Score", "score", "Mean swap regret per 1,000 rounds over the scored runs.", "low"),
    Column("95% interval", "score_low", "For the mean score over all draws of the games.", text=_interval),
    Column("Return", "mean_return", "Mean payoff per round, from 0 to 1, in the same runs.", "high"),
    Column("Worst", "worst_regret", "The score in the agent's worst scenario.", "low"),
]
_FLAGS = Column(
    "Flags",
    "linear_in",
    "Linear growth: against some class of opponents, regret per round has stopped falling. Single "
    "actions: the agent gave an action instead of probabilities, which lets an adversary see it.",
    text=lambda row: ", ".join(flags(row)) or "-",
    is_words=True,
)
_WORST = Column(
    "Worst scenario", "worst_scenario", "The games and opponents with its highest regret.", is_words=True
)
_SELF_PLAY = [
    _AGENT,
    Column("Regret", "self_play_regret", "The worst seat's swap regret per 1,000 rounds.", "low"),
    Column(
        "CE distance",
        "ce_distance",
        "How far the copies' average play is from the nearest correlated equilibrium (CE), in which no "
        "player gains by swapping its actions.",
        "low",
    ),
    Column("Welfare", "welfare", "The sum of the copies' payoffs per round.", "high"),
]
_REACTIVE = [
    _rank("reactive_rank"),
    _AGENT,
    Column("Return", "reactive_return", "Mean payoff per round, from 0 to 1.", "high"),
]
_CLASS_NOTE = "Swap regret per 1,000 rounds, and in brackets the return, against each class of opponents."
_GROWTH_NOTE = (
    "From an eighth of the rounds to the end, mean regret grew like the rounds to this power: 0 is flat, 0.5 "
    f"is a square root and 1 is linear. Over {statistics.ALMOST_LINEAR} in any class flags a row."
)


def tables_of(contest: Contest) -> list[Table]:
    """The scores and their details, self-play, and the reactive class: those that the suite has."""
    rows, kinds = contest.rows, contest.classes
    against = [kind for kind in kinds if kind != "self_play"]
    reactive = [row for row in rows if row["reactive_return"] is not None]
    reactive.sort(key=lambda row: -row["reactive_return"])
    trained = tuple(
        f"{row['label']} was {entry.pretraining}."
        for row, entry in zip(rows, contest.entries, strict=True)
        if entry.pretraining
    )

    tables = []
    if any(row["score"] is not None or not row["complete"] for row in rows):
        columns = [_rank("rank"), _AGENT, *_SCORES, *[_DIVISION] * bool(trained), _FLAGS]
        tables.append(Table("scores", "Score: swap regret per 1,000 rounds", columns, rows))
    if against:
        columns = [_AGENT, *map(_by_class, against), _WORST]
        tables.append(Table("classes", "Regret (and return) by class", columns, rows, _CLASS_NOTE))
    if "self_play" in kinds:
        tables.append(Table("self_play", "Self-play", _SELF_PLAY, rows, glossary.CLASSES["self_play"]))
    if kinds:
        columns = [_AGENT, *map(_growth, kinds)]
        tables.append(Table("growth", "Exponent of regret's growth", columns, rows, _GROWTH_NOTE))
    if reactive:
        title = "Reactive opponents: ranked by return only"
        tables.append(Table("reactive", title, _REACTIVE, reactive, glossary.CLASSES["reactive"]))
    return [table._replace(footnotes=trained) for table in tables]


def table_named(contest: Contest, name: str | None) -> Table:
    """One of `TABLES`; by default, the contest's first."""
    if name is not None:
        check_choice("table", name, TABLES)
    for table in tables_of(contest):
        if name in (None, table.name):
            return table
    raise InputError(f"{contest.title} has no table {name!r}")
