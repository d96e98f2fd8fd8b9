"""`Design`: the matches of a study, and the rows that their records come to."""

import itertools
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ce_envs.agents.protocol import for_seats
from ce_envs.engine.options import Options
from ce_envs.errors import InputError, check_integer, unknown
from ce_envs.match.match import MAX_ROUNDS
from ce_envs.progress import notify
from ce_envs.runs.match import MatchSpec
from ce_envs.runs.names import as_json, is_description, options_of
from ce_envs.runs.records import SIGNAL_MEASURES
from ce_envs.runs.schedule import run_matches
from ce_envs.runs.store import Record
from ce_envs.studies.entries import MAX_MATCHES, MAX_ROWS, GameEntry, LineupEntry, Names, seed_list
from ce_envs.studies.grid import PLAY_OPTIONS, Grid, Point
from ce_envs.studies.results import MEASURES, Curve, Sweep

_IDENTIFIERS = ("game", "lineup", "agent", "opponent", "seed", "seat")
_FLAGS = ("normalized", "ce_distance")
_RESERVED = frozenset({*_IDENTIFIERS, "rounds", *MEASURES, "error"})


class _Setting(NamedTuple):
    """What is played once for each seed, and for each of its agents the columns that say so."""

    game: GameEntry
    lineup: LineupEntry
    rounds: int
    options: Point
    columns: list[Record]


