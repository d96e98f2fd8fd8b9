"""Train RecurrentPPO on the games of `tune`, and test it on those of `standard`. It needs sb3-contrib.

The network's memory starts empty in each match, so whatever it learns of a game it learns within the match.
"""

from statistics import fmean

from sb3_contrib import RecurrentPPO

import ce_envs
from ce_envs.sb3 import ModelAgent, SuiteVecEnv


def main(rounds=500_000, suite="standard", track="full"):
    """Train for about `rounds` rounds, and print the score on familiar and on held-out families of games."""
    env = SuiteVecEnv("tune", 64, track, action_mode="sampled", reward="regret", max_cycles=100)
    network = {"lstm_hidden_size": 64, "net_arch": [], "log_std_init": -1}
    settings = {"n_steps": 32, "batch_size": 512, "n_epochs": 4, "gamma": 0.5, "learning_rate": 0.002}
    model = RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=network, seed=0, device="cpu", **settings)
    model.learn(rounds)

    # The model's actions are weights, so without its exploration noise it still plays mixed strategies.
    agent = ModelAgent(model, deterministic=True)
    results = ce_envs.evaluate(agent, suite, track, name="recurrent_ppo")
    print(ce_envs.leaderboard(results, suite=results.suite, track=track).to_text(brief=True))

    trained_on = {scenario.game for scenario in ce_envs.get_suite("tune").scenarios}
    scores = {"familiar": [], "held-out": []}
    for name, regrets in results.by_scenario("regret", None).items():
        is_familiar = ce_envs.get_suite(suite).scenario(name).game in trained_on
        scores["familiar" if is_familiar else "held-out"] += regrets
    for families, regrets in scores.items():
        if regrets:
            print(f"score on {families} families: {fmean(regrets):.1f}")


if __name__ == "__main__":
    main()
