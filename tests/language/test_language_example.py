"""The example's evaluation, with a stand-in for the model."""

import runpy
from pathlib import Path

import ce_envs

EXAMPLE = Path(__file__).parents[2] / "examples" / "language_model.py"


def test_language_model(tmp_path, monkeypatch, capsys):
    def ask(prompt):
        with Path("calls").open("a") as calls:
            calls.write(".")
        return [1 / len(prompt.action_names)] * len(prompt.action_names)

    monkeypatch.chdir(tmp_path)
    suite = ce_envs.Suite("s", ce_envs.get_suite("text").scenarios[:1], seeds=2, rounds=6)
    for _ in range(2):
        runpy.run_path(str(EXAMPLE))["main"](ask, suite)
        assert len(Path("calls").read_text()) == 12
    (entry,) = ce_envs.load_results("results")
    assert entry.complete and entry.agent == "google/flan-t5-small" and entry.agent in capsys.readouterr().out
