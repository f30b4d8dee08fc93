"""The mean and the paths of Berger and Holzmann's simulations, and some others."""

import numpy as np
from scipy.signal import lfilter


def mean(x):
    return np.sin(3 * np.pi * (2 * x - 1)) * np.exp(-2 * (2 * x - 1) ** 2)


def slope(x):
    return mean(x + 1e-20j).imag * 1e20


def brownian(rng, n, x):
    return np.cumsum(
        rng.normal(size=(n, len(x))) * np.sqrt(np.diff(x, prepend=0)), axis=1
    )


def smooth(rng, n, x):
    shapes = [2 / 3 * np.sin(np.pi * x), np.sqrt(8) / 3 * np.cos(1.25 * np.pi * x)]
    return rng.normal(size=(n, 2)) @ shapes


def sines(rng, n, x):
    k = np.arange(1, 9)[:, None]
    return rng.normal(size=(n, 8)) @ (np.sin(np.pi * k * x) / k)


def skewed(rng, n, x):
    return (rng.exponential(size=(n, 2)) - 1) @ [np.sin(np.pi * x), np.cos(4 * x)]


def serial(rng, n, x):
    return lfilter([0.7], [1, -0.7], sines(rng, n + 30, x), axis=0)[30:]
