import pytest

from tests.processes import assert_stops_on_ctrl_c, run_capped
from tests.properties import properties
from tests.regression.calls import CALLS

test_properties = properties(CALLS)


@pytest.mark.slow
def test_limits_under_a_cap():
    run_capped("""
from statnb import regression as r
names = pd.DataFrame({"id": np.arange(200_000).astype(str), "y": rng.random(200_000)})
with pytest.raises(ValueError, match="5,000"):
    r.ols(names[["id"]], names.y)
with pytest.raises(ValueError, match="5,000"):
    r.ols("y ~ id", data=names)
crossed = names.assign(a=names.index % 300, b=names.index // 300 % 300)
with pytest.raises(ValueError, match="5,000"):
    r.ols("y ~ C(a) * C(b)", data=crossed)
with pytest.raises(ValueError, match="62"):
    r.best_subset(rng.random((1000, 63)), rng.random(1000))
X = rng.random((3_000_000, 20))
assert abs(r.ols(X, X[:, 0] + rng.normal(size=len(X))).coef[1] - 1) < 0.02
""")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("work", "bar"),
    [
        (
            "best_subset(X[:, :62], X[:, :45].sum(1) + 9 * X[:, -1])",
            "searching subsets",
        ),
        ("stepwise(X, rng.random(2000))", "stepping"),
        (
            "negative_binomial(X[:, :150], rng.poisson(5, (2000, 3000)))",
            "fitting responses",
        ),
    ],
)
def test_long_work_stops_on_ctrl_c(work, bar):
    code = f"from statnb.regression import *\nX = rng.normal(size=(2000, 900))\n{work}"
    assert_stops_on_ctrl_c(code, bar=bar)
