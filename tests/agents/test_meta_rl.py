"""`meta_rl` plays at test time as it did in training, treats all actions alike, and has learned."""

import json
import runpy
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import ce_envs
from ce_envs.agents.meta_rl.network import FEATURES, HIDDEN, WEIGHTS, Network
from ce_envs.agents.rule import RuleAgent
from ce_envs.benchmark.suite_env import SuiteTasks
from ce_envs.engine.seeding import first_key

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "baselines" / "train_meta_rl.py"))
each_track = pytest.mark.parametrize("track", ["bandit", "full"])


@each_track
def test_the_training_script_plays_what_the_registered_agent_does(track):
    weights = json.loads(files("ce_envs.agents.meta_rl").joinpath(f"{track}.json").read_text())["weights"]
    options = {"track": track, "action_mode": "sampled", "reward": "regret", "max_cycles": 60}
    envs, seeds = gymnasium.make_vec("ce_envs/Suite-v0", 8, **options), np.arange(8)
    trained = SCRIPT["play"](envs, np.tile(weights, (8, 1)), seeds, track)
    tasks = SuiteTasks(ce_envs.get_suite("tune")).draw(np.array([first_key(seed) for seed in range(8)]))
    for seed, (game, opponents, (seat, *_), _) in enumerate(tasks):
        own = [each == seat for each in range(game.num_players)]
        agents = [opponents.get(each, "meta_rl") for each in range(game.num_players)]
        feedback, coins = [track if mine else "full" for mine in own], own if track == "bandit" else False
        report = ce_envs.play(game, agents, 60, feedback, seed=seed, coin_rewards=coins)
        assert trained[seed] == pytest.approx(report.swap_regret[seat], abs=1e-9)


def test_the_kernel_is_a_network_of_one_hidden_layer():
    weights = np.random.default_rng(0).normal(0, 0.3, WEIGHTS)
    report = ce_envs.play(
        "random:actions=5", [lambda seat: RuleAgent(Network(seat, weights), seat), "omwu"], 9
    )
    rule = report.agents[0].rule
    inner, outer, direct = np.split(weights, [FEATURES * HIDDEN, (FEATURES + 1) * HIDDEN])
    features = rule.features[..., 0].T
    odds = np.exp(np.maximum(features @ inner.reshape(FEATURES, HIDDEN), 0) @ outer + features @ direct)
    np.testing.assert_allclose(rule.strategy[:, 0], odds / odds.sum())
    np.testing.assert_allclose(rule.regrets[..., 0] * np.ptp(report.game.payoffs[0]), report.regret_tables[0])


def test_renumbering_the_actions_renumbers_the_strategies():
    game, order = ce_envs.load_game("random:actions=7x4,seed=1"), [3, 0, 6, 1, 5, 2, 4]
    usual, shuffled = (
        ce_envs.play(each, ["meta_rl", "switching"], 20, seed=0, trace=True).trace.strategies[0]
        for each in (game, game.permuted(0, order))
    )
    np.testing.assert_allclose(shuffled, usual[:, order], atol=1e-6)
    assert usual[-1].max() > 0.3


@each_track
def test_it_learns_in_a_game_far_larger_than_any_it_trained_on(track):
    def regret(agent):
        return ce_envs.play(
            "random:actions=40x4", [agent, "fixed"], 5000, [track, "full"], seed=0
        ).swap_regret[0]

    assert regret("meta_rl") < regret("uniform") / 3


def test_training_lowers_regret_and_resumes_where_it_stopped(tmp_path, monkeypatch, capsys):
    train = SCRIPT["train"]
    monkeypatch.setitem(train.__globals__, "PAIRS", 32)
    whole = train("full", tmp_path / "whole.json", [(8, 40, 0.5, 0.1, 0.1)])
    scores = [float(line.split()[3].rstrip(",")) for line in capsys.readouterr().out.splitlines()]
    assert scores[-1] < 0.7 * scores[0]
    train("full", tmp_path / "parts.json", [(7, 40, 0.5, 0.1, 0.1)])
    assert train("full", tmp_path / "parts.json", [(8, 40, 0.5, 0.1, 0.1)])["weights"] == whole["weights"]
    assert whole["rounds"] == 8 * 64 * 40


def test_it_is_pretrained_and_needs_no_torch():
    scenario = ce_envs.Scenario("one", "random:actions=4", "learning", "omwu")
    results = ce_envs.evaluate("meta_rl", ce_envs.Suite("mine", [scenario], 1, 5), "bandit", workers=1)
    assert (results.division, results.pretraining.suite) == ("pretrained", "tune")
    code = (
        "import ce_envs, sys; ce_envs.play('random:actions=4', 'meta_rl', 5); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
