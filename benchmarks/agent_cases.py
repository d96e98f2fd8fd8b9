"""Every built-in agent and every option of `play`, which may cost at most three times what SL-OMWU does."""

from functools import partial

import gymnasium
import numpy as np
from harness import Case

import ce_envs

GAME = ce_envs.load_game("random", actions=(3, 3), seed=1)
OTHER_GAME = ce_envs.load_game("random", actions=(3, 3), seed=2)
SIGNAL = {"signal": np.full((3, 3), 1 / 9)}
ROUNDS, COPIES, STEPS = 50_000, 256, 1000
TARGET = 1 / 3

NEED_A_SIGNAL = ("obedient", "per_signal")
ADVERSARIES = ("payoff_minimiser", "regret_maximiser", "turncoat")
COMPILED = [
    name for name in ce_envs.list_agents() if name not in ("ppo", "a2c", "dqn", "axelrod", "roshambo")
]


def episode(opponents, **options):
    """A whole episode of every copy, with its reset."""
    env = gymnasium.make_vec(
        "ce_envs/RepeatedGame-v0", COPIES, game=GAME, opponents=opponents, max_cycles=STEPS, **options
    )
    moves = list(np.random.default_rng(0).integers(3, size=(STEPS, COPIES)))

    def run():
        env.reset()
        for actions in moves:
            env.step(actions)

    return run


def vector(name, opponents, **options):
    return Case(
        f"`make_vec`, {name}",
        "`sl_omwu`",
        episode(opponents, **options),
        episode("sl_omwu"),
        TARGET,
        None,
        STEPS,
    )


def match(name, agents, game=GAME, **options):
    ours, peer = (
        partial(ce_envs.play, game, agents, ROUNDS, **options),
        partial(ce_envs.play, GAME, "sl_omwu", ROUNDS),
    )
    return Case(f"`play`, {name}", "`sl_omwu`", ours, peer, TARGET, None, ROUNDS)


def cases():
    for make in vector, match:
        for name in COMPILED:
            agents = ["sl_omwu", name] if make is match and name in ADVERSARIES else name
            yield make(f"`{name}`", agents, **(SIGNAL if name in NEED_A_SIGNAL else {}))
    yield vector("a population of three", ce_envs.Population(["sl_omwu", "bm_prm", "switching"]))
    yield vector(
        "a population of all", ce_envs.Population([name for name in COMPILED if name not in NEED_A_SIGNAL])
    )
    yield match("with noise", "sl_exp3", noise=0.5)
    yield match("with a signal", "sl_omwu", **SIGNAL)
    yield match("with a trace", "sl_omwu", trace=True)
    yield match("on a `Schedule`", "sl_omwu", ce_envs.Schedule([GAME, OTHER_GAME], 100))
    yield match("on a `Drift`", "sl_omwu", ce_envs.Drift(GAME, OTHER_GAME, ROUNDS))
    yield match(
        "with all four", "sl_exp3", ce_envs.Drift(GAME, OTHER_GAME, ROUNDS), noise=0.5, trace=True, **SIGNAL
    )
