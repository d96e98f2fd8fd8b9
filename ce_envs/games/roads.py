"""Road networks as routing games."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ce_envs.errors import GameError, unknown
from ce_envs.games.checks import checked_count
from ce_envs.games.compact.routing import RoutingGame
from ce_envs.games.formats import reading, tntp, user_path
from ce_envs.games.limits import (
    MAX_NETWORK_BYTES,
    MAX_ROUTE_STEPS,
    MAX_ROUTES,
    MAX_SEARCH,
    check_crowd,
    check_numbers,
)

Content = TypeVar("Content")


def read_tntp(
    network: str | os.PathLike[str], trips: str | os.PathLike[str], routes: int = 5, *, split: int = 1
) -> RoutingGame:
    """The routing game in two TNTP files, with a player for each origin and destination that have trips.

    A player's actions are its `routes` shortest routes without traffic, or as many as there are, shortest
    first. Its payoff is minus its travel time. `split` shares each pair's demand among that many players.
    """
    routes, split = checked_count("routes", routes), checked_count("split", split)
    if routes > MAX_ROUTES:
        raise GameError(f"routes must be at most {MAX_ROUTES:,}, got {routes:,}")
    roads, demands = _read(network, tntp.read_network), _read(trips, tntp.read_trips)
    check_crowd(len(demands) * split, routes)
    if (search := len(demands) * routes * len(roads.links)) > MAX_SEARCH:
        raise GameError(
            f"the network is too large: pairs of zones times routes times links is {search:,}, "
            f"and the limit is {MAX_SEARCH:,}"
        )
    graph, found, names, steps = _Graph(roads), [], [], 0
    for origin, destination in demands:
        own = graph.shortest_routes(origin, destination, routes)
        steps += split * sum(map(len, own))
        check_numbers("its routes", steps, MAX_ROUTE_STEPS)
        found += [own] * split
        nodes = ([origin, *(roads.links[k].end for k in route)] for route in own)
        names += [_names(nodes)] * split
    polynomials = np.zeros((len(roads.links), 1 + max(link.power for link in roads.links)))
    for row, link in zip(polynomials, roads.links, strict=True):
        row[0] = link.free_cost
        row[link.power] += link.weight
    shares = [""] if split == 1 else [f"_{share}" for share in range(split)]
    return RoutingGame(
        found,
        np.repeat(list(demands.values()), split) / split,
        polynomials,
        _names((link.start, link.end) for link in roads.links),
        name=re.sub("(?i)_net$", "", Path(network).stem).encode(errors="replace").decode(),
        players=[f"{origin}_to_{destination}{share}" for origin, destination in demands for share in shares],
        actions=names,
    )


def load_network(path: Path, options: Mapping[str, Any]) -> RoutingGame:
    """`read_tntp` for `load_game`, whose options may be text. The trips may lie beside the network."""
    for key in options:
        if key not in (known := ("trips", "routes", "split")):
            raise GameError(f"{path}: {unknown('option', key, known)}")
    if "trips" not in options and not re.search("(?i)_net", path.name):
        raise GameError(
            f"{path}: give a network named as in city_net.tntp, or its trips as {path.name}:trips=PATH"
        )
    sibling = re.sub(
        "(?i)(.*_)net", lambda found: found[1] + ("Trips" if found[0][-3] == "N" else "trips"), path.name
    )
    numbers = {
        key: int(value) if re.fullmatch("[0-9]{1,18}", str(value)) else value
        for key, value in options.items()
    }
    numbers.pop("trips", None)
    return read_tntp(path, options.get("trips", path.with_name(sibling)), **numbers)


def _names(ways: Iterable[Iterable[int]]) -> list[str]:
    """The nodes of each way, as in `1-4-2`. Ways that differ only by parallel links are numbered."""
    names, seen = [], Counter[str]()
    for nodes in ways:
        seen[name := "-".join(map(str, nodes))] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _read(file: str | os.PathLike[str], parse: Callable[[Iterable[str]], Content]) -> Content:
    if not isinstance(file, str | os.PathLike):
        raise GameError(f"expected the path of a TNTP file, got {type(file).__name__}")
    path = user_path(file)
    try:
        with reading(path, MAX_NETWORK_BYTES), path.open(encoding="utf-8-sig") as lines:
            return parse(lines)
    except GameError as error:
        raise GameError(f"{path}: {error}") from None


class _Graph:
    """The network as a sparse matrix, for SciPy's search.

    A node that may not be passed through has two vertices, one for leaving and one for arriving. A link that
    runs beside an earlier one gets a vertex of its own halfway, since a matrix has one entry for a pair.
    """

    def __init__(self, network: tntp.Network) -> None:
        from scipy import sparse  # Slow to import, and no other game needs it.

        self._first_through_node = network.first_through_node
        self._vertices: dict[object, int] = {}
        self._links: dict[tuple[int, int], int] = {}
        costs = {}
        for number, link in enumerate(network.links):
            start, end = self._vertex(link.start), self._vertex(self._arrival(link.end))
            if (start, end) in costs:
                halfway = self._vertex(("halfway", number))
                costs[halfway, end], end = 0.0, halfway
            costs[start, end], self._links[start, end] = link.free_cost, number
        ends = np.array(list(costs), np.int32).T
        self._matrix = sparse.csr_array((list(costs.values()), tuple(ends)), shape=(len(self._vertices),) * 2)

    def _vertex(self, key: object) -> int:
        return self._vertices.setdefault(key, len(self._vertices))

    def _arrival(self, node: int) -> object:
        return ("arrival", node) if node < self._first_through_node else node

    def shortest_routes(self, origin: int, destination: int, count: int) -> list[list[int]]:
        """Up to `count` routes that visit no node twice, as lists of links, shortest first."""
        from scipy.sparse.csgraph import yen

        start, end = self._vertices.get(origin), self._vertices.get(self._arrival(destination))
        routes = []
        if start is not None and end is not None:
            for before in yen(self._matrix, start, end, count, return_predecessors=True)[1]:
                path = [end]
                while path[-1] != start:
                    path.append(int(before[path[-1]]))
                routes.append([self._links[step] for step in pairwise(path[::-1]) if step in self._links])
        if not routes:
            zones = f" that passes only nodes from <FIRST THRU NODE> {self._first_through_node} on"
            raise GameError(
                f"there are trips from {origin} to {destination}, but the network has no route for them"
                + zones * (self._first_through_node > 1)
            )
        return routes
