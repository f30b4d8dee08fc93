"""Weekly cycles, correlated noise, and stuck or rounded readings."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from statnb.datasets.source import r_table
from statnb.shrinkage import smooth_counts, smooth_gaussian
from tests.shrinkage.signals import SIGNALS, coverage, mse, signal
from tests.support import rate, record

DAYS = pd.date_range("2024-01-01", periods=280, tz="Europe/Paris")
CYCLE = np.array([1.5, 1.2, 1.1, 1.1, 1.1, 0.6, 0.4])[DAYS.day_of_week]
TREND = signal("Sine", 280, 20, 60)


def autoregressive(rng, n, rho):
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=n + 50))[50:]


@pytest.mark.parametrize("rows", [slice(None), slice(3, None), DAYS.day_of_week < 5])
def test_daily_dates_get_their_weekly_cycle(rows):
    counts = pd.Series(np.random.default_rng(0).poisson(TREND * CYCLE), DAYS)[rows]
    fit = smooth_counts(counts[::-1])
    table, cycle = fit.summary().sort_index(), CYCLE[rows] / CYCLE[rows].mean()
    assert_allclose(table.cycle, cycle, rtol=0.1)
    assert_allclose(fit.mean, fit.trend * fit.cycle)
    assert_allclose(fit.mean.sum(), counts.sum())
    assert fit.nugget == 0 and coverage(table, (TREND * CYCLE)[rows]) > 0.9
    assert (
        fit.plot().has_data() and (smooth_counts(counts, period=None).cycle == 1).all()
    )


def test_no_cycle_is_invented():
    rng = np.random.default_rng(0)
    for trend in TREND, TREND / 100, np.exp(np.arange(280) / 20):
        counts = pd.Series(rng.poisson(trend * rng.lognormal(0, 0.3, 280)), DAYS)
        assert (smooth_counts(counts).cycle == 1).all()


def test_any_period_with_gaps_and_exposures():
    rng, factors = np.random.default_rng(1), np.resize([0, 0.5, 1.5, 2], 280)
    exposure = rng.uniform(0.5, 2, 280)
    counts = np.where(
        rng.random(280) < 0.1, np.nan, rng.poisson(TREND * factors * exposure)
    )
    fit = smooth_counts(counts, exposure=exposure, period=4)
    assert_allclose(fit.cycle, factors, rtol=0.06)
    assert mse(fit.trend, TREND) < 4 and np.isfinite(fit.band()).all()


def test_sundays_of_1978():
    table = r_table("mosaicData", "Births78")
    births = pd.Series(table.births.to_numpy(), pd.to_datetime(table.date))
    means = smooth_counts(births).summary().groupby(births.index.day_of_week).mean()
    assert_allclose(means["mean"], means.counts, rtol=0.003)


@pytest.mark.parametrize("period", [1, 2.5, 141, "week"])
def test_a_bad_period_is_refused(period):
    with pytest.raises(ValueError, match="period"):
        smooth_counts(np.ones(280), period=period)


@pytest.mark.parametrize(
    "spoil",
    [np.zeros_like, lambda y: np.full(450, y[0]), lambda y: 3 * np.round(y / 3)],
)
def test_a_stuck_or_rounded_stretch_leaves_the_rest_alone(spoil):
    truth = 20 + 2 * np.sin(np.linspace(0, 6, 1024))
    for y in truth + 0.5 * np.random.default_rng(0).normal(size=(3, 1024)):
        fit = smooth_gaussian(np.r_[spoil(y[:450]), y[450:]])
        assert np.median(fit.sd[480:]) == pytest.approx(0.5, abs=0.07)
        assert mse(fit.curve[480:], truth[480:]) < 0.15**2


@pytest.mark.parametrize("sd", [None, 0.3])
def test_correlated_noise_is_found(sd):
    truth = signal("Sine", 2000)
    y = truth + 0.3 * autoregressive(np.random.default_rng(0), 2000, 0.7)
    fit = smooth_gaussian(y, sd=sd)
    assert fit.autocorrelation == pytest.approx(0.7, abs=0.08)
    assert np.median(fit.sd) == pytest.approx(0.3, rel=0.15)
    assert (
        mse(fit.curve, truth)
        < mse(smooth_gaussian(y, autocorrelation=0).curve, truth) / 5
    )


@pytest.mark.parametrize("sd", [None, 1.0])
def test_missing_readings_share_their_neighbours_noise(sd):
    rng, truth = np.random.default_rng(0), signal("Sine", 2000)
    y, out = truth + autoregressive(rng, 2000, 0.9), rng.random(2000) < 0.25
    seen, order = pd.Series(y).mask(out), rng.permutation(2000)
    fit = smooth_gaussian(seen, sd=sd)
    assert mse(fit.filled[out], y[out]) < 1.05 * mse(
        seen.interpolate(limit_direction="both")[out], y[out]
    )
    assert mse(fit.curve, truth) < 0.3 and (fit.filled[~out] == y[~out]).all()
    shuffled = smooth_gaussian(seen[order], sd=sd, x=order)
    assert_allclose(shuffled.summary().filled.sort_index(), fit.filled, atol=1e-4)
    assert_allclose(shuffled.plot().lines[-1].get_ydata(), shuffled.filled[out[order]])


@pytest.mark.parametrize("name", SIGNALS)
def test_features_are_not_taken_for_correlation(name):
    truth = signal(name, 512)
    y = 5 * truth / truth.std() + np.random.default_rng(0).normal(size=512)
    assert smooth_gaussian(y).autocorrelation == 0


@pytest.mark.slow
def test_bands_under_correlated_noise(known_miss):
    rng, rows = np.random.default_rng(0), []
    for rho, n in (
        (0.3, 512),
        (0.7, 512),
        (0.7, 2048),
        (0.9, 2048),
        (0.7, 128),
        (0.9, 512),
    ):
        covered = []
        for name, strength, _ in product(SIGNALS, (1, 3, 7), range(4)):
            truth = signal(name, n)
            truth *= strength / truth.std()
            band = smooth_gaussian(truth + autoregressive(rng, n, rho)).band()
            covered.append(coverage(band, truth))
        setting = f"{n:,} values, autocorrelation {rho}"
        rows.append(rate("smooth_gaussian", setting, "coverage", 0.95, covered))
    rates = [row["rate"] for row in rows]
    assert min(rates[:4]) >= 0.9 and min(rates) > 0.7, rates
    record("shrinkage/calibration/correlated", rows)
    known_miss("a short series says little of its correlation", min(rates[4:]) >= 0.9)
