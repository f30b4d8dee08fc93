"""The default on real scatterplots."""

import numpy as np
import pandas as pd
import pytest

from statnb import StatnbWarning
from statnb.datasets import infant_mortality
from statnb.datasets.source import r_table
from statnb.smoothing import local_polynomial
from tests.smoothing.league import PAIRS, columns
from tests.support import record


def held_out_error(x, y):
    fold, errors = np.random.default_rng(0).permutation(len(x)) % 5, []
    for k in range(5):
        fit = local_polynomial(x[fold != k], y[fold != k])
        errors.extend(y[fold == k] - fit(x[fold == k]))
    return np.mean(np.square(errors))


def test_the_rich_have_low_infant_mortality():
    un = infant_mortality()
    rich = local_polynomial(un.gdp, un.mortality)(
        np.linspace(40_000, un.gdp.max(), 200)
    )
    assert np.abs(rich - 3).max() < 5.5 and (np.diff(rich) < 0).all()


@pytest.mark.slow
def test_the_league():
    errors = pd.DataFrame(PAIRS)[["gam", "gam_k20", "loess"]]
    best = errors.min(axis=1)
    errors.insert(0, "statnb", [held_out_error(*columns(pair)) for pair in PAIRS])
    ratios = errors.div(errors.gam, axis=0)  # On one pair gam fails.
    table = pd.DataFrame(
        {
            "geometric mean": np.exp(np.log(ratios).mean()),
            "median": ratios.median(),
            "worst, over the best R smoother": errors.div(best, axis=0).max(),
        }
    )
    assert errors.statnb.notna().all()
    assert table.loc["statnb", "geometric mean"] <= 0.92
    assert table.loc["statnb"].iloc[-1] <= 2.5
    table = table.rename(index={"gam_k20": "gam, k = 20"})
    record("smoothing/league", table.reset_index(names="method"))


def test_a_surface_over_a_tied_predictor_has_no_holes():
    rows = r_table("carData", "Migration")
    x, y = rows[["popd66", "distance"]], rows.popd71
    fit, at = local_polynomial(x, y), np.linspace(x.min(), x.max(), 200)
    with pytest.warns(StatnbWarning, match="NaN"):
        local_polynomial(x, y, bandwidth=fit.bandwidth)(at)
    assert np.isfinite([fit(at), *fit.band(at)]).all()
    assert np.abs(fit.residuals).max() < y.std() / 10


def test_a_surface_does_not_tilt_without_limit():
    rows = r_table("survival", "udca2")[["id", "futime", "bili"]].dropna()
    x, y = rows[["id", "futime"]], rows.bili
    at = np.random.default_rng(0).uniform(x.min(), x.max(), (2000, 2))
    assert np.abs(local_polynomial(x, y)(at) - y.mean()).max() < 2 * np.ptp(y)
    tilted = local_polynomial(x, x @ [1, 2])  # A plane is still extended exactly.
    assert tilted([1e3, 1e4]) == pytest.approx(2.1e4)
