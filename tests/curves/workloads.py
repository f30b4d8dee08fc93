"""Data of any size, and the jobs that the survey times on them."""

from functools import partial

import numpy as np

from statnb import curves


def walks(count, points, seed=3):
    rng, grid = np.random.default_rng(seed), np.linspace(0, 24, points)
    paths = rng.normal(0, points**-0.5, (count, points)).cumsum(axis=1)
    return {
        "grid": grid,
        "Y": np.exp(np.sin(grid / 4)) + paths + rng.normal(0, 0.3, paths.shape),
    }


def two_groups(count):
    first = walks(count // 2, 96)
    return {
        "grid": first["grid"],
        "Y1": first["Y"],
        "Y2": walks(count // 2, 96, 4)["Y"] / 2,
    }


def images(pixels):
    axis = np.linspace(0, 1, round(pixels**0.5))
    noise = np.random.default_rng(5).normal(size=(20, len(axis), len(axis)))
    return {"grid": (axis, axis), "Y": np.outer(np.sin(5 * axis), axis) + noise}


many, long = partial(walks, points=96), partial(walks, 20)
covariance = partial(curves.covariance_derivatives, bandwidth=3)


def visits(subjects):
    rng = np.random.default_rng(6)
    by = np.repeat(np.arange(subjects), rng.integers(2, 10, subjects))
    t, z = rng.random(len(by)), rng.normal(size=(3, subjects))[:, by]
    y = np.sin(4 * t) + z[0] + z[1] * t + 0.4 * z[2] * np.cos(6 * t)
    return {"t": t, "y": y + rng.normal(0, 0.3, len(t)), "by": by}
