"""Each example runs, at a small size, and prints the numbers that its docstring promises."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

import ce_envs

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(name, **options):
        runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"](**options)
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return run


def numbers(text, label):
    """The numbers on each line after the regular expression `label`, as [line, number]."""
    tails = re.findall(rf"^{label}(.*)$", text, re.M)
    assert tails, f"no line starts with {label!r} in:\n{text}"
    found = [re.findall(r"-?\d[\d,]*\.?\d*(?:e[-+]\d+)?", tail) for tail in tails]
    return np.array([[float(number.replace(",", "")) for number in line] for line in found])


def is_drawn(path):
    return imread(path)[..., :3].std() > 0.05


def test_every_example_has_a_test():
    tests = "".join(file.read_text(encoding="utf-8") for file in Path(__file__).parent.rglob("test_*.py"))
    untested = {file.stem for file in EXAMPLES.glob("*.py") if f"def test_{file.stem}(" not in tests}
    assert untested == {"rllib_ppo"}  # Ray pins a Gymnasium of its own.


def test_collusion(run):
    out = run("collusion", seeds=2)
    assert "2 of 2 converged" in out
    # Calvano et al. find about 0.85, and runs differ by about 0.1.
    assert numbers(out, "profit gain, Q-learning, converged:")[0, 0] == pytest.approx(0.85, abs=0.2)
    assert abs(numbers(out, "profit gain, (?:sl|bm)_omwu:")[:, 0]).max() < 0.05
    assert is_drawn("collusion.png")


def check_that_it_learns_to_defect(run, example, name):
    suite = ce_envs.Suite.from_games("tiny", ["prisoners_dilemma"], seeds=1, rounds=600)
    score = numbers(run(example, suite=suite), rf".*\b{name}\b")[0, 0]
    # Cooperating costs at least a fifth of the payoff range, so uniform play scores at least 100.
    assert 0 < score < 75


def test_custom_agent(run):
    check_that_it_learns_to_defect(run, "custom_agent", "GradientBandit")


def test_torch_training_loop(run):
    check_that_it_learns_to_defect(run, "torch_training_loop", "my_ppo")


def test_flat_swap_regret(run):
    short, long = (
        numbers(run("flat_swap_regret", rounds=rounds), r"\S*OMWU:") for rounds in (20_000, 200_000)
    )
    omwu, *swap_learners = long[:, 0] / short[:, 0]
    assert omwu > 10 and max(swap_learners) < 1.1
    assert long[0, 1] > 0.01 and long[1:, 1].max() < 1e-4
    assert is_drawn("swap-regret.png")


def test_lola(run):
    out = run("lola", updates=100)
    # The paper's means. The runs' own standard error is about 0.015.
    np.testing.assert_allclose(numbers(out, "naive against naive:")[0, ::2], -1.98, atol=0.03)
    np.testing.assert_allclose(numbers(out, "LOLA against LOLA:")[0, ::2], -1.06, atol=0.05)
    assert is_drawn("lola.png")


def test_manipulator(run):
    out = run("manipulator")
    (fooled, external), (safe, _) = numbers(out, r"\w*omwu:")
    # The figures of the manual's page on experiments.
    assert fooled == pytest.approx(2359, abs=1) and external < 1 and safe == pytest.approx(2.1, abs=0.1)
    assert numbers(out, "  the manipulator's excess")[:, 0].tolist() == [0.94, -0.94]
    assert is_drawn("manipulator.png")


def test_mediator(run):
    share, gap, obedience, welfare = numbers(run("mediator", rounds=300), r"(?=0\.\d\d:)").T
    # Told to yield, a player gains 1 by daring if the other yields too, and otherwise loses 2.
    np.testing.assert_allclose(gap, np.maximum(0, share - 2 * (1 - share) / 2), atol=0.005)
    assert obedience[share < 0.36].min() > 0.9 and obedience[share > 0.69].max() < 0.3
    np.testing.assert_allclose(welfare[share < 0.26], 9 + 3 * share[share < 0.26], atol=0.4)
    assert welfare[-1] < 7
    assert is_drawn("mediator.png")


def test_ppo_against_learners(run):
    out = run("ppo_against_learners", rounds=400)
    ppo, learners = numbers(out, "player_0")[:, 1], numbers(out, "player_1")[:, 1]
    assert len(ppo) == 3 and (learners < ppo / 4).all()
    match = ce_envs.play("shapley_variant", ["ppo", "sl_omwu"], 400, seed=0)
    assert [ppo[1], learners[1]] == pytest.approx(match.swap_regret, rel=1e-4)


def test_sb3_vector(run):
    out = run("sb3_vector", rounds=8000)
    blind = ce_envs.play("shapley_variant", ["uniform", "sl_omwu"], 200).returns[0]
    for label in "ppo: return", "sl_omwu: return", "player_0":
        assert numbers(out, label)[0, 0] > blind + 10
    assert numbers(out, r"\|\s+swap_regret").min() > 0


def test_step_loop(run):
    printed = numbers(run("step_loop", rounds=500), r"player_\d")
    match = ce_envs.play("shapley_variant", lambda seat: ce_envs.LearnerAgent(ce_envs.SLOMWU(3)), 500)
    np.testing.assert_allclose(printed[:, :2].T, [match.returns, match.swap_regret], rtol=1e-4)


def test_torchrl_ppo(run):
    pytest.importorskip("torchrl")
    regrets = numbers(run("torchrl_ppo", iterations=5), r"iteration \d+:")
    assert (regrets[0] > 100).all() and (regrets[-1] < regrets[0] / 2).all()
