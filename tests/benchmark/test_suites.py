"""The suites as data, what an agent can know, and the published results."""

import dataclasses
import json
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from reference import Spy
from scipy import stats

import ce_envs
from ce_envs import Scenario, Suite, get_suite
from ce_envs.benchmark import statistics
from ce_envs.benchmark.audit import audit
from ce_envs.benchmark.run import Run, runs_of
from ce_envs.benchmark.store import PUBLISHED
from ce_envs.benchmark.suite import CLASSES

UNIFORM = ce_envs.AgentSpec("uniform")


def scored_games(suite):
    return [
        run.match(UNIFORM, "full").played_game() for run in runs_of(suite).values() if run.scenario.scored
    ]


def contents(games):
    """What no shuffle changes."""
    return {np.sort(game.payoffs, axis=None).tobytes() for game in games}


def match(scenario, seed):
    return Run(Suite("s", [scenario], [seed], 1), scenario, seed).match(UNIFORM, "full")


def replay(agent, scenario, seed=0, rounds=30, track="full", **settings):
    return ce_envs.replay(agent, Suite("s", [scenario], [seed], rounds, **settings), scenario, seed, track)


def test_what_the_suites_cover():
    standard, quick, tune, long = map(get_suite, ("standard", "quick", "tune", "long"))
    shapes = [game.num_actions for game in scored_games(standard)]
    assert (len(shapes), standard.rounds, long.rounds) == (360, 5000, 100_000)
    assert {len(shape) for shape in shapes} == {2, 3, 4} and any(len(set(shape)) > 1 for shape in shapes)
    assert (min(map(min, shapes)), max(map(max, shapes))) == (2, 12)
    assert max(max(each.num_actions) for each in long.scenarios) == 30
    for suite in standard, quick:
        assert {(each.kind, each.scored) for each in suite.scenarios} == {
            (kind, kind not in ("self_play", "reactive")) for kind in CLASSES
        }
    families = [
        {each.game.partition(":")[0] for each in suite.scenarios if each.scored} for suite in (standard, tune)
    ]
    assert families[0] - families[1] == {"zero_sum", "all_pay_auction", "polymatrix"}
    assert not {5, 7, 9, 12} & {count for each in tune.scenarios for count in each.num_actions}


def test_no_two_scored_runs_share_a_game_in_any_suite_or_draw():
    suites = [
        *map(get_suite, ("standard", "quick", "tune", "long")),
        get_suite("quick", 0),
        get_suite("quick", 1),
    ]
    games = [game for suite in suites for game in scored_games(suite)]
    assert len(contents(games)) == len(games) and len({suite.digest for suite in suites}) == len(suites)
    assert scored_games(get_suite("quick", 1)) == scored_games(get_suite("quick", np.int64(1)))


def test_the_seed_draws_the_game_and_shuffles_only_the_scored_seat():
    scenario = Scenario("s", "shapley_variant", "oblivious", "fixed", seat=1)
    matches = [match(scenario, seed) for seed in range(40)]
    assert len({tuple(each.orders[1]) for each in matches}) == 6
    for each in matches:
        expected = scenario.draw_game(0).normalized().payoffs[:, :, each.orders[1]]
        np.testing.assert_array_equal(each.played_game().payoffs, expected)
    for name, distinct in ("random", 5), ("random:seed=1", 1):
        assert (
            len(contents(match(Scenario("s", name, "self_play"), k).played_game() for k in range(5)))
            == distinct
        )


def test_the_built_in_suites_shuffle_the_opponents_actions_too():
    scenario = get_suite("quick").scenario("shapley_cycle_4x4/omwu")
    for seat in 0, 1:
        assert len({match(scenario, seed).played_game().actions[seat] for seed in range(200)}) == 24


@pytest.mark.parametrize("seed", range(4))
def test_tit_for_tat_is_not_fooled_by_the_shuffle(seed):
    scenario = Scenario("s", "prisoners_dilemma", "reactive", "tit_for_tat")
    cooperate = match(scenario, seed).orders[0].index(0)
    returns = [
        replay(partial(Spy, move=move), scenario, seed, 100).returns[0] for move in (cooperate, 1 - cooperate)
    ]
    assert returns == pytest.approx([60, 20.8])


