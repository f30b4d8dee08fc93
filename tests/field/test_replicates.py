"""A numeric column as event times, and a text column as the replicate."""

import numpy as np
import pytest
from scipy import stats

from statnb.replicated import fit
from tests.field.sweep import sweep
from tests.field.tables import complete, held_out, labels, numbers, pick

pytestmark = pytest.mark.field

BINS = 10


def choose(table, rng):
    by = pick(rng, labels(table, 20, len(table) / 4))
    rows = complete(table, by, pick(rng, numbers(table, distinct=20)))
    if rows is None or rows[by].nunique() < 20:
        return None
    times = rows.iloc[:, 1].to_numpy(float)
    # A recorded value stands for any in its step, so a spike on it earns nothing.
    step = np.diff(np.unique(times)).min()
    window = times.min() - step / 2, times.max() + step / 2
    spread = times + step * rng.uniform(-0.49, 0.49, len(times))
    groups = list(rows.groupby(by).indices.values())
    out = held_out(rng, len(groups))
    train = [times[group] for group, held in zip(groups, out) if not held]
    test = [spread[group] for group, held in zip(groups, out) if held]
    return train, test, window


def histogram_score(train, test, window):
    """One pooled histogram for the times, and a geometric law for their number."""
    counts, edges = np.histogram(np.concatenate(train), BINS, window)
    heights = np.log((counts + 1) / (counts + 1).sum() / np.diff(edges))
    sizes = stats.nbinom(1, 1 / (1 + counts.sum() / len(train)))
    later = np.histogram(np.concatenate(test), edges)[0]
    return sizes.logpmf(list(map(len, test))).sum() + later @ heights


def check(trial, train, test, window):
    result = trial.call(fit, train, window=window)
    score = trial.call(result.model.logpdf, test).sum()
    band = trial.call(result.band, np.linspace(*window, 50))
    trial.no_silent_nan(scores=result.scores, held_out=score, band=band)
    total = sum(map(len, train))
    trial.close("total", np.sum(result.scores), total, total / 10)
    events = sum(map(len, test))
    trial.losses(
        np.exp(-score / events), np.exp(-histogram_score(train, test, window) / events)
    )


METHODS = {"replicated.fit": (choose, check)}


@pytest.mark.parametrize("method", METHODS)
def test_on_real_tables(method, known_miss):
    sweep(method, *METHODS[method], known_miss)
