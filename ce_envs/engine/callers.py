"""`Caller`: asks an agent in Python for its move, and tells it what came of it."""

from typing import Any

import numpy as np

from ce_envs.agents.protocol import Agent, Feedback
from ce_envs.arrays import as_floats
from ce_envs.engine.moves import Moves, as_actions
from ce_envs.engine.observations import BANDIT, FULL
from ce_envs.engine.options import Options
from ce_envs.engine.state import Arrays

_make_tuple = tuple.__new__  # A named tuple's own constructor would take a tenth of a round.


class LastActions:
    """Each lane's last actions as one tuple, which all agents of a crowd share."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays, self._time, self._by_lane = arrays, -1, dict[int, tuple[int, ...]]()

    def __call__(self, lane: int) -> tuple[int, ...]:
        """That lane's."""
        if (time := self._arrays.state.time.item()) != self._time:
            self._time, self._by_lane = time, {}
        if lane not in self._by_lane:
            self._by_lane[lane] = tuple(self._arrays.outcome.actions[lane].tolist())
        return self._by_lane[lane]


class Caller:
    """One agent in one seat of one lane, with views of all that concerns it.

    Attributes:
        gave_actions: Whether it has ever answered with an action instead of probabilities.
    """

    def __init__(
        self,
        agent: Agent,
        seat: int,
        lane: int,
        options: Options,
        arrays: Arrays,
        moves: Moves,
        last_actions: LastActions | None = None,
        gave_actions: bool = False,
    ) -> None:
        self.agent, self.seat, self.lane, self.gave_actions = agent, seat, lane, gave_actions
        self._sources = options, arrays, moves, last_actions
        outcome, labels = arrays.outcome, arrays.parameters.labels[lane]
        n, level = options.action_counts[seat], options.levels[seat]
        self._observation = outcome.observations[lane, seat, : options.widths[seat]]
        self._payoffs = outcome.payoffs[lane, seat, :n] if level == FULL else None
        self._actions, self._rewards = outcome.actions[lane].data, outcome.rewards[lane].data
        self._sees_actions = level != BANDIT
        self._labels = [(player, labels[player].data) for player in options.labels if player != seat]
        self._last_actions = None if self._labels else last_actions
        self._weights = moves.weights[lane, seat, :n]
        self._weights_memory: Any = self._weights.data

    def __reduce__(self) -> tuple[Any, ...]:
        return Caller, (self.agent, self.seat, self.lane, *self._sources, self.gave_actions)

    def ask(self) -> None:
        """Put the agent's answer among the moves, as probabilities."""
        move: Any = self.agent.act(self._observation.copy())
        if type(move) is np.ndarray:
            try:
                self._weights_memory[:] = move  # This takes nothing but float64 of the right length.
                return
            except (ValueError, TypeError, NotImplementedError):
                pass
        n = len(self._weights)
        if not (isinstance(move, int | np.integer) and 0 <= move < n):
            answer = as_floats(f"player_{self.seat}'s answer", move)
            if answer.ndim:
                self._sources[2].put_weights(self.seat, answer, self.lane)
                return
            move = as_actions(answer, n, 1, self.seat)[0]
        self._weights.fill(0)
        self._weights_memory[move] = 1.0
        self.gave_actions = True

    def tell(self) -> None:
        """Show the agent what its feedback level allows."""
        seat, payoffs, seen = self.seat, self._payoffs, None
        if self._sees_actions and self._last_actions:
            seen = self._last_actions(self.lane)
        elif self._sees_actions:
            actions = self._actions.tolist()
            for player, labels in self._labels:
                actions[player] = labels[actions[player]]
            seen = tuple(actions)
        feedback = (
            self._actions[seat],
            self._rewards[seat],
            self._observation.copy(),
            None if payoffs is None else payoffs.copy(),
            seen,
        )
        self.agent.observe(_make_tuple(Feedback, feedback))
