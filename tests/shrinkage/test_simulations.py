"""Accuracy and error rates. The tables feed the chapters and the Calibration page."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from statnb.shrinkage import ash, ash_poisson, smooth_counts, smooth_gaussian
from tests.shrinkage.signals import NINE, SIGNALS, coverage, geometric_mean, mse, signal
from tests.support import rate, record

pytestmark = pytest.mark.slow
RANGES = {"0.05 to 3": (0.05, 3), "5 to 100": (5, 100)}


def three_against_three(effects, rng, spread=0.0):
    """Estimates and errors, where the log of the true noise sd has this spread."""
    first, second = rng.normal(size=(2, 3, len(effects))) * rng.lognormal(
        0, spread, len(effects)
    )
    se = np.sqrt((first.var(axis=0, ddof=1) + second.var(axis=0, ddof=1)) / 3)
    return effects + first.mean(axis=0) - second.mean(axis=0), se


def test_estimated_errors_do_not_invent_effects():
    rng, rows = np.random.default_rng(1), []
    for mixture, spread in product(("normal", "uniform", "halfuniform"), (0, 0.5)):
        samples = (three_against_three(np.zeros(6830), rng, spread) for _ in range(100))
        found = np.array(
            [np.sum(ash(*data, df=4, mixture=mixture).lfsr < 0.05) for data in samples]
        )
        assert found.mean() <= 3
        setting = (
            f"pure noise, {mixture}, sd spread {spread:g}: any lfsr < 0.05 in 6,830"
        )
        rows.append(rate("ash, df=4", setting, "size", 0.05, found > 0))
    record("shrinkage/calibration/noise", rows)


def test_effects_are_covered_and_signs_are_right():
    rng, rows = np.random.default_rng(2), []
    priors = {
        "80% null": lambda: (rng.random(3000) < 0.2) * rng.normal(scale=3, size=3000),
        "no nulls, t tails": lambda: rng.standard_t(3, 3000) * 2,
    }
    for (name, draw), spread in product(priors.items(), (None, 0, 0.3, 0.8)):
        covered, wrong, df = [], [], None if spread is None else 4
        for _ in range(100):
            effects = draw()
            x, se = (
                three_against_three(effects, rng, spread)
                if df
                else (effects + rng.normal(size=3000), 1)
            )
            fit = ash(x, se, df=df)
            called = fit.svalue < 0.05
            covered.append(coverage(fit.interval(), effects))
            wrong.append(np.mean(np.sign(effects[called]) != np.sign(fit.mean[called])))
        method, name = (
            ("ash, df=4", f"{name}, sd spread {spread:g}") if df else ("ash", name)
        )
        rows.append(rate(method, f"3,000 effects, {name}", "coverage", 0.95, covered))
        rows.append(
            rate(method, f"{name}: wrong signs at s-value < 0.05", "size", 0.05, wrong)
        )
    assert all(
        r["rate"] > 0.9 if r["measure"] == "coverage" else r["rate"] < 0.055
        for r in rows
    )
    record("shrinkage/calibration/effects", rows)


def test_groups_of_unequal_size():
    rng, covered, wrong = np.random.default_rng(9), [], []
    for _ in range(60):
        sizes = np.exp(rng.uniform(0.7, 5.5, 3000)).astype(int)
        effects = (rng.random(3000) < 0.2) * rng.normal(size=3000)
        sd = rng.lognormal(0, 0.3, 3000) / np.sqrt(sizes)
        se = sd * np.sqrt(rng.chisquare(sizes - 1) / (sizes - 1))
        fit = ash(effects + sd * rng.normal(size=3000), se, df=sizes - 1)
        covered.append(coverage(fit.interval(), effects))
        wrong.append(
            np.mean((np.sign(effects) != np.sign(fit.mean))[fit.svalue < 0.05])
        )
    method, setting = "ash, df by row", "groups of 2 to 244"
    rows = [
        rate(method, f"3,000 {setting}", "coverage", 0.95, covered),
        rate(method, f"{setting}: wrong signs at s-value < 0.05", "size", 0.05, wrong),
    ]
    assert np.mean(covered) > 0.94 and np.mean(wrong) < 0.055
    record("shrinkage/calibration/groups", rows)


def test_rates_are_covered():
    rng, rows = np.random.default_rng(3), []
    priors = {
        "gamma rates": lambda: rng.gamma(3, size=1000),
        "rates over six decades": lambda: rng.lognormal(5, 2, 1000),
    }
    for (name, draw), link in product(priors.items(), ("identity", "log")):
        covered = []
        for _ in range(30 if name == "gamma rates" else 10):
            rates, exposure = draw(), rng.choice([0.5, 2, 8], 1000)
            counts = rng.poisson(rates * exposure)
            fit = ash_poisson(counts, exposure=exposure, link=link)
            covered.append(coverage(fit.interval(), rates))
        setting = f"1,000 {name}, {link} link"
        rows.append(rate("ash_poisson", setting, "coverage", 0.95, covered))
    assert min(row["rate"] for row in rows) > 0.9
    record("shrinkage/calibration/rates", rows)


def test_gaussian_bands_with_gaps_and_for_the_classic_recipe():
    rng, covered = np.random.default_rng(10), {}
    for name, strength, _ in product(SIGNALS, (1, 3), range(2)):
        truth = signal(name, 1024)
        truth *= strength / truth.std()
        y = truth + rng.normal(size=1024)
        gappy = np.where(np.repeat(rng.permutation(32) >= 8, 32), y, np.nan)
        fits = {
            ("smooth_gaussian", "a quarter missing in runs of 32"): smooth_gaussian(
                gappy
            ),
            ("smooth_gaussian, smash", "14 settings"): smooth_gaussian(
                y, method="smash"
            ),
        }
        for key, fit in fits.items():
            covered.setdefault(key, []).append(coverage(fit.band(), truth))
    rows = [rate(*key, "coverage", 0.95, shares) for key, shares in covered.items()]
    assert rows[0]["rate"] > 0.9
    record("shrinkage/calibration/gaussian_other", rows)


def test_the_blend_beats_the_classic_recipe():
    rng, rows = np.random.default_rng(4), []
    for name, strength, noise in product(SIGNALS[:6], (1, 3, 7), ("known", "unknown")):
        truth = signal(name, 1024)
        truth *= strength / truth.std()
        series, sd = (
            truth + rng.normal(size=(8, 1024)),
            1.0 if noise == "known" else None,
        )
        fits = [smooth_gaussian(y, sd=sd) for y in series]
        classic = [smooth_gaussian(y, sd=sd, method="smash").curve for y in series]
        ratio = mse([fit.curve for fit in fits], truth) / mse(classic, truth)
        covered = np.mean([coverage(fit.band(), truth) for fit in fits])
        rows.append(
            {
                "signal": name,
                "signal to noise": strength,
                "noise": noise,
                "ratio": ratio,
                "coverage": covered,
            }
        )
    groups = pd.DataFrame(rows).groupby("noise")
    assert (
        groups.ratio.agg(geometric_mean).max() < 0.85
        and groups.coverage.mean().min() > 0.9
    )
    record("shrinkage/gaussian", rows)
    record(
        "shrinkage/calibration/gaussian",
        [
            rate(
                "smooth_gaussian",
                f"18 settings, {noise} noise",
                "coverage",
                0.95,
                g.coverage,
            )
            for noise, g in groups
        ],
    )


def test_the_default_beats_the_best_of_nine_in_other_settings():
    rng, rows = np.random.default_rng(5), []
    for name, span, sigma in product(SIGNALS, RANGES, (0, 0.5, 1)):
        truth = signal(name, 1024, *RANGES[span])
        series = rng.poisson(truth * rng.lognormal(sigma=sigma, size=(8, 1024)))
        rivals = {}
        for method in NINE:
            told = {"method": method, "nugget": 0 if method == "anscombe" else sigma}
            curves = [
                smooth_counts(x, boundary="periodic", **told).median for x in series
            ]
            rivals[method] = mse(curves, truth)
        fits, best = [smooth_counts(x) for x in series], min(rivals, key=rivals.get)
        loops = [smooth_counts(x, boundary="periodic").median for x in series]
        rows.append(
            {
                "signal": name,
                "range": span,
                "nugget": sigma,
                "best rival": best,
                "ratio": mse(loops, truth) / rivals[best],
                "ratio, reflected": mse([fit.median for fit in fits], truth)
                / rivals[best],
                "estimate": np.mean([fit.nugget for fit in fits]),
                "coverage": np.mean([coverage(fit.band(), truth) for fit in fits]),
            }
        )
    table = pd.DataFrame(rows)
    assert len(table) >= 40 and geometric_mean(table["ratio, reflected"]) <= 0.7
    assert geometric_mean(table.ratio) <= 0.7
    assert table.coverage.mean() >= 0.9
    record("shrinkage/counts", table)
    record(
        "shrinkage/calibration/counts",
        [
            rate(
                "smooth_counts",
                f"14 settings, nugget {sigma:g}",
                "coverage",
                0.95,
                g.coverage,
            )
            for sigma, g in table.groupby("nugget")
        ],
    )


def test_bands_hold_with_exposures_and_gaps():
    rng, rows = np.random.default_rng(6), []
    designs = {
        "exposures over a hundredfold range": lambda: 10 ** rng.uniform(-1, 1, 1024),
        "half missing at random": lambda: rng.random(1024) < 0.5,
        "a quarter missing in runs of 32": lambda: np.repeat(
            rng.permutation(32) >= 8, 32
        ),
        "exposure drifting a hundredfold": lambda: np.geomspace(0.1, 10, 1024),
    }
    for (design, draw), (method, sigma) in product(
        designs.items(), [("vst", 0.5), ("smash", 0)]
    ):
        covered = []
        for name, span, _ in product(SIGNALS, RANGES, range(2)):
            truth, exposure = signal(name, 1024, *RANGES[span]), draw()
            counts = rng.poisson(
                exposure * truth * rng.lognormal(sigma=sigma, size=1024)
            )
            covered.append(
                coverage(
                    smooth_counts(counts, exposure=exposure, method=method).band(),
                    truth,
                )
            )
        rows.append(rate(f"smooth_counts, {method}", design, "coverage", 0.95, covered))
    assert min(row["rate"] for row in rows) >= 0.9
    record("shrinkage/calibration/exposures", rows)


def test_poisson_counts_are_rarely_given_a_nugget():
    rng, rows = np.random.default_rng(7), []
    for span, limits in RANGES.items():
        series = rng.poisson(signal("Sine", 512, *limits), size=(300, 512))
        found = [smooth_counts(x).nugget > 0 for x in series]
        rows.append(
            rate(
                "smooth_counts",
                f"a nugget is reported for Poisson rates of {span}",
                "size",
                0.05,
                found,
            )
        )
    assert max(row["rate"] for row in rows) < 0.05
    record("shrinkage/calibration/nugget", rows)


def test_a_gamma_nugget_of_the_same_variance():
    rng, rows = np.random.default_rng(8), []
    for span, sigma, law in product(RANGES, (0.25, 0.5, 1), ("log-normal", "gamma")):
        spread = np.expm1(sigma**2)
        nugget = (
            stats.gamma(1 / spread, scale=spread)
            if law == "gamma"
            else stats.lognorm(sigma, scale=np.exp(-(sigma**2) / 2))
        )
        runs = []
        for name, _ in product(SIGNALS, range(4)):
            mean = signal(name, 1024, *RANGES[span])
            fit = smooth_counts(rng.poisson(mean * nugget.rvs(1024, random_state=rng)))
            median = mean * nugget.median()
            runs.append(
                [
                    fit.nugget,
                    fit.median.sum() / median.sum(),
                    fit.mean.sum() / mean.sum(),
                    np.corrcoef(fit.mean, mean)[0, 1],
                    coverage(fit.band(), median),
                ]
            )
        names = (
            "estimate",
            "median / truth",
            "mean / truth",
            "correlation",
            "coverage",
        )
        rows.append(
            {
                "range": span,
                "nugget": sigma,
                "law": law,
                **dict(zip(names, np.mean(runs, axis=0))),
            }
        )
    table = pd.DataFrame(rows)
    moderate = table[table.nugget <= 0.5]
    assert (
        np.abs(moderate[["median / truth", "mean / truth"]] - 1).max(axis=None) < 0.06
    )
    record("shrinkage/gamma", table)
