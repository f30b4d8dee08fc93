"""Space-time ETAS against its definition, a benchmark, and its own simulations."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

from benchmarks.events_data import SPLITS, catalogue, split
from statnb import StatnbWarning
from statnb import events as ev
from tests.events import workloads
from tests.events.oracles import LAW, SPACE_TIME
from tests.support import outside_data

BOX = shapely.box(0, 40, 8, 46)


@cache
def simulated(end=1500):
    return SPACE_TIME.simulate((0, end), region=BOX, magnitudes=LAW, rng=0)


@cache
def fitted():
    return ev.fit(ev.SpaceTimeETAS, simulated())


def rebuilt(locations, region=BOX, data=None):
    data = data or simulated()
    return ev.Events(
        data.times, data.window, data.magnitudes, 3, locations=locations, region=region
    )


def test_the_likelihood_matches_its_definition():
    data, q = simulated(100), SPACE_TIME
    t, m, (lon, lat) = data.times, data.magnitudes - 3, np.radians(data.locations).T
    haversine = np.sin((lat[:, None] - lat) / 2) ** 2
    haversine += (
        np.outer(np.cos(lat), np.cos(lat)) * np.sin((lon[:, None] - lon) / 2) ** 2
    )
    D, lag = q.d * np.exp(q.gamma * m), t[:, None] - t
    f = q.rho / (np.pi * D) * (1 + 4 * 6378.1**2 * haversine / D) ** -(1 + q.rho)

    def g(s):
        return np.exp(-s / q.tau) * (s + q.c) ** -q.p

    area = 6378.1**2 * np.radians(8) * np.ptp(np.sin(np.radians([40, 46])))
    k = q.K * np.exp(q.alpha * m)
    lam = q.mu / area + np.sum(k * g(np.abs(lag)) * f, axis=1, where=lag > 0)
    spent = k @ [integrate.quad(g, 0, 100 - start)[0] for start in t]
    expected = np.log(lam).sum() - 100 * q.mu - spent
    assert_allclose(q.loglik(data), expected, rtol=1e-8)
    held = ev.fit(ev.SpaceTimeETAS, data, background="uniform", fixed=q.params)
    assert_allclose(held.loglik, expected, rtol=1e-7)
    assert_allclose(held.background_probability, q.mu / area / lam, rtol=1e-5)


def test_a_sampled_fit_agrees_with_all_pairs():
    result = fitted()
    assert (
        result.converged and abs(result.loglik - result.model.loglik(result.data)) < 1
    )
    assert np.all(np.abs(result.model._theta - SPACE_TIME._theta) < 3 * result._errors)
    assert stats.kstest(result.residuals, "expon").pvalue > 0.05


def real(name):
    outside_data(f"data/events/{name}.csv.gz")
    return split(catalogue(name), *SPLITS[name])


def test_the_benchmarks_scores_at_its_parameters():
    stored = (0.7698655, 0.03301122, 0.8643134, 4.086773e-5, 0.8186622, 1022.416)
    stored = ev.SpaceTimeETAS(*stored, 0.003207012, 0.8335168, 0.4700747)
    data, later = real("san_jacinto")
    score = ev.fit(stored, data, fixed=stored.params).score(later)
    assert len(data) == 15_217
    # The benchmark's own area of the box is 0.3% smaller, which gives it -5.398118.
    assert_allclose([score.temporal, score.spatial], [1.132527, -5.39840], atol=2e-5)


@pytest.mark.parametrize(
    "name, peer",
    [("san_jacinto", 1.132527 - 5.398118), ("switzerland", -2.632 - 8.209)],
)
def test_the_default_beats_the_peer_on_later_events(name, peer):
    data, later = real(name)
    assert ev.fit(ev.SpaceTimeETAS, data).score(later).total > peer + 0.12


def test_rounded_epicentres_do_not_collapse_the_kernel():
    places = simulated().locations.round(2)
    places[:3] += 0.0013
    result = ev.fit(ev.SpaceTimeETAS, rebuilt(places))
    assert result.params["d"] > fitted().params["d"]  # Rounding can only blur.
    coarse = ev.fit(ev.SpaceTimeETAS, rebuilt(simulated().locations.round(1)))
    assert coarse.params["d"] > 1


def test_the_date_line_and_named_columns_change_nothing():
    lon, lat = simulated().locations.T
    table = pd.DataFrame({"Latitude": lat, "Longitude": (lon + 176 + 180) % 360 - 180})
    result = ev.fit(ev.SpaceTimeETAS, rebuilt(table, shapely.box(176, 40, 184, 46)))
    assert np.all(
        np.abs(result.model._theta - fitted().model._theta) < 0.2 * result._errors
    )


def test_events_outside_are_counted():
    half = rebuilt(simulated().locations, shapely.box(0, 40, 4, 46))
    assert_array_equal(half.kept, simulated().locations[:, 0] <= 4)
    assert half.n_outside == len(simulated()) - len(half) and not half.n_below_m0
    with pytest.warns(StatnbWarning, match="No region"):
        assert len(rebuilt(simulated().locations, None)) == len(simulated())


@pytest.mark.parametrize("smoothed", [False, True])
def test_the_background_has_its_rate_in_any_region(smoothed):
    ring = BOX - shapely.Polygon([(1, 41), (7, 41), (4, 45)])
    data = rebuilt(simulated().locations, ring)
    model = ev.fit(
        ev.SpaceTimeETAS, data, background="smoothed" if smoothed else "uniform"
    ).model
    drawn = replace(model, mu=1.0, K=0.0).simulate(100_000, magnitudes=LAW, rng=0)
    assert_allclose(len(drawn), 100_000, rtol=0.01)
    assert shapely.intersects_xy(ring, *drawn.locations.T).all()


def test_parts_of_a_forecast_add_up():
    forecast = fitted().forecast(30, n_draws=200, rng=0)
    west, east = (forecast.within(shapely.box(x, 40, x + 4, 46)) for x in (0, 4))
    assert_array_equal(west.counts + east.counts, forecast.counts)
    assert (
        forecast.within(BOX).probability(4)
        == forecast.probability(4)
        > west.probability(4)
    )
    assert_allclose(forecast.plot_map().collections[0].get_array().sum(), forecast.mean)
    assert west.plot().has_data()


TIMES_ONLY = ev.Events(np.arange(20), 20, 3 + np.arange(20) % 3, 3)
REFUSALS = {
    "no locations": lambda: ev.fit(ev.SpaceTimeETAS, TIMES_ONLY),
    "longitude and then latitude": lambda: rebuilt(simulated().locations + [0, 100]),
    "all lie outside": lambda: rebuilt(simulated().locations[:, ::-1]),
    "shapely polygon": lambda: rebuilt(simulated().locations, (0, 40, 8, 46)),
    "needs region=": lambda: SPACE_TIME.simulate(10, magnitudes=LAW),
    "background must be one of": lambda: ev.fit(
        ev.SpaceTimeETAS, simulated(), background="flat"
    ),
    "one catalogue": lambda: ev.fit(ev.SpaceTimeETAS, [simulated()] * 2),
    "another region": lambda: fitted().score(
        rebuilt(simulated().locations, BOX.buffer(1))
    ),
    "model of time alone": lambda: ev.goodness_of_fit(fitted()),
    "has no locations": lambda: (
        ev.fit(ev.Poisson, TIMES_ONLY).forecast(1, n_draws=2).plot_map()
    ),
    "outside the region": lambda: (
        fitted().forecast(1, n_draws=2).within(shapely.box(40, 0, 46, 8))
    ),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(message):
    with pytest.raises((ValueError, TypeError), match=message):
        REFUSALS[message]()


@pytest.mark.filterwarnings("ignore:.*limit")
def test_a_flat_ridge_does_not_stall_the_fit():
    assert workloads.in_space(**workloads.epicentres(3000)).converged
