"""The values of a text column as species. Half of the rows foretell the other half."""

import numpy as np
import pytest

from statnb.species import diversity, fit
from tests.field.sweep import sweep
from tests.field.tables import complete, labels, pick

pytestmark = pytest.mark.field


def choose(table, rng):
    rows = complete(table, pick(rng, labels(table, 10, 0.9 * len(table))))
    if rows is None:
        return None
    species = rows.iloc[rng.permutation(len(rows)), 0]
    return species[: len(rows) // 2], species[len(rows) // 2 :]


def factor_off(predicted, truth):
    return max(predicted / truth, truth / predicted)


def check_richness(trial, predicted, seen, later):
    """The baseline doubles the sample by the Good-Toulmin series, f1 - f2 + f3 - ..."""
    counts = seen.value_counts()
    truth = len({*seen, *later})
    baseline = len(counts) + max(0, -np.sum((-1.0) ** counts))
    trial.close("total", predicted, truth, truth / 4)
    trial.losses(factor_off(predicted, truth), factor_off(baseline, truth))


def check_diversity(trial, seen, later):
    counts = seen.value_counts()
    whole = trial.call(diversity, counts)
    trial.no_silent_nan(estimate=whole.estimate, interval=trial.call(whole.interval))
    if np.ravel(whole.estimate)[0] < len(counts):
        trial.misses["under the observed"] = str(whole.estimate)
    doubled = trial.call(diversity, counts, q=0, size=len(seen) + len(later))
    check_richness(trial, np.ravel(doubled.estimate)[0], seen, later)


def check_fit(trial, seen, later):
    posterior = trial.call(fit, seen.value_counts())
    new = trial.call(posterior.predict, len(later), rng=0).new
    trial.no_silent_nan(discovery=posterior.discovery, new=new)
    check_richness(trial, seen.nunique() + np.mean(new), seen, later)


def choose_groups(table, rng):
    species = pick(rng, labels(table, 10, 0.9 * len(table)))
    rows = complete(table, pick(rng, labels(table, 2, 6)), species)
    if rows is None:
        return None
    rows = rows.iloc[rng.permutation(len(rows))].set_axis(["group", "species"], axis=1)
    seen, later = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    later = later[later.group.isin(seen.group)]
    # If no pair recurs, the rows are presences, which `fit` refuses to read as counts.
    suits = seen.group.nunique() > 1 and seen.duplicated().any()
    return (seen, later) if suits else None


def check_groups(trial, seen, later):
    posterior = trial.call(fit, seen, n_jobs=1)
    further = later.group.value_counts().to_dict()
    new = trial.call(posterior.predict, further, rng=0, n_jobs=1).new
    trial.no_silent_nan(discovery=posterior.discovery, new=new)
    predicted = seen.species.nunique() + np.mean(new)
    check_richness(trial, predicted, seen.species, later.species)


METHODS = {
    "diversity": (choose, check_diversity),
    "species.fit": (choose, check_fit),
    "species.fit_groups": (choose_groups, check_groups),
}


@pytest.mark.parametrize("method", METHODS)
def test_on_real_tables(method, known_miss):
    sweep(method, *METHODS[method], known_miss)
