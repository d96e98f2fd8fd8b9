"""Repeated normal-form games as RL environments, with no-swap-regret learners and a benchmark."""

import gymnasium
import lazy_loader
import pettingzoo

from ce_envs.sources import source_digest

__version__ = "0.2.0"

# Taken now, so that if the files change while we run, old code is never cached under the new digest.
source_digest()

# The public names are listed in __init__.pyi, and each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

gymnasium.register(
    "ce_envs/RepeatedGame-v0",
    entry_point="ce_envs.envs.seat:RepeatedGameEnv",
    vector_entry_point="ce_envs.envs.seat_vector:RepeatedGameVectorEnv",
    disable_env_checker=True,  # That wrapper breaks for good if the first reset or step is refused.
)
gymnasium.register(
    "ce_envs/Suite-v0",
    entry_point="ce_envs.benchmark.suite_env:SuiteEnv",
    vector_entry_point="ce_envs.benchmark.suite_env:SuiteVectorEnv",
    disable_env_checker=True,
)
pettingzoo.register("parallel", "ce_envs/RepeatedGame-v0", "ce_envs.envs.parallel:parallel_env")
pettingzoo.register("aec", "ce_envs/RepeatedGame-v0", "ce_envs.envs.aec:env")
