"""The textbook formulas, in enough digits that their cancellations do no harm."""

import mpmath as mp
import numpy as np


def random_cov(rng, d, batch=(), rank=None):
    root = rng.normal(size=(*batch, d, rank or 2 * d))
    return root @ root.mT / root.shape[-1]


def _power(matrix, exponent):
    values, vectors = mp.eigsy(matrix)
    return vectors * mp.diag([abs(v) ** exponent for v in values]) * vectors.T


def _trace(matrix):
    return sum(matrix[i, i] for i in range(matrix.rows))


@mp.workdps(120)
def exact(p, q, alpha=0.3):
    """W2, WKL, KL and Rényi between two (mean, cov) pairs of full rank."""
    (m0, s0), (m1, s1) = (
        [mp.matrix(np.asarray(a).tolist()) for a in g] for g in (p, q)
    )
    delta, half, alpha = m1 - m0, _power(s0, 0.5), mp.mpf(alpha)
    middle = _power(half * s1 * half, 0.5)
    stretches, axes = mp.eigsy(half**-1 * middle * half**-1)
    wkl = 0
    for i, r in enumerate(stretches):
        w = (
            0.5
            if abs(r - 1) < 1e-30
            else (2 * r**2 * mp.log(r) - r**2 + 1) / (4 * (r - 1) ** 2)
        )
        axis = axes[:, i]
        wkl += w * ((axis.T * delta)[0] ** 2 + (r - 1) ** 2 * (axis.T * s0 * axis)[0])
    mixed = alpha * s1 + (1 - alpha) * s0
    log0, log1, log_mixed = (mp.log(mp.det(s)) for s in (s0, s1, mixed))
    values = {
        "w2": mp.sqrt((delta.T * delta)[0] + _trace(s0 + s1 - 2 * middle)),
        "wkl": wkl,
        "kl": (
            _trace(s1**-1 * s0) - s0.rows + (delta.T * s1**-1 * delta)[0] + log1 - log0
        )
        / 2,
        "renyi": alpha * (delta.T * mixed**-1 * delta)[0] / 2
        + (log_mixed - (1 - alpha) * log0 - alpha * log1) / (2 * (1 - alpha)),
    }
    return {name: float(value) for name, value in values.items()}
