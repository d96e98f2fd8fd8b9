"""`Group`: a rule that plays in some places, and the stages that connect it to the round."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ce_envs.agents.informed import InformedRule
from ce_envs.agents.rule import SeatRule, SignalRule
from ce_envs.arrays import Bools, Ints, to_unit
from ce_envs.compiled import Program, inner, ints, part, size, small_size, view
from ce_envs.engine.state import Arrays, Stage, action_seen
from ce_envs.games.changing import Playable
from ce_envs.learners.rules.base import Rule
from ce_envs.learners.rules.scaling import within_unit

IDLE = -1

_as_seat_rule, _as_signal_rule = SeatRule.converter(), SignalRule.converter()
_as_informed_rule = InformedRule.converter()


def whole_vectors(count: int) -> int:
    """The next multiple of eight, which fills a vector register and leaves room for the next episode."""
    return -(-count // 8) * 8


class _Connection(Stage):
    """Column c of the rule plays in lane `lane_of[c]`, which is c itself if `aligned`.

    Its seat is `seat_of[c]`; or if there is just `one_seat` for all columns, `seat`.
    """

    rule = part(Rule)
    one_seat = size(constant_up_to=1)
    seat = size()
    num_actions = small_size()
    lanes = size(constant_up_to=1)
    aligned = size(constant_up_to=1)
    lane_of = ints("lanes")
    seat_of = ints("lanes")


@inner
def _lane(stage: _Connection, column: int) -> int:
    return column if stage.aligned else int(stage.lane_of[column])


@inner
def _seat(stage: _Connection, column: int) -> int:
    return stage.seat if stage.one_seat else int(stage.seat_of[column])


class _Declare(_Connection):
    def run(self) -> None:
        state, n = self.state, self.num_actions
        strategy = view(self.rule.strategy, 0, (n, self.lanes))
        for k in range(n):
            for column in range(self.lanes):
                b = _lane(self, column)
                first = _seat(self, column) * state.most_actions * state.lanes
                if b >= 0:
                    view(state.strategies, first, (n, state.lanes))[k, b] = strategy[k, column]


class _Respond(_Connection):
    def run(self) -> None:
        rule, state = _as_signal_rule(self.rule), self.state
        for column in range(self.lanes):
            seat, b = _seat(self, column), _lane(self, column)
            if b >= 0:
                rule.recommendation[column] = signal = state.signals[seat, b]
                for k in range(self.num_actions):
                    state.strategies[seat, k, b] = rule.responses[signal, k, column]


class _ShowDeclared(_Connection):
    """A seat that is marked in `acting` gives an action instead of a strategy, and so declares that."""

    players = size()
    acting = ints("players")

    def run(self) -> None:
        declared, strategies = _as_informed_rule(self.rule).declared, self.state.strategies
        for column in range(self.lanes):
            b = _lane(self, column)
            for player in range(self.players if b >= 0 else 0):
                for k in range(self.parameters.action_counts[player]):
                    if self.acting[player]:
                        declared[player, k, column] = k == self.outcome.actions[b, player]
                    else:
                        declared[player, k, column] = strategies[player, k, b]


class _ShowGains(_Connection):
    in_game_units = size(constant_up_to=1)

    def run(self) -> None:
        parameters, outcome, n = self.parameters, self.outcome, self.num_actions
        lanes, gains = outcome.lanes, view(self.rule.gains, 0, (n, self.lanes))
        for k in range(n):
            for column in range(self.lanes):
                seat, b = _seat(self, column), _lane(self, column)
                if b >= 0:
                    excess = view(outcome.excess, seat * outcome.most_actions * lanes, (n, lanes))[k, b]
                    origin = view(parameters.origin, seat * lanes, (lanes,))[b]
                    low = view(parameters.low, seat * lanes, (lanes,))[b]
                    span = view(parameters.span, seat * lanes, (lanes,))[b]
                    scaled = within_unit(excess - (low - origin), span)
                    gains[k, column] = origin + excess if self.in_game_units else scaled


class _ShowDraws(_Connection):
    in_game_units = size()

    def run(self) -> None:
        rule, parameters, outcome = _as_seat_rule(self.rule), self.parameters, self.outcome
        for column in range(self.lanes):
            seat, b = _seat(self, column), _lane(self, column)
            if b >= 0:
                rule.action[column] = outcome.actions[b, seat]
                reward = outcome.rewards[b, seat]
                scaled = to_unit(reward - parameters.low[seat, b], parameters.span[seat, b])
                rule.reward[column] = reward if self.in_game_units else scaled
                for player in range(rule.players):
                    rule.actions[player, column] = action_seen(self, seat, rule.first_watched + player, b)


class Group(ABC):
    """The rule's own lanes are called columns here. An `IDLE` one runs along, and nobody listens to it.

    Attributes:
        lanes: For each column, the engine's lane that it plays in.
    """

    turn = -1
    """Groups declare in this order."""

    def __init__(self, rule: Rule, lanes: Sequence[int] | Ints) -> None:
        self.rule, self.lanes = rule, np.array(lanes, np.int64)
        self._aligned = False
        self._stages: tuple[list[Program], list[Program]] | None = None

    @property
    @abstractmethod
    def seats(self) -> Ints:
        """For each column, the seat that it plays in."""

    @property
    def reads_draws(self) -> bool:
        """Whether the rule needs the round's actions to be drawn."""
        return isinstance(self.rule, SeatRule) and self.rule.reads_draws

    @property
    def is_idle(self) -> bool:
        """Whether no column plays."""
        return not np.count_nonzero(self.lanes != IDLE)

    def vacate(self, leaving: Bools) -> None:
        """Let the columns go idle whose lanes are marked in `leaving`."""
        self.lanes[leaving[self.lanes]] = IDLE

    def stages(self, arrays: Arrays) -> tuple[list[Program], list[Program]]:
        """The stages that declare its strategies before a round, and those that make it learn after it."""
        aligned = self.lanes.tobytes() == np.arange(len(self.lanes), dtype=np.int64).tobytes()
        if self._stages is None or aligned != self._aligned:
            rule, self._aligned = self.rule, aligned
            sizes = {"num_actions": rule.num_actions, "lanes": rule.lanes}
            values = {"rule": rule, "aligned": aligned, "lane_of": self.lanes, "seat_of": self.seats, **sizes}
            self._stages = self._connect(arrays, values | {"one_seat": False, "seat": 0})
        return self._stages

    def _connect(self, arrays: Arrays, values: dict[str, Any]) -> tuple[list[Program], list[Program]]:
        rule = self.rule
        declare = (_Respond if isinstance(rule, SignalRule) else _Declare)(arrays, **values)
        shown = [_ShowGains] * (rule.needs == "full") + [_ShowDraws] * self.reads_draws
        return [declare], [
            *(stage(arrays, in_game_units=rule.in_game_units, **values) for stage in shown),
            rule,
        ]


