"""Data as people hold it, and errors that name their cause."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statnb import StatnbWarning
from statnb import events as ev
from tests.events.oracles import LAW, MODELS

TIMES = np.array(MODELS["hawkes"].simulate((0, 400), rng=0).times).round(6)
EXPECTED = ev.fit(ev.ExpHawkes, ev.Events(TIMES, (0, 400)))
QUAKES = MODELS["etas"].simulate((0, 900), magnitudes=LAW, rng=3)


def hawkes(times):
    return ev.fit(ev.ExpHawkes, ev.Events(times, (0, 400)))


START = pd.Timestamp("2021-03-01")
DATES = START + pd.to_timedelta(TIMES, unit="D")
DAYS = (START, START + pd.Timedelta(days=400))
ZONED = DATES.tz_localize("UTC").tz_convert("Asia/Tokyo")
NANOSECONDS = DATES.as_unit("ns").asi8
FORMS = {
    "shuffled": (np.random.default_rng(0).permutation(TIMES), (0, 400), 1),
    "epoch seconds": (1.6e9 + 86400 * TIMES, (1.6e9, 1.6e9 + 86400 * 400), 86400),
    "nanoseconds": (NANOSECONDS, tuple(t.value for t in DAYS), 86400e9),
    "index": (DATES, DAYS, 1),
    "numpy dates": (
        DATES.to_numpy(),
        np.array(["2021-03-01", "2022-04-05"], "M8[D]"),
        1,
    ),
    "python dates": (
        list(DATES.round("us").to_pydatetime()),
        ("2021-03-01", "2022-04-05"),
        1,
    ),
    "polars": (pl.Series(DATES.to_numpy()), DAYS, 1),
    "zoned": (pd.Series(ZONED), ("2021-03-01 09:00", DAYS[1].tz_localize("UTC")), 1),
    "durations": (DATES - START, (pd.Timedelta(0), pd.Timedelta(days=400)), 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_time_gives_one_fit(form):
    times, window, scale = FORMS[form]
    data = ev.Events(times, window)
    result = ev.fit(ev.ExpHawkes, data)
    found = np.array(list(result.params.values())) * [scale, 1, scale]
    assert_allclose(found, list(EXPECTED.params.values()), rtol=1e-6)
    lam = result.intensity(data.times[:9]) * scale
    assert_allclose(lam, EXPECTED.intensity(TIMES[:9]), rtol=1e-5)
    result.plot().figure.canvas.draw()
    result.plot_compensated().figure.canvas.draw()
    result.forecast(10 * scale, n_draws=20, rng=0).plot().figure.canvas.draw()


def test_dates_come_back_and_set_the_unit():
    data = ev.Events(DATES, DAYS, unit="h")
    assert data.window == DAYS and data.duration == 9600
    assert abs(data.times - DATES).max() <= pd.Timedelta("1us")
    result = ev.fit(ev.ExpHawkes, data)
    assert_allclose(24 * result.params["beta"], EXPECTED.params["beta"])
    assert result.forecast("2D", n_draws=5).horizon == 48
    assert DAYS[0] < result.model.simulate(DAYS, unit="h", rng=0).times[0] < DAYS[1]


@pytest.mark.parametrize("window", [(1.7e9, 1.7e9 + 200), ("2020-01-01", "2020-07-01")])
def test_an_event_does_not_excite_itself_after_rounding(window):
    model = MODELS["hawkes"]
    data = model.simulate(window, rng=0)
    from_zero = model.simulate(data.duration, rng=0)
    assert_allclose(
        model.intensity(data, data.times), model.intensity(from_zero, from_zero.times)
    )


def test_nanoseconds_do_not_shift_the_window():
    assert ev.Events(DATES + pd.Timedelta(7, "ns"), DAYS).window == DAYS


def test_marks_follow_their_times_and_small_events_are_counted():
    sizes = np.array([2.3, 4.0, 2.2, 3.0], np.float32)
    data = ev.Events([5, -1, 2, 3], (0, 5), sizes, m0=2.3, components=list("abcd"))
    assert_array_equal(data.times, [3, 5])
    assert_allclose(data.magnitudes, [3.0, 2.3])
    assert data.components.tolist() == ["d", "a"]
    assert (len(data), data.n_below_m0, data.history.tolist()) == (2, 1, [-1])


def test_no_window_warns_and_uses_the_events():
    with pytest.warns(StatnbWarning, match="No window"):
        assert ev.Events([7.0, 3.0, 4.0]).window == (3, 7)


def test_labels_of_components_are_kept_and_matched():
    data = MODELS["multi"].simulate((0, 500), rng=0)
    names = np.array(["sell $", "buy $"])[data.components]
    result = ev.fit(ev.MultiHawkes, ev.Events(data.times, (0, 500), components=names))
    assert_allclose(
        result.params["mu"][::-1], ev.fit(ev.MultiHawkes, data).params["mu"]
    )
    assert "eta[buy $, sell $]" in result.summary().index
    only_one = ev.Events([1.0], (0, 2), components=["sell $"])
    assert_allclose(
        result.model.loglik(only_one),
        MODELS["multi"]
        ._at(ev.fit(ev.MultiHawkes, data).model._theta)
        .loglik(ev.Events([1.0], (0, 2), components=[0])),
    )
    forecast = result.forecast(5, n_draws=30, rng=0)
    assert_array_equal(forecast.component_counts.sum(axis=1), forecast.counts)
    for ax in (result.plot(), result.plot_compensated(), result.plot_residuals()):
        ax.figure.canvas.draw()


FEW = ev.Events([1, 2, 4, 7], (0, 9))
UNUSED = pd.Categorical(list("aaaa"), categories=list("ab"))
REFUSALS = {
    r"times\[1\] is 12": lambda: ev.Events([1, 12], (0, 10)),
    "window must end after": lambda: ev.Events([1], (5, 5)),
    "window must be finite": lambda: ev.Events([1], (0, np.inf)),
    "window must hold datetimes": lambda: ev.Events(DATES, (0, 400)),
    "no missing times": lambda: ev.Events(DATES.insert(0, pd.NaT), DAYS),
    "components has 1": lambda: ev.Events([1, 2], (0, 5), components=["a"]),
    "no missing labels": lambda: ev.Events([1, 2], (0, 5), components=["a", None]),
    "m0 is a threshold": lambda: ev.Events([1], (0, 5), m0=3),
    "resolution must be above 0": lambda: ev.Events([1], (0, 5), resolution=-1),
    "unit applies to datetimes": lambda: ev.Events([1], (0, 5), unit="h"),
    "mu must be above 0": lambda: ev.ExpHawkes(-1, 0.5, 1),
    "eta must be at least 0": lambda: ev.ExpHawkes(1, -0.5, 1),
    "beta must be above 0": lambda: ev.fit(ev.ExpHawkes, FEW, fixed={"beta": 0}),
    "must have the shapes": lambda: ev.MultiHawkes([1, 1], [0.1, 0.1], 1),
    "needs 3 or more": lambda: ev.fit(ev.ExpHawkes, ev.Events([1, 2], (0, 5))),
    "times are all equal": lambda: ev.fit(ev.ExpHawkes, ev.Events([2, 2, 2], (0, 5))),
    "Subclass PointProcess": lambda: type("New", (ev.ExpHawkes,), {"rate": None}),
    "data must be Events": lambda: ev.fit(ev.ExpHawkes, [1.0, 2.0, 3.0]),
    "model must be a point process": lambda: ev.fit(FEW, FEW),
    "no magnitudes": lambda: ev.fit(ev.ETAS, FEW),
    "all equal": lambda: ev.fit(ev.ETAS, ev.Events(FEW.times, (0, 9), [3] * 4)),
    "differ in m0": lambda: ev.fit(ev.ETAS, [QUAKES, ev.Events([1], (0, 2), [4])]),
    "differ in their unit": lambda: ev.fit(ev.Poisson, [FEW, ev.Events(DATES, DAYS)]),
    "no components": lambda: ev.fit(ev.MultiHawkes, FEW),
    "'b' has no events": lambda: ev.fit(
        ev.MultiHawkes, ev.Events(FEW.times, (0, 9), components=UNUSED)
    ),
    "at most 40": lambda: ev.fit(
        ev.MultiHawkes, ev.Events(TIMES, 400, components=TIMES)
    ),
    "a name in fixed": lambda: ev.fit(ev.ExpHawkes, FEW, fixed={"p": 1}),
    "needs m0= and magnitudes=": lambda: MODELS["etas"].simulate((0, 1)),
    "a row at or before": lambda: ev.fit(
        ev.LogLinearPoisson, FEW, covariates=pd.Series([1, 2], [3, 5])
    ),
    "method must be one of": lambda: ev.goodness_of_fit(EXPECTED, method="best"),
    "needs 10 events": lambda: ev.goodness_of_fit(ev.fit(ev.Poisson, FEW)),
    "needs 20,000 events": lambda: ev.goodness_of_fit(EXPECTED, bootstrap=False),
    "horizon must be above 0": lambda: EXPECTED.forecast(0),
    "magnitude needs data with": lambda: EXPECTED.forecast(1, n_draws=5).probability(5),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(message):
    with pytest.raises((ValueError, TypeError), match=message):
        REFUSALS[message]()
