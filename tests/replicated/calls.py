"""The public calls of `replicated`, for the shared checks and the survey."""

from functools import cache, partial

import numpy as np

from statnb.replicated import BSplines, ComponentModel, GaussianKernels, fit, fit_binned
from tests.changes import rescaled, shifted, shuffled
from tests.registry import Call
from tests.replicated import workloads as big
from tests.replicated.settings import Setting

draws = Setting(30, [0.3, 0.7], 0.12, [2, 2], 8).events(0)
times = np.round(200 * np.concatenate(draws))
by = np.repeat(np.arange(30.0), [len(e) for e in draws])
window, edges = np.array([0.0, 200]), np.arange(0.0, 201, 20)
counts = np.array([np.histogram(200 * e, edges)[0] for e in draws], float)
exposure = 1 + np.arange(30.0) % 3
points = np.column_stack([times, np.random.default_rng(0).integers(0, 100, len(by))])
corners = np.array([[0.0, 0], [200, 0], [200, 100], [0, 100]])


def loadings(result):
    return result.scores, result.summary().to_numpy()


def in_time(events, by, window):
    return fit(events, by=by, window=window, n_components=2)


def in_space(events, by):
    basis = GaussianKernels(hull(corners), spacing=70)
    return fit(events, by=by, basis=basis, n_components=2)


def exposed(events, exposure=None):
    return fit(
        events, by=by[: len(events)], window=(0, 200), n_components=2, exposure=exposure
    )


@cache
def island():
    from tests.replicated.island import ISLAND, island_events

    return ISLAND, island_events(20, 0)


def on_the_island(events):
    coast, maps = island()
    months = np.repeat(np.arange(20), [len(m) for m in maps])
    return fit(events, by=months[: len(events)], window=coast, n_components=2)


def binned(counts, edges, exposure):
    return fit_binned(counts, edges, exposure=exposure, n_components=2)


def posterior(p):
    coef = np.random.default_rng(p).dirichlet(np.ones(13), p)

    def call(events, by, breaks, shape, scale):
        model = ComponentModel(BSplines(breaks), coef, shape, scale)
        return model.posterior(events, by=by)

    data = {"events": times[:60], "by": by[:60], "breaks": edges}
    return Call(
        "ComponentModel BSplines Posterior",
        call,
        data | {"shape": 1.0 + np.arange(p), "scale": np.full(p, 4.0)},
        lambda found: (found.mean, found.sd),
        [
            rescaled("events", "breaks"),
            shifted("events", "breaks"),
            shuffled("events", "by"),
        ],
        label=f"a model of {p} components",
    )


@np.errstate(
    all="ignore"
)  # An older shapely warns of the hard values before we see them.
def hull(corners):
    import shapely

    return shapely.MultiPoint(np.array(corners, float)).convex_hull


CALLS = [
    Call(
        "fit ComponentFit",
        in_time,
        {"events": times, "by": by, "window": window},
        loadings,
        [
            rescaled("events", "window"),
            shifted("events", "window"),
            shuffled("events", "by"),
        ],
        1e-4,
        "fit in time",
        are_labels=["by"],
    )
    .timed(big.table, 40, 2000, "replicates", call=big.in_time)
    .timed(
        partial(big.table, p=5, each=500),
        30,
        300,
        "replicates",
        "five busy components",
        call=partial(big.in_time, n_components=5),
        names="fit",
    ),
    Call(
        "fit",
        in_space,
        {"events": points, "by": by},
        loadings,
        [shuffled("events", "by")],
        1e-4,
        "fit in space",
        are_labels=["by"],
    ).timed(
        big.mapped,
        40,
        10_000,
        "replicates",
        "two components",
        call=big.on_a_map,
        names="fit GaussianKernels",
    ),
    Call(
        "fit_binned",
        binned,
        {"counts": counts, "edges": edges, "exposure": exposure},
        lambda result: (result.scores, result.summary().loc["mean loading"]),
        [
            rescaled("edges"),
            shifted("edges"),
            rescaled("exposure", powers=-1),
            shuffled("counts", "exposure", follows=(True, False)),
        ],
        1e-4,
        unpaired={"exposure": "each replicate's is looked up by its label"},
    ).timed(
        big.binned, 30, 500, "replicates", call=partial(fit_binned, edges=np.arange(25))
    ),
    Call(
        "ComponentBootstrap",
        lambda counts: fit_binned(counts, edges, n_components=1).bootstrap(3),
        {"counts": counts},
        changes=[shuffled("counts")],
    ).timed(
        big.table,
        30,
        500,
        "replicates",
        "20 resamples",
        call=lambda **data: big.in_time(**data, n_components=2).bootstrap(20),
    ),
    posterior(2).timed(
        big.table,
        20,
        50_000,
        "replicates",
        "three components",
        call=lambda **data: big.model(3).posterior(**data),
    ),
    posterior(5)
    .timed(
        big.table,
        20,
        10_000,
        "replicates",
        "scores of eight components",
        call=lambda **data: big.model(8).posterior(**data),
        names="ComponentModel",
    )
    .timed(
        lambda n: {"n": n},
        20,
        100_000,
        "replicates",
        "draws",
        call=lambda n: big.model(3).sample(n),
        names="ComponentModel",
    ),
    Call(
        "GaussianKernels",
        lambda corners: GaussianKernels(hull(corners)).centres,
        {"corners": corners},
        changes=[rescaled("corners", powers=1), shifted("corners", moves=1)],
        indirect={"corners": "shapely makes a polygon of them"},
    ),
    Call(
        "fit",
        exposed,
        {"events": times, "exposure": exposure},
        loadings,
        label="fit with exposures",
    ),
    Call(
        "fit",
        on_the_island,
        {"events": lambda: np.vstack(island()[1])},
        loadings,
        label="fit on an island",
    ),
    Call(
        "ComponentBootstrap",
        lambda events: exposed(events).bootstrap(3),
        {"events": times},
        label="bootstrap in time",
    ),
]
