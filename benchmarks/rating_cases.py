"""Alpha-rank and Nash averaging against OpenSpiel's."""

import warnings

import numpy as np
import pyspiel
from harness import Case
from open_spiel.python.algorithms.nash_averaging import nash_averaging
from open_spiel.python.egt import alpharank

import ce_envs


def alpha_rank(name, shape, alpha):
    tables = list(np.random.default_rng(0).random(shape))

    def peer():
        with np.errstate(over="ignore"):
            return alpharank.compute(tables, alpha=alpha)[2]

    title = f"Alpha-rank, {name}, alpha {alpha}"
    return Case(title, "OpenSpiel", lambda: ce_envs.alpha_rank(tables, alpha), peer, 10, tolerance=1e-8)


def nash(agents):
    results = np.random.default_rng(0).random((agents, agents))
    margins = results - results.T
    game = pyspiel.create_matrix_game(margins, -margins)

    def peer():
        with warnings.catch_warnings(action="ignore"):
            return np.squeeze(nash_averaging(game))

    title = f"Nash averaging, {agents} agents"
    return Case(title, "OpenSpiel", lambda: ce_envs.nash_averaging(margins), peer, 2, tolerance=1e-4)


def cases():
    for alpha in 1, 100:
        yield alpha_rank("43 agents", (1, 43, 43), alpha)
        yield alpha_rank("200 agents", (1, 200, 200), alpha)
        yield alpha_rank("two populations of 30", (2, 30, 30), alpha)
    yield nash(43)
    yield nash(200)
