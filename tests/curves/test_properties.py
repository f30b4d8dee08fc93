import pytest

from tests.curves.calls import CALLS
from tests.processes import assert_stops_on_ctrl_c, run_capped
from tests.properties import properties

test_properties = properties(CALLS)


@pytest.mark.slow
def test_long_and_many_curves_under_a_cap():
    run_capped("""
from statnb import curves
for count, points in [(4, 200_000), (50_000, 100)]:
    x = np.linspace(0, 1, points)
    fit = curves.mean_function(x, x + rng.normal(size=(count, points)), bandwidth=0.1)
    low, high = fit.band(np.linspace(0, 1, 101), confidence_level=0.999)
    assert low[50] < 0.5 < high[50]
with pytest.raises(ValueError, match="limit is 2,000"):
    curves.covariance_derivatives(np.arange(1e6), rng.random((3, 10**6)), bandwidth=1e5)
with pytest.raises(ValueError, match="limit is 3"):
    curves.mean_function((x,) * 4, [0.0])
""")


@pytest.mark.slow
def test_a_long_search_stops_on_ctrl_c():
    code = """
from statnb.curves import mean_function
mean_function((np.arange(500),) * 2, rng.random((40, 500, 500)), derivative=(1, 0))
"""
    assert_stops_on_ctrl_c(code, bar="choosing a bandwidth")
