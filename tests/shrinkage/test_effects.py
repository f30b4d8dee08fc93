import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from statnb import StatnbWarning
from statnb.shrinkage import ash
from statnb.shrinkage.components import width_grid
from statnb.shrinkage.student import moderated_errors

MIXTURES = ["normal", "uniform", "halfuniform"]
STUDENT = {"mixture": "halfuniform", "likelihood": "t", "df": 2}
MODELS = [
    *({"mixture": name} for name in MIXTURES),
    STUDENT,
    STUDENT | {"mixture": "normal"},
]


def sample(n=300, seed=0):
    rng = np.random.default_rng(seed)
    se = rng.uniform(0.5, 2, n)
    return (rng.random(n) < 0.4) * rng.normal(1, 3, n) + se * rng.normal(size=n), se


def on_a_grid(fit, x, errors):
    """Points and their posterior masses, by the midpoint rule within each component."""
    share, points, masses = (np.arange(200_000) + 0.5) / 200_000, [], []
    for part in fit.prior.itertuples():
        if hasattr(part, "sd"):
            points.append(part.mean + part.sd * 16 * (share - 0.5))
            masses.append(
                part.weight * stats.norm.pdf(16 * (share - 0.5)) * 16 / len(share)
            )
        else:
            points.append(part.low + (part.high - part.low) * share)
            masses.append(np.full(len(share), part.weight / len(share)))
    points = np.concatenate(points)
    masses = np.concatenate(masses) * errors.pdf(x - points)
    return points, masses / masses.sum()


@pytest.mark.parametrize("model", MODELS)
def test_summaries_match_numerical_integration(model):
    x, se = sample()
    fit = ash(x, se, **model)
    beyond, above, (low, high) = (
        fit.tail_probability(1.5),
        fit.tail_probability(-1, alternative="greater"),
        map(fit.quantile, (0.1, 0.9)),
    )
    for i in (0, np.argmax(x), np.argmin(x)):
        errors = stats.t(2, scale=se[i]) if "df" in model else stats.norm(scale=se[i])
        t, p = on_a_grid(fit, x[i], errors)
        sd = np.sqrt(p @ (t - p @ t) ** 2)
        expected = [
            p @ t,
            sd,
            min(p @ (t <= 0), p @ (t >= 0)),
            p @ (abs(t) > 1.5),
            p @ (t > -1),
        ]
        assert_allclose(
            [fit.mean[i], fit.sd[i], fit.lfsr[i], beyond[i], above[i]],
            expected,
            atol=2e-4,
        )
        for end, level in ((low[i], 0.1), (high[i], 0.9)):
            assert p @ (t < end) - 2e-4 <= level <= p @ (t <= end) + 2e-4


@pytest.mark.parametrize("model", [*MODELS, {"point_mass": False}])
@pytest.mark.parametrize("p", [1e-6, 0.025, 0.5, 0.975])
def test_every_quantile_inverts_the_tails(model, p):
    x, se = sample(40)
    fit = ash(x, se, **model)
    for i, end in enumerate(fit.quantile(p)):
        below = fit.tail_probability(end, alternative="less")[i]
        assert below <= p * (1 + 1e-6) and p * (1 - 1e-6) <= below + fit.lfdr[i] * (
            end == 0
        )


@pytest.mark.parametrize("n", [300, 30_000])
def test_the_certificate_holds_in_full_precision(n):
    x, se = sample(n)
    x[:3] = 400, -60, 25
    fit = ash(x, se)
    L = stats.norm.pdf(x, scale=np.hypot(width_grid(x, se)[:, None], se))
    u = fit.prior.weight.to_numpy() @ stats.norm.pdf(
        x, scale=np.hypot(fit.prior[["sd"]].to_numpy(), se)
    )
    G = L @ (1 / u)
    G[0] += 9 / fit.pi0
    assert G.max() / (n + 9) - 1 < 2e-7  # The rounding of single precision.
    assert_allclose(fit.loglik, np.log(u).sum())


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("unit", [1e-150, -7.0, 1e150])
def test_units_and_order_do_not_matter(model, unit):
    (x, se), order = sample(2500), np.random.default_rng(1).permutation(2500)
    fit, other = (
        ash(x, se, **model),
        ash(unit * x[order], abs(unit) * se[order], **model),
    )
    assert_allclose(other.mean / unit, fit.mean[order], atol=1e-5)
    assert_allclose(other.svalue, fit.svalue[order], atol=1e-5)
    assert_allclose(other.loglik, fit.loglik - 2500 * np.log(abs(unit)))


