"""The means of a number in the groups of a text column. Half of the rows foretell the rest."""

import pytest

from statnb.shrinkage import ash
from tests.field.sweep import sweep
from tests.field.tables import complete, labels, numbers, pick

pytestmark = pytest.mark.field


def choose(table, rng):
    group = pick(rng, labels(table, 8, len(table) / 4))
    rows = complete(table, group, pick(rng, numbers(table)))
    if rows is None:
        return None
    rows = rows.set_axis(["group", "value"], axis=1).astype({"value": float})
    first = rng.permutation(len(rows)) < len(rows) // 2
    seen = rows[first].groupby("group").value.agg(["mean", "sem", "size"])
    later = rows[~first].groupby("group").value.mean()
    seen = seen[(seen["size"] > 1) & seen.index.isin(later.index)]
    # A number that is constant within groups leaves nothing to shrink.
    varies = seen["sem"] > 1e-9 * rows.value.std()
    return (seen, later[seen.index]) if varies.sum() >= 8 else None


def check(trial, seen, later):
    """The baseline is the raw means."""
    fit = trial.call(
        ash, seen["mean"], seen["sem"], df=seen["size"] - 1, mode="estimate"
    )
    trial.no_silent_nan(mean=fit.mean, lfsr=fit.lfsr, interval=trial.call(fit.interval))
    trial.predicts(later, fit.mean, seen["mean"])


def test_on_real_tables(known_miss):
    sweep("ash", choose, check, known_miss)
