"""The leaderboard: entries ranked against those that played the same suite and track."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ce_envs.agents.protocol import FEEDBACK_LEVELS
from ce_envs.benchmark.leaderboard import exports, latex, page
from ce_envs.benchmark.leaderboard.contest import Contest, names_of
from ce_envs.benchmark.leaderboard.tables import Table, table_named, tables_of
from ce_envs.benchmark.records import CONTEST
from ce_envs.benchmark.results import Results, merge_entries
from ce_envs.benchmark.store import PUBLISHED, load_results
from ce_envs.errors import InputError, check_choice, unknown
from ce_envs.files import write_atomically
from ce_envs.runs.store import Record, as_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILE_TYPES = (".html", ".json", ".csv", ".md", ".tex", ".pdf", ".png", ".svg")
_USUAL_PANELS = ("scores", "curves")


@dataclass(frozen=True)
class Leaderboard:
    """One `Contest` for each suite and track, those with your own entries first.

    Unless rows were chosen, a figure, and a table with an entry of your own, show the main ones: your own,
    the reference learners, and the best of the rest in each division. The page, JSON and CSV have them all.
    """

    contests: list[Contest]

    @property
    def rows(self) -> list[Record]:
        """Every entry as a flat row, ready for `pandas.DataFrame`."""
        return [row for contest in self.contests for row in contest.rows]

    def _tables(self, name: str | None, brief: bool = False) -> list[tuple[Contest, Table]]:
        """Each contest's tables: all, the one of that name, or with `brief` the first."""
        contests = [contest.table_rows() for contest in self.contests]
        found = [
            (contest, table)
            for contest in contests
            for table in tables_of(contest)[: 1 if brief and name is None else None]
            if name in (None, table.name)
        ]
        return found or [(contests[0], table_named(contests[0], name))]  # Which says why there is none.

    def to_text(self, brief: bool = False, table: str | None = None) -> str:
        """Aligned tables; with `brief`, only the scores. `table` is as for `to_latex`."""
        return exports.as_text(self._tables(table, brief))

    def to_json(self) -> str:
        """The rows as a JSON list."""
        return exports.as_json(self.rows)

    def to_csv(self) -> str:
        """The rows as a table for a spreadsheet."""
        return as_csv(self.rows)

    def to_markdown(self, table: str | None = None) -> str:
        """Every table in Markdown, or those of one name as for `to_latex`."""
        return exports.as_markdown(self._tables(table))

    def to_latex(self, table: str | None = None) -> str:
        """One table of the first contest, with a label and the best figures in bold. It needs booktabs.

        Args:
            table: `"scores"`, which is the default, `"classes"`, `"self_play"`, `"growth"` or `"reactive"`.
        """
        contest = self.contests[0].table_rows()
        return latex.as_latex(contest, table_named(contest, table))

    def to_html(self) -> str:
        """One page that needs nothing else, not even a network."""
        return page.as_html(self.contests)

    def plot(self, panels: str | Sequence[str] = _USUAL_PANELS, ax: Any = None) -> "Figure":
        """The first contest's figure.

        Args:
            panels: Any of `"scores"`; `"returns"`, for regret against return; `"curves"`, for regret against
                rounds; and a class, such as `"adversarial"`, for its curves alone.
            ax: The matplotlib axes to draw on, one for each panel. By default, those of a new figure.
        """
        from ce_envs.benchmark.leaderboard import figure  # Loads matplotlib.

        return figure.draw(self.contests[0].main_rows(), [panels] if isinstance(panels, str) else panels, ax)

    def save(
        self,
        path: str | os.PathLike[str],
        table: str | None = None,
        panels: str | Sequence[str] | None = None,
    ) -> None:
        """Write one of `FILE_TYPES`. Markdown and LaTeX take `table`, and the image types take `panels`."""
        suffix = Path(path).suffix.lower()
        check_choice("file type", suffix, FILE_TYPES)
        writers: dict[str, Callable[[], str]] = {
            ".html": self.to_html,
            ".json": self.to_json,
            ".csv": self.to_csv,
            ".md": lambda: self.to_markdown(table),
            ".tex": lambda: self.to_latex(table),
        }
        if suffix in writers:
            write_atomically(Path(path), writers[suffix]().encode())
        else:
            from ce_envs import plots  # Loads matplotlib.

            plots.save(self.plot(panels or _USUAL_PANELS), path)

    def __str__(self) -> str:
        return self.to_text()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def leaderboard(
    *sources: Results | str | os.PathLike[str],
    published: bool = True,
    suite: str | None = None,
    track: str | None = None,
    show: str | Sequence[str] | None = None,
) -> Leaderboard:
    """Rank results, or the folders that hold them, beside the published baselines.

    A run of your own that equals a published row is shown once.

    Args:
        published: Whether to include the baselines.
        suite: Keep only the suite of this name.
        track: Keep only this track.
        show: The rows to show, in every format: `"all"`, or agents' names, which may be patterns such as
            `"bm_*"`. Ranks still count the rows that are left out.
    """
    if track is not None:
        check_choice("track", track, FEEDBACK_LEVELS)
    given = (([each] if isinstance(each, Results) else load_results(each)) for each in sources)
    own = merge_entries(entry for entries in given for entry in entries)
    files = PUBLISHED.glob(f"{suite if (suite or '').isalnum() else '*'}/*.jsonl.gz") if published else []
    groups: dict[tuple[object, ...], list[Results]] = defaultdict(list)
    for entry in [*own, *load_results(*sorted(files))]:
        if suite in (None, entry.suite) and track in (None, entry.track):
            groups[tuple(entry.header[key] for key in CONTEST)].append(entry)
    if not groups:
        raise InputError(
            f"there are no results for the suite {suite or '(any)'!r} on the track {track or '(any)'!r}"
        )
    contests = _contests(list(groups.values()), set(own))
    return Leaderboard(_chosen(contests, [show] if isinstance(show, str) else show) if show else contests)


def _contests(groups: list[list[Results]], own: set[Results]) -> list[Contest]:
    def order(group: list[Results]) -> tuple[object, ...]:
        entry = group[0]
        return entry not in own, entry.suite != "standard", entry.suite, -FEEDBACK_LEVELS.index(entry.track)

    def edition(group: list[Results]) -> tuple[object, ...]:
        return tuple(group[0].header[key] for key in ("suite", "suite_version", "draw"))

    # Suites that differ under one name, version and draw are marked with their digests.
    digests: dict[tuple[object, ...], set[str]] = defaultdict(set)
    for group in groups:
        digests[edition(group)].add(group[0].header["suite_digest"])
    return [
        Contest.of(
            [entry for entry in group if entry in own],
            [entry for entry in group if entry not in own],
            show_digest=len(digests[edition(group)]) > 1,
        )
        for group in sorted(groups, key=order)
    ]


def _chosen(contests: list[Contest], names: Sequence[str]) -> list[Contest]:
    for name in names:
        if not any(contest.matching(name) for contest in contests):
            known = {each: None for contest in contests for row in contest.rows for each in names_of(row)}
            raise InputError(unknown("row to show", name, known))
    chosen = (contest.choose(names) for contest in contests)
    return [contest for contest in chosen if contest.rows]
