"""Data of any size, and the jobs that the survey times on them."""

from functools import partial

import numpy as np
import pandas as pd

from statnb import regression as r


def linear(n, columns=12):
    rng = np.random.default_rng(6)
    X = rng.normal(size=(n, columns)) + rng.gamma(2, size=(n, 1))
    return {"X": X, "y": X[:, ::3].sum(axis=1) + 3 * rng.normal(size=n)}


def sales(n):
    rng = np.random.default_rng(7)
    shop, price = rng.integers(0, 8, n), rng.lognormal(size=n)
    table = {"shop": np.array(list("abcdefgh"))[shop], "price": price}
    return {"data": pd.DataFrame(table | {"sold": shop - price + rng.normal(size=n)})}


def counts(n, responses=(), shape=3):
    rng = np.random.default_rng(8)
    X = rng.random((n, 4))
    rates = rng.gamma(shape, 1 / shape, (*responses, n)) * np.exp(1 + X[:, 0])
    return {"X": X, "y": rng.poisson(rates).T}


def clustered(n):
    return linear(n) | {
        "cluster": np.random.default_rng(11).integers(0, int(n**0.5), n)
    }


def outcomes(n):
    data = linear(n, 4)
    return data | {"y": data["y"] > 4}


def genes(m):
    rng, group = np.random.default_rng(12), np.repeat([0, 1], 4)
    means = rng.lognormal(4, 1.5, m) * np.exp(np.outer(group, rng.normal(0, 0.3, m)))
    return {"counts": rng.poisson(means * rng.gamma(10, 0.1, means.shape)), "X": group}


def compare_genes(counts, X):
    fit = r.differential_expression(counts, X)
    return fit.contrast(fit.names[1])


def compare_groups(y):
    return r.ols("~ factor(g)", y, data={"g": np.arange(len(y)) % 4}).means("g")


def pairs(n):
    return dict(zip("xy", np.random.default_rng(9).normal(size=(2, n))))


def levels(n):
    return {"q": np.random.default_rng(10).random(n)}


def use_the_law(q):
    law = r.NegativeBinomial(mu=40, alpha=0.3)
    return (
        law.logpdf(y := law.ppf(q)),
        law.cdf(y),
        law.logsf(y),
        law.sample(len(q), rng=0),
    )


by_formula = partial(r.ols, "sold ~ shop * price")
