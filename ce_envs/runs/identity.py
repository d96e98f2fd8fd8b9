"""Digests of games, of the library, and of built-in agents, which are known by their names and options."""

import copyreg
import functools
import hashlib
import sys
import types
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from ce_envs.agents.registry import AgentSpec, list_agents
from ce_envs.agents.trained.recognition import names_saved_model
from ce_envs.agents.wrappers import Population
from ce_envs.games import CompactGame
from ce_envs.games.changing import ChangingGame, Playable
from ce_envs.runs.user_code import SCRIPT_NAMES, is_user_module
from ce_envs.sources import source_digest

_LIBRARIES = ("numpy", "numba", "scipy", "torch", "stable_baselines3", "axelrod", "open_spiel")


def short_digest(*parts: object) -> str:
    """Twelve hex digits that stand for plain values."""
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:12]


def game_identity(game: str | Playable) -> object:
    """Plain values that stand for a game's payoffs, or for its name in the catalogue."""
    if isinstance(game, ChangingGame):
        return [game_identity(table) for table in game.games], game.phases.tolist()
    if isinstance(game, str):
        return game
    digest = game.digest if isinstance(game, CompactGame) else hashlib.sha256(game.payoffs.data).hexdigest()
    scale = [game.default_scale] if game.default_scale != "range" else []
    return game.num_actions, digest, *scale


@functools.cache
def library_identity() -> object:
    """Plain values that stand for the source of ce_envs, and the versions of libraries that play for it."""
    versions = {}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return source_digest(), versions


def built_in_digest(agents: Iterable[object]) -> str | None:
    """A digest of these agents' names and options, or `None` if anything of the user's is among them."""
    agents, digest = tuple(agents), _BuiltInDigest()
    if not all(type(agent) in (AgentSpec, Population) for agent in agents):
        return None
    try:
        digest.add(agents)
    except _NotBuiltIn:
        return None
    return digest.hash.hexdigest()[:12]


def may_name_user_code(text: str) -> bool:
    """Whether an option, read as an agent, could be a saved model, a `module:attribute` or a user's name."""
    if names_saved_model(text):
        return True
    name, colon, rest = (part.strip() for part in text.partition(":"))
    if name not in list_agents() or (colon and "=" not in rest.partition(":")[0]):
        return bool(colon) and not rest.startswith((*"0123456789", "/", "\\"))  # Not `cuda:0` or a path.
    values = (option.partition("=")[2] for option in rest.split(",") if option)
    return not isinstance(AgentSpec(name).entry.target, str) or any(map(may_name_user_code, values))


class _NotBuiltIn(Exception):
    pass


class _BuiltInDigest:
    """Suites' digests in stored results rest on this encoding, so no detail of it may change."""

    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self._seen: dict[int, object] = {}

    def _note(self, *parts: object) -> None:
        self.hash.update(repr(parts).encode())

    def _is_new(self, value: object) -> bool:
        if id(value) in self._seen:
            self._note(list(self._seen).index(id(value)) if callable(value) else "again")
            return False
        self._seen[id(value)] = value
        return True

    def add(self, value: Any) -> None:
        if type(value) is str and may_name_user_code(value):
            raise _NotBuiltIn
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            self._note(value)
        elif type(value) in (tuple, list):
            self._note(len(value))
            if isinstance(value, tuple) or self._is_new(value):
                for item in value:
                    self.add(item)
        elif isinstance(value, set | frozenset):
            self.add(sorted(value, key=repr))
        elif self._is_new(value):
            self._add_object(value)

    def _add_object(self, value: Any) -> None:
        if type(value) is dict:
            self.add(list(value.items()))
        elif type(value) is AgentSpec:
            if not isinstance(value.entry.target, str):
                raise _NotBuiltIn
            self.add((value.name, sorted(value.options.items())))
        elif value is Population:
            self._note("ce_envs.agents.wrappers", "Population")
        elif type(value) is Population:
            state = {"members": list(value.members), "weights": value.weights}
            self.add([copyreg.__newobj__, (Population,), state, None, None])  # type: ignore[attr-defined]
        elif isinstance(value, type | types.FunctionType):
            self._add_definition(value)
        else:
            try:
                parts = value.__reduce_ex__(4)
            except Exception:
                raise _NotBuiltIn from None
            if isinstance(parts, tuple):
                parts = [list(part) if isinstance(part, Iterator) else part for part in parts]
            self.add(parts)

    def _add_definition(self, value: Any) -> None:
        """A library's class or function, such as an activation for PPO, counts by its name."""
        module = value.__module__ or "__main__"
        is_library = module in sys.modules and module not in SCRIPT_NAMES and not is_user_module(module)
        if not is_library or "<" in value.__qualname__:  # As in `<lambda>` and `<locals>`.
            raise _NotBuiltIn
        self._note(module, value.__qualname__)
        if isinstance(value, types.FunctionType):
            self.add([cell.cell_contents for cell in value.__closure__ or ()])
