"""Data of any size, and the jobs that the survey times on them."""

from functools import partial

import numpy as np

from statnb.shrinkage import ash


def effects(n):
    rng = np.random.default_rng(1)
    se = rng.gamma(5, 0.2, n)
    return {
        "x": rng.laplace(size=n) * (rng.random(n) < 0.4) + rng.normal(0, se),
        "se": se,
    }


def rates(n):
    rng = np.random.default_rng(2)
    exposure = rng.lognormal(1, 1, n)
    return {"counts": rng.poisson(exposure * rng.weibull(2, n)), "exposure": exposure}


def curve(n):
    t = np.linspace(0, 1, n)
    return np.exp(np.cos(23 * t * t)) + 2 * (t > 0.6)


def series(n):
    return {"y": curve(n) + np.random.default_rng(3).normal(0, np.linspace(0.5, 1, n))}


def counts(n):
    rng = np.random.default_rng(4)
    exposure = rng.gamma(4, 1, n)
    mean = exposure * curve(n) * rng.lognormal(0, 0.4, n)
    return {"counts": rng.poisson(mean), "exposure": exposure}


def with_intervals(shrink):
    return lambda **data: shrink(**data).interval()


skewed = partial(ash, df=6, mixture="halfuniform", mode="estimate")
