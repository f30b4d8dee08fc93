"""Timings of statnb.torus. The protein mixtures need the torsion table in ../shared."""

import gzip
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.cases import Agreement, Case, Peer, within
from benchmarks.torus_proteins import cut_open
from statnb.datasets import protease_file
from statnb.torus import (
    VonMises,
    fit_circula,
    fit_mixture,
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
