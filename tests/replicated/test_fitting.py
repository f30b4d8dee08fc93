import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapely
from numpy.testing import assert_allclose

from statnb import StatnbWarning
from statnb.datasets import departures
from statnb.replicated import BSplines, ComponentModel, GaussianKernels, fit, fit_binned
from tests.replicated.island import ISLAND, island_events
from tests.replicated.settings import GRID, Setting, haunts, matched_error

SETTING = Setting(120, [0.3, 0.7], 0.11, [1, 2], 8)
EVENTS = [np.round(times, 3) for times in SETTING.events(0)] + [np.empty(0)]
TWO = {"window": (0, 1), "n_components": 2}


@pytest.fixture(scope="module")
def result():
    return fit(EVENTS, **TWO)


def test_identities(result):
    model, m = result.model, np.array([len(times) for times in EVENTS])
    r = model.scale / (1 + model.scale)
    assert_allclose(result.scores, model.scores(EVENTS))
    assert_allclose(result.scores.sum(axis=1), r[0] * (model.shape.sum() + m))
    assert_allclose(model.shape @ model.scale, m.mean(), rtol=2e-3)
    assert_allclose(result.scores[-1], model.shape * r)
    assert_allclose(result.logpdf[-1], -model.shape @ np.log1p(model.scale))
    assert (result.intensity(GRID) >= 0).all()
    assert (
        np.isnan(result.intensity([-0.1, 1.1])).all()
        and np.isnan(result.band([2]).low).all()
    )


@pytest.mark.parametrize("origin, unit", [(0, 1e-6), (1.7e9, 86400), (-250, 500)])
def test_units_and_origin(result, origin, unit):
    moved = fit(
        [origin + unit * t for t in EVENTS],
        window=(origin, origin + unit),
        n_components=2,
    )
    assert_allclose(moved.scores, result.scores, rtol=1e-5)
    assert_allclose(
        moved.band(origin + unit * GRID).high * unit, result.band(GRID).high, rtol=1e-4
    )


@pytest.mark.parametrize(
    "origin",
    [
        pd.Timestamp("2024-03-01"),
        pd.Timestamp("2024-03-01", tz="Asia/Tokyo"),
        pd.Timedelta("4h"),
    ],
    ids=str,
)
def test_dates_and_durations(result, origin):
    events = [origin + pd.to_timedelta(np.round(t * 86_400_000), "ms") for t in EVENTS]
    dated = fit(events, window=(origin, origin + pd.Timedelta("1D")), n_components=2)
    assert_allclose(dated.scores, result.scores, rtol=1e-5)
    assert_allclose(
        dated.model.components([origin + pd.Timedelta("12h")]),
        result.model.components(0.5),
        rtol=1e-5,
    )
    assert np.isfinite(dated.model.logpdf(dated.model.sample(3, rng=0))).all()
    dated.plot().figure.canvas.draw()
    dated.plot_replicate(0).figure.canvas.draw()


def test_order_of_replicates(result):
    assert_allclose(
        fit([t[::-1] for t in EVENTS[::-1]], **TWO).scores[::-1], result.scores
    )


def test_long_tables_and_mappings(result):
    names = [f"trial {i:03}" for i in range(len(EVENTS))]
    by = pd.Categorical(np.repeat(names, [len(t) for t in EVENTS]), names)
    table = pd.DataFrame({"t": np.concatenate(EVENTS), "trial": by}).sample(
        frac=1, random_state=0
    )
    for other in (
        fit(table, by="trial", **TWO),
        fit(table.t, by=table.trial, **TWO),
        fit(dict(zip(names, EVENTS)), **TWO),
    ):
        assert list(other.replicates().index) == names
        assert_allclose(other.scores, result.scores)
    polar = pl.DataFrame({"t": table.t.to_numpy(), "trial": list(table.trial)})
    assert_allclose(
        fit(polar, by="trial", **TWO).scores,
        fit([t for t in EVENTS if len(t)], **TWO).scores,
    )


