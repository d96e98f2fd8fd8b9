"""Congestion games: a resource's cost depends on how many players use it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ce_envs.arrays import Floats
from ce_envs.errors import GameError
from ce_envs.games.compact.routes import ByResource, RouteGame, Routes, read_resources, read_routes
from ce_envs.games.game import Labels
from ce_envs.games.limits import check_steps


class CongestionGame(RouteGame):
    """What `congestion_game` makes."""

    kind = "congestion"
    flat_costs: Floats
    """Each resource's costs, end to end. It has one for each possible user, so they line up with the uses."""

    def __init__(
        self, routes: Routes, costs: ByResource, resources: Labels | None = None, **names: Any
    ) -> None:
        keys, rows = read_resources("costs", costs)
        usage = read_routes(routes, keys, resources)
        users = np.bincount(usage.uses.resources, minlength=len(rows)).tolist()
        for resource, row, count in zip(keys, rows, users, strict=True):
            if len(row) < count:
                raise GameError(
                    f"costs[{resource!r}] needs a cost for each number of users from 1 to {count:,}, "
                    f"but has {len(row):,}"
                )
        check_congestion(users)
        needed = [row[:count] for row, count in zip(rows, users, strict=True)]
        self._keep(usage=usage, flat_costs=np.concatenate([[], *needed]))
        super().__init__(np.diff(usage.first_routes).tolist(), **names)

    @property
    def costs(self) -> list[Floats]:
        """`costs[r][k - 1]` is what each of k users of resource r pays, up to the most that it can have."""
        return np.split(self.flat_costs, self.usage.uses.starts[1:])[:-1]

    def _arguments(self) -> dict[str, Any]:
        return super()._arguments() | {"costs": self.costs}

    def _data(self) -> tuple[NDArray[Any], ...]:
        return self.usage.first_steps, self.usage.steps, self.flat_costs

    def _cost_bounds(self, least_loads: Floats) -> tuple[Floats, Floats]:
        uses = self.usage.uses
        places = uses.starts[uses.resources] + least_loads.astype(np.int64) - 1

        def from_here_on(extreme: np.ufunc) -> Floats:
            return np.concatenate([[], *(extreme.accumulate(row[::-1])[::-1] for row in self.costs)])[places]

        return from_here_on(np.minimum), from_here_on(np.maximum)


def check_congestion(users: Sequence[int]) -> None:
    """Refuse a game in which too many players can use the same resources."""
    check_steps(sum(3 * count**2 for count in users))


def congestion_game(
    routes: Routes,
    costs: ByResource,
    *,
    name: str = "",
    players: Labels | None = None,
    actions: Sequence[Labels] | None = None,
) -> CongestionGame:
    """A game in which each player picks a route, and pays for every resource on it.

    `routes[i][a]` lists the resources on player i's route a; an empty route costs nothing. `costs[r][k - 1]`
    is what each of k users of resource r pays. If `costs` is a dict, routes name resources by its keys.
    """
    return CongestionGame(routes, costs, name=name, players=players, actions=actions)
