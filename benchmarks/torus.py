"""Timings of statnb.torus. The protein mixtures need the torsion table in ../shared."""

import gzip
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.cases import Agreement, Case, Peer, no_lower, within
from benchmarks.torus_densities import SIZES, data_sets, gaussian_mixture
from benchmarks.torus_proteins import cut_open
from statnb.datasets import protease_file
from statnb.torus import (
    VonMises,
    fit_circula,
    fit_density,
    fit_mixture,
    pair_angles,
    read_torsions,
    residue_angles,
)
from tests.torus.models import random_mixture
from tools import ROOT

PROTEINS = ROOT.parent / "shared/data/torus/torsions.csv.gz"
SEEDS = range(3)  # The number of iterations varies from one start to the next.


def uniform(low, high, n):
    return lambda scale: {"x": np.random.default_rng(0).uniform(low, high, n * scale)}


def von_mises_case(method, kappa, data, size, target):
    def scipy_call(d):
        return getattr(stats.vonmises, method)(d["x"], kappa)

    # Above kappa = 50 scipy uses a normal approximation.
    agreement = within(1e-10 if kappa < 50 else 1e-5)
    return Case(
        f"von Mises {method}, {size} points, kappa = {kappa}",
        data,
        lambda d: getattr(VonMises(0, kappa), method)(d["x"]),
        [Peer("scipy vonmises", "scipy", scipy_call, agreement, target)],
        note="Repeated calls reuse the table built for this kappa." * (method == "ppf"),
    )


def with_cut(degrees):
    return {"x": degrees, "cut": cut_open(degrees)[0]}


def residues(aa, scale):
    table = pd.read_csv(PROTEINS, dtype={"pdb": str, "icode": str})
    return with_cut(residue_angles(table, aa, chi5=True).to_numpy()[-10_000 * scale :])


def simulated(d, size, n, scale):
    law = random_mixture([1] * size, d, np.random.default_rng(d))
    return law.sample(n * scale, rng=0, unit="degrees")


def mixture_case(name, data, size, note=""):
    def ours(d):
        fits = [fit_mixture(d["x"], size, unit="degrees", rng=seed) for seed in SEEDS]
        return np.mean([fit.loglik / fit.n for fit in fits])

    def gaussian(d):
        from sklearn.mixture import GaussianMixture

        fits = [
            GaussianMixture(size, random_state=seed).fit(d["cut"]) for seed in SEEDS
        ]
        return np.mean([fit.lower_bound_ for fit in fits])

    as_good = Agreement(
        "our log-likelihood is at most 0.1 a row lower", lambda a, b: a > b - 0.1
    )
    peer = Peer("GaussianMixture", "scikit-learn", gaussian, as_good, 2)
    return Case(
        f"3 mixtures, 10,000 rows, {name}, K = {size}", data, ours, [peer], note=note
    )


def density_case(name, size):
    def data(scale):
        train, test = data_sets()[name]
        seen, unseen = cut_open(train, test[:500])
        return {"x": train, "test": test[:500], "seen": seen, "unseen": unseen}

    def ours(d):
        model = fit_density(d["x"], unit="degrees").model
        return model.logpdf(d["test"], unit="degrees").mean()

    def by_bic(d):
        fits, bic = [], []
        for k in SIZES:
            fits.append(gaussian_mixture(k, d["seen"]))
            bic.append(fits[-1].bic(d["seen"]))
            if len(bic) - np.argmin(bic) > 2:
                break
        return fits[np.argmin(bic)].score(d["unseen"])

    peer = Peer(
        "GaussianMixture by BIC",
        "scikit-learn",
        by_bic,
        no_lower("held-out score", 0),
        3,
    )
    note = "The search tries 1, 2, 3, 4, 6, 8, 12... components, and stops two past its best."
    return Case(f"fit_density, {name}, {size}", data, ours, [peer], note=note)


