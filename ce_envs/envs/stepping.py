"""`Stepper`: the quickest way from a dictionary of moves, through the engine, to what a step hands out."""

import struct
from collections.abc import Mapping
from functools import partial
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from ce_envs.engine.episodes import Episodes
from ce_envs.engine.outcome_table import OutcomeTable
from ce_envs.engine.round import REFUSED
from ce_envs.envs.handouts import Handouts, handouts

Result: TypeAlias = tuple[Handouts, dict[str, float], Any]
"""What a round hands out, its rewards and its actions."""

_SPARE_BYTES = 2**24
"""The most memory for copies of outcomes that are made ahead of time, and again for their bookkeeping."""
_BOOKKEEPING_BYTES_PER_AGENT = 1500
_LARGEST_BLOCK = 256


class Stepper:
    """Holds views of a single lane's arrays, which a step has no time to look for.

    Attributes:
        moves_of: Takes the agents' moves out of a dictionary, in seat order.
        at_hand: By those moves, results that need no round at all; `None` while regret is tracked.
        time: The engine's clock, plus the rounds that were taken from `at_hand` since `wind_clock`.
        latest: The result of whichever round the engine played last.
    """

    def __init__(self, episodes: Episodes, agents: list[str], time: int) -> None:
        self._episodes, self._agents, self.time = episodes, agents, time
        engine: Any = episodes.engine
        self._engine = engine
        options, moves, outcome = engine.options, engine.moves, engine.outcome
        self.moves_of = itemgetter(*agents)
        self._put_actions = partial(struct.Struct(f"{len(agents)}q").pack_into, moves.actions.data, 0)
        sizes = enumerate(options.shown_counts if options.weighted else ())
        self._weights = [(agents[seat], moves.weights[0, seat, :n], (n,)) for seat, n in sizes]
        self._actions = outcome.actions[0].data
        self._rewards = [(agent, outcome.rewards[:, seat].data) for seat, agent in enumerate(agents)]
        self.latest: Result = handouts(agents, options, outcome, 0), {}, outcome.actions[0]

        self._tabulates = episodes.fits_outcome_table
        self._table: OutcomeTable | None = None
        self._results: dict[Any, Result] = {}
        self._most_results = _SPARE_BYTES // (options.players * _BOOKKEEPING_BYTES_PER_AGENT)
        self.at_hand: Any = self._results if engine.measures is None else None
        self.wind_clock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Stepper, (self._episodes, self._agents, self.time)

    def wind_clock(self) -> None:
        """Tell the engine of the rounds that were played without it."""
        self._engine.state.time[0] = self.time

    def put_usual_moves(self, actions: Mapping[str, Any]) -> bool:
        """Put in every agent's integer or array of floats, and say whether all moves were of that kind."""
        try:
            if not self._weights:
                put, moves_of = self._put_actions, self.moves_of
                put(*moves_of(actions))
                return len(actions) > 1  # With one agent, `moves_of` gives no tuple.
            for agent, inbox, shape in self._weights:
                weights = actions[agent]
                if weights.shape != shape or weights.dtype.kind != "f":
                    return False
                inbox[...] = weights
        except (LookupError, TypeError, AttributeError, struct.error):
            return False
        return True

    def play(self) -> Result:
        """Play the round with the moves that were put in."""
        if self.at_hand:
            self.wind_clock()
        play = self._engine.step
        if (time := play()) == REFUSED:
            raise self._engine.moves.refuse()
        self.time = time
        if self._tabulates:
            actions = tuple(self._actions)
            if result := self._results.get(actions):
                return result
            if len(self._results) < self._most_results:
                return self._keep_result(actions)
        _, rewards, _ = self.latest
        for agent, reward in self._rewards:
            rewards[agent] = reward[0]
        return self.latest

    def _keep_result(self, actions: tuple[int, ...]) -> Result:
        """Take a joint action's result from the outcome table, for this round and later ones."""
        options = self._engine.options
        self._table = self._table or OutcomeTable(self._engine)
        outcome, row = self._table.outcome, int(np.ravel_multi_index(actions, options.action_counts))
        table_bytes = outcome.observations.nbytes + outcome.payoffs.nbytes
        block = min(_LARGEST_BLOCK, _SPARE_BYTES // (2 * table_bytes))
        rewards = dict(zip(self._agents, outcome.rewards[row].tolist(), strict=True))
        self._results[actions] = handouts(self._agents, options, outcome, row, block), rewards, actions
        return self._results[actions]
