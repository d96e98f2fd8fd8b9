"""Why swap regret matters: a row player who switches once exploits OMWU, but not SL-OMWU."""

import numpy as np
from matplotlib.figure import Figure

import ce_envs
from ce_envs import plots

GAME = ce_envs.Game([[[0, -2, -2], [0, -2, 2]], [[0.05, -1, 0], [-1, 1, 0]]])


def main(rounds=5000):
    """Print each learner's regrets and what it gave away, and draw its strategies in manipulator.png."""
    print(f"Stackelberg value {ce_envs.stackelberg(GAME).value:.2f}")
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    for axes, learner in zip(figure.subplots(1, 2, sharey=True), ("omwu", "sl_omwu"), strict=True):
        report = ce_envs.play(GAME, ["sequence", learner], rounds, trace=True)
        excess = ce_envs.stackelberg_excess(report)
        print(f"{learner}: swap regret {report.swap_regret[1]:.1f}, external {report.external_regret[1]:.1f}")
        print(f"  the manipulator's excess over that value: {excess:.2f} a round")
        axes.stackplot(
            np.arange(rounds), report.trace.strategies[1].T, labels=["first", "second", "third"], alpha=0.8
        )
        axes.set(
            title=f"{learner}: Stackelberg excess {excess:+.2f}",
            xlabel="round",
            xlim=(0, rounds),
            ylim=(0, 1),
        )
    figure.axes[0].set_ylabel("the learner's strategy")
    figure.legend(
        *axes.get_legend_handles_labels(), title="action", loc="outside right center", frameon=False
    )
    plots.save(figure, "manipulator.png")


if __name__ == "__main__":
    main()
