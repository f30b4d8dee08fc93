"""Simulated data with a known truth, made without the library."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import ndtr, ndtri

GRID = (np.arange(680) + 0.5) / 680


@dataclass
class Setting:
    """Normal densities cut off at 0 and 1, with gamma loadings."""

    n: int
    means: list
    sd: float | list
    shape: list
    scale: float | list

    def __post_init__(self):
        self.p, self.means = len(self.means), np.array(self.means)
        self.sd = self.sd * np.ones(self.p)
        self.low, self.high = (
            ndtr(-self.means / self.sd),
            ndtr((1 - self.means) / self.sd),
        )

    def components(self, at=GRID):
        z = (at[:, None] - self.means) / self.sd
        return (
            np.exp(-z * z / 2) / (np.sqrt(2 * np.pi) * self.sd * (self.high - self.low))
        ).T

    def draw(self, seed, exposure=1.0):
        """The events, and the loadings behind them."""
        rng = np.random.default_rng(seed)
        loadings = rng.gamma(self.shape, self.scale, (self.n, self.p))
        counts = rng.poisson(loadings * np.reshape(exposure, (-1, 1)))
        k = np.repeat(np.tile(np.arange(self.p), self.n), counts.ravel())
        times = self.means[k] + self.sd[k] * ndtri(
            rng.uniform(self.low[k], self.high[k])
        )
        return np.split(times, np.cumsum(counts.sum(axis=1))[:-1]), loadings

    def events(self, seed):
        return self.draw(seed)[0]

    def error(self, curves):
        return matched_error(curves, self.components())


def matched_error(curves, truth):
    """The mean L1 distance after the best matching, for values on an even grid."""
    curves, truth = (a / a.sum(axis=1, keepdims=True) for a in (curves, truth))
    distances = np.abs(curves[:, None] - truth).sum(axis=-1)
    return distances[linear_sum_assignment(distances)].mean()


HAUNTS = np.array([[8.0, 3.2], [3.2, 6.0], [2.5, 1.3]])


def haunts(points):
    return np.exp(-((points - HAUNTS[:, None]) ** 2).sum(axis=-1) / (2 * 1.3**2))


SETTINGS = {
    "2 broad, 200 replicates": Setting(200, [0.3, 0.65], 0.13, [2, 3], 5),
    "2 sparse, 1000 replicates": Setting(1000, [0.3, 0.7], 0.12, [0.6, 0.9], 3),
    "3 overlapping, 365 replicates": Setting(365, [0.25, 0.5, 0.75], 0.1, [1, 2, 3], 8),
    "3 of unequal width, 300 replicates": Setting(
        300, [0.2, 0.5, 0.8], [0.04, 0.18, 0.07], [0.5, 1.5, 0.8], 10
    ),
    "6 narrow, 500 replicates": Setting(500, np.arange(1, 7) / 7, 0.05, [1] * 6, 10),
}
