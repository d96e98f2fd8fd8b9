"""The Phi-equilibria of a game as a polytope, with a row for each deviation that can gain."""

import math
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from scipy import sparse

from ce_envs.arrays import Floats, Ints
from ce_envs.errors import GameError
from ce_envs.games import Game
from ce_envs.metrics.gaps import by_own_action
from ce_envs.metrics.phi import ListedPhi, Phi, PhiLike, as_phis
from ce_envs.solvers.polytope import DecimalRow, Polytope, without_dominated
from ce_envs.solvers.precision import (
    Numbers,
    as_typed,
    is_ill_scaled,
    scaled,
    use_digits,
    with_ties_restored,
)

MAX_COEFFICIENTS = 20_000_000


class Incentives:
    """The constraints that make a distribution a Phi-equilibrium. Building them sets this thread's digits."""

    payoffs: Floats
    """The game's payoffs, in which differences that are only rounding have become ties."""
    profiles: Ints
    """The flat indices of the profiles that survive iterated dominance: the entries of the polytope's x."""
    polytope: Polytope

    def __init__(self, game: Game, phi: PhiLike | Sequence[PhiLike], limit: int = MAX_COEFFICIENTS) -> None:
        self._sets = as_phis(phi, game.num_actions)
        size = math.prod(game.num_actions)
        if (coefficients := size * sum(each.gains_per_profile for each in self._sets)) > limit:
            raise GameError(
                f"the game is too large for this solver: it needs {coefficients:,} coefficients, "
                f"and the limit is {limit:,}"
            )
        self.payoffs = np.array([with_ties_restored(table) for table in game.payoffs])
        self._swaps = cache(lambda seat: _swaps(self._sets[seat]))
        self._indices = np.arange(size, dtype=np.int32).reshape(game.num_actions)
        blocks, deviations, flags = zip(*map(self._player_rows, range(game.num_players)), strict=True)
        matrix, rows, self.profiles = without_dominated(sparse.vstack(blocks, format="csr"))
        self._deviations, digits = np.concatenate(deviations)[rows], needed_digits(self.payoffs)
        self.polytope = Polytope(matrix, cache(self._decimal_row), digits, any(flags))

    @cached_property
    def decimal_payoffs(self) -> Numbers:
        """`payoffs` as decimals."""
        return np.array([as_typed(table) for table in self.payoffs])

    def restricted(self, tables: Numbers) -> Numbers:
        """A table over profiles for each player, as rows with an entry for each of `profiles`."""
        return tables.reshape(len(tables), -1)[:, self.profiles]

    def joint(self, x: Numbers) -> Floats:
        """A point of the polytope as a distribution with one axis per player."""
        joint = np.zeros(self._indices.shape)
        joint.flat[self.profiles] = x.astype(np.float64)
        return joint

    def _player_rows(self, seat: int) -> tuple[sparse.csr_array, Ints, bool]:
        """The player's rows, the seat and generator behind each, and whether they are ill-scaled."""
        payoffs = by_own_action(self.payoffs[seat], seat)
        if np.abs(payoffs).max() > 1e307:
            payoffs = payoffs / 4  # Exact, and keeps differences finite.
        changed, gains = self._sets[seat].gains(payoffs)
        gains = gains.reshape(len(gains), -1)
        flag = is_ill_scaled(gains)
        most, least = gains.max(axis=1), gains.min(axis=1)
        generators = np.flatnonzero(most > 0)
        gains = gains[generators]
        scales = np.maximum(most, -least)[generators, None]
        if flag:  # No gain may vanish beside a huge one.
            gains = np.sign(gains) * np.maximum(np.abs(gains), 1e-300 * scales)
        gains /= scales
        columns = by_own_action(self._indices, seat)[changed[generators]].ravel()
        starts = np.arange(len(gains) + 1, dtype=np.int32) * gains.shape[1]
        rows = sparse.csr_array((gains.ravel(), columns, starts), shape=(len(gains), self._indices.size))
        return rows, np.column_stack([np.full(len(gains), seat), generators]), flag

    def _decimal_row(self, row: int) -> DecimalRow:
        seat, generator = self._deviations[row]
        payoffs, phi = by_own_action(self.decimal_payoffs[seat], seat), self._sets[seat]
        if isinstance(phi, ListedPhi):
            changed, deviation = np.arange(len(payoffs)), as_typed(phi.matrices[generator])
            gains = np.array([deviation[told] @ (payoffs - payoffs[told]) for told in changed])
        else:
            changed, played = (actions[generator] for actions in self._swaps(seat))
            gains = payoffs[played] - payoffs[changed]
        columns = self._columns[by_own_action(self._indices, seat)[changed]]
        is_entry = (columns >= 0) & (gains != 0)
        return columns[is_entry], scaled(gains[is_entry])

    @cached_property
    def _columns(self) -> Ints:
        """Each profile's entry of x, or -1 if it is dominated."""
        columns = np.full(self._indices.size, -1)
        columns[self.profiles] = np.arange(len(self.profiles))
        return columns


def _swaps(phi: Phi) -> tuple[Ints, Ints]:
    """For each generator of a named set, the actions that it changes and those that it plays instead."""
    changed, steps = phi.gains(np.arange(phi.num_actions, dtype=np.float64)[:, None])
    return changed, changed + steps[..., 0].astype(np.int64)


def needed_digits(payoffs: Floats) -> int:
    """How many digits an answer in decimals needs. This thread's decimals get three times as many."""
    digits = 30 + 3 * _orders_of_magnitude(payoffs)
    use_digits(3 * digits)
    return digits


def _orders_of_magnitude(payoffs: Floats) -> int:
    """How many powers of ten lie between the least and the greatest difference of two payoffs."""
    steps = np.diff(np.unique(payoffs / 4))
    steps = steps[steps > 0]
    return math.ceil(math.log10(steps.sum()) - math.log10(steps.min())) if len(steps) else 0
