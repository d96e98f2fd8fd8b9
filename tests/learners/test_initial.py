"""`initial` gives a multiplicative-weights learner its first strategy, as a prior outside the step."""

from functools import partial

import gymnasium
import numpy as np
import pytest
import reference
from scipy.linalg import null_space
from scipy.special import softmax

import ce_envs

FIRST = np.array([0.6, 0.05, 0.1, 0.2, 0.05])
VECTORS = np.random.default_rng(0).random((20, 5))
AGENTS = [
    *("omwu", "mwu", "sl_omwu", "bm_omwu", "tree_omwu", "sl_switching", "tree_swap", "ada_swap"),
    *("bm_table", "ada_table", "exp3", "sl_exp3", "bm_exp3"),
]
GAME = ce_envs.Game(reference.random_payoffs((5, 6))).normalized()


def stationary(rates):
    vector = null_space((rates - np.diag(rates.sum(axis=1))).T)[:, 0]
    return vector / vector.sum()


def by_definition(kind, eta):
    x, total = FIRST, 0
    for u in VECTORS:
        gain = u if kind in (ce_envs.OMWU, ce_envs.MWU) else x[:, None] * (u - u[:, None])
        total = total + gain
        logs = np.log(FIRST) + eta * (total + gain * (kind is not ce_envs.MWU))
        if logs.ndim == 1:
            x = softmax(logs)
        else:
            x = stationary(softmax(logs, axis=1) if kind is ce_envs.BMOMWU else np.exp(logs))
    return x


@pytest.mark.parametrize(
    "kind", [ce_envs.OMWU, ce_envs.MWU, ce_envs.SLOMWU, ce_envs.BMOMWU, ce_envs.TreeOMWU]
)
def test_the_prior_stands_outside_the_step(kind):
    learner = kind(5, eta=0.7, initial=FIRST)
    np.testing.assert_allclose(learner.strategy, FIRST, rtol=1e-15)
    for vector in VECTORS:
        learner.update(vector)
    np.testing.assert_allclose(learner.strategy, by_definition(kind, 0.7), atol=1e-12)


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_stays_at_its_initial_strategy_while_nothing_speaks_against_it(name):
    payoffs = np.ones((2, 5, 6))
    payoffs[0, :, 5] = 0  # The opponent never plays it, so every action earns the greatest payoff.
    agent = ce_envs.AgentSpec(name, initial=FIRST)
    trace = ce_envs.play(payoffs, [agent, "constant"], 30, seed=0, trace=True).trace
    np.testing.assert_allclose(trace.strategies[0], np.tile(FIRST, (30, 1)), atol=1e-12)


@pytest.mark.parametrize("name", [*AGENTS[:4], *AGENTS[5:], "per_signal"])
def test_a_random_start_follows_the_seed_alone_and_side_by_side(name):
    if name == "per_signal":
        agent, options = (
            ce_envs.AgentSpec(name, agent="omwu:initial=random"),
            {"signal": np.full((5, 6), 1 / 30)},
        )
    else:
        agent, options = f"{name}:initial=random", {}
    batch = ce_envs.play_batch([GAME] * 13, agent, 5, seed=3, workers=1, **options)
    assert len({report.returns[0] for report in batch}) == 13
    np.testing.assert_array_equal(batch[7].joint, ce_envs.play(GAME, agent, 5, seed=10, **options).joint)


def test_opponents_draw_a_start_for_each_copy_and_episode():
    make = partial(
        gymnasium.make_vec, "ce_envs/RepeatedGame-v0", 5, game=GAME, action_mode="mixed", max_cycles=1
    )
    rewards = []
    for mode in None, "sync":
        env = make(mode, opponents="bm_omwu:initial=random")
        env.reset(seed=0)
        rewards.append([env.step(np.ones((5, 5)))[1] for _ in range(3)][::2])
    np.testing.assert_array_equal(*rewards)
    assert len(np.unique(rewards)) == 10


def test_after_the_switch_the_prior_is_gone():
    learner = ce_envs.SwitchingSLOMWU(5, 2, 1000, slack=0, initial=FIRST)
    for vector in VECTORS[0], np.zeros(5):
        learner.update(vector)
    assert learner.switched_at == 1
    np.testing.assert_allclose(learner.strategy, 0.2)


def test_a_learner_by_itself_takes_a_seed():
    first, again, other = (ce_envs.OMWU(3, initial="random", seed=seed).strategy for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize(
    ("initial", "cause"),
    [
        ([1, 0], "positive"),
        ([0.5, 0.6], "sum to 1"),
        ([1], "shape"),
        ("uniform", "'random'"),
        ([2, -1], "negative"),
    ],
)
def test_a_bad_initial_strategy_is_refused(initial, cause):
    with pytest.raises(ValueError, match=f"initial must.*{cause}"):
        ce_envs.SLOMWU(2, initial=initial)