def backbone_pairs(scale):
    table = pd.read_csv(PROTEINS, dtype={"pdb": str, "icode": str})
    return {
        "x": np.random.default_rng(0).permutation(pair_angles(table))[: 25_000 * scale]
    }


@cache
def large_stack():
    return fit_density(backbone_pairs(1)["x"][10_000:], unit="degrees").model


def density_cases():
    return [
        density_case("LEU", "8,000 rows, d = 4"),
        density_case("backbone pair", "15,000 rows, d = 4"),
        density_case("ARG", "5,000 rows, d = 7"),
        Case(
            "fit_density, 25,000 backbone pairs",
            backbone_pairs,
            lambda d: fit_density(d["x"], unit="degrees").score,
            growth_limit=15,
        ),
        Case(
            "logpdf of a stack of over 3,000 components, 10,000 rows, d = 4",
            lambda scale: {"x": backbone_pairs(scale)["x"][: 10_000 * scale]},
            lambda d: large_stack().logpdf(d["x"], unit="degrees"),
            note="The first call also fits the stack.",
        ),
    ]


def our_torsions(data):
    return [read_torsions(path) for path in data["paths"]][-1][
        ["phi", "psi"]
    ].to_numpy()


def biopython_torsions(data):
    from Bio.PDB import PDBParser

    names = ["phi", "psi", "omega", "chi1", "chi2", "chi3", "chi4", "chi5"]
    for path in data["paths"]:
        with gzip.open(path, "rt") as file, warnings.catch_warnings(action="ignore"):
            model = PDBParser().get_structure("", file)[0]
        model.atom_to_internal_coordinates()
        found = [r.internal_coord for r in model.get_residues() if r.id[0] == " "]
        angles = [[residue.get_angle(name) for name in names] for residue in found]
    return np.array(angles, float)[:, :2]


SAME_BACKBONE = Agreement(
    "90% of phi and psi within 0.01° (the rules for alternatives differ)",
    lambda a, b: np.isclose(a, b, rtol=0, atol=0.01, equal_nan=True).mean() > 0.9,
)
EASY = (
    "The clusters are far apart, so the Gaussian mixture stops after a few iterations. "
    "In every mixture case it is given angles that are already cut open. "
    "With simulated data, the first call finds some loops compiled already."
)
REAL = (
    [("GLU", 5, 10), ("GLU", 5, 50), ("LYS", 6, 25), ("ARG", 7, 10), ("ARG", 7, 50)]
    if PROTEINS.exists()
    else []
)

CASES = [
    *(density_cases() if PROTEINS.exists() else []),
    *(
        von_mises_case("cdf", k, uniform(-np.pi, np.pi, 500_000), "500,000", 20)
        for k in (2, 200)
    ),
    von_mises_case("ppf", 20, uniform(0, 1, 500), "500", 200),
    *(
        mixture_case(f"{aa} (d = {d})", partial(residues, aa), size)
        for aa, d, size in REAL
    ),
    mixture_case(
        "simulated (d = 6)", lambda s: with_cut(simulated(6, 20, 10_000, s)), 20, EASY
    ),
    Case(
        "mixture, 1,000,000 rows, d = 4, K = 50",
        lambda scale: {"x": simulated(4, 50, 1_000_000, scale)},
        lambda d: fit_mixture(d["x"], 50, unit="degrees").loglik,
        memory_limit_mb=1000,
    ),
    Case(
        "one circula by maximum likelihood, 10,000 rows, d = 14",
        lambda scale: {"x": simulated(14, 1, 10_000, scale)},
        lambda d: fit_circula(d["x"], unit="degrees").loglik,
        growth_limit=15,
    ),
    Case(
        "torsions from 100 files",
        lambda scale: {"paths": [protease_file()] * 100 * scale},
        our_torsions,
        [
            Peer(
                "Biopython internal_coords",
                "biopython",
                biopython_torsions,
                SAME_BACKBONE,
                20,
            )
        ],
        note="Each is a fresh read of the gzipped entry 4E43, which has 204 residues.",
    ),
]
