"""Models saved with ce_envs 0.1.0, whose spaces are not marked with what their observations meant."""

from typing import Any

from ce_envs.agents.protocol import FEEDBACK_LEVELS, ObservationLayout, Seat
from ce_envs.agents.trained.conditions import Conditions
from ce_envs.agents.trained.views import View
from ce_envs.agents.trained.wrappers import Transform
from ce_envs.arrays import Floats32
from ce_envs.errors import InputError

GIVE_THE_WRAPPERS = (
    "pass vec_normalize=, the file that VecNormalize.save wrote, "
    "or env=, an environment that is wrapped as it was in training"
)


class UnmarkedConditions(Conditions):
    """Conditions that are worked out for each seat, from the model's width and its last observation."""

    def __init__(
        self,
        observations: Any,
        actions: Any,
        transforms: list[Transform],
        feedback: str | None,
        shared: bool,
        sample: Floats32 | None,
    ) -> None:
        least = ObservationLayout(None, 0, feedback or "bandit", 0, signal=False, mixed=False, shared=shared)
        super().__init__(least, observations, actions, transforms)
        self._feedback, self._shared, self._sample = feedback, shared, sample

    def view_for(self, seat: Seat) -> View:
        """The part of this seat's observations that the model takes. Raises if it cannot play there."""
        self._check_actions(seat)
        seat.require(self.layout.feedback, "this model")
        offered = View.of_seat(seat)
        view = offered.at(self._feedback or seat.feedback)
        if self._feedback is None and not self._shared:
            view = self._view_by_width(offered)
        if self.inputs != (self._shared_width(seat, view) if self._shared else view.width):
            raise InputError(
                f"the model takes {self.inputs} inputs, which do not fit seat {seat.index} ({view}): give it "
                "the game, feedback and history of its training, and env= if it was trained under wrappers"
            )
        if not self._shared:
            check_sample(self._sample, view)
        return view

    def _view_by_width(self, offered: View) -> View:
        """The view of the model's width, unless another game would explain that too."""
        levels = FEEDBACK_LEVELS[: FEEDBACK_LEVELS.index(offered.feedback) + 1]
        fitting = [level for level in levels if offered.at(level).width == self.inputs]
        view = offered if not fitting or offered.feedback in fitting else offered.at(fitting[0])
        checkable = view == offered and self._sample is not None and self._sample.any()
        if fitting == ["actions"] and _is_as_wide_as_full_feedback(view) and not checkable:
            raise InputError(
                f"the model's {self.inputs} inputs could be 'actions' feedback in this game, or 'full' "
                "feedback in a smaller one: pass feedback=, the level that it was trained with"
            )
        return view

    def _shared_width(self, seat: Seat, view: View) -> int:
        """The width of `SelfPlayVecEnv`'s observations in this game, if its largest player fits the model."""
        counts = sorted(seat.action_counts or [self.outputs])
        if counts[-1] != self.outputs:
            raise InputError(f"the model has {self.outputs} actions, but no player has that many")
        widest = view._replace(actions=counts[-1], others=tuple(counts[:-1])).at(view.feedback)
        return widest.width + seat.num_players


def check_sample(sample: Floats32 | None, view: View, padded: bool = False) -> None:
    """Raise if a model's last observation in training, where it is known, was not one of this view."""
    if sample is not None and not view.could_show(sample, padded):
        raise InputError(
            f"the model's last observation in training was not one of {view}: check the game and "
            f"feedback=, pass shared=True for a self-play model, or for wrappers {GIVE_THE_WRAPPERS}"
        )


def _is_as_wide_as_full_feedback(view: View) -> bool:
    """Whether full feedback against smaller players would take as many entries as this `"actions"` view."""
    fewer_actions, remainder = divmod(view.actions, view.history)
    return remainder == 0 and fewer_actions < sum(view.others)
