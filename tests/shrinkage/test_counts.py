import numpy as np
import pytest
from numpy.testing import assert_allclose

from statnb import StatnbWarning
from statnb.shrinkage import smooth_counts
from statnb.shrinkage.stabilizing import Table
from tests.shrinkage.signals import NINE, mse, signal

WITH_EXPOSURE = ["vst", "smash", "splitting"]
METHODS = [*WITH_EXPOSURE, *NINE, "sqrt", "log"]
TRUTH = signal("Sine", 300, 10, 45)
COUNTS = np.random.default_rng(0).poisson(TRUTH)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_smooths_any_length(method):
    fit = smooth_counts(COUNTS, method=method)
    low, high = fit.band()
    assert mse(fit.median, TRUTH) < 0.6 * mse(COUNTS, TRUTH)
    assert np.all((low <= fit.median) & (fit.median <= high))
    assert_allclose(fit.mean, fit.median * COUNTS.sum() / fit.median.sum())


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_comes_back(method):
    nugget = 0.1 if method == "splitting" else 0
    assert_allclose(
        smooth_counts(np.full(40, 6), method=method, nugget=nugget).median, 6
    )
    zeros = smooth_counts(np.zeros(40), method=method, nugget=nugget)
    assert not zeros.median.any()
    assert_allclose(zeros.band().high, 1.96**2 / 40, rtol=1e-3)


@pytest.mark.parametrize("method", WITH_EXPOSURE)
def test_units_of_exposure_do_not_matter(method):
    exposure = np.random.default_rng(1).lognormal(size=300)
    counts = np.random.default_rng(2).poisson(TRUTH * exposure)
    fit, other = (
        smooth_counts(counts, exposure=k * exposure, method=method) for k in (1, 1e9)
    )
    assert mse(fit.median, TRUTH) < 0.3 * mse(counts / exposure, TRUTH)
    assert_allclose(1e9 * other.median, fit.median, rtol=1e-3)


def test_counts_with_large_exposures_do_not_become_spikes():
    rng, truth = np.random.default_rng(0), signal("Sine", 2000, 1, 7)
    exposure = 10 ** rng.uniform(-1, 1, 2000)
    counts = rng.poisson(exposure * truth * rng.lognormal(sigma=0.6, size=2000))
    fit = smooth_counts(counts, exposure=exposure)
    assert np.abs(np.diff(np.log(fit.median))).max() < 0.1


def test_nearly_equal_exposures_give_nearly_the_same_curve():
    exposure = 1 + 1e-9 * np.cos(np.arange(300))
    assert_allclose(
        smooth_counts(COUNTS, exposure=exposure).median,
        smooth_counts(COUNTS).median,
        rtol=1e-4,
    )


@pytest.mark.parametrize("method", WITH_EXPOSURE)
@pytest.mark.parametrize("gap", [slice(0, 15), slice(140, 160), slice(None, None, 2)])
def test_missing_counts_are_gaps(method, gap):
    counts, exposure = COUNTS.astype(float), np.ones(300)
    counts[gap], exposure[gap] = np.nan, 0
    fit = smooth_counts(counts, method=method)
    assert_allclose(
        fit.median,
        smooth_counts(np.nan_to_num(counts), exposure=exposure, method=method).median,
    )
    assert mse(fit.median, TRUTH) < mse(COUNTS, TRUTH)


def test_the_band_widens_in_a_long_gap():
    counts = COUNTS.astype(float)
    counts[80:145] = np.nan  # A whole trough.
    gappy, whole = (
        np.diff(smooth_counts(x).band(), axis=0)[0] for x in (counts, COUNTS)
    )
    assert gappy[112] > 5 * whole[112] and gappy[250] < 1.5 * whole[250]


def test_the_mean_is_right_when_the_nugget_is_not_log_normal():
    rng = np.random.default_rng(0)
    assert mse(smooth_counts(rng.poisson(rng.gamma(0.5, 100, 2000))).mean, 50) < 5**2


@pytest.mark.parametrize("method", ["vst", "smash"])
def test_periodic_fits_commute_with_shifts(method):
    options = {"method": method, "boundary": "periodic", "nugget": 0}
    fit, shifted = (smooth_counts(np.roll(COUNTS, k), **options) for k in (0, 77))
    assert_allclose(shifted.median, np.roll(fit.median, 77), rtol=1e-4)


