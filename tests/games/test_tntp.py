"""Road networks from TNTP files."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ce_envs.errors import GameError
from ce_envs.games import load_game, read_tntp

SAMPLES = Path(__file__).parent / "networks"
PATHS = SAMPLES / "harbour_net.tntp", SAMPLES / "harbour_trips.tntp"
NETWORK, TRIPS = (path.read_text() for path in PATHS)


def read(folder, network=NETWORK, trips=TRIPS, **options):
    (folder / "a_net.tntp").write_bytes(network.encode())
    (folder / "a_trips.tntp").write_bytes(trips.encode())
    return read_tntp(folder / "a_net.tntp", folder / "a_trips.tntp", **options)


def test_the_sample():
    game = read_tntp(*PATHS, routes=3)
    assert game.name == "harbour" and game.players == ("1_to_2", "1_to_3", "2_to_3")
    assert game.demands.tolist() == [100.5, 300, 150]
    # The shortest way from 1 to 3 would be through zone 2.
    assert game.actions[1] == ("1-4-6-3", "1-4-5-6-3", "1-4-6-3 (2)")
    assert game.routes == [
        [[1], [0, 4, 10]],
        [[0, 5, 9], [0, 4, 7, 9], [0, 6, 9]],
        [[2], [3, 7, 9], [3, 8, 5, 9]],
    ]
    bridge, last_road = 4 * (1 + 0.5 * (450 / 100) ** 2), 1 + 450 / 500
    assert game.payoffs[1, 0, 0, 2] == pytest.approx(-bridge - last_road, rel=1e-14)


def test_load_game_finds_the_trips_and_takes_options():
    assert load_game(PATHS[0]) == read_tntp(*PATHS)
    game = load_game(f"{PATHS[0]}:routes=2,split=3,trips={PATHS[1]}")
    assert (
        game.num_actions == (2,) * 9
        and game.demands[3:6].tolist() == [100] * 3
        and game.players[4] == "1_to_3_1"
    )
    with pytest.raises(GameError, match="did you mean 'routes'"):
        load_game(PATHS[0], route=2)
    with pytest.raises(GameError, match="give a network"):
        load_game(PATHS[1])


def test_tolls_and_distances_count_if_the_file_weighs_them(tmp_path):
    game = read(tmp_path, "<TOLL FACTOR> 10\n<DISTANCE FACTOR> 0.5\n" + NETWORK)
    assert game.polynomials[5].tolist() == [4 + 20 + 1.5, 0, 4 * 0.5 / 100**2, 0, 0]
    assert game.routes[1][-1] == [0, 5, 9]


def swapped_columns(text):
    rows = [line.split("\t") for line in text.splitlines()]
    return "\n".join(
        "\t".join([*row[:3], row[5], row[4], row[3], *row[6:]] if row[1:] else row) for row in rows
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\t\t\n\t\t\n"),
        lambda text: "Harbour town, morning peak\n\n" + text,
        lambda text: "2024 survey\n" + text,
        lambda text: text.replace("\t", "  ").replace(";\n", "\n"),
        lambda text: text.replace("\t;", ";").replace(" :  ", ":").replace("; ", ";"),
        lambda text: text.replace("\t", ","),
        lambda text: text.replace("\t", ";"),
        lambda text: text.replace("~\t", "").replace("~", "#"),
        lambda text: text.replace(";\n", "; ~ checked\n").replace("0.15", "1.5E-001"),
        lambda text: re.sub("<(NUMBER|END|TOTAL).*\n", "", text),
        str.lower,
        str.upper,
        swapped_columns,
    ],
)
def test_files_as_people_have_them(tmp_path, change):
    assert read(tmp_path, change(NETWORK), change(TRIPS)) == read_tntp(*PATHS)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\t5\t2\t300\t2\t2\t0.15\t4\t0\t0\t1\t;\n", "", "<NUMBER OF LINKS> is 11, but the file has 10"),
        ("\t1.5\t0.15\t4\t0\t0\t1\t;", "", "line 11: a link needs"),
        ("1.5\t0.15", "1,5\t0.15", "line 11: the free flow time: .* write decimals with a point"),
        ("1.5\t0.15", "nan\t0.15", "line 11: the free flow time: 'nan' is not a finite"),
        ("1.5\t0.15", "-1\t0.15", "line 11: the free flow time must not be negative"),
        ("0.5\t2\t", "0.5\t2.5\t", "line 14: .* whole power from 0 to 20, got 2.5"),
        ("0.5\t2\t", "0.5\t1e9\t", "line 14: .* whole power"),
        ("6\t100\t", "6\t0\t", "line 14: .* capacity 0"),
        ("6\t100\t", "6.5\t100\t", "line 14: the second node must be a node's number"),
        ("THRU NODE> 4", "THRU NODE> four", "<FIRST THRU NODE>: expected a number"),
        ("THRU NODE> 4", "THRU NODE> 7", "from 1 to 3, but the network has no route .* <FIRST THRU NODE> 7"),
        ("Origin 2", "Origin 9", "from 9 to 3, but the network has no route"),
        ("Origin 1", "", "line 6: a line such as 'Origin 1' must come before"),
        ("Origin 2", "Origin 1", "line 9: the trips from 1 to 3 are given twice"),
        ("3 :    150.0;", "", "<TOTAL OD FLOW> is 570.5, but the trips sum to 420.5"),
        ("150.0", "-150", "line 9: a demand must not be negative"),
        ("100.5", "100,5", "line 6: a demand: .* write decimals with a point"),
        ("3 :    150.0;", "3 :", "line 9: expected 'Origin 1' or 'destination : demand;'"),
        (NETWORK, "", "a_net.tntp: the file has no links"),
        (TRIPS, "", "a_trips.tntp: the file has no trips"),
        (NETWORK, TRIPS, "give the network first"),
        (TRIPS, NETWORK, "as in a file of trips"),
    ],
    ids=lambda text: text[:20],
)
def test_faults_are_named(tmp_path, old, new, cause):
    with pytest.raises(GameError, match=cause):
        read(tmp_path, NETWORK.replace(old, new), TRIPS.replace(old, new))


def test_limits(tmp_path):
    for options, cause in [
        ({"routes": 0}, "at least 1"),
        ({"routes": 10**9}, "at most 100"),
        ({"split": 10**9}, "players"),
    ]:
        with pytest.raises(GameError, match=cause):
            read_tntp(*PATHS, **options)
    many = "Origin 0\n" + "".join(f"{zone}:1;" for zone in range(1, 100_002))
    with pytest.raises(GameError, match="more than 100,000 pairs"):
        read(tmp_path, trips=many)
    with pytest.raises(GameError, match="times routes times links"):
        read(tmp_path, "1 2 1 1 1 0 0\n" * 5000, many[:40_000].rpartition(";")[0], routes=100)
    with pytest.raises(GameError, match="the limit is 500,000 lines"):
        read(tmp_path, "\n" * 500_001)
    with pytest.raises(GameError, match="line 1: a link needs"):  # A careless pattern would take hours.
        read(tmp_path, "1 2 3" + " " * 10**7 + "x,")
    with pytest.raises(GameError, match=r"missing\.tntp: cannot read"):
        read_tntp(PATHS[0], tmp_path / "missing.tntp")


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 12), st.integers(1, 4))
def test_routes_are_the_shortest_of_all_that_exist(tmp_path_factory, seed, count, first_through):
    """With ties, roads of no length, parallel roads and loops."""
    links = [[1, 2, 9], *np.random.default_rng(seed).integers([1, 1, 0], [7, 7, 4], (22, 3)).tolist()]

    def ways(node, seen):
        for number, (start, end, _) in enumerate(links):
            if start == node and end == 2:
                yield [number]
            elif start == node and end not in seen and end >= first_through:
                yield from ([number, *rest] for rest in ways(end, seen | {end}))

    def lengths(routes):
        return [sum(links[number][2] for number in route) for route in routes]

    text = f"<FIRST THRU NODE> {first_through}\n" + "".join(
        f"{a} {b} 1 1 {time} 0 0\n" for a, b, time in links
    )
    [routes] = read(tmp_path_factory.getbasetemp(), text, "Origin 1\n2 : 1;", routes=count).routes
    every = list(ways(1, {1}))
    assert all(route in every and routes.count(route) == 1 for route in routes)
    assert lengths(routes) == sorted(lengths(every))[:count]
