import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from statnb import events as ev
from tests.containers import AWKWARD_LABEL
from tests.events.calls import CALLS, observed
from tests.processes import assert_stops_on_ctrl_c, run_capped
from tests.properties import properties

test_properties = properties(CALLS)


def test_labels_come_back_as_text():
    made = observed("multi", 200, marks=["components"])
    data = {name: made[name]() for name in ("times", "components")}
    names = np.array([AWKWARD_LABEL, "_50%"])[data["components"]]
    times = pd.Series(data["times"], name=AWKWARD_LABEL)
    result = ev.fit(ev.MultiHawkes, ev.Events(times, 200, components=names))
    forecast = result.forecast(5, n_draws=10, rng=0)
    for shown in (result, forecast):
        assert AWKWARD_LABEL in "".join(shown.summary().index)
        assert "<b>cost" not in shown._repr_html_()
    for draw in (result.plot, result.plot_compensated, forecast.plot, result.data.plot):
        ax = draw(Figure().add_subplot())
        assert "<b>cost</b>" in ax.get_xlabel()
        if legend := ax.get_legend():
            assert "_50%" in [text.get_text() for text in legend.get_texts()]
        ax.figure.draw_without_rendering()


@pytest.mark.slow
def test_limits_under_a_cap():
    run_capped("""
from statnb import events as ev
law = ev.GutenbergRichter(1, 3)
for explosive in (
    lambda: ev.Poisson(1e15).simulate(1),
    lambda: ev.ExpHawkes(1, 2, 1).simulate(1000),
    lambda: ev.MultiHawkes([1, 1], np.ones((2, 2)), 1).simulate(1000),
    lambda: ev.ETAS(1, 1, 0.01, 3, 1.1).simulate(1000, magnitudes=law),
    lambda: ev.ShotNoise(1, 1e12, 1).simulate(10),
):
    with pytest.raises(ValueError, match="max_events"):
        explosive()
times = rng.random(10**6)
data = ev.Events(times, 1, components=np.arange(10**6) % 41)
with pytest.raises(ValueError, match="at most 40"):
    ev.fit(ev.MultiHawkes, data)
with pytest.raises(ValueError, match="2500 pending"):
    ev.ShotNoise(1e6, 5, 1).loglik(data)
with pytest.raises(ValueError, match="window / period"):
    ev.fit(ev.LogLinearPoisson, data, period=1e-9)
with pytest.raises(ValueError, match="n_draws"):
    ev.fit(ev.Poisson, data).forecast(1, n_draws=10**9)
days = np.floor(ev.ExpHawkes(0.5, 0.5, 1).simulate(200_000, rng=0).times)
rounded = ev.fit(ev.ExpHawkes, ev.Events(days, 200_000, resolution=1))
assert abs(rounded.params["beta"] - 1) < 0.04
""")


@pytest.mark.slow
@pytest.mark.parametrize(
    "call, bar",
    [
        ("fit(ShotNoise, ExpHawkes(0.1, 0.9, 1).simulate(100_000, rng=0))", "passes"),
        ("in_space(**epicentres(200_000))", "passes"),
        ("fit(Recursive, Events(big.times // 1, 100_000, resolution=1))", "passes"),
        ("goodness_of_fit(fit(ExpHawkes, big), n_resamples=9999)", "bootstrap"),
        ("fit(ExpHawkes, big).forecast(100_000, n_draws=20_000)", "forecast"),
    ],
)
def test_long_work_stops_on_ctrl_c(call, bar):
    code = "from statnb.events import *\n"
    code += "from tests.events.workloads import epicentres, in_space\n"
    code += "big = ExpHawkes(0.5, 0.5, 2).simulate(100_000, rng=0)\n"
    assert_stops_on_ctrl_c(code + call, bar=bar)
