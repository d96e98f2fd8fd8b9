"""The network. It gives each action a logit from that action's features, with the same weights for all."""

from numpy.typing import ArrayLike

from ce_envs.agents.meta_rl.statistics import FEATURES, Statistics, describe_actions, take_feedback
from ce_envs.agents.protocol import Seat
from ce_envs.arrays import as_floats
from ce_envs.compiled import floats, greater, set_products, view
from ce_envs.compiled.columns import exponentiate, minus, normalise, update

HIDDEN = 16
WEIGHTS = FEATURES * HIDDEN + HIDDEN + FEATURES
"""Those of the hidden layer, those from it to the logit, and those straight from the features."""


class Network(Statistics):
    """One hidden layer of rectified units, and a softmax over the actions. It starts uniform.

    Args:
        weights: `WEIGHTS` numbers. They do not change during a match.
    """

    weights = floats(WEIGHTS, "lanes")
    hidden = floats("num_actions", HIDDEN, "lanes")

    def __init__(self, seat: Seat, weights: ArrayLike) -> None:
        super().__init__(seat, sees_all=seat.feedback == "full")
        self.weights[:, 0] = as_floats("weights", weights, (WEIGHTS,))

    def run(self) -> None:
        """Bring the statistics up to date, and pass them through the network."""
        take_feedback(self)
        describe_actions(self)
        n, lanes, hidden, logits = self.num_actions, self.lanes, self.hidden, self.logits
        inputs = view(self.features, 0, (FEATURES, n * lanes))
        set_products(hidden, inputs, view(self.weights, 0, (FEATURES, HIDDEN * lanes)))
        outer = view(self.weights, FEATURES * HIDDEN * lanes, (HIDDEN, lanes))
        direct = view(self.weights, (FEATURES + 1) * HIDDEN * lanes, (FEATURES, lanes))
        set_products(logits, direct, inputs)
        for k in range(n):
            for unit in range(HIDDEN):
                for b in range(lanes):
                    logits[k, b] += outer[unit, b] * greater(hidden[k, unit, b], 0.0)
        exponentiate(logits, self.strategy, self.best)
        update(minus, logits, self.best)
        normalise(self.strategy, self.best)
