import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.optimize import minimize_scalar

from statnb import StatnbWarning
from statnb.datasets import school_absences
from statnb.regression import NegativeBinomial, negative_binomial, poisson
from tests.support import reference

CASES = {
    case["name"]: case for case in reference("regression/regression.json")["cases"]
}
FORMULA = "Days ~ Eth + Sex + Age + Lrn"


def sample(seed, n=200, alpha=0.5, level=1.0):
    rng = np.random.default_rng(seed)
    x, offset = rng.normal(size=(n, 2)), rng.normal(0, 0.5, n)
    mu = np.exp(level + x @ [0.6, 0] + offset)
    return x, rng.poisson(mu * (rng.gamma(1 / alpha, alpha, n) if alpha else 1)), offset


def profile(x, y, offset, alpha):
    family = sm.families.NegativeBinomial(alpha=alpha)
    return (
        sm.GLM(y, sm.add_constant(x), family, offset=offset)
        .fit(method="newton", disp=0)
        .llf
    )


def test_quine_against_r():
    fit, expected = (
        negative_binomial(FORMULA, data=school_absences()),
        CASES["quine_negbin"]["expected"],
    )
    assert_allclose(
        [fit.coef, fit.se],
        [expected["coef"], expected["se_expected_information"]],
        1e-5,
    )
    ours = [1 / fit.alpha, fit.alpha_se / fit.alpha**2, fit.loglik]
    assert_allclose(ours, [expected[k] for k in ("theta", "se_theta", "loglik")], 1e-5)

    with pytest.warns(StatnbWarning, match="negative_binomial"):
        fit, expected = (
            poisson(FORMULA, data=school_absences(), cov="classical"),
            CASES["quine_poisson"]["expected"],
        )
    for name in ("coef", "se", "loglik", "deviance"):
        assert_allclose(getattr(fit, name), expected[name], 1e-6)

    fit, expected = (
        negative_binomial("Days ~ 1", data=school_absences()),
        CASES["quine_iid_negbin"]["expected"],
    )
    assert_allclose(
        [np.exp(fit.coef[0]), 1 / fit.alpha, fit.loglik], list(expected.values()), 1e-6
    )


@pytest.mark.parametrize("name", ["negbin_two_local_maxima", "negbin_underdispersed"])
def test_hard_cases(name):
    case = CASES[name]
    fit, expected = negative_binomial(case["X"], case["y"]), case["expected"]
    for field in ("coef", "alpha", "loglik"):
        assert_allclose(getattr(fit, field), expected[field], case["rtol"])
    gain = expected["loglik"] - expected["poisson_loglik"]
    assert_allclose(fit.test_dispersion().statistic, 2 * gain, atol=1e-6)
    assert fit.converged and fit.status == (
        "converged" if fit.alpha else "poisson limit"
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(25))
def test_small_samples_reach_the_global_maximum(seed):
    x, y, offset = sample(seed, n=8, alpha=0.3, level=2.5)
    scan = [profile(x, y, offset, alpha) for alpha in np.geomspace(1e-4, 5, 12)]
    assert negative_binomial(x, y, offset=offset).loglik >= np.nanmax(scan) - 1e-7


def test_against_statsmodels():
    x, y, offset = sample(0)
    model = sm.NegativeBinomial(y, sm.add_constant(x), offset=offset)
    theirs = model.fit(model.fit(disp=0).params, method="newton", disp=0)
    fit = negative_binomial(
        x, y, offset=offset, information="observed", small_sample=False
    )
    assert_allclose([*fit.coef, fit.alpha], theirs.params, 1e-7)
    assert_allclose([*fit.se, fit.alpha_se], theirs.bse, 1e-7)
    assert_allclose([fit.aic, fit.bic], [theirs.aic, theirs.bic])
    assert_allclose(fit.predict(x, offset=offset), theirs.predict())
    assert_allclose(fit.confidence_interval(), theirs.conf_int()[:3].T, 1e-6)
    assert_allclose(fit.pearson_residuals, theirs.resid_pearson, 1e-6)
    without = negative_binomial(x[:, :1], y, offset=offset)
    assert_allclose(fit.test(1).statistic, 2 * (fit.loglik - without.loglik), 1e-6)
    for alpha in fit.alpha_interval():
        assert_allclose(
            2 * (fit.loglik - profile(x, y, offset, alpha)),
            stats.chi2.ppf(0.95, 1),
            1e-6,
        )


