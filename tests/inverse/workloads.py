"""Data of any size, and the jobs that the survey times on them."""

import numpy as np

from statnb.inverse import (
    Grid,
    MaternPrior,
    blur,
    krige,
    maximize_evidence,
    point_samples,
    posterior,
)


def survey(n):
    rng = np.random.default_rng(1)
    points = rng.beta(2, 2, (n, 2))
    field = np.sin(9 * points[:, 0] * points[:, 1]) + np.abs(points[:, 0] - 0.4)
    return {"points": points, "y": field + rng.normal(0, 0.1, n)}


def model(points, nodes, width=None):
    side = int(nodes**0.5)
    grid = Grid((side, side), 1 / (side - 1))
    G = point_samples(grid, points)
    G = G if width is None else G @ blur(grid, width)
    return {"G": G, "prior_cov": MaternPrior(grid, 0.3), "noise_sd": 0.1}


def solved(**problem):
    post = posterior(**problem)
    post.band()  # The mean and the variances are worked out on first use.
    return post


def kriged(points, y):
    return solved(y=y, **model(points, 2500))


def mapped(points, y):
    return krige(points, y).predict(points)


def deblurred(points, y, nodes):
    return solved(y=y, **model(points, nodes, 0.04))


def tuned(points, y):
    return maximize_evidence(y=y, **model(points, 2500))


def regression(n):
    rng = np.random.default_rng(2)
    G = rng.normal(size=(n, 100))
    return {"G": G, "y": G[:, :10].sum(axis=1) + rng.normal(size=n)}


def ridge(G, y):
    return solved(G=G, y=y, prior_cov=1, noise_sd=1)
