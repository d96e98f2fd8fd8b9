"""No-regret learners, RL agents and tit-for-tat meet in two games, and are rated in three ways.

PPO needs the extra `sb3`, and takes nearly all of the time.
"""

import ce_envs

AGENTS = {
    "SL-OMWU": "sl_omwu",
    "OMWU": "omwu",
    "Exp3": "exp3",
    "tit-for-tat": "tit_for_tat",
    "Q-learning": "q_learning:memory=1,discount=0.9",
    "PPO": "ppo",
}
GAMES = ["prisoners_dilemma", "shapley_variant"]


def main(agents=AGENTS, rounds=2000, seeds=3):
    """Print the standings and the ratings, and draw the table in tournament.png."""
    # On one scale, neither game outweighs the other.
    result = ce_envs.tournament(agents, GAMES, rounds, seeds, normalized=True)
    print(result, result.ratings(), sep="\n\n")
    ce_envs.plots.save(result.plot(), "tournament.png")


if __name__ == "__main__":
    main()
