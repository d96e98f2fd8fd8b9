"""Algorithm 2 of Anagnostides et al. (STOC 2022): OMWU over rooted trees."""

import numpy as np

from ce_envs.arrays import Floats, Ints
from ce_envs.compiled import call, floats, size, view
from ce_envs.compiled.columns import normalise
from ce_envs.learners.base import RuleLearner, check_actions
from ce_envs.learners.initial import Initial, set_initial
from ce_envs.learners.markov import rooted_trees, tree_roots
from ce_envs.learners.omwu import check_step
from ce_envs.learners.rules.hedge import Hedge, Over, Softmax
from ce_envs.learners.rules.reductions import swap_gain


class TreeRule(Over):
    """OMWU over the rooted trees, where a tree gains what its edges do."""

    trees = size()
    parents = floats("trees", "num_actions", "lanes")
    roots = floats("trees", "lanes")
    total = floats("lanes")

    def __init__(self, num_actions: int, step: float | None, tilted: bool = False) -> None:
        trees = rooted_trees(num_actions)
        super().__init__(num_actions, inner=Softmax(Hedge(len(trees), step, tilted=tilted)), trees=len(trees))
        self.parents[..., 0], self.roots[:, 0] = trees, tree_roots(trees)

    def begin_at(self, lanes: Ints, strategies: Floats) -> None:
        """A tree starts with the product of its edges' weights, as Stoltz and Lugosi's pairs have them."""
        super().begin_at(lanes, strategies)
        trees, logs = rooted_trees(self.num_actions), np.log(strategies)
        prior = logs[trees].sum(axis=1) - logs[tree_roots(trees)]  # The root is its own parent, by no edge.
        self.inner.inner.set_prior(lanes, prior)
        self.inner.strategy[:, lanes] = np.exp(prior - np.logaddexp.reduce(prior))

    def run(self) -> None:
        """Every lane has the same trees, so the first lane's serve for all."""
        n, lanes, strategy = self.num_actions, self.lanes, self.strategy
        tree_gains = view(self.inner.gains, 0, (self.trees, lanes))
        for tree in range(self.trees):
            for b in range(lanes):
                tree_gains[tree, b] = 0.0
            for j in range(n):
                parent = int(self.parents[tree, j, 0])
                for b in range(lanes):
                    tree_gains[tree, b] += swap_gain(strategy, self.gains, j, parent, b)
        call(self.inner)
        weights = view(self.inner.strategy, 0, (self.trees, lanes))
        for k in range(n):
            for b in range(lanes):
                strategy[k, b] = 0.0
        for tree in range(self.trees):
            root = int(self.roots[tree, 0])
            for b in range(lanes):
                strategy[root, b] += weights[tree, b]
        normalise(strategy, self.total)  # A sum of so many weights has rounding errors that show.


class TreeOMWU(RuleLearner):
    """Plays each action with the weight of the trees rooted at it. With a constant `eta`, equals SL-OMWU.

    There are n^(n-1) trees, so this is for studying the theorem, with at most seven actions. The arguments
    are those of `OMWU`.
    """

    def __init__(
        self,
        num_actions: int,
        eta: float | None = None,
        payoff_range: tuple[float, float] = (0, 1),
        *,
        scale: str = "range",
        initial: Initial = None,
        seed: int | None = None,
    ) -> None:
        rule = TreeRule(check_actions(num_actions), check_step(eta), tilted=initial is not None)
        super().__init__(set_initial(rule, initial, seed), payoff_range, scale)
