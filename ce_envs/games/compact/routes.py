"""What congestion and routing games share: players choose routes, and pay for the resources on them."""

import math
import reprlib
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.arrays import Floats, Ints
from ce_envs.errors import GameError
from ce_envs.games.checks import checked_items, checked_labels, real_array
from ce_envs.games.compact.base import CompactGame
from ce_envs.games.compact.usage import Usage, starts_of
from ce_envs.games.game import Labels
from ce_envs.games.limits import MAX_ROUTE_STEPS, check_crowd, check_numbers

Routes: TypeAlias = Sequence[Sequence[Iterable[Hashable]]]
ByResource: TypeAlias = Sequence[ArrayLike] | Mapping[Any, ArrayLike] | Floats

_FEW_PROFILES = 100_000


class RouteGame(CompactGame):
    """A game in which a payoff is minus the sum of the costs along the player's route."""

    @abstractmethod
    def _cost_bounds(self, least_loads: Floats) -> tuple[Floats, Floats]:
        """For each use, bounds on the resource's cost between that load and the most that it can have."""

    @property
    def resources(self) -> tuple[str, ...]:
        """The resources' names."""
        return self.usage.names

    @property
    def routes(self) -> list[list[list[int]]]:
        """`routes[i][a]` lists the numbers of the resources on player i's route a."""
        return [self.usage.routes_of(seat) for seat in range(self.num_players)]

    @cached_property
    def is_anonymous(self) -> bool:
        """Whether all players have the same routes, in the same order, and the same demand."""
        first = self.usage.routes_of(0)
        same_routes = all(self.usage.routes_of(seat) == first for seat in range(self.num_players))
        return same_routes and not np.ptp(self.usage.demands)

    @cached_property
    def payoff_ranges(self) -> Floats:
        """Each player's least and greatest payoff. Past 100,000 action profiles, these are bounds."""
        if self.fits_table and math.prod(self.num_actions) <= _FEW_PROFILES:
            return self.to_table().payoff_ranges
        return super().payoff_ranges

    def _arguments(self) -> dict[str, Any]:
        return {"resources": self.resources, "routes": self.routes}

    def _bounds(self) -> Floats:
        usage, uses = self.usage, self.usage.uses
        demands, route_count = usage.demands[uses.players], usage.first_routes[-1]
        routes_over = np.bincount(uses.of_steps, minlength=len(demands))
        unavoidable = routes_over == np.diff(usage.first_routes)[uses.players]
        certain_loads = np.bincount(uses.resources, demands * unavoidable, len(usage.names))
        cheapest, dearest = self._cost_bounds(certain_loads[uses.resources] + demands * ~unavoidable)
        route_of_step = np.repeat(np.arange(route_count), np.diff(usage.first_steps))

        def worst_route(costs: Floats) -> Floats:
            totals = np.bincount(route_of_step, costs[uses.of_steps], route_count)
            return np.maximum.reduceat(totals.astype(np.float64), usage.first_routes[:-1])

        return np.stack([-worst_route(dearest), worst_route(-cheapest)], axis=1)


def read_resources(what: str, rows: ByResource) -> tuple[list[Hashable], list[Floats]]:
    """The resources, which are a mapping's keys or a list's places, and the finite numbers given for each."""
    check_numbers(f"its {what}", getattr(rows, "size", 0))  # A broadcast view is small until it is converted.
    listed = dict(rows) if isinstance(rows, Mapping) else dict(enumerate(checked_items(what, rows)))
    arrays, total = [], 0
    for resource, row in listed.items():
        total += len(row) if isinstance(row, Sequence) else getattr(row, "size", 0)
        check_numbers(f"its {what}", total)
        arrays.append(array := real_array(f"{what}[{resource!r}]", row))
        if array.ndim != 1 or not np.isfinite(array).all():
            raise GameError(f"{what}[{resource!r}] must be a list of finite numbers, got {reprlib.repr(row)}")
    return list(listed), arrays


def read_routes(
    routes: Routes, resources: list[Hashable], names: Labels | None, demands: Floats | None = None
) -> Usage:
    """Check the routes, and lay them end to end. They may call resources by `names`. Demands default to 1."""
    players = checked_items("routes", routes)
    check_crowd(len(players))
    labels = checked_labels(
        "names of resources", map(str, resources) if names is None else names, len(resources)
    )
    number_of: dict[Hashable, int] = {} if names is None else {label: k for k, label in enumerate(labels)}
    number_of |= {resource: number for number, resource in enumerate(resources)}
    known: dict[int, tuple[Ints, Ints]] = {}  # A crowd often shares one list of routes.
    route_count = step_count = 0
    for seat, own in enumerate(players):
        if id(own) not in known:
            known[id(own)] = _read_own_routes(f"routes[{seat}]", own, number_of)
        route_count, step_count = route_count + len(known[id(own)][0]), step_count + len(known[id(own)][1])
        check_numbers("its routes", max(route_count, step_count), MAX_ROUTE_STEPS)
    lengths, steps = zip(*(known[id(own)] for own in players), strict=True)
    check_crowd(len(players), max(map(len, lengths)))
    weights = np.ones(len(players)) if demands is None else demands
    if weights.shape != (len(players),):
        raise GameError(f"expected a demand for each of {len(players):,} players, got shape {weights.shape}")
    if not (valid := np.isfinite(weights) & (weights >= 0)).all():
        seat = int(valid.argmin())
        raise GameError(f"demands must be finite and not negative, but demands[{seat}] is {weights[seat]}")
    first_routes, first_steps = starts_of([*map(len, lengths)]), starts_of(np.concatenate(lengths))
    return Usage(labels, weights, first_routes, first_steps, np.concatenate(steps))


def _read_own_routes(place: str, routes: object, number_of: Mapping[Hashable, int]) -> tuple[Ints, Ints]:
    """The lengths of one player's routes, and their resources' numbers."""
    lengths, steps = [], []
    for action, route in enumerate(checked_items(place, routes)):
        where = f"{place}[{action}]"
        listed = checked_items(where, sorted(route, key=repr) if isinstance(route, Set) else route)
        own = [_number(where, resource, number_of) for resource in listed]
        if len(set(own)) < len(own):
            raise GameError(f"{where} lists a resource twice: {reprlib.repr(route)}")
        lengths.append(len(own))
        steps += own
        check_numbers("its routes", max(len(lengths), len(steps)), MAX_ROUTE_STEPS)
    if not lengths:
        raise GameError(f"{place} is empty: every player needs at least one route")
    return np.array(lengths, np.int64), np.array(steps, np.int64)


def _number(where: str, resource: Any, number_of: Mapping[Hashable, int]) -> int:
    try:
        if type(resource) not in (bool, np.bool_):  # A mask over the resources is not a route.
            return number_of[resource]
    except (KeyError, TypeError):
        pass
    shown = resource.item() if isinstance(resource, np.generic) else resource
    known = reprlib.repr(list(number_of))
    raise GameError(f"{where} has the unknown resource {reprlib.repr(shown)}; the costs are for {known}")
