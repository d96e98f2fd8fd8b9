"""Run the rows of `entries.toml`, and put their records into the package.

    python baselines/publish.py [AGENT...] [SUITE...]

Each row is `ce-envs evaluate AGENT --suite SUITE --track TRACK --out results/published`, so an
interrupted job picks up where it stopped.
"""

import gzip
import re
import sys
import tomllib
from pathlib import Path

import ce_envs
from ce_envs.benchmark.suites import SUITES
from ce_envs.runs import store

HERE = Path(__file__).parent


def rows():
    for group in tomllib.loads((HERE / "entries.toml").read_text())["group"]:
        for agent in group["agents"]:
            for track in group["tracks"]:
                for suite in group.get("suites", ["quick", "standard", "long"]):
                    yield agent, suite, track


def publish(agent, suite, track):
    results = ce_envs.evaluate(agent, suite, track, out="results/published")
    print(results, flush=True)
    if not results.complete:
        sys.exit(1)
    folder = HERE.parent / "ce_envs" / "benchmark" / "published" / suite
    folder.mkdir(parents=True, exist_ok=True)
    name = re.sub(r"[^\w.]+", "_", agent)
    (folder / f"{name}-{track}.jsonl.gz").write_bytes(gzip.compress(store.encode(results.records), mtime=0))


if __name__ == "__main__":
    chosen = set(sys.argv[1:])
    agents, suites = chosen - set(SUITES), chosen & set(SUITES)
    for agent, suite, track in rows():
        if agent in (agents or [agent]) and suite in (suites or [suite]):
            publish(agent, suite, track)
