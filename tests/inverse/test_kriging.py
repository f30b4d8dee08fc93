"""Kriging against dense formulas, nlme and held-out readings."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist

from statnb.inverse import krige
from statnb.inverse.readings import Readings
from statnb.inverse.reml import exact_likelihood, prior_of
from statnb.inverse.variograms import Covariance
from statnb.inverse.vecchia import conditioning_sets, vecchia_likelihood
from tests.support import outside_data, rate, record


def survey(dim, n=30, repeats=8):
    rng = np.random.default_rng(dim)
    points = rng.uniform(0, 10, (n, dim))
    points = np.r_[points, points[rng.integers(0, n, repeats)]]
    x = rng.normal(size=len(points))
    return (
        points,
        np.sin(points.sum(axis=1) / 2) + 2 * x + rng.normal(5, 0.2, len(x)),
        x,
    )


def reported_covariance(fit, a, b):
    """From the public numbers alone."""
    p, to_r = fit.summary().estimate, np.linalg.inv(fit.axes)
    r, nu = cdist(a @ to_r, b @ to_r), fit.smoothness
    h = np.sqrt(2 * nu) * r + 1e-30
    short = 2 ** (1 - nu) / special.gamma(nu) * h**nu * special.kv(nu, h)
    long = np.exp(-r * fit.length_scale / p.long_length_scale)
    return fit.sd**2 * short + p.long_sd**2 * long


def bordered_system(fit, points, y, x, targets, at):
    """Universal kriging with Lagrange multipliers: the means and their covariance."""
    X, n = np.c_[np.ones(len(y)), x], len(y)
    K = reported_covariance(fit, points, points) + fit.nugget_sd**2 * np.eye(n)
    right = np.r_[reported_covariance(fit, points, targets), [np.ones(len(at)), at]]
    weights = np.linalg.solve(np.block([[K, X], [X.T, np.zeros((2, 2))]]), right)
    return y @ weights[:n], reported_covariance(
        fit, targets, targets
    ) - right.T @ weights


def variogram_errors(fit, points, y, x, targets, at):
    """Harville and Jeske's term, by differencing the predictions of the bordered system."""
    field = fit._field

    def mean_at(theta):
        cov, radius = Covariance(theta, points.shape[1]), field.readings.radius
        length = radius * np.exp(theta[0])
        long = {
            "long_sd": cov.variance_ratio**0.5,
            "long_length_scale": length * cov.range_ratio,
        }
        moved = SimpleNamespace(
            summary=lambda: pd.DataFrame({"estimate": long}),
            axes=(radius * cov.axes * cov.lengths).T,
            sd=1,
            length_scale=length,
            smoothness=cov.smoothness,
            nugget_sd=cov.nugget**0.5,
        )
        return bordered_system(moved, points, y, x, targets, at)[0]

    theta, steps = field.cov.theta, 1e-4 * np.eye(len(field.theta_cov))
    gradients = (
        np.array([mean_at(theta + h) - mean_at(theta - h) for h in steps]) / 2e-4
    )
    return 2 * gradients.T @ field.theta_cov @ gradients


def multiplier(fit, means, df):
    """A half-width in sds, with the variance function from a general optimiser."""
    table = fit.leave_one_out().sort_values("value")
    z = (table.value - table["mean"]) / np.hypot(table.sd, fit.nugget_sd)
    ranks = (2 * stats.rankdata(table.value) - 1) / len(z) - 1

    def sd(point, means):
        return np.exp((point[0] + point[1] * np.interp(means, table.value, ranks)) / 2)

    def cost(point):
        return (
            point[1] ** 2 / 2 - stats.norm.logpdf(z, 0, sd(point, table["mean"])).sum()
        )

    u, new = (np.interp(m, table.value, ranks) for m in (table["mean"], means))
    error = (new - u.mean()) ** 2 / (1 + len(u) * u.var() / 2)
    quantile = stats.t.ppf(0.975, 1 / (1 / df + error / 2))
    return quantile * sd(minimize(cost, [0, 0]).x, means) / np.sqrt(np.mean(z**2))


@pytest.mark.parametrize("method", ["exact", "vecchia"])
def test_limits_hold_where_skewed_readings_are_high(method):
    rng = np.random.default_rng(0)
    points = rng.uniform(0, 6, (3400, 2))
    y = np.exp(np.sin(points).sum(axis=1) + rng.normal(0, 0.3, 3400))
    found = krige(points[:400], y[:400], method=method).predict(points[400:]).summary()
    held = (found.low < y[400:]) & (y[400:] < found.high)
    assert (
        held.groupby(pd.qcut(found["mean"], 3, labels=False))
        .mean()
        .between(0.91, 0.985)
        .all()
    )


