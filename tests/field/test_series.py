"""Series in tables that have a rising column of times. Held-out readings become gaps."""

from functools import partial

import numpy as np
import pytest

from statnb.shrinkage import smooth_counts, smooth_gaussian
from tests.field.sweep import sweep
from tests.field.tables import complete, counts, held_out, named, numbers, pick

pytestmark = pytest.mark.field


def choose(kind, table, rng):
    time = named(table, "time", "date", "year", "day", "week", "month", "t", "period")
    column = pick(rng, kind(table), but=[time])
    if complete(table, time, column) is None:
        return None
    if not (table[time].is_unique and table[time].is_monotonic_increasing):
        return None
    series = table[column]
    out = held_out(rng, len(series)) & series.notna().to_numpy()
    return series, out


def moving_average(series):
    average = series.rolling(9, center=True, min_periods=1).mean()
    return average.interpolate(limit_direction="both")


def check(method, curve_name, prediction_name, trial, series, out):
    seen = series.mask(out)
    fit = trial.call(method, seen)
    curve = np.asarray(getattr(fit, curve_name))
    predicted = np.asarray(getattr(fit, prediction_name))
    trial.no_silent_nan(curve=curve, predicted=predicted, band=trial.call(fit.band))
    # A total of counts is held to a tenth of itself, and a mean to a quarter of the sd.
    tolerance = seen.mean() / 10 if method is smooth_counts else seen.std() / 4
    trial.close("total", curve[seen.notna()].mean(), seen.mean(), tolerance)
    trial.predicts(series[out], predicted[out], moving_average(seen)[out])


METHODS = {
    "smooth_counts": (
        partial(choose, counts),
        partial(check, smooth_counts, "mean", "mean"),
    ),
    "smooth_gaussian": (
        partial(choose, numbers),
        partial(check, smooth_gaussian, "curve", "filled"),
    ),
}


@pytest.mark.parametrize("method", METHODS)
def test_on_real_tables(method, known_miss):
    sweep(method, *METHODS[method], known_miss)
