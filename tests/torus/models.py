"""Models to test on."""

import numpy as np

from statnb.torus import Circula, CirculaDistribution, Mixture, VonMises


def distribution(mu, kappa, rho, q, binding="wrapped_cauchy", **options):
    return CirculaDistribution(
        list(map(VonMises, mu, kappa)), Circula(rho, q, binding), **options
    )


def random_mixture(weights, d, rng, binding="wrapped_cauchy", **options):
    parts = [
        distribution(
            rng.uniform(-np.pi, np.pi, d),
            rng.uniform(5, 25, d),
            rng.uniform(0.5, 0.9, d),
            rng.choice([-1, 1], d),
            binding,
            **options,
        )
        for _ in weights
    ]
    return Mixture(weights, parts)
