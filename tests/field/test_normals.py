"""A normal law for each group of rows, on up to five numeric columns in their own units."""

import mpmath
import numpy as np
import pytest

from statnb.gaussian import Gaussian, barycenter, pairwise
from tests.field.sweep import sweep
from tests.field.tables import complete, labels, numbers, pick

pytestmark = pytest.mark.field


def choose(table, rng):
    by = pick(rng, labels(table, 2, 8))
    columns = list(rng.permutation(numbers(table))[:5])
    rows = complete(table, by, *columns) if len(columns) > 1 else None
    if rows is None:
        return None
    groups = [group[columns] for _, group in rows.groupby(by)]
    # Several divergences are infinite or undefined for a singular covariance.
    groups = [g for g in groups if np.linalg.eigvalsh(g.corr().fillna(0))[0] > 1e-6]
    return (groups,) if len(groups) > 1 else None


def exact(p, q):
    """The textbook formulas for three divergences, in 60 digits."""
    with mpmath.workdps(60):
        gap = mpmath.matrix(p.mean().tolist()) - mpmath.matrix(q.mean().tolist())
        P, Q = (mpmath.matrix(rows.cov().to_numpy().tolist()) for rows in (p, q))
        L = mpmath.cholesky(Q)
        ratios = mpmath.eigsy(L**-1 * P * (L**-1).T, eigvals_only=True)
        products = mpmath.eigsy(L.T * P * L, eigvals_only=True)
        spread = sum(
            P[k, k] + Q[k, k] - 2 * mpmath.sqrt(v) for k, v in enumerate(products)
        )
        return {
            "w2": mpmath.sqrt(mpmath.norm(gap) ** 2 + spread),
            "kl": (
                mpmath.norm(L**-1 * gap) ** 2
                + sum(r - 1 - mpmath.log(r) for r in ratios)
            )
            / 2,
            "affine": mpmath.norm([mpmath.log(r) for r in ratios]),
        }


def check(trial, groups):
    laws = [trial.call(Gaussian.from_samples, group) for group in groups]
    trial.compared = True
    for metric, value in exact(*groups[:2]).items():
        table = np.asarray(trial.call(pairwise, laws, metric=metric))
        trial.no_silent_nan(table=table)
        trial.close(metric, table[0, 1], float(value), 1e-6 * float(value) + 1e-9)
    trial.no_silent_nan(wkl=np.asarray(trial.call(pairwise, laws)))
    for metric in "w2", "affine":
        trial.no_silent_nan(centre=trial.call(barycenter, laws, metric=metric).cov)


METHODS = {"pairwise": (choose, check)}


@pytest.mark.parametrize("method", METHODS)
def test_on_real_tables(method, known_miss):
    sweep(method, *METHODS[method], known_miss)
