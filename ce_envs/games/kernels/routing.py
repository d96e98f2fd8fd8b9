"""Payoff vectors in routing games. A polynomial's expectation needs only the moments of the load."""

from typing import Any

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.compiled import floats, fma, inner, part, size, view
from ce_envs.compiled.columns import copy
from ce_envs.games.compact.routing import RoutingGame
from ce_envs.games.kernels.base import FromActions, FromStrategies
from ce_envs.games.kernels.usage import Network, charge_routes, follow_actions, follow_strategies


def _fields(game: RoutingGame) -> dict[str, Any]:
    resource_count, terms = game.polynomials.shape
    sizes = {"resource_count": resource_count, "terms": terms}
    return {"network": Network(game.usage), "polynomials": game.polynomials, **sizes}


class AgainstActions(FromActions):
    """Takes time linear in the routes' total length."""

    network = part(Network)
    resource_count = size()
    terms = size()
    polynomials = floats("resource_count", "terms")

    def fields_for(self, game: RoutingGame) -> dict[str, Any]:
        """The routes and the costs."""
        return _fields(game)

    def run(self) -> None:
        """A player who is not on a resource would add its demand to the load."""
        network = self.network
        for b in self.chosen:
            follow_actions(network, self.actions, b)
            for resource in range(self.resource_count):
                for use in range(network.first_uses[resource], network.first_uses[resource + 1]):
                    added = (1 - network.chances[use]) * network.demands[network.users[use]]
                    load, cost = network.loads[resource] + added, 0.0
                    for power in range(self.terms - 1, -1, -1):
                        cost = cost * load + self.polynomials[resource, power]
                    network.costs[use] = cost
            charge_routes(network, self.payoffs, b)


class AgainstStrategies(FromStrategies):
    """Takes time linear in the routes' total length, and quadratic in the degree.

    Attributes:
        moments: [user, power]: the moments of the load that the users before this one make.
        later: [power]: the expected cost as a polynomial of that load, with the later users averaged out.
        shifted: [power]: either of those, with the present user's demand added to the load.
    """

    network = part(Network)
    resource_count = size()
    terms = size()
    most_users = size()
    polynomials = floats("resource_count", "terms")
    moments = floats("most_users", "terms")
    later = floats("terms")
    shifted = floats("terms")

    def fields_for(self, game: RoutingGame) -> dict[str, Any]:
        """The routes and the costs, and room for the resource with the most users."""
        return _fields(game) | {"most_users": np.diff(game.usage.uses.starts).max(initial=1)}

    def run(self) -> None:
        """Pass forwards with the moments and backwards with the cost, and join the two."""
        network, terms, shifted = self.network, self.terms, self.shifted
        for power in range(terms):
            self.moments[0, power] = power == 0
        for b in self.chosen:
            follow_strategies(network, self.strategies, b)
            for resource in range(self.resource_count):
                first, end = network.first_uses[resource], network.first_uses[resource + 1]
                for use in range(first, end - 1):
                    before = view(self.moments, (use - first) * terms, (terms,))
                    _shift_moments(before, network.demands[network.users[use]], shifted)
                    after = view(self.moments, (use - first + 1) * terms, (terms,))
                    _mix(before, shifted, network.chances[use], after)
                copy(view(self.polynomials, resource * terms, (terms,)), self.later)
                for use in range(end - 1, first - 1, -1):
                    _shift_polynomial(self.later, network.demands[network.users[use]], shifted)
                    cost = 0.0
                    for power in range(terms):
                        cost = fma(shifted[power], self.moments[use - first, power], cost)
                    network.costs[use] = cost
                    _mix(self.later, shifted, network.chances[use], self.later)
            charge_routes(network, self.payoffs, b)


@inner
def _shift_moments(moments: Floats, demand: float, out: Floats) -> None:
    """From the moments of a load to those of the load plus `demand`, by Pascal's triangle."""
    copy(moments, out)
    for done in range(len(out) - 1):
        for power in range(len(out) - 1, done, -1):
            out[power] = fma(demand, out[power - 1], out[power])


@inner
def _shift_polynomial(coefficients: Floats, demand: float, out: Floats) -> None:
    """From the coefficients of p(x) to those of p(x + demand), by Horner's scheme."""
    copy(coefficients, out)
    for done in range(len(out) - 1):
        for power in range(len(out) - 2, done - 1, -1):
            out[power] = fma(demand, out[power + 1], out[power])


@inner
def _mix(without: Floats, with_user: Floats, chance: float, out: Floats) -> None:
    for power in range(len(out)):
        out[power] = fma(chance, with_user[power], (1 - chance) * without[power])
