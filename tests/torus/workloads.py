"""Data of any size, and the jobs that the survey times on them."""

from functools import partial

import numpy as np
import pandas as pd

from statnb import torus

PARTS = [
    torus.CirculaDistribution(
        [torus.VonMises(mu * j, 3 + 4 * j) for j in range(1, 5)],
        torus.Circula([0.8, 0.5, 0.7, 0.6], [1, -1, -1, 1]),
    )
    for mu in (0.3, 1.1, -1.4)
]
MIXTURE = torus.Mixture([0.5, 0.3, 0.2], PARTS)
COPULA = torus.GaussianCopula(PARTS[0].marginals, 0.5 + 0.5 * np.eye(4))


def clusters(n, count=4):
    """Gaussian clusters, so that no circula is the true law."""
    rng = np.random.default_rng(1)
    shapes = rng.normal(0, 0.2, (count, 4, 4))
    label = rng.integers(count, size=n)
    noise = np.einsum("nij,nj->ni", shapes[label], rng.normal(size=(n, 4)))
    return {"x": rng.uniform(-3, 3, (count, 4))[label] + noise}


def residues(n):
    rng = np.random.default_rng(2)
    table = pd.DataFrame(
        rng.uniform(-180, 180, (n, 4)), columns=["phi", "psi", "chi1", "chi2"]
    )
    return {"table": table.assign(aa=rng.choice(["PHE", "LEU", "SER"], n), link=True)}


def files(n):
    from statnb.datasets import protease_file

    return {"paths": [protease_file()] * n}


def one_angle(x):
    for family in torus.VonMises, torus.WrappedCauchy:
        law = family.fit(np.asarray(x)[:, 0])
        law.logpdf(x), law.ppf(law.cdf(x))


def use_mixture(x):
    MIXTURE.logpdf(x), MIXTURE.classify(x), MIXTURE.conditional({0: 1}).sample(len(x))


def predict(x):
    model = torus.Mixture(MIXTURE.weights, PARTS)  # With no draws kept from before.
    model.percentile(x), model.conditional_mode(np.asarray(x)[:, :2], [2, 3])


def rose(x):
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    plt.close(torus.plot_rose(MIXTURE, x, column=0).figure)


def select(table):
    torus.residue_angles(torus.fold_chi(table), "PHE"), torus.torsion_periods("PHE")
    torus.pair_angles(table, "PHE", "SER")


def plots(x):
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    torus.plot_ramachandran(MIXTURE, x), torus.plot_components(MIXTURE)
    torus.plot_pair_grid(MIXTURE, x), torus.plot_length_map(np.eye(20))
    plt.close("all")


one_cluster = partial(clusters, count=1)
