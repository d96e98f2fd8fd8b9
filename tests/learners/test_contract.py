"""What every learner, and every registered agent, has to do."""

import copy
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import ce_envs
from ce_envs.agents.registry import REGISTRY

LEARNERS = {
    **{
        kind.__name__: kind
        for kind in (ce_envs.OMWU, ce_envs.SLOMWU, ce_envs.BMOMWU, ce_envs.MWU, ce_envs.TreeOMWU)
    },
    **{f"Blackwell {phi}": partial(ce_envs.Blackwell, phi=phi) for phi in ("external", "internal", "swap")},
    "switching": partial(ce_envs.SwitchingSLOMWU, num_players=2, rounds=1000, constant=1e-3),
    **{
        f"{outer.__name__} {inner.__name__}": partial(outer, learner=inner)
        for outer in (ce_envs.StoltzLugosi, ce_envs.BlumMansour)
        for inner in (ce_envs.MWU, ce_envs.PredictiveRegretMatchingPlus, ce_envs.LogBarrierOFTRL)
    },
    "PRM+": ce_envs.PredictiveRegretMatchingPlus,
    "barrier": ce_envs.LogBarrierOFTRL,
}
VECTORS = np.random.default_rng(0).integers(0, 17, (30, 3)) / 16


@pytest.fixture(params=LEARNERS)
def make(request):
    return LEARNERS[request.param]


def fed(learner, vectors):
    for vector in vectors:
        learner.update(vector)
        assert learner.strategy.min() >= 0
        assert learner.strategy.sum() == pytest.approx(1)
    return learner


def test_starts_uniform_and_learns_the_best_action(make):
    np.testing.assert_allclose(make(3).strategy, 1 / 3)
    assert fed(make(3), [[0.2, 0.9, 0.4]] * 1000).strategy[1] > 0.95


def test_payoff_range_is_only_a_change_of_units(make):
    moved = fed(make(3, payoff_range=(-8, 24)), VECTORS * 32 - 8)
    np.testing.assert_allclose(moved.strategy, fed(make(3), VECTORS).strategy, atol=1e-12)


def test_the_observed_scale_is_the_largest_spread_so_far(make):
    vectors = (VECTORS - 7) * np.linspace(1, 400, len(VECTORS))[:, None]
    largest = np.maximum.accumulate(np.ptp(vectors, axis=1))
    scaled = (vectors - vectors.min(axis=1, keepdims=True)) / largest[:, None]
    learner = copy.deepcopy(fed(make(3, scale="observed"), vectors[:10]))
    np.testing.assert_allclose(fed(learner, vectors[10:]).strategy, fed(make(3), scaled).strategy, atol=1e-12)
    with pytest.raises(ValueError, match="payoffs must be finite"):
        learner.update([0, np.nan, 1])


def test_the_observed_scale_gets_over_a_first_round_that_dwarfs_the_rest(make):
    learner = fed(make(3, scale="observed"), [[-1e6, -1e6, -1e6 + 1e5]] + [[-2, -1, -3]] * 1000)
    assert learner.strategy.argmax() == 1


def test_the_observed_scale_does_not_blow_rounding_up(make):
    np.testing.assert_allclose(fed(make(3, scale="observed"), [[0.1 + 0.2, 0.3, 0.3]] * 9).strategy, 1 / 3)
    cancelling = make(3, payoff_range=(-1, 1), scale="observed")
    np.testing.assert_allclose(fed(cancelling, [[0.1 + 0.2 - 0.3, 0, 0]] * 9).strategy, 1 / 3)


def test_degenerate_players(make):
    assert fed(make(1), [[0.3]] * 3).strategy.tolist() == [1]
    np.testing.assert_allclose(fed(make(3, payoff_range=(2, 2)), [[2, 2, 2]] * 3).strategy, 1 / 3)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda learner: pickle.loads(pickle.dumps(learner))])
def test_a_copy_carries_on_by_itself(make, clone):
    learner = fed(make(3), VECTORS[:10])
    twin = clone(learner)
    learner.strategy[:] = 0
    np.testing.assert_array_equal(fed(learner, VECTORS[10:]).strategy, fed(twin, VECTORS[10:]).strategy)


def test_bad_payoffs_raise_and_change_nothing(make):
    learner = make(3)
    for bad in (
        [0, 1],
        [[0, 1, 0]],
        [0, np.nan, 1],
        [0, np.inf, 1],
        [0, 1.001, 1],
        [-0.001, 0, 0],
        "abc",
        None,
    ):
        with pytest.raises(ValueError, match="payoffs"):
            learner.update(bad)
    np.testing.assert_array_equal(fed(learner, VECTORS).strategy, fed(make(3), VECTORS).strategy)


@pytest.mark.parametrize("name", [n for n in ce_envs.list_agents() if n not in ("axelrod", "roshambo")])
def test_every_agent_plays_repeatably_with_the_feedback_it_claims(name):
    signal = np.full((2, 3, 4), 1 / 24) if name in ("obedient", "per_signal") else None
    level = "full" if name == "per_signal" else REGISTRY[name].needs
    first, again = (
        ce_envs.play("random:actions=2x3x4", name, 70, level, seed=0, signal=signal) for _ in range(2)
    )
    np.testing.assert_array_equal(first.joint, again.joint)
    if REGISTRY[name].needs != "bandit":
        with pytest.raises(ValueError, match=r"needs .* feedback.*exp3' would do"):
            ce_envs.play("chicken", name, 1, "bandit")


def test_every_agent_has_a_row_in_the_docs():
    page = (Path(__file__).parents[2] / "docs" / "learners.md").read_text(encoding="utf-8")
    assert [name for name in ce_envs.list_agents() if f"| `{name}` |" not in page] == []


@pytest.mark.parametrize(
    ("outer", "compiled"), [(ce_envs.StoltzLugosi, ce_envs.SLOMWU), (ce_envs.BlumMansour, ce_envs.BMOMWU)]
)
def test_a_reduction_in_python_observes_the_same_scale_as_the_compiled_one(outer, compiled):
    vectors, options = [[-1e3, -1e3, -900], *(VECTORS - 2)], {"payoff_range": (-1e6, 0), "scale": "observed"}
    ours, theirs = fed(outer(3, ce_envs.OMWU, **options), vectors), fed(compiled(3, **options), vectors)
    np.testing.assert_allclose(ours.strategy, theirs.strategy, atol=1e-12)
