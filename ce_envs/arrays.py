"""Names for the array types, the conversion of users' numbers to them, and their limits."""

import ctypes
import math
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ce_envs.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Floats32: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Payoff = TypeVar("Payoff", float, Floats)


MAX_FLOATS = 500_000_000
"""The most numbers that a match or an environment may hold for one purpose: 4 GB."""

_CACHE_LINE = 64


def check_memory(what: str, floats: int) -> None:
    """Refuse a job that needs more than `MAX_FLOATS` numbers, before they are allocated."""
    if floats > MAX_FLOATS:
        count = f"{floats:,}" if floats < 10**30 else f"about 1e{round(math.log10(floats))}"
        raise InputError(f"{what} would take {count} numbers, and the limit is {MAX_FLOATS:,}")


def address_of(array: NDArray[Any]) -> int:
    """Where an array's first element is in memory."""
    if array.size and array.flags.writeable:  # This way is three times as quick.
        return ctypes.addressof(ctypes.c_char.from_buffer(array.data))
    return array.ctypes.data


def aligned_zeros(shape: tuple[int, ...], dtype: str = "float64") -> NDArray[Any]:
    """Zeros that, if they are many, start on a cache line, so that no vector instruction touches two."""
    count = math.prod(shape)
    if count < _CACHE_LINE:
        return np.zeros(shape, dtype)
    spare = np.zeros(count + _CACHE_LINE // 4, dtype)
    start = -address_of(spare) % _CACHE_LINE // spare.itemsize
    return spare[start : start + count].reshape(shape)


def to_unit(excess: Payoff, span: float) -> Payoff:
    """A payoff's excess over the least one, as a share of their range. An empty range gives 0."""
    return excess / span if span > 0 else excess - excess


def as_floats(name: str, values: object, shape: tuple[int, ...] | None = None) -> Floats:
    """`values` as a C-ordered float64 array. Text and complex numbers are refused, not converted."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "fiubO":
            raise TypeError
        array = np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be real numbers in a rectangular array") from None
    if shape is not None and array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, got {array.shape}")
    return array


def as_distribution(name: str, values: object, shape: tuple[int, ...]) -> Floats:
    """`values` as probabilities that sum to 1. Rounding as coarse as float32's is forgiven."""
    array = as_floats(name, values, shape)
    if not (np.isfinite(array).all() and array.min() >= -1e-12):
        raise InputError(f"{name} must hold finite, non-negative probabilities")
    if abs(array.sum() - 1) > 1e-5:
        raise InputError(f"{name} must sum to 1, got {array.sum():.6g}")
    array = array.clip(0)
    return array / float(array.sum())