def test_exposure_is_matched_by_label_and_has_any_unit():
    exposure = pd.Series(np.random.default_rng(0).uniform(0.5, 2, len(EVENTS))).rename(
        str
    )
    events = dict(zip(exposure.index, EVENTS))
    plain, scaled = (
        fit(events, exposure=e, **TWO)
        for e in (exposure.to_numpy(), 1e6 * exposure[::-1])
    )
    assert_allclose(scaled.scores * 1e6, plain.scores, rtol=1e-5)


@pytest.mark.parametrize("method", ["newton", "em"])
def test_exposures_and_partial_windows_are_recovered(method):
    setting, rng = (
        Setting(900, [0.3, 0.7], 0.11, [1, 2], [10, 4]),
        np.random.default_rng(0),
    )
    exposure, observed = rng.lognormal(0, 0.7, 900), [(0, 1), (0, 0.5), (0.25, 1)] * 300
    found = fit(
        setting.draw(0, exposure)[0],
        exposure=exposure,
        observed=observed,
        outside="drop",
        scale="separate",
        method=method,
        **TWO,
    )
    assert found.converged and setting.error(found.model.components(GRID)) < 0.07
    assert_allclose(found.model.shape * found.model.scale, [10, 8], rtol=0.1)
    assert_allclose(found.model.scale, [10, 4], rtol=0.25)


def test_periodic_component_across_midnight():
    found = fit([(t + 0.7) % 1 for t in EVENTS], periodic=True, **TWO)
    assert SETTING.error(found.model.components(GRID + 0.7)) < 0.13
    assert_allclose(*found.model.components([0, 1 - 1e-9]).T, atol=1e-6)


def test_one_odd_replicate_does_not_claim_a_component():
    setting = Setting(150, [0.4, 0.6], 0.1, [1.5, 0.7], 12)
    found = fit([*setting.events(10), np.linspace(0.97, 0.98, 60)], **TWO)
    assert setting.error(found.model.components(GRID)) < 0.25


def test_sharp_components_get_more_knots():
    setting = Setting(300, [0.48, 0.55], 0.015, [1, 1], 15)
    assert setting.error(fit(setting.events(0), **TWO).model.components(GRID)) < 0.12


