"""What the rating methods return: numbers that keep their agents' names."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.errors import InputError, unknown
from ce_envs.text import plain_table

Name: TypeAlias = str | tuple[str, ...]

_MOST_LINES = 60


class Ratings(np.ndarray[Any, np.dtype[np.float64]]):
    """A read-only NumPy array whose entries have names. `ratings[name]` is one, and `print` ranks them.

    Arrays that are computed from it have no names.

    Attributes:
        names: An agent's name for each entry; with several populations, a tuple of names.
    """

    names: tuple[Name, ...] = ()

    def __new__(cls, values: ArrayLike, names: Iterable[Name]) -> "Ratings":
        """The values, flattened, under those names."""
        ratings = np.array(values, np.float64).ravel().view(cls)
        ratings.names, ratings.flags.writeable = tuple(names), False
        return ratings

    def ranking(self) -> list[tuple[Name, float]]:
        """The names with their values, the highest first."""
        return sorted(zip(self.names, self.tolist(), strict=True), key=lambda entry: -entry[1])

    def to_dict(self) -> dict[Name, float]:
        """The values by name, in the table's order."""
        return dict(zip(self.names, self.tolist(), strict=True))

    def copy(self, order: Any = "C") -> Any:
        """A plain array that may be changed."""
        return np.array(self, order=order)

    def __getitem__(self, key: Any) -> Any:
        parts = key if isinstance(key, tuple) else (key,)
        if parts and all(isinstance(part, str) for part in parts):
            if key not in self.names:
                raise InputError(unknown("name", _label(key), [_label(name) for name in self.names]))
            key = self.names.index(key)
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return (Ratings, (self.tolist(), self.names)) if self.names else np.asarray(self).__reduce__()

    def __deepcopy__(self, memo: Any) -> Any:
        return self if self.names else np.array(self)

    def __str__(self) -> str:
        if not self.names:
            return str(np.asarray(self))
        rows = [[_label(name), f"{value:.6g}"] for name, value in self.ranking()[:_MOST_LINES]]
        left_out = [f"and {len(self) - _MOST_LINES:,} more"] * (len(self) > _MOST_LINES)
        return "\n".join([plain_table(rows[0], rows[1:]), *left_out])

    def __repr__(self) -> str:
        return str(self) if self.names else repr(np.asarray(self))


class EquilibriumRatings(NamedTuple):
    """An equilibrium of the game in which each player picks an agent, and the ratings that it gives."""

    equilibrium: Ratings
    """How often each is picked."""
    ratings: Ratings
    """What each agent earns against the equilibrium."""

    def __repr__(self) -> str:
        return f"equilibrium\n{self.equilibrium}\n\nratings\n{self.ratings}"


def _label(name: Name) -> str:
    return name if isinstance(name, str) else ", ".join(name)
