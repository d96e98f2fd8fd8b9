"""Train `meta_rl` on `ce_envs/Suite-v0`, and put its weights into the package.

    python baselines/train_meta_rl.py bandit
    python baselines/train_meta_rl.py full

A match has 5,000 rounds, far more than one can backpropagate through, and what an action teaches may pay
only hundreds of rounds later. So this is an evolution strategy, which needs only each episode's return. Each
generation nudges the weights in many random directions, plays both signs of each nudge in the same game, and
moves towards the signs that did better. An interrupted job picks up at its last generation.
"""

import argparse
import json
import time
from pathlib import Path

import gymnasium
import numpy as np

from ce_envs.agents.meta_rl.copies import Copies
from ce_envs.agents.meta_rl.network import FEATURES, HIDDEN, WEIGHTS
from ce_envs.files import write_atomically

SUITE, PAIRS, NUDGE = "tune", 256, 0.1
# Each stage has its generations, the rounds of an episode, the power of regret that it lowers, and the
# learning rate at its start and end. Short episodes are a cheap way to the right neighbourhood. The square
# root keeps the hardest games from drowning out the others, and the last stage goes after rare bad episodes.
STAGES = {
    "bandit": [
        (150, 500, 0.5, 0.06, 0.04),
        (150, 1500, 0.5, 0.04, 0.03),
        (200, 5000, 0.5, 0.03, 0.003),
        (150, 5000, 1.0, 0.02, 0.002),
    ],
    "full": [(120, 500, 0.5, 0.06, 0.04), (100, 1500, 0.5, 0.04, 0.03), (100, 5000, 1.0, 0.03, 0.003)],
}


def play(envs, weights, seeds, track):
    """Each copy's swap regret over one episode, with its own row of weights."""
    _, infos = envs.reset(seed=seeds.tolist())
    networks, regret = Copies(weights, infos["action_mask"], track), 0
    for _ in range(envs.max_cycles):
        observations, rewards, _, _, infos = envs.step(networks.act())
        networks.observe(observations, infos)
        regret = regret - rewards
    return regret.clip(0)


def estimate_gradient(envs, weights, random, track, power):
    """The direction in which regret grows, and the mean score of the nudged networks."""
    nudges, seeds = random.standard_normal((PAIRS, WEIGHTS)), random.integers(2**62, size=PAIRS)
    regret = play(envs, weights + NUDGE * np.concatenate([nudges, -nudges]), np.tile(seeds, 2), track)
    plus, minus = (regret**power).reshape(2, PAIRS)
    return (plus - minus) @ nudges / (PAIRS * (plus - minus).std()), 1000 * regret.mean() / envs.max_cycles


def first_state():
    random = np.random.default_rng(0)
    hidden = random.normal(0, FEATURES**-0.5, FEATURES * HIDDEN)
    weights = np.concatenate([hidden, random.normal(0, 0.3, HIDDEN), np.zeros(FEATURES)])
    return {"generation": 0, "rounds": 0, "seconds": 0, "weights": weights, "momentum": np.zeros(WEIGHTS)}


def train(track, checkpoint, stages):
    state = json.loads(checkpoint.read_text()) if checkpoint.exists() else first_state()
    weights, momentum = np.array(state["weights"]), np.array(state["momentum"])
    options = {"suite": SUITE, "track": track, "action_mode": "sampled", "reward": "regret"}
    envs = gymnasium.make_vec("ce_envs/Suite-v0", 2 * PAIRS, **options)
    plan = [
        (*stage, rate) for count, *stage, first, last in stages for rate in np.linspace(first, last, count)
    ]
    for generation, (rounds, power, rate) in list(enumerate(plan))[state["generation"] :]:
        started, envs.max_cycles = time.process_time(), rounds
        random = np.random.default_rng([1, generation])
        gradient, score = estimate_gradient(envs, weights, random, track, power)
        momentum = 0.8 * momentum + 0.2 * gradient * np.sqrt(PAIRS)
        weights = weights - rate * momentum
        state = {
            "generation": generation + 1,
            "rounds": state["rounds"] + 2 * PAIRS * rounds,
            "seconds": state["seconds"] + time.process_time() - started,
            "weights": weights.tolist(),
            "momentum": momentum.tolist(),
        }
        write_atomically(checkpoint, json.dumps(state).encode())
        print(f"generation {generation + 1}: score {score:.2f}, {state['seconds']:.0f} s", flush=True)
    return state


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train meta_rl for one track.")
    parser.add_argument("track", choices=["bandit", "full"])
    track = parser.parse_args().track
    Path("results").mkdir(exist_ok=True)
    state = train(track, Path("results") / f"meta_rl-{track}.json", STAGES[track])
    trained = {"format": 1, "suite": SUITE, "rounds": state["rounds"], "weights": state["weights"]}
    folder = Path(__file__).parent.parent / "ce_envs" / "agents" / "meta_rl"
    (folder / f"{track}.json").write_text(json.dumps(trained) + "\n")
