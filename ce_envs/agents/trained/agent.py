"""`TrainedAgent`: a network that no longer learns, between the observations and the strategies of a match."""

import copy
from typing import Any, Protocol

import numpy as np
from gymnasium.spaces import flatdim

from ce_envs.agents.pretraining import Pretraining
from ce_envs.agents.protocol import Agent, Feedback, Seat
from ce_envs.agents.seat_codes import seat_code
from ce_envs.agents.trained.conditions import Conditions
from ce_envs.agents.trained.readout import Readout
from ce_envs.agents.trained.views import View
from ce_envs.arrays import Floats, Floats32
from ce_envs.errors import InputError


class Network(Protocol):
    """A policy's network, which does not change as it plays."""

    def __call__(
        self, inputs: Floats32, memory: Any, actions: int, random: np.random.Generator
    ) -> tuple[Floats32, Any]:
        """Its outputs and its next memory, in a seat with that many actions. The first memory is `None`."""


class TrainedAgent:
    """An agent factory that shows a network what it saw in training, and plays its outputs as it did then.

    Attributes:
        pretraining: What the leaderboard says of its training.
    """

    def __init__(
        self, name: str, network: Network, readout: Readout, conditions: Conditions, rounds: int | None
    ) -> None:
        self.__name__, self.pretraining = name, conditions.pretraining(rounds)
        self._policy = _Policy(network, readout, conditions)

    def __call__(self, seat: Seat) -> Agent:
        """The network in this seat, with no memory of any earlier match."""
        return _SeatedPolicy(self._policy, self.pretraining, seat)


class _Policy:
    def __init__(self, network: Network, readout: Readout, conditions: Conditions) -> None:
        self.network, self.readout, self.conditions = network, readout, conditions

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Policy":
        return self  # It never changes, and an opponent is copied for every episode.


class _SeatedPolicy:
    def __init__(self, policy: _Policy, pretraining: Pretraining, seat: Seat) -> None:
        self._policy, self.pretraining = policy, pretraining
        self._transforms = copy.deepcopy(policy.conditions.transforms)
        self._memory: Any = None
        self._random = np.random.default_rng(seat.seed)
        self._last_inputs = np.zeros(policy.conditions.inputs, np.float32)
        self.check_seat(seat)

    def check_seat(self, seat: Seat) -> None:
        """Raise if the network cannot play in this seat; otherwise find the source of each input."""
        conditions = self._policy.conditions
        wanted, offered = conditions.view_for(seat), View.of_seat(seat)
        self._actions, self._width = seat.num_actions, flatdim(seat.observation_space)

        # Inputs are picked from a pool: the observation, the last round's inputs, a 0 and a 1.
        self._pool = np.concatenate([np.zeros(self._width), self._last_inputs, [0, 1]], dtype=np.float32)
        zero, one = len(self._pool) - 2, len(self._pool) - 1
        places = {entry: place for place, entry in enumerate(offered.entries())}
        for place, entry in enumerate(wanted.entries(), self._width):
            if entry.age >= max(
                offered.history, 1
            ):  # Too old for the next observation, so it is carried over.
                places[entry._replace(age=entry.age + 1)] = place
        self._sources = np.full(conditions.inputs, zero, np.intp)
        self._sources[: len(wanted.entries())] = [places.get(entry, zero) for entry in wanted.entries()]
        if conditions.layout.shared:
            code = seat_code(conditions.layout, seat.index, seat.num_players)
            self._sources[len(self._sources) - len(code) :] = np.where(code, one, zero)

    def act(self, observation: Floats32) -> Floats:
        """The network's strategy."""
        width, pool, policy = self._width, self._pool, self._policy
        if np.shape(observation) != (width,):
            raise InputError(
                f"this model is seated for observations of {width} entries, but got shape "
                f"{np.shape(observation)}: give it the game, feedback and history of its training"
            )
        pool[:width] = observation
        inputs = self._last_inputs = pool[width:-2] = pool[self._sources]
        for transform in self._transforms:
            inputs = transform(inputs)
        outputs, self._memory = policy.network(inputs, self._memory, self._actions, self._random)
        return policy.readout(outputs, self._actions)

    def observe(self, feedback: Feedback) -> None:
        """Learn nothing."""
