"""The arrays that the programs of every kind work on."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import Program, floats, ints, size
from ce_envs.games.compact.base import CompactGame


class InLanes(Program):
    """A program that works on the `chosen` lanes, so that the others can hold other games."""

    lanes = size()
    players = size()
    chosen_count = size()
    chosen = ints("chosen_count")

    def __init__(self, lanes: int, players: int, chosen: ArrayLike | None, **values: Any) -> None:
        listed = np.arange(lanes) if chosen is None else np.array(chosen, np.int64)
        super().__init__(lanes=lanes, players=players, chosen=listed, chosen_count=len(listed), **values)


class PayoffVectors(InLanes):
    """Fills `payoffs[lane, seat, action]`."""

    most_shown = size()
    action_counts = ints("players")
    payoffs = floats("lanes", "players", "most_shown")

    def __init__(self, game: CompactGame, payoffs: Floats, chosen: ArrayLike | None, **values: Any) -> None:
        values |= {"payoffs": payoffs, "most_shown": payoffs.shape[2]}
        counts = np.array(game.num_actions)
        super().__init__(len(payoffs), game.num_players, chosen, action_counts=counts, **values)
        vars(self).update(self.fields_for(game))

    def fields_for(self, game: Any) -> dict[str, Any]:
        """The values of the fields that a kind adds."""
        raise NotImplementedError


class FromActions(PayoffVectors):
    """What each action would earn against the others' `actions[lane, seat]`."""

    actions = ints("lanes", "players")

    def __init__(self, game: CompactGame, actions: Ints, payoffs: Floats, chosen: ArrayLike | None) -> None:
        super().__init__(game, payoffs, chosen, actions=actions)


class FromStrategies(PayoffVectors):
    """What each action would earn against the others' `strategies[seat, action, lane]`."""

    most_actions = size()
    strategies = floats("players", "most_actions", "lanes")

    def __init__(
        self, game: CompactGame, strategies: Floats, payoffs: Floats, chosen: ArrayLike | None
    ) -> None:
        super().__init__(game, payoffs, chosen, strategies=strategies, most_actions=strategies.shape[1])
