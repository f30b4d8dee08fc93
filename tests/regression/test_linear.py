import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from statnb import StatnbWarning
from statnb.datasets import cars, school_absences, women
from statnb.regression import correlation, ols
from tests.support import outside_data, reference

CASES = {
    case["name"]: case for case in reference("regression/regression.json")["cases"]
}
rng = np.random.default_rng(0)
X = rng.normal(size=(3000, 4))
Y = X @ [1, -2, 0, 0.1] + rng.normal(size=3000) * np.exp(X[:, 0] / 2)


def assert_certified(fit, expected, rtol):
    ours = {"coef": fit.coef, "se": fit.se, "sigma": fit.sigma, "r2": fit.r2}
    for name, value in (ours | {"F": fit.test().statistic}).items():
        assert_allclose(
            value, np.ravel(expected[name])[: np.size(value)], rtol, err_msg=name
        )


def test_longley_to_13_digits():
    data = sm.datasets.longley.load_pandas()
    assert_certified(
        ols(data.exog, data.endog, cov="classical"),
        CASES["nist_longley"]["expected"],
        1e-13,
    )


def test_filip_to_7_digits():
    data = pd.read_csv(outside_data("data/smooth/nist_filip.csv"))
    powers = data.x.to_numpy()[:, None] ** np.arange(1, 11)
    assert_certified(
        ols(powers, data.y, cov="classical"), CASES["nist_filip"]["expected"], 1e-7
    )


@pytest.mark.parametrize(
    ("name", "formula", "load"),
    [
        ("women", "weight ~ height", women),
        ("mtcars_ols", "mpg ~ disp + hp + drat + wt", cars),
    ],
)
def test_against_r(name, formula, load):
    fit, expected = ols(formula, data=load(), cov="classical"), CASES[name]["expected"]
    assert_certified(fit, expected, 1e-9)
    assert_allclose(fit.pvalues, expected["p"], 1e-9)
    ours = [fit.adjusted_r2, fit.loglik, fit.aic, fit.bic]
    assert_allclose(
        ours, [expected[k] for k in ("adj_r2", "loglik", "aic_R", "bic_R")], 1e-9
    )


def test_fisher_z():
    result, expected = (
        correlation(cars().mpg, cars().wt, cov="classical"),
        CASES["fisher_z"]["expected"],
    )
    ours = [result.statistic, result.pvalue, *result.confidence_interval()]
    assert_allclose(ours, [expected["r"], expected["p"], *expected["ci95"]], 1e-9)
    assert_allclose(correlation([1, 2, 3, 4], [8, 6, 4, 2]).confidence_interval(), -1)
    with pytest.raises(ValueError, match="y is constant"):
        correlation([1, 2, 3, 4], [1, 1, 1, 1])


@pytest.mark.parametrize("n", [40, 3000])
@pytest.mark.parametrize("cov", ["classical", "hc3"])
@pytest.mark.parametrize("intercept", [True, False])
def test_against_statsmodels(intercept, cov, n):
    x, y, weights = X[:n], Y[:n], np.exp(X[:n, 1])
    design = sm.add_constant(x) if intercept else x
    theirs = sm.WLS(y, design, weights).fit(
        cov_type="HC3" if cov == "hc3" else "nonrobust", use_t=True
    )
    fit = ols(x, y, weights=weights, cov=cov, intercept=intercept)
    assert_allclose(fit.cov, theirs.cov_params(), rtol=1e-9)
    assert_allclose(fit.confidence_interval(0.9), theirs.conf_int(0.1).T)
    assert_allclose([fit.r2, fit.loglik], [theirs.rsquared, theirs.llf])
    assert_allclose(fit.residuals, theirs.resid, atol=1e-12)
    assert_allclose(
        fit.test([2, 3]).pvalue, theirs.f_test(np.eye(design.shape[1])[-2:]).pvalue
    )
    predicted = theirs.get_prediction(design[:6], weights=weights[:6])
    assert_allclose(fit.band(x[:6]), predicted.conf_int().T)
    assert_allclose(
        fit.prediction_interval(x[:6], weights=weights[:6]),
        predicted.conf_int(obs=True).T,
    )


def test_the_intercept_can_be_tested():
    fit = ols(X + 3, Y + 1)
    assert_allclose(fit.test("Intercept").statistic, (fit.coef[0] / fit.se[0]) ** 2)


@pytest.mark.parametrize("cov", ["classical", "hc3"])
def test_many_responses_equal_one_at_a_time(cov):
    table = pd.DataFrame({"a": Y, "b": Y[::-1], "c": 1e9 + X[:, 0] ** 2})
    many = ols(X, table, cov=cov)
    for j, name in enumerate(table):
        one = ols(X, table[name], cov=cov)
        assert_allclose(many.summary().loc[name], one.summary(), rtol=1e-7)
        assert_allclose(many.cov[j], one.cov, rtol=1e-7, atol=1e-15)
        assert_allclose(many.test(2).statistic[j], one.test(2).statistic, rtol=1e-7)
        assert_allclose(many.predict(X[:3])[:, j], one.predict(X[:3]))


