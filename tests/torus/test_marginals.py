import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from statnb import StatnbWarning
from statnb.torus import VonMises, WrappedCauchy
from statnb.torus.von_mises import kappa_of, spread_of
from tests.support import reference

CASES = reference("torus/marginals.json")
LAWS = [VonMises(3, 0), VonMises(-2, 4), VonMises(1, 1e6), WrappedCauchy(3, 0.9)]


@pytest.mark.parametrize("case", CASES["von_mises"], ids=lambda c: str(c["kappa"]))
def test_von_mises_reference(case):
    law, offset = VonMises(case["mu"], case["kappa"]), np.array(case["offset"])
    lower = np.array(case["cdf_at_mu_minus_offset"])
    assert_allclose(law.logpdf(law.mu + offset), case["logpdf"], rtol=1e-10)
    assert_allclose(
        law.logsf(law.mu + offset), case["logsf_at_mu_plus_offset"], rtol=1e-10
    )
    assert_allclose(VonMises(0, law.kappa).cdf(-offset), lower, rtol=0, atol=1e-13)
    assert_allclose(law.cdf(law.mu - offset), lower, rtol=1e-9)
    assert_allclose(
        law.ppf(lower[lower > 0]), (law.mu - offset)[lower > 0], rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("kappa", [1e-8, 19.9, 51, 340, 394, 420, 1e4, 1e8])
def test_far_tails_against_quadrature(kappa):
    near = np.minimum(np.array([0.3, 4, 20, 36, 38]) / np.sqrt(kappa), 2)
    for x in {*near, 2.8, np.pi - 1e-4}:
        with mp.workdps(25):
            x, k = mp.mpf(x), mp.mpf(kappa)
            cuts = [x + (mp.pi - x) * t for t in [0, *np.geomspace(1e-9, 1, 10)]]
            ratio = mp.quad(
                lambda t, x=x, k=k: mp.exp(k * (mp.cos(t) - mp.cos(x))), cuts
            )
            truth = mp.log(ratio / (2 * mp.pi * mp.besseli(0, k))) + k * mp.cos(x)
        assert_allclose(VonMises(0, kappa).logsf(float(x)), float(truth), rtol=1e-11)
        if truth > -690:
            assert_allclose(
                VonMises(0, kappa).sf(float(x)), float(mp.exp(truth)), rtol=1e-10
            )


def test_concentration_reference():
    case = CASES["A_inverse"]
    assert_allclose(
        kappa_of(1 - np.array(case["mean_resultant"])), case["kappa"], rtol=1e-8
    )
    assert_allclose(
        1 - spread_of(np.array(case["kappa"])), case["mean_resultant"], atol=1e-15
    )


def test_wrapped_cauchy_reference():
    for case in CASES["wrapped_cauchy"]:
        law = WrappedCauchy(case["mu"], case["rho"])
        assert_allclose(law.cdf(case["x"]), case["cdf"], rtol=0, atol=1e-13)
        assert_allclose(law.logpdf(case["x"]), case["logpdf"], rtol=1e-11)
    case = CASES["wrapped_cauchy_mle"]
    law = WrappedCauchy.fit(case["x"])
    assert_allclose([law.mu, law.rho], [case["mu"], case["rho"]], rtol=0, atol=1e-6)


@pytest.mark.parametrize("law", LAWS, ids=repr)
def test_ends_shapes_and_units(law):
    ends = law.mu + np.array([-np.pi, 0, np.pi])
    assert_allclose(law.cdf(ends), [0, 0.5, 1], atol=1e-15)
    assert_allclose(law.sf(ends), [1, 0.5, 0], atol=1e-15)
    assert_allclose(law.ppf([0, 0.5, 1]), ends, atol=1e-14)
    x = law.ppf([[0.1, 0.4], [0.6, 0.9]])
    for method in law.logpdf, law.pdf, law.cdf, law.sf, law.logsf:
        assert_allclose(
            method(np.degrees(x.T) + 720, unit="degrees"), method(x).T, rtol=1e-9
        )
        assert isinstance(method(0.5), float) and np.isnan(method(np.nan))


@pytest.mark.parametrize("law", LAWS, ids=repr)
def test_samples_follow_the_law(law):
    x = law.sample(5000, rng=0)
    assert np.abs(x).max() <= np.pi
    assert stats.kstest(law.cdf(x), "uniform").pvalue > 0.01


def test_von_mises_fit():
    x = np.random.default_rng(0).vonmises(3, 8, 300)
    kappa, mu, _ = stats.vonmises.fit(x, fscale=1)
    law = VonMises.fit(x)
    assert_allclose([law.mu, law.kappa], [mu, kappa], rtol=1e-9)
    assert VonMises.fit([0, 90, 180, 270], unit="degrees").kappa == 0
    assert_allclose(VonMises.fit([1 - 1e-5, 1 + 1e-5]).kappa, 1e10, rtol=1e-8)


def test_degenerate_fits_warn():
    with pytest.warns(StatnbWarning, match="constant"):
        VonMises.fit([1, 1, 1])
    with pytest.warns(StatnbWarning, match="one value"):
        WrappedCauchy.fit([1, 1, 1, 2])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: VonMises(0, -1), "kappa"),
        (lambda: VonMises(90, 1), "radians"),
        (lambda: WrappedCauchy(0, 1), "rho"),
        (lambda: VonMises(0, 1).cdf([0, 90]), "degrees"),
        (lambda: VonMises(0, 1).cdf(np.inf), "finite"),
        (lambda: VonMises(0, 1).cdf(0, unit="grads"), "unit"),
        (lambda: VonMises(0, 1).ppf(1.5), "p must"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(ValueError, match=words):
        call()
