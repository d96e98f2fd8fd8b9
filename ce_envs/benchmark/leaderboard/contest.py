"""`Contest`: the ranked entries of one suite and track, and the tables that every format shows."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import NamedTuple

from ce_envs.benchmark import statistics
from ce_envs.benchmark.results import Results
from ce_envs.benchmark.suite import REGRET_CLASSES
from ce_envs.benchmark.suites import PUBLIC_DRAW
from ce_envs.errors import InputError
from ce_envs.runs.store import Record


class Column(NamedTuple):
    """One column of a table."""

    title: str
    key: str
    """The field of a row that it shows, or is sorted by."""
    text: Callable[[Record], str] | None = None
    """How to show it, if not as a number."""

    def cell(self, row: Record) -> str:
        """What it shows for this row."""
        return self.text(row) if self.text else number(row[self.key])


def number(value: float | None) -> str:
    """Three significant digits, but never an exponent for a large number."""
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:#.3g}".rstrip(".")


def _interval(row: Record) -> str:
    if not row["complete"]:
        return f"incomplete: {row['finished_runs']} of {row['suite_runs']} runs"
    return "-" if row["score_low"] is None else f"{number(row['score_low'])} to {number(row['score_high'])}"


def _title(kind: str) -> str:
    return kind.replace("_", "-").capitalize()


def _by_class(kind: str) -> Column:
    regret, earned = f"{kind}_regret", f"{kind}_return"
    return Column(_title(kind), regret, lambda row: f"{number(row[regret])} ({number(row[earned])})")


def _growth(kind: str) -> Column:
    key = f"{kind}_growth"
    return Column(_title(kind), key, lambda row: "-" if row[key] is None else f"{row[key]:z.2f}")


def _flag(row: Record) -> str:
    return "linear growth" if row["linear_in"] else "-"


_AGENT = Column("Agent", "label", lambda row: row["label"])
_SCORES = [
    Column("Rank", "rank", lambda row: str(row["rank"] or "-")),
    _AGENT,
    Column("Score", "score"),
    Column("95% interval", "score_low", _interval),
    Column("Return", "mean_return"),
    Column("Worst", "worst_regret"),
    Column("Flag", "linear_in", _flag),
    Column("Gave", "gave", lambda row: row["gave"] or "-"),
]
_DIVISION = Column("Division", "division", lambda row: row["division"])
_WORST = Column("Worst scenario", "worst_scenario", lambda row: row["worst_scenario"] or "-")
_SELF_PLAY = [
    _AGENT,
    Column("Regret", "self_play_regret"),
    Column("CE distance", "ce_distance"),
    Column("Welfare", "welfare"),
]
_REACTIVE = [
    Column("Rank", "reactive_rank", lambda row: str(row["reactive_rank"] or "-")),
    _AGENT,
    Column("Return", "reactive_return"),
]

_CLASS_NOTE = (
    "Oblivious opponents follow a plan, learning ones seek their own payoff, and adversarial ones want the "
    "agent to do badly."
)
_SELF_PLAY_NOTE = (
    "Copies of the agent take every seat. Regret is the worst seat's, CE distance is how far their play is "
    "from a correlated equilibrium, and welfare is the sum of their returns."
)
_GROWTH_NOTE = (
    "From an eighth of the rounds to the end, mean regret grew like the rounds to this power: 0 is flat, 0.5 "
    f"is a square root and 1 is linear. Over {statistics.ALMOST_LINEAR} in any class flags a row."
)
_REACTIVE_NOTE = "These opponents answer what the agent does, so having no regret can mean earning little."


class Table(NamedTuple):
    """One table of a contest, ready for any format."""

    title: str
    columns: list[Column]
    rows: list[Record]
    note: str = ""
    """What a reader needs to know of it, for formats that have the room."""


class Contest:
    """Entries that met the same games and opponents: best score first, and incomplete ones last and unranked.

    Args:
        entries: Each entry, and whether it is a published one.
        show_digest: Whether the title needs the suite's digest, to tell it from another of the same name.
    """

    def __init__(self, entries: list[tuple[Results, bool]], show_digest: bool = False) -> None:
        entries = sorted(entries, key=lambda pair: (not pair[0].complete, pair[0].score or 0, pair[0].agent))
        self.entries = [entry for entry, _ in entries]
        self.published = [published for _, published in entries]
        header = self.entries[0].header
        self.suite, self.track = f"{header['suite']} v{header['suite_version']}", header["track"]
        if header["draw"] not in (None, PUBLIC_DRAW):
            self.suite += f" draw {header['draw']}"
        if show_digest:
            self.suite += f" @{header['suite_digest'][:6]}"
        self.title = f"{self.suite}, {self.track} track"

    @cached_property
    def labels(self) -> list[str]:
        """Names that tell a baseline from a run of one's own, and two versions of an agent apart."""
        mixed = not all(self.published)
        names = [
            f"{entry.agent} (published)" if published and mixed else entry.agent
            for entry, published in zip(self.entries, self.published, strict=True)
        ]
        names = _told_apart(names, [f"@{entry.header['fingerprint'][:6]}" for entry in self.entries])
        return _told_apart(names, [f"#{names[: place + 1].count(name)}" for place, name in enumerate(names)])

    def _ranks(
        self, field: str, kinds: Collection[str] | None, higher_is_better: bool = False
    ) -> dict[Results, int]:
        complete = [entry for entry in self.entries if entry.complete]
        if len({tuple(entry.by_scenario(field, kinds)) for entry in complete}) > 1:
            raise InputError(
                f"the entries of {self.title} disagree on its scenarios: a record has been edited"
            )
        tables = {entry: entry.table(field, kinds) for entry in self.entries}
        losses = {
            entry: -table if higher_is_better else table for entry, table in tables.items() if table.size
        }
        return dict(zip(losses, statistics.ranks(list(losses.values())), strict=True))

    @cached_property
    def rows(self) -> list[Record]:
        """Each entry's summary, with its ranks and label."""
        ranks = self._ranks("regret", None)
        reactive_ranks = self._ranks("mean_return", ["reactive"], higher_is_better=True)
        return [
            {
                "rank": ranks.get(entry),
                **entry.summary(),
                "reactive_rank": reactive_ranks.get(entry),
                "published": published,
                "label": label,
            }
            for entry, published, label in zip(self.entries, self.published, self.labels, strict=True)
        ]

    @property
    def tables(self) -> list[Table]:
        """The scores and their details, self-play, and the reactive class: those that the suite has."""
        records = [record for entry in self.entries for record in entry.records]
        kinds = [kind for kind in REGRET_CLASSES if any(record["kind"] == kind for record in records)]
        against = [kind for kind in kinds if kind != "self_play"]
        reactive = [row for row in self.rows if row["reactive_return"] is not None]
        reactive.sort(key=lambda row: -row["reactive_return"])
        by_class = [_AGENT, *map(_by_class, against), _WORST]
        growth = [_AGENT, *map(_growth, kinds)]
        pretrained = [
            f"{label} was {entry.pretraining}."
            for label, entry in zip(self.labels, self.entries, strict=True)
            if entry.pretraining
        ]
        columns = [*_SCORES[:2], _DIVISION, *_SCORES[2:]] if pretrained else _SCORES
        scores = Table("Score: swap regret per 1,000 rounds", columns, self.rows, " ".join(pretrained))
        candidates = [
            (self.has_scores, scores),
            (against, Table("Regret (and return) by class", by_class, self.rows, _CLASS_NOTE)),
            ("self_play" in kinds, Table("Self-play", _SELF_PLAY, self.rows, _SELF_PLAY_NOTE)),
            (kinds, Table("Exponent of regret's growth", growth, self.rows, _GROWTH_NOTE)),
            (
                reactive,
                Table("Reactive opponents: ranked by return only", _REACTIVE, reactive, _REACTIVE_NOTE),
            ),
        ]
        return [table for is_wanted, table in candidates if is_wanted]

    @property
    def has_scores(self) -> bool:
        """Whether it has a table of scores. That is also where an incomplete entry is marked."""
        return any(entry.score is not None or not entry.complete for entry in self.entries)


def _told_apart(names: list[str], marks: list[str]) -> list[str]:
    """The names, with a mark after each that occurs twice."""
    return [
        f"{name} {mark}" if names.count(name) > 1 else name for name, mark in zip(names, marks, strict=True)
    ]
