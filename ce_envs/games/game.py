"""`Game`: an immutable table of payoffs, with names."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ce_envs.arrays import Floats, as_distribution
from ce_envs.errors import GameError, InputError, check_integer
from ce_envs.games.checks import (
    checked_action_names,
    checked_labels,
    checked_order,
    checked_payoffs,
    checked_text,
)
from ce_envs.games.display import Layout, html_table, payoff_layout, rich_table
from ce_envs.games.formats import write_file
from ce_envs.games.limits import shape_text
from ce_envs.games.parts import Parts

if TYPE_CHECKING:
    from rich.table import Table

Labels: TypeAlias = Sequence[str | float]

_HALF_OF_GREATEST = np.finfo(np.float64).max / 2


class Game:
    """A finite game in normal form.

    `payoffs[i][a_1, ..., a_m]` is player i's payoff, higher is better, and every player's table is indexed
    in seat order. Two games are equal if their payoffs, players and actions are; `name` is only a title.
    `default_scale` is what learners measure payoffs against unless they are told otherwise: the player's
    whole `"range"`, or the spread that they have `"observed"`.
    """

    payoffs: Floats
    name: str
    default_scale: str = "range"

    def __init__(
        self,
        payoffs: ArrayLike,
        *,
        name: str = "",
        players: Labels | None = None,
        actions: Sequence[Labels] | None = None,
        default_scale: str = "range",
    ) -> None:
        self._keep(payoffs=checked_payoffs(payoffs))
        self._keep_names(name, players, actions)
        if default_scale != self.default_scale:
            if default_scale != "observed":
                raise GameError(f"default_scale must be 'range' or 'observed', got {default_scale!r}")
            self._keep(default_scale=default_scale)

    @property
    def num_players(self) -> int:
        """The number of players."""
        return len(self.num_actions)

    @property
    def num_actions(self) -> tuple[int, ...]:
        """Each player's number of actions."""
        return self.payoffs.shape[1:]

    @cached_property
    def players(self) -> tuple[str, ...]:
        """The players' names: `player_0`, `player_1`, ... unless given."""
        return _numbered("player_", self.num_players)

    @cached_property
    def actions(self) -> tuple[tuple[str, ...], ...]:
        """Each player's action names: `"0"`, `"1"`, ... unless given."""
        return tuple([_numbered("", count) for count in self.num_actions])

    @cached_property
    def payoff_ranges(self) -> Floats:
        """Each player's least and greatest payoff, shape (players, 2)."""
        rows = self.payoffs.reshape(self.num_players, -1)
        return frozen_copy(np.array([np.minimum.reduce(rows, 1), np.maximum.reduce(rows, 1)]).T)

    def to_table(self) -> "Game":
        """The game as a table of payoffs, which this one is already."""
        return self

    def normalized(self) -> "Game":
        """The game with each player's payoffs mapped to [0, 1]; a constant player's become 0."""
        rows, ranges = unit_rows(self.payoffs.reshape(self.num_players, -1))
        return self._with_payoffs(rows.reshape(self.payoffs.shape), payoff_ranges=ranges)

    def permuted(self, player: int, order: ArrayLike) -> "Game":
        """The game in which that player's action k is what was action `order[k]`."""
        old, actions = self._reordered(player, order)
        table = self._with_payoffs(self.payoffs.take(old, axis=player + 1), actions=actions)
        if "payoff_ranges" in vars(self):
            vars(table)["payoff_ranges"] = self.payoff_ranges
        return table

    def renamed(self, name: str) -> Self:
        """The same game under another title."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), name=checked_text("the name", name))
        return twin

    def payoff_vectors(self, strategies: Sequence[ArrayLike]) -> list[Floats]:
        """For each player, what each of its actions earns against the others' mixed strategies."""
        if len(strategies) != self.num_players:
            raise InputError(f"expected {self.num_players} strategies, found {len(strategies)}")
        mixes = [
            as_distribution(f"the strategy of player {seat}", strategies[seat], (count,))
            for seat, count in enumerate(self.num_actions)
        ]
        vectors = []
        for seat, table in enumerate(self.payoffs):
            vector = np.moveaxis(table, seat, 0)
            for mix in reversed(mixes[:seat] + mixes[seat + 1 :]):
                vector = vector @ mix
            vectors.append(np.array(vector))
        return vectors

    def save(self, path: str | os.PathLike[str], *, outcomes: bool = False) -> None:
        """Write a `.csv`, `.nfg`, `.gam`, `.json`, `.npz` or `.npy` file, atomically and to the last bit.

        `outcomes` chooses the outcome form of `.nfg`, which Gambit shows with action names but OpenSpiel
        cannot read. A failed write raises an `OSError` that names the path.
        """
        write_file(path, self._parts(), outcomes=outcomes)

    def __rich__(self) -> "Table":
        """The table that `rich.print(game)` shows; a large game is cut short."""
        return rich_table(self._layout(columns=6))

    def _repr_html_(self) -> str:
        return html_table(self._layout(columns=16))

    def __repr__(self) -> str:
        title = f" {self.name!r}" if self.name else ""
        return f"<{type(self).__name__}{title}: {shape_text(self.num_actions)} actions>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Game):
            return NotImplemented
        same_payoffs = self.num_actions == other.num_actions and np.array_equal(self.payoffs, other.payoffs)
        return same_payoffs and (self.players, self.actions) == (other.players, other.actions)

    def __hash__(self) -> int:
        return hash((self.num_actions, (self.payoffs + 0.0).tobytes()))  # Adding 0.0 turns -0.0 into 0.0.

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a game is immutable: make a new one to change {name!r}")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a game is immutable: {name!r} cannot be deleted")

    def __setstate__(self, state: dict[str, object]) -> None:
        self._keep(**state)  # Arrays come back from pickle and deepcopy writable.

    def _keep(self, **attributes: object) -> None:
        for name, value in attributes.items():
            vars(self)[name] = frozen_copy(value) if isinstance(value, np.ndarray) else value

    def _parts(self) -> Parts:
        return Parts(self.payoffs, self.name, self.players, self.actions, self.default_scale)

    def _layout(self, columns: int) -> Layout:
        return payoff_layout(self._parts(), columns)

    def _keep_names(self, name: str, players: Labels | None, actions: Sequence[Labels] | None) -> None:
        self._keep(name=checked_text("the name", name))
        if players is not None:
            self._keep(players=checked_labels("player names", players, self.num_players))
        if actions is not None:
            self._keep(actions=checked_action_names(actions, self.num_actions))

    def _with_payoffs(self, payoffs: Floats, **known: object) -> "Game":
        """A table with this game's names. It is derived from this game, and so needs no checks."""
        own = vars(self)
        table = unchecked_game({key: own[key] for key in ("name", "players", "actions") if key in own})
        if self.default_scale != table.default_scale:
            known["default_scale"] = self.default_scale
        table._keep(payoffs=payoffs, **known)
        return table

    def _reordered(self, player: int, order: ArrayLike) -> tuple[list[int], tuple[tuple[str, ...], ...]]:
        """The checked order, and every player's action names under it."""
        actions = self.actions
        names = actions[check_integer("player", player, 0, len(actions) - 1)]
        old = checked_order(order, len(names))
        return old, (*actions[:player], tuple([names[k] for k in old]), *actions[player + 1 :])


def unchecked_game(attributes: Mapping[str, object], **changes: object) -> Game:
    """A table with these attributes, which are known to be valid, and whose arrays are frozen."""
    game = object.__new__(Game)
    vars(game).update(attributes, **changes)
    return game


def unit_rows(rows: Floats) -> tuple[Floats, Floats]:
    """Each row mapped to [0, 1], or to 0 if it is constant; and the range of each, afterwards."""
    least, greatest = rows.min(axis=-1, keepdims=True), rows.max(axis=-1, keepdims=True)
    # Halving is exact, and keeps the width finite.
    scale = np.where(greatest / 2 - least / 2 < _HALF_OF_GREATEST, 1.0, 0.5)
    low, varies = scale * least, least < greatest
    spans = np.where(varies, scale * greatest - low, np.inf)
    return (scale * rows - low) / spans, varies * [0.0, 1.0]


@lru_cache(maxsize=64)
def _numbered(prefix: str, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(count))


def frozen_copy(array: NDArray[Any]) -> NDArray[Any]:
    """A copy that nobody can change."""
    # An array over bytes cannot be made writable again, as one with a cleared flag can.
    return np.frombuffer(array.tobytes(), dtype=array.dtype).reshape(array.shape)
