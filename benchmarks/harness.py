"""Timing us and a peer side by side: warmed, interleaved, and checked to agree."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass
class Case:
    """Two ways to do one job. With a `tolerance`, what they return must agree."""

    name: str
    peer_name: str
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    target: float
    tolerance: float | None = None
    units: int = 1
    """How many steps or rounds one call does."""


def repeated(times: int, work: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    """A function that does the work so many times, and returns the last result."""

    def repeat() -> Any:
        for _ in range(times - 1):
            work(*arguments)
        return work(*arguments)

    return repeat


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def measure(case: Case, seconds: float) -> tuple[float, float]:
    """Our median time and the peer's, for one unit, over about `seconds` of taking turns."""
    (our_time, ours), (peer_time, theirs) = _timed(case.ours), _timed(case.peer)
    if case.tolerance is not None:
        np.testing.assert_allclose(ours, theirs, rtol=case.tolerance, atol=case.tolerance, err_msg=case.name)
    turns: list[tuple[float, float]] = []
    # Next to a very slow peer, warming up makes no difference that is worth another turn of it.
    if peer_time > 10 * seconds:
        turns.append((_timed(case.ours)[0], peer_time))
    while not turns or (peer_time <= 10 * seconds and (len(turns) < 3 or np.sum(turns) < seconds)):
        turns.append((_timed(case.ours)[0], _timed(case.peer)[0]))
    our_time, peer_time = (statistics.median(times) / case.units for times in zip(*turns, strict=True))
    return our_time, peer_time


def duration(seconds: float) -> str:
    size, unit = next(
        pair
        for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
        if seconds >= pair[0] or pair[1] == "ns"
    )
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"
