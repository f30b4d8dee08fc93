"""Data of any size, and the jobs that the survey times on them."""

import numpy as np


def skewed(n):
    rng = np.random.default_rng(1)
    x = rng.gamma(4, 10, n)
    return {"x": x, "y": np.sqrt(x) + np.cos(x / 7) + rng.normal(0, 0.5, n)}


def cloud(n):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(n, 2))
    return {"x": x, "y": np.tanh(x[:, 0]) * np.cos(x[:, 1]) + rng.normal(0, 0.3, n)}
