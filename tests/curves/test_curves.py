import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from statnb import StatnbWarning
from statnb.curves import (
    covariance_derivatives,
    mean_difference,
    mean_function,
    roughness_test,
)
from statnb.datasets import temperatures
from tests.curves.processes import brownian, mean, serial, slope, smooth
from tests.smoothing.oracles import least_squares
from tests.support import outside_data, reference

CASES = {case["name"]: case for case in reference("curves/functional.json")["cases"]}
rng = np.random.default_rng(0)
X = np.linspace(0, 1, 60)
Y = mean(X) + brownian(rng, 25, X) + rng.normal(0, 0.1, (25, 60))


@pytest.fixture
def runners():
    table = pd.read_csv(outside_data("data/smooth/biomechanics.csv"), index_col=0)
    return (
        table.index,
        table.filter(like="Extra").T.to_numpy(),
        table.filter(like="Normal").T.to_numpy(),
    )


def test_runners_derivative_and_band(runners):
    case, x = CASES["runners_derivative"], runners[0]
    fit = mean_difference(*runners, paired=True, derivative=1, bandwidth=6.5)
    ours = [fit(case["at"], derivative=0), fit(case["at"]), fit.se(case["at"])]
    assert_allclose(ours, list(case["expected"].values()), case["rtol"], case["atol"])
    critical = (fit.band(x, correct_bias=False).high - fit(x)) / fit.se(x)
    assert_allclose(critical, CASES["runners_tube_critical_value"]["expected"], 1e-6)


@pytest.mark.parametrize(("loss", "key"), [("squared", "l2"), ("sup", "sup")])
def test_runners_bandwidth(runners, loss, key):
    case, options = (
        CASES["runners_leave_one_curve_out"],
        {"paired": True, "bandwidth": f"cv_{loss}"},
    )
    fit = mean_difference(*runners, candidates=case["h_grid"], **options)
    assert fit.bandwidth == 5.5
    assert_allclose(
        [fit.cv(h, loss=loss) for h in case["h_grid"]], case["expected"][key], 1e-8
    )
    assert abs(mean_difference(*runners, paired=True).bandwidth - 5.5) < 0.25


def test_runners_covariance(runners):
    case, (x, extra, normal) = CASES["runners_covariance_on_diagonal"], runners
    found = covariance_derivatives(
        x / 100, extra - normal, bandwidth=0.2, at=case["at"]
    )
    assert_allclose(found.summary()[case["columns"]], case["expected"], 1e-8)


def test_melbourne_variogram():
    expected = CASES["melbourne_variogram"]["expected"]
    result = roughness_test(
        np.arange(48) / 48, temperatures(), lags=8, blocks="independent"
    )
    assert_allclose(
        [result.gap, result.statistic], [expected["gap"], expected["t"]], 1e-7
    )
    assert_allclose(result.summary().variogram, expected["variogram"], 1e-7)


@pytest.mark.parametrize("kernel", ["epanechnikov", "gaussian", "uniform"])
@pytest.mark.parametrize("points", [40, 4000])
def test_a_line_against_least_squares(points, kernel):
    rng = np.random.default_rng(1)
    x = rng.permutation((np.arange(points) + rng.random(points)) / points)
    curves = mean(x) + rng.normal(size=(5, points))
    fit = mean_function(x, curves, derivative=1, bandwidth=0.2, kernel=kernel)
    each = [least_squares(x, y, x[:5], 0.2, 3, kernel, 1) for y in curves]
    assert_allclose(
        [fit(x)[:5], fit.se(x)[:5]], [np.mean(each, axis=0), stats.sem(each)], 1e-8
    )


@pytest.mark.parametrize("orders", [(1, 0), (1, 1), (0, 0, 1)])
def test_surfaces_against_least_squares(orders):
    rng, d = np.random.default_rng(2), len(orders)
    axes = tuple(rng.permutation(np.linspace(0, 1, 11 + r) ** 1.2) for r in range(d))
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    surfaces = rng.normal(size=(9, *points.shape[:-1]))
    fit = mean_function(axes, surfaces, derivative=orders, bandwidth=0.6)
    for at in (points.reshape(-1, d), rng.random((30, d))):
        expected = least_squares(
            points,
            surfaces.mean(axis=0).ravel(),
            at[:4],
            0.6,
            fit.degree,
            "epanechnikov",
            orders,
        )
        assert_allclose(fit(at)[:4], expected, 1e-8)


