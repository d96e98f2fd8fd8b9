"""`Copies`: the network in each copy of a padded vector environment, with weights of its own in each."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from ce_envs.agents.meta_rl.network import Network
from ce_envs.agents.protocol import Seat
from ce_envs.arrays import Floats, Floats32


class Copies:
    """Plays one episode in each copy of `ce_envs/Suite-v0`, in sampled mode.

    Args:
        weights: [copy, weight].
        masks: [copy, action]: the `action_mask` of the reset.
        track: The feedback level.
    """

    def __init__(self, weights: Floats, masks: Any, track: str) -> None:
        self._strategies, self._full = np.zeros(masks.shape), track == "full"
        self._networks = []
        counts = masks.sum(axis=1)
        for n in np.unique(counts).tolist():
            copies = np.flatnonzero(counts == n)
            seat = Seat(n, 1, 0, 0, (0.0, 1.0), track, Box(0, 1), seed=0)
            network = Network(seat, weights[0]).side_by_side(len(copies))
            network.weights[:] = weights[copies].T
            self._networks.append((copies, network))

    def act(self) -> Floats:
        """[copy, action]: the strategies."""
        for copies, network in self._networks:
            self._strategies[copies, : network.num_actions] = network.strategy.T
        return self._strategies

    def observe(self, observations: Floats32, infos: dict[str, Any]) -> None:
        """Take in what a step has returned. The environment's own reward is not shown to the network."""
        for copies, network in self._networks:
            if self._full:
                network.gains[:] = infos["payoffs"][copies, : network.num_actions].T
            else:
                network.action[:] = infos["action"][copies]
                network.reward[:] = observations[copies, self._strategies.shape[1]]
            network.execute()
