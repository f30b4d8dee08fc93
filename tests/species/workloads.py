"""Data of any size, and the jobs that the survey times on them."""

import numpy as np

from statnb import species

DP, PY = species.Dirichlet(5.0), species.PitmanYor(5.0, 0.3)


def sites(n):
    """Four sites with log-normal abundances, which none of our models describes."""
    rng = np.random.default_rng(1)
    shares = rng.lognormal(0, 2.5, 400) * rng.lognormal(0, 1.5, (4, 400))
    return {"counts": rng.multinomial(n // 4, shares / shares.sum(axis=1)[:, None])}


def records(n):
    rng = np.random.default_rng(2)
    return {"groups": rng.integers(6, size=n), "species": rng.zipf(1.6, n)}


def words(n):
    return {"counts": np.unique(records(n)["species"], return_counts=True)[1]}


def plots(n):
    rng = np.random.default_rng(4)
    return {"table": rng.random((n, 1000)) < rng.beta(0.1, 5, 1000)}


def by_unit(table):
    units = species.Incidence(table)
    species.fit(units).predict(len(table), rng=0)
    return species.diversity(units, size=2 * len(table))


def forecast(counts):
    return species.fit(counts).predict(4 * np.sum(counts), rng=0)


def streams(n):
    return {"streams": np.random.default_rng(3).zipf(1.5, (5, n + 30))}


def baselines(counts):
    sizes = np.linspace(1, np.sum(counts), 50).round()
    data = species.Frequencies(*np.unique(counts, return_counts=True))
    species.good_turing(counts), species.rarefaction(data, sizes)
    species.chao(data, 3 * sizes), species.good_toulmin(data, 3 * sizes)


def one_group(counts):
    finite = species.DirichletMultinomial(2 * len(counts), 0.1), species.Gnedin(0.5)
    for model in DP, PY, *finite:
        model.log_eppf(counts), model.expected_new(counts, np.sum(counts))
        model.interval_new(counts, 1000)


def many_groups(n):
    with_laws = [
        species.Independent(PY),
        species.Hierarchical(DP, PY),
        species.Nested(DP, PY),
        species.Additive(DP, PY, 0.5),
    ]
    others = [
        species.HiddenHierarchical(1, 5, 5),
        species.CommonAtoms(1, 5),
        species.GMDirichlet(5, 0.5),
        species.GMStable(0.3, 0.5),
    ]
    for model in with_laws:
        model.discovery([[3, 1, 0, 0], [0, 0, 2, 4]])
    for model in with_laws + others:
        model.ties(), model.sample([n // 4] * 4, rng=0)


def predict(m):
    return species.fit(sites(400)["counts"], model="hpy").predict(m // 4, rng=0)


def replay(streams):
    return species.replay(streams, steps=streams.shape[1] - 30, rng=0)


UNIT = "individuals"
FAMILIES = (
    "Independent Hierarchical Nested Additive "
    "HiddenHierarchical CommonAtoms GMDirichlet GMStable"
)
