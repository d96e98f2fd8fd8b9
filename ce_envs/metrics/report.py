"""`Report`: what a stretch of play came to."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.errors import InputError, SolverError, StateError, check_integer
from ce_envs.games import Game
from ce_envs.games.changing import Playable, compact_form
from ce_envs.games.limits import crowd_text, fits_table
from ce_envs.metrics.phi import PhiLike, phi_regrets
from ce_envs.metrics.summary import MOST_LISTED, columns_text, loads_text, mean_loads, statistics
from ce_envs.metrics.sums import REGRETS, Sums, square
from ce_envs.text import printable

QUICK_COEFFICIENTS = 1_000_000
"""The largest linear program that is solved without being asked for: that of a 79x79 game."""


class Curves(NamedTuple):
    """Totals after each of some log-spaced `rounds`: regrets and returns by [point, player]."""

    rounds: Ints
    swap_regret: Floats
    internal_regret: Floats
    external_regret: Floats
    returns: Floats


class LoadCurves(NamedTuple):
    """The mean `loads[point, resource]` in the rounds since the point before, at the `rounds` of `Curves`."""

    rounds: Ints
    loads: Floats


class Trace(NamedTuple):
    """Every round of a match."""

    strategies: list[Floats]
    """For each player, [round, action]."""
    payoffs: list[Floats]
    """For each player, [round, action]: what each action would have earned."""
    actions: Ints
    """[round, player]."""
    rewards: Floats
    """[round, player]."""


class Recording(NamedTuple):
    """What `play` and `play_batch` note down besides the sums."""

    curve_rounds: Ints
    curve_points: Floats
    """[point, column, player, lane]. The columns are the three regrets, and `Sums.earned`."""
    lineup: Callable[[int], Any] | None
    """Gives a lane's live agents. Nothing is spent on those of a large batch until they are asked for."""
    windows: Mapping[int, Sums]
    trace: Trace | None
    curve_played: Floats
    """[point, player, action, lane]: `Sums.played` at each point."""


class Snapshot(NamedTuple):
    """Some lanes as they stood at one time. Their reports share it."""

    sums: Sums
    maxima: Floats | None = None
    """[measure, player, lane]: swap, internal and external regret, if they are known already."""
    recording: Recording | None = None
    origins: Floats | None = None
    """[player, lane]: what `Sums.earned` is measured from. By default, each player's least payoff."""

    def only(self, lane: int) -> "Snapshot":
        """Just that lane, and without its live agents."""
        own, recording = slice(lane, lane + 1), self.recording
        if recording is not None:
            points, played = recording.curve_points[..., own], recording.curve_played[..., own]
            recording = recording._replace(curve_points=points, curve_played=played, lineup=None)
        maxima, origins = (None if each is None else each[..., own] for each in (self.maxima, self.origins))
        return Snapshot(self.sums.lanes(own), maxima, recording, origins)


