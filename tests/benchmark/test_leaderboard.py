"""Statistics and exports, on made-up records whose answers are known."""

import csv
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_results import KINDS, LUCK, NAMES, altered, entry
from markdown import markdown
from matplotlib.figure import Figure
from scipy import stats

import ce_envs
from ce_envs.benchmark import statistics


@pytest.fixture(scope="module")
def board():
    entries = [entry(name, LUCK + 10 * i, earned=i / 10) for i, name in enumerate(NAMES)]
    return ce_envs.leaderboard(*entries, entry("blind", LUCK, "bandit"), published=False)


def test_the_score_leaves_out_the_reactive_class():
    row = entry("a", LUCK).summary()
    assert row["score"] == pytest.approx(2 * LUCK[:4].mean())
    assert row["learning_regret"] == pytest.approx(2 * LUCK[2].mean())
    assert row["worst_regret"] == pytest.approx(2 * LUCK[:4].mean(axis=1).max())


@pytest.mark.parametrize("design", [(1, 2), (1, 3), (10, 2), (10, 3), (63, 2), (63, 5)], ids=str)
@pytest.mark.parametrize("share", [None, 0.7, 0.97])
def test_intervals_cover_the_truth(design, share):
    """One scenario has `share` of the variance; that is where few seeds mislead most."""
    scenarios, seeds = design
    variances = np.ones(scenarios)
    if share and scenarios > 1:
        variances[0] = (scenarios - 1) * share / (1 - share)
    means = np.arange(scenarios)[:, None] * 1000.0
    noise = np.random.default_rng(0).normal(size=(6000, scenarios, seeds)) * np.sqrt(variances)[:, None]
    low, high = np.array([statistics.interval(means + each) for each in noise]).T
    assert ((low < means.mean()) & (means.mean() < high)).mean() >= 0.93


def test_intervals_are_students_for_one_scenario_and_tight_for_many():
    expected = stats.ttest_1samp(LUCK[0], 0).confidence_interval()
    assert statistics.interval(LUCK[:1]) == pytest.approx(tuple(expected))
    tables = np.arange(63)[:, None] * 1000.0 + np.random.default_rng(0).normal(size=(300, 63, 5))
    width = np.diff([statistics.interval(table) for table in tables]).mean()
    assert width == pytest.approx(2 * 1.96 / np.sqrt(63 * 5), rel=0.06)


@given(st.integers(0, 10**6))
def test_ranks_follow_the_scores_and_a_shared_one_hides_no_difference(seed):
    random = np.random.default_rng(seed)
    tables = [random.normal(3 * random.random(), random.choice([0.1, 1]), (1, 5)) for _ in range(8)]
    tests = [[stats.ttest_rel(a[0], b[0]) if a is not b else None for b in tables] for a in tables]
    better = np.array(
        [[bool(test and test.pvalue < 0.05 and test.statistic < 0) for test in row] for row in tests]
    )
    means = np.mean(tables, axis=(1, 2))
    ranks = np.array(statistics.ranks(tables))
    assert ranks.tolist() == [1 + better[:, means <= mean].any(axis=1).sum() for mean in means]
    assert (np.diff(ranks[means.argsort()]) >= 0).all()
    assert (ranks[:, None] < ranks)[better].all()


def test_an_incomplete_entry_shows_no_figure(tmp_path):
    whole = entry("whole", LUCK)
    failure = {"status": "failed", "error": "KeyError", "round": 7}
    part = ce_envs.Results(
        run | {"agent": "part"} | (failure if run["seed"] else {}) for run in whole.records
    )
    assert (part.score, part.interval, part.curve, part.mean("regret")) == (None, None, ([], []), None)
    assert not part.by_scenario("regret") and not part.table("regret", KINDS).size and "round 7" in repr(part)
    board = ce_envs.leaderboard(whole, part, published=False)
    assert not [
        key for key, value in board.rows[1].items() if isinstance(value, float) or ("worst" in key and value)
    ]
    assert "incomplete: 5 of 25 runs" in board.to_latex()
    assert [text.get_text() for text in board.plot().legends[0].get_texts()] == ["whole"]
    with pytest.raises(ValueError, match="no entry"):
        ce_envs.leaderboard(part, published=False).save(tmp_path / "figure.png")


