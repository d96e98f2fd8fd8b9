"""A trained Stable-Baselines3 model as an agent that no longer learns."""

import os
from dataclasses import replace
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecNormalize

from ce_envs.agents.protocol import FEEDBACK_LEVELS
from ce_envs.agents.trained.agent import TrainedAgent
from ce_envs.errors import InputError, check_choice
from ce_envs.sb3.loading import load_model, load_vec_normalize
from ce_envs.sb3.networks import frozen_network, readout_of
from ce_envs.sb3.training import conditions_of, is_maskable


class ModelAgent(TrainedAgent):
    """An agent factory that plays what `model.predict` would in the model's environment, or refuses.

    It declares the model's probabilities; a model whose actions are weights plays those that it draws.
    The policy and any normalising statistics are copied, so further training does not change the agent.

    Args:
        model: A model, or the path of a saved one. A saved model can run code: load only your own.
        algorithm: The class that loads a saved model. By default, the one that saved it.
        feedback: The level that it was trained on. Only a model saved with ce_envs 0.1.0 may need it.
        shared: Whether it was trained on a `SelfPlayVecEnv`. Only a model saved with ce_envs 0.1.0 needs it.
        env: An environment that is wrapped as the model's was in training. By default, the model's own.
        vec_normalize: Instead of `env`, the model's `VecNormalize`, or the path of the saved one.
        deterministic: As for `predict`. A model whose actions are weights then plays them without noise,
            which is still a mixed strategy. A discrete one plays only its likeliest action.
    """

    def __init__(
        self,
        model: BaseAlgorithm | str | os.PathLike[str],
        algorithm: type[BaseAlgorithm] | None = None,
        feedback: str | None = None,
        shared: bool = False,
        *,
        env: Any = None,
        vec_normalize: VecNormalize | str | os.PathLike[str] | None = None,
        deterministic: bool = False,
    ) -> None:
        if feedback is not None:
            check_choice("feedback level", feedback, FEEDBACK_LEVELS)
        if not isinstance(deterministic, bool):
            raise InputError(f"deterministic must be true or false, got {deterministic!r}")
        if isinstance(model, str | os.PathLike):
            model = load_model(model, algorithm)
        elif not isinstance(model, BaseAlgorithm):
            raise InputError(f"expected a Stable-Baselines3 model or its path, got {type(model).__name__}")
        if not type(model).predict.__module__.startswith(("stable_baselines3.", "sb3_contrib.")):
            raise InputError(f"{type(model).__name__} has a predict of its own: wrap that in an agent")
        statistics = None if vec_normalize is None else load_vec_normalize(vec_normalize)
        conditions = conditions_of(model, env, statistics, feedback, shared)
        super().__init__(
            f"frozen_{type(model).__name__.lower()}",
            frozen_network(model, deterministic),
            replace(readout_of(model, deterministic), spare=conditions.spare_actions(is_maskable(model))),
            conditions,
            model.num_timesteps,
        )
