"""Moves that come from Python: where they are put, how they are checked, and how the round takes them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ce_envs.arrays import Ints, as_floats
from ce_envs.compiled import Program, Struct, floats, inner, ints, part, size
from ce_envs.engine.chance import ACTION, uniform
from ce_envs.engine.options import Options
from ce_envs.engine.state import Arrays, Stage, round_of
from ce_envs.errors import InputError

_NO_SUCH_ACTION, _NOT_WEIGHTS, _NOT_PROBABILITIES = 1, 2, 3


class Moves(Struct):
    """Moves as they were given. Until they have all passed their checks, nothing else changes.

    Attributes:
        limits: [seat]: how many actions the seat is shown.
        actions: [lane, seat].
        weights: [lane, seat, action].
        refusal: The reason for refusing a move, or 0; and its seat and lane.
    """

    lanes = size(constant_up_to=1)
    players = size(constant_up_to=2)
    most_shown = size()
    limits = ints("players")
    actions = ints("lanes", "players")
    weights = floats("lanes", "players", "most_shown")
    refusal = ints(3)

    def __init__(self, options: Options, lanes: int) -> None:
        limits = np.array(options.shown_counts, np.int64)
        super().__init__(lanes=lanes, players=options.players, most_shown=limits.max(), limits=limits)

    def put_actions(self, seat: int, actions: Any) -> None:
        """Take a seat's action in each lane. Whole numbers of any type will do."""
        usual = (
            isinstance(actions, np.ndarray) and actions.shape == (self.lanes,) and actions.dtype.kind == "i"
        )
        usual = usual or (
            isinstance(actions, int | np.integer) and self.lanes == 1 and 0 <= actions < self.limits[seat]
        )
        self.actions[:, seat] = actions if usual else as_actions(actions, self.limits[seat], self.lanes, seat)

    def put_weights(self, seat: int, weights: object, lane: int | None = None) -> None:
        """Take a seat's weights over its actions, in one lane or in each."""
        n, count = int(self.limits[seat]), self.lanes if lane is None else 1
        array = as_floats(f"player_{seat}'s weights", weights)
        if array.shape != (count, n) and (count, array.shape) != (1, (n,)):
            expected = (n,) if count == 1 else (count, n)
            raise InputError(f"player_{seat}'s weights must have shape {expected}, got {array.shape}")
        self.weights[slice(None) if lane is None else lane, seat, :n] = array

    def forget(self) -> None:
        """Replace all moves by valid ones, so that the next refusal is about a new move."""
        self.refusal[:] = self.actions[:] = self.weights[:] = 0
        self.weights[..., 0] = 1  # A paused agent is not asked again, and its probabilities must sum to 1.

    def refuse(self) -> InputError:
        """The error for the move that a check has refused. All moves are forgotten."""
        reason, seat, lane = self.refusal.tolist()
        action, weights = self.actions[lane, seat], self.weights[lane, seat, : self.limits[seat]].copy()
        self.forget()
        if reason == _NO_SUCH_ACTION:
            return _no_such_action(seat, self.limits[seat], action)
        if reason == _NOT_WEIGHTS:
            return InputError(
                f"player_{seat}'s weights must be finite and non-negative, got {_brief(weights)}"
            )
        return InputError(f"player_{seat}'s probabilities must sum to 1, got {sum(weights.tolist()):.6g}")


def as_actions(actions: Any, n: int, count: int, seat: int) -> Ints:
    """`count` actions out of `n`, from whole numbers of any type."""
    values = as_floats(f"player_{seat}'s action", actions).ravel()
    if len(values) != count:
        raise InputError(f"player_{seat} must give {count} action{'s' * (count > 1)}, got {_brief(actions)}")
    valid = (values >= 0) & (values < n) & (values == np.floor(values))
    if not valid.all():
        raise _no_such_action(seat, n, values[~valid][0])
    return values.astype(np.int64)


def _no_such_action(seat: int, n: int, action: float) -> InputError:
    return InputError(f"player_{seat}'s action must be a whole number from 0 to {n - 1}, got {action:g}")


