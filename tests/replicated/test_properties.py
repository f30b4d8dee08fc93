import pytest

from tests.processes import assert_stops_on_ctrl_c, run_capped
from tests.properties import properties
from tests.replicated.calls import CALLS

test_properties = properties(CALLS)


@pytest.mark.slow
def test_limits_under_a_cap():
    run_capped("""
from statnb.replicated import BSplines, ComponentModel, fit, fit_binned
events = list(rng.random((200, 5000)))
with pytest.raises(ValueError, match="at most 30"):
    fit(events, window=(0, 1), n_components=31)
with pytest.raises(ValueError, match="distinct points"):
    fit(events, basis=BSplines(np.linspace(0, 1, 100)), cells=None)
with pytest.raises(ValueError, match="at most 5000"):
    fit(events, basis=BSplines(np.linspace(0, 1, 400)), n_components=20)
with pytest.raises(ValueError, match="at most 5,000"):
    BSplines(np.arange(100_000))
with pytest.raises(ValueError, match="100 million"):
    ComponentModel(BSplines([0, 1]), [0.25] * 4, 1, 1e9).sample(100)
counts = rng.poisson(rng.gamma(3, 1e5, (50, 5)) @ rng.dirichlet(np.ones(20), 5))
assert np.isfinite(fit_binned(counts, np.arange(21), n_components=5).scores).all()
""")


@pytest.mark.slow
@pytest.mark.parametrize(
    "bar, call",
    [
        ("fitting", "fit(events, window=(0, 1), n_components=12)"),
        ("scoring", "model.scores(events)"),
        (
            "bootstrap",
            "fit(events[:500], window=(0, 1), n_components=2).bootstrap(10**4)",
        ),
    ],
)
def test_long_work_stops_on_ctrl_c(bar, call):
    code = f"""
from statnb.replicated import BSplines, ComponentModel, fit
coef = rng.dirichlet(np.ones(20), 12)
model = ComponentModel(BSplines(np.linspace(0, 1, 18)), coef, 0.5, 10)
events = model.sample(30_000, rng=0)
{call}
"""
    assert_stops_on_ctrl_c(code, bar=bar)
