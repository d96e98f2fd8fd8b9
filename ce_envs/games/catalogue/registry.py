"""The catalogue's index. A game is a function under `@register`; its docstring is its summary."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np

from ce_envs.arrays import Floats
from ce_envs.errors import GameError, InputError, unknown
from ce_envs.games.game import Game, frozen_copy, unchecked_game
from ce_envs.games.specs import format_spec

Builder = TypeVar("Builder", bound=Callable[..., Game])
Drawer = TypeVar("Drawer", bound=Callable[..., Floats])


@dataclass(frozen=True)
class GameInfo:
    """A catalogue entry. `parameters` maps each parameter to its default."""

    name: str
    summary: str
    tags: tuple[str, ...]
    parameters: Mapping[str, object]


_ENTRIES: dict[str, tuple[GameInfo, Callable[..., Game]]] = {}
_DRAWERS: dict[str, Callable[..., Floats]] = {}


def register(*tags: str) -> Callable[[Builder], Builder]:
    """Add the decorated function to the catalogue, under its own name and these tags."""

    def add(build: Builder) -> Builder:
        quiet = np.errstate(all="ignore")(build)  # `Game` reports the payoffs that extreme parameters spoil.
        _ENTRIES[build.__name__] = _describe(build, tags), quiet
        return build

    return add


def register_tables(*tags: str) -> Callable[[Drawer], Drawer]:
    """`register` for a random family that draws many tables at once, as training needs them.

    The function takes a list of seeds first, and returns finite payoffs as [seed, player, a_1, ..., a_m].
    """

    def add(draw: Drawer) -> Drawer:
        def build(seed: int = 0, **params: Any) -> Game:
            return Game(draw([seed], **params)[0])

        _ENTRIES[draw.__name__], _DRAWERS[draw.__name__] = (_describe(draw, tags, seed=0), build), draw
        return draw

    return add


def _describe(function: Callable[..., Any], tags: tuple[str, ...], **more_defaults: object) -> GameInfo:
    parameters = inspect.signature(function).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    summary = " ".join((function.__doc__ or "").split())
    return GameInfo(function.__name__, summary, tags, MappingProxyType(defaults | more_defaults))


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
    with _errors_named(name):
        return _ENTRIES[name][1](**params).renamed(title)


def seeded_games(name: str, params: Mapping[str, object]) -> Callable[[Sequence[int]], list[Game]]:
    """`build_game` as a function of some seeds, which gives a game for each."""
    return partial(_build_seeded, name, params, _title(name, {**params, "seed": "{}"}))


def _build_seeded(name: str, params: Mapping[str, object], title: str, seeds: Sequence[int]) -> list[Game]:
    titles = [title.replace("{}", str(seed)) for seed in seeds]
    with _errors_named(name):
        if name in _DRAWERS:
            drawn = zip(frozen_copy(_DRAWERS[name](seeds, **params)), titles, strict=True)
            return [unchecked_game({"payoffs": table, "name": title}) for table, title in drawn]
        build = _ENTRIES[name][1]
        return [build(**params, seed=seed).renamed(title) for seed, title in zip(seeds, titles, strict=True)]


@contextmanager
def _errors_named(name: str) -> Iterator[None]:
    try:
        yield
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
