"""Agents for play under a correlation device."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.agents.protocol import Agent, AgentLike, Feedback, Seat, check_seat
from ce_envs.agents.registry import as_factory, make_agent
from ce_envs.agents.rule import SeatOf, SeatRule, SignalRule
from ce_envs.agents.rule_of import is_pattern, rule_of
from ce_envs.arrays import Floats32, Ints
from ce_envs.compiled import call, floats, part, size, view
from ce_envs.compiled.columns import copy
from ce_envs.errors import InputError
from ce_envs.learners.rules.base import Rule

_as_seat_rule = SeatRule.converter()


class Obedient(SignalRule):
    """Plays what is recommended."""

    reads_draws = False
    gives_actions = True

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.responses[..., 0] = np.eye(seat.num_actions)


class PerSignalRule(SignalRule):
    """Keeps a state of `learner` for each recommendation, and lends it the one that has just played."""

    learner = part(Rule)
    learner_rows = size()
    passes_draws = size()
    row_numbers = floats("learner_rows", "lanes")
    copies = floats("num_actions", "learner_rows", "lanes")

    def __init__(self, seat: Seat, learner: Rule) -> None:
        self.needs, self.gives_actions = learner.needs, learner.gives_actions
        self.in_game_units = learner.in_game_units
        self.reads_draws = isinstance(learner, SeatRule) and learner.reads_draws
        players, first = (learner.players, learner.first_watched) if isinstance(learner, SeatRule) else (0, 0)
        rows = np.flatnonzero(learner.lasting_rows())
        super().__init__(
            seat, players, first, learner=learner, learner_rows=len(rows), passes_draws=self.reads_draws
        )
        self.row_numbers[:, 0] = rows

    def start(self, lanes: Ints, seat_of: SeatOf) -> None:
        """Start each copy with a seed of its own."""
        learner, rows = self.learner, self.row_numbers[:, 0].astype(np.int64)
        for signal in range(self.num_actions):
            learner.start(lanes, partial(_seat_of_copy, seat_of, signal))
            self.copies[signal][:, lanes] = learner.state[np.ix_(rows, lanes)]
            self.responses[signal][:, lanes] = learner.strategy[:, lanes]

    def run(self) -> None:
        """Let the copy that was recommended learn."""
        n, lanes, rows, copies = self.num_actions, self.lanes, self.learner_rows, self.copies
        state, strategy = (
            self.learner.state,
            view(self.learner.strategy, 0, (n, lanes)),
        )
        told = self.recommendation
        for row in range(rows):
            own = view(state, int(self.row_numbers[row, 0]) * lanes, (lanes,))
            for b in range(lanes):
                own[b] = copies[np.uint64(told[b]), row, b]
        copy(self.gains, self.learner.gains)
        if self.passes_draws:
            learner = _as_seat_rule(self.learner)
            copy(self.action, learner.action)
            copy(self.reward, learner.reward)
            copy(self.actions, learner.actions)
        call(self.learner)
        for row in range(rows):
            own = view(state, int(self.row_numbers[row, 0]) * lanes, (lanes,))
            for b in range(lanes):
                copies[np.uint64(told[b]), row, b] = own[b]
        for k in range(n):
            for b in range(lanes):
                self.responses[np.uint64(told[b]), k, b] = strategy[k, b]


def _seat_of_copy(seat_of: SeatOf, signal: int, lane: int) -> Seat:
    seat = seat_of(lane)
    return replace(seat, seed=(seat.seed + signal) % 2**31)


class _PerSignalInPython:
    def __init__(self, seat: Seat, copies: list[Agent]) -> None:
        if hasattr(copies[0], "close"):
            raise InputError("a training loop sees the recommendation already, and needs no per_signal")
        self._seat, self._copies, self._current = seat, copies, 0

    def act(self, observation: Floats32) -> ArrayLike:
        self._current = self._seat.recommendation(observation)
        return self._copies[self._current].act(observation)

    def observe(self, feedback: Feedback) -> None:
        self._copies[self._current].observe(feedback)

    def check_seat(self, seat: Seat) -> None:
        seat.require_signal()
        seat.require_actions(self._seat.num_actions)
        check_seat(self._copies[0], seat)


def per_signal(seat: Seat, agent: AgentLike = "sl_omwu") -> Agent | SeatRule:
    """One copy of `agent` for each recommendation; each plays, and learns from, only its own rounds."""
    factory = as_factory(agent)
    first = make_agent(factory, seat)
    rule = rule_of(first, seat) if is_pattern(factory) else None
    if rule is not None and not isinstance(rule, SignalRule):
        return PerSignalRule(seat, rule)
    seats = (_seat_of_copy(lambda lane: seat, signal, 0) for signal in range(1, seat.num_actions))
    return _PerSignalInPython(seat, [first, *(make_agent(factory, own) for own in seats)])
