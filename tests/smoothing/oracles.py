"""Slow answers that share no code with the package."""

from itertools import product
from math import factorial, prod

import mpmath
import numpy as np

KERNELS = {
    "gaussian": lambda u: np.exp(-(u**2) / 2),
    "uniform": lambda u: 1.0 * (abs(u) < 1),
    "triangular": lambda u: np.clip(1 - abs(u), 0, None),
    "epanechnikov": lambda u: np.clip(1 - u**2, 0, None),
    "biweight": lambda u: np.clip(1 - u**2, 0, None) ** 2,
    "triweight": lambda u: np.clip(1 - u**2, 0, None) ** 3,
    "tricube": lambda u: np.clip(1 - abs(u) ** 3, 0, None) ** 3,
}


def least_squares(x, y, at, h, degree, kernel="gaussian", derivative=0, weights=1.0):
    """One dense weighted regression for each target, in any dimension."""
    x = np.reshape(x, (len(y), -1))
    d = x.shape[1]
    orders = tuple(np.broadcast_to(derivative, d))
    terms = [e for e in product(range(degree + 1), repeat=d) if sum(e) <= degree]
    values = []
    for target in np.reshape(at, (-1, d)):
        u = (x - target) / h
        root = np.sqrt(weights * KERNELS[kernel](u).prod(axis=1))
        design = np.column_stack([root * (u**e).prod(axis=1) for e in terms])
        norms = np.linalg.norm(design, axis=0)
        b = np.linalg.lstsq(design / norms, root * y, rcond=1e-15)[0] / norms
        values.append(b[terms.index(orders)])
    return (
        np.array(values) * prod(map(factorial, orders)) / np.prod(np.power(h, orders))
    )


def high_precision(x, y, at, h, degree, kernel):
    """The fitted value on a line, from the normal equations with 400 digits."""
    with mpmath.workdps(400):
        u = [(mpmath.mpf(float(v)) - float(at)) / h for v in x]
        if kernel == "gaussian":
            terms = [mpmath.exp(-v * v / 2) for v in u]
        else:
            power, exponent = {"epanechnikov": (2, 1), "tricube": (3, 3)}[kernel]
            terms = [max(1 - abs(v) ** power, 0) ** exponent for v in u]
        s, t = [], []
        for _ in range(2 * degree + 1):
            s.append(mpmath.fsum(terms))
            t.append(mpmath.fdot(terms, y))
            terms = [a * b for a, b in zip(terms, u)]
        matrix = mpmath.matrix([s[j : j + degree + 1] for j in range(degree + 1)])
        return float(mpmath.lu_solve(matrix, t[: degree + 1])[0])


def deleted_cv(x, y, h, degree, kernel="gaussian", weights=None, period=None):
    """Cross-validation by really deleting each row, with its periodic copies."""
    weights = np.ones(len(y)) if weights is None else weights
    laps = np.arange(-12, 13) * period if period else [0]
    errors = []
    for i in range(len(y)):
        rest, rest_y, rest_weights = (np.delete(a, i, axis=0) for a in (x, y, weights))
        copies = np.concatenate([rest + lap for lap in laps])
        tiled_y, tiled_weights = (
            np.tile(rest_y, len(laps)),
            np.tile(rest_weights, len(laps)),
        )
        fit = least_squares(copies, tiled_y, x[i], h, degree, kernel, 0, tiled_weights)
        errors.append(y[i] - fit[0])
    return np.average(np.square(errors), weights=weights)
