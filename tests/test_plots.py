"""Every plot makes a figure of its own, or draws on the axes that it is given."""

from functools import partial

import pytest
from matplotlib.figure import Figure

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
    "standings": (2, lambda _, ax: plots.standings([plots.Standing("a", 1, None, [1], [1])], "", ax=ax)),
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
