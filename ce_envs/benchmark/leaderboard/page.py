"""The leaderboard as one web page. The tables are written here; `templates/` draws the charts from data."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from ce_envs.benchmark import statistics
from ce_envs.benchmark.leaderboard import glossary
from ce_envs.benchmark.leaderboard.contest import Contest
from ce_envs.benchmark.leaderboard.tables import tables_of
from ce_envs.benchmark.suite import CLASSES
from ce_envs.text import printable


def as_html(contests: list[Contest]) -> str:
    """The whole page, with a view of each contest."""
    import jinja2  # Only this format needs it.

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ce_envs.benchmark.leaderboard"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["printable"] = printable
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    styles = _styles(contests)
    return templates.get_template("page.html").render(
        contests=contests,
        data=[_data(contest, own) for contest, own in zip(contests, styles, strict=True)],
        tables_of=tables_of,
        glossary=glossary,
    )


def _styles(contests: list[Contest]) -> list[list[int]]:
    """For each contest's rows, the number of a colour and dash pattern. An agent has one on every track."""
    keys = []
    for contest in contests:
        seen = Counter[str]()
        by_label = {}
        for row in sorted(contest.rows, key=lambda row: not row["published"]):
            by_label[row["label"]] = row["agent"], seen[row["agent"]]
            seen[row["agent"]] += 1
        keys.append(by_label)
    # The rows that are drawn at first take the first numbers, whose colours differ most.
    labelled = [(own, contest.main_rows().rows) for own, contest in zip(keys, contests, strict=True)]
    labelled += [(own, contest.rows) for own, contest in zip(keys, contests, strict=True)]
    order = list(dict.fromkeys(own[row["label"]] for own, rows in labelled for row in rows))
    return [[order.index(own[row["label"]]) for row in rows] for own, rows in labelled[len(contests) :]]


def _short(values: Iterable[float]) -> list[float]:
    return [float(f"{value:.4g}") for value in values]


def _data(contest: Contest, styles: list[int]) -> dict[str, Any]:
    """All that the scripts need to know of a contest."""
    kinds = {
        run["scenario"]: run["kind"] for each in contest.entries for run in each.records if run["scored"]
    }
    scenarios = {kind: sorted(name for name in kinds if kinds[name] == kind) for kind in CLASSES}
    scenarios = {kind: names for kind, names in scenarios.items() if names}
    main, agents = [row["label"] for row in contest.main_rows().rows], []
    for entry, row, style in zip(contest.entries, contest.rows, styles, strict=True):
        regrets = entry.by_scenario("regret", None)
        agents.append(
            {
                "name": printable(row["label"]),
                "style": style,
                "own": contest.stands_out(row),
                "main": row["label"] in main,
                "complete": row["complete"],
                "score": row["score"],
                "interval": entry.interval,
                "earned": row["mean_return"],
                "curves": {kind: list(map(_short, entry.band(kind)[1:])) for kind in contest.classes},
                "heat": {
                    kind: _short(fmean(regrets[name]) for name in names if regrets)
                    for kind, names in scenarios.items()
                },
            }
        )
    return {
        "suite": re.sub(r"\s+", "-", printable(contest.suite)),
        "track": contest.track,
        "rounds": max(
            (entry.band(kind)[0] for entry in contest.entries[:1] for kind in contest.classes), default=[]
        ),
        "scenarios": {kind: list(map(printable, names)) for kind, names in scenarios.items()},
        "agents": agents,
        "measures": _measures(contest),
    }


def _measures(contest: Contest) -> list[dict[str, Any]]:
    """For each measure on which two agents can be compared: their means, and each pair's paired interval."""
    wanted: list[tuple[str, str, list[str] | None]] = [
        ("Score", "regret", None),
        ("Return", "mean_return", None),
    ]
    wanted += [(f"{glossary.title(kind)} regret", "regret", [kind]) for kind in contest.classes]
    wanted += [("Reactive return", "mean_return", ["reactive"])]
    measures = []
    for title, field, kinds in wanted:
        tables = [entry.table(field, kinds) for entry in contest.entries]
        known = {place: table for place, table in enumerate(tables) if table.size}
        pairs = {}
        for first, second in itertools.combinations(known, 2):
            ours, theirs = known[first], known[second]
            order = statistics.is_lower(theirs, ours) - statistics.is_lower(ours, theirs)
            pairs[f"{first},{second}"] = [order, *_short(statistics.interval(ours - theirs) or ())]
        if known:
            means = {place: table.mean() for place, table in known.items()}
            measures.append({"title": title, "lowIsBest": field == "regret", "means": means, "pairs": pairs})
    return measures
