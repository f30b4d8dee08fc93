"""Curves through scatterplots, and through the visits of many subjects."""

import numpy as np
import pytest

from statnb.curves import mean_function, principal_components
from statnb.smoothing import local_polynomial
from tests.field.sweep import sweep
from tests.field.tables import complete, held_out, named, numbers, pick, split

pytestmark = pytest.mark.field


def line(x, y, at):
    return np.polynomial.Polynomial.fit(x, y, 1)(np.asarray(at))


def choose_pair(table, rng):
    x = pick(rng, numbers(table))
    return split(rng, complete(table, x, pick(rng, numbers(table), but=[x])))


def check_scatterplot(trial, train, test):
    (x, y), (at, later) = ([rows[c] for c in rows] for rows in (train, test))
    fit = trial.call(local_polynomial, x, y)
    predicted = trial.call(fit, at)
    trial.no_silent_nan(fitted=fit.fitted, new=predicted, band=trial.call(fit.band, x))
    trial.close("total", np.mean(fit.fitted), y.mean(), y.std() / 4)
    trial.predicts(later, predicted, line(x, y, at))


def choose_triple(table, rng):
    columns = []
    for _ in range(3):
        columns.append(pick(rng, numbers(table), but=columns))
    return split(rng, complete(table, *columns))


def check_surface(trial, train, test):
    (x, y), (at, later) = ((r.iloc[:, :2], r.iloc[:, 2]) for r in (train, test))
    fit = trial.call(local_polynomial, x, y)
    predicted = trial.call(fit, at)
    trial.no_silent_nan(fitted=fit.fitted, new=predicted)
    trial.close("total", np.mean(fit.fitted), y.mean(), y.std() / 4)
    seen, new = ((rows - x.mean()) / x.std() for rows in (x, at))
    plane = y.mean() + new @ np.linalg.lstsq(seen, y - y.mean())[0]
    trial.predicts(later, predicted, plane)


def visits_of(table, rng):
    subject = named(
        table, "id", "subject", "patient", "chick", "rat", "state", "firm", "country"
    )
    times = "time", "age", "day", "days", "week", "weeks", "month", "year", "visit"
    time = named(numbers(table, distinct=4), *times)
    rows = complete(
        table, subject, time, pick(rng, numbers(table), but=[subject, time])
    )
    if rows is None or rows[subject].nunique() < 10:
        return None
    return rows if rows.groupby(subject)[time].nunique().mean() >= 2 else None


def choose_subjects(table, rng):
    if (rows := visits_of(table, rng)) is None:
        return None
    subjects = rows.iloc[:, 0].unique()
    out = rows.iloc[:, 0].isin(subjects[held_out(rng, len(subjects))])
    return rows[~out], rows[out]


def choose_visits(table, rng):
    if (parts := split(rng, visits_of(table, rng))) is None:
        return None
    train, test = parts
    return train, test[test.iloc[:, 0].isin(train.iloc[:, 0])]


def check_mean(trial, train, test):
    (subject, t, y), (_, at, later) = (
        [rows[c] for c in rows] for rows in (train, test)
    )
    fit = trial.call(mean_function, t, y, by=subject)
    predicted, fitted = trial.call(fit, at), trial.call(fit, t)
    trial.no_silent_nan(fitted=fitted, new=predicted, band=trial.call(fit.band, t))
    trial.close("total", np.mean(fitted), y.mean(), y.std() / 4)
    trial.predicts(later, predicted, line(t, y, at))


def check_subjects(trial, train, test):
    (subject, t, y), (whose, at, later) = (
        [rows[c] for c in rows] for rows in (train, test)
    )
    found = trial.call(principal_components, t, y, by=subject)
    own = found.subjects.get_indexer(whose), np.arange(len(at))
    predicted = trial.call(found.predict, at)[own]
    low, high = (limit[own] for limit in trial.call(found.prediction_interval, at))
    trial.no_silent_nan(new=predicted, interval=(low, high), scores=found.scores)
    chance = 3 * np.sqrt(0.95 * 0.05 / len(at))
    trial.close("coverage", later.between(low, high).mean(), 0.95, 0.05 + chance)
    offsets = (y - line(t, y, t)).groupby(subject).mean()
    trial.predicts(later, predicted, line(t, y, at) + offsets[whose].to_numpy())


METHODS = {
    "local_polynomial": (choose_pair, check_scatterplot),
    "mean_function": (choose_subjects, check_mean),
    "principal_components": (choose_visits, check_subjects),
    "local_polynomial_2d": (choose_triple, check_surface),
}


@pytest.mark.parametrize("method", METHODS)
def test_on_real_tables(method, known_miss):
    sweep(method, *METHODS[method], known_miss)