class Report:
    """Regrets and returns, as totals in the game's units and in seat order, and the average joint play.

    Attributes:
        game: The game that was played.
        basis: `"actions"` for realised regret and the empirical distribution of play; `"strategies"`
            for expected regret and the average product distribution.
    """

    def __init__(
        self, game: Playable, basis: Literal["actions", "strategies"], snapshot: Snapshot, lane: int = 0
    ) -> None:
        self.game, self.basis, self._snapshot, self._lane = game, basis, snapshot, lane

    @cached_property
    def _sums(self) -> Sums:
        return self._snapshot.sums.lanes(self._lane)

    @property
    def _recording(self) -> Recording | None:
        return self._snapshot.recording

    @property
    def _origins(self) -> Floats:
        origins = self._snapshot.origins
        return self.game.payoff_ranges[:, 0] if origins is None else origins[:, self._lane]

    def _regret(self, measure: int) -> Floats:
        if self._snapshot.maxima is not None:
            return self._snapshot.maxima[measure, :, self._lane].copy()
        from ce_envs.metrics.maxima import regret_maxima  # Loads Numba.

        return np.array([regret_maxima(table)[measure] for table in self.regret_tables])

    @cached_property
    def agents(self) -> Any:
        """From `play` and `play_batch`, the live agents. A pickle or a copy of the report leaves them out."""
        lineup = self._recording and self._recording.lineup
        return lineup(self._lane) if lineup else ()

    @property
    def trace(self) -> Trace | None:
        """From `play(..., trace=True)`, every round."""
        return None if self._recording is None else self._recording.trace

    @property
    def rounds(self) -> int:
        """How many rounds were played."""
        return int(self._sums.rounds[0])

    @property
    def returns(self) -> Floats:
        """What each player earned; with reward noise, what it earned on average."""
        return self._sums.earned + self.rounds * self._origins

    @property
    def welfare(self) -> float:
        """The sum of all players' returns, per round."""
        return float(self.returns.sum()) / max(self.rounds, 1)

    @property
    def swap_regret(self) -> Floats:
        """The gain from the best way to replace every action by another."""
        return self._regret(0)

    @property
    def internal_regret(self) -> Floats:
        """The gain from the best way to replace one action by another; at least 0."""
        return self._regret(1)

    @property
    def external_regret(self) -> Floats:
        """The gain from the best fixed action. It can be negative."""
        return self._regret(2)

    @property
    def regret_tables(self) -> list[Floats]:
        """For each player, G[j, k]: the gain from having played k in place of j."""
        tables = (square(self._sums.advantages, i, n) for i, n in enumerate(self.game.num_actions))
        return [table - table.diagonal()[:, None] for table in tables]

    def phi_regret(self, phi: PhiLike | Sequence[PhiLike]) -> Floats:
        """The gain from the best map in `phi`: one set for all players, or a list with one for each."""
        return phi_regrets(self.regret_tables, phi)

    @property
    def has_joint(self) -> bool:
        """Whether `joint` was kept. In a game without a table it is only if the profiles are few."""
        return len(self._sums.joint) > 0

    def _require_joint(self, name: str) -> None:
        if not self.has_joint:
            counts = self.game.num_actions
            remedy = "play game.to_table() to get it" if fits_table(counts) else "no table of them would fit"
            raise StateError(
                f"{name} is undefined here: it needs the play of every action profile, and "
                f"{crowd_text(counts)} have too many ({remedy}). "
                "ce_gap, the regrets, mean_strategies and loads need no such table"
            )

    @property
    def joint(self) -> Floats:
        """The average distribution over action profiles; all zeros before the first round."""
        self._require_joint("joint")
        return self._sums.joint.reshape(self.game.num_actions) / max(self.rounds, 1)

    @property
    def mean_strategies(self) -> list[Floats]:
        """For each player, the share of its play that went to each action: the marginals of `joint`."""
        counts, played = self.game.num_actions, self._sums.played
        if len(played):
            return [row[:n] for row, n in zip(played / max(self.rounds, 1), counts, strict=True)]
        joint = self.joint
        return [np.moveaxis(joint, seat, 0).reshape(n, -1).sum(axis=1) for seat, n in enumerate(counts)]

    @property
    def resources(self) -> tuple[str, ...] | None:
        """In a game without a table, the names that go with `loads`: its roads, or else its actions."""
        return compact_form(self.game).usage.names if len(self._sums.played) else None

    @property
    def loads(self) -> Floats | None:
        """In a game without a table, the mean demand, or number of players, on each of `resources`."""
        played = self._sums.played
        return mean_loads(self.game, played[..., None] / max(self.rounds, 1))[0] if len(played) else None

    @property
    def load_curves(self) -> LoadCurves | None:
        """From `play` and `play_batch` on a game without a table, how the loads moved."""
        if self._recording is None or not len(self._sums.played):
            return None
        rounds, played = self._recording.curve_rounds, self._recording.curve_played[..., self._lane]
        means = np.diff(np.moveaxis(played, 0, 2), prepend=0) / np.diff(rounds, prepend=0).clip(1)
        return LoadCurves(rounds.copy(), mean_loads(self.game, means))

    @property
    def ce_gap(self) -> float:
        """The largest internal regret per round of any player."""
        return float(self.internal_regret.max()) / max(self.rounds, 1)

    @property
    def cce_gap(self) -> float:
        """The largest external regret per round of any player; at least 0."""
        return max(0.0, float(self.external_regret.max())) / max(self.rounds, 1)

    @cached_property
    def ce_distance(self) -> float:
        """Total variation from `joint` to the nearest correlated equilibrium; NaN before any round."""
        from ce_envs.solvers.equilibria import ce_distance  # Loads a solver.

        if not isinstance(self.game, Game):
            raise StateError("CE distance is undefined, because the payoffs change from round to round")
        self._require_joint("ce_distance")
        return ce_distance(self.game, self.joint) if self.rounds else math.nan

    def quick_ce_distance(self, seconds: float = 2.0) -> float | None:
        """`ce_distance` if it is known already, or the game is small and the solver needs under `seconds`.

        Otherwise, and where it is undefined or the solver fails, `None`: this never raises or takes long.
        """
        from ce_envs.solvers.equilibria import ce_distance  # Loads a solver.

        game = self.game
        if not isinstance(game, Game) or not self.rounds or not self.has_joint:
            return None
        small = math.prod(game.num_actions) * sum(game.num_actions) <= QUICK_COEFFICIENTS
        if small and "ce_distance" not in vars(self):
            with suppress(SolverError):
                self.ce_distance = ce_distance(game, self.joint, time_limit=seconds)
        return vars(self).get("ce_distance")

    @property
    def obedience(self) -> Floats | None:
        """Under a correlation device, the share of play that followed the recommendation."""
        return self._sums.obeyed / max(self.rounds, 1) if len(self._sums.obeyed) else None

    @property
    def signal_regret(self) -> Floats | None:
        """Under a correlation device, the gain from the best action for each recommendation."""
        if not len(self._sums.signal_advantages):
            return None
        tables = (square(self._sums.signal_advantages, i, n) for i, n in enumerate(self.game.num_actions))
        return np.array([table.max(axis=1).sum() for table in tables])

    @property
    def curves(self) -> Curves | None:
        """From `play` and `play_batch`, how the regrets and returns grew."""
        if self._recording is None:
            return None
        points = self._recording.curve_points[..., self._lane]
        return _curves(self._recording.curve_rounds, points, self._origins)

    def window(self, start: int, stop: int) -> "Report":
        """The report on rounds `start` up to `stop`, counted from 0, given `play(..., window=...)`."""
        check_integer("stop", stop, check_integer("start", start), self.rounds)
        windows = {} if self._recording is None else self._recording.windows
        whole, _, _, origins = self._snapshot.only(self._lane)
        kept = {0: whole.minus(whole), self.rounds: whole, **windows}
        for edge in (start, stop):
            if edge not in kept:
                raise InputError(f"no totals were kept at round {edge}: pass play a window that divides it")
        return Report(self.game, self.basis, Snapshot(kept[stop].minus(kept[start]), origins=origins))

    def last(self, rounds: int) -> "Report":
        """The report on the last `rounds` rounds."""
        return self.window(self.rounds - check_integer("rounds", rounds, 0, self.rounds), self.rounds)

    def _per_player(self) -> dict[str, Floats]:
        names = ("returns", *REGRETS, "signal_regret", "obedience")
        return {name: values for name in names if (values := getattr(self, name)) is not None}

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON. Its `joint` may be `None`, and so may `quick_ce_distance()`.

        A game without a table adds `mean_strategies`, `resources` and `loads`.
        """
        crowd: dict[str, Any] = {}
        if (loads := self.loads) is not None:
            strategies = [strategy.tolist() for strategy in self.mean_strategies]
            crowd = {
                "mean_strategies": strategies,
                "resources": list(self.resources or ()),
                "loads": loads.tolist(),
            }
        return {
            "game": self.game.name,
            "players": list(self.game.players),
            "basis": self.basis,
            "rounds": self.rounds,
            **{name: values.tolist() for name, values in self._per_player().items()},
            "ce_gap": self.ce_gap,
            "cce_gap": self.cce_gap,
            "ce_distance": self.quick_ce_distance(),
            "joint": self.joint.tolist() if self.has_joint else None,
            **crowd,
        }

    def to_table(self) -> list[dict[str, Any]]:
        """One row for each player and measure, ready for `pandas.DataFrame`."""
        shared = {"game": self.game.name, "basis": self.basis, "rounds": self.rounds}
        return [
            {**shared, "player": player, "measure": name, "value": value}
            for name, values in self._per_player().items()
            for player, value in zip(self.game.players, values.tolist(), strict=True)
        ]

    def summary(self) -> dict[str, dict[str, float]]:
        """For each measure, its least, quartiles, greatest and mean over the players."""
        return {name: statistics(values) for name, values in self._per_player().items()}

    def table(self) -> str:
        """The returns and regrets as text, without the gaps and the linear program that `str` adds.

        With more than 24 players, it shows the `summary` in place of a row for each.
        """
        title = f"{printable(self.game.name or 'game')}: {self.rounds:,} rounds, measured on {self.basis}"
        lines = [title, columns_text(self.game.players, self._per_player())]
        if (loads := self.loads) is not None:
            lines += [loads_text(self.resources or (), loads), f"welfare per round {self.welfare:.6g}"]
        return "\n".join(lines)

    def __str__(self) -> str:
        if (found := self.quick_ce_distance()) is not None:
            distance = f"CE distance {found:.4g}"
        elif not self.has_joint:
            distance = "CE distance is undefined without a table of the joint play"
        elif isinstance(self.game, Game) and self.rounds:
            distance = "CE distance not computed: ask for ce_distance, which may take minutes"
        else:
            distance = "CE distance is undefined"
        return f"{self.table()}\nCE gap {self.ce_gap:.4g}   CCE gap {self.cce_gap:.4g}   {distance}"

    def __repr__(self) -> str:
        regret = self.swap_regret
        shown = f"at most {regret.max():.6g}" if len(regret) > MOST_LISTED else regret
        return f"<Report of {self.rounds:,} rounds on {self.basis}: swap regret {shown}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __getstate__(self) -> dict[str, Any]:
        known = {name: value for name, value in vars(self).items() if name not in ("agents", "_sums")}
        return {**known, "_snapshot": self._snapshot.only(self._lane), "_lane": 0}


def curves_side_by_side(reports: Sequence[Report]) -> Curves:
    """The `curves` of all lanes of one match, each with the lane as a last axis. This is far quicker."""
    _, _, recording, origins = reports[0]._snapshot
    assert recording is not None and origins is not None and origins.shape[-1] == len(reports)
    return _curves(recording.curve_rounds, recording.curve_points, origins)


def _curves(rounds: Ints, points: Floats, origins: Floats) -> Curves:
    swap, internal, external, earned = points.swapaxes(0, 1).copy()
    return Curves(rounds.copy(), swap, internal, external, earned + np.multiply.outer(rounds, origins))
