import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import special, stats

from statnb import StatnbWarning
from statnb.regression import logistic, poisson

rng = np.random.default_rng(0)
X, TRIALS, OFFSET = (
    rng.normal(size=(3000, 2)),
    rng.integers(1, 6, 3000),
    rng.normal(size=3000),
)
Y = rng.binomial(TRIALS, special.expit(X @ [2, 0] + OFFSET))
TABLE = pd.DataFrame({"x": X[:, 0], "won": Y, "lost": TRIALS - Y, "n": TRIALS})


def test_against_statsmodels():
    model = sm.GLM(
        np.c_[Y, TRIALS - Y], sm.add_constant(X), sm.families.Binomial(), offset=OFFSET
    )
    theirs, fit = model.fit(tol=1e-13), logistic(X, Y, trials=TRIALS, offset=OFFSET)
    assert_allclose([fit.coef, fit.se], [theirs.params, theirs.bse], 1e-6)
    assert_allclose([fit.aic, fit.deviance], [theirs.aic, theirs.deviance])
    assert_allclose(fit.pearson_residuals, theirs.resid_pearson, 1e-6)
    assert_allclose(fit.deviance_residuals, theirs.resid_deviance, 1e-6)
    assert_allclose(
        fit.band(X, offset=OFFSET),
        theirs.get_prediction(model.exog, offset=OFFSET).conf_int().T,
        1e-6,
    )
    assert stats.kstest(fit._scaled_residuals(0), "norm").pvalue > 0.01


def test_every_way_to_hold_outcomes():
    expected = logistic("won ~ x", data=TABLE, trials="n")
    outcomes = np.concatenate([np.arange(n) < y for y, n in zip(Y, TRIALS)])
    x, words = np.repeat(X[:, 0], TRIALS), np.where(outcomes, "yes", "no")
    with_idle_rows = pd.concat([TABLE, TABLE[:9] * [1, 0, 0, 0]])
    for fit in (
        logistic("cbind(won, n - won) ~ x", data=with_idle_rows),
        logistic(x, outcomes),
        logistic(x, words),
        logistic(
            x, pd.Categorical(np.where(outcomes, "alive", "dead"), ["dead", "alive"])
        ),
        logistic("answer ~ x", data={"answer": words, "x": x}),
        logistic("answer == 'yes' ~ x", data={"answer": words, "x": x}),
    ):
        assert_allclose(fit.summary(), expected.summary(), 1e-6)
    assert "y = yes" in repr(logistic(x, words))


def test_complete_separation():
    x = X[:40, 0]
    with pytest.warns(StatnbWarning, match=r"x0.*separation"):
        fit = logistic(x, x > 0.3)
    assert fit.coef.tolist() == [-np.inf, np.inf] and np.isnan(fit.pvalues).all()
    assert fit.status == "infinite coefficient" and not fit.converged
    assert_allclose(fit.predict(x), x > 0.3, atol=1e-8)
    null = stats.bernoulli.logpmf(x > 0.3, np.mean(x > 0.3)).sum()
    assert_allclose(fit.test(0).statistic, -2 * null)


@pytest.mark.parametrize("cov", ["classical", "hc3"])
@pytest.mark.parametrize("model", [logistic, poisson])
@pytest.mark.parametrize("n", [60, 3000])
def test_two_levels_without_events(model, cov, n):
    table = TABLE[:n].assign(g=np.resize([*"abcd"], n))
    table["y"] = (table.won > 1) & (table.g < "c")
    with pytest.warns(StatnbWarning, match=r"g\[T.c\], g\[T.d\]"):
        fit = model("y ~ x + g", data=table, cov=cov)
    rest = model("y ~ x + g", data=table[table.g < "c"], cov=cov)
    assert_allclose(fit.summary()[:3], rest.summary(), 1e-5)
    assert fit.coef[3:].tolist() == [-np.inf] * 2
    assert np.isnan(fit.contrast({"g[T.c]": 1, "g[T.d]": -1}).pvalue)
    assert fit.means("g").pairs().pvalue.notna().tolist() == [True] + [False] * 5
    assert fit.band({"x": 0, "g": "c"}).high >= 1
    assert np.isnan(fit.test("g").pvalue) == (cov == "hc3")


@pytest.mark.parametrize("far", [1e2, 1e4, 1e6])
def test_a_far_point_is_not_separation(far):
    x, y = X[:200, 0], Y[:200] > 1
    fit = logistic(np.r_[x, far], np.r_[y, True])
    assert fit.converged
    assert_allclose(fit.summary(), logistic(x, y).summary(), 1e-4)


@pytest.mark.parametrize(
    ("y", "trials", "kind", "message"),
    [
        ([0, 1, 2], None, ValueError, "trials="),
        ([0, 0.5, 1], [2, 2, 2], ValueError, "counts"),
        ([0, 1, 3], [2, 2, 2], ValueError, "exceed"),
        ([0, 0, 0], [0, 0, 0], ValueError, "positive"),
        ([*"abc"], None, TypeError, "two categories"),
    ],
)
def test_refusals(y, trials, kind, message):
    with pytest.raises(kind, match=message):
        logistic([1, 2, 3], y, trials=trials)
