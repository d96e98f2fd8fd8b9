"""Memory-one strategies, and mistaken moves."""

import numpy as np
import pytest

import ce_envs
from ce_envs import AgentSpec, InputError

SCRIPT = [0, 0, 1, 1, 0, 1, 0, 0, 1, 1, 1, 0]


def against_the_script(agent, seat=0, game="prisoners_dilemma", rounds=60):
    agents = [agent, AgentSpec("sequence", actions=SCRIPT, hold=1)][:: -1 if seat else 1]
    trace = ce_envs.play(game, agents, rounds, seed=0, trace=True).trace
    return trace.strategies[seat], trace.actions[:, seat], trace.actions[:, 1 - seat]


@pytest.mark.parametrize("seat", [0, 1])
def test_each_outcome_has_its_own_chance_in_either_seat(seat):
    strategies, own, other = against_the_script("memory_one:first=0.5,cc=0.6,cd=0.7,dc=0.2,dd=0.3", seat)
    chances = {(0, 0): 0.6, (0, 1): 0.7, (1, 0): 0.2, (1, 1): 0.3}
    outcomes = list(zip(own, other, strict=True))
    assert set(outcomes) == set(chances)
    np.testing.assert_array_equal(strategies[:, 0], [0.5, *(chances[each] for each in outcomes[:-1])])


@pytest.mark.parametrize(
    ("agent", "twin"), [("memory_one", "tit_for_tat"), ("pavlov", "win_stay_lose_shift")]
)
@pytest.mark.parametrize("mistakes", [0, 0.2])
def test_two_rules_for_one_strategy_play_alike(agent, twin, mistakes):
    plays = [against_the_script(AgentSpec(name, mistakes=mistakes)) for name in (agent, twin)]
    np.testing.assert_equal(*plays)
    assert set(plays[0][0].ravel()) == {mistakes, 1 - mistakes}


def test_a_mistake_is_any_other_action_and_does_not_end_a_grudge():
    strategies, own, _ = against_the_script("grim_trigger:mistakes=0.4", game="shapley")
    np.testing.assert_allclose(strategies, [[0.6, 0.2, 0.2]] * 3 + [[0.2, 0.2, 0.6]] * 57)
    assert set(own[3:]) == {0, 1, 2}


def test_rules_with_and_without_mistakes_keep_apart_in_a_batch():
    members = ce_envs.Population(["tit_for_tat", "tit_for_tat:mistakes=0.25"])
    batch = ce_envs.play_batch(["prisoners_dilemma"] * 8, members, 1, seed=0, workers=1)
    answers = {np.size(agent.act(None)) for report in batch for agent in report.agents}
    assert answers == {1, 2}


def test_with_more_actions_defecting_is_the_last():
    _, own, other = against_the_script("memory_one", game="shapley")
    np.testing.assert_array_equal(own[1:], 2 * other[:-1])


def test_play_with_mistakes_averages_the_exact_value():
    agents = ["extortion:mistakes=0.05", "generous_tit_for_tat:mistakes=0.1"]
    played = ce_envs.play("prisoners_dilemma", agents, 400_000, seed=0).returns / 400_000
    np.testing.assert_allclose(played, ce_envs.memory_one_values(*agents, discount=1 - 1e-9), atol=0.015)


@pytest.mark.parametrize("payoffs", [(3, 0, 5, 1), (-1, -3, 0, -2), (2, -1, 3.5, 0)])
def test_zero_determinant_strategies_enforce_their_relations(payoffs):
    game, (reward, _, _, punishment) = ce_envs.games.symmetric_game(np.reshape(payoffs, (2, 2))), payoffs
    others = np.random.default_rng(0).random((20, 5))

    def values(name, **options):
        return ce_envs.memory_one_values(
            AgentSpec(name, payoffs=payoffs, **options), others, game, 1 - 1e-10
        ).T

    own, other = values("extortion", factor=4) - punishment
    np.testing.assert_allclose(own, 4 * other, atol=1e-6)
    assert other.min() > 0
    own, other = reward - values("generous_zd")
    np.testing.assert_allclose(own, 2 * other, atol=1e-6)
    np.testing.assert_allclose(values("equalizer", target=reward - 0.3)[1], reward - 0.3, atol=1e-6)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("memory_one:cd=1.5", "cd must be"),
        ("pavlov:mistakes=-0.1", "mistakes must be"),
        ("tit_for_tat:mistakes=2", "mistakes must be"),
        ("generous_tit_for_tat:generosity=3", "generosity must be"),
        ("extortion:factor=0.5", "factor must be"),
        ("extortion:payoffs=5x3x1x0", "prisoner's dilemma"),
        ("equalizer:target=4", "at most 3"),
    ],
)
def test_bad_options_are_named(agent, message):
    with pytest.raises(InputError, match=message):
        ce_envs.play("prisoners_dilemma", agent, 1)
