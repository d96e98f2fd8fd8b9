"""`Payoffs` for games that are tables, also for those that change from round to round."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ce_envs.arrays import Floats, Ints, check_memory
from ce_envs.compiled import Program, call, floats, inner, ints, part, set_products, size, view
from ce_envs.compiled.columns import copy
from ce_envs.engine.observations import Observe
from ce_envs.engine.payoffs import Payoffs
from ce_envs.engine.state import Arrays, Stage, Unrolled, action_count, round_of
from ce_envs.errors import GameError, InputError
from ce_envs.games import Game
from ce_envs.games.changing import ChangingGame, Playable, phase_at


class _OnTables(Stage):
    """`tables[game, player, profile]` has one game for all lanes, or one for each."""

    games = size()
    players = size()
    profiles = size()
    tables = floats("games", "players", "profiles")


class _LookUp(_OnTables):
    strides = ints("players")

    def run(self) -> None:
        outcome, strides = self.outcome, self.strides
        for b in range(outcome.lanes):
            game, profile = b if self.games > 1 else 0, 0
            for seat in range(self.players):
                profile += outcome.actions[b, seat] * strides[seat]
            for seat in range(self.players):
                n, stride = self.parameters.action_counts[seat], strides[seat]
                first = (
                    (game * self.players + seat) * self.profiles + profile - outcome.actions[b, seat] * stride
                )
                vector = view(self.tables, first, (n, stride))
                for k in range(n):
                    outcome.payoffs[b, seat, k] = vector[k, 0]


class _Arrange(_OnTables):
    """Fills `excess[player, entry, lane]` in the order in which `_Expect` reads it.

    In a single lane that sums whole payoff vectors, so the own action changes fastest. With more lanes it
    sums for one action at a time, so the others' profile does.
    """

    lanes = size(constant_up_to=1)
    excess = floats("players", "profiles", "lanes")

    def run(self) -> None:
        lanes, earlier = self.lanes, 1
        for seat in range(self.players):
            n = self.parameters.action_counts[seat]
            later = self.profiles // (earlier * n)
            excess = view(self.excess, seat * self.profiles * lanes, (self.profiles, lanes))
            profile_step, action_step = (n, 1) if lanes == 1 else (1, earlier * later)
            for b in range(lanes):
                first = ((b if self.games > 1 else 0) * self.players + seat) * self.profiles
                table, origin = view(self.tables, first, (earlier, n, later)), self.parameters.origin[seat, b]
                for before in range(earlier):
                    for after in range(later):
                        first_entry = (before * later + after) * profile_step
                        for k in range(n):
                            excess[first_entry + k * action_step, b] = table[before, k, after] - origin
            earlier *= n


@inner
def others_play(stage: Unrolled, seat: int, out: Floats) -> int:
    """Fill `out[profile, lane]` with the product of the other seats' strategies, and return its length."""
    state, lanes, rows = stage.state, stage.lanes, 0
    for other in range(stage.seats - 1, -1, -1):
        n = action_count(stage, other)
        strategy = view(state.strategies, other * state.most_actions * lanes, (n, lanes))
        if other == seat:
            continue
        if rows == 0:
            copy(strategy, out)
            rows = n
            continue
        so_far = view(out, 0, (rows, lanes))
        for k in range(n - 1, -1, -1):
            block = view(out, k * rows * lanes, (rows, lanes))
            for row in range(rows):
                for b in range(lanes):
                    block[row, b] = strategy[k, b] * so_far[row, b]
        rows *= n
    if rows == 0:  # The one profile of nobody.
        for b in range(lanes):
            out[0, b] = 1.0
    return max(rows, 1)


class _Expect(Unrolled):
    profiles = size()
    most_rows = size()
    excess = floats("seats", "profiles", "lanes")
    chances = floats("most_rows", "lanes")

    def run(self) -> None:
        lanes, outcome = self.lanes, self.outcome
        for seat in range(self.seats):
            n, rows = action_count(self, seat), others_play(self, seat, self.chances)
            vector = view(outcome.excess, seat * outcome.most_actions * lanes, (n, lanes))
            chances, first = view(self.chances, 0, (rows, lanes)), seat * self.profiles * lanes
            if lanes == 1:
                set_products(vector, chances, view(self.excess, first, (rows, n)))
                continue
            for k in range(n):
                column = view(self.excess, first + k * rows * lanes, (rows, lanes))
                set_products(view(vector, k * lanes, (1, lanes)), chances, column)


