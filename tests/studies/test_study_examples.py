"""The examples of a tournament and of cycling, and the plot of the simplex."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import ce_envs
from ce_envs import plots

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_cycling(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "cycling.py"))["main"]()
    (start, cycling), (_, converging) = np.array(
        re.findall(r"from (\S+) to (\S+)", capsys.readouterr().out), float
    )
    assert start == pytest.approx(1 / 6, abs=1e-3) and cycling > 0.3 and converging < 0.001
    assert (tmp_path / "cycling.png").exists()


def test_tournament(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(EXAMPLES / "tournament.py"))
    compiled = {name: agent for name, agent in example["AGENTS"].items() if agent != "ppo"}
    example["main"](compiled, rounds=200, seeds=2)
    standings, ratings = capsys.readouterr().out.split("\n\n")
    assert all(name in standings and name in ratings for name in compiled) and "nash_average" in ratings
    assert (tmp_path / "tournament.png").exists()


def test_the_simplex_puts_each_action_at_its_corner():
    report = ce_envs.play("rock_paper_scissors", ["uniform", "sequence"], 3, trace=True)
    (axes,) = plots.simplex({"_mine": report}, player=1).axes
    corners = [[0, 0], [1, 0], [0.5, 3**0.5 / 2]]
    assert axes.lines[0].get_xydata() == pytest.approx(np.array(corners))
    assert {text.get_text(): list(text.xy) for text in axes.texts} == dict(
        zip(report.game.actions[1], corners, strict=True)
    )
    assert axes.get_legend().get_texts()[0].get_text() == "_mine"
    assert plots.simplex(report, ax=axes) is axes.figure
    assert axes.lines[-1].get_xydata()[0] == pytest.approx(np.mean(corners, axis=0))
    with pytest.raises(ValueError, match="trace=True"):
        plots.simplex(ce_envs.play("rock_paper_scissors", "uniform", 3))
    with pytest.raises(ValueError, match="has 2"):
        plots.simplex(ce_envs.play("chicken", "uniform", 3, trace=True))
