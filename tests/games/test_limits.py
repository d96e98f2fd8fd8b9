"""Oversized games are refused before their tables are allocated."""

import os
import tracemalloc
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest

from ce_envs import games
from ce_envs.errors import GameError
from ce_envs.games import CompactGame, game_info, list_games, load_game


@contextmanager
def refused_cheaply(cause):
    tracemalloc.start()
    try:
        with pytest.raises(GameError, match=cause):
            yield
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


def assert_refused_cheaply(game, cause="too large", **params):
    with refused_cheaply(cause):
        load_game(game, **params)


@pytest.mark.parametrize("name", list_games())
def test_families(name):
    parameters = game_info(name).parameters
    table = {"table": True} if "table" in parameters else {}
    if table or isinstance(load_game(name), CompactGame):
        assert_refused_cheaply(name, "at most 100,000", players=10**9)
        if "actions" in parameters:
            assert_refused_cheaply(name, actions=10**8)
        if not table:
            return
    elif "players" in parameters:
        assert_refused_cheaply(name, "at most 24", players=10**9)
    if "players" in parameters:
        assert_refused_cheaply(name, players=24, **table)
    if "actions" in parameters:
        assert_refused_cheaply(name, actions=5001, **table)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("el_farol:players=100000", "multiplications"),
        ("congestion:players=100000", "multiplications"),
        ("congestion:players=1000,actions=20000", "its payoff vectors need"),
        ("first_price_auction:players=10000,actions=200", "multiplications"),
        ("dispersion:players=1000,actions=30", "count vectors need about 1e"),
        ("polymatrix:players=2000", "its matrices need"),
        ("graphical_polymatrix:players=100000,neighbours=100", "its matrices need"),
    ],
)
def test_crowds(spec, cause):
    assert_refused_cheaply(spec, cause)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: games.anonymous_game(1000, 10, pytest.fail), "count vectors need"),
        (lambda: games.anonymous_game(10**12, 2, pytest.fail), "1 to 100,000 players"),
        (lambda: games.anonymous_game(1, 10**6, pytest.fail), "count vectors need"),
        (lambda: games.congestion_game([[[0]]], np.broadcast_to(1.0, (1, 10**10))), "its costs need"),
        (lambda: games.congestion_game([[[0]]], np.broadcast_to(1.0, (10**10, 1))), "its costs need"),
        (lambda: games.congestion_game([[[0]]], [range(10**10)]), "its costs need"),
        (lambda: games.congestion_game([[range(500)]] * 50_000, np.ones((500, 1))), "its routes need"),
        (lambda: games.routing_game([[[0]]], [1], [np.ones(22)]), "degree must be at most 20"),
        (lambda: games.polymatrix_game([10**5] * 2, {(0, 1): [[1]]}), "its matrices need"),
        (lambda: games.polymatrix_game([10**9] * 2, {}), "its payoff vectors need"),
        (lambda: games.polymatrix_game([2, 2], {(0, 1): np.broadcast_to(1, (10**5, 10**5))}), "shape"),
        (lambda: load_game("el_farol:players=1000").to_table(), "1,000 players with 2 actions is too large"),
    ],
)
def test_constructors_of_games_without_tables(make, cause):
    with refused_cheaply(cause):
        make()


def test_blotto_counts_its_actions_before_listing_them():
    assert_refused_cheaply("blotto", coins=1000, fields=20)


@pytest.mark.parametrize("shape", [(10**5,) * 3, (3,) * 20, (5001, 5000)])
def test_headers(tmp_path, shape):
    players, counts = '"p" ' * len(shape), " ".join(map(str, shape))
    (tmp_path / "g.nfg").write_text(f'NFG 1 R "" {{ {players} }} {{ {counts} }} 1 2 3')
    (tmp_path / "g.gam").write_text(f"{len(shape)} {counts} 1 2 3")
    with (tmp_path / "g.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (len(shape), *shape)}
        np.lib.format.write_array_header_1_0(file, header)
    with zipfile.ZipFile(tmp_path / "g.npz", "w") as archive:
        archive.write(tmp_path / "g.npy", "payoffs.npy")
    for suffix in "nfg", "gam", "npy", "npz":
        assert_refused_cheaply(tmp_path / f"g.{suffix}")


def test_a_short_csv_that_implies_a_huge_table(tmp_path):
    (tmp_path / "g.csv").write_text("".join(",".join([action] * 20 + ["1"] * 20) + "\n" for action in "abc"))
    assert_refused_cheaply(tmp_path / "g.csv")


@pytest.mark.skipif(os.name != "posix", reason="needs a sparse file")
def test_a_huge_file_is_not_read(tmp_path):
    with (tmp_path / "g.json").open("wb") as file:
        file.truncate(2_000_000_001)
    assert_refused_cheaply(tmp_path / "g.json", "the limit is")
    (tmp_path / "g.json").unlink()
