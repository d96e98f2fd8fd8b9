"""The errors that ce_envs raises on purpose, and the checks that many parts share."""

import difflib
import numbers
from collections.abc import Collection
from typing import Any


class CeEnvsError(Exception):
    """Base of every error that ce_envs raises on purpose. The message is one line."""


class InputError(CeEnvsError, ValueError):
    """An argument, an action or an agent's answer is not valid."""


class GameError(InputError):
    """A game, or the file that should hold one, is not valid or is too large."""


class SolverError(CeEnvsError, RuntimeError):
    """A solver failed, or its answer did not pass our check."""


class StateError(CeEnvsError, RuntimeError):
    """A call came at the wrong time, such as a step after the episode's end."""


class MissingExtraError(CeEnvsError, ImportError):
    """An optional dependency is not installed."""

    @classmethod
    def of(cls, package: str, extra: str) -> "MissingExtraError":
        """The error for a package that this extra would install."""
        return cls(f'{package} is not installed: in the ce_envs folder, run pip install ".[{extra}]"')


def unknown(kind: str, name: object, known: Collection[str]) -> str:
    """The message for a mistyped name, with the nearest known one."""
    nearest = difflib.get_close_matches(str(name).lower(), known, n=1, cutoff=0.5)
    if nearest:
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    if not known:
        return f"unknown {kind} {name!r}; there are none"
    return f"unknown {kind} {name!r}; choose from {', '.join(list(known)[:12])}{', ...' * (len(known) > 12)}"


def check_choice(kind: str, name: object, known: Collection[str]) -> None:
    """Raise unless `name` is one of the `known` ones."""
    if not isinstance(name, str) or name not in known:
        raise InputError(unknown(kind, name, known))


def check_integer(name: str, value: object, least: int = 0, most: int | None = None) -> int:
    """`value` as an `int`, if it is an integer within the bounds."""
    whole = type(value) is int or (isinstance(value, numbers.Integral) and not isinstance(value, bool))
    number: Any = value
    if not whole or number < least:
        raise InputError(f"{name} must be an integer of at least {least}, got {value!r}")
    if most is not None and number > most:
        raise InputError(f"{name} must be at most {most:,}, got {int(number):,}")
    return int(number)


def check_number(name: str, value: object, least: float = -1e300, most: float = 1e300) -> float:
    """`value` as a `float`, if it is a finite number within the bounds."""
    real = type(value) is float or (isinstance(value, numbers.Real) and not isinstance(value, bool))
    number: Any = value
    if not real or not least <= float(number) <= most:
        bounds = [f"at least {least:g}"] * (least > -1e300) + [f"at most {most:g}"] * (most < 1e300)
        raise InputError(f"{name} must be a finite number{''.join(f', {b}' for b in bounds)}; got {value!r}")
    return float(number)
