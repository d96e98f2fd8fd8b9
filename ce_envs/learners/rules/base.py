"""What a rule is: named state arrays, and one kernel from feedback to the next strategy, over lanes."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ce_envs.arrays import Bools, Floats, Ints, address_of, aligned_zeros, check_memory
from ce_envs.compiled import Program, floats, size, small_size
from ce_envs.compiled.structs import Field


class Lanewise(Program):
    """A program whose arrays are all float64, with the lane as their last axis.

    Those arrays, and its parts' too, are rows of the one array `state`. A column of `state` is therefore
    all that a lane knows, settings included, and copying a column copies a learner.
    """

    lanes = size(constant_up_to=1)
    rows = size()
    state = floats("rows", "lanes")

    def __init__(self, **sizes_and_parts: Any) -> None:
        """Make a single lane, with every array zero."""
        super().__init__(lanes=1, **sizes_and_parts)
        self._places: dict[str, slice] = {}
        self._parts = [name for name, field in self.fields.items() if isinstance(field.kind, type)]
        self.rows = 0
        for name, field in self.fields.items():
            if name in self._parts or (field.shape and name != "state"):
                count = (
                    getattr(self, name).state.size if name in self._parts else math.prod(self._shape(field))
                )
                self._places[name] = slice(self.rows, self.rows + count)
                self.rows += count
        self._views = [name for name in self._places if name not in self._parts]
        check_memory("this agent", self.rows)
        self.state = aligned_zeros((self.rows, 1))
        for name in self._parts:
            self.state[self._places[name]] = getattr(self, name).state.reshape(-1, 1)
        self._move_to(self.state)

    def _move_to(self, state: Floats) -> None:
        """Use this memory from now on. A part may have several lanes for each of ours."""
        self.state = state.reshape(self.rows, -1)
        self.lanes = self.state.shape[1]
        for name in ("address", *self._views):
            vars(self).pop(name, None)
        for name in self._parts:
            getattr(self, name)._move_to(self.state[self._places[name]])

    def _array(self, field: Field) -> Floats:
        array = vars(self)[field.name] = self.state[self._places[field.name]].reshape(self._shape(field))
        return array

    def _words(self) -> list[int]:
        start, row = address_of(self.state), self.state.itemsize * self.lanes
        return [
            start + row * self._places.get(name, slice(0, 0)).start if field.shape else self._word(field)
            for name, field in self.fields.items()
        ]

    def _twin(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(self.__getstate__(), **{name: getattr(self, name)._twin() for name in self._parts})
        return twin

    def with_state(self, columns: Floats, **flags: bool) -> Self:
        """The same rule with a lane for a copy of each of these columns of `state`, and other `flags`."""
        check_memory("these agents", columns.size)
        twin, state = self._twin(), aligned_zeros(columns.shape)
        state[:] = columns
        vars(twin).update(flags)
        twin._move_to(state)
        return twin

    def side_by_side(self, lanes: int) -> Self:
        """That many copies of a single lane."""
        return self.with_state(np.broadcast_to(self.state, (self.rows, lanes)))

    def lasting_rows(self) -> Bools:
        """For each row of `state`, whether it may matter from one run to the next."""
        lasting = np.ones(self.rows, bool)
        for name in self._parts:
            part = getattr(self, name)
            lasting[self._places[name]] = part.lasting_rows().repeat(part.lanes // self.lanes)
        return lasting

    @property
    def layout(self) -> tuple[Any, ...]:
        """Rules with equal layouts differ only in `state`, so they can be lanes of one."""
        sizes = [getattr(self, name) for name, field in self.fields.items() if field.kind == "size"]
        return type(self), *sizes[1:], *(getattr(self, name).layout for name in self._parts)

    def __copy__(self) -> Self:
        return self.with_state(self.state)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name not in self._views}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self._move_to(np.require(self.state, requirements=["C", "W"]))


class Rule(Lanewise):
    """A way to play. `run` reads one round's feedback, and sets `strategy` for the next.

    This base class is for full feedback, and starts uniform.

    Attributes:
        gains: [action, lane]: what each action would have earned, scaled to [0, 1].
        strategy: [action, lane]: the probabilities to play.
    """

    needs = "full"
    """The least feedback level with which it can play."""
    logarithmic = False
    """Whether `strategy` holds log-weights instead. Such a rule only serves inside another."""
    gives_actions = False
    """Whether it names one action at a time, as opposed to probabilities."""
    in_game_units = False
    """Whether it is shown payoffs as they are, instead of scaled from the player's range to [0, 1]."""
    draws_initial = False
    """Whether `start` draws its first strategy."""

    num_actions = small_size()
    gains = floats("num_actions", "lanes")
    strategy = floats("num_actions", "lanes")

    def __init__(self, num_actions: int, **sizes_and_parts: Any) -> None:
        super().__init__(num_actions=num_actions, **sizes_and_parts)
        if not self.logarithmic and num_actions:
            self.strategy[:] = 1 / num_actions

    @property
    def layout(self) -> tuple[Any, ...]:
        """Rules with equal layouts are also fed and started alike."""
        return *super().layout, self.in_game_units, self.draws_initial

    def start(self, lanes: Ints, seat_of: Callable[[int], Any]) -> None:
        """Fit those lanes, which have yet to play, to their own seats' `seed` and `payoff_range`."""
        if self.draws_initial:
            drawn = [random_strategy(self.num_actions, seat_of(lane).seed) for lane in lanes.tolist()]
            self.begin_at(lanes, np.transpose(drawn))

    def begin_at(self, lanes: Ints, strategies: Floats) -> None:
        """Make `strategies[action, place]` the first of those lanes. A rule with Hedges tilts them to it."""
        self.strategy[:, lanes] = strategies


def random_strategy(num_actions: int, seed: int | None) -> Floats:
    """A strategy drawn uniformly from the simplex, independently of the seed's other uses."""
    return np.random.default_rng(None if seed is None else [seed, 2]).dirichlet(np.ones(num_actions))
