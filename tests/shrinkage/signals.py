"""Curves with a known truth, and the measures that several tests share."""

import numpy as np
import pywt

from statnb.shrinkage.alternatives import EXPANSIONS

NINE = (*EXPANSIONS, "anscombe")
SIGNALS = (
    "Blocks",
    "Bumps",
    "HeaviSine",
    "Doppler",
    "Piece-Regular",
    "Piece-Polynomial",
    "Sine",
)


def signal(name, n, low=0.0, high=1.0):
    if name == "Sine":
        shape = np.sin(4 * np.pi * np.arange(n) / n)
    else:
        shape = pywt.data.demo_signal(name, n)[:n]
    return low + (high - low) * (shape - shape.min()) / np.ptp(shape)


def mse(estimate, truth):
    return np.mean((estimate - np.asarray(truth)) ** 2)


def coverage(interval, truth):
    return np.mean((interval.low <= truth) & (truth <= interval.high))


def geometric_mean(values):
    return np.exp(np.mean(np.log(values)))