def test_few_rows_of_nearly_normal_counts_get_the_normal_answers():
    rng = np.random.default_rng(0)
    x = np.repeat([0, 1], 5)
    y = np.round(1e9 * np.exp(rng.normal(x / 1000, 1e-3)))
    fit, normal = negative_binomial(x, y), stats.ttest_ind(np.log(y[5:]), np.log(y[:5]))
    assert_allclose(fit.pvalues[1], normal.pvalue, 2e-3)
    assert_allclose(
        np.array(fit.confidence_interval())[:, 1],
        normal.confidence_interval(),
        atol=2e-6,
    )
    assert_allclose(fit.test(0).pvalue, normal.pvalue, 0.03)


def test_the_adjusted_profile_against_statsmodels():
    x, y, offset = sample(5, 30)
    design = sm.add_constant(x)

    def adjusted(alpha):
        family = sm.families.NegativeBinomial(alpha=alpha)
        theirs = sm.GLM(y, design, family, offset=offset).fit(tol=1e-12)
        return theirs.llf + np.linalg.slogdet(theirs.cov_params())[1] / 2

    top = -minimize_scalar(lambda alpha: -adjusted(alpha), bounds=(0.01, 5)).fun
    for alpha in negative_binomial(x, y, offset=offset).alpha_interval():
        assert_allclose(2 * (top - adjusted(alpha)), stats.chi2.ppf(0.95, 1), 1e-4)


@pytest.mark.parametrize(
    ("alpha", "level"), [(1e-7, 18), (1e-3, 9), (30, 5), (0.5, 22), (0.5, -2.5)]
)
def test_extreme_dispersions_and_counts(alpha, level):
    x, y, offset = sample(1, 4000, alpha, level)
    fit = negative_binomial(x, y, offset=offset)
    low, high = fit.alpha_interval(0.999)
    assert fit.converged and low <= alpha < high
    assert (np.abs(fit.coef - [level, 0.6, 0]) < 4 * fit.se).all()


def test_units_origins_and_offsets():
    x, y, offset = sample(2)
    fit = negative_binomial(x, y, offset=offset)
    other = negative_binomial(x * [1e8, 1e-8] + [1e12, 0], y, offset=offset + 20)
    assert_allclose(other.coef[1:] * [1e8, 1e-8], fit.coef[1:], 1e-8)
    assert_allclose(other.se[1:] * [1e8, 1e-8], fit.se[1:], 1e-8)
    assert_allclose(
        negative_binomial(x, y, offset=offset + 20).coef, fit.coef - [20, 0, 0]
    )


@pytest.mark.parametrize("empty", ["a", "c"])
def test_a_level_of_zeros_is_named(empty):
    table = pd.DataFrame({"g": list("abc") * 20, "x": np.sin(np.arange(60))})
    y = sample(3, 60)[1] * (table.g != empty)
    with pytest.warns(StatnbWarning, match=r"infinite coefficient.*g\[T.c\]"):
        fit = negative_binomial(table, y)
    rest = negative_binomial(table[table.g != empty], y[table.g != empty])
    assert not fit.converged and fit.coef[2] == (np.inf if empty == "a" else -np.inf)
    assert_allclose(
        [fit.coef[3], fit.se[3], fit.alpha],
        [rest.coef[2], rest.se[2], rest.alpha],
        1e-5,
    )
    assert fit.test("g").pvalue < 1e-4


