import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from statnb.spectra import (
    eigenvalue_density,
    semicircle,
    semicircle_stieltjes,
    spectral_measure,
    tridiagonal_model,
    wigner,
    wigner_eigenvalues,
    wigner_measure,
)
from statnb.spectra.lanczos import leading_eigenpairs
from statnb.spectra.operators import Matrix
from tests.support import reference

*MEASURES, LAW = reference("spectra/random_matrices.json")["cases"]
W, V = wigner(30, rng=0), np.arange(30.0)


@pytest.mark.parametrize("form", [np.array, sparse.coo_matrix, aslinearoperator])
@pytest.mark.parametrize("case", MEASURES, ids=lambda case: case["name"])
def test_reference_measures(case, form):
    given = case["inputs"]
    measure = spectral_measure(
        form(np.array(given["A"])), given["v"], steps=given["steps"]
    )
    for name, expected in case["expected"].items():
        assert_allclose(getattr(measure, name), expected, rtol=0, atol=case["atol"])


def test_reference_law():
    law, x, expected = semicircle(), LAW["inputs"]["x"], LAW["expected"]
    assert_allclose(
        [law.cdf(x), law.pdf(x)], [expected["cdf"], expected["pdf"]], atol=1e-12
    )
    assert_allclose(semicircle_stieltjes(x).imag / np.pi, expected["pdf"], atol=1e-12)
    limit = wigner_measure(10**30, rng=0)
    assert_allclose(
        [limit.moment(k) for k in range(9)], expected["moments_0_to_8"], atol=1e-11
    )
    assert_allclose(limit.stieltjes([-3, 1j]), semicircle_stieltjes([-3, 1j]))


@pytest.mark.parametrize("entries", ["goe", "gue"])
@pytest.mark.parametrize("v", [V, V + 1j * V[::-1]], ids=["real", "complex"])
def test_matches_eigendecomposition(entries, v):
    A = wigner(30, entries=entries, rng=1)
    values, vectors = np.linalg.eigh(A)
    weights = np.abs(v.conj() @ vectors) ** 2 / np.vdot(v, v).real
    measure = spectral_measure(A, v)
    assert measure.exact
    assert_allclose([measure.nodes, measure.weights], [values, weights], atol=1e-11)
    bounds = spectral_measure(A, v, steps=6).summary()
    truth = measure.cdf(bounds.node)
    assert ((bounds.cdf_low <= truth) & (truth <= bounds.cdf_high + 1e-12)).all()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units(scale):
    plain, scaled = (
        spectral_measure(W, V, steps=9),
        spectral_measure(scale * W, V / scale, steps=9),
    )
    assert_allclose(
        [scaled.nodes / scale, scaled.weights], [plain.nodes, plain.weights]
    )


def test_functions_and_degenerate_matrices():
    assert_allclose(
        spectral_measure(W, math.sin).weights,
        spectral_measure(W, -np.diff(np.cos(np.linspace(0, 1, 31)))).weights,
    )
    assert_allclose(
        spectral_measure(W, lambda x: 1).weights,
        spectral_measure(W, np.ones(30)).weights,
    )
    for A, node in (np.zeros((3, 3)), 0), (sparse.eye(3), 1), ([[5]], 5):
        measure = spectral_measure(A, np.ones_like)
        assert_allclose([measure.nodes, measure.weights], [[node], [1]])
        assert measure.density(node) > 0


def test_an_operator_may_overwrite_its_argument():
    doubling = LinearOperator((30, 30), lambda x: np.multiply(x, V, out=x), dtype=float)
    assert_allclose(spectral_measure(doubling, np.ones(30)).nodes, V, atol=1e-11)


@pytest.mark.parametrize(
    ("values", "rank"),
    [
        (np.repeat(1 / np.arange(1, 31), 11), 40),
        (np.r_[np.full(70, 3.0), np.linspace(1, 0, 300)], 75),
        (np.r_[5, 5, 2, np.zeros(200)], 10),
        (np.ones(50), 50),
        (np.geomspace(1e10, 1e-3, 300), 240),
        (np.linspace(2, 1, 3), 0),
    ],
)
def test_leading_eigenpairs(values, rank):
    found = leading_eigenpairs(Matrix(sparse.diags_array(values)), rank)
    count = min(rank, np.count_nonzero(values))
    assert found.converged
    assert_allclose(
        found.values[:count], values[:count], rtol=1e-9, atol=1e-15 * values[0]
    )
    assert_allclose(
        found.values[count:], values[count : count + 1], rtol=1e-4, atol=1e-14
    )
    assert_allclose(
        found.vectors @ found.vectors.T, np.eye(len(found.values)), atol=1e-12
    )


@pytest.mark.parametrize(
    ("beta", "entries", "fourth"),
    [(1, "goe", 2 + 5 / 6 + 5 / 36), (2, "gue", 2 + 1 / 36)],
)
def test_moments_of_ensembles(beta, entries, fourth):
    rng = np.random.default_rng(0)
    dense = np.linalg.eigvalsh(
        [wigner(6, entries=entries, rng=rng) for _ in range(2000)]
    )
    banded = np.array([wigner_eigenvalues(6, beta=beta, rng=rng) for _ in range(2000)])
    for values in dense, banded:
        for order, expected in (2, 1 + (2 / beta - 1) / 6), (4, fourth):
            moments = (values**order).mean(axis=1)
            assert abs(moments.mean() - expected) < 4 * stats.sem(moments)
    assert_allclose(
        np.linalg.eigvalsh(tridiagonal_model(6, beta=beta, rng=3).toarray()),
        wigner_eigenvalues(6, beta=beta, rng=3),
    )


def test_goe_weights_are_beta():
    rng = np.random.default_rng(0)
    weights = [wigner_measure(8, rng=rng).weights[2] for _ in range(1000)]
    assert stats.kstest(weights, stats.beta(0.5, 3.5).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    "entries", ["goe", "gue", "signs", "uniform", stats.expon(3, 2)]
)
def test_density_is_the_semicircle(entries):
    density = eigenvalue_density(wigner(300, entries=entries, rng=0), steps=20, rng=0)
    x = np.linspace(-2, 2, 21)
    assert np.abs(density.cdf(x) - semicircle().cdf(x)).max() < 0.05


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: spectral_measure(W, 0 * V), "v must not be zero"),
        (lambda: spectral_measure(np.triu(W), V), "A is not symmetric"),
        (lambda: spectral_measure(1j * W, V), "A is not symmetric"),
        (lambda: spectral_measure(W, V, steps=0), "steps"),
        (lambda: spectral_measure(aslinearoperator(W * np.nan), V), "output of A"),
        (lambda: wigner(0), "n must"),
        (lambda: wigner(10**6), "n must"),
        (lambda: wigner(5, entries=stats.t(2)), "entries"),
        (lambda: wigner_measure(5, beta=0), "beta"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
