"""Best-welfare correlated equilibria and CE distances, against the plain program in SciPy.

To time a zero-sum game of your own too, set CE_ENVS_ZERO_SUM_TABLE to the path of a CSV file. It holds the
row player's payoffs, with labels in its first row and column.
"""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from harness import Case
from scipy import sparse
from scipy.optimize import linprog

import ce_envs
from ce_envs.arrays import Floats
from ce_envs.games import Game, load_game

PEER = "SciPy's HiGHS"
PEER_SECONDS = 30


def cases() -> Iterator[Case]:
    """Random games against SciPy's default method, and competitive ones against its fastest."""
    general = {
        "random 30x30": load_game("random", actions=30),
        "random 60x60": load_game("random", actions=60),
        "4 players, 7 actions": load_game("random", players=4, actions=7),
        "4 players, 10 actions": load_game("random", players=4, actions=10),
    }
    for name, game in general.items():
        # On the largest distances the peer is cut short: the ratio is a lower bound, and it has no answer.
        is_large = max(game.num_actions) >= 60
        for work, ours, peer in _jobs(game):
            if is_large and "distance" in work:
                stopped = f"{PEER}, stopped at {PEER_SECONDS} s"
                yield Case(f"{work}, {name}", stopped, ours, partial(peer, seconds=PEER_SECONDS), target=2)
            else:
                yield Case(f"{work}, {name}", PEER, ours, peer, target=2, tolerance=1e-6)
    for name, game in _competitive_games().items():
        for work, ours, peer in _jobs(game):
            yield Case(f"{work}, {name}", f"{PEER}, fastest way", ours, _fastest(peer), 2, tolerance=1e-6)


def _competitive_games() -> dict[str, Game]:
    games = {
        f"nearly zero-sum {n}x{n}": load_game("covariant", actions=n, correlation=-0.99) for n in (24, 30)
    }
    tables = {"zero-sum tournament 43x43": _tournament(43)}
    if path := os.environ.get("CE_ENVS_ZERO_SUM_TABLE"):
        tables[f"zero-sum table {Path(path).stem}"] = np.genfromtxt(path, delimiter=",")[1:, 1:]
    return games | {name: Game([table, -table]) for name, table in tables.items()}


def _tournament(size: int) -> Floats:
    """Mean scores of bots against each other: they differ in skill and in style, and the scores are noisy."""
    rng = np.random.default_rng(0)
    skill, style = rng.normal(size=size), rng.normal(size=(size, size))
    lead = skill[:, None] - skill + (style - style.T) / 2
    return (1000 * np.tanh(lead / 2) ** 3 + rng.normal(size=lead.shape)).round(3)


def _jobs(game: Game) -> Iterator[tuple[str, Callable[[], float], Callable[..., float | None]]]:
    yield "best-welfare CE", partial(_our_welfare, game), partial(_peer_welfare, game)
    joints = {
        "a random joint": np.random.default_rng(0).dirichlet(np.ones(game.payoffs[0].size)),
        "average play": ce_envs.play(game, ["bm_omwu"] * game.num_players, rounds=500, seed=0).joint,
    }
    for kind, joint in joints.items():
        ours = partial(ce_envs.ce_distance, game, joint.reshape(game.num_actions))
        yield f"CE distance of {kind}", ours, partial(_peer_distance, game, joint.ravel())


def _fastest(peer: Callable[..., float | None]) -> Callable[[], float | None]:
    """`peer` in its fastest form: dense or sparse, and by the interior-point or the simplex method."""
    times: dict[Callable[[], float | None], float] = {}
    for dense, method in product([False, True], ["highs-ipm", "highs-ds"]):
        form, started = partial(peer, dense=dense, method=method), time.perf_counter()
        has_answer = form(seconds=min([*times.values(), PEER_SECONDS])) is not None
        times[form] = time.perf_counter() - started if has_answer else np.inf
    return min(times, key=times.__getitem__)


def _our_welfare(game: Game) -> float:
    return float(ce_envs.expected_payoffs(game, ce_envs.correlated_equilibrium(game)).sum())


def _peer_welfare(game: Game, **options: Any) -> float | None:
    rows, welfare = _incentives(game), game.payoffs.sum(axis=0).ravel()
    least = _minimise(-welfare, rows, np.zeros(rows.shape[0]), np.ones_like(welfare), **options)
    return None if least is None else -least


def _peer_distance(game: Game, joint: Floats, **options: Any) -> float | None:
    """The variables are the equilibrium, then its excess over `joint`."""
    rows, identity = _incentives(game), sparse.eye_array(len(joint))
    upper = sparse.block_array([[rows, None], [identity, -identity]])
    limits, excess = np.append(np.zeros(rows.shape[0]), joint), np.repeat([0.0, 1.0], len(joint))
    return _minimise(excess, upper, limits, 1 - excess, **options)


def _minimise(
    costs: Floats,
    rows: sparse.sparray,
    limits: Floats,
    mass: Floats,
    dense: bool = False,
    method: str = "highs",
    seconds: float = np.inf,
) -> float | None:
    upper = rows.toarray() if dense else rows
    result = linprog(costs, upper, limits, [mass], [1], method=method, options={"time_limit": seconds})
    return float(result.fun) if result.success else None


def _incentives(game: Game) -> sparse.csr_array:
    profiles = np.arange(game.payoffs[0].size).reshape(game.num_actions)
    blocks = []
    for seat, n in enumerate(game.num_actions):
        payoffs, columns = (np.moveaxis(a, seat, 0).reshape(n, -1) for a in (game.payoffs[seat], profiles))
        told, played = np.nonzero(~np.eye(n, dtype=bool))
        starts = np.arange(len(told) + 1) * payoffs.shape[1]
        entries = ((payoffs[played] - payoffs[told]).ravel(), columns[told].ravel(), starts)
        blocks.append(sparse.csr_array(entries, shape=(len(told), profiles.size)))
    return sparse.vstack(blocks, format="csr")