def test_cross_validation_gives_one_answer_for_any_workers():
    events = Setting(200, [0.3, 0.7], 0.11, [8, 0.7], [1.5, 20]).events(0)
    one, two = (
        fit(events, window=(0, 1), scale="cv", blocks=np.arange(200) // 7, n_jobs=j)
        for j in (1, 2)
    )
    assert one.n_components == 2 and one.model.scale[1] > 3 * one.model.scale[0]
    pd.testing.assert_frame_equal(one.cv, two.cv)


def test_smoothing_by_grid_and_by_component(result):
    by_grid = fit(EVENTS, smoothing="cv", **TWO)
    assert SETTING.error(by_grid.model.components(GRID)) < 0.13
    again = fit(EVENTS, smoothing=result.smoothing, **TWO)
    assert_allclose(again.smoothing, result.smoothing)
    assert abs(again.loglik - result.loglik) < 0.2


def test_space_in_metres_far_from_the_origin():
    events, shift = island_events(100, 0), np.array([4e5, 4.6e6])
    near = fit(events, window=ISLAND, n_components=3)
    far = fit(
        [1000 * e + shift for e in events],
        window=shapely.transform(ISLAND, lambda xy: 1000 * xy + shift),
        n_components=3,
    )
    assert_allclose(far.scores, near.scores, rtol=1e-4)
    grid = near.model.basis.grid()
    assert matched_error(near.model.components(grid), haunts(grid)) < 0.35
    assert np.isnan(near.model.components([[3.5, 3.5]])).all()


@pytest.mark.parametrize(
    "window",
    [
        shapely.box(0, 0, 300, 1),
        shapely.box(0, 0, 1, 1) | shapely.box(9, 9, 10, 10),
        shapely.LineString([(0, 0), (50, 50)]).buffer(0.5),
    ],
    ids=["strip", "two parts", "diagonal"],
)
def test_awkward_polygons(window):
    basis = GaussianKernels(window)
    flat = ComponentModel(basis, np.full(basis.size, 1 / basis.size), 3, 20)
    found = fit(flat.sample(60, rng=0), window=window, n_components=1)
    assert (
        matched_error(
            found.model.components(basis.grid()), flat.components(basis.grid())
        )
        < 0.15
    )


def test_no_extra_poisson_variation():
    with pytest.warns(StatnbWarning, match="no extra-Poisson"):
        found = fit(np.random.default_rng(0).random((50, 10)), window=(0, 1))
    assert found.n_components == 1 and np.isfinite(found.summary()).all(axis=None)
    assert_allclose(found.scores, 10, rtol=0.01)


def test_too_many_components_are_flagged():
    counts = np.outer(np.arange(1, 40), [1, 2, 4, 6, 4, 2, 1, 1])
    with pytest.warns(StatnbWarning, match="died out, or two coincide"):
        assert np.isfinite(
            fit_binned(counts, np.arange(9), n_components=3).scores
        ).all()


def test_a_missing_window_is_the_range():
    with pytest.warns(StatnbWarning, match="range of the events"):
        found = fit(EVENTS, n_components=2)
    assert found.model.basis.breaks[-1] == np.concatenate(EVENTS).max()


@pytest.mark.filterwarnings("ignore::statnb.StatnbWarning")
@pytest.mark.parametrize("p", ["cv", 1, 2])
@pytest.mark.parametrize(
    "events",
    [
        [[0.5], []],
        [[0.0], [1.0]],
        [[0.5] * 9, [0.5] * 2, [0.5]],
        [[]] * 30 + [[0.2, 0.3]],
    ],
)
def test_tiny_and_constant_data(events, p):
    found = fit(events, window=(0, 1), n_components=p)
    assert np.isfinite(found.scores).all() and np.isfinite(found.band(GRID)).all()
    assert np.isfinite(found.summary()).all(axis=None)


def test_surprise_ranks_the_pattern_and_not_the_size():
    large = np.concatenate(EVENTS[:8])
    table = fit([*EVENTS, large, np.linspace(0, 0.03, 6)], **TWO).replicates()
    assert table.surprise[table.events > 5].idxmax() == len(EVENTS) + 1
    assert abs(table.surprise.iloc[-2] - table.surprise.median()) < 0.3


def test_one_component_has_the_interval_of_a_mean():
    """Most of this window is empty, which says nothing about the mean count."""
    events = Setting(200, [0.4], 0.05, [3], 20).events(0)
    counts = np.array([len(times) for times in events])
    row = fit(events, window=(0, 1), n_components=1).summary().iloc[0]
    assert_allclose(row.high - row.low, 2 * 1.97 * counts.std() / 200**0.5, rtol=0.1)


def test_intervals_on_the_flights():
    """The first mean loading is as uncertain as refits to resampled days say."""
    flights, basis = departures(), BSplines(np.linspace(4, 28, 18))
    days = fit(
        flights.hour, by=flights.day, basis=basis, n_components=3, scale="separate"
    )
    row = days.summary().iloc[0]
    refits = [m.shape[0] * m.scale[0] for m in days.bootstrap(12).models]
    assert 1 / 3 < (row.high - row.low) / (2 * 1.96 * np.std(refits)) < 1.5


def test_five_components_fit_busy_replicates_better_than_three():
    flights = departures().query("day < '2013-03-01'")
    counts = pd.crosstab(flights.day, flights.hour.astype(int))
    counts = counts.reindex(columns=range(4, 28), fill_value=0)
    three, five = (fit_binned(counts, np.arange(25), n_components=p) for p in (3, 5))
    assert five.converged and five.loglik > three.loglik + 20


@pytest.mark.slow
def test_the_default_call_on_the_flights():
    flights = departures()
    days = fit(flights.hour, by=flights.day, window=(4, 28))
    assert days.converged and days.n_components == 3 and len(days.cv) == 4


def test_wider_bands(result):
    bands = result.band(GRID), result.band(GRID, simultaneous=True)
    assert (bands[1].high > bands[0].high).all()
    resampled = result.bootstrap(5).band(GRID)
    assert (resampled.low <= bands[0].low).all() and (
        resampled.high >= bands[0].high
    ).all()


def test_labels_stay_text():
    names = [f"<i>${i}_{{ 5% $" for i in range(len(EVENTS))]
    by = pd.Series(np.repeat(names, [len(t) for t in EVENTS]), name="$_{ by $")
    found = fit(pd.Series(np.concatenate(EVENTS), name="$_{ t $"), by=by, **TWO)
    assert found.replicates().index.name == by.name
    for ax in found.plot(), found.plot_scores(), found.plot_replicate(names[0]):
        ax.figure.canvas.draw()
    assert ax.get_xlabel() == r"\$_{ t \$"


BOW_TIE = shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)])
POINTS = [[[0.5, 0.2]], [[0.2, 0.4]]]


