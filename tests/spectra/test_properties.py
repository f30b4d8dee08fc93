import numpy as np
import pytest

from statnb import spectra
from tests.processes import assert_stops_on_ctrl_c, run_capped
from tests.properties import properties
from tests.spectra.calls import CALLS, A

test_properties = properties(CALLS)


def test_a_complex_measure_is_exact_after_n_steps():
    W = spectra.wigner(200, entries="gue", rng=0)
    measure = spectra.spectral_measure(W, np.ones(200), steps=200)
    np.testing.assert_allclose(measure.nodes, np.linalg.eigvalsh(W), atol=1e-12)


def test_the_density_is_repeatable():
    first, second = (spectra.eigenvalue_density(A, steps=3).nodes for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.slow
def test_limits_under_a_cap():
    run_capped("""
from scipy import sparse
from statnb import spectra
for call in (
    lambda: spectra.wigner(20_001),
    lambda: spectra.wigner_eigenvalues(100_001),
    lambda: spectra.tridiagonal_model(10**8 + 1),
    lambda: spectra.wigner_measure(10**9, steps=10_001),
    lambda: spectra.spectral_measure(sparse.eye_array(10**6), np.ones(10**6), steps=600),
):
    with pytest.raises(ValueError, match="at most"):
        call()
assert spectra.wigner(12_000).nbytes > 1e9
values = spectra.wigner_eigenvalues(9000, rng=0)
assert np.abs(spectra.semicircle().cdf(values) - np.arange(9000) / 9000).max() < 1e-3
""")


@pytest.mark.slow
@pytest.mark.parametrize(
    "bar, call",
    [
        ("eigenvalues", "wigner_eigenvalues(100_000)"),
        ("products", "eigenvalue_density(tridiagonal_model(10**6))"),
    ],
)
def test_long_work_stops_on_ctrl_c(bar, call):
    assert_stops_on_ctrl_c(f"from statnb.spectra import *\n{call}", bar=bar)
