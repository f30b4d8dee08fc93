import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from statnb.shrinkage import ash_poisson

links = pytest.mark.parametrize("link", ["identity", "log"])


def sample(n=200, level=3.0):
    rng = np.random.default_rng(0)
    exposure = rng.lognormal(size=n)
    return rng.poisson(exposure * level * rng.gamma(2, 0.5, n)), exposure


@links
@pytest.mark.parametrize("mixture", ["uniform", "halfuniform"])
def test_summaries_match_numerical_integration(link, mixture):
    x, s = sample()
    fit = ash_poisson(x, exposure=s, link=link, mixture=mixture)
    prior, share = fit.prior, (np.arange(20_000)[:, None] + 0.5) / 20_000
    a, b = prior.low.to_numpy(), prior.high.to_numpy()
    rates = a * (b / a) ** share if link == "log" else a + (b - a) * share
    (low, high), loglik = map(fit.quantile, (0.05, 0.95)), 0
    for i in range(len(x)):
        p = prior.weight.to_numpy() / len(share) * stats.poisson.pmf(x[i], s[i] * rates)
        loglik, p = loglik + np.log(p.sum()), p / p.sum()
        mean = np.sum(p * rates)
        assert_allclose(
            [fit.mean[i], fit.sd[i]],
            [mean, np.sqrt(np.sum(p * (rates - mean) ** 2))],
            rtol=1e-4,
        )
        for end, level in ((low[i], 0.05), (high[i], 0.95)):
            assert p[rates < end].sum() - 2e-3 <= level <= p[rates <= end].sum() + 2e-3
    assert_allclose(fit.loglik, loglik, atol=1e-3)


@links
@pytest.mark.parametrize("n", [200, 1500])
def test_units_of_exposure_and_order_do_not_matter(link, n):
    x, s = sample(n)
    fit, other = (
        ash_poisson(x, exposure=s, link=link),
        ash_poisson(x[::-1], exposure=1e7 * s[::-1], link=link),
    )
    assert_allclose(1e7 * other.mean[::-1], fit.mean, rtol=1e-5)


@links
def test_the_estimated_mode_is_as_likely_as_any_on_a_grid(link):
    x, s = sample()
    best = max(
        ash_poisson(x, exposure=s, link=link, mode=m).loglik
        for m in np.geomspace(0.2, 10, 25)
    )
    assert ash_poisson(x, exposure=s, link=link).loglik > best - 0.5


@links
def test_a_missing_count_gets_the_prior(link):
    x, s = sample()
    fit = ash_poisson(np.r_[x, np.nan, 0], exposure=np.r_[s, np.nan, 0], link=link)
    assert_allclose(fit.loglik, ash_poisson(x, exposure=s, link=link).loglik)
    w, a, b = fit.prior.to_numpy().T
    means = (
        np.where(a == b, a, (b - a) / np.log(b / a + (a == b)))
        if link == "log"
        else (a + b) / 2
    )
    assert_allclose(fit.mean[-2:], w @ means)


@links
@pytest.mark.parametrize("count", [0, 7, 10**9])
def test_constant_counts_keep_their_rate(link, count):
    fit = ash_poisson(np.full(100, count), link=link)
    assert_allclose([fit.mean, fit.quantile(0.975)], count, rtol=0.01, atol=0.01)
    low, high = fit.interval()
    assert (low < count + 1e-6).all() and (
        count < high
    ).all()  # A log link never reaches 0.
    assert (high - low < 2 * np.sqrt(count + 1)).all()


@links
def test_huge_counts_are_barely_shrunk(link):
    x, s = sample(level=1e8)
    fit = ash_poisson(x, exposure=s, link=link)
    assert np.median(np.abs(fit.mean - x / s) / (np.sqrt(x) / s)) < 0.01
    assert np.median(fit.sd / (np.sqrt(x) / s)) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"counts": [1, -2, 3]}, r"counts\[1\]"),
        ({"counts": [1, 2, 0.5]}, r"counts\[2\]"),
        ({"exposure": [1, 0, 1]}, r"counts\[1\]"),
        ({"exposure": [1, 1, -1]}, r"exposure\[2\]"),
        ({"counts": [np.nan] * 3}, "no value"),
        ({"link": "logit"}, "link"),
        ({"link": "log", "mode": 0}, "mode"),
        ({"counts": [1, 2, 9000], "mode": 1, "widths": [1]}, "widths do not reach"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ash_poisson(**{"counts": [1, 2, 3]} | options)


@links
def test_intervals_hold_when_counts_span_many_decades(link):
    rng = np.random.default_rng(0)
    rates = rng.lognormal(5, 2, 600)
    fit = ash_poisson(rng.poisson(rates), link=link)
    low, high = fit.interval()
    assert np.mean((low <= rates) & (rates <= high)) > 0.92
    large = fit.counts > 5000
    assert_allclose(
        np.median(((high - low) / np.sqrt(fit.counts + 1))[large]), 3.92, 0.01
    )
