"""TreeSwap: a reduction from swap regret to external regret whose cost is linear in the actions."""

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import call, floats, part, size, view
from ce_envs.learners.rules.base import Rule
from ce_envs.learners.rules.hedge import Hedge, Softmax, as_hedge


class TreeSwapRule(Rule):
    """The average of `depth` Hedges, one to a level. They are the lanes of `levels`: level * lanes + b.

    Level k learns from the mean gains of blocks of `base ** k` rounds. At every `base`-th block it restarts
    instead, and hands the blocks' mean up, as an odometer carries a digit.
    """

    levels = part(Softmax)
    depth = size()
    base = floats("lanes")
    blocks = floats("depth", "lanes")
    sums = floats("depth", "num_actions", "lanes")
    carried = floats("num_actions", "lanes")

    def __init__(self, num_actions: int, depth: int, base: int, step: float, tilted: bool = False) -> None:
        levels = Softmax(Hedge(num_actions, step, optimistic=False, tilted=tilted)).side_by_side(depth)
        super().__init__(num_actions, levels=levels, depth=depth)
        self.base[:] = base

    def begin_at(self, lanes: Ints, strategies: Floats) -> None:
        """Every level starts from the strategy, and restarts from it."""
        super().begin_at(lanes, strategies)
        for level in range(self.depth):
            self.levels.begin_at(level * self.lanes + lanes, strategies)

    def run(self) -> None:
        """Carry the gains up to the one level that learns from them, and average all levels."""
        n, depth, lanes, carried, sums = self.num_actions, self.depth, self.lanes, self.carried, self.sums
        shape = n, depth, lanes
        lessons, totals = view(self.levels.gains, 0, shape), view(as_hedge(self.levels.inner).total, 0, shape)
        for b in range(lanes):
            for k in range(n):
                carried[k, b] = self.gains[k, b]
                for level in range(depth):
                    lessons[k, level, b] = 0.0  # Gains of 0 leave a Hedge as it is.
            for level in range(depth):
                self.blocks[level, b] += 1
                if self.blocks[level, b] < self.base[b]:
                    for k in range(n):
                        sums[level, k, b] += carried[k, b]
                        lessons[k, level, b] = carried[k, b]
                    break
                self.blocks[level, b] = 0.0
                for k in range(n):
                    carried[k, b] = (sums[level, k, b] + carried[k, b]) / self.base[b]
                    sums[level, k, b] = totals[k, level, b] = 0.0
        call(self.levels)
        strategies = view(self.levels.strategy, 0, shape)
        for k in range(n):
            for b in range(lanes):
                total = 0.0
                for level in range(depth):
                    total += strategies[k, level, b]
                self.strategy[k, b] = total / depth
