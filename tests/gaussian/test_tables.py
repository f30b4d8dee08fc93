"""Every shortcut of `pairwise` against the stable rules for single pairs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from statnb import gaussian
from statnb.gaussian import Gaussian, pairwise
from tests.gaussian.oracles import random_cov


def population(kind, d, count, rng):
    means, covs = rng.normal(size=(count, d)), random_cov(rng, d, (count,))
    if kind == "close":
        gaps = 10 ** rng.uniform(-9, 0, (count, 1))
        means, covs = gaps * means, covs[0] + gaps[..., None] * covs
    elif kind == "units":
        sd = rng.permutation(np.geomspace(1e-2, 1e2, d))
        means, covs = means * sd, covs * np.outer(sd, sd)
    elif kind == "sizes":
        covs *= 10 ** rng.uniform(-12, 12, (count, 1, 1))
    elif kind == "far":
        means += 1e7 * rng.integers(2, size=(count, 1))
    elif kind == "thin":
        covs = random_cov(rng, d, (count,), rank=max(1, d // 2))
        covs += 10 ** rng.uniform(-8, 0, (count, 1, 1)) * np.eye(d)
    elif kind == "blocks":
        covs *= np.arange(d)[:, None] // 2 == np.arange(d) // 2
        covs[::3] = np.eye(d)
    elif kind == "points":
        covs[::4] = 0
    elif kind == "diagonal":
        return Gaussian.from_variances(means, covs.diagonal(0, 1, 2))
    return Gaussian(means, covs)


KINDS = [
    "plain",
    "close",
    "units",
    "sizes",
    "far",
    "thin",
    "blocks",
    "points",
    "diagonal",
]


@pytest.mark.parametrize("metric", ["w2", "wkl", "kl"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("d", [1, 2, 3, 9])
def test_table_matches_pairs(metric, kind, d):
    everyone = population(kind, d, 70, np.random.default_rng(d))
    ps, qs = everyone[:12], everyone[2:]
    table = pairwise(ps, qs, metric=metric)
    assert_allclose(table, getattr(gaussian, metric)(ps[:, None], qs), rtol=1e-9)
    assert (table >= 0).all() and not table.diagonal(-2).any()


@pytest.mark.parametrize("metric", ["w2", "wkl", "kl", "hellinger"])
@pytest.mark.parametrize(("d", "count"), [(4, 70), (34, 20), (70, 4)])
def test_one_list(metric, d, count):
    ps = population("points", d, count, np.random.default_rng(d))
    assert_allclose(
        pairwise(list(ps), metric=metric),
        getattr(gaussian, metric)(ps[:, None], ps),
        rtol=1e-9,
    )


@pytest.mark.parametrize("metric", ["w2", "wkl"])
def test_standardising_removes_units(metric):
    rows = np.random.default_rng(0).normal(size=(25, 12, 3))
    plain, other = (
        Gaussian.from_samples(rows),
        Gaussian.from_samples(rows * [1e-5, 1, 1e5]),
    )
    assert_allclose(
        *(pairwise(g, metric=metric, standardize=True) for g in (plain, other))
    )
    assert_allclose(
        *(
            getattr(gaussian, metric)(g[0], g[1:], standardize=True)
            for g in (plain, other)
        )
    )