class SeatGroup(Group):
    """A rule that plays one seat, in some lanes.

    Attributes:
        acting: The seats that give actions from outside, and no strategies.
    """

    def __init__(self, seat: int, rule: Rule, lanes: Sequence[int] = (), acting: Sequence[int] = ()) -> None:
        super().__init__(rule, lanes)
        self.seat, self.acting = seat, acting
        if isinstance(rule, InformedRule):  # These come last, seat by seat.
            self.turn = seat

    @property
    def seats(self) -> Ints:
        """The one seat, for each column."""
        return np.full(len(self.lanes), self.seat)

    def inform(self, columns: Ints, games: Sequence[Playable], arrays: Arrays) -> None:
        """If the rule is an informed one, show those new columns the games of their lanes."""
        rule = self.rule
        if isinstance(rule, InformedRule):
            for column, lane in zip(columns.tolist(), self.lanes[columns].tolist(), strict=True):
                rule.inform(column, self.seat, games[lane])
                # An informed rule that moves earlier must not see a strategy of the lane's last episode.
                arrays.state.strategies[self.seat, : rule.num_actions, lane] = rule.strategy[:, column]

    def admit(self, pattern: Rule, lanes: Ints, most_columns: int) -> Ints:
        """Put a copy of a single-lane rule into each of those lanes, and return their columns."""
        columns: Ints = (self.lanes == IDLE).nonzero()[0][: len(lanes)]
        if len(columns) < len(lanes):
            old = len(self.lanes)
            count = min(whole_vectors(old + len(lanes) - len(columns)), most_columns)
            earlier, self.rule, self._stages = self.rule.state, pattern.side_by_side(count), None
            self.rule.state[:, :old] = earlier[:, :old]
            self.lanes = np.append(self.lanes, np.full(count - old, IDLE))
            columns = np.flatnonzero(self.lanes == IDLE)[: len(lanes)]
        self.lanes[columns] = lanes
        self.rule.state[:, slice(None) if len(columns) == self.rule.lanes else columns] = pattern.state
        return columns

    def _connect(self, arrays: Arrays, values: dict[str, Any]) -> tuple[list[Program], list[Program]]:
        rule, values = self.rule, values | {"one_seat": True, "seat": self.seat}
        declare, learn = super()._connect(arrays, values)
        if not isinstance(rule, InformedRule):
            return declare, learn
        acting = np.isin(np.arange(rule.seats), self.acting).astype(np.int64)
        show = _ShowDeclared(arrays, players=rule.seats, acting=acting, **values)
        return [show, rule, *declare], learn[:-1]


class CrowdGroup(Group):
    """A rule whose columns play in different seats."""

    def __init__(self, pattern: Rule, columns: int) -> None:
        super().__init__(pattern.side_by_side(columns), np.full(columns, IDLE))
        self._seats = np.zeros(columns, np.int64)

    @property
    def seats(self) -> Ints:
        """For each column, the seat that it plays in."""
        return self._seats