def test_one_bad_response_does_not_stop_the_rest():
    x, y, offset = sample(4, 120)
    rng = np.random.default_rng(0)
    table = np.column_stack(
        [
            y,
            0 * y,
            np.round(5 * np.exp(offset)),
            rng.poisson(3 * np.exp(offset)[:, None], (120, 1200)),
        ]
    )
    with pytest.warns(StatnbWarning, match="1 of 1203 responses. 1: all zero"):
        fit = negative_binomial(x, table, offset=offset)
    assert fit.status[:3].tolist() == ["converged", "all zero", "poisson limit"]
    assert not np.isfinite(fit.coef[:, 1]).any()
    for j in (0, 1202):
        one = negative_binomial(x, table[:, j], offset=offset)
        assert_allclose(fit.summary().loc[j], one.summary())
        assert_allclose(fit.test(0).pvalue[j], one.test(0).pvalue)


@pytest.mark.parametrize("bad", [-1, 0.5])
def test_counts_must_be_counts(bad):
    with pytest.raises(ValueError, match=r"y\[2\]"):
        poisson([1, 2, 3], [1, 2, bad])


@pytest.mark.parametrize(("r", "p"), [(5, 0.4), (0.02, 0.001), (300, 0.9)])
def test_the_law_against_scipy(r, p):
    law, theirs, k = NegativeBinomial(r=r, p=p), stats.nbinom(r, p), np.r_[-1:120, 2.5]
    assert_allclose([law.r, law.p, law.mu, law.variance], [r, p, *theirs.stats()])
    assert_allclose(law.logpdf(k), theirs.logpmf(k), 1e-10)
    assert_allclose([law.cdf(k), law.sf(k)], [theirs.cdf(k), theirs.sf(k)], 1e-9)
    assert_array_equal(
        law.ppf([0.01, 0.5, 0.999, 1]), theirs.ppf([0.01, 0.5, 0.999, 1])
    )
    assert abs(law.sample(50_000, rng=0).mean() - law.mu) < 4 * np.sqrt(
        law.variance / 50_000
    )


@pytest.mark.parametrize("alpha", [0, 1e-15])
def test_the_law_at_the_poisson_limit(alpha):
    law, k = NegativeBinomial(mu=20, alpha=alpha), np.arange(80)
    assert_allclose(law.logpdf(k), stats.poisson.logpmf(k, 20), 1e-11)
    assert_allclose(
        [law.cdf(k), law.sf(k)],
        [stats.poisson.cdf(k, 20), stats.poisson.sf(k, 20)],
        1e-9,
    )


@pytest.mark.parametrize("alpha", [0, 0.01, 3])
def test_the_far_tail(alpha):
    law = NegativeBinomial(mu=4, alpha=alpha)
    expected = np.logaddexp.reduce(law.logpdf(np.arange(20_001, 22_000)))
    assert_allclose(law.logsf(20_000), expected, 1e-12)


def test_the_law_needs_one_parameterisation():
    with pytest.raises(TypeError, match="either"):
        NegativeBinomial(r=1, alpha=1)
    with pytest.raises(ValueError, match="p must"):
        NegativeBinomial(r=1, p=0)


def test_means_that_contradict_the_total_are_not_silent():
    rng = np.random.default_rng(0)
    size = rng.lognormal(2, 1, 300)
    y = rng.poisson(size * rng.gamma(2, 0.5, 300))
    with pytest.warns(StatnbWarning, match="observed total of y"):
        assert negative_binomial(size, y).fitted.sum() > 2 * y.sum()
    both = pd.DataFrame({"flat": rng.negative_binomial(2, 0.2, 300), "grows": y})
    with pytest.warns(StatnbWarning, match=r"total of grows \([^)]*\), so"):
        negative_binomial(size, both)
    assert_allclose(negative_binomial(np.log(size), y).fitted.sum(), y.sum(), 0.1)