@pytest.mark.parametrize("method", ["vst", "smash"])
@pytest.mark.parametrize("n", [257, 300, 511])
def test_a_step_keeps_both_levels_at_any_length(method, n):
    truth = np.where(np.arange(n) < n // 3, 500.0, 20.0)
    fit = smooth_counts(np.random.default_rng(0).poisson(truth), method=method)
    assert_allclose(fit.median[[20, -20]], [500, 20], rtol=0.06)


@pytest.mark.parametrize("level", [0.003, 1e4, 1e12])
def test_any_size_of_count(level):
    rng, truth = (
        np.random.default_rng(0),
        level * signal("Sine", 20_000 if level < 1 else 2000, 0.5, 1.5),
    )
    counts = rng.poisson(truth * rng.lognormal(sigma=0.3, size=len(truth)))
    fit = smooth_counts(counts, nugget=0.3 if level < 1 else "estimate")
    assert fit.nugget == pytest.approx(0.3, abs=0.02)
    assert np.mean(fit.median) == pytest.approx(level, rel=0.25 if level < 1 else 0.03)


@pytest.mark.parametrize("method", ["vst", "smash"])
@pytest.mark.parametrize("boundary", ["reflect", "periodic"])
@pytest.mark.parametrize(
    "counts", [[0, 5], [4, np.nan, 9], [0, 0, 0, 0, 7], [0] * 99 + [10**9] + [0] * 99]
)
def test_tiny_and_lopsided_series_stay_in_range(method, boundary, counts):
    fit = smooth_counts(counts, method=method, boundary=boundary, nugget=0)
    assert np.isfinite(fit.band()).all() and np.all(fit.median >= 0)
    assert fit.median.sum() == pytest.approx(np.nanmean(counts) * len(counts), rel=0.6)


@pytest.mark.parametrize("rate", [0.002, 0.02, 0.1])
def test_single_counts_in_a_sparse_series_are_not_peaks(rate):
    counts = np.random.default_rng(0).poisson(rate, 10_000)
    assert (
        mse(smooth_counts(counts, nugget=0).median, counts.mean()) < (0.1 * rate) ** 2
    )


def test_sparse_counts_cannot_identify_the_nugget():
    with pytest.warns(StatnbWarning, match="nugget is taken as 0"):
        assert smooth_counts(np.tile([1, 0, 0], 30)).nugget == 0


def test_tied_positions_add_their_counts():
    order = np.random.default_rng(1).permutation(300)
    fit = smooth_counts(COUNTS[order], x=order // 2)
    merged = smooth_counts(COUNTS.reshape(-1, 2).sum(axis=1), exposure=2)
    assert_allclose(fit.median, merged.median[order // 2])


@pytest.mark.parametrize("sigma", [0, 1e-9, 0.5, 2.5, 5])
def test_the_table_inverts_and_stabilises(sigma):
    table, m = Table(sigma, 1e12), np.geomspace(1e-6, 1e12, 50)
    assert_allclose(table.inverse(table.psi(m)), m, rtol=1e-6)
    assert table.nu(1e12) == pytest.approx(0.25, rel=0.01)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"counts": [1, -2, 3]}, r"counts\[1\]"),
        ({"counts": [1, 2, 0.5]}, r"counts\[2\]"),
        ({"exposure": [1, 0, 1]}, r"counts\[1\]"),
        ({"nugget": -1}, "nugget"),
        ({"nugget": "auto"}, "nugget"),
        ({"nugget": 1, "method": "smash"}, "assumes no nugget"),
        ({"nugget": 0, "method": "splitting"}, "needs a nugget"),
        ({"exposure": [1, 2, 3], "method": "idk"}, "equal exposure"),
        ({"method": "loess"}, "method must be one of"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        smooth_counts(**{"counts": [1, 2, 3]} | options)


@pytest.mark.parametrize("span, sigma", [((0.05, 3), 0), ((0.05, 3), 1), ((5, 100), 1)])
@pytest.mark.parametrize("decades", [2, 4])
def test_random_exposures_leave_no_spikes(span, sigma, decades):
    rng, truth = np.random.default_rng(0), signal("Sine", 1000, *span)
    for _ in range(10):
        exposure = 10 ** rng.uniform(1 - decades, 1, 1000)
        counts = rng.poisson(exposure * truth * rng.lognormal(sigma=sigma, size=1000))
        median = smooth_counts(counts, exposure=exposure).median
        assert np.abs(np.diff(np.log(median + 0.02))).max() < 0.5