@pytest.mark.parametrize(
    ("power", "flagged"), [(0.0, ""), (0.5, ""), (0.8, ""), (0.9, "learning"), (1.0, "learning")]
)
def test_growth_is_measured_by_class_and_flagged_if_almost_linear(power, flagged):
    marks = [1, 10, 62, 100, 500]

    def curve(run):
        return [1e-9, 1e-9, 1e-9, 1e-6, 1e-3] if run["kind"] != "learning" else [3 * t**power for t in marks]

    grown = ce_envs.Results(
        run | {"curve_rounds": marks, "curve": curve(run)} for run in entry("a", LUCK).records
    )
    assert grown.growth == pytest.approx(
        {"self_play": 0, "oblivious": 0, "learning": power, "adversarial": 0}
    )
    board = ce_envs.leaderboard(grown, published=False)
    assert board.rows[0]["linear_in"] == flagged
    assert ("linear growth" in board.to_text(brief=True)) == bool(flagged)


def test_entries_that_disagree_on_what_is_scored_are_not_ranked():
    forged = ce_envs.Results(
        run | {"format": 2, "scored": run["kind"] == "learning"} for run in entry("forged", LUCK).records
    )
    with pytest.raises(ValueError, match="edited"):
        str(ce_envs.leaderboard(entry("a", LUCK), forged, published=False))


@pytest.mark.parametrize("runs", [20, 81, 360])
@pytest.mark.parametrize("spread", [0.1, 3.0])
def test_two_draws_of_one_agent_are_consistent_however_skewed_its_regrets(runs, spread):
    random = np.random.default_rng(0)
    tables = random.lognormal(random.normal(size=runs), spread, (4000, 2, runs))
    apart = np.array([statistics.discrepancy(*pair) for pair in tables])
    assert (abs(apart) > statistics.MOST_DISCREPANCY).mean() < 0.003 and 0.9 < apart.std() < 1.4


def test_an_interval_never_goes_below_zero():
    assert entry("a", np.diag([500.0, 0, 0, 0, 0])).interval[0] == 0


def test_ranks_are_paired_and_shared():
    jitter = np.tile([1, -1, 0.5, -0.4, 0], (5, 1))
    entries = (
        entry("best", LUCK),
        entry("twin", LUCK + jitter),
        entry("just behind", LUCK + 1),
        entry("cut", LUCK[:2] * 0),
    )
    rows = ce_envs.leaderboard(*entries, published=False).rows
    assert [(row["agent"], row["rank"]) for row in rows] == [
        ("best", 1),
        ("twin", 1),
        ("just behind", 3),
        ("cut", None),
    ]
    assert rows[2]["score_low"] < rows[0]["score_high"]


def test_names_stay_text_in_every_format(board, tmp_path):
    assert [row["agent"] for row in json.loads(board.to_json())][:5] == NAMES
    assert [row["agent"] for row in csv.DictReader(io.StringIO(board.to_csv()))][:4] == [
        NAMES[0],
        "'=1+1",
        *NAMES[2:4],
    ]
    assert all(name in str(board) for name in NAMES[:4])
    rendered = markdown(board.to_markdown(), extensions=["tables"])
    assert all(text in rendered for text in ("&lt;script&gt;alert(1)", ">a_b&amp;c<", ">[red]<", "x|*y*"))
    assert all(text in board.to_latex() for text in (r"a\_b\&c", r"\textless{}script", "{[}red{]}", r"95\%"))
    assert (
        "\x1b" not in str(board) + board.to_csv() + board.to_markdown() + board.to_latex() + board.to_html()
    )
    board.save(tmp_path / "figure.pdf")
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def labels(board):
    """The names in the first printed table."""
    return re.findall(r"^ *\d+  (\S+(?: \S+)*)", board.to_text(brief=True), re.M)


