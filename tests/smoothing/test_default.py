"""The warped and guided default, its bands, and the robust fit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from statnb.smoothing import local_polynomial

DOSES = np.array([0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100])


def by_definition(x, y, weights, rule, at):
    """The mixture's value and slope by dense algebra, at targets outside any gap."""
    warp, total = rule.design.warp, np.zeros((2, len(at)))
    for k, (f, df) in enumerate([(lambda v: v, np.ones_like), (warp, warp.slope)]):
        slope, level = np.polyfit(f(x), y, 1, w=weights**0.5)
        r, h = y - level - slope * f(x), rule.widths[k]
        for j, t in enumerate(at):
            d = warp(x) - warp(t)
            w, rows = weights * np.exp(-((d / h) ** 2) / 2), np.vander(d, 2, True)
            ridge = np.diag([0, rule.design.rho[k] * min(h, 1) ** 2])
            a, b = np.linalg.solve(rows.T * w @ rows + ridge, rows.T @ (w * r))
            parts = a + level + slope * f(t), b * warp.slope(t) + slope * df(t)
            total[:, j] += rule.shares[k] * np.array(parts)
    return total


@pytest.mark.parametrize("n", [40, 3000])
def test_the_default_is_its_definition(n):
    rng = np.random.default_rng(n)
    x, weights = rng.lognormal(size=n).round(2), rng.uniform(0.5, 2, n)
    y, at = np.sqrt(x) + rng.normal(0, 0.3, n), np.r_[x[:8], x.min(), x.max()]
    fit = local_polynomial(x, y, weights=weights)
    expected = by_definition(x, y, weights / weights.mean(), fit._choice.bandwidth, at)
    assert_allclose([fit(at), fit(at, derivative=1)], expected, rtol=1e-7, atol=1e-8)


def test_cv_is_the_error_of_leaving_out_a_row():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=60).round(1)
    y = np.sqrt(x) + rng.normal(0, 0.3, 60)
    fit = local_polynomial(x, y)
    rule, ones = fit._choice.bandwidth, np.ones(59)
    deleted = [
        by_definition(np.delete(x, i), np.delete(y, i), ones, rule, x[[i]])[0, 0]
        for i in range(60)
    ]
    assert_allclose(fit.cv, np.mean((y - deleted) ** 2), rtol=5e-3)


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize(
    "curve", [lambda d: d / (1 + d), lambda d: 4 * d / (1 + d) ** 2]
)
def test_a_dose_response_curve_is_followed(curve, robust):
    x = np.repeat(DOSES, 6)
    y = curve(x) + np.random.default_rng(0).normal(0, 0.05, 54)
    y[[3, 20, 53]] += 9 * robust
    fit = local_polynomial(x, y, robust=robust)
    assert_allclose(fit(DOSES), curve(DOSES), atol=0.1)
    low, high = fit.band(DOSES)
    assert (low < curve(DOSES)).all() and (curve(DOSES) < high).all()


@pytest.mark.parametrize("means", [[0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 1, 0]])
def test_a_few_levels_keep_their_means(means):
    levels = np.arange(len(means))
    y = np.repeat(means, 30) + np.random.default_rng(0).normal(0, 0.1, 30 * len(means))
    assert_allclose(local_polynomial(np.repeat(levels, 30), y)(levels), means, atol=0.1)


@pytest.mark.parametrize("options", [{}, {"kernel": "biweight"}, {"derivative": 1}])
def test_replicates_that_share_an_error_are_smoothed_like_their_means(options):
    rng, day = np.random.default_rng(0), np.linspace(0, 1, 60)
    Y = (
        np.sin(6 * day)[:, None]
        + rng.normal(0, 0.3, (60, 1))
        + rng.normal(0, 0.1, (60, 5))
    )
    rows = local_polynomial(np.repeat(day, 5), Y.ravel(), **options)
    means = local_polynomial(day, Y.mean(axis=1), **options)
    assert 1 / 1.5 < rows.bandwidth / means.bandwidth < 1.5
    assert_allclose(rows.summary().se.median(), means.summary().se.median(), rtol=0.3)


