"""Reference cases, high-precision arithmetic, identities and singular covariances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from statnb import StatnbWarning, gaussian
from statnb.datasets.source import r_table
from statnb.gaussian import Gaussian, amari, hellinger, kl, pairwise, renyi, w2, wkl
from tests.gaussian.oracles import exact, random_cov
from tests.support import reference

CASES = reference("gaussian/divergences.json")["cases"]


def cases(kind):
    chosen = [case for case in CASES if case["kind"] == kind]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["name"])


@cases("divergence")
def test_reference_pairs(case):
    p, q = (
        Gaussian(case["inputs"][f"mean{k}"], case["inputs"][f"cov{k}"]) for k in "01"
    )
    for key, expected in case["expected"].items():
        name, *alpha = key.split("_")
        value = getattr(gaussian, name)(p, q, *map(float, alpha))
        table = pairwise(
            [p] * 20, [q] * 20, metric=name, alpha=float(alpha[0]) if alpha else None
        )
        assert_allclose(
            np.append(table, value),
            float(expected),
            rtol=case["rtol"][key],
            err_msg=key,
        )


@cases("samples_w2")
def test_reference_samples(case):
    p, q = (Gaussian.from_samples(case["inputs"][name]) for name in "XY")
    with pytest.warns(StatnbWarning, match="biased upward"):
        assert_allclose(w2(p, q), case["expected"]["w2"], rtol=1e-12)
        assert_allclose(
            pairwise([p, q], metric="w2")[0, 1], case["expected"]["w2"], rtol=1e-12
        )


@cases("pairwise")
def test_reference_tables(case):
    given = case["inputs"]
    table = (
        r_table(*given["rdataset"])
        .set_index(given["group_by"])[given["columns"]]
        .dropna()
    )
    groups = {name: Gaussian.from_samples(table.loc[name]) for name in given["groups"]}
    for metric, expected in case["expected"].items():
        found = pairwise(groups, metric=metric)
        assert list(found.index) == list(found.columns) == given["groups"]
        assert_allclose(found, expected, rtol=case["rtol"])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("shared_largest", [False, True])
def test_mixed_units_in_any_order(seed, shared_largest):
    rng = np.random.default_rng(seed)
    sd = rng.permutation(np.geomspace(1e-6, 1e6, 5))
    p, q = (
        (sd * rng.normal(size=5), random_cov(rng, 5) * np.outer(sd, sd)) for _ in "pq"
    )
    if shared_largest:  # The answer must then come from the smaller coordinates.
        k = sd.argmax()
        for mean, cov in (p, q):
            cov[k], cov[:, k], mean[k] = 0, 0, 0
            cov[k, k] = 1e12
    found = {
        "w2": w2(p, q),
        "wkl": wkl(p, q),
        "kl": kl(p, q),
        "renyi": renyi(p, q, 0.3),
    }
    assert found == pytest.approx(exact(p, q), rel=1e-10)


@pytest.mark.parametrize("gap", [1e-2, 1e-5, 1e-8, 1e-12])
def test_nearly_equal(gap):
    rng = np.random.default_rng(0)
    p = np.zeros(5), random_cov(rng, 5)
    q = np.zeros(5), p[1] + gap * random_cov(rng, 5)
    expected = exact(p, q)
    assert_allclose(
        [kl(p, q), renyi(p, q, 0.3)], [expected["kl"], expected["renyi"]], rtol=1e-11
    )
    assert_allclose(
        [w2(p, q), wkl(p, q)], [expected["w2"], expected["wkl"]], rtol=4e-15 / gap
    )


@pytest.mark.parametrize("scale", [1e-120, 1e-30, 1e30, 1e120])
@pytest.mark.parametrize("d", [3, 40])
def test_common_scale(scale, d):
    rng = np.random.default_rng(d)
    means, covs = rng.normal(size=(2, d)), random_cov(rng, d, (2,))
    plain, scaled = Gaussian(means, covs), Gaussian(scale * means, scale**2 * covs)
    for f, power in (w2, 1), (wkl, 2), (kl, 0), (hellinger, 0):
        expected = f(*plain) * scale**power
        assert_allclose(f(*scaled), expected, rtol=1e-10)
        assert_allclose(
            pairwise(scaled[[0, 1] * 10], metric=f.__name__)[0, 1], expected, rtol=1e-10
        )


def test_identities():
    rng = np.random.default_rng(1)
    cov, other, shift = random_cov(rng, 4), random_cov(rng, 4), rng.normal(size=4)
    p, q = Gaussian(np.zeros(4), cov), Gaussian(shift, other)
    assert_allclose(wkl(p, (shift, cov)), shift @ shift / 2)
    assert_allclose(
        wkl(p, (shift, 9 * cov)),
        (18 * np.log(3) - 8) / 16 * w2(p, (shift, 9 * cov)) ** 2,
    )
    assert_allclose(
        wkl(([0, 0], [1, 2]), ([0, 0], [3, 5])),
        special.kl_div([3, 5], [1, 2]).sum() / 4,
    )
    assert_allclose(
        [amari(p, q, 1), amari(p, q, 0), renyi(p, q, 1)], [kl(p, q), kl(q, p), kl(p, q)]
    )
    assert_allclose(
        [renyi(p, q, 1 - 1e-12), renyi(p, q, 1e-12) / 1e-12],
        [kl(p, q), kl(q, p)],
        rtol=1e-9,
    )
    assert (
        np.diff([renyi(p, q, alpha) for alpha in np.linspace(0.1, 1.05, 12)]) > 0
    ).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_shared_flat_is_like_a_smaller_space(seed):
    rng = np.random.default_rng(seed)
    basis = np.linalg.qr(rng.normal(size=(7, 7)))[0]
    flat, normal, origin = basis[:, :3], basis[:, 3], 100 * rng.normal(size=7)
    small = [(rng.normal(size=3), random_cov(rng, 3)) for _ in "pq"]
    p, q = ((origin + flat @ mean, flat @ cov @ flat.T) for mean, cov in small)
    found = {
        "w2": w2(p, q),
        "wkl": wkl(p, q),
        "kl": kl(p, q),
        "renyi": renyi(p, q, 0.3),
    }
    assert found == pytest.approx(exact(*small), rel=1e-9)

    lifted = q[0] + 2 * normal, q[1]
    assert_allclose(wkl(p, lifted), found["wkl"] + 2)
    assert_allclose(wkl(p, lifted, ridge=1e-12), found["wkl"] + 2, rtol=5e-3)
    assert (kl(p, lifted), hellinger(p, lifted), amari(p, lifted, 2)) == (
        np.inf,
        1,
        np.inf,
    )


@pytest.mark.parametrize("form", [np.array, np.diag])
def test_singular_rules(form):
    def at(shift, *variances):
        return Gaussian([0, shift], form(variances))

    assert wkl(at(0, 0, 0), at(2, 0, 0)) == 2
    assert wkl(at(0, 1, 0), at(2, 0, 0)) == pytest.approx(0.25 + 2)
    assert wkl(at(0, 1, 3), at(2, 0, 0)) == pytest.approx(2)
    assert wkl(at(0, 1, 0), at(0, 1, 1)) == kl(at(0, 1, 0), at(0, 1, 1)) == np.inf
    assert kl(at(1, 0, 0), at(1, 0, 0)) == 0
    assert kl(at(0, 1, 0), at(0, 4, 0)) == pytest.approx(np.log(2) - 3 / 8)
    assert w2(at(0, 9, 0), at(0, 0, 16)) == pytest.approx(5)
    with pytest.raises(ValueError, match="ridge=.*w2"):
        wkl(at(0, 1, 0), at(0, 0, 1))


def test_diagonals_match_matrices():
    rng = np.random.default_rng(2)
    means, variances = rng.normal(size=(2, 6, 3)), rng.uniform(0.5, 2, (2, 6, 3))
    diagonal = Gaussian.from_variances(means, variances)
    dense = Gaussian(means, variances[..., None] * np.eye(3))
    for f, *alpha in [(wkl,), (w2,), (kl,), (renyi, 1.5), (amari, -0.5), (hellinger,)]:
        expected = f(*dense, *alpha)
        assert_allclose(
            [f(*diagonal, *alpha), f(diagonal[0], dense[1], *alpha)], [expected] * 2
        )


def test_wide_inputs_form_no_matrix():
    rng, d = np.random.default_rng(3), 200_000
    assert w2(Gaussian(np.zeros(d), 1), Gaussian(np.zeros(d), 4)) == pytest.approx(
        d**0.5
    )
    rows = rng.normal(size=(5, d))
    p, q = (
        Gaussian.from_samples(rows),
        Gaussian.from_samples(2 * rows - rows.mean(axis=0)),
    )
    assert p.rank == 4
    assert_allclose(kl(p, q), 4 * (np.log(2) - 3 / 8))
    assert_allclose(wkl(p, q), (8 * np.log(2) - 3) / 4 * p.variances.sum())


def test_one_large_distance():
    rng = np.random.default_rng(4)
    means, covs = rng.normal(size=(2, 150)), random_cov(rng, 150, (2,))
    l0, l1 = np.linalg.cholesky(covs)
    cross = np.linalg.norm(l1.T @ l0, "nuc")
    expected = (
        np.sum(np.diff(means, axis=0) ** 2) + np.trace(covs.sum(axis=0)) - 2 * cross
    )
    p, q = Gaussian(means, covs)
    assert_allclose(w2(p, q) ** 2, expected, rtol=1e-11)
    assert w2(p, p) == wkl(p, p) == kl(p, p) == 0
    assert_allclose(
        w2(p, (p.mean, p.cov * (1 + 2e-8))), 1e-8 * p.variances.sum() ** 0.5, rtol=1e-6
    )


def test_distribution():
    p, law, x = Gaussian(1, 4), stats.norm(1, 2), np.array([-3.0, 0.5, 60])
    for name in ("logpdf", "pdf", "cdf", "sf", "logsf"):
        assert_allclose(getattr(p, name)(x), getattr(law, name)(x))
    assert_allclose(p.ppf([0.1, 0.9]), law.ppf([0.1, 0.9]))
    for cov in ([1, 2], [[2, 1], [1, 1]], [[1, 1], [1, 1]]):
        q = Gaussian([0, 5], cov)
        assert w2(q, Gaussian.from_samples(q.sample(20_000, rng=0))) < 0.04
