import numpy as np
import pytest

from statnb.curves import mean_difference, mean_function, roughness_test
from tests.curves import processes
from tests.curves.processes import mean, slope
from tests.support import rate, record

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::statnb.StatnbWarning"),
]
X = np.linspace(0, 1, 100)
UNEVEN = (np.arange(100) + np.random.default_rng(0).random(100)) ** 1.3 / 100**1.3


def draw(rng, paths, n, noise, x=X):
    return getattr(processes, paths)(rng, n, x) + rng.normal(0, noise, (n, len(x)))


BAND_SETTINGS = [
    ("brownian", 10, 0.25, ""),
    ("brownian", 200, 0.25, ""),
    ("smooth", 10, 0.25, ""),
    ("smooth", 200, 0.05, ""),
    ("sines", 30, 0.1, "uneven grid"),
    ("brownian", 20, 0.1, "20% missing"),
    ("sines", 10, 0.1, "against 30 others"),
    ("serial", 300, 0.1, ""),
    ("skewed", 10, 0.01, ""),
]


@pytest.mark.parametrize("number", range(len(BAND_SETTINGS)))
def test_bands_cover_the_true_slope(number):
    paths, n, noise, twist = BAND_SETTINGS[number]
    rng, x, outcomes = (
        np.random.default_rng(number),
        UNEVEN if "uneven" in twist else X,
        [],
    )
    for _ in range(400):
        curves = mean(x) + draw(rng, paths, n, noise, x)
        if "missing" in twist:
            curves[rng.random(curves.shape) < 0.2] = np.nan
        if "against" in twist:
            fit = mean_difference(
                x, curves, draw(rng, "brownian", 30, 0.2), derivative=1
            )
        else:
            fit = mean_function(x, curves, derivative=1)
        low, high = fit.band(x)
        outcomes.append(((low <= slope(x)) & (slope(x) <= high)).all())
    setting = f"{n} {paths} paths, noise {noise}" + f", {twist}" * bool(twist)
    row = rate("band for the slope", setting, "coverage", 0.95, outcomes)
    # The skewness of these slopes changes sign, and so cancels in the band's average.
    assert row["rate"] >= (0.85 if paths == "skewed" else 0.92)
    record(f"curves/calibration/bands_{number}", [row])


@pytest.mark.parametrize("n", [10, 30])
def test_bands_cover_the_mean_of_log_normal_curves(n):
    rng, outcomes = np.random.default_rng(n), []
    variance = np.sum(
        np.sin(np.pi * np.outer(X, range(1, 9))) ** 2 / np.arange(1, 9) ** 2, 1
    )
    truth = np.exp((variance + 0.25) / 2)
    for _ in range(400):
        logs = processes.sines(rng, n, X) + rng.normal(0, 0.5, (n, 1))
        low, high = mean_function(X, np.exp(logs)).band(X)
        outcomes.append(((low <= truth) & (truth <= high)).all())
    row = rate("band for the mean", f"{n} log-normal paths", "coverage", 0.95, outcomes)
    assert row["rate"] >= 0.85, row
    record(f"curves/calibration/log_normal_{n}", [row])


def test_bands_cover_on_a_surface():
    rng, x, outcomes = np.random.default_rng(0), np.linspace(0, 1, 15), []
    at = np.stack(np.meshgrid(x, x, indexing="ij"), axis=-1)
    truth = np.outer(3 * np.cos(3 * x), np.cos(2 * x))
    for _ in range(200):
        sheets = rng.normal(0, 1 / 15, (12, 15, 15)).cumsum(axis=1).cumsum(axis=2)
        surfaces = (
            np.outer(np.sin(3 * x), np.cos(2 * x))
            + sheets
            + rng.normal(0, 0.1, sheets.shape)
        )
        low, high = mean_function((x, x), surfaces, derivative=(1, 0)).band(at)
        outcomes.append(((low <= truth) & (truth <= high)).all())
    row = rate(
        "band for a partial derivative",
        "12 Brownian sheets",
        "coverage",
        0.95,
        outcomes,
    )
    assert row["rate"] >= 0.92
    record("curves/calibration/bands_surface", [row])


