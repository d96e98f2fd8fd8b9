"""`MatchFile`: finished matches on disk, each under a digest of all that decided it."""

import hashlib
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from ce_envs.agents.registry import as_factory
from ce_envs.errors import InputError
from ce_envs.files import write_atomically
from ce_envs.games.changing import as_playable
from ce_envs.games.random_games import is_catalogue_name
from ce_envs.progress import notify
from ce_envs.runs import store
from ce_envs.runs.code_digest import code_digest
from ce_envs.runs.identity import built_in_digest, game_identity, library_identity, short_digest
from ce_envs.runs.match import MatchSpec
from ce_envs.runs.store import Record

_FORMAT = 1
_REPLAYS = 3
"""How many stored matches of each of the user's agents must repeat before the others are trusted."""

Value = TypeVar("Value")


class MatchFile:
    """The stored outcomes of some matches, by their indices.

    Built-in agents are known by their names and options. Nothing can tell as much of the user's, which may
    read a file. So their matches are stored in a *series*, which is new for each call unless that carries
    an earlier one on. Those of different series never end up in one result.

    Attributes:
        built_in: The stored outcomes of built-in agents' matches.
        earlier: Those of the other matches, by series, with the fullest first.
        series: The one that new matches join.
    """

    def __init__(self, path: Path, matches: Sequence[MatchSpec]) -> None:
        self._path, self.series = path, secrets.token_hex(8)
        self._keys, self._users_agents = _identify(matches)
        stored: dict[str | None, dict[str, Record]] = defaultdict(dict)
        for line in _read(path):
            stored[line["series"]][line["match"]] = line["outcome"]
        found = {
            series: {index: outcomes[key] for index, key in enumerate(self._keys) if key in outcomes}
            for series, outcomes in stored.items()
        }
        self.built_in = found.pop(None, {})
        fullest_first = sorted(found, key=lambda series: -len(found[series]))
        self.earlier = {str(series): found[series] for series in fullest_first if found[series]}

    def to_replay(self, series: str) -> list[int]:
        """A few of a series' matches for each of the user's agents, from its first to its last."""
        by_agent = defaultdict(list)
        for index in self.earlier[series]:
            for agent in self._users_agents[index]:
                by_agent[agent].append(index)
        places = [step / (_REPLAYS - 1) for step in range(_REPLAYS)]
        return sorted({own[round(place * (len(own) - 1))] for own in by_agent.values() for place in places})

    def add(self, outcomes: dict[int, Record]) -> None:
        """Store those that finished. A failed match is always played again."""
        lines = (
            {
                "format": _FORMAT,
                "match": self._keys[index],
                "series": self.series if self._users_agents[index] else None,
                "outcome": outcome,
            }
            for index, outcome in outcomes.items()
            if outcome["status"] == "ok"
        )
        store.append(self._path, *lines)


@contextmanager
def open_match_file(folder: Path, matches: Sequence[MatchSpec]) -> Iterator[MatchFile]:
    """The folder's file for this version of the library, which no other process writes meanwhile."""
    if folder.is_file():
        raise InputError(f"out must be a folder, and {folder} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    # With this suffix, `load_results` passes over it in a folder that also holds the benchmark's results.
    path = folder / f"matches-{short_digest(library_identity())}.ndjson"
    if store.is_locked(path):
        notify(f"Waiting for another study in {folder} to end.")
    with store.locked(path):
        yield MatchFile(path, matches)


def _read(path: Path) -> list[Record]:
    if not path.exists() or not (size := path.stat().st_size):
        return []
    lines = store.read(path, _check, most_bytes=size)
    with path.open("rb") as file:
        file.seek(size - 1)
        cut_short = file.read() != b"\n"
    if cut_short:
        write_atomically(path, store.encode(lines))
    return lines


def _check(line: Any) -> None:
    fields = {"match", "series", "outcome"}
    if not isinstance(line, dict) or line.get("format") != _FORMAT or not fields <= set(line):
        raise ValueError("this is not a stored match")


def _identify(matches: Iterable[MatchSpec]) -> tuple[list[str], list[set[str]]]:
    """For each match, its key, and the digests of the user's agents in it."""
    import joblib  # Slow to import. Its hash takes arrays whole, as `repr` does not.

    namesakes, users = Counter[str](), set()

    @_once_for_each
    def agent_digest(agent: Any) -> str:
        factory = as_factory(agent)
        if digest := built_in_digest([factory]):
            return digest
        namesakes[code := code_digest(factory)] += 1  # Agents with equal code may have different weights.
        users.add(digest := f"{code}-{namesakes[code]}")
        return digest

    game_digest, options_digest = _once_for_each(_game_digest), _once_for_each(joblib.hash)
    keys, users_agents = [], []
    for match in matches:
        agents = [agent_digest(agent) for agent in match.agents]
        parts = {"agents": agents, "game": game_digest(match.game), "options": options_digest(match.options)}
        keys.append(hashlib.sha256(repr(vars(match) | parts).encode()).hexdigest()[:32])
        users_agents.append(users.intersection(agents))
    return keys, users_agents


def _game_digest(game: Any) -> str:
    if is_catalogue_name(game):
        return str(game)
    loaded = as_playable(game)  # Agents see the actions' names, and may play by them.
    return hashlib.sha256(repr((game_identity(loaded), loaded.actions)).encode()).hexdigest()


def _once_for_each(function: Callable[[Any], Value]) -> Callable[[Any], Value]:
    """A cache for objects that outlive it, and need not be hashable."""
    known: dict[object, Value] = {}

    def cached(thing: Any) -> Value:
        key = thing if isinstance(thing, str) else id(thing)
        if key not in known:
            known[key] = function(thing)
        return known[key]

    return cached
