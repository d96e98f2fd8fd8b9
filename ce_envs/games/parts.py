"""A game as plain data: what file formats and displays need, without depending on `Game`."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from ce_envs.arrays import Floats

Document: TypeAlias = dict[str, Any]
"""A game without a table: its `kind`, its names, and the arguments that make it."""


class Parts(NamedTuple):
    """A complete game, to be written or shown."""

    payoffs: Floats
    name: str
    players: Sequence[str]
    actions: Sequence[Sequence[str]]
    default_scale: str = "range"


class Draft(NamedTuple):
    """What a file held. `Game` checks it and fills in what is missing."""

    payoffs: Floats
    name: str | None = None
    players: Sequence[str] | None = None
    actions: Sequence[Sequence[str]] | None = None
    default_scale: str = "range"
