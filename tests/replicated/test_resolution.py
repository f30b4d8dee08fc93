"""Knots, rounded times, dates, and the default number of components on real data."""

import numpy as np
import pandas as pd
import pytest
import shapely
from numpy.testing import assert_allclose

from statnb.replicated import fit, fit_binned
from tests.replicated.settings import Setting
from tests.support import outside_data


def share_kept(result, trials, start, end):
    at = np.linspace(start, end, 200)
    seen = np.mean([np.sum((start <= t) & (t <= end)) for t in trials])
    return np.trapezoid(result.intensity(at).mean(axis=0), at) / seen


@pytest.mark.parametrize("centre, sd, decimals", [(4, 0.02, 9), (2, 0.01, 3)])
def test_a_brief_response_keeps_its_events(centre, sd, decimals):
    rng = np.random.default_rng(0)
    trials = [
        np.r_[rng.uniform(0, 10, a), rng.normal(centre, sd, b)].round(decimals)
        for a, b in rng.poisson(rng.gamma([5, 3], [4, 8 / 3], (100, 2)))
    ]
    result = fit(trials, window=(0, 10), n_components=2)
    assert 0.85 < share_kept(result, trials, centre - 2 * sd, centre + 2 * sd) < 1.05
    drawn = max(line.get_ydata().max() for line in result.plot().lines)
    assert drawn > 0.95 * result.model.components([centre]).max()


def test_the_response_of_a_cockroach_to_an_odour():
    spikes = pd.read_csv(outside_data("data/replicated/cockroach_spikes.csv.gz"))
    trials = [
        t for _, t in spikes.query("neuron == 1").groupby(["odour", "trial"]).time
    ]
    result = fit(trials, window=(0, 15), n_components=2)
    assert 0.85 < share_kept(result, trials, 6.1, 6.6) < 1.05


@pytest.mark.parametrize("rounded", [np.round, np.floor, lambda t: np.floor(t) + 0.5])
def test_whole_hours_leave_a_flat_density_flat(rounded):
    rng = np.random.default_rng(0)
    days = [rounded(rng.uniform(0, 24, m)) for m in rng.poisson(rng.gamma(4, 20, 300))]
    model = fit(days, window=(0, 24), n_components=1).model
    assert_allclose(model.components(np.linspace(0, 24, 500)), 1 / 24, rtol=0.1)


def test_a_heap_among_exact_times_does_not_swallow_the_knots():
    events = [np.r_[t, [0.5] * len(t)] for t in Setting(50, [0.4], 0.2, 3, 5).events(0)]
    result = fit(events, window=(0, 1), n_components=1)
    assert result.converged and np.diff(result.model.basis.breaks).min() > 1e-4
    assert 0.85 < share_kept(result, events, 0.4, 0.6) < 1.05


def timestamps(zone=None):
    events = Setting(90, [0.3, 0.7], 0.11, [1, 2], 8).events(0)
    days = np.concatenate([day + t for day, t in enumerate(events)])
    return pd.Series(pd.Timestamp("2024-04-01", tz=zone) + pd.to_timedelta(days, "D"))


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_timestamps_by_date_are_refused_with_a_call_that_works(zone):
    t = timestamps(zone)
    with pytest.raises(ValueError, match="No two replicates overlap") as refusal:
        fit(t, by=t.dt.date, window=("2024-04-01", "2024-07-01"))
    days = eval(str(refusal.value).split("by day: ")[1][:-1], {"fit": fit, "t": t})
    assert days.n_components == 2
    assert days.model.components(["7h"])[0] > 3
    assert "2024" in days.plot_scores().format_xdata(19_850)


def test_seconds_by_week_are_refused_but_sparse_replicates_are_not():
    seconds = np.random.default_rng(0).uniform(0, 4 * 604_800, 200)
    with pytest.raises(ValueError, match="No two replicates overlap"):
        fit(seconds, by=seconds // 604_800, window=(0, 4 * 604_800))
    singles = [[time] for time in seconds] + [[]] * 900 + [[0] * 9]
    assert fit(singles, window=(0, 4 * 604_800), n_components=1).converged


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_date_strings_as_a_window(zone):
    t, ends = timestamps(zone), ("2024-04-01", "2024-07-01 12:00")
    by = np.minimum(np.arange(len(t)) % 20, 9)
    parsed, given = (
        fit(t, by=by, window=window, n_components=1).model.components(["2024-05-01"])
        for window in (ends, [pd.Timestamp(end, tz=zone) for end in ends])
    )
    assert parsed == given > 0


def test_periods_are_labelled_as_periods():
    t = timestamps().rename("week")
    weeks = t.dt.to_period("W")
    result = fit(t - t.dt.normalize(), by=weeks, window=("0h", "24h"), n_components=1)
    ax = result.plot_scores()
    ax.figure.canvas.draw()
    shown = {label.get_text() for label in ax.get_xticklabels()}
    assert ax.get_xlabel() == "week" and len(shown & set(weeks.astype(str))) >= 2
    assert result.replicates().index.dtype == weeks.dtype


@pytest.mark.parametrize("component", [None, 0])
@pytest.mark.parametrize("size", [(1, 1), (4, 1), (1, 3)])
def test_a_saved_map_keeps_its_key(size, component, tmp_path):
    rng = np.random.default_rng(0)
    maps = [
        size * np.r_[rng.beta(2, 6, (a, 2)), rng.beta(6, 2, (b, 2))]
        for a, b in rng.poisson(rng.gamma(2, 8, (30, 2)))
    ]
    result = fit(maps, window=shapely.box(0, 0, *size), n_components=2)
    ax = result.plot(component=component)
    ax.figure.savefig(tmp_path / "map.png")
    key = ax.get_legend() or ax.images[0].colorbar.ax
    assert all(ax.figure.bbox.contains(*p) for p in key.get_tightbbox().corners())


def test_bicycle_hires_have_a_few_shapes_and_honest_bands():
    hires = pd.read_csv(outside_data("data/replicated/bikeshare_hourly.csv.gz"))
    hires, edges = hires.drop(columns="day"), np.arange(25)
    assert fit_binned(hires, edges).n_components in (3, 4)
    two = fit_binned(hires, edges, n_components=2)
    spread = np.std([m.components(edges) for m in two.bootstrap(20).models], axis=0)
    low, high = two.band(edges)
    assert 0.8 < np.mean(high - low) / np.mean(2 * 1.96 * spread) < 2
