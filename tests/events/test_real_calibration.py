"""Coverage and size for catalogues and streams, by simulation."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from statnb import events as ev
from tests.events.oracles import LAW, MODELS, SPACE_TIME
from tests.support import rate, record

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::statnb.StatnbWarning"),
]
DAILY = ev.Hawkes([0.5, 2, 12, 6], [0.2, 0.2], [0.01, 0.5], period=1)


def covered(result, truth):
    table = result.summary()[: len(truth._theta)]
    return ((table["low"] <= truth._theta) & (truth._theta <= table["high"])).to_numpy()


def covers_the_ratio(result, ratio):
    row = result.summary().iloc[-1]
    return row["low"] <= ratio <= row["high"]


def test_space_time_coverage(known_miss):
    rng, box, rows = np.random.default_rng(0), shapely.box(0, 40, 8, 46), []
    faults = rng.uniform([1, 41], [7, 45], (6, 2))[rng.integers(6, size=600)]
    faults += rng.normal(0, [0.3, 0.1], faults.shape)
    seed = ev.Events(
        np.arange(600), 600, LAW.sample(600, rng=rng), 3, locations=faults, region=box
    )
    uneven = ev.fit(ev.SpaceTimeETAS, seed, fixed=SPACE_TIME.params | {"K": 1e-9}).model
    for setting, truth, background in [
        ("uniform background", replace(SPACE_TIME, region=box), "uniform"),
        (
            "six faults, smoothed background",
            replace(uneven, K=SPACE_TIME.K),
            "smoothed",
        ),
    ]:
        draws = (truth.simulate((0, 2000), magnitudes=LAW, rng=rng) for _ in range(150))
        hits = np.array(
            [
                covered(ev.fit(ev.SpaceTimeETAS, d, background=background), truth)
                for d in draws
            ]
        )
        each = dict(zip(truth.params, hits.mean(axis=0)))
        taper = each.pop("tau")
        assert hits.mean() >= 0.9 and min(each.values()) >= 0.9
        assert taper >= (0.9 if background == "uniform" else 0.78)
        setting = f"SpaceTimeETAS, {setting}, T = 2,000"
        rows.append(
            rate(
                "Intervals for parameters", setting, "coverage", 0.95, hits.mean(axis=1)
            )
        )
    rows.append(rate("Interval for tau", setting, "coverage", 0.95, hits[:, 5]))
    record("events/calibration/9_space_time", rows)
    known_miss("a smoothed background absorbs late aftershocks", taper >= 0.9)


def test_magnitudes(known_miss):
    rng, truth, hits, positive = np.random.default_rng(1), MODELS["etas"], [], []
    for _ in range(200):
        full = truth.simulate((0, 4000), magnitudes=LAW, rng=rng)
        data = ev.Events(
            full.times, 4000, full.magnitudes, np.where(full.times < 2000, 3.5, 3.0)
        )
        hits.append(covered(ev.fit(ev.ETAS, data), truth).mean())
    for _ in range(1000):
        data = ev.Events(np.arange(500), 500, LAW.sample(500, rng=rng).round(1), 3.1)
        low, high = ev.b_value(data, method="positive").confidence_interval()
        positive.append(low <= 1 <= high)
    rows = [
        rate(
            "Intervals for parameters",
            "ETAS, m0 falls by 0.5 halfway, T = 4,000",
            "coverage",
            0.95,
            hits,
        ),
        rate(
            "Interval for b-positive",
            "500 rounded magnitudes",
            "coverage",
            0.95,
            positive,
        ),
    ]
    assert rows[0]["rate"] > 0.77 and abs(rows[1]["rate"] - 0.95) < 3 * rows[1]["error"]
    record("events/calibration/9_magnitudes", rows)
    known_miss("weights do not restore wholly unseen families", rows[0]["rate"] > 0.92)


def test_streams():
    rng, rows = np.random.default_rng(2), []
    batches = ev.Hawkes(5.0, [0.5], [3.0], resolution=1, dispersion=6)
    for setting, truth, end, settings in [
        ("daily cycle, 300 days", DAILY, 300, {"period": 1}),
        ("counts with dispersion 6, 500 days", batches, 500, {}),
    ]:
        fits = (
            ev.fit(ev.Hawkes, truth.simulate(end, rng=rng), **settings)
            for _ in range(300)
        )
        hits = [covers_the_ratio(result, truth.eta.sum()) for result in fits]
        rows.append(
            rate(
                "Interval for the branching ratio",
                f"Hawkes, {setting}",
                "coverage",
                0.95,
                hits,
            )
        )
    stationary = ev.ExpHawkes(3, 0.4, 10)
    for setting, truth, model, settings in [
        ("Hawkes with a daily cycle", DAILY, ev.Hawkes, {"period": 1}),
        ("ExpHawkes, with the cycle terms", stationary, ev.ExpHawkes, {}),
    ]:
        draws = (
            truth.simulate(("2020-01-01", "2020-03-01"), rng=rng) for _ in range(200)
        )
        tests = (
            ev.goodness_of_fit(ev.fit(model, d, **settings), n_resamples=19, rng=rng)
            for d in draws
        )
        rows.append(
            rate(
                "Moment test",
                f"{setting}, 60 days",
                "size",
                0.05,
                [t.pvalue <= 0.05 for t in tests],
            )
        )
    assert all(
        abs(row["rate"] - row["nominal"]) < 0.01 + 3 * row["error"] for row in rows
    )
    record("events/calibration/9_streams", rows)
