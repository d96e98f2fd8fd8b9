"""Made-up results whose figures are known, for the tests of the leaderboard and of its page."""

import numpy as np

import ce_envs
from ce_envs.benchmark.store import PUBLISHED

NAMES = ["<script>alert(1)</script>", "=1+1", "a_b&c", "[red]", "x|*y*\x1b[0m$^$"]
KINDS = ["self_play", "oblivious", "learning", "adversarial", "reactive"]


def entry(name, regrets, track="full", earned=0.5):
    shared = {
        "format": 1,
        "agent": name,
        "options": {},
        "fingerprint": "f",
        "suite": "made",
        "suite_version": 1,
    }
    shared |= {
        "suite_digest": "d",
        "suite_runs": 25,
        "rounds": 500,
        "track": track,
        "status": "ok",
        "gave": "actions",
    }
    shared |= {"mean_return": earned, "ce_distance": 0.1, "welfare": 1.0, "curve_rounds": [1, 500]}
    return ce_envs.Results(
        {
            **shared,
            "scenario": f"<i>{KINDS[row]}",
            "kind": KINDS[row],
            "seed": seed,
            "swap_regret": regret,
            "curve": [1, regret],
        }
        for (row, seed), regret in np.ndenumerate(regrets)
    )


LUCK = np.random.default_rng(0).random((5, 5)) * 100


def altered(agent, track, name, factor=1.0):
    """A published entry on `quick` as one's own, with its regrets multiplied."""
    (published,) = ce_envs.load_results(PUBLISHED / "quick" / f"{agent}-{track}.jsonl.gz")
    return ce_envs.Results(
        run | {"agent": name, "fingerprint": "own", "swap_regret": factor * run["swap_regret"]}
        for run in published.records
    )
