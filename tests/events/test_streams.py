"""Hawkes with a cycle, a trend or daily counts, and scores on later data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statnb import StatnbWarning
from statnb import events as ev
from tests.events.oracles import MODELS, refit, simulate
from tests.support import outside_data

DAILY = ev.Hawkes([0.5, 2, 12, 6], [0.2, 0.2], [0.01, 0.5], period=1)
MONTHS = ("2020-01-01", "2020-09-01")


def trips():
    table = pd.read_csv(
        outside_data("data/events/bike_trips.csv.gz"), parse_dates=["start"]
    )
    return table["start"]


def ebola():
    path = outside_data("data/events/ebola_sierra_leone.csv.gz")
    return pd.read_csv(path, parse_dates=["onset"])


def test_clock_times_on_random_days_are_not_contagious():
    start = trips()
    days = pd.to_timedelta(np.random.default_rng(0).integers(0, 365, len(start)), "D")
    data = ev.Events(
        start - start.dt.normalize() + days + pd.Timestamp("2018"), ("2018", "2019")
    )
    assert ev.fit(ev.Hawkes, data, period="1D").branching_ratio < 0.15
    assert ev.fit(ev.ExpHawkes, data).branching_ratio > 0.3


def test_later_trips_score_above_tick():
    start, cut = trips(), "2018-09-28"
    result = ev.fit(
        ev.Hawkes, ev.Events(start[start < cut], ("2018", cut)), period="1D"
    )
    assert result.score(ev.Events(start, (cut, "2019"))).total > 1.498


def test_the_test_names_a_cycle_until_the_model_has_one():
    data = DAILY.simulate(MONTHS, rng=0)
    without = ev.goodness_of_fit(ev.fit(ev.ExpHawkes, data), n_resamples=99)
    assert without.misfit[0] == "cycle" and "daily cycle" in repr(without)
    cyclic = ev.fit(ev.Hawkes, data, period="1D")
    assert ev.goodness_of_fit(cyclic, n_resamples=59).misfit == ()
    numbers = ev.fit(ev.ExpHawkes, DAILY.simulate(244, rng=0))
    assert "cycle" in ev.goodness_of_fit(numbers, n_resamples=99, period=1).misfit


def test_a_cycle_alone_is_no_excitation():
    quiet = ev.Hawkes(DAILY.mu, [0.0], [1.0], period=1).simulate(100, rng=1)
    found = [
        ev.fit(ev.Hawkes, d, period=1) for d in (quiet, DAILY.simulate(300, rng=1))
    ]
    without, excited = (ev.excitation_test(f, n_resamples=39).pvalue for f in found)
    assert excited <= 0.05 < without


@pytest.mark.parametrize(
    "settings", [{}, {"period": 1}, {"trend": True}, {"period": 1, "trend": True}]
)
def test_the_regression_agrees_with_the_intensity_in_any_unit(settings):
    truth = ev.Hawkes(np.outer([0.3, 2], DAILY.mu), [0.4], [0.05], period=1, span=150)
    times = truth.simulate(150, rng=2).times
    data = ev.Events(times, (10.3, 150))
    result = ev.fit(ev.Hawkes, data, **settings)
    expected = result.model.terms(timeline := ev.Timeline([data._path])).x.sum()
    assert_allclose(expected, timeline.n_events, rtol=1e-6)
    assert_allclose(
        result.loglik, np.log(result.intensity(data.times)).sum() - expected
    )
    in_seconds = settings | ({"period": 86400} if "period" in settings else {})
    scaled = ev.fit(
        ev.Hawkes, ev.Events(times * 86400, (10.3 * 86400, 150 * 86400)), **in_seconds
    )
    assert_allclose(scaled.residuals, result.residuals, rtol=1e-3, atol=1e-7)
    if len(settings) == 2:
        assert abs(result.branching_ratio - 0.4) < 0.1


def test_a_forecast_keeps_the_phase_and_the_mean():
    result = ev.fit(ev.Hawkes, DAILY.simulate(200.25, rng=0), period=1)
    day = result.forecast(0.5, n_draws=1000, rng=0)
    assert day.mean > 0.65 * result.forecast(1, n_draws=1000, rng=0).mean
    plug_in, drawn = (
        result.forecast(50, n_draws=400, rng=0, parameter_uncertainty=on)
        for on in (False, True)
    )
    assert_allclose(drawn.mean, plug_in.mean, rtol=0.03)


def test_fixed_delays_and_coefficients():
    data = DAILY.simulate(MONTHS, rng=0)
    result = ev.fit(
        ev.Hawkes,
        data,
        period="1D",
        delays=["864s", "12h"],
        fixed={"eta": [0.2, np.nan]},
    )
    assert result.model.delays == (0.01, 0.5) and result.params["eta"][0] == 0.2
    assert abs(result.params["eta"][1] - 0.2) < 3 * result.se["eta"][1]


@pytest.mark.parametrize("end, verdict", [("2014-08-16", None), ("2014-09-13", False)])
def test_a_growing_epidemic_is_not_called_subcritical(end, verdict):
    counts = ebola()["onset"].value_counts().sort_index().asfreq("D", fill_value=0)
    with pytest.warns(StatnbWarning) as caught:
        result = ev.fit(ev.Hawkes, ev.Events.from_counts(counts[:end]))
    assert result.stationary is verdict and "rough" in str(caught[-1].message)


@pytest.mark.filterwarnings("ignore::statnb.StatnbWarning")
@pytest.mark.parametrize(
    "end", ["2014-07-15", "2014-08-16", "2014-09-13", "2014-10-15"]
)
@pytest.mark.parametrize("model", [ev.ExpHawkes, ev.PowerHawkes])
def test_nor_does_a_parametric_kernel_call_it_subcritical(model, end):
    counts = ebola()["onset"].value_counts().sort_index().asfreq("D", fill_value=0)
    assert not ev.fit(model, ev.Events.from_counts(counts[:end])).stationary


def test_batch_reports_are_told_from_contagion_and_widen_forecasts():
    truth = ev.ExpHawkes(2.0, 0.6, 0.2, batch_share=0.5)
    days = ev.Events(truth.simulate(4000, rng=0).times // 1, 4000, resolution=1)
    assert_allclose(len(days) / 4000, 2 / 0.4, rtol=0.08)
    with pytest.warns(StatnbWarning, match="rough"):
        result = ev.fit(ev.ExpHawkes, days)
    assert_allclose(result.model.batch_share, 0.5, atol=0.03)
    assert np.all(np.abs(result.model._theta - truth._theta) < 3 * result._errors)
    counts = result.forecast(1, rng=0, parameter_uncertainty=False).counts
    assert_allclose(counts.var() / counts.mean(), 1 / (0.5 * 0.944) ** 2, rtol=0.2)

    plain = ev.ExpHawkes(2.0, 0.6, 0.2).simulate(4000, rng=0).times // 1
    result = ev.fit(ev.ExpHawkes, ev.Events(plain, 4000, resolution=1))
    assert result.model.batch_share is None


@pytest.mark.filterwarnings("ignore::statnb.StatnbWarning")
def test_fourteen_districts():
    cases, window = ebola(), ("2014-05-18", "2015-09-13")
    data = ev.Events(
        cases["onset"], window, components=cases["district"], resolution="1D"
    )
    result = ev.fit(ev.MultiHawkes, data)
    assert result.converged and abs(result.branching_ratio - 0.981) < 0.001


def test_counts_carry_their_dispersion():
    truth = ev.Hawkes(5.0, [0.5], [3.0], resolution=1, dispersion=6)
    with pytest.warns(StatnbWarning, match="rough"):
        result = ev.fit(ev.Hawkes, truth.simulate(2000, rng=0), delays=[3])
    assert_allclose(result.model.dispersion, 6, rtol=0.12)
    assert abs(result.branching_ratio - 0.5) < 3 * result.branching_ratio_se
    counts = result.forecast(1, rng=0).counts
    assert_allclose(counts.var() / counts.mean(), 6, rtol=0.2)
    assert ev.goodness_of_fit(result, n_resamples=19).pvalue > 0.05


COUNTS = pd.Series([3, 0, 2, 7], pd.date_range("2024-03-09", periods=4))


@pytest.mark.parametrize(
    "counts",
    [
        COUNTS,
        COUNTS[::-1].astype(float),
        COUNTS.to_frame(),
        COUNTS.to_period("D"),
        COUNTS.set_axis(COUNTS.index.date),
        COUNTS.tz_localize("America/New_York"),
        COUNTS.set_axis(pd.period_range("2023-01", periods=4, freq="M")),
    ],
)
def test_dated_counts_are_refused_as_times_and_read_as_counts(counts):
    with pytest.raises(ValueError, match="Events.from_counts"):
        ev.Events(counts, (0, 10))
    data = ev.Events.from_counts(counts)

    assert_array_equal(
        np.unique(data._path.cells[:, 0], return_counts=True)[1], [3, 2, 7]
    )
    assert_allclose(data.duration, 4 * data._resolution, rtol=0.03)


def test_a_table_of_counts_has_components():
    data = ev.Events.from_counts(pd.DataFrame({"west": COUNTS, "east": 2 * COUNTS}))
    assert pd.Series(data.components).value_counts().to_dict() == {
        "east": 24,
        "west": 12,
    }


@pytest.mark.filterwarnings("ignore::statnb.StatnbWarning")
def test_poisson_data_are_not_explosive():
    uniform = (np.random.default_rng(seed).uniform(0, 1000, 200) for seed in range(200))
    assert (
        np.mean(
            [
                ev.fit(ev.ExpHawkes, ev.Events(t, 1000)).branching_ratio > 1
                for t in uniform
            ]
        )
        < 0.02
    )


@pytest.mark.filterwarnings("ignore::statnb.StatnbWarning")
@pytest.mark.parametrize("name", MODELS)
def test_every_model_scores_what_its_likelihood_gains(name):
    whole = simulate(MODELS[name], (0, 160), rng=0)

    def part(start, end):
        rows = (start <= whole.times) & (whole.times < end)
        m, k = (
            None if x is None else x[rows] for x in (whole.magnitudes, whole.components)
        )
        return ev.Events(whole.times[rows], (start, end), m, whole.m0, k)

    result, later = refit(MODELS[name], part(0, 120)), part(120, 160)
    gained = result.model.loglik(whole) - result.loglik
    assert_allclose(result.score(later).total, gained / len(later), rtol=1e-6)


REFUSALS = {
    "evenly spaced": lambda: ev.Events.from_counts(COUNTS.drop(COUNTS.index[1])),
    "counts must hold counts": lambda: ev.Events.from_counts(-COUNTS),
    "sum of counts": lambda: ev.Events.from_counts(COUNTS * 10**9),
    "twice the resolution": lambda: ev.fit(
        ev.Hawkes, ev.Events.from_counts(COUNTS), period="1D"
    ),
    "window / period": lambda: ev.fit(ev.Hawkes, DAILY.simulate(9, rng=0), period=1e-9),
    "one value for each of the delays": lambda: ev.Hawkes(1.0, [0.1, 0.2], [1.0]),
    "batch_share": lambda: ev.ExpHawkes(1.0, 0.5, 1.0, batch_share=1),
    "mu must be one number": lambda: ev.Hawkes([1.0, 2.0], [0.1], [1.0]),
    "no events in its window": lambda: ev.fit(ev.Poisson, ev.Events([1], 2)).score(
        ev.Events([], (2, 3))
    ),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(message):
    with pytest.raises((ValueError, TypeError), match=message):
        REFUSALS[message]()


def test_a_few_ties_in_a_stream_do_not_make_it_counts():
    times = ev.ExpHawkes(0.05, 0.5, 0.1).simulate(30_000, rng=0).times // 1
    assert 0.02 < 1 - len(np.unique(times)) / len(times) < 0.25
    result = ev.fit(ev.Hawkes, ev.Events(times, 30_000, resolution=1))
    assert not result.notes
    assert abs(result.branching_ratio - 0.5) < 3 * result.branching_ratio_se
