"""Games without tables in `play`: the same matches as on their tables, and reports that need no table."""

import json
import pickle
from functools import partial

import numpy as np
import pytest
from crowd_kinds import KINDS
from hypothesis import given, settings
from hypothesis import strategies as st

import ce_envs
from ce_envs import games
from ce_envs.engine.engine import Engine
from ce_envs.errors import StateError

MEASURES = "returns", "swap_regret", "internal_regret", "external_regret"
AGENTS = ["bm_omwu:initial=random", "sl_omwu", "omwu:scale=range", "regret_matching", "exp3", "fixed"]
ROADS = ce_envs.load_game("congestion:players=40,actions=5")


def assert_alike(first, second, tolerance=0.0):
    for measure in MEASURES:
        np.testing.assert_allclose(getattr(first, measure), getattr(second, measure), tolerance, tolerance)


class InPython:
    """Hides an agent from the engine, which then has to ask it."""

    def __init__(self, seat, name):
        agent = ce_envs.Population([name])(seat)
        self.act, self.observe = agent.act, agent.observe


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(3, 5), st.lists(st.sampled_from(AGENTS), min_size=5, max_size=5))
def test_whole_matches_equal_those_on_the_table(kind, seed, players, agents):
    rng = np.random.default_rng(seed)
    game, _ = kind(rng, tuple(rng.integers(4, 6, players).tolist()))
    ours, theirs = (
        ce_envs.play(each, agents[:players], 25, seed=seed, trace=True) for each in (game, game.to_table())
    )
    assert_alike(ours, theirs, 1e-8)
    np.testing.assert_array_equal(ours.trace.actions, theirs.trace.actions)
    np.testing.assert_allclose(ours.trace.rewards, theirs.trace.rewards, atol=1e-9)
    np.testing.assert_allclose(ours.joint, theirs.joint, atol=1e-9)
    np.testing.assert_allclose(np.hstack(ours.mean_strategies), np.hstack(theirs.mean_strategies), atol=1e-9)
    np.testing.assert_allclose(ours.ce_gap, ce_envs.ce_gap(game.to_table(), ours.joint), atol=1e-9)


def test_a_crowds_measures_follow_from_its_trace():
    report = ce_envs.play(ROADS, "bm_omwu:initial=random", 30, seed=0, trace=True, window=10)
    x = np.array(report.trace.strategies)
    u = np.stack([ROADS.payoff_vectors(x[:, t]) for t in range(30)], axis=1)
    gains = np.einsum("itj,itk->ijk", x, u) - (x * u).sum(axis=1)[..., None]
    np.testing.assert_allclose(report.swap_regret, gains.max(axis=2).sum(axis=1), 1e-10)
    np.testing.assert_allclose(report.welfare, (x * u).sum() / 30)
    np.testing.assert_allclose(report.curves.returns[-1], (x * u).sum(axis=(1, 2)))
    np.testing.assert_allclose(report.last(10).returns, (x * u)[:, 20:].sum(axis=(1, 2)))
    np.testing.assert_allclose(report.last(10).loads, x[:, 20:].sum(axis=0).mean(axis=0))
    rounds, loads = report.load_curves
    np.testing.assert_allclose(loads[-1], x[:, rounds[-2] :].sum(axis=0).mean(axis=0))
    np.testing.assert_allclose(pickle.loads(pickle.dumps(report)).load_curves.loads, loads)


def test_a_far_worst_case_costs_no_digits():
    costs = np.tile(np.arange(1.0, 41), (5, 1)) * np.arange(1, 6)[:, None]
    far = costs.copy()
    far[:, -1] = 1e40  # If everybody takes one road, which one of the players never does.
    agents = [ce_envs.AgentSpec("constant", action=road) for road in (0, 1)] + ["bm_omwu"] * 38
    near, remote = (
        ce_envs.play(games.congestion_game([[[road] for road in range(5)]] * 40, each), agents, 20)
        for each in (costs, far)
    )
    np.testing.assert_allclose(remote.swap_regret[2:], near.swap_regret[2:], 1e-9)
    np.testing.assert_allclose(remote.returns[2:], near.returns[2:], 1e-12)


