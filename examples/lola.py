"""Opponent shaping: naive learners end up defecting in the prisoner's dilemma, and LOLA learners cooperate.

This follows Foerster et al., "Learning with Opponent-Learning Awareness" (arXiv 1709.04326), with exact
values. It needs PyTorch.
"""

import numpy as np
import torch
from matplotlib.figure import Figure

import ce_envs
from ce_envs import plots

GAME = ce_envs.games.symmetric_game([[-1, -3], [0, -2]], actions=("cooperate", "defect"))
DISCOUNT = 0.96
STEP = 1.0
LOOKAHEAD = {"naive": 0.0, "LOLA": STEP}
"""How long a step each kind of learner expects the other to take."""
COLOURS = {"naive": "C1", "LOLA": "C0"}
PAIRS = [("naive", "naive"), ("LOLA", "naive"), ("LOLA", "LOLA")]


def gradient(values, logits):
    """The runs are independent, so the gradient of their sum holds the gradient of each."""
    return torch.autograd.grad(values.sum(), logits, create_graph=True)[0]


def ascent(values, logits, own, lookahead):
    """A learner's gradient, plus what it gains by steering the step that the other is about to take."""
    other = 1 - own
    others_step = lookahead * gradient(values[other], logits[other])
    worth_of_that_step = gradient(values[own], logits[other]).detach() * others_step
    return gradient(values[own], logits[own]) + gradient(worth_of_that_step, logits[own])


def train(runs, updates):
    """Payoffs per round, as [update, pair, run, player]. Every pair starts from the same random logits."""
    start = torch.tensor(np.random.default_rng(0).normal(size=(2, 1, runs, 5)))
    logits = [own.repeat(len(PAIRS), 1, 1) for own in start]
    lookaheads = torch.tensor([[LOOKAHEAD[kind] for kind in pair] for pair in PAIRS]).T[..., None, None]
    history = []
    for _ in range(updates + 1):
        logits = [own.detach().requires_grad_() for own in logits]
        per_round = ce_envs.memory_one_values(logits[0].sigmoid(), logits[1].sigmoid(), GAME, DISCOUNT)
        history.append(per_round.detach().numpy())
        totals = (per_round / (1 - DISCOUNT)).unbind(-1)
        logits = [logits[own] + STEP * ascent(totals, logits, own, lookaheads[own]) for own in (0, 1)]
    return np.array(history)


def main(runs=200, updates=200):
    """Print where each pair ends, and draw how it got there in lola.png."""
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    panels = figure.subplots(1, len(PAIRS), sharey=True)
    for axes, pair, payoffs in zip(panels, PAIRS, train(runs, updates).swapaxes(0, 1), strict=True):
        ends = (f"{own.mean():.2f} (deviation {own.std():.2f})" for own in payoffs[-1].T)
        print(f"{' against '.join(pair)}: {' and '.join(ends)}")
        for learner, own, style in zip(pair, np.moveaxis(payoffs, -1, 0), ("-", "--"), strict=True):
            colour, mean, error = COLOURS[learner], own.mean(axis=1), 2 * own.std(axis=1) / np.sqrt(runs)
            axes.plot(mean, style, color=colour, label=learner)
            axes.fill_between(range(len(mean)), mean - error, mean + error, color=colour, alpha=0.2, lw=0)
        axes.set(title=" against ".join(pair), xlabel="update", xlim=(0, updates))
    panels[0].set_ylabel("payoff per round")
    panels[1].legend(frameon=False)
    plots.save(figure, "lola.png")


if __name__ == "__main__":
    main()
