"""Dense conditioning, and problems to try it on."""

import numpy as np
from scipy import stats
from scipy.sparse.linalg import LinearOperator


def dense(operator):
    return operator @ np.eye(operator.shape[1])


def opaque(matrix):
    """An operator that reveals nothing but its products."""
    return LinearOperator(
        matrix.shape, lambda x: matrix @ x, lambda y: matrix.T @ y, dtype=float
    )


def random_problem(n=25, size=40, seed=0):
    rng = np.random.default_rng(seed)
    root, mixing = rng.normal(size=(size, 2 * size)), rng.normal(size=(n, 3 * n))
    G = rng.normal(size=(n, size)) * np.geomspace(1, 1e-3, n)[:, None]
    model = {
        "prior_cov": root @ root.T / size,
        "prior_mean": rng.normal(size=size),
        "noise_cov": mixing @ mixing.T / (3 * n),
    }
    return G, rng.normal(size=n), model


def conditioned(G, y, prior_cov, prior_mean, noise_cov):
    """The mean, the covariance and the log evidence."""
    total = G @ prior_cov @ G.T + noise_cov
    gain = np.linalg.solve(total, G @ prior_cov).T
    evidence = stats.multivariate_normal(G @ prior_mean, total).logpdf(y)
    return (
        prior_mean + gain @ (y - G @ prior_mean),
        prior_cov - gain @ G @ prior_cov,
        evidence,
    )
