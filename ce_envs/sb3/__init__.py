"""Everything that needs Stable-Baselines3 (the `sb3` extra)."""

from ce_envs.errors import MissingExtraError

try:
    import stable_baselines3  # noqa: F401
except ModuleNotFoundError as error:
    raise MissingExtraError.of("Stable-Baselines3", "sb3") from error

from ce_envs.sb3.callback import RegretCallback
from ce_envs.sb3.models import ModelAgent
from ce_envs.sb3.networks import action_probabilities
from ce_envs.sb3.policies import LearnerPolicy
from ce_envs.sb3.vec_env import SeatVecEnv, SelfPlayVecEnv, SuiteVecEnv

__all__ = [
    "LearnerPolicy",
    "ModelAgent",
    "RegretCallback",
    "SeatVecEnv",
    "SelfPlayVecEnv",
    "SuiteVecEnv",
    "action_probabilities",
]
