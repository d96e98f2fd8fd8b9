"""`Contest`: the ranked entries of one suite and track, and which of them are shown."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from ce_envs.benchmark import statistics
from ce_envs.benchmark.results import Results, conflicts
from ce_envs.benchmark.suite import REGRET_CLASSES
from ce_envs.benchmark.suites import PUBLIC_DRAW
from ce_envs.errors import InputError
from ce_envs.runs.store import Record

REFERENCES = {
    "full": ("omwu", "sl_omwu", "bm_omwu"),
    "actions": ("bm_table",),
    "bandit": ("exp3", "sl_exp3", "bm_exp3"),
}
"""The three reference learners, and what stands for them with less feedback."""


@dataclass(frozen=True, eq=False)
class Contest:
    """Entries that met the same games and opponents: best score first, and incomplete ones last and unranked.

    Attributes:
        suite: The suite's name, with whatever tells it from others of that name.
        track: The feedback level.
        entries: The entries that are shown.
        rows: Each one's summary, with its label and its ranks among all entries, shown or not.
        hidden: How many entries are not shown.
        is_chosen: Whether the user has said which are.
    """

    suite: str
    track: str
    entries: list[Results]
    rows: list[Record]
    hidden: int = 0
    is_chosen: bool = False

    @classmethod
    def of(cls, own: Sequence[Results], published: Sequence[Results], show_digest: bool = False) -> "Contest":
        """Rank these entries. The title has the suite's digest if that is needed to tell it from another."""
        twins = {entry: twin for entry in own if (twin := _twin(entry, published))}
        entries = [*own, *(entry for entry in published if entry not in twins.values())]
        entries.sort(key=lambda entry: (not entry.complete, entry.score or 0, entry.agent))
        published_as = {entry: twin.agent for entry, twin in twins.items()} | {e: e.agent for e in published}

        header = entries[0].header
        suite = f"{header['suite']} v{header['suite_version']}"
        suite += f" draw {header['draw']}" * (header["draw"] not in (None, PUBLIC_DRAW))
        suite += f" @{header['suite_digest'][:6]}" * show_digest
        ranks = _ranks(entries, "regret", None, suite)
        reactive_ranks = _ranks(entries, "mean_return", ["reactive"], suite, higher_is_better=True)
        rows = [
            {
                "rank": ranks.get(entry),
                **entry.summary(),
                "reactive_rank": reactive_ranks.get(entry),
                "own": entry in own,
                "published": entry in published_as,
                "published_as": published_as.get(entry),
                "label": label,
            }
            for entry, label in zip(entries, _labels(entries, own, published_as), strict=True)
        ]
        return cls(suite, header["track"], entries, rows)

    @property
    def title(self) -> str:
        """The suite and the track."""
        return f"{self.suite}, {self.track} track"

    @property
    def classes(self) -> list[str]:
        """The classes of opponents against which its suite measures regret."""
        kinds = {record["kind"] for entry in self.entries for record in entry.records}
        return [kind for kind in REGRET_CLASSES if kind in kinds]

    def stands_out(self, row: Record) -> bool:
        """Whether a row is the user's own among some that are not."""
        return bool(row["own"]) and not all(each["own"] for each in self.rows)

    def matching(self, name: str) -> list[int]:
        """The places of the rows with this name, or with one that fits it as a shell's pattern."""
        return [
            place
            for place, row in enumerate(self.rows)
            if name == "all" or any(own == name or fnmatchcase(own, name) for own in names_of(row))
        ]

    def choose(self, names: Iterable[str]) -> "Contest":
        """Only the rows that match one of these names."""
        return replace(self._only({place for name in names for place in self.matching(name)}), is_chosen=True)

    def main_rows(self) -> "Contest":
        """The chosen rows; or else the user's own, the references, and each division's best of the rest."""
        if self.is_chosen:
            return self
        kept, best = set(), dict[str, int]()
        for place, row in enumerate(self.rows):
            if row["own"] or row["published_as"] in REFERENCES[self.track]:
                kept.add(place)
            else:
                best.setdefault(row["division"], place)
        return self._only(kept.union(best.values()))

    def table_rows(self) -> "Contest":
        """The rows of a printed table: the main ones if the user has an entry here, and otherwise all."""
        return self.main_rows() if any(row["own"] for row in self.rows) else self

    def _only(self, places: Collection[int]) -> "Contest":
        return replace(
            self,
            entries=[self.entries[place] for place in sorted(places)],
            rows=[self.rows[place] for place in sorted(places)],
            hidden=self.hidden + len(self.rows) - len(places),
        )


def names_of(row: Record) -> list[str]:
    """The names by which a row can be chosen."""
    return [row[key] for key in ("label", "agent", "published_as") if row[key]]


def _twin(entry: Results, published: Sequence[Results]) -> Results | None:
    """The published entry with the very same results, if there is one. That of the same name comes first."""
    equal = [
        other
        for other in published
        if entry.complete
        and other.complete
        and entry.pretraining == other.pretraining
        and not conflicts(entry.records, other.records)
    ]
    return min(equal, key=lambda other: other.agent != entry.agent, default=None)


def _labels(entries: list[Results], own: Sequence[Results], published_as: dict[Results, str]) -> list[str]:
    """Names that tell a baseline from a run of one's own, and two versions of an agent apart."""
    own_names, names = {entry.agent for entry in own}, []
    for entry in entries:
        if published_as.get(entry, entry.agent) != entry.agent:
            names.append(f"{entry.agent} = {published_as[entry]}")
        else:
            names.append(entry.agent + " (published)" * (entry not in own and entry.agent in own_names))
    names = _told_apart(names, [f"@{entry.header['fingerprint'][:6]}" for entry in entries])
    return _told_apart(names, [f"#{names[: place + 1].count(name)}" for place, name in enumerate(names)])


def _told_apart(names: list[str], marks: list[str]) -> list[str]:
    """The names, with a mark after each that occurs twice."""
    return [
        f"{name} {mark}" if names.count(name) > 1 else name for name, mark in zip(names, marks, strict=True)
    ]


def _ranks(
    entries: list[Results], field: str, kinds: list[str] | None, suite: str, higher_is_better: bool = False
) -> dict[Results, int]:
    if len({tuple(entry.by_scenario(field, kinds)) for entry in entries if entry.complete}) > 1:
        raise InputError(f"the entries of {suite} disagree on its scenarios: a record has been edited")
    tables = {entry: entry.table(field, kinds) for entry in entries}
    losses = {entry: -table if higher_is_better else table for entry, table in tables.items() if table.size}
    return dict(zip(losses, statistics.ranks(list(losses.values())), strict=True))
