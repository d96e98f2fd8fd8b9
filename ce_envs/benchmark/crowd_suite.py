"""The `crowd` suite: one scored agent among 20 to 200 learners, in games without tables."""

from ce_envs.agents.wrappers import Population
from ce_envs.benchmark.suite import Scenario, Suite

_FAMILIES = {
    "congestion_20": "congestion:players=20,actions=5",
    "congestion_60": "congestion:players=60,actions=8",
    "congestion_200": "congestion:players=200,actions=5",
    "ring_30": "graphical_polymatrix:players=30,actions=8",
    "ring_100": "graphical_polymatrix:players=100,actions=5",
    "graph_200": "graphical_polymatrix:players=200,actions=4,neighbours=4,graph=random",
    "polymatrix_20": "polymatrix:players=20,actions=6",
    "polymatrix_40": "polymatrix:players=40,actions=3",
    "el_farol_100": "el_farol:players=100",
    "minority_51": "minority_game:players=51",
    "auction_20": "first_price_auction:players=20,actions=10",
    "cournot_30": "cournot:players=30,actions=6",
}
# Random first strategies make the runs differ even where a family has only one game.
_CROWDS = {
    "hedges": [f"{name}:initial=random" for name in ("mwu", "omwu", "sl_omwu", "bm_omwu")],
    "bandits": ["exp3:initial=random", "bm_exp3:initial=random", "q_learning"],
}


def crowd_suite(version: int, draw: int) -> Suite:
    """Each family with two crowds: one that learns from payoff vectors, and one from its rewards alone.

    Rewards are exact. With so many players they name no cell of a table, and a coin would drown the small
    differences between a crowded game's actions.
    """
    scenarios = [
        Scenario(f"{label}/{crowd}", family, "learning", Population(members))
        for label, family in _FAMILIES.items()
        for crowd, members in _CROWDS.items()
    ]
    return Suite("crowd", scenarios, seeds=range(3), rounds=2000, version=version, draw=draw)