@pytest.mark.parametrize("name", ["bm_omwu:initial=random", "exp3", "hart_mas_colell", "fictitious_play"])
def test_columns_play_as_agents_in_python_do(name):
    match = partial(ce_envs.play, ROADS, rounds=30, seed=1)
    assert_alike(match(name), match(partial(InPython, name=name)))


def test_like_seats_share_their_stages_whatever_their_settings(monkeypatch):
    stages, prepare = [], Engine.prepare
    monkeypatch.setattr(
        Engine, "prepare", lambda self: stages.append(self.round.stage_count) or prepare(self)
    )
    routes = [[[road] for road in range(4 + seat % 2)] for seat in range(400)]
    game = games.routing_game(routes, np.ones(400), [[road, 1] for road in range(5)])
    agents = [f"bm_omwu:eta={1 + seat % 7}" for seat in range(400)]
    ce_envs.play(game, ce_envs.play(game, agents, 2).agents, 2)
    assert max(stages) < 25


@pytest.mark.parametrize("name", ["sl_omwu:initial=random", "exp3"])
def test_a_crowd_carries_on(name):
    first = ce_envs.play(ROADS, name, 12, seed=2)
    second = ce_envs.play(ROADS, pickle.loads(pickle.dumps(first.agents)), 8)
    third = ce_envs.play(ROADS, second.agents, 10)
    assert_alike(third, ce_envs.play(ROADS, name, 30, seed=2, window=10).last(10), 1e-10)


def test_a_callback_sees_the_live_agents_and_may_change_them():
    seen = []

    def push(report):
        seen.append(report.agents[7].learner.strategy)
        report.agents[7].learner.update([0, 0, 0, 0, 100])

    match = partial(ce_envs.play, ROADS, rounds=9, callback=push, every=3)
    compiled, asked = match("omwu"), match([partial(InPython, name="omwu")] + ["omwu"] * 39)
    own = match([lambda seat: ce_envs.LearnerAgent(ce_envs.OMWU(5, scale="observed"))] * 40)
    np.testing.assert_array_equal(seen[:3], seen[3:6])
    assert_alike(compiled, asked)
    assert_alike(compiled, own)
    assert compiled.mean_strategies[7][4] > 1.5 * compiled.mean_strategies[8][4]


def test_an_agent_in_python_can_watch_a_live_learner_and_shares_the_profile():
    learner, strategies, profiles = ce_envs.OMWU(5, scale="observed"), [], []

    class Watcher:
        def __init__(self, seat):
            pass

        def act(self, observation):
            strategies.append(learner.strategy)
            return 0

        def observe(self, feedback):
            profiles.append(feedback.actions)

    agents = [ce_envs.LearnerAgent(learner), Watcher, Watcher] + ["omwu"] * 37
    report = ce_envs.play(ROADS, agents, 5, seed=0, trace=True)
    np.testing.assert_array_equal(strategies[::2], report.trace.strategies[0])
    np.testing.assert_array_equal(profiles[::2], report.trace.actions)
    assert profiles[-1] is profiles[-2]
    assert report.agents.gave_actions[:4] == (False, True, True, False)


def test_a_batch_may_mix_crowds_tables_and_scales():
    small = ce_envs.load_game("congestion:players=2,actions=5,table=false")
    mixed = [ROADS, small, small.to_table(), ce_envs.Game(small.payoffs)] * 12
    batch = ce_envs.play_batch(mixed, "sl_omwu", 20, seed=0, workers=1)
    for seed in range(4, 8):
        assert_alike(batch[seed], ce_envs.play(mixed[seed], "sl_omwu", 20, seed=seed))
    assert batch[2].returns[0] != batch[3].returns[0]


