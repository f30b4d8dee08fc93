"""Slow likelihoods, straight from the definitions, and models that tests share."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, stats

from statnb import events as ev

LAW = ev.GutenbergRichter(b=1.0, m0=3.0, m_max=7.0)


@dataclass(frozen=True)
class Weibull(ev.PointProcess):
    shape: float
    scale: float
    positive = ("shape", "scale")

    def rate(self, t, path):
        return self.shape / self.scale * (path.age(t) / self.scale) ** (self.shape - 1)


MODELS = {
    "poisson": ev.Poisson(1.0),
    "trend": ev.LogLinearPoisson(0.3, -0.001),
    "periodic": ev.LogLinearPoisson(0.0, 0.6, -0.4, period=24),
    "hawkes": ev.ExpHawkes(0.5, 0.5, 2.0),
    "multi": ev.MultiHawkes([0.3, 0.2], [[0.3, 0.15], [0.5, 0.2]], 1.5),
    "multi, two decays": ev.MultiHawkes(
        [0.3, 0.2], [[0.3, 0.15], [0.5, 0.2]], [0.7, 9]
    ),
    "power": ev.PowerHawkes(0.5, 0.0634, 0.1, 1.8),
    "etas": ev.ETAS(0.5, 0.02, 0.01, 1.2, 1.25),
    "recursive": ev.Recursive(0.3, 0.7, 2.0, 1.0),
    "self-correcting": ev.SelfCorrecting(0.0, 0.5, 0.5),
    "shot noise": ev.ShotNoise(0.3, 3.0, 2.0),
    "user's": Weibull(1.8, 1.1),
}

SPACE_TIME = ev.SpaceTimeETAS(0.5, 0.02, 1.2, 0.01, 1.1, 100, 1.0, 0.8, 1.0)


def simulate(model, window, rng, **options):
    marks = {"magnitudes": LAW} if isinstance(model, ev.ETAS) else {}
    return model.simulate(window, rng=rng, **marks, **options)


def refit(model, data, scale=1):
    """Fits the class of `model`, with no hint of its parameters."""
    settings = {}
    if getattr(model, "period", None):
        settings["period"] = model.period * scale
    if isinstance(model, ev.MultiHawkes):
        settings["shared_decay"] = not np.ndim(model.beta)
    return ev.fit(type(model), data, **settings)


def linear_loglik(times, end, mu, kernel, mass, weights=1.0):
    """The double sum, for a window from 0 and a kernel with the integral `mass`."""
    lag = times[times >= 0, None] - times
    lam = mu + np.sum(weights * kernel(np.abs(lag)), axis=1, where=lag > 0)
    spent = weights * (mass(end - times) - mass(np.maximum(-times, 0)))
    return np.log(lam).sum() - mu * end - spent.sum()


def exponential(beta):
    return lambda x: beta * np.exp(-beta * x), lambda x: -np.expm1(-beta * x)


def omori(c, p):
    def mass(x):
        return (
            np.log1p(x / c) if p == 1 else ((x + c) ** (1 - p) - c ** (1 - p)) / (1 - p)
        )

    return lambda x: (x + c) ** -p, mass


def recursive_loglik(times, end, mu, kappa, beta, alpha):
    kernel, mass = exponential(beta)
    weights = np.zeros(len(times))
    for i, t in enumerate(times):
        before = times < t
        weights[i] = (
            kappa * (mu + weights[before] @ kernel(t - times[before])) ** -alpha
        )
    return linear_loglik(times, end, mu, kernel, mass, weights)


def multi_loglik(times, components, end, mu, eta, beta):
    total = 0.0
    for k, decay in enumerate(np.broadcast_to(beta, len(mu))):
        kernel, mass = exponential(decay)
        lag = times[(times >= 0) & (components == k), None] - times
        effect = eta[k, components]
        total += np.log(
            mu[k] + np.sum(effect * kernel(abs(lag)), 1, where=lag > 0)
        ).sum()
        total -= mu[k] * end + effect @ (
            mass(end - times) - mass(np.maximum(-times, 0))
        )
    return total


def shot_noise_loglik(times, end, nu, m, beta, size=70):
    """Matrix exponentials of the hidden queue."""
    k = np.arange(size)
    fires = np.diag(beta * k[1:], -1)
    silent = nu * stats.poisson.pmf(k - k[:, None], m) - np.diag(nu + beta * k)
    f, total = linalg.expm((silent + fires) * 60 / beta)[0], 0.0
    for gap in np.diff(times, prepend=0.0):
        f = f @ linalg.expm(silent * gap) @ fires
        total, f = total + np.log(f.sum()), f / f.sum()
    return total + np.log(np.sum(f @ linalg.expm(silent * (end - times[-1]))))
