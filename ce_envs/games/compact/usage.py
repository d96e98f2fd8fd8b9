"""Which resources each action uses, and the loads that follow."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.arrays import Floats, Ints
from ce_envs.games.game import frozen_copy
from ce_envs.games.limits import check_numbers

if TYPE_CHECKING:
    from ce_envs.compiled import Program


class Uses(NamedTuple):
    """Every pair of a resource and a player who has a route over it, ordered by resource and then by player.

    Attributes:
        players: [use].
        resources: [use].
        starts: [resource + 1]: where each resource's uses begin.
        of_steps: [step]: the use that each step of a route belongs to.
    """

    players: Ints
    resources: Ints
    starts: Ints
    of_steps: Ints


def starts_of(lengths: ArrayLike) -> Ints:
    """Where pieces of these lengths begin when they are laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def padded_rows(items: Ints, lengths: Ints) -> Ints:
    """The items in rows of these lengths, padded with -1."""
    check_numbers("its observations", len(lengths) * int(lengths.max()))
    rows = np.full((len(lengths), lengths.max()), -1)
    rows[np.arange(lengths.max()) < lengths[:, None]] = items
    return rows


@dataclass(frozen=True, eq=False)
class Usage:
    """Each action is a *route*, whose *steps* are resources. A resource's *load* sums its users' demands.

    Attributes:
        names: [resource].
        demands: [seat].
        first_routes: [seat + 1]: where each seat's routes begin among all routes.
        first_steps: [route + 1]: where each route's steps begin.
        steps: [step]: the resources of all routes, end to end.
    """

    names: tuple[str, ...]
    demands: Floats
    first_routes: Ints
    first_steps: Ints
    steps: Ints

    def __post_init__(self) -> None:
        for field in fields(self)[1:]:
            vars(self)[field.name] = frozen_copy(getattr(self, field.name))

    def __reduce__(self) -> tuple[Any, ...]:
        return Usage, tuple(getattr(self, field.name) for field in fields(self))

    @classmethod
    def of_counts(cls, num_actions: Sequence[int], names: Sequence[str] | None = None) -> "Usage":
        """Action k uses resource k alone, so that the loads count the players on each action."""
        first_routes = starts_of(num_actions)
        steps = np.arange(first_routes[-1]) - np.repeat(first_routes[:-1], num_actions)
        labels = tuple(names or map(str, range(max(num_actions))))
        return cls(labels, np.ones(len(num_actions)), first_routes, np.arange(len(steps) + 1), steps)

    @cached_property
    def uses(self) -> Uses:
        """Who may use what."""
        players = len(self.demands)
        owners = np.repeat(np.arange(players), np.diff(self.first_steps[self.first_routes]))
        pairs, of_steps = np.unique(self.steps * players + owners, return_inverse=True)
        resources = pairs // players
        starts = starts_of(np.bincount(resources, minlength=len(self.names)))
        return Uses(*map(frozen_copy, (pairs % players, resources, starts, of_steps)))

    @cached_property
    def most_loads(self) -> Floats:
        """[resource]: its load if everybody who can use it does."""
        loads = np.bincount(self.uses.resources, self.demands[self.uses.players], len(self.names))
        return frozen_copy(loads.astype(np.float64))

    @cached_property
    def visible(self) -> Ints:
        """[seat, place]: the resources on any of a seat's routes, in rising order and padded with -1."""
        counts = np.bincount(self.uses.players, minlength=len(self.demands))
        by_player = np.argsort(self.uses.players, kind="stable")
        return frozen_copy(padded_rows(self.uses.resources[by_player], counts))

    def routes_of(self, seat: int) -> list[list[int]]:
        """The resources on each of a seat's routes."""
        ends = self.first_steps[self.first_routes[seat] : self.first_routes[seat + 1] + 1].tolist()
        return [self.steps[start:end].tolist() for start, end in pairwise(ends)]

    def reordered(self, routes: Ints) -> "Usage":
        """The usage in which route k is what was route `routes[k]`."""
        lengths = np.diff(self.first_steps)[routes]
        first_steps = starts_of(lengths)
        old = np.arange(len(self.steps)) + np.repeat(self.first_steps[routes] - first_steps[:-1], lengths)
        return Usage(self.names, self.demands, self.first_routes, first_steps, self.steps[old])

    def of_actions(self, actions: Ints, loads: Floats, lanes: ArrayLike | None = None) -> "Program":
        """A program that fills `loads[lane, resource]` from `actions[lane, seat]`, in the listed lanes."""
        from ce_envs.games.kernels.usage import LoadsOfActions

        return LoadsOfActions(self, loads, lanes, actions=actions)

    def of_strategies(self, strategies: Floats, loads: Floats, lanes: ArrayLike | None = None) -> "Program":
        """As `of_actions`, with the expected loads under `strategies[seat, action, lane]`."""
        from ce_envs.games.kernels.usage import LoadsOfStrategies

        return LoadsOfStrategies(self, loads, lanes, strategies=strategies, most_actions=strategies.shape[1])
