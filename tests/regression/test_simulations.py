"""Coverage and size. Each simulation is one fit of many responses."""

import warnings
from itertools import product

import numpy as np
import pytest

from statnb.regression import (
    correlation,
    differential_expression,
    logistic,
    negative_binomial,
    ols,
    poisson,
)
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


def test_warning_of_a_wrong_total(known_miss):
    rng, rows = np.random.default_rng(4), []
    for law, (n, alpha) in product(
        ["normal", "exponential"], [(15, 0.5), (50, 2), (300, 2)]
    ):
        warned = []
        for x in getattr(rng, law)(size=(RUNS, n, 2)):
            y = rng.poisson(np.exp(1 + x[:, 0]) * rng.gamma(1 / alpha, alpha, n))
            with warnings.catch_warnings(record=True, action="always") as caught:
                negative_binomial(x, y)
            warned.append(any("fitted total" in str(w.message) for w in caught))
        method = "negative_binomial, test of the total"
        setting = f"{n} rows, {law} predictors, alpha {alpha}"
        rows.append(rate(method, setting, "size", 0.05, warned))
    worst = max(row["rate"] for row in rows)
    assert worst < 0.22
    record("regression/calibration/totals", rows)
    known_miss("a few large counts make most of the total", worst < 0.07)


def size(method, setting, pvalues):
    return rate(method, setting, "size", 0.05, np.asarray(pvalues) < 0.05)


def test_default_errors_hold_their_level(known_miss):
    rng, rows = np.random.default_rng(1), []
    small, setting = np.arange(200) < 20, "groups of 20 and 180, sds 3 and 1"
    y = np.where(small, 3, 1)[:, None] * rng.normal(size=(200, RUNS))
    rows.append(size("ols, t test", setting, ols(small, y).pvalues[1]))
    for n in 50, 200:
        x, counts = rng.normal(size=n), rng.negative_binomial(2, 0.2, (n, RUNS))
        setting = f"{n} rows, variance 5 times the mean"
        rows.append(size("poisson, z test", setting, poisson(x, counts).pvalues[1]))
    x = rng.normal(size=(100, 2))
    fit = logistic(x, rng.random((100, RUNS)) < 1 / (1 + np.exp(1 - x[:, :1])))
    rows.append(size("logistic, likelihood ratio", "100 rows", fit.test(1).pvalue))
    covered = covers(fit.confidence_interval(), 1)[1]
    rows.append(rate("logistic, interval", "100 rows", "coverage", 0.95, covered))
    data = {"g": np.repeat([*"abcd"], [15, 20, 30, 60]), "h": np.resize([*"uvw"], 125)}
    noise = rng.normal(size=(125, RUNS)) * np.where(data["g"] == "a", 3, 1)[:, None]
    fit = ols("~ g * h", noise + (data["h"] == "u")[:, None], data=data)
    setting = "cells of 5 to 20 rows, unequal sds"
    main_effect = size("ols, type II test", setting, fit.test("g").pvalue)
    least = fit.means("g").pairs().pvalue.groupby("response").min()
    rows.append(size("ols, Tukey's pairs", setting, least))
    assert all(abs(row["rate"] - row["nominal"]) <= 0.02 for row in rows), rows
    assert main_effect["rate"] < 0.16
    record("regression/calibration/defaults", [*rows, main_effect])
    known_miss(
        "R's robust type II test, with five rows in a cell", main_effect["rate"] <= 0.07
    )


def test_clusters():
    rng, rows = np.random.default_rng(2), []
    for count, treated in (12, 4), (50, 10):
        label = np.repeat(np.arange(count), rng.integers(5, 40, count))
        x = np.column_stack([label < treated, rng.normal(size=len(label))])
        shared = 0.5 * rng.normal(size=(count, RUNS))[label]
        setting = f"{treated} of {count} clusters treated"
        for model, y in {
            ols: shared + rng.normal(size=shared.shape),
            poisson: rng.poisson(np.exp(1 + shared)),
            logistic: rng.logistic(size=shared.shape) < shared,
        }.items():
            fit, name = model(x, y, cluster=label), model.__name__
            rows.append(size(f"{name}, CR2 t test", setting, fit.pvalues[1]))
            rows.append(size(f"{name}, CR2 joint test", setting, fit.test().pvalue))
    assert all(0.02 < row["rate"] <= 0.07 for row in rows), rows
    record("regression/calibration/clusters", rows)


def test_correlation():
    rng, rows = np.random.default_rng(3), []
    for n, kind in [
        (10, "normal"),
        (100, "normal"),
        (30, "lognormal"),
        (300, "lognormal"),
        (200, "t on 5 df"),
    ]:
        pairs, rho = (
            rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], (RUNS, n)),
            0.6,
        )
        if kind == "lognormal":
            pairs, rho = np.exp(0.7 * pairs), np.expm1(0.6 * 0.49) / np.expm1(0.49)
        elif kind != "normal":
            pairs /= np.sqrt(rng.chisquare(5, (RUNS, n, 1)))
        covered = [covers(correlation(*p.T).confidence_interval(), rho) for p in pairs]
        rows.append(
            rate(
                "correlation, interval", f"{n} pairs, {kind}", "coverage", 0.95, covered
            )
        )
    nulls = [correlation(*pair).pvalue for pair in rng.lognormal(0, 0.7, (RUNS, 2, 30))]
    rows.append(size("correlation, test", "30 pairs, lognormal", nulls))
    assert all(abs(row["rate"] - row["nominal"]) <= 0.02 for row in rows), rows
    record("regression/calibration/correlation", rows)


def test_false_discovery_rate():
    rng, rows = np.random.default_rng(4), []
    for replicates, alpha, share in (
        (3, 0.03, 0.1),
        (3, 0.3, 0.1),
        (5, 0.3, 0.1),
        (3, 0.03, 0),
    ):
        group, wrong = np.repeat([0, 1], replicates), []
        for _ in range(100 if share else 400):
            base, changes = rng.lognormal(4.5, 2, 5000), rng.random(5000) < share
            r = 1 / ((alpha + 1 / base.clip(1)) * rng.lognormal(0, 0.5, 5000))
            mu = base * np.exp(np.outer(group, changes * rng.normal(0, 1.5, 5000)))
            mu *= rng.uniform(0.6, 1.6, (len(group), 1))
            fit = differential_expression(rng.negative_binomial(r, r / (r + mu)), group)
            found = fit.contrast(0).qvalue < 0.05
            wrong.append(np.sum(found & ~changes) / max(found.sum(), 1))
        setting = (
            f"{replicates} against {replicates}, alpha {alpha}, {share:.0%} change"
        )
        rows.append(
            rate(
                "differential_expression, false discovery rate",
                setting,
                "size",
                0.05,
                wrong,
            )
        )
    assert all(row["rate"] < 0.08 for row in rows), rows
    record("regression/calibration/genes", rows)
