"""`sweep`: its rows, its grids, its intervals, and where it runs."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from reference import Spy, random_payoffs
from scipy import stats

import ce_envs
from ce_envs.studies.entries import game_entries, lineup_entries
from ce_envs.studies.grid import Grid

FAMILY = "random:actions=5x6"
TOTALS = ["returns", "swap_regret", "internal_regret", "external_regret"]


@pytest.fixture(scope="module")
def result():
    lineups = ["omwu:initial=random", ["sl_omwu", "switching"], "uniform"]
    return ce_envs.sweep([FAMILY, f"{FAMILY},seed=3"], lineups, 60, 4, grid={"eta": np.array([0.1, 1])})


def test_each_row_is_what_play_reports(result):
    table = pd.DataFrame(result)
    assert list(table) == [
        *["game", "lineup", "agent", "seed", "seat", "eta", "initial", "rounds"],
        *TOTALS,
        "ce_gap",
        "cce_gap",
    ]
    assert len(table) == 2 * 5 * 4 * 2 and not table.duplicated(["game", "lineup", "seed", "seat"]).any()
    assert table.eta.isna().tolist() == (table.agent == "uniform").tolist()
    for row in result:
        game = ce_envs.load_game(FAMILY, seed=row["seed"] if row["game"] == FAMILY else 3)
        report = ce_envs.play(game, row["lineup"].split(" vs "), 60, seed=row["seed"])
        assert [row[name] for name in TOTALS] == [getattr(report, name)[row["seat"]] for name in TOTALS]


def test_seeds_differ_by_a_family_or_a_random_start_and_by_nothing_else(result):
    spread = pd.DataFrame(result).query("seat == 0").groupby(["game", "lineup"]).swap_regret.nunique()
    assert spread.pop((f"{FAMILY},seed=3", "uniform")) == 1 and (spread == 4).all()


def test_curves_summary_and_bands_agree_with_pandas_and_scipy(result):
    curves = pd.DataFrame(result.curves)
    pd.testing.assert_frame_equal(
        curves.query("rounds == 60").reset_index(drop=True), pd.DataFrame(result)[list(curves)]
    )

    def expected(rows, measure):
        by_seed = rows.groupby("seed")[measure].mean()
        return [by_seed.mean(), *stats.ttest_1samp(by_seed, 0).confidence_interval()]

    lineup = "omwu:initial=random,eta=0.1"
    own = curves[(curves.game == FAMILY) & (curves.lineup == lineup)]
    line, band = result.summary()[0], result.bands("swap_regret", seat=1)[0]
    assert (line["lineup"], line["eta"], line["seeds"], band.label) == (lineup, 0.1, 4, lineup)
    ends = [line[f"returns{end}"] for end in ("", "_low", "_high")]
    assert ends == pytest.approx(expected(own.query("rounds == 60"), "returns"))
    at_ten = np.array(band[3:])[:, band.x.index(10)]
    assert at_ten == pytest.approx(expected(own.query("rounds == 10 and seat == 1"), "swap_regret"))
    by_step = result.bands("returns", x="eta", per_round=True)
    assert [(band.label, band.x) for band in by_step[:3]] == [
        (label, [0.1, 1])
        for label in (
            "omwu:initial=random",
            "sl_omwu in sl_omwu vs switching",
            "switching in sl_omwu vs switching",
        )
    ]
    assert np.array(by_step[0][3:])[:, 0] * 60 == pytest.approx(ends)


def test_one_call_draws_it_with_bands(result):
    figure = result.plot()
    assert [axes.get_title() for axes in figure.axes] == [FAMILY, f"{FAMILY},seed=3"]
    band, axes = result.bands()[0], figure.axes[0]
    assert len(axes.lines) == len(axes.collections) == len(figure.legends[0].get_texts()) == 7
    assert axes.lines[0].get_ydata().tolist() == band.mean.tolist()
    assert set(axes.collections[0].get_paths()[0].vertices[:, 1]) == {*band.low, *band.high}
    assert result.plot("ce_gap", x="eta", ax=figure.axes) is figure


def test_an_opponent_that_keeps_its_own_step_is_not_drawn_against_the_step():
    result = ce_envs.sweep(FAMILY, [["omwu", "omwu:eta=1"]], 9, 1, grid={"eta": [0.5, 1, 2]})
    (band,) = result.bands(x="eta")
    assert band.x == [0.5, 1, 2] and band.mean.tolist() == [row["swap_regret"] for row in result[::2]]
    with pytest.raises(ValueError, match="one result for each value"):
        result.bands(x="eta", seat=1)


def test_a_crowd_has_a_row_for_each_player_and_one_line_for_all_its_sizes():
    result = ce_envs.sweep("el_farol", "omwu:initial=random", 9, 1, grid={"players": [30, 40]})
    report = ce_envs.play("el_farol:players=40", "omwu:initial=random", 9, seed=0)
    assert [row["returns"] for row in result[30:]] == report.returns.tolist()
    (band,) = result.bands(x="players")
    assert band.x == [30, 40] and band.mean[1] == pytest.approx(report.swap_regret.mean())


def test_a_grid_over_the_game_and_the_match():
    grid = {"game.actions": [3, (5, 6)], "agent.actions": [(0, 1)], "noise": [0, 1], "rounds": [5, 9]}
    result = ce_envs.sweep(
        ["random", "shapley_variant"], {"mine": ["exp3", "sequence"]}, seeds=[7], grid=grid
    )
    assert len(result) == 3 * 4 * 2 and len(result.summary()) == len(result)
    row = result[14]
    assert (row["game"], row["lineup"], row["noise"], row["rounds"]) == (
        "random:actions=5x6",
        "mine:actions=0x1",
        1,
        9,
    )
    assert (row["actions"], row["agent_actions"], result[-1]["actions"]) == ("[5, 6]", "[0, 1]", None)
    report = ce_envs.play(f"{FAMILY},seed=7", ["exp3", "sequence:actions=0x1"], 9, seed=7, noise=1)
    assert row["swap_regret"] == report.swap_regret[0]
    assert [band.x for band in result.bands(x="rounds")] == [[5, 9]] * 12


def test_a_grid_reaches_the_users_agents_and_spares_those_that_set_the_option():
    def anything(seat, **options): ...

    lineups = lineup_entries(
        [Spy, partial(Spy, move=0), anything, "reference:Spy", lambda seat: 0, lambda seat: 1]
    )
    grid = Grid({"move": [0.12341, 0.12342, 0.56789]}, [], [lineup.agents[0] for lineup in lineups])
    varied = [each for lineup in lineups for each, _ in grid.lineups(lineup)]
    values = [":move=0.12341", ":move=0.12342", ":move=0.5679"]
    assert [each.label for each in varied] == [
        *(f"Spy{value}" for value in values),
        *["Spy:move=0", "anything"],
        *(f"reference:Spy{value}" for value in values),
        *["<lambda>", "<lambda> (2)"],
    ]
    assert varied[2].agents[0].factory.keywords == {"move": 0.56789}


def test_games_in_every_form():
    table = random_payoffs((3, 3))
    for games, names in [
        (table, ["game"]),
        (table.tolist(), ["game"]),
        ([table, table], ["game", "game"]),
        ({"a": table, "b": "chicken"}, ["a", "b"]),
        ((name for name in ["chicken"]), ["chicken"]),
    ]:
        assert [entry.name for entry in game_entries(games)] == names
    drawn = ce_envs.RandomGames([FAMILY, "random:actions=5x2x6"])
    result = ce_envs.sweep([drawn, table, -table], "omwu", 9, 3)
    assert list(dict.fromkeys(row["game"] for row in result)) == ["random games", "game", "game (2)"]
    expected = [value for seed in range(3) for value in ce_envs.play(drawn.draw(seed), "omwu", 9).returns]
    assert len(expected) in (7, 8) and [row["returns"] for row in result[: len(expected)]] == expected


def test_measures_that_only_some_matches_have():
    signal = np.full((3, 3), 1 / 9)
    options = {
        "grid": {"signal": [None, signal]},
        "ce_distance": True,
        "normalized": True,
        "continuation": 0.9,
    }
    result = ce_envs.sweep("shapley_variant", "switching", 50, 3, **options)
    game = ce_envs.load_game("shapley_variant").normalized()
    report = ce_envs.play(game, "switching", 50, seed=2, signal=signal, continuation=0.9)
    measured = [result[-1][name] for name in ("rounds", "obedience", "signal_regret", "ce_distance")]
    assert measured == [report.rounds, report.obedience[1], report.signal_regret[1], report.ce_distance]
    assert result[0]["obedience"] is None and len({row["rounds"] for row in result}) > 1
    assert result.bands()[0].mean[-1] == pytest.approx(result.summary()[0]["swap_regret"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"games": []}, "at least one game"),
        ({"agents": [[]]}, "at least one agent"),
        ({"agents": {"omwu", "mwu"}}, "no order"),
        ({"agents": [["omwu"] * 3]}, "chicken has 2 players: give one agent or 2"),
        ({"agents": ["omwu:eta=-1"]}, "omwu:eta=-1 in chicken: eta"),
        ({"agents": [[Spy, "omwu:etta=1"]]}, "did you mean 'eta'"),
        ({"feedback": "bandit"}, "needs 'full' feedback"),
        ({"feedback": ["full"]}, "one level or 2"),
        ({"noise": -1}, "noise"),
        ({"eta": 0.1}, "goes into the grid"),
        ({"normalized": "no"}, "true or false"),
        ({"games": ["omwu"], "agents": ["chicken"]}, "sweep takes its games first"),
        ({"games": "el_farol:players=1000", "seeds": 1001}, "1,000,000 rows"),
        ({"out": __file__}, "must be a folder"),
        ({"rounds": 0}, "rounds"),
        ({"seeds": 0}, "number of seeds"),
        ({"seeds": [1, 1]}, "repeated"),
        ({"seeds": range(10**12)}, "limit is 500,000"),
        ({"grid": {"eta": range(1, 1000), "noise": range(1000)}}, "limit is 500,000"),
        ({"grid": {"etta": [1]}}, "did you mean 'eta'"),
        ({"grid": {"eta": 0.1}}, "list of values"),
        ({"grid": {"eta": [1]}, "agents": "omwu:eta=2"}, "would change nothing"),
        (
            {"grid": {"actions": [2]}, "games": "random", "agents": "sequence"},
            "'agent.actions' or 'game.actions'",
        ),
        ({"grid": {"rounds": [5]}, "continuation": 0.5}, "chance ends"),
        ({"resume": True}, "resume needs out"),
    ],
)
def test_a_mistake_is_named_before_anything_is_played(change, message, monkeypatch):
    monkeypatch.setattr("ce_envs.runs.schedule.play_calls", lambda *_: pytest.fail("something was played"))
    with pytest.raises(ce_envs.InputError, match=message):
        ce_envs.sweep(**{"games": "chicken", "agents": ["omwu"], "rounds": 9, "seeds": 2} | change)


def test_a_dask_cluster_gives_the_same_rows_and_takes_built_in_agents_in_batches(tmp_path):
    study = partial(ce_envs.sweep, FAMILY, ["omwu", ["exp3", "omwu"]], 60, 16)
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        there = study(out=tmp_path, scheduler=cluster.scheduler_address)
        tasks = cluster.scheduler.task_prefixes["run_isolated"].state_counts["memory"]
        mixed = ce_envs.tournament([Spy, "uniform"], FAMILY, 9, 1, scheduler=cluster.scheduler_address)
    assert mixed.returns == pytest.approx(np.full((2, 2), mixed.returns[1, 1]))  # Both play uniformly.
    here = study()
    assert tasks == 1 and list(there) == list(here) and there.curves == here.curves
    assert list(ce_envs.load_study(tmp_path)) == list(here)


def test_a_crowds_line_up_is_counted_and_no_two_share_a_name():
    lineups = [["uniform", *["omwu"] * 39], [*["omwu"] * 39, "uniform"], ["omwu", "uniform"] * 20]
    result = ce_envs.sweep("congestion:players=40,actions=5", [*lineups, ["omwu", "uniform"] * 20], 3, 1)
    assert [row["lineup"] for row in result[::40]] == [
        *["uniform vs 39 x omwu", "39 x omwu vs uniform"],
        *["20 x omwu vs 20 x uniform", "20 x omwu vs 20 x uniform (2)"],
    ]


def test_values_of_a_grid_that_print_alike_are_not_averaged_together():
    signals = [np.diag(np.eye(15)[action]) for action in (13, 14)]
    result = ce_envs.sweep("random:actions=15", "uniform", 3, 1, grid={"signal": signals})
    assert len(result.summary()) == 2


def test_a_value_of_none_is_drawn_too_and_the_rounds_only_if_they_vary():
    result = ce_envs.sweep(FAMILY, ["omwu", "uniform"], 9, 2, grid={"eta": [None, 0.1, 10]})
    (band,) = result.bands(x="eta")
    assert band.x == [None, 0.1, 10] and band.mean[0] == result.summary()[0]["swap_regret"]
    assert list(result.plot(x="eta").axes[0].lines[0].get_xdata()) == ["None", "0.1", "10"]
    with pytest.raises(ce_envs.InputError, match="unknown option 'rounds'"):
        result.bands(x="rounds")
