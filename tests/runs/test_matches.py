"""A match as data in, and a record for each seat out: batched, isolated, and stored."""

import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Spy, random_payoffs

import ce_envs
from ce_envs.engine.engine import Engine
from ce_envs.runs import schedule
from ce_envs.runs.batches import plan
from ce_envs.runs.match import MatchSpec
from ce_envs.runs.schedule import run_matches

OPTIONS = {"feedback": "bandit", "noise": 0.1}
MATCHES = [MatchSpec("random:actions=3,seed=1", ["exp3", "uniform"], 50, seed, OPTIONS) for seed in range(3)]
AGENTS = [
    *["omwu", "omwu:eta=0.3", "sl_omwu:initial=random", "exp3", "q_learning", "switching", "tit_for_tat"],
    *["regret_maximiser", ce_envs.Population(["omwu", "tit_for_tat"])],
]


def assert_as_played_alone(match, outcome):
    report = ce_envs.play(match.played_game(), match.agents, match.rounds, seed=match.seed, **match.options)
    assert len(outcome["seats"]) == report.game.num_players
    for seat, record in enumerate(outcome["seats"]):
        for name in "returns", "swap_regret", "internal_regret", "external_regret":
            assert record[name] == getattr(report, name)[seat]
        assert [record[name] for name in ("rounds", "ce_gap", "cce_gap")] == [
            report.rounds,
            report.ce_gap,
            report.cce_gap,
        ]
        assert (record["gave"] == "actions") == report.agents.gave_actions[seat]
        assert record["curve_rounds"] == report.curves.rounds.tolist()
        np.testing.assert_array_equal(record["curves"], np.array(report.curves[1:])[..., seat])


@pytest.fixture
def played(monkeypatch):
    """How many matches each call has played, apart from its replays."""
    counts, play = [], schedule.play_matches

    def counting(pool, matches, title, keep):
        counts.extend([len(matches)] * (title == "playing"))
        play(pool, matches, title, keep)

    monkeypatch.setattr(schedule, "play_matches", counting)
    return counts


@settings(max_examples=8)
@given(
    st.lists(st.tuples(*[st.sampled_from(AGENTS)] * 2), min_size=12, max_size=40),
    st.sampled_from([{}, {"noise": 0.5, "horizon": 500}]),
)
def test_a_batch_of_any_line_ups_gives_exactly_the_numbers_of_each_match_alone(lineups, options):
    family = "random:actions=5x6"
    matches = [MatchSpec(family, agents, 70, k % 5, options, k % 3) for k, agents in enumerate(lineups)]
    lanes, start = [], Engine.start
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("a process was started"))
        patch.setattr(Engine, "start", lambda self, *rest: lanes.append(self.lanes) or start(self, *rest))
        outcomes = run_matches(matches, workers=1)
    assert sum(lanes) == len(matches) and len(lanes) <= 2
    for match, outcome in zip(matches, outcomes, strict=True):
        assert_as_played_alone(match, outcome)


def test_matches_that_cannot_share_an_engine_do_not():
    table = random_payoffs((5, 6))
    games = [
        ce_envs.Game(table),
        ce_envs.Game(table, default_scale="observed"),
        ce_envs.Schedule([table, -table], 9),
    ]
    matches = [MatchSpec(game, ["omwu"], 40, seed) for game in games for seed in range(12)]
    matches += [MatchSpec(games[0], ["omwu"], 40, seed, {"continuation": 0.9}) for seed in range(12)]
    matches += [
        MatchSpec(games[0], ["omwu"], 41, 0),
        MatchSpec("el_farol:players=40", ["omwu:initial=random"], 40),
    ]
    assert [len(batch) for batch in plan(matches, 1).batches] == [12, 12, *[1] * 26]
    for match, outcome in zip(matches, run_matches(matches, workers=2), strict=True):
        assert_as_played_alone(match, outcome)


