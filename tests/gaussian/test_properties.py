import pytest

from tests.gaussian.calls import CALLS
from tests.processes import assert_stops_on_ctrl_c, run_capped
from tests.properties import properties

test_properties = properties(CALLS)


@pytest.mark.slow
def test_limits_under_a_cap():
    run_capped("""
from statnb.gaussian import Gaussian, kl, pairwise, w2
many = Gaussian(rng.normal(size=(30_000, 2)), np.eye(2))
for call in lambda: pairwise(many), lambda: kl(many[:, None], many):
    with pytest.raises(ValueError, match="500 million"):
        call()
wide = Gaussian.from_samples(rng.normal(size=(2, 20, 200_000)))
assert w2(*wide) > 0 and kl(*wide) == np.inf
""")


@pytest.mark.slow
@pytest.mark.parametrize("call", ["pairwise(many)", "wkl(many[:, None], many)"])
def test_long_work_stops_on_ctrl_c(call):
    code = f"""
from statnb.gaussian import Gaussian, pairwise, wkl
many = Gaussian.from_samples(rng.normal(size=(3000, 40, 20)))
{call}
"""
    assert_stops_on_ctrl_c(code, bar="pairs")
