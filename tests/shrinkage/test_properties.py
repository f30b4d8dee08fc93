from functools import partial

import pandas as pd
import pytest
from matplotlib.figure import Figure

from statnb.shrinkage import ash, ash_poisson, smooth_counts, smooth_gaussian
from tests.containers import AWKWARD_LABEL
from tests.processes import assert_stops_on_ctrl_c, run_capped
from tests.properties import properties
from tests.shrinkage.calls import CALLS, counts, places

test_properties = properties(CALLS)


@pytest.mark.parametrize(
    "call", [partial(ash, se=3), ash_poisson, smooth_gaussian, smooth_counts]
)
def test_labels_come_back_as_text(call):
    index = pd.Index(places + 7, name=AWKWARD_LABEL)
    fit = call(pd.Series(counts, index, name=AWKWARD_LABEL))
    assert fit.summary().index.identical(index)
    ax = fit.plot(Figure().add_subplot())
    assert "<b>cost</b>" in ax.get_xlabel()
    ax.figure.draw_without_rendering()


@pytest.mark.slow
def test_limits_under_a_cap():
    run_capped("""
from statnb.shrinkage import ash, ash_poisson, smooth_counts
x, se = rng.normal(size=7_000_000), np.ones(7_000_000)
with pytest.raises(ValueError, match="1e24"):
    ash(np.append(x[:9], 1e25), 1.0)
x[0] = 1e23
with pytest.raises(ValueError, match="2 billion"):
    ash(x, se, mixture="halfuniform")
with pytest.raises(ValueError, match="1e15"):
    ash_poisson([1, 2], exposure=[1, 1e16])
assert abs(ash_poisson(rng.poisson(4, 3_000_000)).mean.mean() - 4) < 0.01
assert abs(smooth_counts(rng.poisson(4, 300_000)).mean.mean() - 4) < 0.02
""")


@pytest.mark.slow
@pytest.mark.parametrize(
    "call, bar",
    [
        (
            "ash(rng.standard_t(3, 10**6), 1, mixture='uniform', mode='estimate')",
            "shrinking",
        ),
        ("ash_poisson(rng.poisson(9, 10**6), exposure=rng.random(10**6))", "shrinking"),
        ("smooth_gaussian(rng.normal(size=10**6))", "smoothing"),
        ("smooth_counts(rng.poisson(3, 10**6), method='splitting')", "smoothing"),
    ],
)
def test_long_work_stops_on_ctrl_c(call, bar):
    assert_stops_on_ctrl_c(f"from statnb.shrinkage import *\n{call}", bar=bar)