def test_only_compiled_built_in_agents_escape_isolation():
    others = [Spy, "reference:Spy", ce_envs.Population(["omwu", Spy])]
    matches = [MatchSpec("chicken", ["omwu", agent], 9) for agent in ["mwu", *others]]
    matches.append(MatchSpec("chicken", [ce_envs.AgentSpec("per_signal", agent=Spy)], 9))
    assert plan(matches, 1) == ([[0]], [1, 2, 3, 4])


def test_one_bad_match_does_not_take_its_batch_along():
    table = random_payoffs((5, 6))
    matches = [MatchSpec(ce_envs.Game(table * (1e300 if k == 4 else 1)), ["omwu"], 9) for k in range(12)]
    outcomes = run_matches(matches, workers=1)
    assert [k for k, outcome in enumerate(outcomes) if outcome["status"] != "ok"] == [4]
    assert "rescale" in outcomes[4]["error"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_a_batch_keeps_the_time_limit_and_stops_at_ctrl_c(request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    request.addfinalizer(partial(signal.signal, signal.SIGINT, inherited))
    endless = [replace(MATCHES[0], rounds=10**12)]
    assert "time limit of 0.05 s" in run_matches(endless, time_limit=0.05)[0]["error"]
    threads, started = threading.active_count(), time.monotonic()
    (timer := threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT])).start()
    with pytest.raises(KeyboardInterrupt):
        run_matches(endless, time_limit=100)
    timer.join()
    assert threading.active_count() <= threads and time.monotonic() - started < 90


def test_only_missing_and_changed_matches_are_played(tmp_path, played, monkeypatch):
    run_matches(MATCHES[:2], tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_text(file.read_text() + '{"format":1,"ma')
    for _ in range(2):
        for match, outcome in zip(MATCHES, run_matches(MATCHES, tmp_path), strict=True):
            assert_as_played_alone(match, outcome)
    table = random_payoffs((3, 3))
    games = [table, table + 1e-12, ce_envs.Game(table, default_scale="observed"), "random:actions=3"]
    changes = [{"rounds": 51}, {"agents": ["exp3:eta=2", "uniform"]}, {"options": {}}, {"normalised": True}]
    for change in [*changes, *({"game": game} for game in games), {"game": games[-1], "game_seed": 1}]:
        run_matches([replace(MATCHES[0], **change)], tmp_path)
    monkeypatch.setattr("ce_envs.runs.match_file.library_identity", lambda: "a later release")
    run_matches(MATCHES, tmp_path)
    assert played == [2, 1, 0, *[1] * 9, 3]


def from_file(seat, path):
    return Spy(seat, int(path.read_text()))


def test_the_users_agents_are_reused_only_when_asked_and_if_they_repeat(tmp_path, played):
    (weights := tmp_path / "weights").write_text("0")
    # The code of the first two is the same, and so are all of their plain settings.
    agents = [partial(Spy, move=np.array(move)) for move in ([0.5, 0.5], [1.0, 0.0])]
    agents += [partial(from_file, path=weights), partial(Spy, move=5)]
    matches = [MatchSpec("chicken", [agent, "omwu"], 9, seed) for agent in agents for seed in range(4)]
    with schedule.open_pool(workers=1) as pool:  # One worker serves every call, which saves starting more.

        def run(some, resume):
            with schedule.open_match_file(tmp_path, some) as file:
                outcomes = schedule._complete(pool, some, file, resume)
            for index, match in enumerate(some[:12]):
                assert_as_played_alone(match, outcomes[index])
            return outcomes

        assert "from 0 to 1" in run(matches, False)[12]["error"]
        run(matches[:10], False)
        run(matches, True)  # The fuller series is kept, and failures never are.
        weights.write_text("1")
        run(matches[:10], True)
        run(matches, True)  # The fuller series is stale now, and none of it may mix with the new one.
    assert played == [16, 10, 4, 10, 6]


def test_another_file_is_not_overwritten(tmp_path):
    run_matches(MATCHES[:1], tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_text('{"format": 1}\n')
    with pytest.raises(ValueError, match="not a stored match"):
        run_matches(MATCHES, tmp_path)
    assert file.read_text() == '{"format": 1}\n'
