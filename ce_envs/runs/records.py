"""What a match came to, as a record for each seat. It is the same whether it was played alone or batched."""

import platform
import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.errors import StateError
from ce_envs.metrics.report import Curves, Report, curves_side_by_side
from ce_envs.runs.store import Record

CURVES = Curves._fields[1:]
"""The rows of a record's `curves`, whose columns are its `curve_rounds`. Each is also a field, as a total."""
SIGNAL_MEASURES = ("signal_regret", "obedience")
"""The fields that a record has only under a correlation device."""

_LIBRARIES = ("ce_envs", "numpy", "numba", "torch", "stable_baselines3", "jax")
_DISTANCE_SECONDS = 60


def seat_records(
    reports: Sequence[Report],
    gave_actions: ArrayLike,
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
    together, players = curves_side_by_side(reports), reports[0].game.num_players
    marks, curves = together.rounds.tolist(), np.array(together[1:]).transpose(3, 2, 0, 1)
    if not np.isfinite(curves).all():
        raise StateError("the regrets or the returns are not finite")
    rounds, spare_seconds = marks[-1], min(_DISTANCE_SECONDS, (distance_limit - seconds) / 4)
    of_all = {
        "rounds": rounds,
        "curve_rounds": marks,
        "wall_time": round(seconds, 3),
        "versions": _versions(),
    }
    of_matches = {
        "ce_gap": together.internal_regret[-1].max(axis=0) / max(rounds, 1),
        "cce_gap": together.external_regret[-1].max(axis=0).clip(0) / max(rounds, 1),
        "ce_distance": [
            report.quick_ce_distance(spare_seconds) if spare_seconds > 0 else None for report in reports
        ],
    }
    of_seats = {
        "seat": np.tile(np.arange(players), len(reports)),
        "gave": np.where(gave_actions, "actions", "probabilities"),
        **{name: curves[:, :, row, -1] for row, name in enumerate(CURVES)},
    }
    if reports[0].obedience is not None:
        of_seats |= {
            name: np.array([getattr(report, name) for report in reports]) for name in SIGNAL_MEASURES
        }

    # Field by field, since a batch has thousands of records and its matches may be short.
    fields = {name: values.ravel().tolist() for name, values in of_seats.items()}
    fields |= {name: np.repeat(np.array(values), players).tolist() for name, values in of_matches.items()}
    fields["curves"] = list(curves.reshape(-1, *curves.shape[2:]))
    blank = of_all | dict.fromkeys(fields)
    records = [blank.copy() for _ in fields["seat"]]
    for name, values in fields.items():
        for record, value in zip(records, values, strict=True):
            record[name] = value
    return [records[start : start + players] for start in range(0, len(records), players)]


def _versions() -> dict[str, str]:
    loaded = {name: str(module.__version__) for name in _LIBRARIES if (module := sys.modules.get(name))}
    return {"python": platform.python_version(), **loaded}
