"""Play each published row on a draw that nobody has seen, as `ce-envs verify --fresh` does.

    python baselines/verify.py [AGENT...] [SUITE...] [TRACK...]

What each check finds goes into `fresh.json`. A row is checked again only if its published score has changed.
"""

import json
import sys

import numpy as np
from publish import HERE, chosen_rows, published_file

import ce_envs
from ce_envs.benchmark.audit import audit_fresh
from ce_envs.games import parse_spec

FINDINGS = HERE / "fresh.json"


def held_out_score(results):
    """The score in the families that `tune` does not have."""
    tuned_on = {parse_spec(scenario.game)[0] for scenario in ce_envs.get_suite("tune").scenarios}
    scored = [each for each in ce_envs.get_suite(results.header["suite"]).scenarios if each.scored]
    scores = results.by_scenario("regret")
    return float(np.mean([scores[each.name] for each in scored if parse_spec(each.game)[0] not in tuned_on]))


if __name__ == "__main__":
    objections = 0
    for agent, suite, track in chosen_rows(sys.argv[1:]):
        (stored,) = ce_envs.load_results(published_file(agent, suite, track))
        name, findings = f"{suite}/{track}/{agent}", json.loads(FINDINGS.read_text())
        if findings.get(name, {}).get("published") != stored.score:
            fresh, objection = audit_fresh(stored)
            findings[name] = {
                "published": stored.score,
                "draw": fresh.header["draw"],
                "score": fresh.score,
                "interval": fresh.interval,
                "held_out": held_out_score(fresh) if suite == "standard" else None,
                "objection": objection,
            }
            FINDINGS.write_text(json.dumps(findings, indent=1, sort_keys=True) + "\n")
        print(name, findings[name]["objection"] or "passes", flush=True)
        objections += findings[name]["objection"] is not None
    sys.exit(1 if objections else 0)
