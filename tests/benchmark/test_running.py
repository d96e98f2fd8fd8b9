"""`evaluate`: the same scores however it is run, and nothing lost or mixed on the way."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import ce_envs
from ce_envs.agents.registry import REGISTRY

SMALL = ce_envs.Suite.from_games("small", ["random:actions=3x2"], seeds=2, rounds=100)
QUICK_RUNS = len(ce_envs.get_suite("quick").runs)


def numbers(results):
    return [(run["scenario"], run["seed"], run["swap_regret"], run["mean_return"]) for run in results.records]


def finished_lines(folder):
    return sum(file.read_bytes().count(b"\n") for file in folder.glob("*.jsonl"))


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def command(out, *options):
    start = [sys.executable, "-c", "from ce_envs.cli import main; main()"]
    return [*start, "evaluate", "sl_exp3", "--track", "bandit", "--out", str(out), *options]


@pytest.fixture(scope="module")
def expected():
    return numbers(ce_envs.evaluate("sl_exp3", "quick", "bandit", workers=1))


def test_more_workers_and_other_executors_give_the_same_numbers(expected):
    assert numbers(ce_envs.evaluate("sl_exp3", "quick", "bandit", workers=2)) == expected
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert numbers(ce_envs.evaluate("sl_exp3", "quick", "bandit", executor=pool)) == expected


def test_a_killed_evaluation_resumes(tmp_path, expected):
    with subprocess.Popen(command(tmp_path, "--workers", "1")) as process:
        wait_for(lambda: finished_lines(tmp_path) >= 12)
        process.kill()
    (file,) = tmp_path.glob("*.jsonl")
    before = file.read_bytes()
    assert finished_lines(tmp_path) < QUICK_RUNS
    file.write_bytes(before + b'{"format":1,"agent":"sl_e')
    assert numbers(ce_envs.evaluate("sl_exp3", "quick", "bandit", tmp_path)) == expected
    assert file.read_bytes().startswith(before)
    table = pd.read_json(file, lines=True)
    assert len(table) == QUICK_RUNS and {"suite_version", "options", "versions", "wall_time"} <= set(table)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_dask_cluster_that_loses_a_worker(tmp_path, expected):
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        with subprocess.Popen(command(tmp_path, "--scheduler", cluster.scheduler_address)) as process:
            wait_for(lambda: finished_lines(tmp_path) >= 3)
            os.kill(cluster.workers[0].pid, signal.SIGKILL)
            assert finished_lines(tmp_path) < QUICK_RUNS
        assert process.returncode == 0
    assert numbers(ce_envs.load_results(tmp_path)[0]) == expected


class Faulty:
    """Goes wrong only in the seat that self-play alone gives it."""

    def __init__(self, seat, fault):
        self.n, self.fault = seat.num_actions, fault if seat.index == 1 else None
        print("chatter that must not disturb the worker")

    def act(self, observation):
        if self.fault == "raise":
            raise KeyError("my bug")
        if self.fault == "exit":
            os._exit(3)
        while self.fault == "hang":
            pass
        return {"nan": np.full(self.n, np.nan), "shape": np.ones(9) / 9}.get(self.fault, 0)

    def observe(self, feedback):
        pass


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise", "KeyError: 'my bug'"),
        ("nan", "finite"),
        ("shape", "shape"),
        ("exit", "exit code 3"),
        ("hang", "time limit of 8 s"),
    ],
)
def test_a_fault_fails_that_run_only(tmp_path, fault, cause, expected):
    results = ce_envs.evaluate(
        partial(Faulty, fault=fault), replace(SMALL, seeds=[0]), out=tmp_path, workers=1, time_limit=8
    )
    (failure,) = results.failures
    assert failure["kind"] == "self_play" and cause in failure["error"] and cause in repr(results)
    assert fault == "exit" or " in act" in failure["traceback"] or "InputError" in failure["traceback"]
    (row,) = ce_envs.leaderboard(tmp_path, published=False).rows
    assert (row["rank"], row["score"], row["complete"], row["finished_runs"]) == (None, None, False, 4)


def test_a_failed_run_keeps_its_round_and_traceback(tmp_path):
    def train(env, seat):
        for _ in range(6):
            env.step(env.sample(np.ones(seat.num_actions) / seat.num_actions))
        env.sample([2.0] * seat.num_actions)

    class Late:
        def __init__(self, seat):
            self.answers, self.observe = [0] * 6, lambda feedback: None

        def act(self, observation):
            return self.answers.pop()

    ce_envs.evaluate_all([Late, ce_envs.TrainingLoop(train)], SMALL, out=tmp_path, workers=1)
    late, loop = sorted(ce_envs.load_results(tmp_path), key=lambda entry: entry.agent)
    assert {run["round"] for entry in (late, loop) for run in entry.records} == {7}
    assert "return self.answers.pop()" in late.failures[0]["traceback"] and "in round 7" in repr(late)


def test_a_registered_agent_reaches_the_workers_with_its_options():
    class Stubborn:
        def __init__(self, seat, action=0):
            self.act, self.observe = lambda observation: action, lambda feedback: None

    ce_envs.register_agent("stubborn", Stubborn)
    try:
        mine, built_in = ce_envs.evaluate_all(["stubborn:action=1", "constant:action=1"], SMALL, workers=1)
    finally:
        del REGISTRY["stubborn"]
    assert numbers(mine) == numbers(built_in)
    with pytest.raises(ValueError, match="built-in"):
        ce_envs.register_agent("omwu", Stubborn)


AGENT = """
from helper_of_mine import ACTION
class Agent:
    def __init__(self, seat): pass
    def act(self, observation): return ACTION
    def observe(self, feedback): pass