class Design:
    """Every game, line-up, point of the grid and seed, in that order.

    Args:
        kind: `"sweep"`, or `"tournament"`, whose rows also name each seat's `opponent`.
        options: Those of `play`, and `normalized` and `ce_distance`.
    """

    def __init__(
        self,
        kind: str,
        games: Sequence[GameEntry],
        lineups: Sequence[LineupEntry],
        rounds: int,
        seeds: int | Iterable[int],
        grid: Grid,
        options: Mapping[str, Any],
    ) -> None:
        self._kind, self._grid, self._seeds = kind, grid, seed_list(seeds)
        check_size(grid.count(games, lineups) * len(self._seeds))
        check_options(options)
        self._given = {"rounds": rounds, **options}
        self._play_options = {name: value for name, value in options.items() if name in PLAY_OPTIONS}
        self._known_options: dict[tuple[int, str], Record] = {}
        self._descriptions = Names()
        self._settings = self._list_settings(games, lineups, rounds)

    def _list_settings(
        self, games: Sequence[GameEntry], lineups: Sequence[LineupEntry], rounds: int
    ) -> list[_Setting]:
        grid, names, settings, rows = self._grid, Names(), [], 0
        varied_lineups = self._named_apart(lineups)
        for game, game_point in itertools.chain.from_iterable(map(grid.games, games)):
            name = names.claim(game.name)
            plays = [self._play_of(game, rounds, point) for point in grid.points("play")]
            for (lineup, agent_point), play in itertools.product(varied_lineups, plays):
                own_rounds, options, levels, play_point = play
                if (rows := rows + len(levels) * len(self._seeds)) > MAX_ROWS:
                    raise InputError(
                        f"this study's seats come to over {MAX_ROWS:,} rows, the limit: split it"
                    )
                shared = self._cells("play", play_point) | self._cells("game", game_point)
                columns = self._columns(name, lineup, levels, shared | self._cells("agent", agent_point))
                settings.append(_Setting(game, lineup, own_rounds, options, columns))
        return settings

    def _named_apart(self, lineups: Sequence[LineupEntry]) -> list[tuple[LineupEntry, Point]]:
        """Each line-up at each of its points, under a name of its own: means are taken by these names."""
        names = Names()
        varied = itertools.chain.from_iterable(map(self._grid.lineups, lineups))
        return [(lineup._replace(name=names.claim(lineup.label)), point) for lineup, point in varied]

    def _play_of(self, game: GameEntry, rounds: int, point: Point) -> tuple[int, Point, Sequence[str], Point]:
        """The rounds, the options and each seat's feedback at a point of the grid, and that point."""
        options = self._play_options | point
        rounds = check_integer("rounds", options.pop("rounds", rounds), 1, MAX_ROUNDS)
        if "rounds" in point and options.get("continuation", 1) != 1:
            raise InputError("rounds cannot be in the grid if chance ends the matches")
        largest = max((example.num_actions for example in game.examples), key=len)
        return rounds, options, Options(largest, feedback=options.get("feedback", "full")).feedback, point

    def _columns(self, game: str, lineup: LineupEntry, levels: Sequence[str], shared: Record) -> list[Record]:
        agents = for_seats(lineup.agents, len(levels), f"{game} has {len(levels)} players")  # type: ignore[arg-type]
        columns = []
        for seat, (agent, level) in enumerate(zip(agents, levels, strict=True)):
            if (key := (id(agent), level)) not in self._known_options:
                self._known_options[key] = self._cells("agent", options_of(agent.factory, level))
            own = {"game": game, "lineup": lineup.name, "agent": agent.name}
            if self._kind == "tournament":
                own["opponent"] = agents[1 - seat].name
            columns.append(own | {"seed": None, "seat": seat} | shared | self._known_options[key])
        return columns

    def _cells(self, owner: str, options: Mapping[str, Any]) -> Record:
        cells = {option: _cell(value) for option, value in options.items()}
        for option, cell in cells.items():
            if owner == "play" and is_description(cell):  # Two large signals may be described alike.
                cells[option] = self._descriptions.claim(cell, id(options[option]))
        return {self._column(owner, option): cell for option, cell in cells.items()}

    def _column(self, owner: str, option: str) -> str:
        """An option's own name, unless another column has that."""
        earlier = {"play": (), "game": ("play",), "agent": ("play", "game")}[owner]
        taken = owner != "play" and option in _RESERVED
        return (
            f"{owner}_{option}"
            if taken or any(option in self._grid.values[each] for each in earlier)
            else option
        )

    def _matches(self) -> list[MatchSpec]:
        flags = {"normalised": self._given.get("normalized"), "ce_distance": self._given.get("ce_distance")}
        extras: Any = {name: bool(value) for name, value in flags.items()} | {"orders": {}}
        matches = []
        for game, lineup, rounds, options, _ in self._settings:
            agents = tuple(agent.factory for agent in lineup.agents)
            matches += [
                MatchSpec(game.for_seed(seed), agents, rounds, seed, options, seed, **extras)
                for seed in self._seeds
            ]
        return matches

    def run(self, out: str | os.PathLike[str] | None, resume: bool, **where: Any) -> Sweep:
        """Play the matches, and say so if any failed. With `out`, the result is stored there too."""
        result = self._result(run_matches(self._matches(), out, resume=resume, **where))
        if result.failures:
            first, count = result.failures[0], len(self._settings) * len(self._seeds)
            which = f"{first['lineup']} in {first['game']}, seed {first['seed']}"
            notify(f"{len(result.failures):,} of {count:,} matches failed. First, {which}: {first['error']}")
        if out is not None:
            notify(f"The results are in {result.save_in(Path(out))}.")
        return result

    def _result(self, outcomes: list[Record]) -> Sweep:
        rows, curves, failures = list[Record](), list[Curve | None](), list[Record]()
        measures = self._measures()
        blank = dict.fromkeys(name for setting in self._settings for own in setting.columns for name in own)
        blank |= dict.fromkeys([*measures, *["error"] * any(each["status"] != "ok" for each in outcomes)])
        remaining = iter(outcomes)
        for setting in self._settings:
            templates = [blank | own for own in setting.columns]
            own_measures = [name for name in measures if name not in SIGNAL_MEASURES or _has_signal(setting)]
            measured = itemgetter(*own_measures)
            for seed, outcome in zip(self._seeds, remaining, strict=False):
                if outcome["status"] != "ok":
                    which = {name: templates[0][name] for name in ("game", "lineup")} | {"seed": seed}
                    failures.append(which | {name: outcome[name] for name in ("error", "round", "traceback")})
                    rows += [own | {"seed": seed, "error": outcome["error"]} for own in templates]
                    curves += [None] * len(templates)
                    continue
                for seat, record in enumerate(outcome["seats"]):
                    row = templates[min(seat, len(templates) - 1)].copy()
                    row["seed"], row["seat"] = seed, seat
                    row.update(zip(own_measures, measured(record), strict=True))
                    rows.append(row)
                    curves.append((record["curve_rounds"], record["curves"]))
        options = {
            name: _cell(value) for name, value in self._given.items() if name not in self._grid.values["play"]
        }
        return Sweep(self._kind, options, list(self._grid.values["play"]), rows, curves, failures)

    def _measures(self) -> list[str]:
        absent = [] if self._given.get("ce_distance") else ["ce_distance"]
        absent += [] if any(map(_has_signal, self._settings)) else SIGNAL_MEASURES
        return ["rounds", *(name for name in MEASURES if name not in absent)]


def check_options(options: Mapping[str, Any]) -> None:
    """Refuse an option that studies do not have."""
    for name, value in options.items():
        if name not in (known := (*PLAY_OPTIONS, *_FLAGS)):
            raise InputError(f"{unknown('option', name, known)} (an agent's option goes into the grid)")
        if name in _FLAGS and not isinstance(value, bool | np.bool_):
            raise InputError(f"{name} must be true or false, got {value!r}")


def check_size(matches: int) -> None:
    """Refuse a study that is too large, before anything is made for it."""
    if matches > MAX_MATCHES:
        raise InputError(
            f"this study has at least {matches:,} matches, and the limit is {MAX_MATCHES:,}: split it"
        )


def _has_signal(setting: _Setting) -> bool:
    return setting.options.get("signal") is not None


def _cell(value: Any) -> Any:
    """A number or text, by which rows can be grouped."""
    plain = as_json(value)
    return json.dumps(plain) if isinstance(plain, list | dict) else plain
