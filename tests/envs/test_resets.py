"""Resets that fail half-way, and copies whose episodes end apart."""

import pickle
import tracemalloc

import gymnasium
import numpy as np
import pytest

import ce_envs
from ce_envs import InputError, RandomGames, StateError
from ce_envs.engine import seating

ID = "ce_envs/RepeatedGame-v0"
SIZES = RandomGames(["random:actions=4", "zero_sum:actions=5x4"])


class Counter:
    """Goes through its actions, one for each round that it has been told of."""

    def __init__(self, seat):
        self.actions, self.rounds = seat.num_actions, 0

    def act(self, observation):
        return self.rounds % self.actions

    def observe(self, feedback):
        self.rounds += 1


def rewards(envs, steps, seed=None, **options):
    envs.reset(seed=seed, options=options or None)
    return np.array([envs.step(np.full(envs.num_envs, step % 4))[1] for step in range(steps)])


@pytest.mark.parametrize("game", ["random:actions=4", SIZES])
def test_no_round_is_played_against_opponents_that_could_not_be_made(game):
    envs, fresh = (gymnasium.make_vec(ID, 10, game=game, pad_to=6, opponents="omwu") for _ in range(2))
    rewards(envs, 3, seed=0)
    with pytest.raises(InputError, match="action"):
        envs.reset(options={"opponents": "constant:action=7", "reset_mask": np.arange(10) < 5})
    envs.reset(options={"reset_mask": np.arange(10) >= 5})
    with pytest.raises(StateError, match="last reset failed"):
        envs.step(np.zeros(10, int))
    np.testing.assert_allclose(rewards(envs, 5, 1, opponents="omwu"), rewards(fresh, 5, 1))
    assert [report.rounds for report in envs.last_reports] == [3] * 10


def test_copies_keep_their_own_games_after_one_was_refused():
    envs, fresh = (gymnasium.make_vec(ID, 10, game=SIZES, pad_to=6, opponents="omwu") for _ in range(2))
    rewards(envs, 3, seed=0)
    with pytest.raises(ValueError, match="overflow"):
        envs.reset(options={"game": ce_envs.Game(np.full((2, 4, 4), 1e300))})
    np.testing.assert_allclose(rewards(envs, 5, 1, game=SIZES), rewards(fresh, 5, 1))


def test_a_draw_that_fails_is_not_drawn_again_and_leaves_no_old_outcome_behind():
    draws = []

    def draw(generator):
        draws.append(generator.random())
        return "random:actions=4" if len(draws) == 2 else "stag_hunt"

    env, moves = ce_envs.parallel_env("chicken"), {"player_0": 0, "player_1": 1}
    env.reset(seed=0), env.step(moves)
    with pytest.raises(InputError, match="one shape"):
        env.reset(options={"game": RandomGames(draw)})
    env.reset()
    assert len(set(draws)) == 3
    assert list(env.step(moves)[1].values()) == ce_envs.load_game("stag_hunt").payoffs[:, 0, 1].tolist()


@pytest.mark.parametrize("game", ["random:actions=4", SIZES])
def test_lasting_opponents_in_python_rest_only_while_their_own_copy_is_reset(game):
    options = {"game": game, "pad_to": 6, "continuation": 0.5, "opponent_episodes": 3}
    options["opponents"] = ce_envs.Population(["omwu", Counter], [0.8, 0.2])
    together = gymnasium.make_vec(ID, 10, **options)
    apart = gymnasium.make_vec(ID, 10, vectorization_mode="sync", **options)
    np.testing.assert_allclose(rewards(together, 120, seed=0), rewards(apart, 120, seed=0))


def test_a_refused_move_can_be_mended_while_some_copies_are_due_to_be_reset():
    envs = gymnasium.make_vec(ID, 10, game="random:actions=4", opponents=Counter, continuation=0.5)
    envs.reset(seed=0)
    ended = envs.step(np.zeros(10, int))[2]
    with pytest.raises(InputError, match="got 9"):
        envs.step(np.full(10, 9))
    envs.step(np.zeros(10, int))
    assert 0 < ended.sum() < 10
    assert [envs.report(copy).rounds for copy in range(10)] == np.where(ended, 0, 2).tolist()


def test_a_pickled_environment_does_not_mistake_one_opponent_for_another(monkeypatch):
    """Once the original is gone, the copy's opponents may get each other's old addresses."""
    opponents = ce_envs.Population(["constant:action=0", "constant:action=1"])
    envs = gymnasium.make_vec(ID, 10, game="random:actions=4", opponents=opponents)
    expected = rewards(envs, 2, seed=0)
    twin = pickle.loads(pickle.dumps(envs))
    copies = twin.episodes.dealer._line_ups[0][1].members
    swapped = dict(zip(map(id, copies), map(id, opponents.members[::-1]), strict=True))
    monkeypatch.setattr(seating, "id", lambda thing: swapped.get(id(thing), id(thing)), raising=False)
    np.testing.assert_array_equal(rewards(twin, 2, seed=0), expected)


def test_changing_games_among_others_need_padding_and_say_so_at_once():
    games = RandomGames([ce_envs.Schedule(["random:actions=4", "zero_sum:actions=4"], 2), "random:actions=4"])
    with pytest.raises(InputError, match="unless there is pad_to"):
        gymnasium.make_vec(ID, 10, game=games)
    together = gymnasium.make_vec(ID, 10, game=games, pad_to=4, opponents="omwu", max_cycles=5)
    apart = gymnasium.make_vec(ID, 10, vectorization_mode="sync", game=games, opponents="omwu", max_cycles=5)
    np.testing.assert_allclose(rewards(together, 15, seed=0), rewards(apart, 15, seed=0))


def test_steps_that_are_looked_up_have_masks_too():
    envs = ce_envs.vector_env("chicken", 3, pad_to=2)
    np.testing.assert_equal(
        envs.reset()[1]["action_mask"], envs.step(np.zeros((3, 2), int))[4]["action_mask"]
    )


def test_too_much_padding_is_refused_before_it_is_allocated():
    game = ce_envs.load_game("el_farol:players=2000")
    tracemalloc.start()
    with pytest.raises(InputError, match="these copies of the game"):
        ce_envs.parallel_env(game, pad_to=100_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
