"""Payoff vectors of games without tables: against Gambit's action-graph games, and as the players grow.

python benchmarks/run.py crowd      needs `pip install --pre --only-binary pygambit pygambit`
python benchmarks/crowd_cases.py    prints the growth, and needs nothing
"""

import io
import math
import time
import timeit
from collections.abc import Iterator

import numpy as np
from harness import Case, duration, repeated

from ce_envs import games
from ce_envs.games import load_game

ROADS = 5


def cases() -> Iterator[Case]:
    """Every player's payoff vector, when each has a strategy of its own."""
    import pygambit

    for players, calls, target in (20, 10, 2), (100, 10, 1000), (100, 1, 1000):
        game = load_game("congestion", players=players, actions=ROADS)
        strategies = list(np.random.default_rng(0).dirichlet(np.ones(ROADS), players))
        theirs = pygambit.read_agg(io.StringIO(_action_graph(game)))
        how = "in a loop" if calls > 1 else "a single call"
        yield Case(
            f"payoff vectors, {players} players on five roads, {how}",
            "pygambit's action-graph game",
            repeated(calls, game.payoff_vectors, strategies),
            repeated(calls, _strategy_values, theirs, [strategy.tolist() for strategy in strategies]),
            target,
            tolerance=1e-9,
            units=calls,
        )


def _action_graph(game: games.CongestionGame) -> str:
    """A node for each road, whose only neighbour is itself, with a payoff for each number of users."""
    players, roads = game.num_players, " ".join(map(str, range(ROADS)))
    lines = ["#AGG", str(players), str(ROADS), "0", " ".join([str(ROADS)] * players), *[roads] * players]
    lines += [f"1 {road}" for road in range(ROADS)]
    lines += [" ".join(["0", *map(repr, (-costs).tolist())]) for costs in game.costs]
    return "\n".join(lines) + "\n"


def _strategy_values(game, strategies):
    """A new profile each time, since a profile remembers its values."""
    values = game.mixed_strategy_profile(data=strategies).strategy_values
    return [[value for _, value in vector] for _, vector in values]


def _routing(players: int) -> games.Game:
    rng = np.random.default_rng(0)
    routes = [[rng.choice(50, 4, replace=False).tolist() for _ in range(5)] for _ in range(players)]
    return games.routing_game(routes, rng.random(players), rng.random((50, 5)))


def _family(spec: str):
    return lambda players: load_game(spec, players=players)


KINDS = {
    "Congestion, five roads": (_family("congestion:actions=5"), 1000),
    "Routing, five routes of four roads, degree 4": (_routing, 1000),
    "Polymatrix, four neighbours": (_family("graphical_polymatrix:neighbours=4,graph=random"), 1000),
    "Polymatrix, all pairs": (_family("polymatrix"), 250),
    "Anonymous, two actions (El Farol)": (_family("el_farol"), 1000),
    "Anonymous, three actions (dispersion)": (_family("dispersion"), 100),
    "Sums (Cournot)": (_family("cournot"), 1000),
    "Contest without prizes (minimum effort)": (_family("minimum_effort"), 1000),
    "Contest (second-price auction, 20 bids)": (_family("second_price_auction:actions=20"), 1000),
}
"""How to make each kind, and the smaller of the two numbers of players to time it at."""
FACTOR = 4


def _times(game: games.CompactGame) -> list[float]:
    """The CPU time of the two programs that the engine runs: against strategies, and against actions."""
    rng, (players, actions) = np.random.default_rng(0), (game.num_players, max(game.num_actions))
    # High actions are rare, so that a contest has ties to count at most levels.
    strategies = rng.dirichlet(np.ones(actions), players) / players + np.eye(actions)[0] * (1 - 1 / players)
    payoffs = np.zeros((1, players, actions))
    programs = (
        game.against_strategies(strategies[:, :, None].copy(), payoffs),
        game.against_actions(rng.integers(actions, size=(1, players)), payoffs),
    )
    return [min(timeit.repeat(each.execute, timer=time.thread_time, number=1, repeat=8)) for each in programs]


def growth() -> None:
    """Print each kind's time at two sizes, and the power of the players that it grows with."""
    print(
        "| Kind | Players | Against strategies | Power | Against actions | Power |\n|---|--:|--:|--:|--:|--:|"
    )
    for name, (make, players) in KINDS.items():
        cells = [name, f"{players:,}, {FACTOR * players:,}"]
        for small, large in zip(_times(make(players)), _times(make(FACTOR * players)), strict=True):
            cells += [f"{duration(small)}, {duration(large)}", f"{math.log(large / small, FACTOR):.1f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    growth()
