"""`tournament`: its tables, its intervals, its failures, and the game that it is."""

import pickle

import numpy as np
import pandas as pd
import pytest
from reference import Spy
from scipy import stats

import ce_envs
from ce_envs.studies.cross_play import _without_failures

GAMES, AGENTS, SEEDS = ["random:actions=5x6", "shapley_variant"], ["exp3", "omwu", "switching"], [3, 5, 8]


@pytest.fixture(scope="module")
def result():
    return ce_envs.tournament(AGENTS, GAMES, 40, SEEDS)


def per_round(measure, first, second, seat):
    """[seed]: the mean over the games, from `play`."""
    return np.array(
        [
            np.mean(
                [
                    getattr(ce_envs.play(game, [first, second], 40, seed=seed), measure)[seat] / 40
                    for game in (f"{GAMES[0]},seed={seed}", GAMES[1])
                ]
            )
            for seed in SEEDS
        ]
    )


def interval(samples):
    return tuple(stats.ttest_1samp(samples, 0).confidence_interval())


@pytest.mark.parametrize("measure", ["returns", "swap_regret"])
def test_tables_and_intervals_are_those_of_play_in_both_seats(result, measure):
    samples = (
        np.array(
            [[per_round(measure, a, b, 0) + per_round(measure, b, a, 1) for b in AGENTS] for a in AGENTS]
        )
        / 2
    )
    assert getattr(result, measure) == pytest.approx(samples.mean(axis=2), rel=1e-12)
    assert np.array(result.interval(measure))[:, 0, 2] == pytest.approx(interval(samples[0, 2]))
    (line,) = (line for line in result.standings() if line["agent"] == "omwu")
    others = samples[1, [0, 2]].mean(axis=0)
    assert [line[measure + end] for end in ("", "_low", "_high")] == pytest.approx(
        [others.mean(), *interval(others)]
    )


def test_an_asymmetric_game_keeps_its_seats_apart(result):
    expected = [per_round("returns", "exp3", "omwu", seat).mean() for seat in (0, 1)]
    assert (
        result.by_seat.payoffs[:, 0, 1] == pytest.approx(expected)
        and result.by_seat.actions == result.actions
    )


def test_the_prisoners_dilemma_by_hand():
    agents = {"tft": "tit_for_tat", "defector": "constant:action=1"}
    result = ce_envs.tournament(agents, "prisoners_dilemma", 10, 1)
    assert result.returns.tolist() == [[3, 0.9], [1.4, 1]] and result.swap_regret.tolist() == [
        [2, 0.1],
        [0, 0],
    ]
    assert np.isnan(result.interval()).all() and result.standings()[0]["returns_low"] is None
    assert str(result).splitlines()[2].split() == ["1", "defector", "1.4", "0", "1", "1.4"]


def test_it_is_a_game_to_solve_save_and_play(result, tmp_path):
    assert isinstance(result, ce_envs.Game) and result.actions == (tuple(AGENTS),) * 2
    assert result.payoffs[0, 0, 1] == result.payoffs[1, 1, 0] == result.returns[0, 1]
    assert ce_envs.is_correlated_equilibrium(result, ce_envs.correlated_equilibrium(result))
    result.save(tmp_path / "meta.nfg")
    assert ce_envs.load_game(tmp_path / "meta.nfg") == result == pickle.loads(pickle.dumps(result))
    assert ce_envs.sweep(result, "omwu", 9, 1)[0]["returns"] == ce_envs.play(result, "omwu", 9).returns[0]
    table = pd.DataFrame(result).query("agent == 'exp3' and opponent == 'omwu'")
    assert len(table) == 2 * 3 * 2 and (table.returns / 40).mean() == pytest.approx(result.returns[0, 1])


def test_a_grid_and_a_twin_add_agents(monkeypatch):
    monkeypatch.setattr("ce_envs.studies.design.MAX_MATCHES", 4 * 4 * 2)  # The limit counts real matches.
    result = ce_envs.tournament(["omwu", "uniform", "uniform"], GAMES[0], 9, 2, grid={"eta": [0.1, 1]})
    assert result.agents == ("omwu:eta=0.1", "omwu:eta=1", "uniform", "uniform (2)")
    assert result.returns[2].tolist() == result.returns[3].tolist() != result.returns[0].tolist()


def test_the_figure_is_in_the_order_of_the_standings(result):
    left, right = result.plot("swap_regret").axes
    order = [AGENTS.index(label.get_text()) for label in left.get_yticklabels()]
    assert order == np.argsort(np.diag(result.returns) - result.returns.sum(axis=1)).tolist()
    assert left.images[0].get_array().tolist() == result.swap_regret[order][:, order].tolist()
    assert right.lines[0].get_xdata().tolist() == [line["swap_regret"] for line in result.standings()]


class Sulks(Spy):
    def observe(self, feedback):
        if self.seat.index == 1 and feedback.actions[0] == 1:
            raise ValueError("=no fair")


def test_agents_that_fail_cost_only_their_own_matches(tmp_path, capsys):
    agents = {
        "sulks": lambda seat: Sulks(seat, 0),
        "mine": Spy,
        "tft": "tit_for_tat",
        "bully": "constant:action=1",
    }
    result = ce_envs.tournament(agents, "prisoners_dilemma", 10, 1, workers=1, out=tmp_path)
    assert np.isnan(result.returns).tolist() == [[0, 1, 0, 1], [1, 0, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0]]
    assert result.left_out == ("sulks",) and result.actions[0] == ("mine", "tft", "bully")
    assert result.payoffs[0].tolist() == result.returns[1:, 1:].tolist() and result.returns[0, 2] == 3
    assert [each["lineup"] for each in result.failures] == ["mine vs sulks", "bully vs sulks"]
    assert "in observe" in result.failures[0]["traceback"] and "failed" in str(result).splitlines()[-1]
    said = capsys.readouterr().err
    assert "2 of 16 matches failed" in said and "ValueError: =no fair" in said and "game: sulks" in said
    assert [line["returns"] for line in result.rows.summary()].count(None) == 4
    assert result.rows.plot().axes and result.plot().axes
    stored = ce_envs.load_study(tmp_path)
    assert stored == result and stored.failures == result.failures and list(stored) == list(result)


@pytest.mark.parametrize(
    ("pairs", "kept"),
    [([], [0, 1, 2]), ([(1, 1), (1, 0)], [0, 2]), ([(0, 2)], [1]), ([(0, 2), (1, 2)], [0, 1])],
)
def test_who_is_blamed(pairs, kept):
    failed = np.zeros((3, 3), bool)
    for i, j in pairs:
        failed[i, j] = failed[j, i] = True
    assert _without_failures(failed).tolist() == kept


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"games": "jordan_matching_pennies"}, "has 3: use sweep"),
        ({"grid": {"noise": [0, 1]}}, "one value of 'noise'"),
        ({"agents": ["uniform"] * 1000}, "limit"),
        ({"agents": [["omwu", "mwu"]]}, "an agent is"),
        ({"rounds": 10**12, "time_limit": 0.001}, "no agent finished.*time limit"),
    ],
)
def test_mistakes(change, message):
    with pytest.raises(ce_envs.CeEnvsError, match=message):
        ce_envs.tournament(**{"agents": ["omwu"], "games": "shapley_variant", "seeds": 1} | change)
