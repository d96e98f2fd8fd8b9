"""Give every tunable entry the same number of trials, on the same sample of the `tune` suite.

    python baselines/tune.py [ENTRY...]

The trials go to `baselines/trials.json`, and the best settings to `ce_envs/agents/settings.json`, where
registered agents start from them. The constant steps are for their own rows, and are no defaults. Runs are
stored under `results/tune`, so an interrupted search picks up where it stopped.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import optuna
from optuna.distributions import CategoricalDistribution as OneOf
from optuna.distributions import FloatDistribution

import ce_envs

TRIALS = 12
HERE = Path(__file__).parent
DEFAULTS = HERE.parent / "ce_envs" / "agents" / "settings.json"
CONSTANT_STEP = ("omwu", "sl_omwu", "bm_omwu")


def between(low, high):
    return FloatDistribution(low, high, log=True)


# Regret is about the round at hand, but opponents react, so looking ahead may pay.
DISCOUNT = {"gamma": OneOf([0.0, 0.5, 0.9])}
POLICY_GRADIENT = {**DISCOUNT, "learning_rate": between(5e-4, 1e-2), "ent_coef": between(1e-3, 0.1)}
PPO = {**POLICY_GRADIENT, "n_steps": OneOf([32, 64, 128]), "n_epochs": OneOf([2, 4, 8])}
A2C = {**POLICY_GRADIENT, "n_steps": OneOf([8, 16, 32]), "normalize_advantage": OneOf([False, True])}
DQN = {
    **DISCOUNT,
    "target_update_interval": OneOf([50, 200]),
    "learning_rate": between(5e-4, 1e-2),
    "learning_starts": OneOf([50]),
    "train_freq": OneOf([4, 8]),
    "buffer_size": OneOf([200, 1000, 5000]),
    "exploration_fraction": between(0.02, 0.3),
    "exploration_final_eps": between(0.005, 0.1),
}
EXP3 = {"eta": between(0.5, 30), "gamma": between(0.05, 10)}
Q_LEARNING = {
    "learning_rate": between(0.01, 0.5),
    "exploration": between(0.01, 0.5),
    "decay": between(1e-5, 3e-3),
}

SPACES = {
    **{f"{agent}/full": {"eta": between(0.03, 10)} for agent in CONSTANT_STEP},
    "bm_barrier/full": {"eta": between(0.1, 30)},
    **{f"{agent}/bandit": EXP3 for agent in ("exp3", "sl_exp3", "bm_exp3")},
    "q_learning/bandit": Q_LEARNING,
    **{f"ppo/{track}": PPO for track in ("bandit", "actions", "full")},
    "a2c/bandit": A2C,
    "dqn/bandit": DQN,
}


def sample_of_tune():
    """One run in each family of `tune`, against each class and opponent in turn. All entries get the same."""
    suite = ce_envs.get_suite("tune")
    families = [suite.scenarios[first : first + 3] for first in range(0, len(suite.scenarios), 3)]
    scenarios = [classes[(place + place // 3) % 3] for place, classes in enumerate(families)]
    return replace(suite, name="tune_sample", scenarios=scenarios, seeds=1)


def search(entry):
    """The entry's trials, best first."""
    agent, track = entry.split("/")
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=TRIALS // 2))
    suite, trials = sample_of_tune(), []
    for number in range(1, TRIALS + 1):
        # A discount stays only if it beats the same settings without one.
        if (
            number == TRIALS
            and SPACES[entry].get("gamma") is DISCOUNT["gamma"]
            and study.best_params["gamma"]
        ):
            study.enqueue_trial(study.best_params | {"gamma": 0.0})
        trial = study.ask(SPACES[entry])
        options = {key: float(f"{x:.2g}") if isinstance(x, float) else x for key, x in trial.params.items()}
        results = ce_envs.evaluate(ce_envs.AgentSpec(agent, **options), suite, track, out="results/tune")
        print(results, flush=True)
        if not results.complete:
            sys.exit(1)
        study.tell(trial, results.score)
        trials.append({"score": round(results.score, 3), "options": options})
    return sorted(trials, key=lambda trial: trial["score"])


def write(path, content):
    path.write_text(json.dumps(content, indent=1, sort_keys=True) + "\n")


def best_settings(trials):
    """By agent and track."""
    settings = {}
    for entry, (best, *_) in trials.items():
        agent, track = entry.split("/")
        if agent not in CONSTANT_STEP:
            settings.setdefault(agent, {})[track] = best["options"]
    return settings


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    trials = json.loads((HERE / "trials.json").read_text())
    for entry in sys.argv[1:] or SPACES:
        trials[entry] = search(entry)
        write(HERE / "trials.json", trials)
    write(DEFAULTS, best_settings(trials))  # Last, as workers refuse a library that has changed meanwhile.
