"""Robust errors, contrasts, means and term tests, against R and against definitions."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import linalg, stats

from statnb import StatnbWarning, regression
from statnb.datasets import birth_weights, salaries, tooth_growth, traffic_deaths
from statnb.datasets.source import r_table
from statnb.regression import logistic, negative_binomial, ols, poisson
from statnb.regression.comparisons import range_quantile, range_tail
from tests.support import reference

CASES = reference("regression/inference.json")["cases"]


@pytest.mark.filterwarnings("ignore:Aliased")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_against_r(case):
    table = r_table(*case["table"].split("/")).dropna(subset=case.get("dropna", []))
    table = table.query(case["query"]) if "query" in case else table
    options = {key: case[key] for key in ("cov", "cluster", "trials") if key in case}
    model, expected = getattr(regression, case["model"]), case["expected"]
    fit = model(case["formula"], data=table, **{"cov": "classical"} | options)

    def same(ours, theirs, atol=1e-300):
        ours = np.where(np.isinf(ours), np.nan, ours)
        assert_allclose(ours, np.array(theirs, float), case["rtol"], atol)

    shown = [fit.names.index(name) for name in expected["names"]]
    assert "only" in case or list(fit.names) == expected["names"]
    same([fit.loglik, fit.aic], [expected["loglik"], expected["aic"]])
    for field in {"coef", "se", "df", "pvalues"} & set(expected):
        same(getattr(fit, field)[shown], expected[field])
    for field, value in expected.get("contrast", {}).items():
        same(getattr(fit.contrast(case["contrast"]), field), value)
    for field in set(expected.get("anova", ())) - {"term"}:
        same(fit.anova()[field][expected["anova"]["term"]], expected["anova"][field])
    if "means" in case:
        means = fit.means(case["means"])
        assert list(map(str, means.levels)) == expected["means"]["levels"]
        for field in "estimate", "se":
            same(getattr(means, field), expected["means"][field])
            same(means.pairs()[field], expected["pairs"][field])
        # R finds Tukey's tail by subtraction, so it has no digits below 1e-9.
        same(means.pairs().pvalue, expected["pairs"]["pvalue"], atol=1e-9)


def by_definition(X, e, labels, weights):
    """CR2, and Hotelling's degrees of freedom for the rows of `weights`, in n by n matrices."""
    bread, residual = np.linalg.inv(X.T @ X), np.eye(len(X)) - X @ np.linalg.pinv(X)
    shares = []
    for inside in labels == np.unique(labels)[:, None]:
        values, vectors = np.linalg.eigh(residual[inside][:, inside])
        root = vectors[:, values > 1e-9] * values[values > 1e-9] ** -0.25
        shares.append(bread @ X[inside].T @ root @ root.T @ residual[inside])
    changes, tested = np.array(shares) @ e, weights @ np.array(shares)
    tested = np.linalg.inv(linalg.sqrtm(np.sum(tested @ tested.mT, axis=0))) @ tested
    P, q = np.einsum("gsi,hti->ghst", tested, tested), len(weights)
    spread = np.einsum("ghst,ghts", P, P) + np.einsum("ghss,ghtt", P, P)
    return changes.T @ changes, q * (q + 1) / spread


@pytest.mark.parametrize("model", [ols, poisson, logistic, negative_binomial])
@pytest.mark.parametrize("clusters", [7, 60, 400])
def test_clusters_against_the_definition(model, clusters):
    rng = np.random.default_rng(clusters)
    labels = (clusters * rng.random(600) ** 2).astype(int)
    x = np.column_stack([rng.normal(size=(600, 2)), labels % 2])
    y, weights = rng.negative_binomial(2, 0.3, (600, 2)), rng.random(600)
    y, options = (
        y % 2 if model is logistic else y,
        {"weights": weights} if model is ols else {},
    )
    many = model(x, y, cluster=labels, **options)
    mu, e = many.fitted[:, 1], many.residuals[:, 1]
    if model is ols:
        e = e * np.sqrt(weights)
    else:
        variance = mu * (1 - mu) if model is logistic else mu + many.alpha[1] * mu**2
        weights = variance if model is logistic else mu**2 / variance
        e = e / np.sqrt(variance)
    X = np.sqrt(weights)[:, None] * sm.add_constant(x)
    cov, df = by_definition(X, e, labels, np.array([[0, 1, 0, -2]]))
    assert_allclose(many.cov[1], cov, 1e-6)
    assert_allclose(many.contrast({0: 1, 2: -2}).df[1], df, 1e-6)
    eta, b = by_definition(X, e, labels, np.eye(4)[1:3])[1], many.coef[1:3, 1]
    statistic = b @ np.linalg.solve(cov[1:3, 1:3], b) * (eta - 1) / (2 * eta)
    assert_allclose(
        many.test([0, 1]).pvalue[1], stats.f.sf(statistic, 2, eta - 1), 1e-6
    )


