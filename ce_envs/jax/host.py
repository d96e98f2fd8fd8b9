"""All that `jax_env` takes from the engine, in NumPy: the outcome table, and the opponents' rounds."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ce_envs.agents.protocol import AgentLike
from ce_envs.agents.wrappers import Population
from ce_envs.arrays import Floats, Floats32, Ints
from ce_envs.compiled import kernel
from ce_envs.engine.engine import Engine
from ce_envs.engine.observations import frame_size
from ce_envs.engine.options import Options
from ce_envs.engine.outcome_table import OutcomeTable
from ce_envs.engine.round import REFUSED
from ce_envs.engine.seating import as_sources
from ce_envs.errors import InputError, StateError
from ce_envs.games import Game
from ce_envs.games.limits import shape_text

_ENGINES_IN_USE = threading.RLock()
"""XLA may call back from several threads."""


class SeatTable(NamedTuple):
    """What each action profile comes to for one seat. The profiles are rows, in C order.

    Attributes:
        rewards: [profile].
        latest: [profile, entry]: the observation with a history of one round.
        frame_size: How many of those entries, at the end, stay in a longer history.
        width: The length of the whole observation.
    """

    rewards: Floats
    latest: Floats32
    frame_size: int
    width: int


def seat_tables(
    game: Game, feedback: str | Sequence[str], history: int, pad_to: int | None
) -> list[SeatTable]:
    """The engine's outcome table, seat by seat."""

    def options(**settings: Any) -> Options:
        return Options(game.num_actions, feedback=feedback, outside=range(game.num_players), **settings)

    whole, latest = options(history=history, pad_to=pad_to), options(pad_to=pad_to)
    if not OutcomeTable.fits(Engine(options(), [game], 1)):
        raise InputError(
            f"a game of {shape_text(game.num_actions)} actions has too many outcomes for jax_env, "
            "which lists them all; vector_env can play it"
        )
    outcome = OutcomeTable(Engine(latest, [game], 1)).outcome
    return [
        SeatTable(
            outcome.rewards[:, seat],
            outcome.observations[:, seat, : latest.widths[seat]],
            frame_size(latest.counts_seen_from(seat), seat, latest.levels[seat]),
            whole.widths[seat],
        )
        for seat in range(game.num_players)
    ]