"""


def test_changed_code_is_never_taken_for_the_old(tmp_path):
    def scores():
        run = [sys.executable, "-B", "-P", "-c", "from ce_envs.cli import main; main()"]
        subprocess.run(
            [*run, "evaluate", "mine:Agent", "--suite", "suite_of_mine:SUITE"], cwd=tmp_path, check=True
        )
        return [row["score"] for row in ce_envs.leaderboard(tmp_path / "results", published=False).rows]

    (tmp_path / "suite_of_mine.py").write_text(
        "import ce_envs\nSUITE = ce_envs.Suite.from_games('s', ['chicken'], seeds=1, rounds=9)"
    )
    (tmp_path / "mine.py").write_text(AGENT)
    (tmp_path / "helper_of_mine.py").write_text("ACTION = 0")
    first = scores()
    stored = [file.read_bytes() for file in tmp_path.glob("results/*")]
    assert scores() == first and [file.read_bytes() for file in tmp_path.glob("results/*")] == stored
    (tmp_path / "helper_of_mine.py").write_text("ACTION = 1")
    assert len(set(scores())) == 2


def test_a_notebooks_agent_has_an_entry_for_each_behaviour(tmp_path):
    cell = """
import ce_envs
ACTION = {}
def train(env, seat):
    while True:
        env.step(ACTION)
suite = ce_envs.Suite.from_games("s", ["chicken"], seeds=1, rounds=9)
ce_envs.evaluate(ce_envs.TrainingLoop(train), suite, "bandit", "results", workers=1)
"""
    counts = []
    for action in 0, 0, 1:
        subprocess.run([sys.executable, "-c", cell.format(action)], cwd=tmp_path, check=True)
        counts.append(finished_lines(tmp_path / "results"))
    assert counts == [5, 5, 10]
    assert [entry.complete for entry in ce_envs.load_results(tmp_path)] == [True, True]


def test_other_options_suites_and_tracks_stay_apart(tmp_path):
    ce_envs.evaluate_all(["exp3", "exp3:eta=9"], SMALL, out=tmp_path, names=["same", "same"])
    for suite, track in (
        (replace(SMALL, version=2), "full"),
        (replace(SMALL, rounds=50), "full"),
        (SMALL, "bandit"),
    ):
        ce_envs.evaluate("exp3", suite, track, tmp_path, name="same", workers=1)
    board = ce_envs.leaderboard(tmp_path, published=False)
    assert sorted(len(contest.rows) for contest in board.contests) == [1, 1, 1, 2]
    assert all(row["complete"] for row in board.rows) and finished_lines(tmp_path) == 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"track": "bandit"}, "'sl_exp3' would do"),
        ({"suite": "quik"}, "did you mean 'quick'"),
        ({"workers": 0}, "workers"),
        ({"resume": True}, "resume needs out"),
    ],
)
def test_mistakes_are_caught_before_any_run(arguments, message):
    with pytest.raises(ValueError, match=message):
        ce_envs.evaluate("sl_omwu", **arguments)


def test_self_play_in_a_large_game_keeps_its_regrets():
    games = "zero_sum:actions=220", "chicken"
    suite = ce_envs.Suite("large", [ce_envs.Scenario(game, game, "self_play") for game in games], 1, 20)
    results = ce_envs.evaluate("omwu", suite, workers=1)
    assert results.score > 0 and [run["ce_distance"] is None for run in results.records] == [False, True]
    assert results.summary()["ce_distance"] is None


STORED = Path(__file__).with_name("results-format-1.jsonl")
ONLINE = {"division": "online", "trained_on": None, "trained_rounds": None}


def test_results_of_format_1_open_whole():
    (entry,) = ce_envs.load_results(STORED)
    lines = sorted(map(json.loads, STORED.read_text().splitlines()), key=lambda r: (r["scenario"], r["seed"]))
    added = [{"draw": None, "scored": r["kind"] != "reactive", "rounds_played": r["rounds"]} for r in lines]
    assert entry.records == [line | more | ONLINE for line, more in zip(lines, added, strict=True)]
    table = pd.read_json(STORED, lines=True).query("kind != 'reactive'")
    assert entry.score == pytest.approx((1000 * table.swap_regret / table.rounds).mean())


def test_results_of_format_2_open_whole():
    stored = STORED.with_name("results-format-2.jsonl")
    (entry,) = ce_envs.load_results(stored)
    assert sorted(map(json.dumps, entry.records)) == sorted(
        json.dumps(json.loads(line) | ONLINE) for line in stored.read_text().splitlines()
    )
    table = pd.read_json(stored, lines=True).query("scored")
    assert entry.score == pytest.approx((1000 * table.swap_regret / table.rounds_played).mean())


def test_results_saved_on_windows_read_the_same(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(
        b"\xef\xbb\xbf" + STORED.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip()
    )
    assert ce_envs.load_results(tmp_path)[0].records == ce_envs.load_results(STORED)[0].records


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format":1', '"format":3', "upgrade"),
        ('"swap_regret"', '"x"', "swap_regret"),
        ("{", "", "line 1"),
        ('"status":"', '"status":"x', "status"),
        ('"curve":[', '"curve":["x",', "curve"),
        ('"mean_return":', '"mean_return":NaN,"x":', "mean_return"),
        ('"kind":"', '"kind":"x', "kind"),
    ],
)
def test_a_damaged_record_is_named(tmp_path, old, new, message):
    (tmp_path / "a.jsonl").write_text(STORED.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match=message):
        ce_envs.load_results(tmp_path)
