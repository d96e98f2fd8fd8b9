"""Every plot makes a figure of its own, or draws on the axes that it is given."""

import re
import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import ce_envs
from ce_envs import plots


@pytest.fixture(scope="module")
def report():
    return ce_envs.play("shapley_variant", "sl_omwu", 40, seed=0, trace=True)


PLOTS = {
    "match": (2, plots.match),
    "trace": (4, plots.trace),
    "smoothness": (1, plots.smoothness),
    "payoff_sets": (1, partial(plots.payoff_sets, "shapley_variant")),
    "swap_regret": (1, lambda report, ax: plots.swap_regret({"a": report}, ax=ax)),
}


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_draws_on_the_given_axes_alone(name, report):
    count, plot = PLOTS[name]
    figure = Figure()
    spare, *given = figure.subplots(count + 1)
    assert plot(report, ax=given[0] if count == 1 else given) is figure
    assert [axes.has_data() for axes in (spare, *given)] == [False] + [True] * count
    assert not figure.legends and not figure.get_suptitle()
    with pytest.raises(ValueError, match=f"ax must be {count} matplotlib Axes"):
        plot(report, ax=[spare, *given])


@pytest.mark.parametrize(
    "name",
    [
        "match",
        "trace",
        "smoothness",
        "swap_regret",
        "regret_spread",
        "loads",
        "welfare",
        "sweep",
        "tournament",
    ],
)
def test_a_plot_names_the_kind_of_result_that_it_draws(name, report):
    with pytest.raises(ValueError, match=r"this plot draws a .*, not a list"):
        getattr(plots, name)([report])


@pytest.fixture(scope="module")
def crowd():
    return ce_envs.play("congestion:players=40,actions=5", "sl_omwu:initial=random", 30, seed=0, trace=True)


def test_a_crowds_plots_show_its_numbers(crowd):
    figure = Figure()
    spread, loads, welfare = figure.subplots(3)
    plots.regret_spread(crowd, "internal", ax=spread)
    assert spread.lines[0].get_ydata()[-1] == pytest.approx(np.median(crowd.internal_regret))
    assert spread.collections[1].get_paths()[0].vertices[:, 1].max() == crowd.curves.internal_regret.max()

    first_loads = np.sum([own[0] for own in crowd.trace.strategies], axis=0)
    plots.loads(crowd, most=2, ax=loads)
    np.testing.assert_allclose(sorted(line.get_ydata()[0] for line in loads.lines), sorted(first_loads))
    assert len(loads.get_legend().get_texts()) == 2

    assert plots.welfare(crowd, ax=welfare) is figure
    earned = sum((x * u).sum(axis=1) for x, u in zip(*crowd.trace[:2], strict=True))
    rounds, shown = welfare.lines[0].get_data()
    assert shown[-1] == pytest.approx(earned[rounds[-2] :].mean())


def test_the_plots_of_a_match_have_no_panel_or_curve_for_each_of_a_crowd(crowd, report):
    assert [len(axes.lines) for axes in plots.match(crowd).axes] == [1, 5]
    assert len([axes for axes in plots.trace(crowd).axes if axes.get_title()]) == 4
    with pytest.raises(ValueError, match="only a game without a table has loads"):
        plots.loads(report)


def test_braess(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "braess.py"))["main"]()
    minutes = [float(each) for each in re.findall(r"([\d.]+) minutes", capsys.readouterr().out)]
    assert minutes == pytest.approx([65, 80], abs=0.3)
    assert imread("braess.png").std() > 0.05