def everything_told(payoffs, opponent, track):
    spy = replay(Spy, Scenario("s", ce_envs.Game(payoffs), "oblivious", opponent), track=track).agents[0]
    return repr((dataclasses.asdict(spy.seat), spy.seen, spy.told))


def test_the_bandit_track_tells_nothing_of_the_game_or_the_opponent():
    # The agent earns the same in both worlds, which differ in all else.
    one = [[[0, 1], [0.5, 0]], [[1, 0], [0, 1]]], "constant:action=0"
    other = [[[9, 3, 1], [2, 7, 5]], [[0, 4, 2], [8, 1, 1]]], "constant:action=2"
    assert everything_told(*one, "bandit") == everything_told(*other, "bandit")
    assert everything_told(*one, "actions") != everything_told(*other, "actions")


def test_the_seats_seed_does_not_give_the_shuffle_away():
    scenario = Scenario("s", "chicken", "oblivious", "uniform")
    pairs = [
        (replay(Spy, scenario, seed, 1).agents[0].seat.seed, match(scenario, seed).orders[0][0])
        for seed in range(400)
    ]
    seeds, shuffled = np.array(pairs).T
    guesses = [seeds >> bit & 1 for bit in range(31)] + [
        [np.random.default_rng(s).permutation(2)[0] for s in seeds]
    ]
    assert abs((np.array(guesses) == shuffled).mean(axis=1) - 0.5).max() < 0.1


def test_coins_replace_the_agents_rewards_on_the_bandit_track_only():
    scenario = Scenario("s", "random", "oblivious", "uniform")

    def are_coins(track, **settings):
        rewards = replay("uniform", scenario, rounds=200, track=track, **settings).trace.rewards
        return np.isin(rewards, (0, 1)).all(axis=0).tolist()

    assert are_coins("bandit", coin_rewards=True) == [True, False]
    assert are_coins("bandit") == are_coins("actions", coin_rewards=True) == [False, False]


def test_every_setting_enters_the_digest_unless_it_is_the_default():
    def digest(scenario=(), **suite):
        return Suite("s", [Scenario("s", "chicken", "learning", "omwu", **dict(scenario))], **suite).digest

    changes = [{"scored": False}, {"history": 2}, {"noise": 0.1}, {"continuation": 0.9}, {"horizon": 9}]
    changes += [{"shuffle_opponents": True}, {"signal": np.eye(2) / 2}, {"signal": np.ones((2, 2)) / 4}]
    digests = [digest(), digest(coin_rewards=True), digest(draw=0), *map(digest, changes)]
    assert len(set(digests)) == len(digests)
    assert digest({"scored": True, "noise": 0, "history": 1}, coin_rewards=False) == digest()


def test_a_scenario_takes_the_options_of_play():
    scenario = Scenario("s", "chicken", "oblivious", "uniform", history=3, noise=0.5, horizon=77)
    plain = replay(Spy, Scenario("s", "chicken", "oblivious", "uniform")).agents[0]
    spy = replay(Spy, scenario).agents[0]
    assert len(spy.seen[0]) > 2 * len(plain.seen[0]) and spy.seat.rounds == 77
    assert len({each.reward for each in spy.told}) == 30


@pytest.mark.parametrize("seed", range(4))
def test_a_signal_is_shuffled_with_the_actions(seed):
    signal = ce_envs.correlated_equilibrium("chicken")
    report = replay("obedient", Scenario("s", "chicken", "self_play", signal=signal), seed, 3000)
    expected = ce_envs.expected_payoffs(ce_envs.load_game("chicken").normalized(), signal)
    assert report.returns / 3000 == pytest.approx(expected, abs=0.02)


