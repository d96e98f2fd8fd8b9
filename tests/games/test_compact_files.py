"""Saving and loading games without tables."""

import json
from pathlib import Path

import numpy as np
import pytest
from crowd_kinds import KINDS

from ce_envs import games
from ce_envs.errors import GameError
from ce_envs.games import load_game
from ce_envs.games.changing import Drift, as_played

SAVED = Path(__file__).parent / "saved"
ROADS = {"kind": "congestion", "routes": [[[0], [1]]] * 2, "costs": [[1, 4], [2, 3]]}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [[1], [3, 2, 4], [2] * 40])
def test_a_saved_game_comes_back_to_the_last_bit(tmp_path, kind, shape):
    game = kind(np.random.default_rng(2), shape)[0].renamed("Stra\u00dfe")
    for each in game, game.normalized().permuted(0, np.roll(range(shape[0]), 1)):
        each.save(tmp_path / "game.JSON")
        loaded = load_game(tmp_path / "game.JSON")
        assert loaded == each and type(loaded) is type(each) and loaded.name == game.name
        assert loaded.usage.names == each.usage.names


@pytest.mark.parametrize(
    ("name", "profile", "payoffs", "digest"),
    [
        ("congestion", (0, 0, 1), [-4, -6, 0], "99bdbdf161f1"),
        ("routing", (0, 1), [-26, -29], "ac091a35a939"),
        ("polymatrix", (1, 2, 0), [6, -1, 0], "b504e7ec9e37"),
        ("anonymous", (0, 2, 2), [102, 2102, 2102], "2402f7d7bb56"),
        ("sums", (1, 2, 2), [-1, -2, -2], "f9ed6e117083"),
        ("contest", (1, 0, 1), [0.5, 0, 1.5], "4ccc41853d98"),
        ("adjusted", (0, 0, 1), [0.25, 0, 0.4], "ea113de5be51"),
    ],
)
def test_version_2_files_stay_readable(name, profile, payoffs, digest):
    game = load_game(SAVED / f"version_2_{name}.json")
    assert game.kind == game.name == name and game.payoffs[:, *profile].tolist() == payoffs
    assert game.digest[:12] == digest


def test_a_typed_file_needs_only_the_kind_and_its_arguments(load_text):
    text = (
        '{"Kind": "Congestion", "resources": ["A", "B"], "routes": [[["A"], ["B"]], [[0], [1]]], "note": 1, '
    )
    game = load_text("json", text + '"costs": [[1, 4], [2, 3]]}')
    assert game == games.congestion_game(ROADS["routes"], ROADS["costs"]) and game.resources == ("A", "B")


def test_other_formats_hold_the_table_if_it_fits(tmp_path):
    game = load_game("minority_game")
    game.save(tmp_path / "game.nfg")
    assert load_game(tmp_path / "game.nfg") == game.to_table()
    with pytest.raises(GameError, match=r"only a \.json file"):
        load_game("minority_game:players=101").save(tmp_path / "large.npz")


@pytest.mark.parametrize("suffix", ["json", "npz"])
def test_a_table_keeps_its_scale(tmp_path, suffix):
    load_game("minority_game").to_table().save(tmp_path / f"game.{suffix}")
    assert load_game(tmp_path / f"game.{suffix}").default_scale == "observed"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "format_version is 3"),
        ({"kind": "congestoin"}, "did you mean 'congestion'"),
        ({"costs": None}, "needs the key 'costs'"),
        ({"costs": {"A": [1, 2]}}, "costs must be a list"),
        ({"resource": ["a", "b"]}, "did you mean 'resources'"),
        ({"orders": [[0, 1], [1, 1]]}, "order must list each"),
        ({"normalized": "no"}, "true or false"),
        ({"kind": "sums", "num_players": 10**12, "own": [0], "slopes": [0]}, "1 to 100,000 players"),
        (
            {"kind": "anonymous", "num_players": 3, "by_counts": [[1, 2], [3, 4]]},
            "3 count vectors, but has 2",
        ),
        (
            {"kind": "polymatrix", "num_actions": [1, 1], "pairs": [[0, 1]] * 2, "matrices": [[[1]]] * 2},
            "two",
        ),
    ],
)
def test_faults_are_named(load_text, change, cause):
    with pytest.raises(GameError, match=cause):
        load_text("json", json.dumps(ROADS | change))


@pytest.mark.parametrize("path", sorted(SAVED.glob("version_2_*")), ids=lambda path: path.stem)
def test_any_wrong_value_gives_a_game_or_our_error(load_text, path):
    document = json.loads(path.read_text())
    for key in document:
        for value in [
            None,
            True,
            -1,
            10**30,
            0.5,
            "x",
            [],
            [[]],
            [[[]]],
            [None],
            [1, [2]],
            [["x"]],
            {"a": 1},
        ]:
            try:
                assert np.isfinite(load_text("json", json.dumps(document | {key: value})).payoffs).all()
            except GameError as error:
                assert "\n" not in str(error)


def test_a_shuffled_games_loads_keep_their_names(tmp_path):
    game = shuffled = games.anonymous_game(2, ["a", "b", "c"], lambda action, counts: counts[action])
    for seat in range(2):
        shuffled = shuffled.permuted(seat, [1, 2, 0])
    shuffled.save(tmp_path / "game.json")
    loaded = load_game(tmp_path / "game.json")
    assert loaded == shuffled and loaded.original == game and loaded.usage.names == ("a", "b", "c")


def test_a_table_differs_from_a_crowd_without_asking_for_its_table():
    assert load_game("logit_bertrand") != load_game("el_farol:players=100")


def test_a_changing_game_keeps_the_learners_scale():
    table = games.Game(np.arange(8).reshape(2, 2, 2), default_scale="observed")
    drift = Drift(table, table.permuted(0, [1, 0]), 9)
    assert drift.at(3).default_scale == as_played(drift, True, {}).default_scale == "observed"
