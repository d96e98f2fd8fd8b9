"""`Crowd`: like seats of a game without a table, played as the columns of a few rules."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ce_envs.agents.protocol import Seat
from ce_envs.arrays import Bools, Ints, check_memory
from ce_envs.engine.groups import IDLE, CrowdGroup, whole_vectors
from ce_envs.learners.rules.base import Rule

_FEWEST_COLUMNS, _VECTOR_COLUMNS = 8, 32
_NEAR_CACHE_FLOATS, _FAR_CACHE_FLOATS = 2**15, 2**21


class Arrival(NamedTuple):
    """A single-lane rule, of which a copy is to play that seat in each of those lanes."""

    rule: Rule
    seat: int
    lanes: Ints


def _width_for(rule: Rule, copies: int) -> int:
    """The columns of a new group: enough to fill the vector units, and few enough for the cache."""
    if copies < _FEWEST_COLUMNS or rule.rows * _VECTOR_COLUMNS > _FAR_CACHE_FLOATS:
        return 1
    return whole_vectors(min(copies, max(_NEAR_CACHE_FLOATS // rule.rows, _VECTOR_COLUMNS)))


class Crowd:
    """Rules of one layout share groups, whatever their seats, lanes and settings.

    A round then has a few stages for every hundred players, and each of them vectorises. An agent that
    exists as an object is *linked* to its column, and its state is copied from one to the other.
    """

    def __init__(self) -> None:
        self._by_layout: dict[tuple[Any, ...], list[CrowdGroup]] = defaultdict(list)
        self._links: list[tuple[Rule, CrowdGroup, int]] = []

    @property
    def groups(self) -> list[CrowdGroup]:
        """All groups, also those that run idle."""
        return [group for groups in self._by_layout.values() for group in groups]

    def vacate(self, leaving: Bools) -> None:
        """Let the columns go idle whose lanes are marked in `leaving`."""
        for group in self.groups:
            group.vacate(leaving)

    def admit(self, arrivals: Sequence[Arrival], seat_of: Callable[[int, int], Seat] | None) -> None:
        """Give each copy a column. With `seat_of(seat, lane)` they are fresh, and get their `start`."""
        check_memory("these agents", sum(each.rule.rows * len(each.lanes) for each in arrivals))
        rules = {id(each.rule): each.rule for each in arrivals}
        layouts = {identity: rule.layout for identity, rule in rules.items()}
        alike = defaultdict(list)
        for arrival in arrivals:
            alike[layouts[id(arrival.rule)]].append(arrival)
        for layout, own in alike.items():
            for group, columns in self._copy_in(self._by_layout[layout], own):
                if seat_of is not None:
                    places = list(zip(group.seats.tolist(), group.lanes.tolist(), strict=True))
                    group.rule.start(columns, lambda column, places=places: seat_of(*places[column]))  # type: ignore[misc]

    def _copy_in(
        self, groups: list[CrowdGroup], arrivals: list[Arrival]
    ) -> Iterator[tuple[CrowdGroup, Ints]]:
        """Fill the idle columns of those groups, and add groups as needed. Yields the columns filled."""
        counts = [len(each.lanes) for each in arrivals]
        states = np.concatenate([each.rule.state for each in arrivals], axis=1)
        sources = np.arange(len(arrivals)).repeat(counts)
        seats = np.repeat([each.seat for each in arrivals], counts)
        lanes = np.concatenate([each.lanes for each in arrivals])
        done, index, pattern = 0, 0, arrivals[0].rule
        while done < len(lanes):
            if index == len(groups):
                groups.append(CrowdGroup(pattern, _width_for(pattern, len(lanes) - done)))
            group = groups[index]
            columns = np.flatnonzero(group.lanes == IDLE)[: len(lanes) - done]
            own = slice(done, done + len(columns))
            group.seats[columns], group.lanes[columns] = seats[own], lanes[own]
            group.rule.state[:, columns] = states[:, sources[own]]
            done, index = own.stop, index + 1
            if len(columns):
                yield group, columns

    def link(self, rules: dict[int, Rule]) -> None:
        """In a single lane, make these rules, by seat, stand for their seats' columns from now on."""
        for group in self.groups:
            for column, seat in enumerate(group.seats.tolist()):
                if seat in rules and group.lanes[column] != IDLE:
                    rules[seat].state[:, 0] = group.rule.state[:, column]
                    self._links.append((rules[seat], group, column))

    def update_agents(self) -> None:
        """Tell the linked rules what their columns have learned."""
        for rule, group, column in self._links:
            rule.state[:, 0] = group.rule.state[:, column]

    def update_columns(self) -> None:
        """Take over any change that has been made to the linked rules since `update_agents`."""
        for rule, group, column in self._links:
            group.rule.state[:, column] = rule.state[:, 0]
