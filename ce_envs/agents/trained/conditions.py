"""`Conditions`: what a policy saw while it learned, and so where it can play."""

from typing import Any, Literal

import numpy as np
from gymnasium.spaces import Box, Discrete, flatdim

from ce_envs.agents.pretraining import Pretraining
from ce_envs.agents.protocol import ObservationLayout, Seat
from ce_envs.agents.trained.views import View
from ce_envs.agents.trained.wrappers import Transform
from ce_envs.errors import InputError


class Conditions:
    """The conditions of a policy's training.

    Args:
        layout: What the observations meant before any wrapper changed them.
        observations: Their space.
        actions: The space of the policy's actions.
        transforms: What was then done to each observation on its way to the policy, in order.
    """

    def __init__(
        self, layout: ObservationLayout, observations: Any, actions: Any, transforms: list[Transform]
    ) -> None:
        if not (is_unit_vector(actions) or (isinstance(actions, Discrete) and actions.start == 0)):
            raise InputError(f"the model's actions, {actions}, are not those of a ce_envs environment")
        self.layout, self.transforms = layout, transforms
        self.inputs, self.outputs = flatdim(observations), flatdim(actions)
        self.discrete = isinstance(actions, Discrete)

    def pretraining(self, rounds: int | None) -> Pretraining:
        """The declaration of a policy that trained for so long under these conditions."""
        return Pretraining(self.layout.suite or "custom games", rounds)

    def spare_actions(self, masked: bool) -> Literal["dropped", "random", "wrapped"]:
        """What the environment made of the actions that a seat did not have, as `Readout` names it."""
        if masked or not self.discrete:
            return "dropped"
        return "random" if self.layout.padded else "wrapped"

    def view_for(self, seat: Seat) -> View:
        """The form in which the policy takes this seat's observations. Raises if it cannot play there."""
        layout = self.layout
        self._check_actions(seat)
        seat.require(layout.feedback, "this model")
        if layout.shared:
            counts = layout.action_counts or ()
            if len(counts) < seat.num_players or (len(counts) > seat.num_players and not layout.padded):
                raise InputError(f"the model was trained with {len(counts)} players, not {seat.num_players}")
            trained = View.of_layout(layout, seat.index, counts[seat.index])
        else:
            trained = View.of_layout(layout, layout.seat or 0, self.outputs)
        offered = View.of_seat(seat).at(layout.feedback)
        if not trained.can_be_made_from(offered, layout.padded):
            at_most = "at most " * layout.padded
            raise InputError(
                f"the model was trained with {at_most}{trained}, but seat {seat.index} has {offered}"
            )
        return trained

    def _check_actions(self, seat: Seat) -> None:
        may_have_spare = self.layout.shared or self.layout.padded
        if self.outputs < seat.num_actions or (self.outputs > seat.num_actions and not may_have_spare):
            raise InputError(
                f"the model has {self.outputs} actions, but seat {seat.index} has {seat.num_actions}: "
                "to play games of many sizes, train it with pad_to or on ce_envs/Suite-v0"
            )


def is_unit_vector(space: Any) -> bool:
    """Whether this is a space such as ce_envs has for observations and for weights."""
    if not isinstance(space, Box) or len(space.shape) != 1 or space.dtype != np.float32:
        return False
    return bool((space.low == 0).all() and (space.high == 1).all())