class HostOpponents:
    """Plays the opponents' part of a round, in any number of copies.

    All that compiled agents know is read from a copy's `memory` and written back, so a round depends on its
    arguments alone. An agent in Python has to stay here, and then `memory` only tells which step came last.

    Attributes:
        memory_size: How many float64 numbers a copy's memory has.
    """

    def __init__(
        self, game: Game, agents: Mapping[int, AgentLike], rounds: int, history: int, declared: bool
    ) -> None:
        self._game, self._rounds, self._declared = game, rounds, declared
        self._factories = dict(zip(agents, as_sources(list(agents.values()), copies=True), strict=True))
        outside = [seat for seat in range(game.num_players) if seat not in agents]
        feedback = ["bandit" if seat in outside else "full" for seat in range(game.num_players)]
        self._options = Options(game.num_actions, feedback=feedback, history=history, outside=outside)
        self._engines: dict[int, Engine] = {}

        # A memory holds the last strategies, and then each seat's rule.
        self._first_row, self._in_python = {}, False
        self.memory_size = game.num_players * max(game.num_actions)
        for seat, factory in self._factories.items():
            rows = [self._rows(seat, member) for member in _members(factory)]
            self._in_python |= 0 in rows
            self._first_row[seat] = self.memory_size
            self.memory_size += max(rows)
        if self._in_python:
            self.memory_size = 1

    def _rows(self, seat: int, factory: AgentLike) -> int:
        """The size of this agent's state, or 0 if it has to stay here. Raises if it cannot take the seat."""
        engine, lane = self._new_engine(1), np.zeros(1, np.int64)
        engine.start(lane, lane, {seat: factory}, self._rounds)
        engine.seating.close()
        return 0 if engine.seating.agents else engine.seating.groups[0].rule.rows

    def _new_engine(self, copies: int) -> Engine:
        engine = Engine(self._options, [self._game], copies)
        engine.state.keys[:] = -1  # No episode has this key.
        if self._declared:
            engine.seating.acting = []  # Adversaries then see the strategies, and not the actions.
        return engine

    def play(
        self, memory: Floats, keys: Ints, rounds: Ints, actions: NDArray[Any], strategies: Floats32
    ) -> None:
        """Fill in the opponents' `actions` and `strategies`, and move their `memory` on by the round.

        Args:
            memory: [copy, entry]. It is not read in an episode's first round.
            keys: [copy]: the episodes' keys.
            rounds: [copy]: how many rounds they have had.
            actions: [copy, seat], with the outside seats' legal actions.
            strategies: [copy, seat, action], with those that the outside seats declare, if they do.
        """
        with _ENGINES_IN_USE:
            if len(keys) not in self._engines:
                self._engines[len(keys)] = self._new_engine(len(keys))
            engine, outside = self._engines[len(keys)], self._options.outside
            self._resume(engine, memory, keys, rounds)
            engine.moves.actions[:] = actions
            if self._declared:
                engine.state.strategies[outside] = strategies[:, outside].transpose(1, 2, 0)
            if engine.step() == REFUSED:
                raise engine.moves.refuse()
            actions[:] = engine.outcome.actions
            if self._declared:
                strategies[:] = engine.state.strategies.transpose(2, 0, 1)
            if self._in_python:
                memory[:] = engine.state.time
            else:
                for state, lanes, first_row in self._states(engine):
                    _exchange(state, lanes, memory, first_row, True)

    def _resume(self, engine: Engine, memory: Floats, keys: Ints, rounds: Ints) -> None:
        """Make the engine's lanes those episodes, as they were after those rounds."""
        under_way, other_episode = rounds > 0, keys != engine.state.keys
        if self._in_python and (under_way & (other_episode | (memory[:, 0] != engine.state.time))).any():
            raise StateError(
                "an opponent that plays in Python cannot go back or play two batches in turn: step only the "
                "latest state, and make a second environment for a second batch"
            )
        if len(starting := np.flatnonzero(other_episode | ~under_way)):
            engine.start(starting, keys[starting], self._factories, self._rounds)
        engine.state.started[:] = engine.state.time - rounds
        if not self._in_python:
            for state, lanes, first_row in self._states(engine):
                _exchange(state, np.where(under_way[lanes], lanes, -1), memory, first_row, False)

    def _states(self, engine: Engine) -> Iterator[tuple[Floats, Ints, int]]:
        """Each array [row, column] that outlasts a round, its columns' lanes, and its place in a memory."""
        yield engine.state.strategies.reshape(-1, engine.lanes), np.arange(engine.lanes), 0
        for group in engine.seating.groups:
            yield group.rule.state, group.lanes, self._first_row[int(group.seats[0])]

    def close(self) -> None:
        """Close the agents that play in Python."""
        with _ENGINES_IN_USE:
            while self._engines:
                self._engines.popitem()[1].seating.close()


def _members(factory: Any) -> list[Any]:
    """The factories that this one may turn out to be."""
    if type(factory) is not Population:
        return [factory]
    return [each for member in factory.members for each in _members(member)]


@kernel
def _exchange(state: Floats, lanes: Ints, memory: Floats, first_row: int, save: bool) -> None:
    """Copy each column of `state` to or from its lane's memory. A negative lane stands for none."""
    for first in range(0, len(lanes), 64):  # In blocks, so that both sides stay in the cache.
        for row in range(len(state)):
            for column in range(first, min(first + 64, len(lanes))):
                if lanes[column] < 0:
                    continue
                if save:
                    memory[lanes[column], first_row + row] = state[row, column]
                else:
                    state[row, column] = memory[lanes[column], first_row + row]
