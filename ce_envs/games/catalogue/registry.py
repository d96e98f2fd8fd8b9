"""The catalogue's index. A game is a function under `@register`; its docstring is its summary."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import TypeVar

import numpy as np

from ce_envs.errors import GameError, InputError, unknown
from ce_envs.games.game import Game
from ce_envs.games.specs import format_spec

Builder = TypeVar("Builder", bound=Callable[..., Game])


@dataclass(frozen=True)
class GameInfo:
    """A catalogue entry. `parameters` maps each parameter to its default."""

    name: str
    summary: str
    tags: tuple[str, ...]
    parameters: Mapping[str, object]


_ENTRIES: dict[str, tuple[GameInfo, Callable[..., Game]]] = {}


def register(*tags: str) -> Callable[[Builder], Builder]:
    """Add the decorated function to the catalogue, under its own name and these tags."""

    def add(build: Builder) -> Builder:
        summary = " ".join((build.__doc__ or "").split())
        defaults = {key: value.default for key, value in inspect.signature(build).parameters.items()}
        quiet = np.errstate(all="ignore")(build)  # `Game` reports the payoffs that extreme parameters spoil.
        _ENTRIES[build.__name__] = GameInfo(build.__name__, summary, tags, MappingProxyType(defaults)), quiet
        return build

    return add


def list_tags() -> list[str]:
    """Every tag in the catalogue."""
    return sorted({tag for info, _ in _ENTRIES.values() for tag in info.tags})


def list_games(tag: str | None = None) -> list[str]:
    """The names in the catalogue, or those with a tag. Each loads with no parameters."""
    if tag is not None and tag not in list_tags():
        raise GameError(unknown("tag", tag, list_tags()))
    return sorted(name for name, (info, _) in _ENTRIES.items() if tag is None or tag in info.tags)


def game_info(name: str) -> GameInfo:
    """The summary, tags and parameters of a catalogue game."""
    if name not in _ENTRIES:
        raise GameError(unknown("game", name, list_games()))
    return _ENTRIES[name][0]


def build_game(name: str, params: Mapping[str, object]) -> Game:
    """The catalogue game, titled with its name and the parameters that differ from the defaults."""
    title = _title(name, params)
    return _build(name, params).renamed(title)


def seeded_games(name: str, params: Mapping[str, object]) -> Callable[[int], Game]:
    """`build_game` as a function of the seed."""
    return partial(_build_seeded, name, params, _title(name, {**params, "seed": "{}"}))


def _build_seeded(name: str, params: Mapping[str, object], title: str, seed: int) -> Game:
    return _build(name, {**params, "seed": seed}).renamed(title.replace("{}", str(seed)))


def _build(name: str, params: Mapping[str, object]) -> Game:
    try:
        return _ENTRIES[name][1](**params)
    except (InputError, OverflowError) as error:
        raise GameError(f"{name}: {error}") from None
    except MemoryError:
        raise GameError(f"{name}: the game is too large for the memory available") from None


def _title(name: str, params: Mapping[str, object]) -> str:
    defaults = game_info(name).parameters
    for key in params:
        if key not in defaults:
            raise GameError(f"{name}: {unknown('parameter', key, defaults)}")
    changed = [key for key in defaults if key in params and str(params[key]) != str(defaults[key])]
    return format_spec(name, {key: params[key] for key in changed})
