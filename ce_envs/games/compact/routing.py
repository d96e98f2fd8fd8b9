"""Routing games: players have demands, and a resource's cost is a polynomial of its load."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ce_envs.arrays import Floats
from ce_envs.errors import GameError
from ce_envs.games.checks import real_array
from ce_envs.games.compact.routes import ByResource, RouteGame, Routes, read_resources, read_routes
from ce_envs.games.game import Labels
from ce_envs.games.limits import MAX_DEGREE, check_numbers


class RoutingGame(RouteGame):
    """What `routing_game` and `read_tntp` make."""

    kind = "routing"
    polynomials: Floats
    """[resource, power]: the coefficients of each resource's cost."""

    def __init__(
        self,
        routes: Routes,
        demands: ArrayLike,
        polynomials: ByResource,
        resources: Labels | None = None,
        **names: Any,
    ) -> None:
        keys, rows = read_resources("polynomials", polynomials)
        usage = read_routes(routes, keys, resources, real_array("demands", demands))
        rows = [np.trim_zeros(row, "b") for row in rows]
        terms = max([1, *map(len, rows)])
        if terms - 1 > MAX_DEGREE:
            raise GameError(f"a cost's degree must be at most {MAX_DEGREE}, got {terms - 1:,}")
        check_numbers("its polynomials", len(rows) * terms)
        if usage.most_loads.max(initial=0) > 1e280 ** (1 / max(terms - 1, 1)):
            raise GameError(f"the loads are too large to raise to the power {terms - 1}: use a larger unit")
        padded = np.zeros((len(rows), terms))
        for resource, row in enumerate(rows):
            padded[resource, : len(row)] = row
        self._keep(usage=usage, polynomials=padded)
        super().__init__(np.diff(usage.first_routes).tolist(), **names)

    @property
    def demands(self) -> Floats:
        """What each player adds to the load of every resource on its route."""
        return self.usage.demands

    def total_cost(self, strategies: Sequence[ArrayLike]) -> float:
        """The players' expected costs, weighted by their demands. On roads, it is the total travel time."""
        mixes, vectors = self._checked(strategies), self.payoff_vectors(strategies)
        earned = [mix[: len(vector)] @ vector for mix, vector in zip(mixes, vectors, strict=True)]
        return 0.0 - float(self.demands @ earned)

    def _arguments(self) -> dict[str, Any]:
        return super()._arguments() | {"demands": self.demands, "polynomials": self.polynomials}

    def _data(self) -> tuple[NDArray[Any], ...]:
        return self.usage.first_steps, self.usage.steps, self.demands, self.polynomials

    def _cost_bounds(self, least_loads: Floats) -> tuple[Floats, Floats]:
        resources = self.usage.uses.resources
        most_loads, cheapest, dearest = self.usage.most_loads[resources], 0.0, 0.0
        for power, coefficients in enumerate(self.polynomials.T):
            ends = [coefficients[resources] * loads**power for loads in (least_loads, most_loads)]
            cheapest, dearest = cheapest + np.minimum(*ends), dearest + np.maximum(*ends)
        return np.asarray(cheapest), np.asarray(dearest)


def routing_game(
    routes: Routes,
    demands: ArrayLike,
    polynomials: ByResource,
    *,
    name: str = "",
    players: Labels | None = None,
    actions: Sequence[Labels] | None = None,
) -> RoutingGame:
    """A game in which each player sends its whole demand along one route, and pays for every resource on it.

    `routes[i][a]` lists the resources on player i's route a. A resource's load sums its users' `demands`, and
    each of them pays `sum(polynomials[r][d] * load**d)`. If `polynomials` is a dict, routes name resources by
    its keys.
    """
    return RoutingGame(routes, demands, polynomials, name=name, players=players, actions=actions)
