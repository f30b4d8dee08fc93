"""Data of any size, and the jobs that the survey times on them."""

from functools import partial

import numpy as np

from statnb import gaussian
from statnb.gaussian import Gaussian, pairwise


def clouds(n):
    """Two batches of n samples, each of 15 rows in 6 dimensions."""
    rng = np.random.default_rng(1)
    X, Y = rng.standard_t(5, (2, n, 15, 6)) * np.arange(1, 7)
    return {"p": Gaussian.from_samples(X), "q": Gaussian.from_samples(Y + 1)}


def rows(n):
    return {"X": np.random.default_rng(2).gamma(2, size=(n, 30))}


def of_pairs(name, **options):
    call = partial(getattr(gaussian, name), **options)
    return {"data": clouds, "small": 1, "large": 20_000, "unit": "pairs", "call": call}


def of_lists(metric, large):
    def call(p, q):
        return pairwise(p, q, metric=metric)

    sizes = {"small": 10, "large": large, "unit": "Gaussians a side"}
    return {"data": clouds, **sizes, "label": metric, "call": call}


def covariances(n):
    return {"X": np.random.default_rng(3).normal(size=(n, 20, 8))}


def averaged(X):
    return gaussian.barycenter(gaussian.Gaussian.from_samples(X))