def test_a_changing_game_is_normalised_as_a_whole():
    low, high = np.array([[[0, 1], [2, 3]]] * 2), np.array([[[4, 5], [6, 8]]] * 2)
    games = (
        ce_envs.Schedule([ce_envs.Game(low), ce_envs.Game(high)], 5),
        ce_envs.Drift("chicken", "stag_hunt", 9),
    )
    suite = Suite.from_games("s", games, seeds=2, rounds=10, history=2)
    assert ce_envs.evaluate("omwu", suite, workers=1).complete
    report = ce_envs.replay("uniform", suite, suite.scenarios[0], 1)
    assert report.returns == pytest.approx([5 * (low.mean() + high.mean()) / 8] * 2)


def test_runs_that_chance_ends_are_scored_by_the_rounds_that_they_had():
    scenario = Scenario("s", [[[1, 1], [0, 0]]] * 2, "oblivious", "uniform", continuation=0.9)
    results = ce_envs.evaluate("uniform", Suite("s", [scenario], seeds=8, rounds=100), workers=1)
    lengths = [run["rounds_played"] for run in results.records]
    assert len(set(lengths)) > 3 and results.score == pytest.approx(500)
    assert results.curve[1][-1] == pytest.approx(np.mean(lengths) / 2)


def test_a_suite_may_be_reactive_only(tmp_path):
    scenario = Scenario("s", "prisoners_dilemma", "reactive", "tit_for_tat")
    entries = ce_envs.evaluate_all(
        ["omwu", "uniform"], Suite("s", [scenario], 3, 300), out=tmp_path, workers=1
    )
    assert [(each.complete, each.score, each.interval) for each in entries] == [(True, None, None)] * 2
    board = ce_envs.leaderboard(tmp_path, published=False)
    assert {row["agent"]: row["reactive_rank"] for row in board.rows} == {"uniform": 1, "omwu": 2}
    for text in board.to_text(brief=True), board.to_html():
        assert "ranked by return only" in text and "Score:" not in text
    assert "return per round" in repr(entries[0])


class Gambler:
    """Draws from the global generator."""

    def __init__(self, seat):
        self.act = lambda observation: np.random.dirichlet(np.ones(seat.num_actions))  # noqa: NPY002
        self.observe = lambda feedback: None


@pytest.mark.parametrize(
    ("agent", "track"), [("sl_omwu", "full"), ("q_learning", "bandit"), (Gambler, "actions")]
)
def test_replay_gives_every_stored_run_exactly(agent, track):
    suite = dataclasses.replace(get_suite("quick", 3), seeds=[4], rounds=120)
    before = np.random.get_state()[1].tolist()  # noqa: NPY002
    for run in ce_envs.evaluate(agent, suite, track, workers=1).records:
        report = ce_envs.replay(agent, suite, run["scenario"], run["seed"], track)
        seats = suite.scenario(run["scenario"]).agent_seats
        assert report.swap_regret[seats].max() == run["swap_regret"] and len(report.trace.actions) == 120
        assert report.returns[seats].mean() / 120 == run["mean_return"]
    assert np.random.get_state()[1].tolist() == before  # noqa: NPY002


def test_the_plot_of_a_replay_ends_at_its_regrets():
    report = ce_envs.replay("omwu", "quick", "shapley_cycle_4x4/omwu", 0)
    last = next(axes for axes in ce_envs.plots.trace(report, 1).axes if axes.get_title().startswith("Regret"))
    ends = [line.get_ydata()[-1] for line in last.lines]
    assert ends == pytest.approx([report.swap_regret[1], report.external_regret[1]])


def test_on_a_fresh_draw_the_swap_learners_score_under_a_third_of_omwu():
    sl, bm, omwu = ce_envs.evaluate_all(["sl_omwu", "bm_omwu", "omwu"], get_suite("quick", 1))
    assert max(sl.score, bm.score) < omwu.score / 3
    assert "adversarial" in omwu.linear_classes and not bm.linear_classes


@pytest.fixture(scope="module")
def published():
    return {(each.suite, each.agent, each.track): each for each in ce_envs.load_results(PUBLISHED)}


