"""The tutorial and the examples that train, at a small size."""

import re
import runpy
import shlex
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

import ce_envs
from ce_envs import InputError, Pretraining
from ce_envs.benchmark.audit import audit
from ce_envs.cli import app

ROOT = Path(__file__).parents[2]
SMALL = ce_envs.Suite.from_games("small", ["random:actions=3x3"], seeds=1, rounds=12)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def example(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"]


def test_independent_ppo(capsys):
    example("independent_ppo")(episodes=40)
    first, *_, last = re.findall(r"swap regret ([\d.]+), ([\d.]+);", capsys.readouterr().out)
    assert min(map(float, first)) > 5 and max(map(float, last)) < 2


def test_recurrent_ppo_suite(capsys, monkeypatch):
    """One rollout is enough to run it. That these settings learn is what the tutorial reports."""
    monkeypatch.setattr(ce_envs, "evaluate", partial(ce_envs.evaluate, workers=1))
    tune = ce_envs.get_suite("tune")
    example("recurrent_ppo_suite")(1, ce_envs.Suite("two", [tune.scenarios[0], SMALL.scenarios[1]], 1, 12))
    out = capsys.readouterr().out
    assert "recurrent_ppo was pretrained on tune for 2,048 rounds" in out
    familiar, held_out = map(float, re.findall(r"families: (.+)", out))
    assert float(re.search(r"recurrent_ppo +([\d.]+)", out)[1]) == pytest.approx(
        (familiar + held_out) / 2, 0.01
    )


def test_the_tutorial_takes_a_saved_model_to_a_pretrained_row(tmp_path, monkeypatch):
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    (script,) = re.findall(r'^```python title="train.py"\n(.*?)^```', text, re.M | re.S)
    exec(script.replace("500_000", "1"), {})
    monkeypatch.setattr(ce_envs, "SMALL", SMALL, raising=False)
    evaluate, export = re.findall(r"^ce-envs (.*)", text, re.M)
    for line in (
        evaluate.replace("standard", "ce_envs:SMALL --workers 1"),
        export.replace("standard", "small"),
    ):
        done = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert "my_agent was pretrained on tune for 2,048 rounds" in done.output
    assert all((tmp_path / name).exists() for name in ("leaderboard.html", "table.tex", "figure.pdf"))
    (entry,) = ce_envs.load_results("results")
    assert entry.complete and entry.pretraining == Pretraining("tune", 2048)

    # Stored results must not be able to make `verify` load a pickle.
    planted = {"agent": "per_signal", "options": {"agent": "agent.zip"}}
    with pytest.raises(InputError, match="may refer to code"):
        audit(ce_envs.Results(run | planted for run in entry.records), suite=SMALL)
