"""How a policy that plays every seat is told which one it is in."""

import numpy as np
from numpy.typing import ArrayLike

from ce_envs.agents.protocol import ObservationLayout
from ce_envs.arrays import Floats32


def seat_code(layout: ObservationLayout, seats: ArrayLike, players: int) -> Floats32:
    """[..., entry]: each seat as a one-hot vector; or in a game without a table, in binary, low digit first.

    One-hot vectors for a crowd would grow with the square of its players. The number of `players`
    counts only if the layout does not have it.
    """
    players, column = len(layout.action_counts or range(players)), np.asarray(seats)[..., None]
    if layout.loads is None:
        return np.array(column == np.arange(players), np.float32)
    return np.array(column >> np.arange((players - 1).bit_length()) & 1, np.float32)
