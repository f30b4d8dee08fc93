"""Component models against tomotopy's Gibbs sampler for topic models."""

import numpy as np
import pandas as pd

from benchmarks.cases import Agreement, Case, Peer
from statnb.datasets import departures
from statnb.replicated import GaussianKernels, fit, fit_binned
from tests.replicated.island import ISLAND, island_events
from tests.replicated.settings import GRID, Setting, haunts, matched_error


def in_time(n, p, sd, scale):
    def data(factor):
        shapes = np.resize([1.0, 1.6, 1.2], p)
        setting = Setting(n * factor, np.arange(1, p + 1) / (p + 1), sd, shapes, scale)
        events = setting.events(n + p)
        return {
            "events": events,
            "p": p,
            "window": (0, 1),
            "at": GRID,
            "truth": setting.components(),
        }

    return data


def in_space(factor):
    at = GaussianKernels(ISLAND).grid()
    return {
        "events": island_events(1000 * factor, 7),
        "p": 3,
        "window": ISLAND,
        "at": at,
        "truth": haunts(at),
    }


def ours(scores):
    def call(data):
        result = fit(data["events"], window=data["window"], n_components=data["p"])
        if scores:
            result.scores
        return matched_error(result.model.components(data["at"]), data["truth"])

    return call


def hourly_flights(factor):
    flights = departures()
    counts = pd.crosstab(flights.day, flights.hour.astype(int))
    return counts.reindex(columns=range(4, 28), fill_value=0)


def cell_numbers(points):
    """As many cells as `fit` uses; in time, the fewest that it may choose."""
    if points.ndim == 1:
        return np.minimum(points * 68, 67).astype(int)
    side = 0.375 * np.sqrt(ISLAND.area / 60)
    return (points / side).astype(int) @ [1000, 1]


def topics(data):
    import tomotopy

    model = tomotopy.LDAModel(k=data["p"], seed=1)
    for points in data["events"]:
        if len(points):
            model.add_doc(list(map(str, cell_numbers(points).tolist())))
    model.train(500, workers=1)
    place = {int(word): i for i, word in enumerate(model.used_vocabs)}
    weights = np.array([[*model.get_topic_word_dist(k), 0] for k in range(data["p"])])
    curves = weights[:, [place.get(cell, -1) for cell in cell_numbers(data["at"])]]
    return matched_error(curves, data["truth"])


def tomotopy(target):
    closer = Agreement("our L1 error is no larger", lambda ours, theirs: ours <= theirs)
    return [Peer("tomotopy, 500 sweeps", "tomotopy", topics, closer, target)]


CASES = [
    Case(
        "2 components, 1,000 replicates of 30 events",
        in_time(1000, 2, 0.14, 11.5),
        ours(True),
        tomotopy(4),
        note="Fits choose their smoothing and, unless noted, score every replicate.",
    ),
    Case(
        "3 components, 1,000 replicates of 30 events",
        in_time(1000, 3, 0.1, 8),
        ours(True),
        tomotopy(4),
    ),
    Case(
        "3 components, 5,000 replicates of 30 events",
        in_time(5000, 3, 0.1, 8),
        ours(True),
        tomotopy(4),
    ),
    Case(
        "3 components, 2,000 replicates of 8 events",
        in_time(2000, 3, 0.09, 2.1),
        ours(True),
        tomotopy(4),
    ),
    Case(
        "6 components, 1,000 replicates of 60 events, no scores",
        in_time(1000, 6, 0.055, 8),
        ours(False),
        tomotopy(2),
    ),
    Case(
        "6 components, 1,000 replicates of 60 events",
        in_time(1000, 6, 0.055, 8),
        ours(True),
        tomotopy(2),
        note="Each of our scores is a mean over 256 or more nodes; tomotopy's is one draw.",
    ),
    Case(
        "3 components in a polygon, 1,000 replicates of 48 events",
        in_space,
        ours(True),
        tomotopy(2),
    ),
    Case(
        "Cross-validated, 3 components, 1,000 replicates of 30 events",
        in_time(1000, 3, 0.1, 8),
        lambda data: fit(data["events"], window=data["window"]).n_components,
    ),
    Case(
        "Cross-validated, a year of flights by the hour",
        hourly_flights,
        lambda counts: fit_binned(counts, np.arange(25)).n_components,
        note="Real, overdispersed counts.",
    ),
    Case(
        "3 components, 1e4 replicates of 30 events",
        in_time(10_000, 3, 0.1, 8),
        ours(True),
        growth_limit=15,
    ),
    Case(
        "3 components, 1e5 replicates, 3e6 events",
        in_time(100_000, 3, 0.1, 8),
        ours(True),
        memory_limit_mb=1000,
    ),
]
