"""Labels and masks are honoured, never silently dropped."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapely

from statnb.replicated import BSplines, ComponentModel, fit, fit_binned

MODEL = ComponentModel(BSplines([0, 1]), [[0.25] * 4], 2.0, 10.0)
EVENTS = MODEL.sample(30, rng=0)
QUICK = {"n_components": 1, "smoothing": 1.0}
EXPOSURE = pd.Series(np.linspace(1, 2, 30))


def test_exposure_follows_its_labels_or_is_refused():
    right = MODEL.scores(EVENTS, exposure=EXPOSURE.to_numpy())
    for events in pd.Series(EVENTS), dict(enumerate(EVENTS)):
        for exposure in EXPOSURE[::-1], EXPOSURE[::-1].to_dict():
            assert (MODEL.scores(events, exposure=exposure) == right).all()
        with pytest.raises(ValueError, match="row labels"):
            MODEL.scores(events, exposure=EXPOSURE.set_axis(range(1, 31)))


def test_binned_counts_are_not_paired_with_exposure_by_position():
    edges = np.linspace(0, 1, 11)
    counts = pd.DataFrame([np.histogram(e, edges)[0] for e in EVENTS])
    a, b = (
        fit_binned(counts, edges, exposure=e, **QUICK).scores
        for e in (EXPOSURE, EXPOSURE[::-1])
    )
    assert (a == b).all()


def test_companions_of_a_list_must_agree():
    with pytest.raises(ValueError, match="row labels"):
        fit(EVENTS, window=(0, 1), exposure=EXPOSURE, blocks=EXPOSURE[::-1] > 1.5)


def test_masked_events_are_missing_and_the_fit_says_which_it_kept():
    events = [np.ma.masked_less(e, 0.1) for e in EVENTS]
    with pytest.raises(ValueError, match="missing"):
        MODEL.scores(events)
    flat = np.ma.concatenate(events)[::-1]
    by = np.repeat(np.arange(30), list(map(len, events)))[::-1]
    result = fit(flat, by=by, window=(0, 0.9), outside="drop", **QUICK)
    assert (result.kept == ((flat.data >= 0.1) & (flat.data <= 0.9))).all()


def test_masked_labels_are_refused():
    labels = np.ma.masked_equal(np.arange(30) % 3, 2)
    with pytest.raises(ValueError, match="missing label"):
        MODEL.scores(np.linspace(0, 1, 30), by=labels)
    with pytest.raises(ValueError, match="no missing"):
        fit(EVENTS, window=(0, 1), blocks=labels)


def test_polars_keeps_its_zone_and_its_levels():
    times = pd.date_range("2020-01-01", periods=4, freq="h", tz="Asia/Tokyo")
    model = ComponentModel(BSplines(times[[0, -1]]), [[0.1, 0.2, 0.3, 0.4]], 2.0, 1.0)
    days = pl.Series(["b", "a", "a", "a"], dtype=pl.Enum(["c", "b", "a"]))
    table = pl.DataFrame({"time": pl.Series(times), "day": days})
    right = model.logpdf([times[:0], times[:1], times[1:]])
    np.testing.assert_allclose(model.logpdf(table, by="day"), right)
    np.testing.assert_allclose(model.logpdf([table["time"][1:]]), right[2:])


def test_points_in_space_are_matched_by_label():
    rng = np.random.default_rng(0)
    days = [
        pd.DataFrame(rng.beta([2, 5], 2, (len(e), 2)), columns=["x", "y"])
        for e in EVENTS
    ]
    swapped = [day[["y", "x"]] for day in days]
    model = fit(days, window=shapely.box(0, 0, 1, 1), **QUICK).model
    right = model.logpdf([day.to_numpy() for day in days])
    assert (model.logpdf(days[:1] + swapped[1:]) == right).all()
    assert (model.logpdf(swapped) == right).all()
    for at in {"y": 0.8, "x": 0.3}, pd.Series({"y": 0.8, "x": 0.3}):
        assert model.components(at) == model.components([0.3, 0.8])
    with pytest.raises(ValueError, match="lacks the labels"):
        model.components(days[0].rename(columns={"x": "east"}))
