"""Walks along routes: from what the players do to loads, and from the resources' costs to payoffs."""

from typing import Any

from numpy.typing import ArrayLike

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import Struct, floats, inner, ints, lesser, part, size
from ce_envs.games.compact.usage import Usage
from ce_envs.games.kernels.base import InLanes


class Network(Struct):
    """A `Usage` as kernels see it, with room for one lane's results.

    Attributes:
        loads: [resource].
        chances: [use]: the probability that the player is on the resource.
        costs: [use]: what the player would pay for the resource.
    """

    players = size()
    seat_ends = size()
    route_ends = size()
    resource_ends = size()
    resource_count = size()
    step_count = size()
    use_count = size()
    demands = floats("players")
    first_routes = ints("seat_ends")
    first_steps = ints("route_ends")
    first_uses = ints("resource_ends")
    steps = ints("step_count")
    step_uses = ints("step_count")
    users = ints("use_count")
    loads = floats("resource_count")
    chances = floats("use_count")
    costs = floats("use_count")

    def __init__(self, usage: Usage) -> None:
        uses = usage.uses
        super().__init__(
            players=len(usage.demands),
            seat_ends=len(usage.first_routes),
            route_ends=len(usage.first_steps),
            resource_ends=len(uses.starts),
            resource_count=len(usage.names),
            step_count=len(usage.steps),
            use_count=len(uses.players),
            demands=usage.demands,
            first_routes=usage.first_routes,
            first_steps=usage.first_steps,
            first_uses=uses.starts,
            steps=usage.steps,
            step_uses=uses.of_steps,
            users=uses.players,
        )


@inner
def _steps_of(network: Network, seat: int, action: int) -> range:
    route = network.first_routes[seat] + action
    return range(network.first_steps[route], network.first_steps[route + 1])


@inner
def _clear(network: Network) -> None:
    for resource in range(network.resource_count):
        network.loads[resource] = 0.0
    for use in range(network.use_count):
        network.chances[use] = 0.0


@inner
def _add_route(network: Network, seat: int, action: int, chance: float) -> None:
    for step in _steps_of(network, seat, action):
        use = network.step_uses[step]
        network.chances[use] = lesser(network.chances[use] + chance, 1.0)
        network.loads[network.steps[step]] += chance * network.demands[seat]


@inner
def follow_actions(network: Network, actions: Ints, lane: int) -> None:
    """Fill `loads` and `chances` from `actions[lane, seat]`."""
    _clear(network)
    for seat in range(network.players):
        _add_route(network, seat, actions[lane, seat], 1.0)


@inner
def follow_strategies(network: Network, strategies: Floats, lane: int) -> None:
    """Fill `loads` and `chances` from `strategies[seat, action, lane]`."""
    _clear(network)
    for seat in range(network.players):
        for action in range(network.first_routes[seat + 1] - network.first_routes[seat]):
            _add_route(network, seat, action, strategies[seat, action, lane])


@inner
def charge_routes(network: Network, payoffs: Floats, lane: int) -> None:
    """Fill `payoffs[lane, seat, action]` from `costs`."""
    for seat in range(network.players):
        for action in range(network.first_routes[seat + 1] - network.first_routes[seat]):
            payoff = 0.0
            for step in _steps_of(network, seat, action):
                payoff -= network.costs[network.step_uses[step]]
            payoffs[lane, seat, action] = payoff


class _Loads(InLanes):
    resource_count = size()
    loads = floats("lanes", "resource_count")
    network = part(Network)

    def __init__(self, usage: Usage, loads: Floats, chosen: ArrayLike | None, **values: Any) -> None:
        values |= {"loads": loads, "resource_count": len(usage.names), "network": Network(usage)}
        super().__init__(len(loads), len(usage.demands), chosen, **values)


class LoadsOfActions(_Loads):
    """Fills `loads[lane, resource]`."""

    actions = ints("lanes", "players")

    def run(self) -> None:
        """Add each player's demand along its route."""
        for b in self.chosen:
            follow_actions(self.network, self.actions, b)
            for resource in range(self.resource_count):
                self.loads[b, resource] = self.network.loads[resource]


class LoadsOfStrategies(_Loads):
    """Fills `loads[lane, resource]` with expectations."""

    most_actions = size()
    strategies = floats("players", "most_actions", "lanes")

    def run(self) -> None:
        """Spread each player's demand over its routes."""
        for b in self.chosen:
            follow_strategies(self.network, self.strategies, b)
            for resource in range(self.resource_count):
                self.loads[b, resource] = self.network.loads[resource]