@pytest.mark.parametrize("model", [*MODELS, {"df": 8}])
def test_integer_weights_repeat_rows(model):
    (x, se), times = sample(), np.arange(300) % 4
    fit = ash(x, se, weights=times, **model)
    repeated = ash(np.repeat(x, times), np.repeat(se, times), **model)
    assert_allclose(np.repeat(fit.mean, times), repeated.mean, atol=1e-5)
    assert_allclose(fit.loglik, repeated.loglik)


@pytest.mark.parametrize("model", MODELS)
def test_a_far_row_of_weight_zero_gets_a_finite_posterior(model):
    x, se = sample()
    fit = ash(np.r_[x, 5000], np.r_[se, 1], weights=np.r_[np.ones(300), 0], **model)
    assert (
        np.isfinite(fit.summary()).all(axis=None) and np.isfinite(fit.interval()).all()
    )
    assert_allclose(fit.mean[:-1], ash(x, se, **model).mean, atol=1e-9)


@pytest.mark.parametrize("options", [{}, {"mixture": "uniform"}, {"df": 6}])
def test_the_mode_is_found_and_moves_with_the_data(options):
    rng = np.random.default_rng(2)
    x = rng.normal(size=2000) + (rng.random(2000) < 0.2) * rng.normal(
        scale=4, size=2000
    )
    fit, moved = (ash(x + shift, 1.0, mode="estimate", **options) for shift in (0, 1e6))
    assert abs(fit.mode) < 0.1
    assert_allclose(moved.mean - 1e6, fit.mean, atol=1e-3)
    assert_allclose(ash(x, 1.0, mode=fit.mode, **options).lfsr, fit.lfsr)


@pytest.mark.parametrize("model", [*MODELS, {"df": 5}])
def test_rows_without_data_get_the_prior(model):
    x, se = sample()
    whole = ash(x, se, **model)
    fit = ash(np.r_[x, np.nan, 1, 1, np.nan], np.r_[se, 1, np.nan, np.inf, 0], **model)
    prior = fit.prior
    if "sd" in prior:
        mean, square = 0, prior.weight @ prior.sd**2
    else:
        mean = prior.weight @ (prior.low + prior.high) / 2
        square = (
            prior.weight @ (prior.low**2 + prior.low * prior.high + prior.high**2) / 3
        )
    assert_allclose(fit.loglik, whole.loglik)
    assert_allclose(fit.mean[300:], mean, atol=1e-12)
    assert_allclose(fit.sd[300:], np.sqrt(square - mean**2))
    assert_allclose(fit.lfdr[300:], fit.pi0)
    assert (
        np.all(fit.lfsr[300:] >= fit.lfdr[300:]) and np.isfinite(fit.interval()).all()
    )
    assert_allclose(
        fit.qvalue, [fit.lfdr[fit.lfdr <= rate].mean() for rate in fit.lfdr]
    )


def test_exact_rows_keep_their_values():
    x, se = sample()
    fit = ash(np.r_[x, 1e4, 0], np.r_[se, 0, 0])
    assert_allclose(fit.loglik, ash(x, se).loglik)
    for values in (fit.mean, *fit.interval()):
        assert list(values[300:]) == [1e4, 0]
    assert list(fit.sd[300:]) == [0, 0] and list(fit.lfsr[300:]) == [0, 1]
    assert list(fit.tail_probability(5)[300:]) == [1, 0]


@pytest.mark.parametrize("model", [*MODELS, {"df": 500}])
def test_errors_over_many_decades_and_huge_scores(model):
    rng = np.random.default_rng(3)
    se = 10 ** rng.uniform(-8, 8, 3000)
    x = se * rng.normal(size=3000) * rng.choice([1, 300], 3000, p=[0.95, 0.05])
    fit = ash(x, se, **model)
    low, high = fit.interval()
    assert fit.converged and np.isfinite(fit.summary()).all(axis=None)
    assert np.all(fit.prior.weight > 0) and np.all(fit.sd >= 0) and np.all(low <= high)
    assert np.all(fit.lfdr <= fit.lfsr) and np.all(fit.lfsr <= 1 + 1e-12)


@pytest.mark.parametrize("mixture", MIXTURES)
def test_all_zeros_are_all_null(mixture):
    fit = ash(np.zeros(50), 1.0, mixture=mixture)
    assert fit.pi0 == 1 and not np.any([fit.mean, fit.sd, fit.quantile(0.975)])


@pytest.mark.parametrize("n", [1, 5])
def test_a_handful_of_rows_runs_with_a_warning(n):
    with pytest.warns(StatnbWarning, match="poorly known"):
        assert np.isfinite(ash(*sample(n), mode="estimate").mean).all()


