"""Fill the tables of scores and speeds from the stored results: python docs/make_tables.py

In README.md and docs/, it rewrites what stands between `<!-- table: NAME ARGUMENTS -->` and `<!-- end -->`.
NAME is one of `TABLES`, whose function gets the arguments.
"""

import json
import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import ce_envs

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "benchmarks"))
from harness import duration  # noqa: E402

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REGION = re.compile(r"^(<!-- table: (.+?) -->\n).*?^(<!-- end -->)$", re.M | re.S)
SPEEDS = json.loads((ROOT / "benchmarks" / "results.json").read_text(encoding="utf-8"))

# The short table of speeds: a row's title, its peer, its group, and a pattern for its cases' names.
SUMMARY = [
    ("One step of an environment", "OpenSpiel", "env", "parallel_env.step"),
    ("One step of many copies", "matrax", "env", "vector_env.step"),
    ("One step inside JAX", "matrax", "jax_env", ""),
    ("Matches of SL-OMWU and BM-OMWU", "a JAX program", "learner", ", (sl|bm)_omwu"),
    ("Matches of OMWU", "a JAX program", "learner", ", omwu"),
    ("Equilibria and distances, random games", "SciPy", "solver", r", (random|\d players)"),
    ("Equilibria and distances, zero-sum games or nearly so", "SciPy", "solver", "zero-sum"),
    ("Payoffs of games without tables", "Gambit", "crowd", ""),
    ("Tournaments", "Axelrod", "study", "Tournament"),
    ("Alpha-rank and Nash averaging", "OpenSpiel", "rating", ""),
]


def markdown(header, rows, words=1):
    """A table whose first `words` columns are text, and the others figures."""
    rule = ["---"] * words + ["--:"] * (len(header) - words)
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in (header, rule, *rows))


def figure(value):
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


board = cache(lambda suite: ce_envs.leaderboard(suite=suite))


def scores(suite):
    """Every published row of a suite, track by track."""
    return board(suite).to_markdown("scores")


def chosen_scores(suite, *entries):
    """Those of the entries, each written `agent/track`, that are published."""
    rows = [
        (
            f"`{row['agent']}`" + " (pretrained)" * (row["division"] == "pretrained"),
            row["track"],
            figure(row["score"]),
            f"{figure(row['score_low'])} to {figure(row['score_high'])}",
            f"{row['mean_return']:.3f}",
        )
        for row in board(suite).rows
        if f"{row['agent']}/{row['track']}" in entries
    ]
    return markdown(["Agent", "Feedback", "Score", "95% interval", "Return"], rows, words=2)


def fresh_scores(suite, *entries):
    """Those entries' scores on the fresh draws that they were checked on."""
    findings = json.loads((ROOT / "baselines" / "fresh.json").read_text(encoding="utf-8"))
    rows = []
    for agent, track in (entry.split("/") for entry in entries):
        found = findings[f"{suite}/{track}/{agent}"]
        interval = " to ".join(map(figure, found["interval"]))
        rows.append((f"`{agent}`", track, figure(found["score"]), interval, figure(found["held_out"])))
    return markdown(["Agent", "Feedback", "Score", "95% interval", "Held-out families"], rows, words=2)


def largest_shares(*agents):
    """For each agent and main suite, the opponent that supplies most of its score on the full track."""

    def largest(agent, suite):
        (contest,) = (each for each in board(suite).contests if each.track == "full")
        (entry,) = (each for each in contest.entries if each.agent == agent)
        regrets = Counter()
        for scenario, by_seed in entry.by_scenario("regret", None).items():
            regrets[scenario.split("/")[-1]] += sum(by_seed)
        ((opponent, regret),) = regrets.most_common(1)
        return f"`{opponent}`, {regret / regrets.total():.0%}"

    suites = "standard", "quick", "long"
    rows = [(f"`{agent}`", *(largest(agent, suite) for suite in suites)) for agent in agents]
    return markdown(["Agent", *(f"On `{suite}`" for suite in suites)], rows, words=4)


def ratio(case):
    return case["theirs"] / case["ours"]


def is_met(case):
    return ratio(case) >= case["target"]


def speed_summary():
    """The range of the ratios for each kind of work that has been measured."""
    rows = []
    for title, peer, group, pattern in SUMMARY:
        cases = [case for name, case in SPEEDS["groups"].get(group, {}).items() if re.search(pattern, name)]
        if ratios := sorted(map(ratio, cases)):
            span = " to ".join(dict.fromkeys(map(figure, (ratios[0], ratios[-1]))))
            rows.append((title, peer, span, f"{sum(map(is_met, cases))} of {len(cases)}"))
    return markdown(["Work", "Compared with", "Times as fast", "Cases on target"], rows, words=2)


def speed(group):
    """Every case of a group, folded away under the number that meet their targets."""
    if not (cases := SPEEDS["groups"].get(group)):
        return f"No measurement is stored yet. `python benchmarks/run.py {group}` makes one.\n"
    rows = [
        (
            name,
            case["peer"],
            duration(case["ours"]),
            duration(case["theirs"]),
            figure(ratio(case)),
            f"{round(case['target'], 2):,g}" + ", missed" * (not is_met(case)),
        )
        for name, case in cases.items()
    ]
    table = markdown(["Work", "Peer", "Ours", "Theirs", "Ratio", "Target"], rows, words=2)
    met = sum(map(is_met, cases.values()))
    title = f"Group <code>{group}</code>: {met} of {len(cases)} cases meet their target"
    return f'<details markdown="1">\n<summary>{title}</summary>\n\n{table}\n</details>\n'


def versions():
    """The software that the speeds were measured with."""
    return ", ".join(f"{name} {version}" for name, version in SPEEDS["versions"].items()) + ".\n"


TABLES = {
    each.__name__: each
    for each in (scores, chosen_scores, fresh_scores, largest_shares, speed_summary, speed, versions)
}


def filled(text):
    """The page with every region written anew."""

    def fill(region):
        name, *arguments = region[2].split()
        return f"{region[1]}\n{TABLES[name](*arguments)}\n{region[3]}"

    return REGION.sub(fill, text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
