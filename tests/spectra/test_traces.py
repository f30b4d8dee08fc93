"""Traces against eigenvalues, and the coverage of their errors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

from statnb import StatnbWarning
from statnb.spectra import eigenvalue_density, logdet, spectral_measure, trace, wigner
from tests.support import rate, record


def kernel(n, jitter):
    points = np.random.default_rng(0).normal(size=(n, 6))
    return np.exp(-0.05 * cdist(points, points, "sqeuclidean")) + jitter * np.eye(n)


A = kernel(400, 1e-3)
VALUES = np.linalg.eigvalsh(A)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda A: A.dot])
def test_errors_cover(form):
    for found, exact in [
        (logdet(form(A), size=400), np.log(VALUES).sum()),
        (trace(form(A), np.sqrt, size=400), np.sqrt(VALUES).sum()),
        (trace(form(A), np.reciprocal, size=400), np.sum(1 / VALUES)),
    ]:
        assert found.converged
        assert abs(found.estimate - exact) < 1.5 * found.error < 0.2 * abs(exact)


@pytest.mark.parametrize("n", [20, 200])
def test_hermitian(n):
    H = wigner(n, entries="gue", rng=0) + 3 * np.eye(n)
    for found in logdet(H), trace(H, np.log):
        assert abs(found.estimate - np.linalg.slogdet(H)[1]) < 1.5 * found.error


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_few_distinct_eigenvalues_are_exact(unit):
    values = unit * np.repeat([0.0, 1, 4], 200)
    found = trace(sparse.diags_array(values), np.sqrt)
    assert_allclose(found.estimate, 600 * unit**0.5)


def test_what_has_no_answer_is_refused():
    for B in A - np.eye(400), np.ones((400, 400)):
        for form in B, B.dot:
            with pytest.raises(ValueError, match="positive definite"):
                logdet(form, size=400)
            with pytest.raises(ValueError, match="f must be finite"):
                trace(form, np.log, size=400)
    with pytest.raises(TypeError, match="size"):
        logdet(A.dot)


def test_an_unconverged_trace_says_so():
    with pytest.warns(StatnbWarning, match="still moving"):
        found = trace(sparse.diags_array(np.geomspace(1e-12, 1, 999)), np.log, probes=2)
    assert not found.converged


def test_integrate_refuses_an_unconverged_rule():
    hard = kernel(400, 1e-6)
    for measure in eigenvalue_density(hard), spectral_measure(hard.dot, np.eye(400)[0]):
        with pytest.raises(ValueError, match="use trace"):
            measure.integrate(np.log)
        assert_allclose(measure.integrate(np.square), measure.moment(2))


def test_the_density_stays_within_the_spectrum():
    measure = eigenvalue_density(A)
    assert not measure.density([VALUES[0] - 1e-9, VALUES[-1] + 1e-6]).any()
    x = np.geomspace(*measure.nodes[[0, -1]], 4000)
    assert_allclose(np.trapezoid(measure.density(x), x), 1, atol=0.01)
    ax = measure.plot()
    assert ax.get_yscale() == "log" and ax.lines[0].get_xdata().min() >= VALUES[0]


@pytest.mark.slow
def test_coverage():
    calls = {
        "logdet": (lambda seed: logdet(A.dot, size=400, rng=seed), np.log),
        "trace of the inverse": (
            lambda seed: trace(A.dot, np.reciprocal, size=400, rng=seed),
            np.reciprocal,
        ),
    }
    rows = []
    for name, (call, f) in calls.items():
        held = [
            abs(t.estimate - f(VALUES).sum()) < t.error for t in map(call, range(100))
        ]
        rows.append(
            rate(name, "a Gaussian kernel on 400 points", "coverage", 0.95, held)
        )
    assert all(row["rate"] >= 0.9 for row in rows)
    record("spectra/calibration/traces", rows)
