"""Divergences against POT and torch. Our times include building and checking the input."""

from functools import partial

import numpy as np

from benchmarks.cases import Case, Peer, within
from statnb.gaussian import Gaussian, barycenter, kl, pairwise, w2


def gaussians(count, d):
    def data(scale):
        rng, shape = np.random.default_rng(d), (2, count * scale, d)
        roots = rng.normal(size=(*shape, 2 * d + 2)) / np.sqrt(2 * d + 2)
        return {"means": rng.normal(size=shape), "covs": roots @ roots.mT}

    return data


def our_table(metric, data):
    return pairwise(*map(Gaussian, data["means"], data["covs"]), metric=metric)


def our_pair(divergence, data):
    return divergence(*map(Gaussian, data["means"][:, 0], data["covs"][:, 0]))


def pot(data):
    from ot.gaussian import bures_wasserstein_distance

    means, covs = (a[:, 0] if a.shape[1] == 1 else a for a in data.values())
    return bures_wasserstein_distance(*means, *covs)


def torch_kl(data):
    import torch
    from torch.distributions import MultivariateNormal, kl_divergence

    (m0, m1), (s0, s1) = map(torch.from_numpy, data.values())
    p, q = MultivariateNormal(m0[:, None], s0[:, None]), MultivariateNormal(m1, s1)
    return kl_divergence(p, q).numpy()


def our_barycenter(metric, data):
    return barycenter(Gaussian(data["means"][0], data["covs"][0]), metric=metric).cov


def pyriemann_table(data):
    from pyriemann.geometry.distance import pairwise_distance

    return pairwise_distance(*data["covs"], metric="riemann")


def pyriemann_mean(name, data):
    from pyriemann.geometry import mean

    return getattr(mean, name)(data["covs"][0])


CASES = [
    *(
        Case(
            f"Affine, {count} by {count} pairs, d = {d}",
            gaussians(count, d),
            partial(our_table, "affine"),
            [Peer("pyRiemann", "pyriemann", pyriemann_table, within(1e-9), 10)],
        )
        for count, d in [(300, 5), (150, 20)]
    ),
    *(
        Case(
            f"Barycenter, {metric}, 500 Gaussians, d = {d}",
            gaussians(500, d),
            partial(our_barycenter, metric),
            [
                Peer(
                    "pyRiemann",
                    "pyriemann",
                    partial(pyriemann_mean, name),
                    within(1e-6),
                    3,
                )
            ],
        )
        for metric, name in [("affine", "mean_riemann"), ("w2", "mean_wasserstein")]
        for d in (5, 20)
    ),
    *(
        Case(
            f"W2, {count} by {count} pairs, d = {d}",
            gaussians(count, d),
            partial(our_table, "w2"),
            [Peer("POT", "pot", pot, within(1e-9), 20)],
        )
        for count, d in [(300, 2), (300, 5), (300, 10), (200, 20), (100, 50)]
    ),
    Case(
        "W2, one pair, d = 2,048",
        gaussians(1, 2048),
        partial(our_pair, w2),
        [Peer("POT", "pot", pot, within(1e-9), 10)],
    ),
    *(
        Case(
            f"KL, {count} by {count} pairs, d = {d}",
            gaussians(count, d),
            partial(our_table, "kl"),
            [Peer("torch", "torch", torch_kl, within(1e-9), 20)],
        )
        for count, d in [(300, 2), (300, 10), (200, 50)]
    ),
    Case(
        "KL, one pair, d = 2,048",
        gaussians(1, 2048),
        partial(our_pair, kl),
        [Peer("torch", "torch", torch_kl, within(1e-9))],
    ),
    *(
        Case(
            f"WKL, 300 by 300 pairs, d = {d}",
            gaussians(300, d),
            partial(our_table, "wkl"),
            note="We know of no other implementation of WKL." if d == 2 else "",
        )
        for d in (2, 5, 10)
    ),
]
