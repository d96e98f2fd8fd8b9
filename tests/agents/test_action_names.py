"""A seat has the game's action names in `play`, and neutral ones in every suite."""

import pytest

import ce_envs

GAME = ce_envs.Game(
    [[[1, 0, 2], [0, 3, 1]], [[0, 2, 1], [1, 0, 3]]], actions=[["up", "down"], ["left", "stay", "right"]]
)
NEUTRAL = ("A0", "A1"), ("A0", "A1", "A2")


def spy_on(seats):
    return lambda seat: seats.append(seat) or ce_envs.AgentSpec("uniform")(seat)


def test_play_gives_the_games_names_but_not_the_others_to_a_bandit():
    seats = []
    ce_envs.play(GAME, spy_on(seats), 1, feedback=["bandit", "actions"])
    assert [seat.action_names for seat in seats] == list(GAME.actions)
    assert [seat.all_action_names for seat in seats] == [None, GAME.actions]


@pytest.mark.parametrize("game", [GAME, ce_envs.Game(GAME.payoffs), ce_envs.Schedule([GAME, GAME], 1)])
@pytest.mark.parametrize("kind", ["oblivious", "self_play"])
def test_a_suite_gives_the_same_neutral_names_under_every_shuffle(game, kind):
    seats = []
    scenario = ce_envs.Scenario("one", game, kind, () if kind == "self_play" else spy_on(seats), seat=1)
    suite = ce_envs.Suite("mine", [scenario], seeds=4, rounds=1)
    for seed in suite.seeds:
        ce_envs.replay(spy_on(seats), suite, "one", seed)
    assert len(seats) == 8
    assert all((seat.action_names, seat.all_action_names) == (NEUTRAL[seat.index], NEUTRAL) for seat in seats)
