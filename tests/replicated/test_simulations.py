import warnings

import numpy as np
import pandas as pd
import pytest

from statnb.replicated import fit
from statnb.replicated.uncertainty import match
from tests.replicated.settings import (
    GRID,
    HAUNTS,
    ISLAND,
    SETTINGS,
    Setting,
    haunts,
    island_events,
)
from tests.support import rate, record

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::statnb.StatnbWarning"),
]


def nmf_components(events, p):
    decomposition = pytest.importorskip("sklearn.decomposition")
    counts = [np.histogram(times, 68, (0, 1))[0] for times in events]
    nmf = decomposition.NMF(
        p,
        beta_loss="kullback-leibler",
        solver="mu",
        init="nndsvda",
        max_iter=2000,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):
        return np.repeat(nmf.fit(np.array(counts, float)).components_, 10, axis=1)


def test_half_the_error_of_nmf():
    rows = []
    for name, setting in SETTINGS.items():
        errors = []
        for seed in range(100, 120):
            events = setting.events(seed)
            ours = fit(events, window=(0, 1), n_components=setting.p).model.components(
                GRID
            )
            errors.append(
                [setting.error(ours), setting.error(nmf_components(events, setting.p))]
            )
        rows.append([name, len(errors), *np.mean(errors, axis=0)])
    table = pd.DataFrame(rows, columns=["setting", "runs", "statnb", "nmf"])
    record("replicated/accuracy", table)
    assert np.exp(np.log(table.statnb / table.nmf).mean()) <= 0.5


def covered(band, truth):
    """The share of points covered, where a component exceeds a tenth of its peak."""
    matters = truth > 0.1 * truth.max(axis=1, keepdims=True)
    return ((band.low <= truth) & (truth <= band.high))[matters].mean()


def test_coverage_in_time():
    settings = SETTINGS | {
        "2 broad, 25 large replicates": Setting(25, [0.3, 0.65], 0.13, [2, 3], 40)
    }
    rows = {"bands": [], "loadings": [], "intensities": []}
    for name, setting in settings.items():
        bands, loadings, intensities = [], [], []
        for seed in range(60 if setting.p <= 4 else 15):
            events, U = setting.draw(1000 + seed)
            result, truth = (
                fit(events, window=(0, 1), n_components=setting.p),
                setting.components(),
            )
            order = match(truth, result.model.components(GRID))
            bands.append(covered(result.band(GRID), truth[order]))
            table, means = (
                result.summary().loc["mean loading"],
                np.multiply(setting.shape, setting.scale)[order],
            )
            loadings.append(np.mean((table.low <= means) & (means <= table.high)))
            intensities.append(
                covered(result.intensity_band(0, GRID[::10]), U[:1] @ truth[:, ::10])
            )
        rows["bands"].append(rate("component band", name, "coverage", 0.95, bands))
        rows["loadings"].append(rate("mean loading", name, "coverage", 0.95, loadings))
        rows["intensities"].append(
            rate("intensity band", name, "coverage", 0.95, intensities)
        )
    record("replicated/calibration/time", sum(rows.values(), []))
    for row in rows["bands"]:
        assert row["rate"] >= 0.9, row
    for row in rows["loadings"] + rows["intensities"]:
        assert row["rate"] >= 0.9, row


def test_coverage_in_space():
    shares = []
    for seed in range(20):
        result = fit(island_events(200, seed), window=ISLAND, n_components=len(HAUNTS))
        grid = result.model.basis.grid()
        truth = haunts(grid) / (haunts(grid).mean(axis=1, keepdims=True) * ISLAND.area)
        shares.append(
            covered(
                result.band(grid), truth[match(truth, result.model.components(grid))]
            )
        )
    record(
        "replicated/calibration/space",
        [
            rate(
                "component band",
                "3 on an island, 200 replicates",
                "coverage",
                0.95,
                shares,
            )
        ],
    )
    assert np.mean(shares) >= 0.9


def test_coverage_of_the_bootstrap():
    name = "2 broad, 200 replicates"
    setting, shares = SETTINGS[name], []
    for seed in range(30):
        result = fit(setting.events(seed), window=(0, 1), n_components=2)
        shares.append(covered(result.bootstrap(100).band(GRID), setting.components()))
    row = rate("bootstrap band", name, "coverage", 0.95, shares)
    record("replicated/calibration/bootstrap", [row])
    assert row["rate"] >= 0.9


def test_cross_validation_finds_the_number():
    rows = []
    for name, setting in list(SETTINGS.items())[:4]:
        found = np.array(
            [fit(setting.events(seed), window=(0, 1)).n_components for seed in range(8)]
        )
        rows.append(
            [name, *(np.sum(np.sign(found - setting.p) == sign) for sign in (-1, 0, 1))]
        )
    table = pd.DataFrame(rows, columns=["setting", "too few", "right", "too many"])
    record("replicated/selection", table)
    assert table.right.sum() >= 0.85 * 32
