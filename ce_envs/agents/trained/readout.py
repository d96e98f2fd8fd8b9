"""`Readout`: from a network's outputs to the strategy that its environment would have played."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ce_envs.arrays import Floats, Floats32
from ce_envs.errors import InputError

OUTPUTS = ("logits", "weights", "values")


@dataclass(frozen=True)
class Readout:
    """How a network's outputs are played.

    Attributes:
        output: What they are: `"logits"`; `"weights"`, such as probabilities; or `"values"`, of which the
            greatest is played.
        spare: What becomes of the actions that the seat does not have. They are `"dropped"`, as by a mask.
            Or they stand for a `"random"` action, as padding does. Or they are `"wrapped"` around.
        exploration: With values, the chance of a random action instead.
    """

    output: str
    spare: Literal["dropped", "random", "wrapped"] = "dropped"
    exploration: float = 0.0

    def __call__(self, outputs: Floats32, actions: int) -> Floats:
        """The strategy of a seat with that many actions."""
        chances = self._chances(outputs[:actions] if self.spare == "dropped" else outputs)
        if len(chances) == actions:
            return chances
        if self.spare == "wrapped":
            return np.asarray(np.bincount(np.arange(len(chances)) % actions, chances), np.float64)
        spread: Floats = chances[:actions] + sum(chances[actions:].tolist()) / actions
        return spread

    def _chances(self, outputs: Floats32) -> Floats:
        # For so few numbers, Python's `max`, `min` and `sum` are faster than NumPy's.
        weights: Floats = outputs.astype(np.float64)
        if self.output == "logits":
            weights = np.exp(weights - max(outputs.tolist()))
        elif self.output == "values":
            weights.fill(self.exploration / len(weights))
            weights[outputs.argmax()] += 1 - self.exploration
        elif min(outputs.tolist()) < 0:
            raise InputError(f"the network's weights must not be negative, got {outputs}: are they logits?")
        total = sum(weights.tolist())
        return weights / total if total else np.full(len(weights), 1 / len(weights))
