"""Error and coverage in simulation.

The form of the model for correlated errors was chosen with these six curves in view.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from statnb.smoothing import local_polynomial
from tests.support import rate, record

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::statnb.StatnbWarning"),
]

CURVES = {
    "waves": lambda x: np.cos(7 * x) + 0.5 * np.sin(13 * x),
    "step": lambda x: np.tanh(12 * (x - 0.4)),
    "peaks": lambda x: (
        1.5 / (1 + 150 * (x - 0.3) ** 2) + 1 / (1 + 50 * (x - 0.75) ** 2)
    ),
    "chirp": lambda x: np.sin(5 / (x + 0.2)),
    "dip": lambda x: x**3 - 1.2 * np.exp(-90 * (x - 0.6) ** 2),
    "growth": lambda x: np.log(0.08 + x) * np.cos(3 * x) / 1.5,
}
DESIGNS = {
    "even": lambda rng, n: np.linspace(0, 1, n),
    "uniform": lambda rng, n: np.sort(rng.random(n)),
    "skewed": lambda rng, n: np.sort(rng.beta(1.2, 2.2, n)),
    "long-tailed": lambda rng, n: np.sort((x := rng.lognormal(0, 0.8, n)) / x.max()),
    "tied": lambda rng, n: np.sort(rng.integers(0, 41, n)) / 40,
}
ERRORS = {
    "normal": lambda rng, x: rng.normal(size=len(x)),
    "uneven": lambda rng, x: (0.3 + 1.5 * x) * rng.normal(size=len(x)),
    "slight": lambda rng, x: 0.1 * rng.normal(size=len(x)),
    "t(4)": lambda rng, x: rng.standard_t(4, len(x)) / np.sqrt(2),
    "AR(0.5)": lambda rng, x: autoregression(rng, len(x), 0.5),
    "AR(0.8)": lambda rng, x: autoregression(rng, len(x), 0.8),
}


def autoregression(rng, n, phi):
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], rng.normal(size=n + 60))[60:]


def truth(curve, x, derivative):
    return CURVES[curve](x + 1e-20j).imag * 1e20 if derivative else CURVES[curve](x)


def error_ratios(curve, errors, derivative, rules, runs=40):
    """Each rule's squared error over that of each sample's best fixed bandwidth."""
    rng, totals = np.random.default_rng(1), np.zeros(len(rules) + 1)
    for _ in range(runs):
        x = DESIGNS["even" if errors.startswith("AR") else "uniform"](rng, 500)
        y = CURVES[curve](x) + 0.3 * ERRORS[errors](rng, x)
        at = x[25:-25] if derivative else x

        def error(bandwidth, x=x, y=y, at=at):
            fit = local_polynomial(x, y, derivative=derivative, bandwidth=bandwidth)
            return np.mean((fit(at) - truth(curve, at, derivative)) ** 2)

        totals += [*map(error, rules), min(map(error, np.geomspace(0.004, 0.15, 26)))]
    return totals[:-1] / totals[-1]


def test_selectors_come_close_to_the_best_bandwidth():
    tasks = {
        "curve": ("normal", 0, ["auto", "plugin", "local"], 1.5),
        "curve, AR(0.5) errors": ("AR(0.5)", 0, ["auto", "cv"], 1.5),
        "curve, AR(0.8) errors": ("AR(0.8)", 0, ["auto", "cv"], 2.0),
        "slope": ("normal", 1, ["auto", "cv"], None),
    }
    rows = [
        {"task": task, "rule": rule, "curve": curve, "ratio": ratio}
        for task, (errors, derivative, rules, _) in tasks.items()
        for curve in CURVES
        for rule, ratio in zip(rules, error_ratios(curve, errors, derivative, rules))
    ]
    ratios = pd.DataFrame(rows).pivot(
        index=["task", "rule"], columns="curve", values="ratio"
    )
    for task, (*_, limit) in tasks.items():
        assert limit is None or (ratios.loc[task, "auto"] <= limit).all(), task
    # A slope has no stated limit, but its rule must improve on the curve's bandwidth.
    gains = ratios.loc["slope", "cv"] / ratios.loc["slope", "auto"]
    assert gains.min() > 0.9 and gains.mean() > 1.3
    record("smoothing/selectors", rows)


BAND_SETTINGS = [
    ("waves", "uniform", 100, "normal", {}),
    ("step", "uniform", 50, "normal", {}),
    ("peaks", "skewed", 300, "uneven", {}),
    ("chirp", "even", 1000, "normal", {}),
    ("step", "tied", 300, "t(4)", {}),
    ("peaks", "uniform", 200, "normal", {"kernel": "epanechnikov"}),
    ("waves", "skewed", 400, "normal", {"degree": 0}),
    ("step", "uniform", 300, "uneven", {"derivative": 1}),
    ("waves", "even", 500, "AR(0.5)", {}),
    ("peaks", "uniform", 500, "AR(0.8)", {}),
    ("step", "even", 200, "AR(0.5)", {}),
    ("dip", "skewed", 150, "t(4)", {}),
    ("growth", "uniform", 250, "uneven", {"kernel": "tricube"}),
    ("dip", "even", 400, "normal", {"derivative": 1}),
    ("growth", "even", 300, "AR(0.8)", {}),
    ("waves", "even", 15, "slight", {}),
]


@pytest.mark.parametrize("number", range(len(BAND_SETTINGS)))
def test_bands_cover(number, known_miss):
    curve, design, n, errors, options = BAND_SETTINGS[number]
    rng, whole, each = np.random.default_rng(number), [], []
    for _ in range(250):
        x = DESIGNS[design](rng, n)
        fit = local_polynomial(
            x, CURVES[curve](x) + 0.3 * ERRORS[errors](rng, x), **options
        )
        at = np.linspace(x[0], x[-1], 100)
        real = truth(curve, at, fit.derivative)
        for outcomes, simultaneous in ((whole, True), (each, False)):
            low, high = fit.band(at, simultaneous=simultaneous)
            inside = (low <= real) & (real <= high)
            outcomes.append(inside.all() if simultaneous else inside.mean())
    words = [curve, f"{n} {design} x", f"{errors} errors"]
    setting = ", ".join(words + [f"{k} {v}" for k, v in options.items()])
    rows = [
        rate("simultaneous band", setting, "coverage", 0.95, whole),
        rate("pointwise band", setting, "coverage", 0.95, each),
    ]
    is_short = (curve, errors) == ("growth", "AR(0.8)")
    assert rows[0]["rate"] >= 0.92 and rows[1]["rate"] >= (0.9 if is_short else 0.92)
    record(f"smoothing/calibration/bands_{number:02}", rows)
    if is_short:
        known_miss("strong correlation is underestimated", rows[1]["rate"] >= 0.92)


def covered(fit, curve, at):
    low, high = fit.band(at)
    return ((low <= CURVES[curve](at)) & (CURVES[curve](at) <= high)).all()


def test_where_the_data_cannot_support_a_band(known_miss):
    """The limits that the chapters state, and the nearby cases that must still hold."""
    rng, sound, limits = np.random.default_rng(30), [], []

    def row(setting, outcomes):
        return rate("simultaneous band", setting, "coverage", 0.95, outcomes)

    for curve, n, errors in [("step", 60, "AR(0.5)"), ("dip", 100, "AR(0.8)")]:
        x = np.linspace(0, 1, n)
        samples = (CURVES[curve](x) + 0.3 * ERRORS[errors](rng, x) for _ in range(200))
        fits = [local_polynomial(x, y) for y in samples]
        held = np.array([covered(fit, curve, x) for fit in fits])
        setting = f"{curve}, {n} even x, {errors} errors"
        limits.append(row(setting, held))
        found = [fit.autocorrelation > 0 for fit in fits]
        assert held.mean() > 0.6
        sound.append(row(f"{setting}, when the correlation is noticed", held[found]))
        # The curve's whole range is about 2.
        assert (
            np.median(
                [np.diff(fit.band(x), axis=0) for fit in np.array(fits)[found][:30]]
            )
            < 4
        )

    whole, bulk = [], []
    for _ in range(200):
        x = DESIGNS["long-tailed"](rng, 300)
        fit = local_polynomial(x, CURVES["dip"](x) + 0.3 * rng.normal(size=300))
        whole.append(covered(fit, "dip", np.linspace(x[0], x[-1], 100)))
        bulk.append(covered(fit, "dip", np.linspace(x[0], x[-30], 100)))
    limits.append(row("a dip in the thin tail of 300 lognormal x", whole))
    sound.append(row("the same, over the first nine tenths of the x", bulk))
    assert np.mean(whole) > 0.5
    assert min(r["rate"] for r in sound) >= 0.92
    record(
        "smoothing/calibration/limits", [r for pair in zip(limits, sound) for r in pair]
    )
    known_miss(
        "short correlated series and thin tails are undercovered",
        *(r["rate"] >= 0.95 for r in limits),
    )


def test_bands_cover_a_surface():
    def surface(x):
        return np.sin(4 * x[:, 0]) * np.cos(3 * x[:, 1])

    rng, outcomes = np.random.default_rng(0), []
    at = np.stack(np.meshgrid(*[np.linspace(0.05, 0.95, 10)] * 2), axis=-1).reshape(
        -1, 2
    )
    for _ in range(150):
        x = rng.random((300, 2))
        low, high = local_polynomial(x, surface(x) + rng.normal(0, 0.3, 300)).band(at)
        outcomes.append(((low <= surface(at)) & (surface(at) <= high)).all())
    row = rate("simultaneous band", "a surface, 300 points", "coverage", 0.95, outcomes)
    assert row["rate"] >= 0.92
    record("smoothing/calibration/bands_surface", [row])


def test_correlation_is_found_when_it_is_there_and_seldom_otherwise():
    rng, x, rows = np.random.default_rng(0), np.linspace(0, 1, 300), []
    for errors, measure in (
        ("normal", "size"),
        ("uneven", "size"),
        ("AR(0.5)", "power"),
    ):
        found = [
            local_polynomial(x, curve(x) + 0.3 * ERRORS[errors](rng, x)).autocorrelation
            > 0
            for curve in CURVES.values()
            for _ in range(50)
        ]
        setting = f"six curves, 300 points, {errors} errors"
        rows.append(rate("check for correlated errors", setting, measure, None, found))
    short = np.linspace(0, 1, 60)
    samples = [
        f(short) + 0.3 * rng.normal(size=60) for f in CURVES.values() for _ in range(50)
    ]
    found = [local_polynomial(short, y).autocorrelation > 0 for y in samples]
    setting = "six curves, 60 points, normal errors"
    rows.append(rate("check for correlated errors", setting, "size", None, found))
    assert rows[3]["rate"] < 0.2
    assert max(rows[0]["rate"], rows[1]["rate"]) <= 0.05 and rows[2]["rate"] >= 0.95
    record("smoothing/calibration/correlation", rows)


def awkward(setting, rng):
    """x, y and the true curve."""
    x, wave = rng.random(200), lambda t: np.sin(6 * t)
    if setting == "60 days of 5 readings that share an error":
        x = np.repeat(np.linspace(0, 1, 60), 5)
        errors = np.repeat(rng.normal(0, 0.3, 60), 5) + rng.normal(0, 0.1, 300)
    elif setting == "9 doses over four decades, 6 readings each":
        x = np.repeat(np.geomspace(0.01, 100, 9), 6)
        return x, x / (1 + x) + rng.normal(0, 0.05, 54), lambda t: t / (1 + t)
    elif setting == "300 responses of 0 or 1":
        x, chance = rng.random(300), lambda t: 1 / (1 + np.exp(4 - 8 * t))
        return x, rng.random(300) < chance(x), chance
    elif setting == "200 counts, many of them 0":
        return x, rng.poisson(np.exp(7 * x - 5)), lambda t: np.exp(7 * t - 5)
    elif setting == "200 lognormal errors":
        errors = 0.3 * (rng.lognormal(size=200) - np.exp(0.5))
    elif setting == "robust, 200 normal errors":
        errors = rng.normal(0, 0.3, 200)
    else:
        errors = rng.normal(0, np.where(rng.random(200) < 0.1, 4, 0.3))
    return x, wave(x) + errors, wave


def test_bands_cover_awkward_responses():
    rng, rows = np.random.default_rng(77), []
    for setting in (
        "60 days of 5 readings that share an error",
        "9 doses over four decades, 6 readings each",
        "300 responses of 0 or 1",
        "200 counts, many of them 0",
        "200 lognormal errors",
        "robust, 200 normal errors",
        "robust, 200 errors of which a tenth are wild",
    ):
        outcomes = []
        for _ in range(200):
            x, y, curve = awkward(setting, rng)
            at = np.quantile(x, np.linspace(0, 1, 60), method="nearest")
            low, high = local_polynomial(x, y, robust="robust" in setting).band(at)
            outcomes.append(((low <= curve(at)) & (curve(at) <= high)).all())
        rows.append(rate("simultaneous band", setting, "coverage", 0.95, outcomes))
        assert rows[-1]["rate"] >= 0.9, rows[-1]
    record("smoothing/calibration/responses", rows)
