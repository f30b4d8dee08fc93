"""Joint densities of up to three numeric columns, each wound once round the circle.

Few tables hold several angles, so these stand in for them, with real ties, skew and dependence.
"""

from functools import partial

import numpy as np
import pytest

from statnb.torus import fit_density, fit_mixture
from tests.field.sweep import sweep
from tests.field.tables import complete, numbers, split

pytestmark = pytest.mark.field

BINS = 8


def choose(table, rng):
    columns = list(rng.permutation(numbers(table, distinct=20))[:3])
    rows = complete(table, *columns) if len(columns) > 1 else None
    if rows is None:
        return None
    step = rows.apply(lambda column: np.diff(np.unique(column)).min())
    turn = rows.max() - rows.min() + step
    parts = split(rng, 2 * np.pi * (rows - rows.min() + step / 2) / turn)
    if parts is None:
        return None
    train, test = parts
    # A recorded value stands for any in its step, so a spike on it earns nothing.
    return train, test + rng.uniform(-np.pi, np.pi, test.shape) * (
        step / turn
    ).to_numpy()


def histogram_score(train, test):
    """The mean log-density under a histogram for each column alone."""
    seen, later = (
        np.array(
            [np.histogram(rows[c] % (2 * np.pi), BINS, (0, 2 * np.pi))[0] for c in rows]
        )
        for rows in (train, test)
    )
    heights = (seen + 1) / (len(train) + BINS) * BINS / (2 * np.pi)
    return np.sum(later * np.log(heights)) / len(test)


def check(method, trial, train, test):
    model = trial.call(method, train).model
    scores = trial.call(model.logpdf, test)
    trial.no_silent_nan(scores=scores, draws=trial.call(model.sample, 100, rng=0))
    d = train.shape[1]
    trial.losses(np.exp(-scores.mean() / d), np.exp(-histogram_score(train, test) / d))


METHODS = {
    "fit_density(several)": (choose, partial(check, fit_density)),
    "fit_mixture": (choose, partial(check, fit_mixture)),
}


@pytest.mark.parametrize("method", METHODS)
def test_on_real_tables(method, known_miss):
    sweep(method, *METHODS[method], known_miss)