@pytest.mark.parametrize("mixture", MIXTURES)
def test_strong_effects_keep_their_size_and_precision_with_few_df(mixture):
    rng = np.random.default_rng(7)
    effects, sd = rng.normal(scale=100, size=400), rng.lognormal(0, 1, 400)
    x, se = rng.normal(effects, sd), sd * np.sqrt(rng.chisquare(4, 400) / 4)
    fit = ash(x, se, df=4, mixture=mixture)
    low, high = fit.interval()
    assert np.std(fit.mean - effects) < 1.2 * np.std(x - effects)
    assert np.median((high - low) / se) < 1.2 * 2 * stats.t.ppf(0.975, 4)
    assert np.mean((low <= effects) & (effects <= high)) > 0.92


@pytest.mark.parametrize("mixture", MIXTURES)
def test_each_row_has_its_own_df(mixture):
    (x, se), df = sample(), np.resize([1, 3, 40, np.inf], 300)
    fit = ash(x, se, df=df, mixture=mixture, moderate=False)
    for i in range(8):
        t, p = on_a_grid(fit, x[i], stats.t(df[i], scale=se[i]))
        assert_allclose([fit.mean[i], fit.lfdr[i]], [p @ t, p @ (t == 0)], atol=1e-3)


def test_pooling_recovers_the_spread_of_the_variances():
    rng, df, ones = np.random.default_rng(4), np.full(50_000, 4.0), np.ones(50_000)
    variances = 9 * rng.lognormal(0, 0.6, 50_000)
    s = np.sqrt(variances * rng.chisquare(df) / df)
    pooled, total = moderated_errors(s, df, ones)
    g = np.arange(-3, 7, 1e-3)  # The log variance, under its true prior.
    for i in range(20):
        p = stats.norm.pdf(g, np.log(9), 0.6)
        p *= stats.gamma.pdf(s[i] ** 2, 2, scale=np.exp(g) / 2)
        precision, mean = np.average([np.exp(-g), g], axis=1, weights=p)
        assert_allclose(pooled[i], precision**-0.5, rtol=0.01)
        gap = np.log(total[i] / 2) - special.digamma(total[i] / 2)
        assert_allclose(gap, np.log(precision) + mean, rtol=0.03)


def test_errors_that_cannot_be_raw_estimates_are_not_pooled():
    x = np.random.default_rng(5).standard_t(4, 5000)
    assert_allclose(ash(x, 1.0, df=4).lfsr, ash(x, 1.0, df=4, moderate=False).lfsr)


def test_a_precise_row_keeps_its_own_error():
    s = np.r_[np.sqrt(np.random.default_rng(6).chisquare(50, 5000) / 50), 0.01]
    assert moderated_errors(s, np.full(5001, 50.0), np.ones(5001))[0][-1] == 0.01


def test_infinite_df_changes_nothing():
    assert_allclose(ash(*sample(), df=np.inf).mean, ash(*sample()).mean)


def test_labels_come_back():
    x, se = (pd.Series(a, [f"gene {i}" for i in range(300)]) for a in sample())
    assert ash(x, se).summary().index.equals(x.index)
    with pytest.raises(ValueError, match="different orders"):
        ash(x, se[::-1])


@pytest.mark.parametrize(
    "options, message",
    [
        ({"se": np.r_[np.ones(299), -1]}, r"se\[299\] is -1"),
        ({"se": np.ones(5)}, "se has 5"),
        ({"se": 0}, "positive, finite se"),
        ({"se": 1e-40}, "limit"),
        ({"df": 0}, "df must be 1 or more"),
        ({"weights": -1}, "weights must not be negative"),
        ({"weights": 0}, "at least one positive"),
        ({"weights": 0, "mode": "estimate"}, "at least one positive"),
        ({"mixture": "laplace"}, "mixture must be one of"),
        ({"mode": "median"}, "mode must be one of"),
        ({"null_weight": 0}, "null_weight"),
        ({"likelihood": "t"}, "needs df"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ash(sample()[0], **{"se": 1.0} | options)


def test_small_groups_are_not_pooled_with_large_ones():
    rng, wrong = np.random.default_rng(0), []
    for _ in range(8):
        sizes = np.exp(rng.uniform(0.7, 5.5, 4000)).astype(int)
        effects = (rng.random(4000) < 0.2) * rng.normal(size=4000)
        se = np.sqrt(rng.chisquare(sizes - 1) / (sizes - 1) / sizes)
        fit = ash(effects + rng.normal(size=4000) / np.sqrt(sizes), se, df=sizes - 1)
        wrong.extend((np.sign(effects) != np.sign(fit.mean))[fit.svalue < 0.05])
    assert 0.03 < np.mean(wrong) < 0.06
