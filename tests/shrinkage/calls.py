"""The public calls of `shrinkage`, for the shared checks and the survey."""

from functools import partial

import numpy as np

from statnb.shrinkage import ash, ash_poisson, smooth_counts, smooth_gaussian
from tests.changes import rescaled, shifted, shuffled
from tests.registry import Call
from tests.shrinkage import workloads as big

rng = np.random.default_rng(0)
places = np.arange(60.0)
se = rng.integers(2, 6, 60).astype(float)
estimates = np.round(
    se * rng.normal(size=60) + 9 * rng.standard_t(3, 60) * (places < 25)
)
df = rng.integers(3, 9, 60).astype(float)
exposure = rng.integers(1, 6, 60).astype(float)
wave = 20 + 12 * np.sin(places / 6)
counts = rng.poisson(exposure * wave * rng.lognormal(sigma=0.3, size=60)).astype(float)
y = np.round(wave + se * rng.normal(size=60))

# Weights are found to a gap of 1e-8 or 1e-6, and a mode to a tenth of its error or less.
RTOL = 1e-3


def effects(label, changes=(), data=None, **options):
    def answer(fit):
        low, high = fit.interval()
        return fit.mean, high - low, fit.lfsr, fit.svalue

    data = {"x": estimates, "se": se} | (data or {})
    changes = [
        rescaled("x", "se", powers=(1, 1, 0, 0)),
        shuffled(*data, follows=True),
        *changes,
    ]
    names = "ash ShrunkenEffects"
    return Call(
        names,
        partial(ash, **options),
        data,
        answer,
        changes,
        RTOL,
        label,
        missing_ok=["x", "se"],
        infinite_ok=["se", "df"],
    )


def rates(link):
    data = {"counts": counts, "exposure": exposure}
    return Call(
        "ash_poisson ShrunkenRates",
        partial(ash_poisson, link=link),
        data,
        lambda fit: (fit.mean, fit.sd, *fit.interval()),
        [rescaled("exposure", powers=-1), shuffled(*data, follows=True)],
        RTOL,
        f"rates, {link}",
        missing_ok=["counts"],
    )


def series(label, data, **options):
    data = {"y": y, "x": places} | data
    changes = [
        rescaled(*sorted(set(data) - {"x"}), powers=1),
        rescaled("x"),
        shifted("x"),
        shifted("y", moves=(1, 0, 0)),
        shuffled(*data, follows=True),
    ]
    return Call(
        "smooth_gaussian GaussianSmooth",
        partial(smooth_gaussian, **options),
        data,
        lambda fit: (fit.curve, fit.se, fit.sd),
        changes,
        RTOL,
        label,
        missing_ok=["y"],
        dated=[name for name in data if name != "x"],
    )


def counted(method, exposure):
    data = {"counts": counts, "exposure": exposure, "x": places}
    changes = [
        rescaled("exposure", powers=(-1, -1, -1, 0)),
        rescaled("x"),
        shifted("x"),
        shuffled(*data, follows=(True, True, True, False)),
    ]
    return Call(
        "smooth_counts CountSmooth",
        partial(smooth_counts, method=method),
        data,
        lambda fit: (fit.mean, *fit.band(), fit.nugget),
        changes,
        RTOL,
        f"counts, {method}",
        missing_ok=["counts"],
        dated=["counts", "exposure"],
    )


CALLS = [
    effects("normal", data={"weights": exposure})
    .timed(big.effects, 100, 500_000)
    .timed(
        big.effects,
        100,
        200_000,
        label="with intervals",
        call=big.with_intervals(ash),
        names="ash",
    ),
    effects("estimated errors", data={"df": df}, mixture="uniform"),
    effects("t", mixture="uniform", likelihood="t", df=5),
    effects(
        "estimated mode",
        [shifted("x", moves=(1, 0, 0, 0))],
        mixture="halfuniform",
        mode="estimate",
    ).timed(
        big.effects,
        100,
        10_000,
        label="skewed, with df and a mode",
        call=big.skewed,
        names="ash",
    ),
    rates("identity")
    .timed(big.rates, 100, 20_000)
    .timed(
        big.rates,
        100,
        20_000,
        label="with intervals",
        call=big.with_intervals(ash_poisson),
        names="ash_poisson",
    ),
    rates("log"),
    series("blend", {}).timed(big.series, 100, 50_000),
    series("blend, known noise", {"sd": se}),
    series("blend, gaps", {"y": np.where(places // 5 == 4, np.nan, y)}),
    series("classic", {}, method="smash"),
    counted("vst", exposure).timed(big.counts, 100, 50_000),
    counted("smash", exposure),
    counted("splitting", exposure),
    counted("anscombe", np.ones(60)),
    counted("id0k", np.ones(60)),
    Call(
        "ash",
        partial(ash, se=1.0),
        {"x": estimates / se, "weights": exposure},
        answer=lambda fit: (fit.mean, fit.sd),
        label="one error",
        missing_ok=["x"],
    ),
    Call(
        "ash_poisson",
        partial(ash_poisson, mode=1.0),
        {"counts": counts, "exposure": exposure},
        label="a given mode",
        missing_ok=["counts"],
    ),
]
