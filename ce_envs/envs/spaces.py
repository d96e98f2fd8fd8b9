"""`MaskedWeights`: a space of weights that PettingZoo's tools can sample under an action mask."""

from typing import Any

from gymnasium.spaces import Box


class MaskedWeights(Box):
    """PettingZoo hands `info["action_mask"]` to `sample`, and a plain `Box` refuses that."""

    def __init__(self, weights: Box) -> None:
        vars(self).update(vars(weights))

    def sample(self, mask: Any = None, probability: None = None) -> Any:
        """Random weights, which are 0 wherever the mask is."""
        weights = super().sample(probability=probability)
        return weights if mask is None else weights * mask