def test_a_run_of_zeros_gets_a_band_of_wilsons_size():
    x = np.linspace(0, 1, 200)
    low, high = local_polynomial(x, x > 0.7, bandwidth=0.05).band(
        0.3, simultaneous=False
    )
    rows = 199 * 0.85 * 0.05 * 32 * np.sqrt(np.pi) / 27  # From the quadratic's weights.
    assert_allclose([low, high], [0, 1.96**2 / (rows + 1.96**2)], atol=1e-3)


def test_a_gap_is_crossed_without_a_step():
    rng = np.random.default_rng(0)
    x = np.r_[rng.random(200), 4 + rng.random(200)]
    fit = local_polynomial(x, np.sin(12 * x) + 5 * (x > 2) + rng.normal(0, 0.1, 400))
    at = np.linspace(1, 4, 301)
    assert np.abs(np.diff(fit(at))).max() < 0.3 and np.isfinite(fit.band(at)).all()


def test_one_more_point_changes_little():
    rng = np.random.default_rng(3)
    x = np.arange(251.0)
    y = np.sin(x / 30) + 0.2 * np.convolve(rng.normal(size=252), [1, 0.2], "valid")
    short, long = (
        local_polynomial(x[:n], y[:n]).summary(x[20:200]) for n in (250, 251)
    )
    assert_allclose(short.high - short.low, long.high - long.low, rtol=0.05)


@pytest.mark.parametrize("size", [5, 1e9])
@pytest.mark.parametrize("options", [{}, {"bandwidth": 0.04}, {"period": 1}])
def test_outliers_of_any_size_are_resisted(options, size):
    rng = np.random.default_rng(1)
    x, spoiled = rng.random(300), rng.random(300) < 0.1
    truth = np.sin(2 * np.pi * x)
    y = truth + rng.normal(0, 0.2, 300) + size * spoiled
    fit = local_polynomial(x, y, robust=True, **options)
    assert np.sqrt(np.mean((fit.fitted - truth) ** 2)) < 0.1
    assert_allclose(fit.fitted + fit.residuals, y)


def test_a_robust_surface():
    rng = np.random.default_rng(0)
    x = rng.random((200, 2))
    truth = 3 * x[:, 0] + np.sin(4 * x[:, 1])
    y = truth + rng.normal(0, 0.1, 200) + 5 * (rng.random(200) < 0.1)
    assert np.std(local_polynomial(x, y, robust=True).fitted - truth) < 0.08


@pytest.mark.parametrize("frequency", [3, 25])
def test_partitioned_cross_validation_is_close_to_the_whole(frequency):
    rng = np.random.default_rng(0)
    x = rng.random((2100, 2))
    truth = np.sin(frequency * x[:, 0]) * np.cos(frequency * x[:, 1])
    y = truth + rng.normal(0, 0.3, 2100)
    parts, whole = (
        np.mean((local_polynomial(x, y, bandwidth=rule).fitted - truth) ** 2)
        for rule in ("auto", "cv")
    )
    assert parts < 1.25 * whole


@pytest.mark.parametrize("seed", range(4))
def test_a_line_keeps_its_slope_at_the_ends(seed):
    x = np.linspace(0, 1, 40)
    fit = local_polynomial(x, np.random.default_rng(seed).normal(3 * x, 0.05))
    assert_allclose(fit([0, 1], derivative=1), 3, rtol=0.2)


def test_the_fit_keeps_its_own_copy_of_the_data():
    x, y = np.random.default_rng(0).random((2, 100))
    fit, twin = (local_polynomial(a, b, bandwidth=0.1) for a, b in [(x, y), (+x, +y)])
    x[:], y[:] = 0, 0
    assert_allclose(fit.residuals, twin.residuals)