@pytest.mark.parametrize("method", ["exact", "vecchia"])
@pytest.mark.parametrize("dim", [1, 2, 3])
def test_predictions_and_draws(dim, method):
    points, y, x = survey(dim)
    fit = krige(points, y, x, method=method)
    targets, at = np.r_[points[:1], points[:3] + 1, points[:1]], np.arange(5.0)
    mean, cov = bordered_system(fit, points, y, x, targets, at)
    if method == "exact":
        cov += variogram_errors(fit, points, y, x, targets, at)
    found, sd = fit.predict(targets, at), np.sqrt(cov.diagonal())
    assert_allclose([found.mean, found.sd], [mean, sd], rtol=1e-5)
    half = multiplier(fit, mean, len(y) - 2) * np.hypot(sd, fit.nugget_sd)
    assert_allclose(found.interval().high - mean, half, rtol=1e-4)
    draws = (found.sample(10_000, rng=0) - mean) / sd
    assert_allclose(draws.T @ draws / 10_000, cov / np.outer(sd, sd), atol=0.06)
    far = fit.predict(np.full((2, dim), 1e9), [0, 1]).mean
    assert_allclose([far[0], far[1] - far[0]], fit.coef)


@pytest.mark.parametrize("method", ["exact", "vecchia"])
def test_leave_one_out(method):
    points, y, x = survey(2, repeats=0)
    fit = krige(points, y, x, method=method)
    for i, row in fit.leave_one_out().head(4).iterrows():
        others = (np.delete(a, i, 0) for a in (points, y, x))
        mean, cov = bordered_system(fit, *others, points[[i]], x[[i]])
        assert_allclose([row["mean"], row["sd"] ** 2], [mean[0], cov[0, 0]], rtol=1e-5)


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_gradients_with_repeated_sites(dim):
    sites = Readings(*survey(dim)).sites
    theta = prior_of(dim)[0] + 0.4 * np.cos(np.arange(len(prior_of(dim)[0])))
    sets = conditioning_sets(sites.points, 5)
    for likelihood in exact_likelihood, lambda s, c: vecchia_likelihood(s, c, sets):

        def criterion(theta, likelihood=likelihood):
            return likelihood(sites, Covariance(theta, dim))[0]

        gradient = Covariance(theta, dim).chain_rule() @ criterion(theta).gradient
        numeric = approx_fprime(theta, lambda t: criterion(t).value, 1e-6)
        assert_allclose(gradient, numeric, atol=1e-3)


def test_reml_against_nlme():
    # gls(log(zinc) ~ sqrt(dist), correlation = corExp(form = ~x+y, nugget = TRUE))
    meuse = pd.read_csv(outside_data("data/inverse/meuse.csv.gz"))
    readings = Readings(meuse[["x", "y"]], np.log(meuse.zinc), np.sqrt(meuse.dist))
    nugget = 0.24635 / (1 - 0.24635)
    theta = np.log([192.51 / readings.radius, 1, 1, 0.5, 1, 1e-12, nugget])
    reml, _ = exact_likelihood(readings.sites, cov := Covariance(theta, 2))
    assert_allclose((cov.chain_rule() @ reml.gradient)[[0, -1]], 0, atol=2e-3)
    _, design, _ = readings.targets(np.zeros((2, 2)), [0, 1])
    trend = readings.in_units(design, design @ reml.trend)
    assert_allclose([trend[0], trend[1] - trend[0]], [6.98543, -2.56716], rtol=1e-5)
    sd = readings.unit * np.sqrt(reml.variance * (1 + nugget))
    assert_allclose(sd, 0.44468, rtol=1e-4)


def test_many_points_recover_the_anisotropy_and_the_nugget():
    rng = np.random.default_rng(0)
    points, waves = rng.random((3300, 2)), rng.normal(size=(2, 300)) * [[5], [20]]
    field = np.cos(points @ waves + rng.uniform(0, 7, 300)).sum(axis=1) / 12
    fit = krige(points[100:], field[100:] + rng.normal(0, 0.1, 3200))
    assert fit.converged and abs(fit.nugget_sd - 0.1) < 0.005
    assert 3 < fit.summary().estimate.anisotropy < 5 and abs(fit.axes[0, 0]) > 9 * abs(
        fit.axes[0, 1]
    )
    found = fit.predict(points[:100])
    assert 0.7 < np.std((found.mean - field[:100]) / found.sd) < 1.3
    assert_allclose(
        np.mean(found.sample(100, rng=0).std(axis=0) / found.sd), 1, atol=0.1
    )


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_options_and_plots(dim):
    fit = krige(*survey(dim), smoothness=0.5, anisotropy=False)
    assert_allclose(fit.smoothness, 0.5)
    assert_allclose(np.linalg.norm(fit.axes, axis=1), fit.length_scale)
    for what in "map", "sd", "variogram", "leave_one_out":
        assert fit.plot(what=what).has_data()


