"""The example's PPO really learns."""

import re
import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "jax_ppo.py"


def test_jax_ppo(capsys):
    runpy.run_path(str(EXAMPLE))["main"]("prisoners_dilemma", seeds=2, batches=30)
    regrets = {name: float(mean) for name, mean in re.findall(r"(\S+): ([\d.]+)", capsys.readouterr().out)}
    assert regrets["SL-OMWU"] < regrets["PPO"] < regrets["uniform"] / 2
