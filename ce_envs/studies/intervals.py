"""The uncertainty of a mean over seeds."""

import math
from typing import NamedTuple

import numpy as np

from ce_envs.arrays import Floats


class Estimate(NamedTuple):
    """A mean, and the ends of its 95% interval."""

    mean: Floats
    low: Floats
    high: Floats


def over_seeds(samples: Floats) -> Estimate:
    """The mean along the first axis, with Student's interval. One seed gives none, so its ends are NaN.

    Matches with one seed share their draws, so whatever is averaged over games, seats or opponents must be
    averaged within each seed first.
    """
    from scipy.special import stdtrit  # Slow to import.

    seeds, mean = len(samples), samples.mean(axis=0)
    margin = np.nan if seeds < 2 else stdtrit(seeds - 1, 0.975) * samples.std(axis=0, ddof=1) / seeds**0.5
    return Estimate(mean, mean - margin, mean + margin)


def as_text(mean: float | None, high: float | None) -> str:
    """`mean ± margin`, to the margin's second digit. A mean that is missing is that of failed matches."""
    if mean is None:
        return "failed"
    if high is None:
        return f"{mean:.5g}"
    if (margin := high - mean) <= 1e-12 * abs(mean):  # Rounding is no uncertainty.
        return f"{mean:.5g} ± 0"
    places = 1 - math.floor(math.log10(margin))
    return f"{round(mean, places) + 0.0:g} ± {round(margin, places):g}"


def as_columns(name: str, estimate: tuple[float, ...]) -> dict[str, float | None]:
    """One estimate as the columns `name`, `name_low` and `name_high`, with `None` for NaN."""
    ends = zip(("", "_low", "_high"), estimate, strict=True)
    return {f"{name}{suffix}": None if np.isnan(value) else float(value) for suffix, value in ends}
