"""Payoff vectors in congestion games."""

from typing import Any

import numpy as np

from ce_envs.compiled import call, floats, part, size
from ce_envs.games.compact.congestion import CongestionGame
from ce_envs.games.kernels.base import FromActions, FromStrategies
from ce_envs.games.kernels.leave_one_out import LeaveOneOut
from ce_envs.games.kernels.usage import Network, charge_routes, follow_actions, follow_strategies


def _fields(game: CongestionGame) -> dict[str, Any]:
    return {"network": Network(game.usage), "use_count": len(game.flat_costs), "costs": game.flat_costs}


class AgainstActions(FromActions):
    """Takes time linear in the routes' total length."""

    network = part(Network)
    use_count = size()
    costs = floats("use_count")

    def fields_for(self, game: CongestionGame) -> dict[str, Any]:
        """The routes and the costs."""
        return _fields(game)

    def run(self) -> None:
        """Each player pays for one more user than the others make."""
        network = self.network
        for b in self.chosen:
            follow_actions(network, self.actions, b)
            for resource in range(network.resource_count):
                first = network.first_uses[resource]
                for use in range(first, network.first_uses[resource + 1]):
                    others = int(network.loads[resource] - network.chances[use])
                    network.costs[use] = self.costs[first + others]
            charge_routes(network, self.payoffs, b)


class AgainstStrategies(FromStrategies):
    """For each resource, takes time quadratic in the players who can use it."""

    network = part(Network)
    use_count = size()
    costs = floats("use_count")
    others = part(LeaveOneOut)

    def fields_for(self, game: CongestionGame) -> dict[str, Any]:
        """The routes and the costs, and room for the resource with the most users."""
        most_users = int(np.diff(game.usage.uses.starts).max(initial=1))
        return _fields(game) | {"others": LeaveOneOut(most_users, 2)}

    def run(self) -> None:
        """Average each resource's costs over the number of others on it."""
        network, others = self.network, self.others
        for b in self.chosen:
            follow_strategies(network, self.strategies, b)
            for resource in range(network.resource_count):
                first = network.first_uses[resource]
                users = others.present[0] = network.first_uses[resource + 1] - first
                if users == 0:
                    continue
                for k in range(users):
                    chance = network.chances[first + k]
                    others.chances[k, 0], others.chances[k, 1] = 1 - chance, chance
                    others.values[k] = self.costs[first + k]
                call(others)
                for k in range(users):
                    network.costs[first + k] = others.results[k]
            charge_routes(network, self.payoffs, b)
