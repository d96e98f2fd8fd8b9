"""What training on many games costs: steps against those in one game, and resets against steps."""

import gymnasium
from harness import Case

import ce_envs

COPIES, ROUNDS = 256, 100


def stepper(name, **options):
    """Plays `ROUNDS` steps of episodes that do not end."""
    envs = gymnasium.make_vec(name, COPIES, max_cycles=5000, **options)
    envs.reset(seed=0)
    envs.max_cycles, actions = 10**9, envs.action_space.sample()

    def steps():
        for _ in range(ROUNDS):
            envs.step(actions)

    return steps


def resetter(name, **options):
    """Ends an episode, with its reports, and starts the next."""
    envs = gymnasium.make_vec(name, COPIES, max_cycles=ROUNDS, **options)
    envs.reset(seed=0)
    actions = envs.action_space.sample()

    def reset():
        envs.step(actions)
        envs.reset()

    return reset


def cases():
    repeated, suite = "ce_envs/RepeatedGame-v0", "ce_envs/Suite-v0"
    for mode in "discrete", "sampled":
        for track in "bandit", "full":
            ours = stepper(suite, track=track, action_mode=mode)
            fixed = stepper(repeated, game="random:actions=8x8", feedback=track, action_mode=mode)
            yield Case(
                f"A step of `Suite-v0`, {track}, {mode}", "one 8x8 game", ours, fixed, 1 / 3, None, ROUNDS
            )
        for label, name, options in (
            ("`Suite-v0`", suite, {}),
            ("`RandomGames`, 8x8", repeated, {"game": ce_envs.RandomGames("random:actions=8x8")}),
        ):
            reset, steps = (make(name, action_mode=mode, **options) for make in (resetter, stepper))
            yield Case(f"A reset of {label}, {mode}", f"{ROUNDS} of its steps", reset, steps, 1)