def test_by_default_a_table_has_ones_own_rows_the_references_and_the_best_of_the_rest():
    mine, where = altered("mwu", "full", "mine", 3), {"suite": "quick", "track": "full"}
    board, references = ce_envs.leaderboard(mine, **where), ["bm_omwu", "sl_omwu", "omwu"]
    rest = [row for row in board.rows if row["label"] not in [*references, "mine"]]
    best = {row["division"]: row["label"] for row in reversed(rest)}.values()
    assert sorted(labels(board)) == sorted([*best, *references, "mine (yours)"])
    assert f"{len(board.rows) - len(labels(board))} more not shown" in str(board)
    assert "**mine** (yours)" in board.to_markdown() and r"\textit{mine}" in board.to_latex()
    assert len(labels(ce_envs.leaderboard(mine, show="all", **where))) == len(board.rows)
    assert len(labels(ce_envs.leaderboard(**where))) == len(board.rows) - 1


def test_chosen_rows_keep_their_ranks_in_every_format():
    entries = [entry(name, LUCK + 10 * i) for i, name in enumerate(["a", "b1", "b2", "[c]"])]
    board = ce_envs.leaderboard(*entries, entry("a", LUCK, "bandit"), published=False, show=["b*", "[c]"])
    assert [(row["rank"], row["agent"]) for row in json.loads(board.to_json())] == [
        (2, "b1"),
        (3, "b2"),
        (4, "[c]"),
    ]
    assert labels(board) == [text.get_text() for text in board.plot().legends[0].get_texts()]
    with pytest.raises(ValueError, match="did you mean 'b1'"):
        ce_envs.leaderboard(*entries, published=False, show="bb1")


@pytest.mark.parametrize(
    ("name", "factor", "expected"),
    [("omwu", 1, ["omwu"]), ("mine", 1, ["mine = omwu"]), ("omwu", 1.001, ["omwu (published)", "omwu"])],
)
def test_a_run_that_equals_a_published_row_shows_once(name, factor, expected):
    mine = altered("omwu", "full", name, factor)
    rows = ce_envs.leaderboard(mine, suite="quick", track="full", show="omwu").rows
    assert [row["label"] for row in rows] == expected
    assert (rows[-1]["own"], rows[-1]["published"]) == (True, factor == 1)


def test_latex_is_one_labelled_table_with_the_best_in_bold(board):
    scores = board.to_latex()
    assert scores.count(r"\begin{table}") == 1 and r"\label{tab:made-v1-full-scores}" in scores
    best = [2 * LUCK[:4].mean(), 2 * LUCK[:4].mean(axis=1).max(), 0.4]
    assert list(map(float, re.findall(r"\\textbf{(.*?)}", scores))) == pytest.approx(best, rel=0.005)
    assert board.to_latex("self_play").count(r"\textbf{1.00}") == len(NAMES)
    with pytest.raises(ValueError, match="did you mean 'classes'"):
        board.to_latex("class")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_every_latex_table_compiles(board, tmp_path):
    tables = "".join(map(board.to_latex, ["scores", "classes", "self_play", "growth", "reactive"]))
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + tables + r"\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True, input=b"")


def test_curves_have_bands_and_differ_without_colour(board):
    axes = Figure().subplots()
    assert board.plot("learning", axes) is axes.figure
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("rounds", "total swap regret")
    assert len({line.get_marker() for line in axes.lines}) == len(axes.get_legend().get_texts()) == len(NAMES)
    assert axes.lines[0].get_ydata()[-1] == pytest.approx(LUCK[2].mean())
    band = axes.collections[0].get_paths()[0].vertices
    expected = stats.ttest_1samp(LUCK[2], 0).confidence_interval()
    assert np.unique(band[band[:, 0] == 500, 1]) == pytest.approx([max(expected.low, 0.01), expected.high])
    with pytest.raises(ValueError, match="did you mean 'returns'"):
        board.plot(["scores", "return"])
