"""In rock-paper-scissors, MWU cycles ever further from the equilibrium, and OMWU converges to it."""

from matplotlib.figure import Figure

import ce_envs
from ce_envs import plots

START = [0.5, 0.3, 0.2]


def main(rounds=3000):
    """Print how far each learner's last strategy is from uniform play, and draw its path in cycling.png."""
    figure = Figure(figsize=(8, 4.1), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), ("mwu", "omwu"), strict=True):
        learner = ce_envs.AgentSpec(name, eta=0.3, initial=START)
        report = ce_envs.play("rock_paper_scissors", learner, rounds, trace=True)
        distances = abs(report.trace.strategies[0] - 1 / 3).sum(axis=1) / 2
        print(f"{name}: from {distances[0]:.3f} to {distances[-1]:.3f} in total variation")
        plots.simplex(report, ax=axes)
        axes.set_title(name.upper())
    plots.save(figure, "cycling.png")


if __name__ == "__main__":
    main()
