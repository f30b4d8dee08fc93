"""Edge cases, invariances and the defaults."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

from statnb import StatnbWarning
from statnb.datasets import temperatures
from statnb.smoothing import local_polynomial

rng = np.random.default_rng(0)
X = rng.random(150)
Y = np.sin(7 * X) + rng.normal(0, 0.2, 150)
RULES = ["auto", "cv", "plugin", "neighbours", "local"]
quietly = pytest.mark.filterwarnings("ignore::statnb.StatnbWarning")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"derivative": 2, "degree": 1}, "degree=2"),
        ({"derivative": -1}, "derivative"),
        ({"bandwidth": 0}, "bandwidth"),
        ({"bandwidth": np.nan}, "bandwidth"),
        ({"bandwidth": [1, 2]}, "bandwidth"),
        ({"bandwidth": "silverman"}, "bandwidth"),
        ({"bandwidth": 2, "period": 1}, "period"),
        ({"kernel": "cosine"}, "kernel"),
        ({"degree": 50}, "degree"),
        ({"robust": "yes"}, "robust"),
        ({"neighbours": 2}, "neighbours"),
        ({"weights": -np.ones(150)}, "negative"),
        ({"weights": np.zeros(150)}, "weights must hold"),
        ({"x": np.ones(150)}, "single value"),
        ({"x": np.ones((150, 4))}, "1 to 3"),
        ({"x": np.c_[X, 2 * X]}, "collinear"),
        ({"x": np.c_[X, Y], "derivative": 1}, r"\(1, 0\)"),
        ({"x": [1, 2], "y": [1, 2]}, "3 rows"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        local_polynomial(**{"x": X, "y": Y, **options})


def test_a_quadratic_search_is_refused_when_large():
    x = np.random.default_rng(0).random((40_000, 2))
    with pytest.raises(ValueError, match="30,000"):
        local_polynomial(x, x[:, 0], kernel="epanechnikov")


def test_an_empty_window_is_nan_with_one_warning_that_names_a_width():
    x = np.array([0, 1, 1, 2, 3, 10.0])
    fit = local_polynomial(x, x**2, bandwidth=1.5, kernel="epanechnikov")
    with pytest.warns(StatnbWarning, match="must exceed 7\\.") as caught:
        assert_array_equal(np.isnan(fit([10, 1.5, 6])), [True, False, True])
    assert len(caught) == 1 and caught[0].filename == __file__
    assert fit.cv == np.inf
    wider = local_polynomial(x, x**2, bandwidth=7.001, kernel="epanechnikov")
    assert np.isfinite(wider([10, 1.5, 6])).all()


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize(("offset", "slope"), [(0, 0), (0.1, 0), (1e6, 3)])
def test_an_exact_polynomial_takes_the_largest_bandwidth(offset, slope, kernel):
    fit = local_polynomial(X, offset + slope * X, kernel=kernel)
    assert_allclose(fit.bandwidth, 2 * np.ptp(X))
    for values in (fit(X), *fit.band(X)):
        assert_allclose(values, offset + slope * X, rtol=1e-14, atol=1e-14)
    assert_allclose(
        local_polynomial(X, offset + slope * X, derivative=1)(X), slope, atol=1e-8
    )


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("derivative", [0, 1])
def test_units_origin_and_order_do_not_matter(derivative, rule):
    x, order, at = (
        X.round(2),
        np.random.default_rng(1).permutation(150),
        np.array([0.2, 0.6]),
    )
    options = {"bandwidth": rule, "derivative": derivative, "kernel": "gaussian"}
    fit = local_polynomial(x, Y, **options)
    other = local_polynomial(1e3 * x[order] - 5e4, 1e-200 * Y[order], **options)
    assert_allclose(other.bandwidth, 1e3 * fit.bandwidth, rtol=2e-3)
    unit = 1e-200 / 1e3**derivative
    assert_allclose(
        np.array(other.band(1e3 * at - 5e4)) / unit, fit.band(at), rtol=5e-3
    )


def test_datetimes_are_days():
    start = pd.Timestamp("2024-05-01", tz="Europe/Paris")
    times = pd.Series(start + pd.to_timedelta(X, "D"), name="when")
    fit = local_polynomial(times, Y, bandwidth=pd.Timedelta(hours=3), derivative=1)
    plain = local_polynomial(X, Y, bandwidth=0.125, derivative=1)
    assert_allclose(fit(start + pd.Timedelta(hours=12)), plain(0.5))
    assert (
        str(fit.summary().index.tz) == "Europe/Paris"
        and fit.plot().get_xlabel() == "when"
    )


def test_nanosecond_integers_lose_nothing():
    steps = np.arange(150)
    fit = local_polynomial(1_700_000_000_000_000_000 + steps, Y, bandwidth=4)
    assert_allclose(fit.fitted, local_polynomial(steps, Y, bandwidth=4).fitted)


def test_shapes_follow_the_targets():
    fit = local_polynomial(X, Y, bandwidth=0.1)
    assert np.ndim(fit(0.5)) == np.ndim(fit.band(0.5).low) == 0
    assert fit(np.full((2, 3), 0.5)).shape == (2, 3) and fit([]).shape == (0,)
    assert_allclose(fit([0.9, 0.1, 0.9]), [fit(0.9), fit(0.1), fit(0.9)])
    table = pd.DataFrame({"a": X, "b": X[::-1]})
    surface = local_polynomial(table, Y, bandwidth=[0.1, 0.3])
    assert_allclose(surface(table[["b", "a"]]), surface.fitted)
    assert np.ndim(surface([0.5, 0.5])) == 0


def test_omitted_and_weightless_rows_take_no_part():
    y, weights = np.r_[np.nan, Y[1:]], np.r_[1, 0, np.ones(148)]
    fit = local_polynomial(X, y, weights=weights, nan_policy="omit")
    assert_allclose(
        fit.fitted, np.r_[np.nan, np.nan, local_polynomial(X[2:], Y[2:]).fitted]
    )


@quietly
@pytest.mark.parametrize("seed", range(5))
def test_the_search_is_global(seed):
    rng = np.random.default_rng(seed)
    x = rng.random(100)
    y = np.sin(7 * x) + rng.normal(0, 0.5, 100)
    scores = [
        local_polynomial(x, y, bandwidth=h, kernel="epanechnikov").cv
        for h in np.geomspace(0.02, 2, 300)
    ]
    assert local_polynomial(
        x, y, bandwidth="cv", kernel="epanechnikov"
    ).cv < 1.001 * min(scores)


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_an_isolated_point_does_not_spoil_the_default(kernel):
    x, y = np.r_[X, 30], np.r_[Y, 0]
    fit = local_polynomial(x, y, kernel=kernel)
    assert_allclose(fit(X), local_polynomial(X, Y, kernel=kernel)(X), atol=0.1)
    assert np.isfinite(fit.band([0.5, 15, 30])).all()


def test_plain_cv_names_an_isolated_point():
    with pytest.warns(StatnbWarning, match="isolated x.*Gaussian"):
        local_polynomial(np.r_[X, 1.8], np.r_[Y, 0], bandwidth="cv", kernel="biweight")


@quietly
@pytest.mark.parametrize("seed", range(10))
def test_plug_in_always_gives_a_bandwidth(seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 1.2, 200)
    fit = local_polynomial(x, np.log(x) + rng.normal(0, 0.3, 200), bandwidth="plugin")
    assert 0 < fit.bandwidth < np.inf


def test_plug_in_says_when_it_falls_back():
    x = np.repeat(np.arange(5.0), 30)
    with pytest.warns(StatnbWarning, match="cross-validation was used"):
        local_polynomial(x, np.sin(x) + Y, bandwidth="plugin")


def test_a_year_of_weather_is_smoothed_to_its_seasons():
    daily = temperatures().mean(axis=1)
    fit = local_polynomial(daily.index, daily)
    assert fit.df < 25 and fit.autocorrelation > 0.4


@quietly
@pytest.mark.parametrize("seed", range(8))
def test_a_short_random_walk_gets_a_band_of_sane_width(seed):
    y = np.random.default_rng(seed).normal(size=50).cumsum()
    assert np.ptp(
        local_polynomial(np.arange(50), y).band(np.arange(5, 45))
    ) < 25 * np.ptp(y)


def test_bands_allow_for_correlation_at_a_given_bandwidth_too():
    x, noise = np.linspace(0, 1, 2000), np.random.default_rng(0).normal(size=2000)
    widths = [
        local_polynomial(x, np.sin(5 * x) + e, bandwidth=0.05)
        .summary([0.3, 0.7])
        .se.mean()
        for e in (noise, lfilter([0.6], [1, -0.8], noise))
    ]
    assert_allclose(widths[1] / widths[0], 3, rtol=0.2)  # sqrt((1 + 0.8) / (1 - 0.8))


ROUGH = {
    "slow": lambda x: np.sin(6 * x),
    "rapid": lambda x: np.sin(150 * x),
    "doppler": lambda x: np.sqrt(x * (1 - x)) * np.sin(2.1 * np.pi / (x + 0.05)),
    "stairs": lambda x: np.floor(9 * x) % 3,
    "cusp": lambda x: np.exp(-np.abs(x - 0.5) * 200),
}


@quietly
def test_a_rough_curve_is_not_smoothed_away(known_miss):
    targets = []
    for (name, curve), even, sd in product(
        ROUGH.items(), [True, False], [1e-6, 0.003, 0.1]
    ):
        rng = np.random.default_rng(2)
        x = np.linspace(0, 1, 500) if even else rng.random(500)
        y = curve(x) + rng.normal(0, sd, 500)
        default, plain = (
            np.mean((local_polynomial(x, y, bandwidth=rule).fitted - curve(x)) ** 2)
            for rule in ("auto", "cv")
        )
        # The floor: at most a fiftieth of the curve's variance is lost, or half as much again.
        assert default <= max(plain + np.var(curve(x)) / 50, 1.5 * plain), (
            name,
            even,
            sd,
        )
        targets.append(default <= 1.2 * plain)
    known_miss(
        "jumps and nearly exact curves are smoothed more than by cv", all(targets)
    )


@quietly
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("n", [4, 6, 12])
def test_tiny_samples(n, rule):
    fit = local_polynomial(X[:n], Y[:n], bandwidth=rule)
    assert np.isfinite(fit.summary(X[:n])).all(axis=None)


@quietly
@pytest.mark.parametrize(
    "options", [{}, {"derivative": (1, 0, 0)}, {"bandwidth": "neighbours"}]
)
def test_three_predictors(options):
    x = np.random.default_rng(0).random((150, 3))
    fit = local_polynomial(x, 5 * x[:, 0] ** 2 + Y / 20, **options)
    assert_allclose(
        fit([0.5, 0.5, 0.5]), 5 if "derivative" in options else 1.25, atol=0.35
    )
    assert fit.plot().get_title().startswith("at x3")


def test_an_ordinary_skewed_design_gets_no_warning():
    rng = np.random.default_rng(1)
    x = rng.gamma(4, 10, 3000)
    y = np.sqrt(x) + np.cos(x / 7) + rng.normal(0, 0.5, 3000)
    assert abs(local_polynomial(x, y)(40) - np.sqrt(40) - np.cos(40 / 7)) < 0.15


def test_a_far_pair_of_codes_gets_a_band():
    x = np.repeat([*range(10), 98, 99], 40)
    y = np.where(x < 10, np.sin(x / 2), 0) + np.random.default_rng(0).normal(
        0, 0.3, 480
    )
    low, high = local_polynomial(x, y, bandwidth=2).band(
        [3, 98, 99], simultaneous=False
    )
    assert (low[1:] < 0).all() and (high[1:] > 0).all() and (high - low < 0.5).all()


@quietly
def test_a_band_through_nearly_exact_points_has_the_size_of_their_errors():
    x = np.arange(17.0)
    y = np.tanh(x - 12) + np.random.default_rng(0).normal(0, 0.01, 17)
    at = np.linspace(0, 16, 200)
    low, high = local_polynomial(x, y).band(at)
    assert (low < np.tanh(at - 12)).all() and (np.tanh(at - 12) < high).all()
    assert (high - low).max() < 1.5