def test_the_default_on_a_surface():
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 20)
    truth = np.outer(np.sin(4 * x), x)
    fit = mean_function(
        (x, x), truth + rng.normal(0, 0.1, (12, 20, 20)), derivative=(1, 0)
    )
    at = np.array([[0.3, 0.5], [0.7, 0.8]])
    low, high = fit.band(at)
    real = 4 * np.cos(4 * at[:, 0]) * at[:, 1]
    assert (low < real).all() and (real < high).all() and (high - low < 2).all()
    assert fit.plot().has_data()


def test_a_periodic_grid_may_repeat_its_end():
    hours, days = np.arange(25.0), np.random.default_rng(0).normal(size=(6, 24))
    fit = mean_function(hours, np.c_[days, days[:, 0]], bandwidth=4, period=24)
    expected = least_squares(
        np.arange(-24, 48),
        np.tile(days.mean(axis=0), 3),
        [0, 23.5],
        4,
        2,
        "epanechnikov",
    )
    assert_allclose(fit([24, -0.5]), expected)


def test_units_origin_and_order_do_not_matter():
    rows, columns = rng.permutation(25), rng.permutation(60)
    fit = mean_function(X, Y, derivative=1)
    other = mean_function(
        5e3 + 100 * X[columns], 1e-170 * (1e4 + Y[rows][:, columns]), derivative=1
    )
    assert_allclose(other.bandwidth, 100 * fit.bandwidth, 1e-4)
    assert_allclose(np.array(other.band(5e3 + 100 * X)) * 1e172, fit.band(X), atol=1e-2)
    assert_allclose(
        roughness_test(7 * X[columns], 1e5 + 3 * Y[:, columns]).pvalue,
        roughness_test(X, Y).pvalue,
        1e-5,
    )


def test_a_grid_of_dates():
    dates = pd.date_range("2024-01-01", periods=60)
    fit = mean_function(dates, Y, derivative=1, bandwidth=pd.Timedelta(days=6))
    assert_allclose(
        fit(dates),
        mean_function(X, Y, derivative=1, bandwidth=6 / 59)(X) / 59,
        atol=1e-12,
    )
    assert all(
        dates[0] <= low < high <= dates[-1] for low, high in fit.significant_intervals()
    )


def test_significant_intervals_have_the_right_sign():
    fit = mean_function(X, Y, derivative=1)
    middles = np.mean(fit.significant_intervals(), axis=1)
    assert (
        len(middles) >= 3 and (np.sign(fit(middles)) == np.sign(slope(middles))).all()
    )
    assert not mean_difference(X, Y[:12], Y[12:], derivative=1).significant_intervals()


def test_missing_values():
    gappy = np.where(rng.random(Y.shape) < 0.2, np.nan, Y)
    fit = mean_function(X, gappy, bandwidth=0.1)
    seen = ~np.isnan(gappy)
    pooled = np.broadcast_to(X, Y.shape)[seen], gappy[seen]
    assert_allclose(fit(X), least_squares(*pooled, X, 0.1, 2, "epanechnikov"))
    many = np.where(rng.random((2000, 60)) < 0.2, np.nan, brownian(rng, 2000, X))
    assert_allclose(roughness_test(X, many).gap, 1, atol=0.2)
    gappy[1:, 7] = np.nan
    with pytest.warns(StatnbWarning, match="1 grid points"):
        assert np.isfinite(mean_function(X, gappy, degree=2).band(X)).all()


def test_blocks_of_equal_size_are_their_means():
    labels = np.tile(list("abcde"), 5)
    means = pd.DataFrame(Y).groupby(labels).mean()
    fit = mean_function(X, Y, bandwidth=0.1, blocks=labels)
    assert_allclose(fit.band(X), mean_function(X, means, bandwidth=0.1).band(X))
    pair = mean_difference(X, Y, -Y, bandwidth=0.1, blocks=(labels, labels))
    assert_allclose(pair.se(X), np.sqrt(2) * fit.se(X))


def test_dependence_is_noticed():
    curves = serial(np.random.default_rng(0), 300, X)
    with pytest.warns(StatnbWarning, match="blocks"):
        fit = mean_function(X, curves, bandwidth=0.1)
    naive = mean_function(X, curves, bandwidth=0.1, blocks="independent")
    assert np.median(fit.se(X) / naive.se(X)) > 1.7


