"""Rows as dated events, and series of counts. The first three quarters foretell the last."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from statnb.events import Events, ExpHawkes, Hawkes, Poisson, fit
from tests.field.sweep import sweep
from tests.field.tables import complete, counts, labels, named, pick

# Only the truth of `infer_freq` is used, so its change of type does not matter.
pytestmark = [pytest.mark.field, pytest.mark.filterwarnings("ignore:.*infer_freq")]

DATE = r"(19|20)\d\d-\d\d-\d\d"


def dated_rows(table, rng):
    text = labels(table, 20, len(table))
    dates = [c for c in text if table[c].dropna().astype(str).str.match(DATE).all()]
    rows = complete(table, pick(rng, dates))
    if rows is None:
        return None
    days = pd.to_datetime(rows.iloc[:, 0].str[:10], errors="coerce").dropna()
    daily = days.value_counts().sort_index()
    # Evenly spaced dates with as many rows each index a series, and are no events.
    if daily.nunique() == 1 and pd.infer_freq(daily.index):
        return None
    return daily.asfreq("D", fill_value=0)


def counted_periods(table, rng):
    time = named(table, "time", "date", "year", "day", "week", "month", "t", "period")
    rows = complete(table, time, pick(rng, counts(table), but=[time]))
    if rows is None or not (
        rows[time].is_unique and rows[time].is_monotonic_increasing
    ):
        return None
    series = rows.iloc[:, 1].reset_index(drop=True)
    return series if series.sum() <= 50_000 else None


def choose(table, rng):
    series = dated_rows(table, rng)
    if series is None:
        series = counted_periods(table, rng)
    if series is None:
        return None
    cut = len(series) * 3 // 4
    past, future = series.iloc[:cut], series.iloc[cut:]
    return (past, future) if min(past.sum(), future.sum()) >= 10 else None


def check(model, trial, past, future):
    data, later = (trial.call(Events.from_counts, part) for part in (past, future))
    result = trial.call(fit, model, data)
    score = trial.call(result.score, later).total
    forecast = trial.call(result.forecast, later.duration / 10, rng=0)
    trial.no_silent_nan(
        estimates=result.summary().estimate, score=score, forecast=forecast.counts
    )
    # Each residual is the number of events expected since the one before.
    trial.close("total", result.residuals.sum(), len(data), len(data) / 10)
    trial.losses(np.exp(-score), np.exp(-fit(Poisson, data).score(later).total))


METHODS = {
    f"events.fit({model.__name__})": (choose, partial(check, model))
    for model in (ExpHawkes, Hawkes)
}


@pytest.mark.parametrize("method", METHODS)
def test_on_real_tables(method, known_miss):
    sweep(method, *METHODS[method], known_miss)
