"""Braess's paradox: a new, free road takes every driver's trip from 65 minutes to 80.

4,000 cars, in 200 groups, go from Start to End by way of A or B. Two of the roads take 45 minutes, and two
narrow ones a minute for every 100 cars. Each group learns its route with BM-OMWU. Once a shortcut joins A to
B, the route over both narrow roads is the quickest whatever the others do, so every group learns to take it.
"""

import numpy as np
from matplotlib.figure import Figure

import ce_envs
from ce_envs import games, plots

ROADS = {"Start-A": [0, 0.01], "A-End": [45], "Start-B": [45], "B-End": [0, 0.01], "A-B": [0]}
"""Each road's minutes, as a polynomial in the cars on it."""
OLD_ROUTES = [["Start-A", "A-End"], ["Start-B", "B-End"]]
ROUTES = {"without the shortcut": OLD_ROUTES, "with the shortcut": [*OLD_ROUTES, ["Start-A", "A-B", "B-End"]]}


def main(groups=200, rounds=1000):
    """Print the minutes that a trip ends up taking, and draw how it came to that in braess.png."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    for name, routes in ROUTES.items():
        cars = np.full(groups, 4000 / groups)
        game = games.routing_game([routes] * groups, cars, ROADS)
        report = ce_envs.play(game, "bm_omwu:initial=random", rounds, seed=0, window=rounds // 10)
        minutes = -report.last(rounds // 10).welfare / groups
        print(f"{name}: {minutes:.1f} minutes, CE gap {report.ce_gap:.3f}")
        plots.welfare(report, weights=-cars / 4000, ax=left)
    left.set(ylabel="minutes for a trip", title="One more road makes every trip longer")
    left.legend(list(ROUTES), frameon=False)
    plots.loads(report, ax=right)
    right.set(ylabel="cars", title="The traffic, with the shortcut")
    plots.save(figure, "braess.png")


if __name__ == "__main__":
    main()
