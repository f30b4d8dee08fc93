import pytest

from tests.processes import assert_stops_on_ctrl_c, run_capped
from tests.properties import properties
from tests.smoothing.calls import CALLS

test_properties = properties(CALLS)


@pytest.mark.slow
def test_limits_under_a_cap():
    run_capped("""
from statnb.smoothing import local_polynomial
x = rng.random((2_000_000, 2))
y = x[:, 0] + rng.normal(size=len(x))
with pytest.raises(ValueError, match="30,000"):
    local_polynomial(x, y, kernel="epanechnikov")
assert abs(local_polynomial(x[:, 0], y, bandwidth=0.05)(0.5) - 0.5) < 0.01
""")


@pytest.mark.slow
def test_a_long_search_stops_on_ctrl_c():
    code = """
from statnb.smoothing import local_polynomial
local_polynomial(rng.random((29_000, 3)), rng.random(29_000), kernel="tricube")
"""
    assert_stops_on_ctrl_c(code, bar="cross-validating")
