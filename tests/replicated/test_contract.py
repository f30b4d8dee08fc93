from functools import partial

import numpy as np

from statnb.replicated import fit, fit_binned
from tests.contract import Entry, contract
from tests.replicated.settings import ISLAND, Setting, island_events

events = Setting(40, [0.3, 0.7], 0.12, [2, 2], 8).events(0)
times = np.round(200 * np.concatenate(events))
by = np.repeat(np.arange(40.0), [len(e) for e in events])
edges = np.arange(0.0, 201, 10)
counts = np.array([np.histogram(200 * e, edges)[0] for e in events], float)
maps = island_events(20, 0)
months = np.repeat(np.arange(20), [len(m) for m in maps])


def in_time(events, exposure=None):
    return fit(
        events, by=by[: len(events)], window=(0, 200), n_components=2, exposure=exposure
    )


def in_space(events):
    return fit(events, by=months[: len(events)], window=ISLAND, n_components=2)


def resampled(events):
    return in_time(events).bootstrap(3)


test_contract = contract(
    Entry(
        "time",
        in_time,
        {"events": times, "exposure": 1 + np.arange(40.0) % 2},
        same_rows=False,
    ),
    Entry("space", in_space, {"events": np.vstack(maps)}),
    Entry(
        "binned",
        partial(fit_binned, n_components=2),
        {"counts": counts, "edges": edges},
        same_rows=False,
    ),
    Entry("bootstrap", resampled, {"events": times}),
)
