"""Simulated events on an island with a lake, made without the library."""

import numpy as np
import shapely

from tests.replicated.settings import HAUNTS

COAST = shapely.Polygon([(0, 0), (10, 1), (11, 5), (6, 5.5), (5, 8), (1, 7)])


ISLAND = COAST - shapely.Point(3.5, 3.5).buffer(1.2)


def island_events(n, seed, scale=10):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.gamma([2.5, 1.5, 0.8], scale, (n, 3)))
    k = np.repeat(np.tile(np.arange(3), n), counts.ravel())
    points, left = np.empty((len(k), 2)), np.arange(len(k))
    while len(left):
        points[left] = rng.normal(HAUNTS[k[left]], 1.3)
        left = left[~shapely.intersects_xy(ISLAND, *points[left].T)]
    return np.split(points, np.cumsum(counts.sum(axis=1))[:-1])