class _Change(_OnTables):
    """Blends each lane's table for the coming round, unless it is still the right one."""

    sources = size()
    phase_count = size()
    source_tables = floats("sources", "players", "profiles")
    phases = ints("phase_count", 3)
    blends = floats("games", 3)
    afterwards = part(Program)

    def run(self) -> None:
        entries, blends, changed = self.players * self.profiles, self.blends, False
        for b in range(self.games):
            first, second, progress = phase_at(self.phases, round_of(self.state, b))
            if (blends[b, 0], blends[b, 1], blends[b, 2]) == (first, second, progress):
                continue
            blends[b, 0], blends[b, 1], blends[b, 2], changed = first, second, progress, True
            start = view(self.source_tables, first * entries, (entries,))
            end = view(self.source_tables, second * entries, (entries,))
            table = view(self.tables, b * entries, (entries,))
            for k in range(entries):
                table[k] = (1 - progress) * start[k] + progress * end[k]
        if changed:
            call(self.afterwards)


def _stacked(games: Sequence[Game]) -> tuple[Floats, Floats]:
    """The tables as [game, player, profile], and their ranges."""
    tables = games[0].payoffs[None] if len(games) == 1 else np.array([game.payoffs for game in games])
    tables = tables.reshape(len(games), games[0].num_players, -1)
    ranges = np.array([tables.min(axis=2), tables.max(axis=2)]).transpose(1, 2, 0)
    if abs(ranges).max() > 1e290:
        raise GameError("payoffs beyond 1e290 would overflow when summed: rescale the game")
    return tables, ranges


def check_can_share_batch(games: Sequence[Playable]) -> None:
    """Raise if these tables cannot be played side by side in one engine."""
    if len(games) > 1 and any(isinstance(game, ChangingGame) for game in games):
        raise InputError("a changing game cannot share a batch with other games, unless there is pad_to")


class TablePayoffs(Payoffs):
    """One game for all lanes, or one for each."""

    has_joint = True

    def __init__(self, games: Sequence[Playable], arrays: Arrays, strategies: bool) -> None:
        """With `strategies`, `against_strategies` will be asked for."""
        self._arrays = arrays
        self._changing = games[0] if isinstance(games[0], ChangingGame) else None
        check_can_share_batch(games)
        lanes, counts = arrays.parameters.lanes, arrays.parameters.action_counts
        players, profiles, count = len(counts), int(counts.prod()), lanes if self._changing else len(games)
        check_memory("these copies of the game", players * profiles * (count + lanes * strategies))
        self._tables = np.empty((count, players, profiles))
        self._shared = {"games": count, "players": players, "profiles": profiles, "tables": self._tables}
        self._arrange = _Arrange(arrays, lanes=lanes, **self._shared) if strategies else None
        self._ranges = np.empty((count, players, 2))
        self._from_zero = np.empty(count, bool)
        if self._changing is None:
            self._copy_in(games, np.arange(count))
        else:
            self._sources, self._ranges[:] = _stacked(self._changing.games)[0], self._changing.payoff_ranges
            self._from_zero[:] = self._changing.default_scale == "observed"

    def _copy_in(self, games: Sequence[Any], places: Ints) -> None:
        tables, ranges = _stacked(games)
        self._tables[places], self._ranges[places] = tables, ranges
        self._from_zero[places] = [game.default_scale == "observed" for game in games]

    def load(self, games: Sequence[Playable], lanes: Ints) -> bool:
        """This works if each lane has a fixed table of its own."""
        own_tables = len(self._tables) == self._arrays.parameters.lanes and self._changing is None
        if not own_tables or not all(isinstance(game, Game) for game in games):
            return False
        self._copy_in(games, lanes)
        return True

    def ranges(self) -> Floats:
        """A changing game's ranges span all of its tables."""
        return self._ranges

    def origins(self) -> Floats:
        """Each player's least payoff, or 0 if that may be far off."""
        return np.where(self._from_zero[:, None], 0.0, self._ranges[..., 0])

    def settle(self) -> None:
        """Lay the tables out for `against_strategies`."""
        if self._arrange is not None and self._changing is None:
            self._arrange.execute()

    def against_actions(self) -> list[Program]:
        """Looks each payoff vector up."""
        counts = self._arrays.parameters.action_counts
        return [_LookUp(self._arrays, strides=counts.prod() // counts.cumprod(), **self._shared)]

    def against_strategies(self) -> list[Program]:
        """Averages each player's payoff vectors over the others' profiles."""
        assert self._arrange is not None
        excess = self._arrange.excess
        most_rows = excess.shape[1] // self._arrays.parameters.action_counts.min()
        return [_Expect(self._arrays, excess=excess, profiles=excess.shape[1], most_rows=most_rows)]

    def observe(self, viewers: dict[str, Any]) -> list[Program]:
        """Players see each other's moves."""
        return [Observe(self._arrays, **viewers)]

    def before_round(self) -> list[Program]:
        """For a changing game, the stage that blends its tables."""
        if self._changing is None:
            return []
        phases = self._changing.phases
        change = _Change(
            self._arrays,
            sources=len(self._sources),
            source_tables=self._sources,
            phase_count=len(phases),
            phases=phases,
            blends=np.full((len(self._tables), 3), np.nan),
            afterwards=self._arrange or Program(),
            **self._shared,
        )
        return [change]
