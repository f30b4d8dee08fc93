"""Spectral measures against spectral-density, and ensembles against dense draws."""

import numpy as np
from scipy import sparse
from scipy.linalg import eigh_tridiagonal

from benchmarks.cases import Agreement, Case, Peer, within
from statnb.spectra import spectral_measure, wigner, wigner_eigenvalues


def dense(scale):
    n = int(2000 * scale**0.5)
    return {"A": wigner(n, rng=0), "v": np.ones(n)}


def banded(scale):
    n, rng = 200_000 * scale, np.random.default_rng(0)
    upper = sparse.diags_array(
        [rng.normal(size=n - k) for k in (1, 7, 500)], offsets=[1, 7, 500]
    )
    return {"A": (upper + upper.T).tocsr(), "v": rng.normal(size=n)}


def our_measure(data):
    return spectral_measure(data["A"], data["v"]).nodes


def their_measure(data):
    from spectral_density import lanczos

    diagonal, off = lanczos(data["A"], data["v"], 50)
    return eigh_tridiagonal(diagonal, off[:-1])[0]


def dense_eigenvalues(data):
    return np.linalg.eigvalsh(wigner(data["n"], rng=0))


LANCZOS = [
    Peer("spectral-density", "spectral-density", their_measure, within(1e-8, "nodes"))
]

# The draws are independent, and the extreme eigenvalues vary far more than the rest.
SAME_LAW = Agreement(
    "eigenvalues within 0.003 on average",
    lambda ours, theirs: bool(np.abs(ours - theirs).mean() < 3e-3),
)

CASES = [
    Case(
        "Spectral measure, dense, n = 2,000",
        dense,
        our_measure,
        LANCZOS,
        note="For a dense matrix, both sides spend their time on the same 50 products.",
    ),
    Case("Spectral measure, sparse, n = 200,000", banded, our_measure, LANCZOS),
    Case(
        "GOE eigenvalues, n = 3,000",
        lambda scale: {"n": 3000 * scale},
        lambda data: wigner_eigenvalues(data["n"], rng=0),
        [
            Peer(
                "a dense draw",
                "numpy",
                dense_eigenvalues,
                SAME_LAW,
            )
        ],
    ),
]