@pytest.mark.parametrize("n", [50, 3000])
def test_units_and_origins_do_not_matter(n):
    x, units = X[:n].round(2), np.array([1e-160, 1e160, 100, 1])
    fit, other = ols(x, Y[:n]), ols(x * units + [0, 0, 1.7e9, 0], Y[:n])
    assert_allclose(other.coef[1:] * units, fit.coef[1:], rtol=1e-8)
    assert_allclose(other.pvalues[1:], fit.pvalues[1:], rtol=1e-6)


@pytest.mark.parametrize("n", [50, 3000])
def test_aliased_columns_are_named(n):
    table = pd.DataFrame(X[:n, :2], columns=["celsius", "b"])
    table = table.assign(kelvin=table.celsius + 273.15, ones=0.1, zeros=0.0, c=X[:n, 2])
    with pytest.warns(StatnbWarning, match="kelvin, ones, zeros"):
        fit = ols(table, Y[:n])
    plain = ols(table[["celsius", "b", "c"]], Y[:n])
    assert_allclose(fit.summary().dropna(), plain.summary(), rtol=1e-7)
    assert_allclose(
        [fit.aic, fit.test().statistic], [plain.aic, plain.test().statistic]
    )
    assert_allclose(fit.predict(table), plain.fitted)


@pytest.mark.parametrize("n", [3, 5])
def test_no_residual_freedom_gives_estimates_but_no_tests(n):
    with pytest.warns(StatnbWarning):
        fit = ols(X[:n], Y[:n])
    assert np.isfinite(fit.coef).sum() == n and np.isnan(fit.pvalues).all()
    assert_allclose(fit.fitted, Y[:n])


def test_a_constant_response():
    with pytest.warns(StatnbWarning, match="y is constant"):
        fit = ols(X, np.full(3000, 0.1))
    assert fit.coef.tolist() == [0.1, 0, 0, 0, 0] and fit.sigma == 0


def test_tables_formulas_and_new_rows():
    children = school_absences()
    columns = ["Age", "Sex"]
    by_formula = ols("Days ~ Age + Sex", data=children)
    with_spare_level = children[columns].astype(
        {"Age": pd.CategoricalDtype(["F0", "F1", "F2", "F3", "F4"])}
    )
    for table in (
        children[columns],
        pl.from_pandas(children[columns]),
        with_spare_level,
    ):
        fit = ols(table, children.Days)
        assert_allclose(fit.coef, by_formula.coef)
        assert_allclose(fit.predict(children.iloc[[40], ::-1]), by_formula.fitted[[40]])
    assert_allclose(
        by_formula.predict({"Age": ["F1"], "Sex": ["F"]}), by_formula.coef[:2].sum()
    )
    assert by_formula.test("Age").df == (3, 141)
    assert_allclose(
        ols(children[columns], children.Days, intercept=False).rss, by_formula.rss
    )
    assert ols("Days ~ 1", data=children).predict(children[:2]).shape == (2,)
    curved = ols("mpg ~ poly(wt, 2) + np.log(hp)", data=cars())
    assert_allclose(curved.predict(cars()[:3]), curved.fitted[:3])


def test_incomplete_rows():
    table = cars().assign(wt=lambda t: t.wt.where(t.cyl != 6), unused=np.nan, w=2.0)
    expected = ols("mpg ~ wt", data=table[table.cyl != 6]).coef
    for arguments, options in [
        (("mpg ~ wt",), {"data": table, "weights": "w"}),
        ((table[["wt"]], table.mpg), {}),
    ]:
        with pytest.raises(ValueError, match="wt|X"):
            ols(*arguments, **options)
        assert_allclose(ols(*arguments, **options, nan_policy="omit").coef, expected)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: ols("mpg ~ wt"), TypeError, "data="),
        (lambda: ols(X), TypeError, "y is needed"),
        (lambda: ols(1.0, 2.0), TypeError, "X"),
        (lambda: ols("mpg ~ weight", data=cars()), ValueError, "weight"),
        (lambda: ols("mpg ~ np.log(am)", data=cars()), ValueError, "finite"),
        (lambda: ols("Sex ~ Days", data=school_absences()), TypeError, "response"),
        (lambda: ols(X, Y, weights=-np.ones(3000)), ValueError, "weights"),
        (lambda: ols(X, Y, cov="HC9"), ValueError, "cov"),
        (lambda: ols(X, Y).predict(X[:, :3]), ValueError, "3 columns"),
        (lambda: ols(X, Y).test("height"), ValueError, "term"),
        (
            lambda: ols(cars().mpg, cars().wt).predict(cars()[["hp"]]),
            ValueError,
            "lacks",
        ),
    ],
)
def test_refusals(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
