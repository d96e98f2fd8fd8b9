"""Payoff vectors of 100 players and more, against a plain computation that is done anew for each player."""

import numpy as np
import pytest
from crowd_kinds import polymatrix, random_routes, random_strategies

from ce_envs import games


def distribution(sizes, chances):
    """The distribution of a sum of independent terms, each its size with its chance, or else 0."""
    total = np.ones(1)
    for size, chance in zip(sizes, chances, strict=True):
        total = np.convolve(total, [1 - chance, *[0] * (size - 1), chance])
    return total


def assert_matches(game, plain, rng, strategies=None):
    strategies = random_strategies(rng, game.num_actions) if strategies is None else strategies
    vectors = game.payoff_vectors(strategies)
    for seat in [0, game.num_players - 1, *rng.integers(game.num_players, size=6)]:
        others = [other for other in range(game.num_players) if other != seat]
        expected = [plain(seat, action, others, strategies) for action in range(game.num_actions[seat])]
        np.testing.assert_allclose(vectors[seat], expected, rtol=1e-11, atol=1e-12)


def route_payoffs(routes, demands, cost):
    def plain(seat, action, others, strategies):
        payoff = 0
        for r in routes[seat][action]:
            chances = [strategies[i] @ [r in route for route in routes[i]] for i in others]
            loads = distribution(demands[others], chances)
            payoff -= loads @ cost(r, np.arange(len(loads)) + demands[seat])
        return payoff

    return plain


@pytest.mark.parametrize("players", [100, 257])
def test_congestion(players):
    rng = np.random.default_rng(players)
    routes, costs = random_routes(rng, rng.integers(1, 5, players), 4), rng.normal(size=(4, players))
    plain = route_payoffs(routes, np.ones(players, int), lambda r, users: costs[r, users - 1])
    assert_matches(games.congestion_game(routes, costs), plain, rng)


def test_routing():
    rng = np.random.default_rng(0)
    routes, demands = random_routes(rng, rng.integers(1, 5, 120), 4), rng.integers(1, 20, 120)
    polynomials = rng.random((4, 5)) / 100.0 ** np.arange(5)
    plain = route_payoffs(routes, demands, lambda r, loads: np.polyval(polynomials[r, ::-1], loads))
    assert_matches(games.routing_game(routes, demands, polynomials), plain, rng)


def test_a_worst_case_of_a_trillion_times_the_payoff_costs_no_digits():
    rng, routes, demands = np.random.default_rng(0), [[[0], [1]]] * 100, np.array([10**4, *[1] * 99])
    game = games.routing_game(routes, demands, [[1, 0, 0, 0, 1e-4], [2]])
    strategies = [np.array([1e-300, 1]), *rng.dirichlet([1, 20], 99)]
    assert game.payoff_ranges[1, 0] < -1e12 and game.payoff_vectors(strategies)[1].min() > -3
    plain = route_payoffs(routes, demands, lambda r, loads: 2.0 + 0 * loads if r else 1 + 1e-4 * loads**4.0)
    assert_matches(game, plain, rng, strategies)


def test_polymatrix():
    rng = np.random.default_rng(0)
    game = polymatrix(rng, rng.integers(1, 5, 100).tolist())[0]
    matrices = game.matrices

    def plain(seat, action, others, strategies):
        return sum(matrices[seat, j][action] @ strategies[j] for j in others if (seat, j) in matrices)

    assert_matches(game, plain, rng)


@pytest.mark.parametrize(("players", "actions"), [(500, 2), (100, 3)])
def test_anonymous(players, actions):
    rng = np.random.default_rng(players)
    values = rng.normal(size=(actions, *[players + 1] * (actions - 1)))

    def plain(seat, action, others, strategies):
        counts = np.zeros(values.shape[1:])
        counts[tuple(np.eye(actions, dtype=int)[action, 1:])] = 1
        for mix in (strategies[i] for i in others):
            counts = mix[0] * counts + sum(mix[k] * np.roll(counts, 1, k - 1) for k in range(1, actions))
        return (counts * values[action]).sum()

    assert_matches(games.anonymous_game(players, actions, lambda a, n: values[a][n[1:]]), plain, rng)


def test_cournot():
    def plain(seat, action, others, strategies):
        return action * (400 - action - sum(strategies[i] @ np.arange(7) for i in others) - 1)

    assert_matches(games.load_game("cournot:players=150,demand=400"), plain, np.random.default_rng(0))


@pytest.mark.parametrize(
    "name", ["first_price_auction", "second_price_auction", "bertrand", "minimum_effort"]
)
def test_contests(name):
    rng, lowest_wins = np.random.default_rng(0), "auction" not in name
    game = games.load_game(name, players=100, actions=4)
    # Most players keep away from the winning actions, or nobody would ever win alone.
    strategies = [
        mix * [1, 0.05, 0.02, 0.01] + [0.5, 0, 0, 0] for mix in random_strategies(rng, game.num_actions)
    ]
    strategies[50] = np.array([0, 1, 1e-300, 0])
    strategies = [(mix[::-1] if lowest_wins else mix) / mix.sum() for mix in strategies]

    def payoff(seat, action, best, ties):
        share = 1 / (ties + 1) if action == best else (action < best) == lowest_wins
        if name == "minimum_effort":
            return 1 + min(action, best) - 0.5 * (1 + action)
        if name == "bertrand":
            return (action - 1) * (4 - action) * share
        return (game.values[seat] - (action if name == "first_price_auction" else best)) * share

    def plain(seat, action, others, strategies):
        chances = np.zeros(
            (4, 101)
        )  # Of the others' best action, from the worst on, and of how many take it.
        chances[0, 0] = 1
        for mix in (strategies[i][:: -1 if lowest_wins else 1] for i in others):
            beaten = np.cumsum(chances.sum(axis=1)) - chances.sum(axis=1)
            chances = chances * (np.cumsum(mix) - mix)[:, None] + np.roll(chances, 1, axis=1) * mix[:, None]
            chances[:, 1] += beaten * mix
        cases = np.ndenumerate(chances[:: -1 if lowest_wins else 1])
        return sum(chance * payoff(seat, action, best, ties) for (best, ties), chance in cases)

    assert_matches(game, plain, rng, strategies)