@pytest.mark.parametrize(
    "changing", [partial(ce_envs.Schedule, rounds=4), lambda two: ce_envs.Drift(*two, 9)]
)
def test_games_without_tables_may_change(changing):
    def two(players):
        return [
            ce_envs.load_game("congestion", players=players, actions=5, seed=s, table=False) for s in (0, 1)
        ]

    tables = changing([game.to_table() for game in two(3)])
    assert_alike(*(ce_envs.play(game, "sl_omwu", 15) for game in (changing(two(3)), tables)), 1e-9)
    assert ce_envs.play(changing(two(40)), "sl_omwu", 15).loads.sum() == pytest.approx(40)


def test_a_crowds_report_is_a_summary_and_says_what_it_lacks():
    report = ce_envs.play("el_farol:players=1000", "omwu:initial=random", 10, seed=0)
    text, data = str(report), json.loads(json.dumps(report.to_dict()))
    assert len(text.splitlines()) == 11 and len(repr(report)) < 80
    assert f"{np.median(report.swap_regret):.6g}" in text and "bar: " in text and "undefined" in text
    assert report.summary()["returns"]["greatest"] == report.returns.max()
    assert (data["joint"], data["ce_distance"], data["resources"]) == (None, None, ["home", "bar"])
    assert len(data["swap_regret"]) == 1000 and len(report.to_table()) == 4000
    for name in "joint", "ce_distance":
        with pytest.raises(StateError, match=f"^{name} is undefined here.*1,000 players with 2 actions"):
            getattr(report, name)


def test_a_small_game_without_a_table_loses_nothing():
    game = ce_envs.load_game("el_farol:table=false")
    options = {"signal": ce_envs.correlated_equilibrium(game.to_table()), "seed": 0}
    ours, theirs = (ce_envs.play(each, "obedient", 30, **options) for each in (game, game.to_table()))
    assert ours.ce_distance == pytest.approx(theirs.ce_distance)
    np.testing.assert_allclose(ours.signal_regret, theirs.signal_regret, atol=1e-12)


@pytest.mark.parametrize(
    ("agent", "options", "cause"),
    [
        ("bm_table", {}, "every action profile"),
        ("payoff_minimiser", {}, "needs a table"),
        ("q_learning:memory=1", {}, "Q-table would take about 1e"),
        ("obedient", {"signal": [0.5, 0.5]}, "signal is a table"),
        ("omwu:scale=widest", {}, "unknown scale"),
    ],
)
def test_what_needs_a_table_says_so(agent, options, cause):
    with pytest.raises(ValueError, match=cause) as error:
        ce_envs.play("el_farol:players=20000", agent, 1, **options)
    assert len(str(error.value)) < 250


@pytest.mark.parametrize("name", ["bm_omwu", "sl_omwu", "exp3"])
def test_default_learners_find_the_equilibrium_where_the_range_is_useless(name):
    # Five roads cost load**4 / c**4, with the c below. With loads of c, all cost 1.
    capacities = np.array([1, 1, 2, 2, 94])
    roads = [[0, 0, 0, 0, capacity**-4.0] for capacity in capacities]
    game = games.routing_game([[[road] for road in range(5)]] * 400, np.full(400, 0.25), roads)
    cost = {
        scale: -ce_envs.play(game, name + scale, 600, seed=0, window=50).last(50).welfare / 400
        for scale in ("", ":scale=range")
    }
    assert cost[""] < 1.25 and cost[":scale=range"] > 1000


def test_tit_for_tat_passes_a_move_round_a_crowd():
    report = ce_envs.play("el_farol:players=40", ["constant:action=1"] + ["tit_for_tat"] * 39, 5, trace=True)
    assert np.flatnonzero(report.trace.actions[-1]).tolist() == [0, 36, 37, 38, 39]
