"""Axelrod's strategies and OpenSpiel's bots play here as they do at home."""

import copy
import ctypes
import pickle

import gymnasium
import numpy as np
import pytest

import ce_envs
from ce_envs import AgentSpec, InputError

RPS, DILEMMA = "rock_paper_scissors", "prisoners_dilemma"


def moves(game, agents, rounds, seed=0):
    return ce_envs.play(game, agents, rounds, seed=seed, trace=True).trace.actions


def test_axelrod():
    """One test, because each process that imports Axelrod pays seconds for it."""
    axelrod = pytest.importorskip("axelrod")
    for check in check_scores, check_classics, check_ways_to_name_a_strategy, check_chance, check_refusals:
        check(axelrod)


def check_scores(axelrod):
    # Among them are strategies that use the match's length, its payoffs, a team, and a table of states.
    names = [
        "TitForTat",
        "BackStabber",
        "Adaptive",
        "Gradual",
        "EvolvedFSM16",
        "MetaHunter",
        "Alternator",
        "Prober",
    ]
    for payoffs in (3, 0, 5, 1), (6, -9, 7, 5):
        game = ce_envs.games.symmetric_game(np.reshape(payoffs, (2, 2)))
        agents = [AgentSpec("axelrod", strategy=name, payoffs=payoffs) for name in names]
        for i, j in zip(*np.triu_indices(len(names)), strict=True):
            players = [getattr(axelrod, names[k])() for k in (i, j)]
            match = axelrod.Match(players, 40, game=axelrod.Game(*payoffs))
            match.play()
            assert tuple(ce_envs.play(game, [agents[i], agents[j]], 40).returns) == match.final_score()


def check_classics(axelrod):
    for ours, twin in {
        "generous_tit_for_tat": axelrod.GTFT,
        "joss": axelrod.FirstByJoss,
        "firm_but_fair": axelrod.FirmButFair,
        "extortion": axelrod.ZDExtort3,
        "extortion:factor=2": axelrod.ZDExtort2,
        "generous_zd": axelrod.ZDGen2,
    }.items():
        np.testing.assert_allclose(ce_envs.memory_one_strategy(ours), [1, *twin()._four_vector.values()])
    for ours, twin in {
        "tit_for_tat": "TitForTat",
        "grim_trigger": "Grudger",
        "pavlov": "WinStayLoseShift",
        "suspicious_tit_for_tat": "SuspiciousTitForTat",
    }.items():
        for mistakes in 0, 0.2:
            agents = (
                AgentSpec(ours, mistakes=mistakes),
                AgentSpec("axelrod", strategy=twin, mistakes=mistakes),
            )
            np.testing.assert_array_equal(*(moves(DILEMMA, ["uniform", agent], 50) for agent in agents))


def check_ways_to_name_a_strategy(axelrod):
    class Mine(axelrod.Alternator):
        pass

    by_name = "axelrod:strategy=alternator", "axelrod:Alternator", "axelrod:strategy=Cycler,cycle=CD"
    for agent in *by_name, axelrod.Alternator, axelrod.Cycler("CD"), Mine, Mine():
        assert moves(DILEMMA, [agent, "axelrod:strategy=Tit For Tat"], 3).tolist() == [[0, 0], [1, 0], [0, 1]]
    env = gymnasium.make("ce_envs/RepeatedGame-v0", game=DILEMMA, opponents="axelrod:strategy=Grudger")
    for _ in range(2):
        env.reset()
        assert [env.step(action)[1] for action in (0, 1, 0)] == [3, 5, 0]
    table = ce_envs.tournament([axelrod.Defector(), "axelrod:strategy=Grudger"], DILEMMA, 10, 1, workers=1)
    np.testing.assert_allclose(table.returns, [[1, 1.4], [0.9, 3]])


def check_chance(axelrod):
    first, again, other = (moves(DILEMMA, "axelrod:strategy=Random", 60, seed) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any() and (first[:, 0] != first[:, 1]).any()


def check_refusals(axelrod):
    for game, agent, message in [
        (RPS, "axelrod", "two players with 2 actions"),
        (DILEMMA, "axelrod:strategy=Grugder", "did you mean 'Grudger'"),
        (DILEMMA, "axelrod:strategy=Grudger,p=1", "cannot make Grudger"),
        (DILEMMA, "axelrod:strategy=Darwin", "more than the moves"),
    ]:
        with pytest.raises(InputError, match=message):
            ce_envs.play(game, agent, 1)


@pytest.mark.parametrize("index", [0, 1])
def test_every_bot_throws_as_in_openspiel_from_the_same_seed(index):
    import pyspiel

    names = pyspiel.roshambo_bot_names()
    assert len(names) == 43
    for name in names[index::2]:
        seats = []

        def bot(seat, name=name, seats=seats):
            seats.append(seat)
            return AgentSpec("roshambo", bot=name)(seat)

        played = moves(RPS, [bot, "fixed"][:: -1 if index else 1], 80)
        ctypes.CDLL(None).srandom(seats[0].seed)
        theirs = pyspiel.make_roshambo_bot(index, name)
        state = pyspiel.create_repeated_game("matrix_rps", {"num_repetitions": 1000}).new_initial_state()
        for throws in played.tolist():
            assert theirs.step(state) == throws[index], name
            state.apply_actions(throws)


def test_bots_keep_to_their_own_random_streams():
    libc = ctypes.CDLL(None)
    libc.srandom(5)
    expected = libc.random()
    libc.srandom(5)
    beside_a_bot = moves(RPS, "roshambo:bot=randbot", 2100)
    assert libc.random() == expected
    alone = moves(RPS, ["roshambo:bot=randbot", "uniform"], 2100)[:, 0]
    assert (alone == beside_a_bot[:, 0]).all() and (alone != beside_a_bot[:, 1]).any()
    assert (alone[:100] != alone[1000:1100]).any()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda agents: pickle.loads(pickle.dumps(agents))])
def test_a_copy_of_a_bot_carries_on(clone):
    agents = ce_envs.play(RPS, ["roshambo:bot=driftbot", "roshambo:bot=markov5"], 1030, seed=0).agents
    np.testing.assert_array_equal(moves(RPS, clone(agents), 50, None), moves(RPS, agents, 50, None))


def test_bots_by_name_in_an_environment_and_a_tournament():
    env = gymnasium.make("ce_envs/RepeatedGame-v0", game=RPS, opponents="roshambo:bot=RockBot")
    env.reset(seed=0)
    assert [env.step(action)[1] for action in range(3)] == [0, 1, -1]
    table = ce_envs.tournament(["roshambo:bot=rockbot", "roshambo:bot=freqbot2"], RPS, 100, 1, workers=1)
    assert table.returns[1, 0] > 0.95


def test_a_bot_refuses_what_it_cannot_play():
    live = ce_envs.play(RPS, "roshambo:bot=rockbot", 1).agents[0]
    for game, agents, message in [
        (DILEMMA, "roshambo", "two players with 3 actions"),
        (RPS, "roshambo:bot=greenburg", "did you mean 'greenberg'"),
        (RPS, ["uniform", live], "cannot take seat 1"),
    ]:
        with pytest.raises(InputError, match=message):
            ce_envs.play(game, agents, 1)
