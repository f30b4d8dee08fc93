"""The fast algorithms against independent oracles and published numbers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter

from statnb.datasets import ethanol, motorcycle
from statnb.smoothing import driver, local_polynomial
from tests.smoothing.oracles import KERNELS, deleted_cv, high_precision, least_squares
from tests.support import reference

CASES = {
    case["name"]: case for case in reference("smoothing/local_polynomial.json")["cases"]
}
DESIGNS = {
    "uniform": lambda rng: rng.random(3000),
    "timestamps": lambda rng: 1.7e9 + rng.random(3000),
    "ties": lambda rng: rng.integers(0, 201, 3000) / 200,
    "cluster": lambda rng: np.r_[rng.random(600), 0.37 + 1e-5 * rng.random(10_000)],
    "two scales": lambda rng: np.r_[rng.random(1500), 1e7 + rng.random(1500)],
}


def sample(design, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.permutation(DESIGNS[design](rng))
    return x, np.sin(9 * x) + rng.normal(0, 0.3, len(x))


@pytest.mark.parametrize("degree", range(4))
def test_motorcycle_reference(degree):
    case, crash = CASES[f"mcycle_epanechnikov_degree{degree}"], motorcycle()
    fit = local_polynomial(
        crash.times,
        crash.accel,
        bandwidth=case["h"],
        degree=degree,
        kernel=case["kernel"],
    )
    for order in range(degree + 1):
        expected = case["expected"][f"deriv{order}"]
        assert_allclose(fit(case["at"], derivative=order), expected, 1e-8, 1e-8)
    assert_allclose(
        [fit.cv, fit.df], [case["expected"][k] for k in ("cv", "trace")], 1e-8
    )


@pytest.mark.parametrize("degree", range(2))
def test_motorcycle_bandwidths(degree):
    case, crash = CASES[f"mcycle_gaussian_cv_degree{degree}"], motorcycle()
    fit = local_polynomial(crash.times, crash.accel, degree=degree, bandwidth="cv")
    assert_allclose(fit.bandwidth, case["expected"]["h"], case["rtol"]["h"])
    assert_allclose(fit.cv, case["expected"]["cv"], case["rtol"]["cv"])
    fixed = local_polynomial(crash.times, crash.accel, degree=degree, bandwidth=1.5)
    assert_allclose(fixed(case["fixed"]["at"]), case["fixed"]["fit"], 1e-9)


def test_motorcycle_plug_in():
    case, crash = CASES["mcycle_plugin"], motorcycle()
    fit = local_polynomial(crash.times, crash.accel, bandwidth="plugin")
    assert_allclose(fit.bandwidth, case["expected"]["h"], case["rtol"])


def test_ethanol_reference():
    case, engine = CASES["ethanol_2d"], ethanol()
    fit = local_polynomial(
        engine[["C", "E"]],
        engine.NOx,
        bandwidth=case["h"],
        degree=2,
        kernel="epanechnikov",
    )
    for name, expected in case["expected"].items():
        assert_allclose(
            fit(case["at"], derivative=tuple(map(int, name[5:]))), expected, 1e-8
        )


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("design", DESIGNS)
def test_a_line_agrees_with_least_squares(design, kernel):
    x, y = sample(design)
    rows = np.r_[:8, x.argmin(), x.argmax()]
    for degree, h in [(0, 0.03), (1, 0.003), (1, 0.1), (2, 3.0), (3, 0.05), (5, 0.2)]:
        h = h if kernel == "gaussian" else max(3 * h, 0.03)
        fit = local_polynomial(x, y, bandwidth=h, degree=degree, kernel=kernel)
        expected = least_squares(x, y, x[rows], h, degree, kernel)
        assert_allclose(fit.fitted[rows], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov", "tricube"])
def test_gaps_and_clusters_against_high_precision(kernel):
    rng = np.random.default_rng(1)
    x = np.r_[rng.random(40) / 3, 0.4 + 1e-6 * rng.random(300), 0.7, 0.7, 0.75, 0.9, 1]
    y, at = rng.normal(size=len(x)), np.array([0, 0.39, 0.4, 0.55, 0.7, 0.8, 1])
    h = 0.02 if kernel == "gaussian" else 0.45
    fit = local_polynomial(x, y, bandwidth=h, degree=2, kernel=kernel)
    expected = [high_precision(x, y, t, h, 2, kernel) for t in at]
    assert_allclose(fit(at), expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov", "triangular"])
@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_weights_and_derivatives_in_any_dimension(dimension, kernel):
    rng = np.random.default_rng(dimension)
    units = np.array([1, 1e3, 1e-3])[:dimension]
    x, weights = rng.random((4000, dimension)) * units, rng.lognormal(size=4000)
    y = np.sin(4 * x / units).prod(axis=1) + rng.normal(0, 0.2, 4000)
    h = units * (0.2 if kernel == "gaussian" else 0.35)
    fit = local_polynomial(x, y, bandwidth=h, degree=2, kernel=kernel, weights=weights)
    for orders in [(0, 0, 0), (1, 0, 0), (1, 1, 0), (2, 0, 0)]:
        orders = orders[:dimension]
        expected = least_squares(x, y, x[:6], h, 2, kernel, orders, weights)
        tolerance = 1e-9 / np.prod(h**orders)
        assert_allclose(fit(x, derivative=orders)[:6], expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(("kernel", "h"), [("gaussian", 0.14), ("biweight", 0.7)])
@pytest.mark.parametrize("period", [None, 1.0])
@pytest.mark.parametrize("degree", [0, 2])
def test_cv_equals_deletion(degree, period, kernel, h):
    rng = np.random.default_rng(0)
    x, y, weights = rng.integers(0, 32, 40) / 32, rng.normal(size=40), rng.random(40)
    options = {"degree": degree, "kernel": kernel, "weights": weights, "period": period}
    fit = local_polynomial(x, y, bandwidth=h, **options)
    assert_allclose(fit.cv, deleted_cv(x, y, h, **options), rtol=1e-9)


@pytest.mark.parametrize("kernel", ["gaussian", "tricube"])
def test_a_periodic_axis_equals_tiled_data(kernel):
    rng = np.random.default_rng(0)
    x, y = rng.random((400, 2)) * [24, 1], rng.normal(size=400)
    laps = rng.integers(-3, 4, (400, 1)) * [24, 0]
    tiled = np.concatenate([x + [24 * lap, 0] for lap in range(-2, 3)])
    at, h = np.array([[0, 0.5], [23.9, 0.1], [12, 0.9]]), np.array([3, 0.4])
    fit = local_polynomial(x + laps, y, bandwidth=h, kernel=kernel, period=[24, None])
    expected = least_squares(tiled, np.tile(y, 5), at, h, 1, kernel)
    assert_allclose(fit(at + [48, 0]), expected, atol=1e-9)


@pytest.mark.parametrize("kernel", ["gaussian", "uniform", "tricube"])
def test_nearest_neighbours(kernel):
    x, y = sample("uniform")
    at = np.linspace(-0.01, 1, 9)
    fit = local_polynomial(x, y, bandwidth="neighbours", neighbours=200, kernel=kernel)
    widths = np.sort(np.abs(x - at[:, None]), axis=1)[:, 199]
    expected = [least_squares(x, y, t, h, 1, kernel)[0] for t, h in zip(at, widths)]
    assert_allclose(fit.bandwidth_at(at), widths)
    assert_allclose(fit(np.r_[at, x])[:9], expected, atol=1e-9)


def test_savitzky_golay():
    y = np.random.default_rng(0).normal(size=60)
    fit = local_polynomial(np.arange(60), y, bandwidth=6, degree=3, kernel="uniform")
    assert_allclose(fit(range(5, 55), derivative=1), savgol_filter(y, 11, 3, 1)[5:55])


@pytest.mark.parametrize("kernel", ["gaussian", "triweight"])
def test_a_huge_bandwidth_gives_the_global_polynomial(kernel):
    x, y = sample("uniform")
    fit = local_polynomial(x, y, bandwidth=1e9, degree=3, kernel=kernel)
    cubic = np.polynomial.Polynomial.fit(x, y, 3)
    assert_allclose(fit(x), cubic(x), atol=1e-9)
    assert_allclose(fit(x, derivative=2), cubic.deriv(2)(x), atol=1e-7)


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize("design", ["cluster", "two scales", "timestamps"])
def test_awkward_designs_stay_on_the_linear_time_paths(design, kernel, monkeypatch):
    slow_targets = []
    for name in ("weight_batches", "direct_moments"):
        original = getattr(driver, name)

        def counted(data, targets, *rest, original=original):
            slow_targets.append(len(targets))
            return original(data, targets, *rest)

        monkeypatch.setattr(driver, name, counted)
    x, y = sample(design)
    assert np.isfinite(
        local_polynomial(x, y, bandwidth=0.1, degree=3, kernel=kernel).cv
    )
    assert sum(slow_targets) < 0.02 * len(x)


def test_large_bands_match_the_exact_standard_error():
    """Binning the design and interpolating between targets must not show."""
    rng = np.random.default_rng(0)
    x = rng.random(20_000)
    fit = local_polynomial(x, np.sin(6 * x) + rng.normal(size=len(x)), bandwidth=0.05)
    u = (x - 0.5) / (0.85 * 0.05)
    design, root = np.vander(u, 3, True), np.exp(-u * u / 4)
    weights = np.linalg.pinv(design * root[:, None])[0] * root
    se = fit.summary(at=np.r_[0.5, x]).se.iloc[0]
    assert_allclose(se, np.sqrt(weights**2 @ fit.residuals**2), rtol=0.01)