def test_a_band_has_the_degrees_of_freedom_of_its_contrast():
    fit = ols("fatal ~ beertax", data=traffic_deaths(), cluster="state")
    contrast = fit.contrast({"Intercept": 1, "beertax": 2.5})
    assert_allclose(
        np.ravel(fit.band({"beertax": 2.5})), contrast.confidence_interval()
    )
    assert (
        fit.band({"beertax": 2.5}, simultaneous=True).high
        > contrast.confidence_interval().high
    )


def test_what_rests_on_one_cluster_is_not_tested():
    fit = ols("fatal ~ beertax + state", data=traffic_deaths(), cluster="state")
    assert np.flatnonzero(np.isfinite(fit.pvalues)).tolist() == [1]
    assert fit.anova().pvalue.isna().tolist() == [False, True]
    assert "single cluster" in repr(fit) and "CR2, from 48 clusters" in repr(fit)


def test_a_cluster_of_zeros_adds_nothing_to_a_fixed_effects_fit():
    table = traffic_deaths().assign(fatal=lambda t: t.fatal // 50 * (t.state != "ca"))
    table = table[table.groupby("state").fatal.transform("any") | (table.state == "ca")]
    formula = "fatal ~ unemp + state"
    with pytest.warns(StatnbWarning, match="infinite coefficient"):
        fit = poisson(formula, data=table, cluster="state")
    rest = poisson(formula, data=table[table.state != "ca"], cluster="state")
    assert_allclose(
        fit.contrast("unemp").summary(), rest.contrast("unemp").summary(), 1e-5
    )


@pytest.mark.parametrize("model", [ols, poisson, logistic, negative_binomial])
@pytest.mark.parametrize(
    "options", [{"cov": "classical"}, {"cov": "hc3"}, {"cluster": "id"}]
)
@pytest.mark.filterwarnings("ignore:.*varies more")
def test_tests_and_means_do_not_depend_on_the_order_of_levels(model, options):
    teeth = tooth_growth()[3:].assign(
        y=lambda t: t.len.round() % (2 if model is logistic else 99)
    )
    answers = []
    for order in [0.5, 1, 2], [2, 0.5, 1]:
        table = teeth.assign(
            dose=pd.Categorical(teeth.dose, order), id=teeth.index % 19
        )
        fit = model("y ~ supp * dose", data=table, **options)
        answers.append((fit.anova(), fit.means("supp").pairs()))
        assert fit.test("supp").pvalue == fit.anova().pvalue["supp"]
    for first, second in zip(*answers):
        assert np.isfinite(first.pvalue).all()
        assert_allclose(first, second, 1e-6)


@pytest.mark.parametrize(
    ("model", "family"),
    [
        (ols, sm.families.Gaussian),
        (poisson, sm.families.Poisson),
        (logistic, sm.families.Binomial),
    ],
)
def test_influence_against_statsmodels(model, family):
    births = birth_weights()
    x = births[["age", "lwt", "smoke"]]
    theirs = sm.GLM(births.low, sm.add_constant(x), family()).fit(tol=1e-13)
    fit, influence = model(x, births.low), theirs.get_influence(observed=False)
    assert_allclose(fit.leverage, influence.hat_matrix_diag, 1e-6)
    assert_allclose(fit.cooks_distance, influence.cooks_distance[0], 1e-6)


def test_defaults_say_which_errors_they_use():
    x, y = np.arange(12), np.arange(12) % 2
    for model, cov_type in {ols: "hc3", poisson: "hc3", logistic: "classical"}.items():
        fit = model(x, y)
        assert fit.cov_type == cov_type and cov_type in repr(fit).lower()
        assert cov_type in fit._repr_html_().lower()


def test_tukey_against_scipy():
    teeth = tooth_growth()[4:]
    pairs = (
        ols("len ~ factor(dose)", data=teeth, cov="classical").means("dose").pairs(0.9)
    )
    theirs = stats.tukey_hsd(*(group for _, group in teeth.groupby("dose").len))
    upper = np.triu_indices(3, 1)
    assert_allclose(pairs.pvalue, theirs.pvalue[upper], 1e-6, 1e-11)
    assert_allclose(pairs.low, theirs.confidence_interval(0.9).low[upper], 1e-7)


@pytest.mark.parametrize("df", [1, 2.5, 30, 1e5, np.inf])
def test_the_range_of_two_means_is_a_t(df):
    t = np.array([0, 0.3, 2, 8, 25])
    assert_allclose(range_tail(2**0.5 * t, 2, df), 2 * stats.t.sf(t, df), 1e-6)
    assert_allclose(
        range_quantile(0.95, 2, np.array([df])), 2**0.5 * stats.t.ppf(0.975, df)
    )


@pytest.mark.parametrize("model", [ols, poisson])
@pytest.mark.parametrize("order", ["abc", "cab"])
def test_an_empty_cell_is_not_estimated(model, order):
    cells = {"au": 1, "av": 2, "bu": 1, "bv": 9, "cu": 3}
    rows = [(*cell, mean + e) for cell, mean in cells.items() for e in (-1, 0, 1)]
    table = pd.DataFrame(rows, columns=["g", "h", "y"])
    with pytest.warns(StatnbWarning, match="Aliased"):
        fit = model(
            "y ~ g * h", data=table.assign(g=pd.Categorical(table.g, list(order)))
        )
    new = {"g": ["c", "b"], "h": "v"}
    assert_allclose(fit.predict(new), [np.nan, 9])
    for end in *fit.band(new), *fit.prediction_interval(new):
        assert np.isnan(end).tolist() == [True, False]
    assert fit.means("g").summary().estimate.isna().to_dict() == {
        "a": False,
        "b": False,
        "c": True,
    }
    assert fit.anova().df.tolist() == [2, 1, 1]


def test_aliased_numbers_predict_only_where_they_stay_aliased():
    staff = salaries()
    table = pd.DataFrame(
        {"years": staff["yrs.service"], "seconds": 1e9 + 3e7 * staff["yrs.service"]}
    )
    with pytest.warns(StatnbWarning, match="seconds"):
        fit = ols(table, staff.salary)
    assert_allclose(fit.predict(table), fit.fitted)
    assert np.isnan(fit.predict(table.assign(years=table.years + 0.01))).all()
    assert np.isnan(fit.contrast("years").estimate)
    assert_allclose(fit.contrast({"years": 1, "seconds": 3e7}).estimate, fit.coef[1])


def test_the_contrast_of_many_responses_keeps_labels_and_the_widening():
    counts = pd.DataFrame(
        np.random.default_rng(0).negative_binomial(5, 0.1, (6, 3)), columns=[*"abc"]
    )
    fit = negative_binomial(np.repeat([0, 1], 3), counts)
    contrast = fit.contrast(0)
    assert contrast.se.index.tolist() == [*"abc"] and not contrast.moderated
    assert_allclose(
        2 * stats.t.sf(abs(contrast.estimate / contrast.se), contrast.df),
        fit.pvalues[1],
    )
    assert_allclose(contrast.qvalue, stats.false_discovery_control(fit.pvalues[1]))


def test_robust_poisson_predicts_with_the_spread_of_the_data():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=2000), rng.negative_binomial(2, 0.1, 2000)
    low, high = poisson(x[:1000], y[:1000]).prediction_interval(x[1000:])
    assert 0.94 < np.mean((low <= y[1000:]) & (y[1000:] <= high)) < 0.98


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit.contrast("factor(dose)"), "Name one"),
        (lambda fit: fit.contrast({"height": 1}), "height"),
        (lambda fit: fit.contrast({"supp": 0}), "other than zero"),
        (lambda fit: fit.means("len"), "factor must be one of"),
        (
            lambda _: ols("len ~ dose", data=tooth_growth()).means("dose"),
            r"factor\(x\)",
        ),
        (lambda _: ols([1, 2, 3], [1, 2, 4], cluster=[*"aaa"]), "two labels"),
        (
            lambda _: ols([1, 2, 3], [1, 2, 4], cluster=["a", None, "b"]),
            "missing labels",
        ),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(ols("len ~ supp + factor(dose)", data=tooth_growth()))


@pytest.mark.filterwarnings("ignore:Aliased")
def test_fitted_rows_are_estimable_however_nearly_dependent_the_columns():
    rates = r_table(
        "wooldridge", "intqrt"
    ).dropna()  # With rounded sums and differences.
    fit = ols("cspr63 ~ .", data=rates)
    assert_allclose(fit.predict(rates), fit.fitted, atol=1e-7)


def test_a_named_column_is_tested_as_a_coefficient():
    fit = ols("len ~ supp * dose", data=tooth_growth())
    assert_allclose(fit.test("supp[T.VC]").pvalue, fit.pvalues[1])
    assert fit.test("supp").pvalue != pytest.approx(fit.pvalues[1], rel=0.01)
