"""Playing games without tables: against their payoff vectors, against NumPy, and against smaller crowds."""

from functools import partial

import numpy as np
from harness import Case, repeated

import ce_envs
from ce_envs import games

ROUNDS, STEP = 500, 0.5


def roads(players):
    """Five roads with linear costs, whose payoff vectors take linear time."""
    polynomials = [[road * players / 20, 1 + road / 4] for road in range(5)]
    return games.routing_game([[[road] for road in range(5)]] * players, np.ones(players), polynomials)


def in_numpy(game, rounds):
    """BM-OMWU for all players at once, on our payoff vectors."""
    players, n = game.num_players, game.num_actions[0]
    x, totals = np.full((players, n), 1 / n), np.zeros((players, n, n))
    returns, spread, last = np.zeros(players), np.zeros((players, 1)), np.eye(n)[:, -1:]
    for _ in range(rounds):
        u = np.array(game.payoff_vectors(x))
        returns += (x * u).sum(axis=1)
        spread = np.maximum(spread, np.ptp(u, axis=1, keepdims=True))
        gains = x[:, :, None] * ((u - u.min(axis=1, keepdims=True)) / spread)[:, None]
        totals += gains
        logs = STEP * (totals + gains)
        rows = np.exp(logs - logs.max(axis=2, keepdims=True))
        balance = (rows / rows.sum(axis=2, keepdims=True)).transpose(0, 2, 1) - np.eye(n)
        balance[:, -1] = 1
        x = np.linalg.solve(balance, last)[..., 0].clip(0)
    return returns


def stepping(players, steps):
    env = ce_envs.RegretWrapper(ce_envs.parallel_env(f"el_farol:players={players}", max_cycles=10**9))
    env.reset(seed=0)
    return repeated(steps, env.step, {agent: seat % 2 for seat, agent in enumerate(env.agents)})


def cases():
    for name, game in {
        "any costs": ce_envs.load_game("congestion:players=1000,actions=5"),
        "linear costs": roads(1000),
    }.items():
        strategies = np.random.default_rng(0).dirichlet(np.ones(5), 1000)
        yield Case(
            f"A round of 1,000 BM-OMWU learners on five roads, {name}",
            "its payoff vectors alone",
            partial(ce_envs.play, game, "bm_omwu", ROUNDS),
            repeated(ROUNDS, game.payoff_vectors, list(strategies)),
            target=0.5,
            units=ROUNDS,
        )
    game = roads(1000)
    yield Case(
        "A round of 1,000 BM-OMWU learners at a constant step, linear costs",
        "NumPy, all players at once",
        lambda: ce_envs.play(game, f"bm_omwu:eta={STEP}", ROUNDS).returns,
        partial(in_numpy, game, ROUNDS),
        target=2,
        tolerance=1e-6,
        units=ROUNDS,
    )
    yield Case(
        "A round of 10,000 BM-OMWU learners, linear costs",
        "ten rounds of 1,000",
        partial(ce_envs.play, roads(10_000), "bm_omwu", 100),
        repeated(10, ce_envs.play, game, "bm_omwu", 100),
        target=0.5,
        units=100,
    )
    yield Case(
        "A step of parallel_env with regret, 10,000 players of El Farol",
        "ten steps of 1,000",
        stepping(10_000, 10),
        stepping(1000, 100),
        target=0.5,
        units=10,
    )
