"""`CompactGame`: what all games without tables share."""

import hashlib
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ce_envs.arrays import Floats, Ints
from ce_envs.errors import GameError
from ce_envs.games.compact.counts import profiles_of
from ce_envs.games.compact.usage import Usage
from ce_envs.games.display import Layout, player_layout
from ce_envs.games.formats import write_document
from ce_envs.games.game import Game, Labels, frozen_copy
from ce_envs.games.limits import check_crowd, check_table, crowd_text, fits_table

if TYPE_CHECKING:
    from ce_envs.compiled import Program

_LARGEST_PAYOFF = 1e290
_BATCH_NUMBERS = 1 << 18
_CACHES = ("payoffs", "payoff_ranges", "digest", "_idle_programs", "_action_counts")


class CompactGame(Game, ABC):
    """A game that keeps the rule behind its payoffs, and not their table.

    Its size grows gently with the players, and so does the time for its exact `payoff_vectors`. Whatever
    reads `payoffs` gets the table if that fits, and a `GameError` if not. Two such games are equal if they
    are of one kind, with the same data and the same names of players and actions.
    """

    kind: ClassVar[str]
    """Its name in files, and that of its module in `kernels/`."""
    default_scale = "observed"
    neighbours: Ints | None = None
    """[seat, place]: the players whose actions a seat sees, padded with -1. If `None`, it sees loads."""
    _num_actions: tuple[int, ...]

    def __init__(
        self,
        num_actions: Sequence[int],
        name: str = "",
        players: Labels | None = None,
        actions: Sequence[Labels] | None = None,
    ) -> None:
        """A kind keeps its own data first, and then calls this."""
        check_crowd(len(num_actions), max(num_actions, default=1))
        self._keep(_num_actions=tuple(num_actions))
        self._keep_names(name, players, actions)
        with np.errstate(all="ignore"):
            if not (abs(self._bounds()) <= _LARGEST_PAYOFF).all():
                raise GameError(f"payoffs must be finite, and at most {_LARGEST_PAYOFF:g} in size")

    @abstractmethod
    def _bounds(self) -> Floats:
        """[player, (least, greatest)]: no payoff lies outside."""

    @abstractmethod
    def _data(self) -> tuple[NDArray[Any], ...]:
        """Arrays that, with the kind and the numbers of actions, fix every payoff."""

    @abstractmethod
    def _arguments(self) -> dict[str, Any]:
        """What a file holds beside the names: the arguments with which the kind's class makes this game."""

    @property
    def num_actions(self) -> tuple[int, ...]:
        """Each player's number of actions."""
        return self._num_actions

    @property
    def is_anonymous(self) -> bool:
        """Whether the game's form makes all players alike, so that only the counts of actions matter."""
        return False

    @property
    def fits_table(self) -> bool:
        """Whether `to_table` and `payoffs` are within the limits of a table."""
        return fits_table(self.num_actions)

    @cached_property
    def payoff_ranges(self) -> Floats:
        """Each player's least and greatest payoff, or bounds on them; shape (players, 2)."""
        return frozen_copy(self._bounds() + 0.0)

    @cached_property
    def usage(self) -> Usage:
        """What `loads` adds up. Unless a kind has resources, that is how many players take each action."""
        shared_names = self.actions[0] if len(set(self.actions)) == 1 else None
        return Usage.of_counts(self.num_actions, shared_names)

    @cached_property
    def digest(self) -> str:
        """A hash of all that decides the payoffs. It is the same in every process and release."""
        digest = hashlib.sha256(self.kind.encode())
        for array in (np.array(self.num_actions), *self._data()):
            digest.update(f"{array.shape}".encode())
            digest.update((array + 0.0).astype("<f8").tobytes())
        return digest.hexdigest()

    def against_actions(self, actions: Ints, payoffs: Floats, lanes: ArrayLike | None = None) -> "Program":
        """A program that fills `payoffs[lane, seat, action]` from `actions[lane, seat]`.

        It works on the listed `lanes`, by default all, and leaves the entries of padded actions alone.
        """
        program: Program = self._kernels().AgainstActions(self, actions, payoffs, lanes)
        return program

    def against_strategies(
        self, strategies: Floats, payoffs: Floats, lanes: ArrayLike | None = None
    ) -> "Program":
        """As `against_actions`, from `strategies[seat, action, lane]`."""
        program: Program = self._kernels().AgainstStrategies(self, strategies, payoffs, lanes)
        return program

    def payoff_vectors(self, strategies: Sequence[ArrayLike]) -> list[Floats]:
        """For each player, what each of its actions earns against the others' mixed strategies."""
        mixes = self._checked(strategies)
        try:  # A program is in one thread's hands at a time.
            program = self._idle_programs.pop()
        except IndexError:
            program = self.against_strategies(np.zeros((*mixes.shape, 1)), np.zeros((1, *mixes.shape)))
        program.strategies[:, :, 0] = mixes
        program.execute()
        vectors = program.payoffs[0] + 0.0
        self._idle_programs.append(program)
        if min(self.num_actions) == mixes.shape[1]:
            return list(vectors)
        return [vector[:count] for vector, count in zip(vectors, self.num_actions, strict=True)]

    def loads(self, strategies: Sequence[ArrayLike]) -> Floats:
        """The expected load on each resource, or else the expected number of players on each action."""
        mixes, loads = self._checked(strategies), np.zeros((1, len(self.usage.names)))
        self.usage.of_strategies(mixes[:, :, None], loads).execute()
        return loads.ravel()

    def _checked(self, strategies: Sequence[ArrayLike]) -> Floats:
        from ce_envs.games.kernels.strategies import checked_strategies

        return checked_strategies(strategies, self._action_counts)

    @cached_property
    def _action_counts(self) -> Ints:
        return np.array(self.num_actions)

    @property
    def _batch_size(self) -> int:
        return max(1, _BATCH_NUMBERS // (self.num_players * max(self.num_actions)))

    def _payoffs_against(self, profiles: Ints) -> Floats:
        """[profile, seat, action], for at most `_batch_size` profiles."""
        payoffs = np.zeros((len(profiles), self.num_players, max(self.num_actions)))
        self.against_actions(np.ascontiguousarray(profiles), payoffs).execute()
        return payoffs

    def payoffs_against_counts(self, others: Ints) -> Floats:
        """[action, vector]: in an anonymous game, a player's payoffs for count vectors of the others."""
        payoffs = np.empty((self.num_actions[0], len(others)))
        for first in range(0, len(others), self._batch_size):
            counts = others[first : first + self._batch_size].copy()
            counts[:, 0] += 1  # The player itself, in seat 0.
            payoffs[:, first : first + len(counts)] = self._payoffs_against(profiles_of(counts))[:, 0].T
        return payoffs

    def to_table(self) -> Game:
        """The same game as a table, with its names and its `default_scale`."""
        check_table(self.num_actions)
        shape, size = self.num_actions, math.prod(self.num_actions)
        strides = size // np.cumprod(shape)
        table = np.empty((self.num_players, size))
        # The profiles in which a seat takes action 0 give all of its payoff vectors.
        for seat, count in enumerate(shape):
            for first in range(0, size // count, self._batch_size):
                others = np.arange(first, min(first + self._batch_size, size // count))
                places = others + others // strides[seat] * strides[seat] * (count - 1)
                vectors = self._payoffs_against(places[:, None] // strides % shape)[:, seat, :count]
                table[seat, places[:, None] + strides[seat] * np.arange(count)] = vectors + 0.0
        return self._with_payoffs(table.reshape(-1, *shape))

    @cached_property
    def payoffs(self) -> Floats:  # type: ignore[override]
        """The table, which is built when it is first asked for. A `GameError` says if it is too large."""
        return self.to_table().payoffs

    def normalized(self) -> "CompactGame":
        """The game with each player's `payoff_ranges` mapped to [0, 1]; a constant player's become 0."""
        return self._adjusted(True, {}, self.actions)

    def permuted(self, player: int, order: ArrayLike) -> "CompactGame":
        """The game in which that player's action k is what was action `order[k]`."""
        old, actions = self._reordered(player, order)
        return self._adjusted(False, {player: old}, actions)

    def save(self, path: str | os.PathLike[str], *, outcomes: bool = False) -> None:
        """Write a `.json` file, atomically and to the last bit. Other formats get the table, if it fits."""
        if Path(path).suffix.lower() == ".json" and not outcomes:
            write_document(path, self._document())
        elif self.fits_table:
            super().save(path, outcomes=outcomes)
        else:
            raise GameError(f"{path}: only a .json file can hold a game that is too large for a table")

    def _document(self) -> dict[str, Any]:
        names = {"name": self.name, "players": self.players, "actions": self.actions}
        return {"kind": self.kind, **names, **self._arguments()}

    def _adjusted(
        self, normalise: bool, orders: dict[int, list[int]], actions: Sequence[Labels]
    ) -> "CompactGame":
        from ce_envs.games.compact.adjusted import AdjustedGame

        return AdjustedGame(self, normalise, orders, name=self.name, players=self.players, actions=actions)

    def _kernels(self) -> Any:
        return import_module(f"ce_envs.games.kernels.{self.kind}")

    @cached_property
    def _idle_programs(self) -> list[Any]:
        return []

    def _layout(self, columns: int) -> Layout:
        summary = f"{self.kind}, {crowd_text(self.num_actions)}"
        return player_layout(self.name, summary, self.players, self.actions, self.payoff_ranges)

    def __repr__(self) -> str:
        title = f" {self.name!r}" if self.name else ""
        return f"<{type(self).__name__}{title}: {crowd_text(self.num_actions)}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CompactGame):
            return False if isinstance(other, Game) else NotImplemented
        return (self.digest, self.players, self.actions) == (other.digest, other.players, other.actions)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in _CACHES}
