"""The running sums from which every measure follows. Sums of stretches of play add and subtract."""

from typing import NamedTuple

import numpy as np

from ce_envs.arrays import Floats

REGRETS = ("swap_regret", "internal_regret", "external_regret")
MEASURES = (*REGRETS, "ce_gap")
"""What the environments put into their infos."""


class Sums(NamedTuple):
    """One game's sums, or with a further last axis, those of several lanes."""

    rounds: Floats
    """[1]."""
    earned: Floats
    """[player]: the payoffs, each measured from the player's entry in `Snapshot.origins`."""
    advantages: Floats
    """[player, j * n + k]: the weight on action j, times how much more k paid than what was earned."""
    joint: Floats
    """[profile]: the weight on each action profile; empty if it is not kept."""
    obeyed: Floats
    """[player]: the weight on the recommended action; empty without a correlation device."""
    signal_advantages: Floats
    """Like `advantages`, but j is the recommendation; empty without a correlation device."""
    played: Floats = np.empty((0, 0, 1))
    """[player, action]: the weight on each action; empty for a table, whose `joint` tells."""

    def lanes(self, which: int | slice) -> "Sums":
        """The sums of one lane, or of a slice of the lanes."""
        return Sums(*[array[..., which] if len(array) else array for array in self])

    def minus(self, earlier: "Sums") -> "Sums":
        """The sums of the rounds since `earlier`."""
        return Sums(*map(np.subtract, self, earlier))


def square(tables: Floats, player: int, n: int) -> Floats:
    """A player's n by n table, out of `advantages` or `signal_advantages`."""
    return tables[player, : n * n].reshape(n, n)
