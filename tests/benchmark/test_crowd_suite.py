"""The `crowd` suite, and games without tables in a suite of your own."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest

import ce_envs
from ce_envs import games
from ce_envs.benchmark.leaderboard import glossary
from ce_envs.benchmark.suites import SUITES, VERSION


def test_every_scenario_has_20_to_200_players_and_no_table():
    for scenario in ce_envs.get_suite("crowd").scenarios:
        assert isinstance(scenario.draw_game(0), games.CompactGame)
        assert 20 <= len(scenario.num_actions) <= 200 and scenario.agent_seats == [0]


def test_a_learner_scores_far_below_uniform_play_and_its_runs_replay():
    whole = ce_envs.get_suite("crowd")
    suite = replace(whole, scenarios=[whole.scenario("congestion_20/hedges")], seeds=2, rounds=500)
    learner, uniform = ce_envs.evaluate_all(["bm_omwu", "uniform"], suite, workers=1)
    assert learner.score < uniform.score / 10
    first, second = sorted(learner.records, key=lambda record: record["seed"])
    assert first["swap_regret"] != second["swap_regret"]
    assert ce_envs.replay("bm_omwu", suite, first["scenario"], 1).swap_regret[0] == second["swap_regret"]


def test_your_own_suite_takes_a_game_without_a_table():
    game = games.routing_game([[[road] for road in range(5)]] * 40, np.ones(40), [[r, 1] for r in range(5)])
    suite = ce_envs.Suite.from_games("roads", [game], seeds=1, rounds=50)
    results = ce_envs.evaluate("sl_omwu", suite, workers=1)
    assert results.complete
    (own,) = [record for record in results.records if record["kind"] == "self_play"]
    assert own["ce_distance"] is None and 0 < own["welfare"] < 40


def test_every_built_in_suite_has_its_words_on_the_page():
    described = {glossary.describe_suite({"suite": name, "suite_version": VERSION}) for name in SUITES}
    assert len(described) == len(SUITES)


def test_the_training_environment_names_the_scenario_that_it_cannot_pad():
    with pytest.raises(ce_envs.InputError, match="'congestion_20/hedges' has a game without a table"):
        gymnasium.make("ce_envs/Suite-v0", suite="crowd")