@pytest.mark.parametrize(
    "events, options, message",
    [
        ([[], []], {}, "no events"),
        ([[0.5]], {}, "2 or more replicates"),
        ([[0.5], [0.2]], {"n_components": 3}, "only 2 replicates"),
        (EVENTS, {"n_components": 21}, "only 20 basis functions"),
        (EVENTS, {"n_components": 0}, "n_components"),
        (EVENTS, {"n_components": 5, "method": "em"}, "at most 4"),
        (
            [[0.5], [1.5, 2]],
            {},
            "2 of the events are outside the window, first in replicate 1",
        ),
        (
            [[0.5], [np.nan, np.inf]],
            {},
            "2 of the events are missing or infinite, first in replicate 1",
        ),
        ([[0.5], [0.7]], {"observed": [(0, 1), (0, 0.5)]}, "observed part"),
        ([[0.5], [0.7]], {"exposure": [1, 0]}, r"exposure\[1\]"),
        ([[0.5], [0.7]], {"exposure": [1]}, "exposure has 1"),
        (EVENTS, {"window": (1, 0)}, "start before end"),
        (EVENTS, {"smoothing": -1}, "smoothing"),
        (EVENTS, {"cells": [0, 0.5]}, "start and end with the window"),
        (EVENTS, {"basis": BSplines([0, 1])}, "replaces window"),
        (POINTS, {"window": None}, "shapely polygon"),
        (POINTS, {"window": BOW_TIE}, "Self-intersection"),
        (POINTS, {"window": shapely.Polygon()}, "no area"),
        ([[0.5, 0.2], [0.1, 0.3]], {"window": shapely.box(0, 0, 1, 1)}, "two columns"),
    ],
)
def test_bad_input(events, options, message):
    with pytest.raises(ValueError, match=message):
        fit(events, **{"window": (0, 1)} | options)


def test_dropping_is_opt_in(result):
    spoiled = [np.r_[EVENTS[0], np.nan, 7], *EVENTS[1:]]
    assert_allclose(fit(spoiled, outside="drop", **TWO).scores, result.scores)
    with pytest.raises(TypeError, match="by="):
        fit(np.concatenate(EVENTS), **TWO)


def test_a_new_event_where_none_was_seen_is_possible():
    early = fit([times[times < 0.5] for times in EVENTS], **TWO)
    stray = [[0.3, 0.95]]
    assert np.isfinite(early.model.logpdf(stray)).all()
    assert np.isfinite(early.model.scores(stray)).all()
    # The whole empty half still holds less than one event.
    density = early.model.components(GRID[GRID > 0.6])
    assert density.mean() / 2 < 1 / sum(map(len, EVENTS))
