"""Data of any size, and the jobs that the survey times on them."""

from dataclasses import dataclass

import numpy as np

from statnb import events as ev

LAW = ev.GutenbergRichter(b=1.1, m0=2.0, m_max=7.0)


def clustered(n, *marks):
    """Bursts from no model of ours, at a mean rate of 1, with the `marks` named."""
    rng = np.random.default_rng(1)
    times = rng.uniform(0, n, n)
    for first in (n // 2, 3 * n // 4):
        times[first:] = rng.choice(times[:first], n - first) + rng.lognormal(
            -1, 1, n - first
        )
    columns = {
        "magnitudes": LAW.sample(n, rng=rng),
        "components": rng.integers(3, size=n),
    }
    return {"times": times % n, **{name: columns[name] for name in marks}}


def regular(n):
    return {"times": np.arange(n) + np.random.default_rng(2).random(n)}


def days(n):
    return {"times": np.floor(clustered(n)["times"])}


def events(times, **options):
    return ev.Events(times, (0, len(times)), **options)


def fitting(model, **options):
    return lambda **data: ev.fit(model, events(**data, **options))


@dataclass(frozen=True)
class Renewal(ev.PointProcess):
    shape: float
    scale: float
    positive = ("shape", "scale")

    def rate(self, t, path):
        return self.shape / self.scale * (path.age(t) / self.scale) ** (self.shape - 1)


def cyclic(times):
    return ev.fit(ev.Hawkes, events(times), period=24)


def epicentres(n):
    """Bursts along a few hundred faults, each burst in one place."""
    rng, data = np.random.default_rng(3), clustered(n, "magnitudes")
    faults = rng.uniform(0.5, 3.5, (300, 2))
    places = faults[(data["times"] // 2).astype(int) % 300] + rng.normal(
        0, 0.02, (n, 2)
    )
    places[: n // 2] = rng.uniform(0, 4, (n // 2, 2))
    return data | {"locations": places}


def in_space(**data):
    import shapely

    return ev.fit(ev.SpaceTimeETAS, events(**data, region=shapely.box(0, 0, 4, 4)))


def after_fit(then):
    return lambda times: then(ev.fit(ev.ExpHawkes, events(times)))


quakes, streams = (lambda n, m=m: clustered(n, m) for m in ("magnitudes", "components"))


def simulation(model, **options):
    def call(end):
        return model.simulate(end, rng=0, **options)

    sizes = {"small": 100, "large": 10**6, "unit": "events"}
    return {"data": lambda n: {"end": n}, **sizes, "label": "simulated", "call": call}
