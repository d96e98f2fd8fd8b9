"""Sweeps and tournaments.

`run.py study` times them on one core, against Axelrod and against a loop over `play`. Run as a script, this
file times the sweep on all cores: in a running process, and in a new one that finds Numba's cache filled.
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import Case, duration

import ce_envs

GAMES = ["chicken", "shapley_variant", "rock_paper_scissors", "random:actions=5", "covariant:actions=8"]
STEPS, SEEDS, ROUNDS = np.geomspace(0.01, 3, 10).tolist(), 20, 5000

DETERMINISTIC = {
    "constant": "Cooperator",
    "constant:action=1": "Defector",
    "tit_for_tat": "TitForTat",
    "grim_trigger": "Grudger",
    "pavlov": "WinStayLoseShift",
    "suspicious_tit_for_tat": "SuspiciousTitForTat",
}
RANDOMISED = {
    "uniform": "Random",
    "generous_tit_for_tat": "GTFT",
    "joss": "FirstByJoss",
    "firm_but_fair": "FirmButFair",
    "extortion:factor=2": "ZDExtort2",
    "generous_zd": "ZDGen2",
}


def sweep():
    return ce_envs.sweep(GAMES, ["sl_omwu:initial=random"], ROUNDS, SEEDS, grid={"eta": STEPS})


def swap_regrets_by_sweep():
    return [row["swap_regret"] for row in sweep()]


def swap_regrets_by_play():
    reports = (
        ce_envs.play(f"{game},seed={seed}" if ":" in game else game, agent, ROUNDS, seed=seed)
        for game in GAMES
        for agent in (ce_envs.AgentSpec("sl_omwu", initial="random", eta=step) for step in STEPS)
        for seed in range(SEEDS)
    )
    return np.concatenate([report.swap_regret for report in reports])


def our_tournament(strategies, rounds, seeds):
    return ce_envs.tournament(list(strategies), "prisoners_dilemma", rounds, seeds).returns


def axelrod_tournament(axelrod, strategies, rounds, seeds):
    players = [getattr(axelrod, name)() for name in strategies.values()]
    tournament = axelrod.Tournament(players, turns=rounds, repetitions=seeds, seed=0)
    return tournament.play(progress_bar=False).payoff_matrix


def cases():
    import axelrod  # This takes seconds, which must not count as a tournament's.

    name = f"Sweep: {len(STEPS)} steps, {SEEDS} seeds, {len(GAMES)} games, {ROUNDS:,} rounds"
    yield Case(name, "a loop over `play`", swap_regrets_by_sweep, swap_regrets_by_play, 2, 0)
    # Axelrod plays a deterministic pair only once, and each pair in one order. Chance makes scores differ.
    for kind, strategies, rounds, seeds, tolerance in [
        ("deterministic", DETERMINISTIC, 200, 10, 1e-12),
        ("classic", DETERMINISTIC | RANDOMISED, 200, 10, 0.25),
        ("classic", DETERMINISTIC | RANDOMISED, 1000, 50, 0.1),
    ]:
        name = f"Tournament: {len(strategies)} {kind} strategies, {seeds} seeds, {rounds:,} rounds"
        ours = partial(our_tournament, strategies, rounds, seeds)
        theirs = partial(axelrod_tournament, axelrod, strategies, rounds, seeds)
        yield Case(name, "Axelrod", ours, theirs, 20, tolerance)


def best_seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return duration(min(times))


def in_a_new_process(code):
    subprocess.run(
        [sys.executable, "-c", f"import study_cases; {code}"], cwd=Path(__file__).parent, check=True
    )


if __name__ == "__main__":
    result = sweep()
    print(f"The sweep of {len(result) // 2:,} matches, whose target is 5 s")
    print("in a running process:", best_seconds(sweep))
    print("in a new process:", best_seconds(lambda: in_a_new_process("study_cases.sweep()")))
    print("drawing it:", best_seconds(lambda: result.plot().draw_without_rendering(), repeats=2))
