"""The manual runs as it is written, and its tables are those of the stored results."""

import os
import re
import runpy
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import ce_envs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, opening):
    return re.findall(rf"^```{opening}\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_blocks(page, tmp_path):
    for block in blocks(page, "python title=.+?"):
        compile(block, page.name, "exec")
    if code := "\n".join(blocks(page, "python")):
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    # Installing and testing are what CI itself does; every other command runs here.
    for line in "\n".join(blocks(page, "sh")).replace("\\\n", " ").replace("&&", "\n").splitlines():
        if (words := shlex.split(line, comments=True)) and words[0] not in ("pip", "pytest"):
            subprocess.run([Path(sys.executable).with_name(words[0]), *words[1:]], cwd=tmp_path, check=True)


def test_tables_are_those_of_the_stored_results():
    filled = runpy.run_path(ROOT / "docs" / "make_tables.py")["filled"]
    texts = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
    stale = [name for name, text in texts.items() if filled(text) != text]
    assert not stale, "run python docs/make_tables.py"
    assert filled(texts["README.md"].replace("| `bm_omwu` |", "| `another` |")) == texts["README.md"]


def rows_of(page, pattern):
    """The rows of tables that start with a name and three numbers."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    rows = re.findall(rf"^\| {pattern} \| ([\d,.]+) \| ([\d,.]+) \| ([\d,.]+) \|", text, re.M)
    return {name: [float(cell.replace(",", "")) for cell in cells] for name, *cells in rows}


def test_the_table_of_suites_is_true():
    rows = rows_of("benchmark.md", r"`(\w+)`")
    assert "standard" in rows
    for name, row in rows.items():
        suite = ce_envs.get_suite(name)
        runs = [scenario.scored for scenario in suite.scenarios for _ in suite.seeds]
        assert row == [runs.count(True), runs.count(False), suite.rounds]


def test_the_table_of_regret_in_self_play_is_true():
    rows = rows_of("learners.md", r"([A-Z-]*OMWU)")
    assert len(rows) == 3
    for name, row in rows.items():
        agent = name.lower().replace("-", "_")
        reports = (ce_envs.play("shapley_variant", agent, rounds) for rounds in (1000, 10_000, 100_000))
        assert [report.swap_regret.max() for report in reports] == pytest.approx(row, rel=0.02)


def test_every_group_of_benchmarks_has_a_place():
    groups = {file.stem.removesuffix("_cases") for file in ROOT.glob("benchmarks/*_cases.py")}
    page = (ROOT / "docs" / "speed.md").read_text(encoding="utf-8")
    assert groups <= set(re.findall(r"<!-- table: speed (\w+) -->", page))


def test_links_from_the_readme_lead_to_files():
    links = re.findall(r"\]\((docs/[^)#]+)", PAGES[0].read_text(encoding="utf-8"))
    assert links and [link for link in links if not (ROOT / link).exists()] == []


def test_the_wheel_works_from_an_awkward_path_where_nothing_can_be_cached(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    site = tmp_path / "Zoë's étude 1"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    # A file in the way blocks a cache folder even for root, whom permissions do not stop.
    for folder in list(site.glob("**/")):
        (folder / "__pycache__").touch()
    nowhere = str(site / "__pycache__" / "cache")
    environment = {**os.environ, "NUMBA_CACHE_DIR": nowhere, "XDG_CACHE_HOME": nowhere, "HOME": nowhere}
    code = """
import ce_envs
assert "étude" in ce_envs.__file__
suite = ce_envs.Suite.from_games("s", ["chicken"], seeds=1, rounds=9)
print(ce_envs.evaluate("sl_omwu", suite, out="résultats", workers=1))
assert "sl_omwu" in ce_envs.leaderboard(suite="quick").to_html()
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=site, env=environment, check=True, capture_output=True, text=True
    )
    assert "swap regret per 1,000 rounds" in done.stdout
    assert (site / "ce_envs" / "py.typed").exists()