@pytest.mark.parametrize("gap", [False, True])
def test_an_interval_is_longer_on_the_side_of_the_skew(gap):
    levels = np.random.default_rng(0).lognormal(size=15)
    curves = levels[:, None] + X
    curves[0, 5] = np.nan if gap else curves[0, 5]
    options = {"blocks": "independent"} | ({} if gap else {"bandwidth": 0.2})
    fit = mean_function(X, curves, **options)
    c, gamma = stats.t.ppf(0.975, 14), stats.skew(levels) / np.sqrt(15)
    expected = fit.se(0.5) * np.array([-c, np.roots([1, -c * c * gamma, -c * c]).max()])
    assert_allclose(fit.band(0.5, simultaneous=False) - fit(0.5), expected, rtol=1e-2)
    flat = np.zeros((15, 1)) + X + 1e-3 * np.sin(np.arange(15))[:, None]
    options["blocks"] = ("independent",) * 2
    less = mean_difference(X, flat, curves, **options)
    limits = less.band(0.5, simultaneous=False) - less(0.5)
    assert_allclose(limits, -expected[::-1], rtol=2e-2)


def test_one_curve_has_an_estimate_and_nothing_else():
    fit = mean_function(X, Y[0], bandwidth=0.1)
    assert_allclose(fit(X), least_squares(X, Y[0], X, 0.1, 2, "epanechnikov"))
    assert list(fit.summary()) == ["estimate"] and fit.plot().has_data()
    for call in (lambda: fit.band(X), fit.cv, lambda: mean_function(X, Y[:1])):
        with pytest.raises(ValueError, match="two or more"):
            call()


def test_curves_that_do_not_vary():
    fit = mean_function(X, np.tile(0.1 + X**2, (5, 1)), derivative=1)
    assert_allclose(fit.band(X), [2 * X, 2 * X], atol=1e-10)
    half = smooth(rng, 12, X) * (X > 0.5)
    low, high = mean_function(X, half, bandwidth=0.1).band(X)
    assert (high - low)[:15].max() == 0 and (high - low)[35:].min() > 0
    assert roughness_test(X, np.ones((5, 60))).pvalue == 1


def test_a_narrow_window_is_nan_with_a_warning():
    with pytest.warns(StatnbWarning, match="must exceed"):
        assert np.isnan(mean_function(X, Y, bandwidth=0.02).band([0, 0.5]).low[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mean_function(X, Y.T), "transpose"),
        (lambda: mean_function(np.r_[X[1], X[1:]], Y), "repeat"),
        (lambda: mean_function(X, Y, derivative=2, degree=1), "degree=2"),
        (lambda: mean_function(X, Y, bandwidth=-1), "bandwidth"),
        (lambda: mean_function(X, Y, blocks=[1, 2]), "blocks"),
        (lambda: mean_function(X, Y, blocks=np.ones(25)), "two or more"),
        (lambda: mean_function(X[:3], Y[:, :3], derivative=1), "points"),
        (lambda: mean_difference(X, Y, Y[1:], paired=True), "Y2"),
        (lambda: roughness_test(X[:8], Y[:, :8]), "12 points"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_many_short_curves_score_as_if_each_were_left_out():
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 12)
    Y = np.sin(4 * x) + rng.normal(size=(40, 12))
    options = {"bandwidth": 0.4, "blocks": "independent"}
    errors = [
        Y[i] - mean_function(x, np.delete(Y, i, 0), **options)(x) for i in range(40)
    ]
    assert_allclose(mean_function(x, Y, **options).cv(), np.mean(np.square(errors)))


def test_gaps_in_images_are_weighted_by_their_counts():
    rng, axis = np.random.default_rng(0), np.linspace(0, 1, 9)
    images = np.where(rng.random((12, 9, 9)) < 0.3, np.nan, rng.normal(size=(12, 9, 9)))
    points = np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1)
    seen, at, h = ~np.isnan(images), points.reshape(-1, 2), np.array([0.4, 0.5])
    pooled = np.broadcast_to(points, (12, 9, 9, 2))[seen], images[seen]
    fit = mean_function((axis, axis), images, bandwidth=h, blocks="independent")
    assert_allclose(
        fit(at), least_squares(*pooled, at, h, 2, "epanechnikov"), atol=1e-9
    )


@pytest.mark.parametrize("derivative", [0, 1])
@pytest.mark.parametrize("points", [6, 7, 19])
def test_bands_exist_between_the_points_of_a_coarse_grid(points, derivative):
    x = np.arange(float(points))
    curves = np.sin(x) + np.random.default_rng(0).normal(0, 0.05, (9, points))
    fit = mean_function(x, curves, derivative=derivative)
    low, high = fit.band(np.arange(0, points - 0.9, 0.25))
    assert (high - low < 5).all()
