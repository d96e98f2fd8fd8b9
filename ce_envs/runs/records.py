"""What a match came to, as a record for each seat. It is the same whether it was played alone or batched."""

import platform
import sys
from collections.abc import Sequence

import numpy as np

from ce_envs.errors import StateError
from ce_envs.metrics.report import Curves, Report
from ce_envs.runs.store import Record

CURVES = Curves._fields[1:]
"""The rows of a record's `curves`, whose columns are its `curve_rounds`. Each is also a field, as a total."""
SIGNAL_MEASURES = ("signal_regret", "obedience")
"""The fields that a record has only under a correlation device."""

_LIBRARIES = ("ce_envs", "numpy", "numba", "torch", "stable_baselines3", "jax")
_DISTANCE_SECONDS = 60


def seat_records(
    reports: Sequence[Report],
    gave_actions: Sequence[Sequence[bool]],
    seconds: float,
    distance_limit: float = 0.0,
) -> list[list[Record]]:
    """[match, seat]: the records of matches that were played side by side.

    Args:
        gave_actions: [match, seat]: whether the agent answered with actions instead of probabilities.
        seconds: How long each match took.
        distance_limit: The time limit of each match, if its CE distance is wanted. The distance is left out
            if it would risk that limit.
    """
    every_curves = [each for report in reports if (each := report.curves) is not None]
    marks = every_curves[0].rounds.tolist()
    curves = np.array([each[1:] for each in every_curves]).transpose(0, 3, 1, 2)
    if not np.isfinite(curves).all():
        raise StateError("the regrets or the returns are not finite")
    totals = curves[..., -1].tolist()
    shared = {
        "rounds": marks[-1],
        "curve_rounds": marks,
        "wall_time": round(seconds, 3),
        "versions": _versions(),
    }
    rounds, has_signal = max(marks[-1], 1), reports[0].obedience is not None
    spare_seconds = min(_DISTANCE_SECONDS, (distance_limit - seconds) / 4)

    records = []
    for report, own_totals, own_curves, gave in zip(reports, totals, curves, gave_actions, strict=True):
        _, internal, external, _ = zip(*own_totals, strict=True)
        shared["ce_gap"], shared["cce_gap"] = max(internal) / rounds, max(0.0, *external) / rounds
        shared["ce_distance"] = report.quick_ce_distance(spare_seconds) if spare_seconds > 0 else None
        seats = [shared.copy() for _ in gave]
        for seat, record in enumerate(seats):
            record.update(zip(CURVES, own_totals[seat], strict=True))
            record["seat"], record["gave"] = seat, "actions" if gave[seat] else "probabilities"
            record["curves"] = own_curves[seat]
        for name in SIGNAL_MEASURES if has_signal else ():
            for record, value in zip(seats, getattr(report, name).tolist(), strict=True):
                record[name] = value
        records.append(seats)
    return records


def _versions() -> dict[str, str]:
    loaded = {name: str(module.__version__) for name in _LIBRARIES if (module := sys.modules.get(name))}
    return {"python": platform.python_version(), **loaded}
