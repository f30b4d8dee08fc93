import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from statnb import StatnbWarning
from statnb.shrinkage import smooth_gaussian
from statnb.shrinkage.wavelets import Transform
from tests.shrinkage.signals import coverage, mse, signal

methods = pytest.mark.parametrize("method", ["blend", "smash"])
noises = pytest.mark.parametrize("sd", [None, 1.0])
TRUTH = signal("HeaviSine", 300, high=10)
Y = TRUTH + np.random.default_rng(0).normal(size=300)


@pytest.mark.parametrize("wavelet", ["haar", "db2", "sym8", "coif3"])
@pytest.mark.parametrize("n", [2, 3, 17, 64, 299])
def test_the_transform_inverts_for_any_length(wavelet, n):
    transform = Transform(wavelet, n)
    assert_allclose(transform.merge(transform.split(Y[:n])), Y[:n], atol=1e-9)


@methods
@noises
@pytest.mark.parametrize("a, b", [(1e-120, 0), (-3, 1e7), (1e120, 0)])
def test_units_and_origin_do_not_matter(method, sd, a, b):
    fit = smooth_gaussian(Y, sd=sd, method=method)
    other = smooth_gaussian(a * Y + b, sd=sd and abs(a), method=method)
    assert mse(fit.curve, TRUTH) < 0.25
    assert_allclose((other.curve - b) / a, fit.curve, atol=1e-4)
    assert_allclose(other.se / abs(a), fit.se, atol=1e-4)


@methods
@noises
def test_periodic_fits_commute_with_shifts(method, sd):
    fit, shifted = (
        smooth_gaussian(np.roll(Y, k), sd=sd, method=method, boundary="periodic")
        for k in (0, 77)
    )
    assert_allclose(shifted.curve, np.roll(fit.curve, 77), atol=1e-4)


@methods
def test_reflected_fits_commute_with_reversal(method):
    fit, backwards = (smooth_gaussian(y, method=method) for y in (Y, Y[::-1]))
    assert_allclose(backwards.curve[::-1], fit.curve, atol=1e-4)


@methods
@pytest.mark.parametrize("sd", [None, 0.0, 2.0])
@pytest.mark.parametrize("level", [0.0, -3.7])
def test_a_constant_comes_back(method, sd, level):
    assert_allclose(
        smooth_gaussian(np.full(50, level), sd=sd, method=method).curve, level
    )


@methods
@noises
@pytest.mark.parametrize("boundary", ["reflect", "periodic"])
@pytest.mark.parametrize("n", [2, 3, 5])
def test_tiny_series_stay_in_range(method, sd, boundary, n):
    fit = smooth_gaussian(Y[:n], sd=sd, method=method, boundary=boundary)
    assert np.isfinite(fit.band()).all() and np.abs(fit.curve - Y[:n]).max() <= np.ptp(
        Y[:n]
    )


@methods
@pytest.mark.parametrize(
    "y",
    [np.repeat([0.0, 1.0], 50), np.arange(100.0), np.eye(100)[40]],
    ids=["step", "line", "spike"],
)
def test_noiseless_series_are_followed(method, y):
    fit = smooth_gaussian(y, method=method)
    assert np.isfinite(fit.band()).all()
    assert np.median(np.abs(fit.curve - y)) < 0.02 * np.ptp(y)


@pytest.mark.parametrize(
    "options", [{}, {"method": "smash"}, {"method": "smash", "wavelet": "sym8"}]
)
def test_exact_values_keep_their_features(options):
    y, sd = Y.copy(), np.ones(300)
    y[100:200], sd[100:200] = np.tile([0, 0, 9, 9], 25), 0
    assert_allclose(
        smooth_gaussian(y, sd=sd, **options).curve[140:160], y[140:160], atol=0.3
    )


def test_one_worthless_value_widens_the_band():
    y, sd = Y.copy(), np.ones(300)
    y[150], sd[150] = 1e6, 1e6
    assert coverage(smooth_gaussian(y, sd=sd).band(), TRUTH) > 0.9


def test_changing_noise_is_estimated():
    sd = np.geomspace(0.1, 3, 2000)
    fit = smooth_gaussian(
        signal("Sine", 2000) + sd * np.random.default_rng(1).normal(size=2000)
    )
    assert np.mean(np.abs(np.log(fit.sd / sd))) < 0.15


def test_ties_are_merged_and_rows_keep_their_order():
    order = np.random.default_rng(1).permutation(300)
    fit = smooth_gaussian(Y[order], sd=1.0, x=order // 2)
    merged = smooth_gaussian(Y.reshape(-1, 2).mean(axis=1), sd=0.5**0.5)
    assert_allclose(fit.curve, merged.curve[order // 2], atol=1e-5)


def test_uneven_spacing_is_reported():
    with pytest.warns(StatnbWarning, match="spacing is ignored"):
        fit = smooth_gaussian(Y, x=np.arange(300) ** 2)
    assert_allclose(fit.curve, smooth_gaussian(Y).curve)


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2000", periods=300, freq="MS", tz="Asia/Tokyo"),
        pd.period_range("2000", periods=300, freq="M"),
    ],
)
def test_an_index_of_dates_orders_the_rows(index):
    series = pd.Series(Y, index).sample(frac=1, random_state=0)
    fit = smooth_gaussian(series)
    assert_allclose(fit.summary().curve.sort_index(), smooth_gaussian(Y).curve)
    assert fit.plot().has_data()


@pytest.mark.parametrize(
    "options, message",
    [
        ({"y": [1, np.nan, np.nan]}, "not missing"),
        ({"y": [1]}, "2 or more"),
        ({"sd": -1}, "sd must be zero or more"),
        ({"x": np.zeros(300)}, "two or more different"),
        ({"x": [1, 2]}, "x has 2"),
        ({"wavelet": "db2"}, "apply only"),
        ({"method": "smash", "wavelet": "bior2.2"}, "orthogonal"),
        ({"method": "smash", "wavelet": "mexh"}, "orthogonal"),
        ({"boundary": "zero"}, "boundary"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        smooth_gaussian(**{"y": Y} | options)


def test_simultaneous_bands_are_refused():
    with pytest.raises(ValueError, match="simultaneous"):
        smooth_gaussian(Y).band(simultaneous=True)


@methods
@noises
def test_missing_values_are_bridged(method, sd):
    y = Y.copy()
    y[:3] = y[100:150] = y[200::7] = np.nan
    fit, known = smooth_gaussian(y, sd=sd, method=method), ~np.isnan(y)
    packed = smooth_gaussian(y[known], sd=sd, method=method)
    assert_allclose(fit.se[known], packed.se)
    assert mse(fit.curve[known], TRUTH[known]) < 0.25
    assert np.ptp(fit.curve[100:150]) < 1.2 * abs(TRUTH[150] - TRUTH[99]) + 1
    assert fit.se[125] > 2 * np.median(packed.se)
    assert_allclose(fit.filled, np.where(known, y, fit.curve))


def test_gaps_do_not_make_a_slope_ragged():
    line, missing = np.arange(200.0), np.random.default_rng(0).random(200) < 0.25
    curve = smooth_gaussian(np.where(missing, np.nan, line)).curve
    assert np.std((curve - line)[20:-20]) < 0.2
