"""Data of any size, and the jobs that the survey times on them."""

import numpy as np
from scipy import sparse

from statnb import spectra


def chain(n):
    return {"A": spectra.tridiagonal_model(n, rng=1)}


def chain_and_vector(n):
    return chain(n) | {"v": np.cos(np.arange(n))}


def definite(n):
    return {"A": chain(n)["A"] + 3 * sparse.eye_array(n)}


def points(n):
    return {"z": np.linspace(-3, 3, n)}


def size(n):
    return {"n": n}