def _brief(values: object) -> str:
    return " ".join(np.array2string(np.asarray(values), threshold=12).split())


@inner
def _refuse(moves: Moves, reason: int, seat: int, lane: int) -> None:
    moves.refusal[0], moves.refusal[1], moves.refusal[2] = reason, seat, lane


class _CheckActions(Program):
    moves = part(Moves)

    def run(self) -> None:
        moves, actions, limits, valid = self.moves, self.moves.actions, self.moves.limits, True
        for b in range(moves.lanes):  # This loop vectorises, as it does not stop to say where.
            for seat in range(moves.players):
                valid &= (actions[b, seat] >= 0) & (actions[b, seat] < limits[seat])
        for b in range(0 if valid else moves.lanes):
            for seat in range(moves.players):
                if not 0 <= actions[b, seat] < limits[seat]:
                    _refuse(moves, _NO_SUCH_ACTION, seat, b)


class _TakeActions(Stage):
    moves = part(Moves)

    def run(self) -> None:
        state = self.state
        for b in range(state.lanes):
            for seat in range(self.moves.players):
                action, n = self.moves.actions[b, seat], self.parameters.action_counts[seat]
                if action >= n:  # Padding stands for a random legal action.
                    action = min(int(n * uniform(state.keys[b], round_of(state, b), ACTION, seat)), n - 1)
                self.outcome.actions[b, seat] = action


class _OnWeights(Stage):
    """Works on the weights at `places[index] = seat, lane`."""

    moves = part(Moves)
    count = size()
    places = ints("count", 2)
    must_sum_to_one = size()


class _CheckWeights(_OnWeights):
    def run(self) -> None:
        moves = self.moves
        for index in range(self.count):
            seat, b, total, valid = self.places[index, 0], self.places[index, 1], 0.0, True
            for k in range(moves.limits[seat]):
                valid &= (moves.weights[b, seat, k] >= 0) & (moves.weights[b, seat, k] < np.inf)
                total += moves.weights[b, seat, k]
            if not valid:
                _refuse(moves, _NOT_WEIGHTS, seat, b)
            elif self.must_sum_to_one and abs(total - 1) > 1e-4:
                _refuse(moves, _NOT_PROBABILITIES, seat, b)


class _TakeWeights(_OnWeights):
    """Normalises weights into strategies. Weight on padding is dropped, and all zeros mean uniform."""

    def run(self) -> None:
        weights, strategies = self.moves.weights, self.state.strategies
        for index in range(self.count):
            seat, b = self.places[index, 0], self.places[index, 1]
            n, top, total, unit = self.parameters.action_counts[seat], 0.0, 0.0, 1.0
            for k in range(n):
                top, total = max(top, weights[b, seat, k]), total + weights[b, seat, k]
            if total == np.inf:
                unit, total = top, 0.0
                for k in range(n):
                    total += weights[b, seat, k] / unit
            # Probabilities keep every bit, so that a learner plays the same from Python as when compiled.
            total = 1.0 if abs(total - 1) < 1e-14 else total
            for k in range(n):
                strategies[seat, k, b] = weights[b, seat, k] / unit / total if total else 1 / n


def outside_stages(options: Options, arrays: Arrays, moves: Moves) -> tuple[Program, Program]:
    """The stage that checks the outside seats' moves, and the one that takes them."""
    if not options.weighted:
        return _CheckActions(moves=moves), _TakeActions(arrays, moves=moves)
    seats, lanes = np.meshgrid(options.outside, np.arange(moves.lanes))
    return weight_stages(arrays, moves, np.column_stack([seats.ravel(), lanes.ravel()]), False)


def weight_stages(
    arrays: Arrays, moves: Moves, places: Sequence[tuple[int, int]] | Ints, must_sum_to_one: bool
) -> tuple[Program, Program]:
    """The stage that checks the weights at those (seat, lane) places, and the one that takes them."""
    values = {"moves": moves, "count": len(places), "places": np.array(places, np.int64, order="C")}
    return (
        _CheckWeights(arrays, must_sum_to_one=must_sum_to_one, **values),
        _TakeWeights(arrays, must_sum_to_one=must_sum_to_one, **values),
    )
