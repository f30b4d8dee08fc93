"""Coverage and size. Each simulation is one fit of many responses."""

import numpy as np
import pytest

from statnb.regression import correlation, negative_binomial, ols, poisson
from tests.support import rate, record

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::statnb.StatnbWarning"),
]
RUNS = 4000


def covers(interval, truth):
    return (interval.low <= truth) & (truth <= interval.high)


def test_least_squares(known_miss):
    rng, rows = np.random.default_rng(0), []
    x, new = rng.normal(size=(40, 2)), np.array([[1.5, -1]])
    for setting, sd in (
        ("equal variances", 1),
        ("variance grows with x", np.abs(x[:, :1])),
    ):
        y = x[:, :1] + sd * rng.normal(size=(40, RUNS))
        for cov in ("classical", "hc3"):
            covered = covers(ols(x, y, cov=cov).confidence_interval(), 1)[1]
            rows.append(
                rate(
                    f"ols, {cov} interval",
                    f"40 rows, {setting}",
                    "coverage",
                    0.95,
                    covered,
                )
            )
    fit = ols(x, x[:, :1] + rng.normal(size=(40, RUNS)))
    covered = covers(fit.prediction_interval(new), 1.5 + rng.normal(size=RUNS))[0]
    rows.append(rate("ols, prediction interval", "40 rows", "coverage", 0.95, covered))
    rows.append(rate("ols, F test", "40 rows", "size", 0.05, fit.test(1).pvalue < 0.05))
    pairs = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], (RUNS, 10))
    covered = [
        covers(correlation(*pair.T).confidence_interval(), 0.7) for pair in pairs
    ]
    rows.append(
        rate("correlation, interval", "10 normal pairs", "coverage", 0.95, covered)
    )
    nulls = [
        correlation(*pair).pvalue < 0.05 for pair in rng.normal(size=(RUNS, 2, 10))
    ]
    rows.append(rate("correlation, test", "10 normal pairs", "size", 0.05, nulls))
    plane = rng.normal(0, 5, (2000, 2))
    for kind, simultaneous in (("pointwise", False), ("simultaneous", True)):
        covered = covers(fit.band(plane, simultaneous=simultaneous), plane[:, :1])
        outcome = covered.all(axis=0) if simultaneous else covered.mean(axis=0)
        rows.append(rate(f"ols, {kind} band", "40 rows", "coverage", 0.95, outcome))
    misuse = rows[2]
    assert misuse["rate"] > 0.75
    assert all(
        abs(row["rate"] - row["nominal"]) < 0.02 for row in rows if row is not misuse
    )
    record("regression/calibration/least_squares", rows)
    known_miss("the classical interval assumes equal variances", misuse["rate"] >= 0.95)


def test_counts():
    rng, rows = np.random.default_rng(0), []
    for n, alpha, function in [
        (120, 0.5, negative_binomial),
        (120, 0, negative_binomial),
        (120, 0, poisson),
        (25, 0.5, negative_binomial),
        (25, 0, negative_binomial),
        (12, 0.5, negative_binomial),
    ]:
        x = rng.normal(size=(n + 1, 2))
        mu = np.exp(1.5 + 0.5 * x[:, :1]) * (
            rng.gamma(2, 0.5, (n + 1, RUNS)) if alpha else np.ones(RUNS)
        )
        y = rng.poisson(mu)
        fit, name, setting = (
            function(x[:n], y[:n]),
            function.__name__,
            f"{n} rows, alpha {alpha}",
        )
        outcomes = {
            "interval": covers(fit.confidence_interval(), 0.5)[1],
            "simultaneous band": covers(
                fit.band(x, simultaneous=True), np.exp(1.5 + 0.5 * x[:, :1])
            ).all(axis=0),
            "prediction interval": covers(fit.prediction_interval(x[n:]), y[n])[0],
            "test of a term": fit.test(1).pvalue < 0.05,
        }
        if function is negative_binomial:
            outcomes["interval for alpha"] = covers(fit.alpha_interval(), alpha)
            if not alpha:
                outcomes["test of dispersion"] = fit.test_dispersion().pvalue < 0.05
        for what, outcome in outcomes.items():
            measure = ("size", 0.05) if what.startswith("test") else ("coverage", 0.95)
            rows.append(rate(f"{name}, {what}", setting, *measure, outcome))
    for row in rows:
        wrong = row["rate"] if row["measure"] == "size" else 1 - row["rate"]
        assert wrong < 0.07, row
    record("regression/calibration/counts", rows)