def test_the_rule_for_derivatives():
    rng, rows, inner = np.random.default_rng(0), [], X[10:90]
    rules = ["cv", "cv_squared", "cv_sup"]
    for paths, n in [
        ("brownian", 20),
        ("brownian", 200),
        ("smooth", 20),
        ("smooth", 200),
    ]:
        totals = np.zeros(4)
        for _ in range(60):
            curves = mean(X) + draw(rng, paths, n, 0.25)
            errors = [
                np.mean(
                    (
                        mean_function(X, curves, derivative=1, bandwidth=h)(inner)
                        - slope(inner)
                    )
                    ** 2
                )
                for h in [*rules, *np.geomspace(0.05, 0.3, 15)]
            ]
            totals += [*errors[:3], min(errors[3:])]
        ratios = totals[:3] / totals[3]
        rows += [
            {"paths": paths, "curves": n, "rule": r, "ratio": v}
            for r, v in zip(rules, ratios)
        ]
    assert max(row["ratio"] for row in rows if row["rule"] == "cv") < 1.5
    record("curves/selectors", rows)


def test_roughness_size_and_power():
    rng, rows = np.random.default_rng(0), []
    for paths, n, noise, x in [
        ("smooth", 10, 0.25, X), ("smooth", 200, 0.0, X), ("sines", 30, 0.1, X),
        ("sines", 200, 0.0, X), ("sines", 200, 0.01, X[::2]), ("sines", 30, 0.05, UNEVEN),
        ("skewed", 30, 0.1, X), ("brownian", 30, 0.1, X), ("brownian", 30, 0.25, X),
        ("brownian", 30, 0.1, UNEVEN),
        ("sines", 30, 0.5, X), ("sines", 200, 1.0, X), ("smooth", 30, 0.5, X),
        ("brownian", 30, 0.25, np.linspace(0, 1, 400)),
    ]:  # fmt: skip
        rejected = [
            roughness_test(x, mean(x) + draw(rng, paths, n, noise, x)).pvalue < 0.05
            for _ in range(600)
        ]
        measure = ("power", None) if paths == "brownian" else ("size", 0.05)
        grid = "uneven" if x is UNEVEN else "even"
        setting = f"{n} {paths} paths, noise {noise}, {len(x)} {grid} points"
        rows.append(rate("roughness_test", setting, *measure, rejected))
    for row in rows:
        assert (
            row["rate"] >= 0.9 if row["measure"] == "power" else row["rate"] <= 0.07
        ), row
    record("curves/calibration/roughness", rows)


def test_the_other_bands_and_the_interval_for_the_gap():
    rng, outcomes = np.random.default_rng(50), []
    for _ in range(400):
        Y = mean(X) + draw(rng, "brownian", 30, 0.1)
        curve, rise = (mean_function(X, Y, derivative=order) for order in (0, 1))
        bands = [
            (curve.band(X), mean(X), np.all),
            (curve.band(X, simultaneous=False), mean(X), np.mean),
            (rise.band(X, simultaneous=False), slope(X), np.mean),
            (roughness_test(X, Y).confidence_interval(), 1, np.all),
        ]
        outcomes.append(
            [over((low <= true) & (true <= high)) for (low, high), true, over in bands]
        )
    names = ["band for the mean", "pointwise band for the mean"]
    names += ["pointwise band for the slope", "interval for the gap"]
    rows = [
        rate(name, "30 brownian paths, noise 0.1", "coverage", 0.95, column)
        for name, column in zip(names, np.transpose(outcomes))
    ]
    assert min(row["rate"] for row in rows) >= 0.92
    record("curves/calibration/others", rows)