@pytest.mark.parametrize("suite", ["standard", "quick", "long"])
def test_no_opponent_supplies_most_of_a_reference_learners_score(published, suite):
    for agent in "omwu", "sl_omwu", "bm_omwu":
        shares = Counter()
        for name, regrets in published[suite, agent, "full"].by_scenario("regret", None).items():
            shares[name.partition("/")[2]] += sum(regrets)
        assert max(shares.values()) < shares.total() / 2


def test_quick_ranks_agents_as_standard_does(published):
    agents = [(agent, track) for suite, agent, track in published if suite == "standard"]
    scores = [[published[suite, *agent].score for agent in agents] for suite in ("standard", "quick")]
    assert stats.spearmanr(*scores).statistic > 0.95


def test_long_tells_exp3_from_the_bandit_swap_learners(published):
    exp3, *others = (published["long", agent, "bandit"] for agent in ("exp3", "sl_exp3", "bm_exp3"))
    assert all(statistics.is_lower(each.table("regret"), exp3.table("regret")) for each in others)


@pytest.mark.parametrize(
    ("suite", "runs"), [("standard", 8), ("quick", 8), ("long", 1), ("text", 8), ("crowd", 2)]
)
def test_the_published_rows_are_complete_current_and_have_not_drifted(published, suite, runs):
    entries = {key[1:]: entry for key, entry in published.items() if key[0] == suite}
    assert {(each.complete, each.header["suite_digest"]) for each in entries.values()} == {
        (True, get_suite(suite).digest)
    }
    for (name, track), entry in entries.items():
        if ":" not in name:
            assert entry.header["options"] == ce_envs.AgentSpec(name).settings(track)
    for key in ("omwu", "full"), ("bm_omwu", "full"), ("sl_exp3", "bandit"):
        assert audit(entries[key], runs=runs, seed=0, workers=1) == []


def test_every_published_row_has_passed_on_a_fresh_draw(published):
    findings = json.loads((Path(__file__).parents[2] / "baselines" / "fresh.json").read_text())
    passed = {name: found["published"] for name, found in findings.items() if found["objection"] is None}
    scores = {f"{suite}/{track}/{agent}": each.score for (suite, agent, track), each in published.items()}
    assert passed == pytest.approx(scores)


@pytest.mark.parametrize("field", ["swap_regret", "curve"])
def test_the_audit_notices_a_changed_number(field):
    (entry,) = ce_envs.load_results(PUBLISHED / "quick" / "sl_omwu-full.jsonl.gz")
    for run in entry.records:
        run[field] = np.add(run[field], 0.01).tolist()
    assert len(audit(entry, runs=2)) == 2


@pytest.mark.parametrize(
    "build",
    [
        lambda: ce_envs.Scenario("s", "chicken", "learning"),
        lambda: ce_envs.Scenario("s", "chicken", "learning", "omwu", seat=2),
        lambda: ce_envs.Scenario("s", "chicken", "self_play", "omwu"),
        lambda: ce_envs.Scenario("s", "chicken", "learning", ["omwu"] * 2),
        lambda: ce_envs.Scenario("s", "chicken", "friendly", "omwu"),
        lambda: ce_envs.Scenario("s", "chicken", "self_play", scored="no"),
        lambda: ce_envs.Scenario("s", "chicken", "self_play", signal=[0.5, 0.5]),
        lambda: ce_envs.Suite.from_games("s", ["chicken"], coin_rewards="yes"),
        lambda: ce_envs.get_suite("quick", draw=1.5),
        lambda: ce_envs.Suite("s", [ce_envs.Scenario("s", "chicken", "self_play")] * 2),
        lambda: ce_envs.Suite.from_games("s", ["chicken"], seeds=[1, 1]),
        lambda: ce_envs.Suite.from_games("s", ["chicken"], seeds=10**10),
        lambda: ce_envs.Suite.from_games("s", ["chicken"], seeds=range(10**30)),
        lambda: ce_envs.Suite.from_games("s", ["chicken"], seeds=300_000),
    ],
)
def test_a_malformed_suite_is_refused(build):
    with pytest.raises(ce_envs.InputError):
        build()
