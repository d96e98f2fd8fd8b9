"""The conditions of a model's training, from its environment or from the traces in its file."""

from typing import Any

import numpy as np
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

from ce_envs.agents.protocol import ObservationLayout
from ce_envs.agents.trained.conditions import Conditions, is_unit_vector
from ce_envs.agents.trained.views import View
from ce_envs.agents.trained.wrappers import Wrapping
from ce_envs.errors import InputError
from ce_envs.sb3.unmarked import GIVE_THE_WRAPPERS, UnmarkedConditions, check_sample


def conditions_of(
    model: Any, env: Any, vec_normalize: VecNormalize | None, feedback: str | None, shared: bool
) -> Conditions:
    """What a model saw while it learned. The arguments are those of `ModelAgent`."""
    wrapping = _wrapping(model, env, vec_normalize)
    space, actions, transforms = wrapping.core.observation_space, model.action_space, wrapping.transforms()
    layout = ObservationLayout.of(space)
    # Wrappers that replace the observation space drop its layout, but leave the action space's.
    if not is_unit_vector(space) or (layout is None and hasattr(actions, "layout")):
        raise InputError(
            f"the model's observations, {space}, were changed by a wrapper: "
            "pass env=, an environment that is wrapped as it was in training"
        )
    if layout is not None and feedback not in (None, layout.feedback):
        raise InputError(f"the model was trained with {layout.feedback!r} feedback, not {feedback!r}")
    if is_maskable(model):
        _check_masks(model, wrapping, padded=bool(layout and layout.padded), vouched_for=env is not None)

    knows_wrappers = env is not None or vec_normalize is not None or transforms
    sample = None if knows_wrappers else _untouched_observation(model, layout)
    if layout is None:
        return UnmarkedConditions(space, actions, transforms, feedback, shared, sample)
    conditions = Conditions(layout, space, actions, transforms)
    if not layout.shared:
        view = View.of_layout(layout, layout.seat or 0, conditions.outputs)
        check_sample(sample, view, layout.padded)
    return conditions


def is_maskable(model: Any) -> bool:
    """Whether the model learns with action masks, as MaskablePPO does."""
    return hasattr(getattr(model, "rollout_buffer", None), "action_masks")


def _wrapping(model: Any, env: Any, vec_normalize: VecNormalize | None) -> Wrapping:
    """The model's wrappers. Where there is no environment, whatever has its spaces stands for the core."""
    if env is not None and vec_normalize is not None:
        raise InputError("pass env= or vec_normalize=, not both: VecNormalize.load puts them together")
    given = env if vec_normalize is None else vec_normalize
    if given is None:
        return Wrapping(model, []) if model.env is None else Wrapping.of(model.env)
    wrapping = Wrapping.of(env) if vec_normalize is None else Wrapping(model, [vec_normalize])
    if given.observation_space.shape != model.observation_space.shape:
        raise InputError(
            f"the model takes observations of shape {model.observation_space.shape}, "
            f"but the given {type(given).__name__} has {given.observation_space.shape}"
        )
    return wrapping


def _untouched_observation(model: Any, layout: ObservationLayout | None) -> Any:
    """The last observation of a model with no known wrappers, if it kept one. Raises if it was normalised.

    A saved model keeps no wrappers, so this observation is the only trace of them.
    """
    last = None if model._last_obs is None else np.ravel(model._last_obs[0])
    if last is not None and (last.min() < 0 or last.max() > 1):
        raise InputError(f"the model was trained on rescaled observations: {GIVE_THE_WRAPPERS}")
    if isinstance(model, OffPolicyAlgorithm):
        # It keeps an original observation in any case, and bare payoffs may look the same when normalised.
        only_payoffs = layout and layout.feedback == "full" and not (layout.history or layout.signal)
        if only_payoffs and model.env is None:
            raise InputError(f"with history=0, the file cannot show VecNormalize: {GIVE_THE_WRAPPERS}")
    elif model._last_original_obs is not None and model.get_vec_normalize_env() is None:
        # If it only scaled rewards, there are exact zeros, which normalising does not leave.
        stepped = last is not None and hasattr(model, "rollout_buffer") and model.num_timesteps > 0
        if not (stepped and not np.all(last)):
            raise InputError(f"the model was trained under VecNormalize: {GIVE_THE_WRAPPERS}")
    return last


def _check_masks(model: Any, wrapping: Wrapping, padded: bool, vouched_for: bool) -> None:
    """A match masks only padding, so MaskablePPO would play the actions that other masks forbade it."""
    if not vouched_for and model.rollout_buffer.full and model.rollout_buffer.action_masks.all():
        return
    if _adds_masks(wrapping) or not (padded or vouched_for):
        raise InputError(
            "this model may rely on action masks of its own, and a match masks only padding: "
            "to play it with every real action allowed, pass as env an environment without such masks"
        )


def _adds_masks(wrapping: Wrapping) -> bool:
    from sb3_contrib.common.wrappers import ActionMasker  # Only its own models learn with masks.

    core = wrapping.core
    if isinstance(core, SubprocVecEnv) and not core.closed and any(core.env_is_wrapped(ActionMasker)):
        return True
    return any(hasattr(type(wrapper), "action_masks") for wrapper in wrapping.wrappers)
