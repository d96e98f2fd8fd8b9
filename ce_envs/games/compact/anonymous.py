"""Anonymous games: a payoff depends on the player's own action, and on how many take each action."""

import math
import numbers
import reprlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ce_envs.arrays import Floats, Ints
from ce_envs.errors import GameError
from ce_envs.games.checks import checked_count, checked_items, real_array
from ce_envs.games.compact.base import CompactGame
from ce_envs.games.compact.counts import count_vectors, ranks_of, vector_count
from ce_envs.games.game import Labels
from ce_envs.games.limits import check_crowd, check_numbers, check_steps


class AnonymousGame(CompactGame):
    """What `anonymous_game` makes. It keeps the function's values, and not the function."""

    kind = "anonymous"
    by_counts: Floats
    """[action, rank]: the payoff for each count vector of the *other* players, as `counts.py` ranks them."""

    def __init__(self, num_players: int, by_counts: ArrayLike, **names: Any) -> None:
        players, table = (
            checked_count("the number of players", num_players),
            real_array("by_counts", by_counts),
        )
        if table.ndim != 2 or not table.size:
            raise GameError("by_counts must have a row of payoffs for each action")
        if table.shape[1] != (vectors := check_anonymous(players, len(table))):
            raise GameError(
                f"by_counts needs a column for each of the others' {vectors:,} count vectors, "
                f"but has {table.shape[1]:,}"
            )
        self._keep(by_counts=table)
        super().__init__((len(table),) * players, **names)

    @property
    def is_anonymous(self) -> bool:
        """All players are alike."""
        return True

    def payoffs_against_counts(self, others: Ints) -> Floats:
        """[action, vector]: a player's payoffs for count vectors of the others."""
        return self.by_counts[:, ranks_of(others)]

    def _arguments(self) -> dict[str, Any]:
        return {"num_players": self.num_players, "by_counts": self.by_counts}

    def _data(self) -> tuple[NDArray[Any], ...]:
        return (self.by_counts,)

    def _bounds(self) -> Floats:
        return np.tile([self.by_counts.min(), self.by_counts.max()], (self.num_players, 1))


def check_anonymous(players: int, actions: int) -> int:
    """How many count vectors a player's opponents have, if the game is within the limits."""
    check_crowd(players, actions)
    check_numbers("its count vectors", actions**2)  # Also keeps the binomial coefficients quick.
    vectors = vector_count(players - 1, actions)
    check_numbers("its payoffs for all count vectors", actions * vectors)
    check_steps(3 * actions * vectors * (players - 1))
    return vectors


def anonymous_game(
    players: int | Labels,
    actions: int | Labels,
    payoff: Callable[[int, tuple[int, ...]], float],
    *,
    name: str = "",
) -> AnonymousGame:
    """A game in which all players are alike, and care only how many take each action.

    `players` and `actions` are numbers, or lists of names. `payoff(action, counts)` gets the number of the
    player's own action, and a tuple of how many take each, the player included. It is called here, once for
    every case.
    """
    (num_players, player_names), (num_actions, action_names) = (
        _sized("players", players),
        _sized("actions", actions),
    )
    if not callable(payoff):
        raise GameError(f"payoff must be a function of (action, counts), got {reprlib.repr(payoff)}")
    table = np.empty((num_actions, check_anonymous(num_players, num_actions)))
    for rank, others in enumerate(count_vectors(num_players - 1, num_actions)):
        counts = others.tolist()
        for action in range(num_actions):
            counts[action] += 1
            table[action, rank] = _checked_payoff(payoff, action, tuple(counts))
            counts[action] -= 1
    shared = None if action_names is None else [action_names] * num_players
    return AnonymousGame(num_players, table, name=name, players=player_names, actions=shared)


def _sized(what: str, given: object) -> tuple[int, Sequence[Any] | None]:
    if isinstance(given, numbers.Real):
        return checked_count(what, given), None
    names = checked_items(what, given)
    return checked_count(f"the number of {what}", len(names)), names


def _checked_payoff(
    payoff: Callable[[int, tuple[int, ...]], Any], action: int, counts: tuple[int, ...]
) -> float:
    value = payoff(action, counts)
    with suppress(TypeError, OverflowError):
        if math.isfinite(value):
            return float(value)
    raise GameError(
        f"payoff({action}, {reprlib.repr(counts)}) must be a finite number, got {reprlib.repr(value)}"
    )
