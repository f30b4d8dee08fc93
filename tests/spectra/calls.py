"""The public calls of `spectra`, for the shared checks and the survey."""

from functools import partial

import numpy as np

from statnb import spectra
from tests.changes import rescaled
from tests.registry import Call
from tests.spectra import workloads as big

rng = np.random.default_rng(0)
half = rng.integers(-5, 6, (12, 12)).astype(float)
A, v = half + half.T, rng.integers(1, 9, 12).astype(float)


def atoms(measure):
    return measure.nodes, measure.weights, measure.density(measure.nodes)


def drawn(name, answer=np.asarray):
    def call(beta):
        return getattr(spectra, name)(6, beta=np.array(beta).sum(), rng=0)

    return Call(name, call, {"beta": np.array([2.0])}, answer)


CALLS = [
    Call(
        "spectral_measure SpectralMeasure",
        spectra.spectral_measure,
        {"A": A, "v": v},
        atoms,
        [rescaled("A", powers=(1, 0, -1)), rescaled("v")],
    ).timed(big.chain_and_vector, 100, 200_000),
    Call(
        "eigenvalue_density",
        partial(spectra.eigenvalue_density, steps=5),
        {"A": A},
        atoms,
        [rescaled("A", powers=(1, 0, -1))],
    ).timed(big.chain, 100, 20_000, call=spectra.eigenvalue_density),
    Call(
        "trace Trace",
        partial(spectra.trace, f=np.abs),
        {"A": A},
        lambda found: found.estimate,
        [rescaled("A", powers=1)],
    ).timed(big.chain, 100, 50_000, call=partial(spectra.trace, f=np.exp)),
    Call(
        "logdet",
        spectra.logdet,
        {"A": A @ A + np.eye(12)},
        lambda found: found.estimate,
    ).timed(big.definite, 100, 20_000),
    Call(
        "semicircle_stieltjes", spectra.semicircle_stieltjes, {"z": v - 4}, np.abs
    ).timed(big.points, 10, 10**6, "points"),
    Call(
        "semicircle",
        lambda x: spectra.semicircle().cdf(np.nan_to_num(np.array(x, float))),
        {"x": v - 4},
        indirect={"x": "the law is scipy's"},
    ).timed(
        big.points, 10, 10**6, "points", call=lambda z: spectra.semicircle().cdf(z)
    ),
    Call(
        "wigner",
        lambda n: spectra.wigner(np.array(n).sum(), rng=0),
        {"n": np.array([4.0])},
    ).timed(big.size, 50, 4000, call=spectra.wigner),
    drawn("tridiagonal_model", lambda matrix: matrix.toarray()).timed(
        big.size, 50, 3_000_000, call=spectra.tridiagonal_model
    ),
    drawn("wigner_eigenvalues").timed(
        big.size, 50, 9000, call=spectra.wigner_eigenvalues
    ),
    drawn("wigner_measure", atoms).timed(
        big.size, 50, 10**9, call=spectra.wigner_measure
    ),
    Call(
        "spectral_measure",
        partial(spectra.spectral_measure, steps=8),
        {"A": A, "v": v},
        label="a few steps",
    ),
]
