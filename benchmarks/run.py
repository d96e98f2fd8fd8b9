"""Time ce_envs against its peers on one core, and print the ratios as a Markdown table.

python benchmarks/run.py [GROUP...] [--only TEXT]
"""

import argparse
import importlib
import os
from pathlib import Path

GROUPS = sorted(file.stem.removesuffix("_cases") for file in Path(__file__).parent.glob("*_cases.py"))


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
        for case in importlib.import_module(f"{group}_cases").cases():
            if arguments.only in case.name:
                ours, theirs = measure(case, arguments.seconds)
                ratio = theirs / ours
                target = f"{case.target:.2g}{'' if ratio >= case.target else ', missed'}"
                cells = case.name, case.peer_name, duration(ours), duration(theirs), f"{ratio:.2f}", target
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
