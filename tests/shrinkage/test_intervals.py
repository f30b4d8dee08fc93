"""Intervals that allow for the estimated prior, and contrasts as input."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from statnb import StatnbWarning
from statnb.datasets import yeast_counts
from statnb.datasets.source import r_table
from statnb.regression import differential_expression, negative_binomial
from statnb.shrinkage import ash, ash_poisson
from tests.shrinkage.signals import coverage
from tests.support import rate, record

few_rows = pytest.mark.filterwarnings("ignore:With only")


@few_rows
def test_the_eight_schools():
    fit = ash([28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18])
    low, high = fit.interval()
    assert_allclose([low[0], high[0]], [-4.9, 40.3], atol=0.06)
    assert (high - low > 10).all() and (high - low < 2 * 1.96 * fit.se).all()
    assert not fit.mean.any()


@few_rows
def test_batting_averages():
    players = r_table("pscl", "EfronMorris")
    assert (
        coverage(ash_poisson(players.r, exposure=45).interval(), players.p) >= 16 / 18
    )


@pytest.mark.parametrize("mixture", ["normal", "halfuniform"])
def test_weights_are_repeated_rows(mixture):
    rng = np.random.default_rng(0)
    x, times = 2 * rng.normal(size=1500), rng.integers(1, 4, 1500)
    weighted = ash(x, 1, weights=times, mixture=mixture).interval()
    repeated = ash(np.repeat(x, times), 1, mixture=mixture).interval()
    assert_allclose(np.repeat(weighted, times, axis=1), repeated, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_a_contrast_of_pure_noise_has_few_discoveries(seed):
    rng = np.random.default_rng(seed)
    mu = rng.lognormal(6, 1.5, 8000) + 10
    r = 1 / (0.03 + 1 / mu)
    counts, group = (
        rng.negative_binomial(r, r / (r + mu), (6, 8000)),
        np.repeat([0, 1], 3),
    )
    for fit in negative_binomial(group, counts), differential_expression(counts, group):
        assert np.sum(ash(fit.contrast(0)).lfsr < 0.05) <= 5


def test_a_contrast_keeps_its_labels_and_is_moderated_once():
    counts = yeast_counts().iloc[:, :600]
    contrast = differential_expression(counts, np.repeat([0, 1], 6)).contrast(0)
    fit = ash(contrast)
    assert fit.summary().index.equals(counts.columns)
    parts = {name: getattr(contrast, name) for name in ("estimate", "se", "df")}
    for given, moderate in (contrast, False), (SimpleNamespace(**parts), True):
        expected = ash(
            contrast.estimate, contrast.se, df=contrast.df, moderate=moderate
        )
        assert_allclose(ash(given).mean, expected.mean)


def test_an_infinite_estimate_is_missing():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(20, (6, 50)))
    counts.loc[:2, 0] = 0
    with pytest.warns(StatnbWarning, match="infinite"):
        fit = ash(negative_binomial(np.repeat([0, 1], 3), counts).contrast(0))
    assert np.isnan(fit.x[0]) and fit.mean[0] == 0


def test_estimates_need_their_errors():
    with pytest.raises(TypeError, match="se"):
        ash([1.0, 2.0])


EFFECTS = {
    "weak": lambda rng, n: rng.normal(0, 0.3, n),
    "sparse": lambda rng, n: (rng.random(n) < 0.1) * rng.normal(0, 3, n),
    "heavy-tailed": lambda rng, n: rng.standard_t(2, n),
}


@pytest.mark.slow
@few_rows
def test_intervals_cover_at_every_size():
    rng, rows = np.random.default_rng(0), []
    sizes = {8: 400, 50: 150, 1000: 40, 100_000: 2}
    for (kind, draw), (n, runs) in product(EFFECTS.items(), sizes.items()):
        covered, widths = [], []
        for _ in range(runs):
            effects, se = draw(rng, n), rng.uniform(0.5, 1.5, n)
            ends = ash(effects + se * rng.normal(size=n), se).interval()
            covered.append(coverage(ends, effects))
            widths.append(np.mean((ends.high - ends.low) / (2 * 1.96 * se)))
        assert np.mean(covered) >= 0.9, (kind, n)
        assert np.mean(widths) < (0.95 if kind == "heavy-tailed" else 0.7), (kind, n)
        rows.append(rate("ash", f"{n:,} {kind} effects", "coverage", 0.95, covered))
    record("shrinkage/calibration/sizes", rows)


@pytest.mark.slow
@few_rows
def test_intervals_for_rates_cover_at_every_size():
    rng, rows = np.random.default_rng(1), []
    laws = {
        "similar": lambda n: rng.gamma(25, 1 / 25, n),
        "mostly equal": lambda n: np.where(
            rng.random(n) < 0.1, rng.lognormal(0, 1, n), 1
        ),
        "heavy-tailed": lambda n: rng.lognormal(0, 1, n),
    }
    for (kind, draw), (n, runs) in product(
        laws.items(), {8: 150, 50: 60, 1000: 10}.items()
    ):
        covered = []
        for _ in range(runs):
            rates, exposure = draw(n), np.ceil(rng.lognormal(2, 1, n))
            fit = ash_poisson(rng.poisson(rates * exposure), exposure=exposure)
            covered.append(coverage(fit.interval(), rates))
        rows.append(
            rate("ash_poisson", f"{n:,} {kind} rates", "coverage", 0.95, covered)
        )
    assert min(row["rate"] for row in rows) >= 0.87, [
        round(row["rate"], 3) for row in rows
    ]
    record("shrinkage/calibration/rate_sizes", rows)
