"""Games whose payoffs change from round to round."""

import os
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.errors import GameError, InputError, check_integer
from ce_envs.games.checks import real_array
from ce_envs.games.compact.base import CompactGame
from ce_envs.games.game import Game
from ce_envs.games.limits import fits_table
from ce_envs.games.loading import GameLike, as_game

FOREVER = 2**62
"""More rounds than any match has."""


def phase_at(phases: Ints, round: int) -> tuple[int, int, float]:
    """The two games that a round lies between, and how far it is from the first. Kernels call this too."""
    round %= phases[-1, 0]
    index, last = 0, len(phases) - 1
    while index < last:
        middle = (index + last) // 2
        index, last = (middle + 1, last) if phases[middle, 0] <= round else (index, middle)
    begin = phases[index - 1, 0] if index else 0
    end, first, second = phases[index, 0], phases[index, 1], phases[index, 2]
    return first, second, (round - begin) / (end - begin) if first != second else 0.0


def _seen_alike(game: CompactGame, other: Any) -> bool:
    """Whether the entries of the players' observations mean the same in both games."""
    if game.neighbours is not None or other.neighbours is not None:
        return np.array_equal(game.neighbours, other.neighbours)  # type: ignore[arg-type]
    ours, theirs = vars(game.usage), vars(other.usage)
    return all(np.array_equal(ours[name], theirs[name]) for name in ("demands", "first_steps", "steps"))


class ChangingGame:
    """Games of one shape, played in phases that then start over.

    Attributes:
        games: The games that it is made of.
        phases: For each phase, the round at which it ends, and the indices of the games that it moves
            from and to, in a straight line.
        is_compact: Whether it can be played without tables.
    """

    def __init__(self, games: Sequence[GameLike], phases: Sequence[tuple[int, int, int]]) -> None:
        self.games = tuple(map(as_game, games))
        shapes = {game.num_actions for game in self.games}
        if len(shapes) != 1:
            raise GameError(f"a changing game needs games of one shape, got {sorted(shapes)}")
        self.phases: Ints = np.array(phases, np.int64)
        first = self.games[0]
        self.name = " / ".join(dict.fromkeys(game.name for game in self.games if game.name))
        self.num_players, self.num_actions = first.num_players, first.num_actions
        self.players, self.actions = first.players, first.actions
        scales = {game.default_scale for game in self.games}
        self.default_scale = "observed" if "observed" in scales else "range"
        self.is_compact = all(
            isinstance(game, CompactGame) and _seen_alike(game, first) for game in self.games
        )
        if not (self.is_compact or fits_table(self.num_actions)):
            raise GameError(
                "games without tables can follow each other only if they have the same routes or neighbours"
            )
        ranges = np.array([game.payoff_ranges for game in self.games])
        self.payoff_ranges: Floats = np.stack(
            [ranges[..., 0].min(axis=0), ranges[..., 1].max(axis=0)], axis=1
        )

    def at(self, round: int) -> Game:
        """The game of one round, counted from 0."""
        first, second, progress = phase_at(self.phases, check_integer("round", round, 0, FOREVER - 1))
        if self.is_compact and not progress:
            return self.games[first]
        payoffs = (1 - progress) * self.games[first].payoffs + progress * self.games[second].payoffs
        names: dict[str, Any] = {"name": self.name, "players": self.players, "actions": self.actions}
        return Game(payoffs, default_scale=self.default_scale, **names)


class Schedule(ChangingGame):
    """Plays `games` in turn and then starts over, each for `rounds` rounds: one number, or one per game."""

    def __init__(self, games: Sequence[GameLike], rounds: int | Sequence[int]) -> None:
        games = list(games)
        lengths = list(rounds) if isinstance(rounds, Sequence | np.ndarray) else [rounds] * len(games)
        if len(lengths) != len(games):
            raise GameError(f"rounds must be one number or {len(games)}, got {len(lengths)}")
        ends = accumulate(check_integer("rounds", length, 1) for length in lengths)
        super().__init__(games, [(min(end, FOREVER), index, index) for index, end in enumerate(ends)])


class Drift(ChangingGame):
    """Moves in a straight line from `start` to `end`, which it reaches after `rounds` rounds and keeps."""

    def __init__(self, start: GameLike, end: GameLike, rounds: int) -> None:
        super().__init__([start, end], [(check_integer("rounds", rounds, 1, FOREVER), 0, 1), (FOREVER, 1, 1)])


Playable: TypeAlias = Game | ChangingGame
PlayableLike: TypeAlias = GameLike | ChangingGame


def compact_form(game: Playable) -> Any:
    """The `CompactGame` that says what the players of this game see; or `None` if it takes tables."""
    if isinstance(game, ChangingGame):
        return game.games[0] if game.is_compact else None
    return game if isinstance(game, CompactGame) else None


def as_playable(game: PlayableLike) -> Playable:
    """A game or a changing game, from whatever names one."""
    if hasattr(game, "draw"):
        raise InputError("this takes one game, and RandomGames is for environments: pass games.draw(seed)")
    return game if isinstance(game, Game | ChangingGame) else as_game(game)


def as_played(game: Playable, normalised: bool, orders: Mapping[int, Sequence[int]]) -> Playable:
    """The game with its payoffs mapped to [0, 1] if `normalised`, and some seats' actions in other orders."""
    if isinstance(game, ChangingGame):
        tables = _normalised_together(game) if normalised else game.games
        shuffled: list[Any] = [as_played(table, False, orders) for table in tables]
        return ChangingGame(shuffled, game.phases.tolist())
    game = game.normalized() if normalised else game
    for seat, order in orders.items():
        game = game.permuted(seat, order)
    return game


def _normalised_together(game: ChangingGame) -> list[Game]:
    """Its tables, on one scale for each player. That is the scale of the tables set side by side."""
    joined = Game(np.concatenate([table.payoffs for table in game.games], axis=1)).normalized()
    pieces = np.split(joined.payoffs, len(game.games), axis=1)
    return [table._with_payoffs(payoffs) for table, payoffs in zip(game.games, pieces, strict=True)]


def as_playables(games: Any, count: int | None) -> list[Playable]:
    """One game as a list of one, and several as they are. `count` is how many are expected, if known."""
    if not isinstance(games, list | tuple | np.ndarray):
        return [as_playable(games)]
    if any(isinstance(each, Game | ChangingGame | str | os.PathLike) for each in games):
        return list(map(as_playable, games))
    shape = real_array("payoffs", games).shape
    one, several = shape[:1] == (len(shape) - 1,), shape[1:2] == (len(shape) - 2,)
    list_of_arrays = isinstance(games, list) and isinstance(games[0] if games else None, np.ndarray)
    if one and several and list_of_arrays and count in (None, len(games)):
        raise InputError(
            f"this could be {len(games)} games or one game's {len(games)} players: wrap each game in Game"
        )
    return list(map(as_playable, games)) if several and not one else [as_playable(games)]
