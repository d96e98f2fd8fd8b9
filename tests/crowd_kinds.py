"""Random games of each kind without a table, each with its payoff at a profile as the definition gives it."""

import numpy as np

from ce_envs import games
from ce_envs.games.compact.contest import ContestGame
from ce_envs.games.compact.sums import SumGame


def random_routes(rng, shape, resources):
    return [
        [rng.permutation(resources)[: rng.integers(resources + 1)].tolist() for _ in range(n)] for n in shape
    ]


def congestion(rng, shape):
    routes, costs = random_routes(rng, shape, 3), rng.normal(size=(3, len(shape)))

    def payoff(seat, profile):
        taken = [own[action] for own, action in zip(routes, profile, strict=True)]
        return -sum(costs[r, sum(r in route for route in taken) - 1] for r in taken[seat])

    return games.congestion_game(routes, costs), payoff


def routing(rng, shape):
    routes, demands = random_routes(rng, shape, 3), rng.integers(0, 5, len(shape)) / 3
    polynomials = [rng.normal(size=rng.integers(6)) for _ in range(3)]

    def payoff(seat, profile):
        taken = [own[action] for own, action in zip(routes, profile, strict=True)]
        loads = [sum(demands[i] for i, route in enumerate(taken) if r in route) for r in range(3)]
        return -sum(c * loads[r] ** d for r in taken[seat] for d, c in enumerate(polynomials[r]))

    return games.routing_game(routes, demands, polynomials), payoff


def polymatrix(rng, shape):
    pairs = [(i, j) for j in range(len(shape)) for i in range(len(shape)) if i != j and rng.random() < 0.6]
    matrices = {(i, j): rng.normal(size=(shape[i], shape[j])) for i, j in pairs}

    def payoff(seat, profile):
        return sum(matrix[profile[i], profile[j]] for (i, j), matrix in matrices.items() if i == seat)

    return games.polymatrix_game(shape, matrices), payoff


def anonymous(rng, shape):
    weights = rng.normal(size=(shape[0], shape[0]))

    def by_counts(action, counts):
        return np.sin(3 * weights[action] @ counts)

    def payoff(seat, profile):
        return by_counts(profile[seat], np.bincount(profile, minlength=shape[0]))

    return games.anonymous_game(len(shape), shape[0], by_counts), payoff


def sums(rng, shape):
    own, slopes = rng.normal(size=(2, shape[0]))

    def payoff(seat, profile):
        return own[profile[seat]] + slopes[profile[seat]] * (sum(profile) - profile[seat])

    return SumGame(len(shape), own, slopes), payoff


def contest(rng, shape):
    values, lowest_wins = rng.normal(size=max(len(shape), 2)), bool(rng.integers(2))
    own, common, prizes, runner_up = rng.normal(size=(4, shape[0]))

    def payoff(seat, profile):
        better, action = min if lowest_wins else max, profile[seat]
        rival, best = better(profile[:seat] + profile[seat + 1 :]), better(profile)
        prize = values[seat] + prizes[action] + runner_up[rival]
        return own[action] + common[best] + prize * (action == best) / profile.count(best)

    return ContestGame(values, own, common, prizes, runner_up, lowest_wins), payoff


KINDS = [congestion, routing, polymatrix, anonymous, sums, contest]


def random_strategies(rng, num_actions):
    """Mixed, pure and nearly pure strategies, with probabilities of 0, 1 and 1e-300 among them."""
    strategies = []
    for count in num_actions:
        weights = rng.choice([0, 1e-300, 1, 1], count) * rng.random(count)
        weights[rng.integers(count)] = 1
        strategies.append(weights / weights.sum())
    return strategies
