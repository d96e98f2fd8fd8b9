"""Time ce_envs against its peers on one core, and print the ratios as a Markdown table.

python benchmarks/run.py [GROUP...] [--only TEXT]

The times also go into results.json, from which docs/make_tables.py writes the manual's tables.
"""

import argparse
import importlib
import json
import os
import platform
from importlib.metadata import distributions
from pathlib import Path

GROUPS = sorted(file.stem.removesuffix("_cases") for file in Path(__file__).parent.glob("*_cases.py"))
RESULTS = Path(__file__).with_name("results.json")
LIBRARIES = "numpy numba scipy highspy jax matrax open-spiel noregret pygambit axelrod torch"


def store(group, cases, is_whole):
    """Merge these cases into the stored ones by name. A whole group also drops those that it has lost."""
    results = json.loads(RESULTS.read_text(encoding="utf-8"))
    results["groups"][group] = cases if is_whole else results["groups"].get(group, {}) | cases
    installed = {name: each.version for name in LIBRARIES.split() for each in distributions(name=name)}
    results["versions"] |= {"Python": platform.python_version(), **installed}
    RESULTS.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}")
    parser.add_argument("--only", default="", help="run only the cases whose name holds this text")
    parser.add_argument("--seconds", type=float, default=1.0, help="how long to time each case")
    arguments = parser.parse_args()

    # Libraries size their thread pools when they are imported, so this comes first.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    from harness import duration, measure

    print("| Work | Peer | Ours | Theirs | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
    for group in arguments.groups or GROUPS:
        measured = {}
        for case in importlib.import_module(f"{group}_cases").cases():
            if arguments.only in case.name:
                ours, theirs = measure(case, arguments.seconds)
                ratio = theirs / ours
                target = f"{case.target:.2g}{'' if ratio >= case.target else ', missed'}"
                cells = case.name, case.peer_name, duration(ours), duration(theirs), f"{ratio:.2f}", target
                print(f"| {' | '.join(cells)} |", flush=True)
                measured[case.name] = {
                    "peer": case.peer_name,
                    "ours": ours,
                    "theirs": theirs,
                    "target": case.target,
                }
                store(group, measured, is_whole=False)  # At once, in case a later one fails.
        if not arguments.only:
            store(group, measured, is_whole=True)


if __name__ == "__main__":
    main()