def test_bad_input_is_named():
    points, y, x = survey(2)
    fit = krige(points, y, x)
    for call, message in [
        (lambda: fit.predict(points), "covariates"),
        (lambda: krige(points, y).predict(points, x), "covariates"),
        (lambda: fit.predict(points[:, [0]], x), "2 columns"),
        (lambda: fit.predict(points, x[1:]), "rows"),
        (lambda: fit.predict(pd.DataFrame(points), pd.Series(x)[::-1]), "row labels"),
        (lambda: krige(points, y, np.c_[x, 2 * x]), "collinear"),
        (lambda: krige(points, 3 * x, x), "exact function"),
        (lambda: krige(np.c_[points, points], y), "1 to 3"),
        (lambda: krige(np.arange(6000), np.arange(6000), method="exact"), "at most"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def held_out(name, place, value):
    table = pd.read_csv(outside_data(f"data/inverse/{name}.csv.gz"))
    given, rest = table[table.train == 1], table[table.train == 0]
    found = krige(given[place], given[value]).predict(rest).summary()
    rmse = np.sqrt(np.mean((found["mean"] - rest[value]) ** 2))
    return rmse, rest[value].between(found.low, found.high)


@pytest.mark.slow
def test_real_competitions():
    swiss, swiss_held = held_out("swiss_rainfall", ["x", "y"], "rainfall")
    modis, modis_held = held_out("modis_temperatures", ["lon", "lat"], "temperature")
    rows = [
        rate(
            "`krige` interval", "Swiss rainfall, held out", "coverage", 0.95, swiss_held
        ),
        rate(
            "`krige` interval",
            "MODIS temperatures, held out",
            "coverage",
            0.95,
            modis_held,
        ),
    ]
    assert swiss < 63.8 and modis <= 1.7  # The first is scikit-learn's.
    assert all(0.92 <= row["rate"] <= 0.97 for row in rows)
    record("inverse/calibration/4_kriging", rows)


@pytest.mark.slow
def test_intervals_when_the_variogram_is_estimated():
    rng, rows = np.random.default_rng(0), []
    for n in 30, 100:
        shares = []
        for _ in range(200):
            points = rng.random((n + 50, 2))
            h = np.sqrt(3) * cdist(points, points) / 0.3
            K = (1 + h) * np.exp(-h) + 0.05 * np.eye(n + 50)
            y = np.linalg.cholesky(K) @ rng.normal(size=n + 50)
            low, high = krige(points[:n], y[:n]).predict(points[n:]).interval()
            shares.append(np.mean((low < y[n:]) & (y[n:] < high)))
        setting = f"a Matérn field, {n} stations"
        rows.append(rate("`krige` interval", setting, "coverage", 0.95, shares))
    assert all(0.935 < row["rate"] < 0.97 for row in rows)
    record("inverse/calibration/4_kriging_simulated", rows)


@pytest.mark.slow
def test_meuse_zinc_by_cross_validation():
    meuse = pd.read_csv(outside_data("data/inverse/meuse.csv.gz"))
    rows = []
    for name, y in {"log zinc": np.log(meuse.zinc), "raw zinc": meuse.zinc}.items():
        held = np.empty((10, len(meuse)))
        for seed, outcomes in enumerate(held):
            fold = np.random.default_rng(seed).permutation(len(meuse)) % 5
            for out in fold == np.arange(5)[:, None]:
                fit = krige(meuse.loc[~out, ["x", "y"]], y[~out])
                outcomes[out] = y[out].between(*fit.predict(meuse[out]).interval())
        setting = f"Meuse {name}, five folds drawn ten times"
        rows.append(
            rate("`krige` interval", setting, "coverage", 0.95, held.mean(axis=0))
        )
    assert all(0.92 <= row["rate"] <= 0.97 for row in rows)
    record("inverse/calibration/4_kriging_meuse", rows)
