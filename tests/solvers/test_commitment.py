"""The Stackelberg value, and that a learner without swap regret gives no more away."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import ce_envs
from ce_envs import AgentSpec, InputError, stackelberg, stackelberg_excess

TRAP = np.array([[[0, -2, -2], [0, -2, 2]], [[0.05, -1, 0], [-1, 1, 0]]])
MANIPULATORS = [
    *(AgentSpec("sequence", actions=script) for script in ([0, 1], [1, 0], [0, 0, 1], [1, 1, 0], [0, 1] * 2)),
    *("constant", "switching", "drifting"),
]


def best_over_replies(leader, follower):
    """A linear program for each reply: the leader's best strategy among those to which it is a best one."""
    ones, zeros = np.ones((1, len(leader))), np.zeros(follower.shape[1])
    solved = (linprog(-leader[:, j], follower.T - follower[:, j], zeros, ones, 1) for j in range(len(zeros)))
    return max(-each.fun for each in solved if each.success)


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 5), st.booleans(), st.sampled_from([0, 1]))
def test_the_value_is_the_best_over_all_replies(seed, rows, columns, with_ties, leader):
    payoffs = np.random.default_rng(seed).normal(size=(2, rows, columns)).round(0 if with_ties else 9)
    own, followers = (payoffs[1].T, payoffs[0].T) if leader else payoffs
    value, strategy = stackelberg(payoffs, leader)
    assert value == pytest.approx(best_over_replies(own, followers), abs=1e-7)
    replies = strategy @ followers > (strategy @ followers).max() - 1e-9
    assert (strategy @ own)[replies].max() == pytest.approx(value) and strategy.sum() == pytest.approx(1)


def test_ties_go_to_the_leader():
    value, strategy = stackelberg([[[2, 4], [1, 3]], [[1, 0], [0, 1]]])
    assert (value, *strategy) == pytest.approx((3.5, 0.5, 0.5))


def test_manipulators_beat_the_value_against_omwu_and_never_against_sl_omwu():
    random = np.random.default_rng(0)
    # Few random games have a trap in them, so some are drawn around one that does.
    games = [*random.normal(size=(100, 2, 2, 3)), TRAP, *(TRAP + random.normal(0, 0.02, (19, 2, 2, 3)))]
    values = np.array([stackelberg(game).value for game in games])

    def most_taken(learner, rounds):
        matches = (ce_envs.play_batch(games, [each, learner], rounds, seed=0) for each in MANIPULATORS)
        return (
            np.max([[report.returns[0] / rounds for report in batch] for batch in matches], axis=0) - values
        )

    for rounds in 1000, 16_000:
        # The total does not grow with the rounds. It is 66 in the worst of these games.
        assert rounds * most_taken("sl_omwu", rounds).max() < 100
        assert most_taken("omwu", rounds)[100] > 0.8


def test_the_excess_is_per_round_in_either_seat():
    # Committed to daring, a driver gets 7. Here the other dares too, and then yields.
    report = ce_envs.play("chicken", ["constant", "sequence"], 100)
    assert stackelberg_excess(report) == pytest.approx(3.5 - 7)
    assert stackelberg_excess(report, leader=1) == pytest.approx(1 - 7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stackelberg("jordan_matching_pennies"), "2 players"),
        (lambda: stackelberg("chicken", leader=2), "leader must be"),
        (lambda: stackelberg_excess("chicken"), "expected a Report"),
        (lambda: stackelberg_excess(ce_envs.play("chicken", "uniform", 0)), "no rounds"),
        (
            lambda: stackelberg_excess(ce_envs.play(ce_envs.Drift("chicken", "stag_hunt", 5), "uniform", 5)),
            "one table",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_leader_may_have_very_many_actions():
    payoffs = np.random.default_rng(0).random((2, 100_000, 1))
    value, strategy = stackelberg(payoffs)
    assert value == pytest.approx(payoffs[0].max()) and strategy.argmax() == payoffs[0].argmax()
