"""Whole fits, with standard errors, beside the fastest peer for each model."""

import warnings

import numpy as np
import pandas as pd

from benchmarks.cases import Agreement, Case, Data, Peer, no_lower
from benchmarks.events_real import REAL_CASES
from statnb import events
from tools import ROOT

JAPAN = ROOT.parent / "shared/data/events/japan_jma.csv"
HAWKES = events.ExpHawkes(mu=0.5, eta=0.5, beta=2.0)
AS_LIKELY = no_lower("log-likelihood", 1e-4)


def simulated(model: events.PointProcess, end: float, **options: object):
    def data(scale: int) -> Data:
        path = model.simulate((0, end * scale), rng=7, **options)
        marks = {"magnitudes": path.magnitudes, "components": path.components}
        columns = {k: np.array(v) for k, v in marks.items() if v is not None}
        return {"times": np.array(path.times), "end": end * scale, **columns}

    return data


def japan(scale: int) -> Data:
    table = pd.read_csv(JAPAN)
    times, magnitudes = table["time"].to_numpy(), table["magnitude"].to_numpy()
    return {"times": times, "magnitudes": magnitudes, "end": 29950.0}


def whole_fit(model: type[events.PointProcess], **options: float):
    def call(data: Data) -> float:
        marks = {k: data[k] for k in ("magnitudes", "components") if k in data}
        checked = events.Events(data["times"], (0, data["end"]), **marks, **options)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            result = events.fit(model, checked)
        assert np.isfinite(result.se["mu"]).all()
        return result.loglik

    return call


def hawkes_rs(data: Data) -> float:
    from hawkes import multivariate, univariate

    times, end = data["times"], float(data["end"])
    if "components" not in data:
        return -univariate.fit(times, end).negative_log_likelihood
    streams = [times[data["components"] == k] for k in np.unique(data["components"])]
    return -multivariate.fit(streams, end).negative_log_likelihood


def omi_hawkes(data: Data) -> float:
    import Hawkes

    model = Hawkes.estimator().set_kernel("pow").set_baseline("const")
    model.fit(data["times"], [0, data["end"]], opt=["ste"])
    return model.L


def hawkesbook(data: Data) -> int:
    from hawkesbook import exp_simulate_by_composition_alt

    return len(exp_simulate_by_composition_alt(np.array([0.5, 1.0, 2.0]), data["end"]))


HAWKESBOW = """
found <- mle(times, "Exponential", end, init = c(1, 0.5, 1))
errors <- sqrt(diag(solve(-found$model$ddloglik(times, end))))
found$model$loglik(times, end)
"""
SAPP = """
found <- etasap(times, magnitudes, threshold = 4.5, reference = 4.5,
                parami = c(0.2, 0.02, 0.02, 1, 1.1), tstart = 0, zte = end,
                approx = 2, plot = FALSE)
-found$ngmle
"""
SAME_RATE = Agreement("counts within 2%", lambda a, b: abs(a / b - 1) < 0.02)
FIVE = events.MultiHawkes(
    mu=np.full(5, 0.1),
    eta=0.3 * np.eye(5) + 0.2 * np.roll(np.eye(5), 1, axis=0),
    beta=2.0,
)
AFTERSHOCKS = simulated(
    events.ETAS(mu=0.5, K=0.02, c=0.01, alpha=1.2, p=1.2),
    105_000,
    magnitudes=events.GutenbergRichter(b=1.0, m0=3.0, m_max=8.0),
)


def moment_test(data: Data) -> float:
    result = events.fit(
        events.ExpHawkes, events.Events(data["times"], (0, data["end"]))
    )
    return events.goodness_of_fit(result, rng=0).pvalue


CASES = [
    Case(
        "Exponential Hawkes, 3,000 events",
        simulated(HAWKES, 3000),
        whole_fit(events.ExpHawkes),
        [
            Peer("hawkes-rs", "hawkes-rs", hawkes_rs, AS_LIKELY, target=2),
            Peer("hawkesbow", "hawkesbow", HAWKESBOW, AS_LIKELY),
        ],
        note="Our times include the input checks and the standard errors. "
        "hawkes-rs and SAPP give no standard errors.",
    ),
    Case(
        "Exponential Hawkes, 500,000 events",
        simulated(HAWKES, 500_000),
        whole_fit(events.ExpHawkes),
        [
            Peer("hawkes-rs", "hawkes-rs", hawkes_rs, AS_LIKELY, target=20),
            Peer("hawkesbow", "hawkesbow", HAWKESBOW, AS_LIKELY, target=5),
        ],
    ),
    Case(
        "Five components, 100,000 events",
        simulated(FIVE, 100_000),
        whole_fit(events.MultiHawkes),
        [Peer("hawkes-rs", "hawkes-rs", hawkes_rs, AS_LIKELY, target=100)],
    ),
    Case(
        "Power law, 5,000 events",
        simulated(events.PowerHawkes(mu=0.5, K=0.0634, c=0.1, p=1.8), 5000),
        whole_fit(events.PowerHawkes),
        [Peer("Hawkes", "Hawkes", omi_hawkes, AS_LIKELY, target=100)],
        note="Hawkes runs with its Cython kernels.",
    ),
    Case(
        "ETAS, 100,000 events",
        AFTERSHOCKS,
        whole_fit(events.ETAS, m0=3.0),
        growth_limit=20,
    ),
    Case(
        "ETAS, a million events",
        lambda scale: AFTERSHOCKS(10 * scale),
        whole_fit(events.ETAS, m0=3.0),
        memory_limit_mb=1000,
    ),
    Case(
        "Simulating a million Hawkes events",
        lambda scale: {"end": 1e6 * scale},
        lambda data: len(HAWKES.simulate((0, data["end"]), rng=0)),
        [Peer("hawkesbook", "hawkesbook", hawkesbook, SAME_RATE, target=1)],
    ),
    Case(
        "Moment test with 999 refits, 1,000 events",
        simulated(HAWKES, 1000),
        moment_test,
    ),
]
if JAPAN.exists():
    CASES.append(
        Case(
            "ETAS, 13,724 Japanese earthquakes",
            japan,
            whole_fit(events.ETAS, m0=4.5),
            # SAPP reports its own approximation to the likelihood.
            [Peer("SAPP", "SAPP", SAPP, no_lower("log-likelihood", 0.01), target=100)],
            note="SAPP runs with approx=2, from a start near the answer.",
        )
    )
    CASES += REAL_CASES
