"""Run the rows of `entries.toml`, and put their records into the package.

    python baselines/publish.py [AGENT...] [SUITE...] [TRACK...]

Each row is `ce-envs evaluate AGENT --suite SUITE --track TRACK --out results/published`, so an
interrupted job picks up where it stopped.
"""

import gzip
import re
import sys
import tomllib
from pathlib import Path

import ce_envs
from ce_envs.runs import store

HERE = Path(__file__).parent


def rows():
    for group in tomllib.loads((HERE / "entries.toml").read_text())["group"]:
        for agent in group["agents"]:
            for track in group["tracks"]:
                for suite in group.get("suites", ["quick", "standard", "long"]):
                    yield agent, suite, track


def chosen_rows(names):
    """The rows of those agents, suites and tracks. Where none of a kind is named, all are meant."""
    every = list(rows())
    if unknown := set(names).difference(*every):
        sys.exit(f"no row has {', '.join(sorted(unknown))}")
    wanted = [set(column) & set(names) or set(column) for column in zip(*every, strict=True)]
    return [row for row in every if all(part in own for part, own in zip(row, wanted, strict=True))]


def published_file(agent, suite, track):
    name = re.sub(r"[^\w.]+", "_", agent)
    return HERE.parent / "ce_envs" / "benchmark" / "published" / suite / f"{name}-{track}.jsonl.gz"


def publish(agent, suite, track):
    results = ce_envs.evaluate(agent, suite, track, out="results/published")
    print(results, flush=True)
    if not results.complete:
        sys.exit(1)
    file = published_file(agent, suite, track)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(gzip.compress(store.encode(results.records), mtime=0))


if __name__ == "__main__":
    for row in chosen_rows(sys.argv[1:]):
        publish(*row)
