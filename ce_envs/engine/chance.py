"""Random numbers as a function of (episode key, round, purpose, seat), and the stages that draw them.

With no generator to advance, a copy inside a vector environment draws what it would alone, a resumed
match draws what the whole one would, and switching on noise does not change the actions.
"""

import hashlib
import math

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import Program, floats, inner, ints, size
from ce_envs.engine.state import Stage, round_of

_SEATS_PER_STREAM = 32
_DRAWS_PER_ROUND = 128
ACTION, SIGNAL, LENGTH, SCENARIO, NOISE_RADIUS, NOISE_ANGLE, COIN, SHUFFLE = 0, 32, 33, 34, 64, 96, 128, 160
"""Purposes, as places among a round's draws. Those that are drawn for each seat take 32 places."""


def derive(*parts: object, bits: int = 62) -> int:
    """A seed that is fixed by `parts` and tells nothing about them."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8]) >> (64 - bits)


@inner
def _mix(bits: np.uint64) -> np.uint64:
    """The output function of the SplitMix64 generator. It maps 0 to 0."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inner
def uniform(key: int, round: int, purpose: int, seat: int) -> float:
    """A number strictly between 0 and 1. Every 32 seats, and every 128 places, have their own stream."""
    which = (purpose // _DRAWS_PER_ROUND << 32) + seat // _SEATS_PER_STREAM
    stream = _mix(np.uint64(key) ^ _mix(np.uint64(which)))
    place = np.uint64(round * _DRAWS_PER_ROUND + purpose % _DRAWS_PER_ROUND + seat % _SEATS_PER_STREAM + 1)
    bits = _mix(stream + place * np.uint64(0x9E3779B97F4A7C15))
    return (np.float64(bits >> np.uint64(12)) + 0.5) * 2.0**-52


class _DrawUniforms(Program):
    count = size()
    seats = size()
    rounds = size()
    purpose = size()
    keys = ints("count")
    draws = floats("count", "seats", "rounds")

    def run(self) -> None:
        for b in range(self.count):
            for seat in range(self.seats):
                for round in range(self.rounds):
                    self.draws[b, seat, round] = uniform(self.keys[b], round, self.purpose, seat)


def uniforms(keys: Ints, purpose: int, seats: int, rounds: int) -> Floats:
    """[key, seat, round]: the numbers of the first seats and rounds, for use in Python."""
    drawing = _DrawUniforms(count=len(keys), seats=seats, rounds=rounds, purpose=purpose, keys=keys.copy())
    drawing.execute()
    return drawing.draws


class DrawActions(Stage):
    """Samples an action from the strategy of each of `seats`."""

    count = size()
    seats = ints("count")

    def run(self) -> None:
        """An action of probability 0 is never drawn, whatever the rounding."""
        state, strategies, actions = self.state, self.state.strategies, self.outcome.actions
        for index in range(self.count):
            seat = self.seats[index]
            for b in range(state.lanes):
                left, drawn = uniform(state.keys[b], round_of(state, b), ACTION, seat), 0
                for k in range(self.parameters.action_counts[seat]):
                    drawn = k if (strategies[seat, k, b] > 0) & (left > 0) else drawn
                    left -= strategies[seat, k, b]
                actions[b, seat] = drawn


class TossCoins(Stage):
    """Pays each of `seats` its greatest payoff or its least, at the odds that keep the reward's mean."""

    count = size()
    seats = ints("count")

    def run(self) -> None:
        """Each seat's coin is independent."""
        state, rewards = self.state, self.outcome.rewards
        for index in range(self.count):
            seat = self.seats[index]
            for b in range(state.lanes):
                low, span = self.parameters.low[seat, b], self.parameters.span[seat, b]
                heads = uniform(state.keys[b], round_of(state, b), COIN, seat) * span < rewards[b, seat] - low
                rewards[b, seat] = low + span if heads else low


class AddNoise(Stage):
    """Adds Gaussian noise to the rewards, by the Box-Muller transform."""

    deviation = floats(1)

    def run(self) -> None:
        """Each seat's noise is independent."""
        state = self.state
        for b in range(state.lanes):
            key, round = state.keys[b], round_of(state, b)
            for seat in range(state.players):
                radius = math.sqrt(-2 * math.log(uniform(key, round, NOISE_RADIUS, seat)))
                angle = math.pi * (uniform(key, round, NOISE_ANGLE, seat) - 0.5)
                self.outcome.rewards[b, seat] += self.deviation[0] * radius * math.sin(angle)


class DrawSignals(Stage):
    """Draws the coming round's recommendations, from the `cumulative` probabilities of the profiles."""

    profiles = size()
    cumulative = floats("profiles")

    def run(self) -> None:
        """Find the profile by bisection, and split its index into actions."""
        state, cumulative = self.state, self.cumulative
        for b in range(state.lanes):
            luck = uniform(state.keys[b], round_of(state, b), SIGNAL, 0) * cumulative[self.profiles - 1]
            profile, candidates = 0, self.profiles
            while candidates > 1:
                half = candidates // 2
                profile += half * (cumulative[profile + half - 1] < luck)
                candidates -= half
            for seat in range(state.players - 1, -1, -1):
                profile, state.signals[seat, b] = divmod(profile, self.parameters.action_counts[seat])


class DrawLengths(Stage):
    """Draws each episode's length, if a round is followed by another with probability `continuation`."""

    lanes = size()
    continuation = floats(1)
    lengths = ints("lanes")

    def run(self) -> None:
        """The length depends on the key alone."""
        log_continuation = math.log(max(self.continuation[0], 1e-300))
        for b in range(self.lanes):
            self.lengths[b] = 1 + int(math.log(uniform(self.state.keys[b], 0, LENGTH, 0)) // log_continuation)
