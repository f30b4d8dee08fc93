"""The public calls of `events`, for the shared checks and the survey."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from statnb import events as ev
from tests.changes import rescaled, shifted, shuffled
from tests.events import workloads as big
from tests.events.oracles import LAW, MODELS, SPACE_TIME
from tests.registry import Call


def single(values):
    """The harness holds a lone number as an array of one."""
    return np.asarray(values)[0] if np.shape(values) == (1,) else values


def events(resolution=None, **given):
    return ev.Events(**given, resolution=single(resolution))


def observed(model, end, seed=0, marks=(), **options):
    path = cache(lambda: MODELS[model].simulate((0, end), rng=seed, **options))
    data = {
        name: lambda name=name: np.array(getattr(path(), name))
        for name in ("times", *marks)
    }
    return data | {"window": np.array([0.0, end])}


def clock_changes(data, powers):
    rows = [name for name in data if name not in ("window", "resolution")]
    lengths = [name for name in ("times", "window", "resolution") if name in data]
    return [
        rescaled(*lengths, powers=powers),
        shifted("times", "window", by=1e3),
        shuffled(*rows),
    ]


def fitted(model, data, label="", rtol=1e-4):
    """The residuals have no unit, whatever the parameters have."""
    return Call(
        f"fit Fit Events {model.__name__}",
        lambda **given: ev.fit(model, events(**given)),
        data,
        lambda result: result.residuals,
        clock_changes(data, 0),
        rtol,
        label or f"fit {model.__name__}",
        are_labels=["components"],
        empty_ok=["times"] if model is ev.Poisson else [],
    )


def from_hawkes(names, call, answer):
    def run(**given):
        data = ev.Events(**given)
        return call(ev.fit(ev.ExpHawkes, data), data.duration)

    return Call(names, run, HAWKES, answer, clock_changes(HAWKES, 0), 1e-4)


def evaluated(model, **options):
    """The constructor, with its likelihood and its sampler."""
    data = cache(lambda: model.simulate((0, 20), rng=0, **options))

    def call(**params):
        built = type(model)(**{name: single(v) for name, v in params.items()})
        if isinstance(model, ev.MultiHawkes):  # Row labels would rename its components.
            built = replace(built, labels=model.labels)
        path = built.simulate((0, 20), rng=0, max_events=10_000, **options)
        return built.loglik(data()), built.intensity(data(), [3, 20]), path.times

    params = {name: np.atleast_1d(value) for name, value in model.params.items()}
    return Call(type(model).__name__, call, params)


@dataclass(frozen=True)
class Ageing(ev.PointProcess):
    rate_of_ageing: float
    positive = ("rate_of_ageing",)

    def rate(self, t, path):
        return self.rate_of_ageing * path.age(t)

    def integral(self, start, stop, path):
        return (
            self.rate_of_ageing * (stop - start) * (path.age(stop) - (stop - start) / 2)
        )


def law_values(b, m0, m_max):
    law = ev.GutenbergRichter(*map(single, (b, m0, m_max)))
    m = law.sample(5, rng=0)
    return m, law.pdf(m), law.cdf(m), law.sf(m)


def located(window, **given):
    import shapely

    return ev.Events(window=window, **given, m0=3.0, region=shapely.box(0, 40, 4, 43))


@cache
def catalogue():
    import shapely

    box = shapely.box(0, 40, 4, 43)
    return SPACE_TIME.simulate((0, 300), region=box, magnitudes=LAW, rng=0)


def scored(times, window):
    data = ev.Events(times, window)
    return ev.fit(ev.ExpHawkes, data).score(data)


CATALOGUE = {
    name: lambda name=name: np.array(getattr(catalogue(), name))
    for name in ("times", "magnitudes", "locations")
} | {"window": np.array([0.0, 300])}
HAWKES = observed("hawkes", 120)
QUAKES = observed("etas", 200, 3, ["magnitudes"], magnitudes=LAW)
ROUNDED = HAWKES | {
    "times": lambda: np.floor(HAWKES["times"]()),
    "resolution": np.array([1.0]),
}


CALLS = [
    fitted(ev.Poisson, HAWKES)
    .timed(big.clustered, 100, 10**6, "events", call=big.events, names="Events")
    .timed(
        big.clustered,
        100,
        10**6,
        "events",
        call=big.fitting(ev.Poisson),
        names="fit Poisson",
    ),
    fitted(ev.LogLinearPoisson, HAWKES).timed(
        big.clustered,
        100,
        10**6,
        "events",
        call=big.fitting(ev.LogLinearPoisson),
        names="fit LogLinearPoisson",
    ),
    fitted(ev.ExpHawkes, HAWKES).timed(
        big.clustered,
        100,
        10**6,
        "events",
        call=big.fitting(ev.ExpHawkes),
        names="fit Fit ExpHawkes",
    ),
    fitted(ev.ExpHawkes, ROUNDED, "rounded times").timed(
        big.days,
        100,
        30_000,
        "events",
        "rounded times",
        call=big.fitting(ev.ExpHawkes, resolution=1),
        names="fit ExpHawkes",
    ),
    fitted(ev.MultiHawkes, observed("multi", 200, marks=["components"])).timed(
        big.streams,
        100,
        200_000,
        "events",
        call=big.fitting(ev.MultiHawkes),
        names="fit MultiHawkes",
    ),
    fitted(ev.PowerHawkes, observed("power", 400)).timed(
        big.clustered,
        100,
        100_000,
        "events",
        call=big.fitting(ev.PowerHawkes),
        names="fit PowerHawkes",
    ),
    fitted(ev.ETAS, QUAKES).timed(
        big.quakes, 100, 100_000, "events", call=big.fitting(ev.ETAS), names="fit ETAS"
    ),
    fitted(ev.Hawkes, HAWKES).timed(
        big.clustered, 100, 200_000, "events", call=big.cyclic, names="fit Hawkes"
    ),
    Call(
        "fit Events SpaceTimeETAS",
        lambda **given: ev.fit(ev.SpaceTimeETAS, located(**given)),
        CATALOGUE,
        lambda result: (result.residuals, result.background_probability),
        clock_changes(CATALOGUE, 0),
        1e-3,
        "fit SpaceTimeETAS",
    ).timed(
        big.epicentres,
        100,
        10_000,
        "events",
        call=big.in_space,
        names="fit SpaceTimeETAS",
    ),
    Call("Score", scored, HAWKES, changes=[shifted("times", "window", by=1e3)]),
    fitted(ev.Recursive, observed("recursive", 150)).timed(
        big.clustered,
        100,
        100_000,
        "events",
        call=big.fitting(ev.Recursive),
        names="fit Recursive",
    ),
    fitted(ev.SelfCorrecting, observed("self-correcting", 100)).timed(
        big.regular,
        100,
        200_000,
        "events",
        call=big.fitting(ev.SelfCorrecting),
        names="fit SelfCorrecting",
    ),
    fitted(ev.ShotNoise, observed("shot noise", 40)).timed(
        big.clustered,
        100,
        10_000,
        "events",
        call=big.fitting(ev.ShotNoise),
        names="fit ShotNoise",
    ),
    Call(
        "PointProcess Path Timeline Terms",
        lambda **given: ev.fit(Ageing, ev.Events(**given)),
        HAWKES,
        lambda result: result.residuals,
        clock_changes(HAWKES, 0),
        1e-4,
    ).timed(
        big.clustered,
        100,
        2000,
        "events",
        "a model of your own",
        call=big.fitting(big.Renewal),
        names="fit PointProcess Path Timeline Terms",
    ),
    from_hawkes(
        "goodness_of_fit GoodnessOfFit",
        lambda result, _: ev.goodness_of_fit(result, n_resamples=19),
        lambda test: (test.statistic, list(test.pvalues.values())),
    ).timed(big.clustered, 100, 2000, "events", call=big.after_fit(ev.goodness_of_fit)),
    from_hawkes(
        "excitation_test",
        lambda result, _: ev.excitation_test(result, n_resamples=9),
        lambda test: (test.statistic, test.pvalue),
    ).timed(big.clustered, 100, 2000, "events", call=big.after_fit(ev.excitation_test)),
    from_hawkes(
        "Forecast",
        lambda result, span: result.forecast(span / 10, n_draws=20, rng=0),
        lambda forecast: forecast.counts,
    ).timed(
        big.clustered,
        100,
        100_000,
        "events",
        call=big.after_fit(lambda fit: fit.forecast(100, rng=0)),
    ),
    Call(
        "b_value BValue",
        lambda **given: ev.b_value(ev.Events(**given)),
        QUAKES,
        changes=[*clock_changes(QUAKES, 0), shifted("magnitudes", by=-4)],
    ).timed(
        big.quakes,
        100,
        10**6,
        "events",
        call=lambda **data: ev.b_value(big.events(**data)),
    ),
    Call(
        "GutenbergRichter",
        law_values,
        {"b": np.array([1.0]), "m0": np.array([3.0]), "m_max": np.array([8.0])},
        changes=[shifted("m0", "m_max", moves=(1, 0, 0, 0), by=-5)],
    ).timed(
        lambda n: {"n": n}, 100, 10**6, "events", call=partial(big.LAW.sample, rng=0)
    ),
    *(
        evaluated(MODELS[name])
        for name in ("trend", "power", "recursive", "self-correcting")
    ),
    evaluated(MODELS["hawkes"]).timed(**big.simulation(ev.ExpHawkes(0.3, 0.7, 1.0))),
    evaluated(MODELS["multi"]).timed(
        **big.simulation(ev.MultiHawkes([0.2, 0.2], [[0.4, 0.1], [0.3, 0.4]], 1.0))
    ),
    evaluated(MODELS["shot noise"]).timed(**big.simulation(ev.ShotNoise(0.25, 4, 1))),
    evaluated(ev.Poisson(2.0)),
    evaluated(MODELS["etas"], magnitudes=LAW).timed(
        **big.simulation(ev.ETAS(0.5, 0.02, 0.01, 1.2, 1.2), magnitudes=big.LAW)
    ),
    Call(
        "goodness_of_fit",
        lambda **given: ev.goodness_of_fit(
            ev.fit(ev.ExpHawkes, ev.Events(**given)), method="martingale"
        ),
        HAWKES,
        lambda test: (test.statistic, test.pvalue),
        label="martingale",
    ),
]
