"""Games in which the others matter only through the sum of their actions' numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ce_envs.arrays import Floats
from ce_envs.games.checks import checked_count, checked_rows
from ce_envs.games.compact.base import CompactGame
from ce_envs.games.limits import check_crowd


class SumGame(CompactGame):
    """Action a pays `own[a] + slopes[a] * (the sum of the others' actions)`, as in Cournot's market."""

    kind = "sums"
    own: Floats
    slopes: Floats

    def __init__(self, num_players: int, own: ArrayLike, slopes: ArrayLike, **names: Any) -> None:
        players = checked_count("the number of players", num_players)
        self._keep(**checked_rows(own=own, slopes=slopes))
        check_crowd(players, len(self.own))
        super().__init__((len(self.own),) * players, **names)

    @property
    def is_anonymous(self) -> bool:
        """All players are alike."""
        return True

    def _arguments(self) -> dict[str, Any]:
        return {"num_players": self.num_players, "own": self.own, "slopes": self.slopes}

    def _data(self) -> tuple[NDArray[Any], ...]:
        return self.own, self.slopes

    def _bounds(self) -> Floats:
        greatest_sum = (self.num_players - 1) * (len(self.own) - 1)
        ends = np.array([self.own, self.own + self.slopes * greatest_sum])
        return np.tile([ends.min(), ends.max()], (self.num_players, 1))
