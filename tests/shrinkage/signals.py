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


def other_shapes(n):
    """Curves from 0 to 1 that played no part in the design of the smoothers."""
    rng, t = np.random.default_rng(2027), np.arange(n) / n
    places, heights = np.sort(rng.random(9)), rng.normal(size=9)
    ecg = pywt.data.ecg()
    shapes = {
        "waves": np.cos(np.outer(t, rng.normal(0, 25, 30)) + 7 * rng.random(30)).sum(1),
        "steps": (t[:, None] > places) @ heights,
        "corners": np.interp(t, places, heights),
        "peaks": np.exp(-(((t[:, None] - places) / (0.01 * np.exp(heights))) ** 2)).sum(
            1
        ),
        "decays": (np.exp(-40 * abs(t[:, None] - places)) * (t[:, None] > places)).sum(
            1
        ),
        "growth": 1 / (1 + np.exp(8 - 14 * t)),
        "epidemic": t**4 * np.exp(-14 * t),
        "chirp": np.sin(90 * t**2),
        "cusp": abs(t - 0.37) ** 0.5,
        "heartbeat": np.interp(t, np.arange(len(ecg)) / len(ecg), ecg),
        "ascent": np.interp(
            t, np.arange(512) / 512, pywt.data.ascent()[200:260].mean(0)
        ),
    }
    return {name: (v - v.min()) / np.ptp(v) for name, v in shapes.items()}
