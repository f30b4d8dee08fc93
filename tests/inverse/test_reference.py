import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator
from scipy.spatial.distance import cdist

from statnb.datasets import spot_heights
from statnb.inverse import Grid, MaternPrior, blur, point_samples, posterior
from tests.inverse.oracles import dense, opaque
from tests.support import reference

pytestmark = pytest.mark.filterwarnings("ignore:At rank")
*DENSE, PERIODIC, HEAT, KRIGING = reference("inverse/inverse_problems.json")["cases"]
ROUTES = [
    (case, method)
    for case in DENSE
    for method in (["auto"] if "note" in case else ["auto", "gram", "lanczos"])
]


@pytest.mark.parametrize(
    ("case", "method"), ROUTES, ids=lambda x: x if isinstance(x, str) else x["name"]
)
def test_dense(case, method):
    given, expected, rtol = (
        case["inputs"] | {"method": method},
        case["expected"],
        case["rtol"],
    )
    post, full = posterior(**given), posterior(**given | {"rank": "full"})
    means = {"exact": post.mean} | {
        kind: post.low_rank_mean(given["y"], kind=kind)
        for kind in ("ignoring", "preserving")
    }
    for kind, mean in means.items():
        assert_allclose(
            mean, expected[f"mean_{kind}"], rtol=0, atol=rtol * np.abs(mean).max()
        )
    found = {
        "eigenvalues": post.eigenvalues,
        "var_rank": post.variance(),
        "var_exact": full.variance(),
        "log_evidence": post.log_evidence,
    }
    found |= {f"loss_{name}": loss for name, loss in post.losses.items()}
    for name in expected.keys() - {f"mean_{kind}" for kind in means}:
        assert_allclose(found[name], expected[name], rtol=rtol, err_msg=name)


@pytest.mark.parametrize("built_in", [False, True])
def test_periodic(built_in):
    m, expected = 128, PERIODIC["expected"]
    grid = Grid((m, m), 1 / m, periodic=True)
    G = point_samples(grid, np.indices((32, 32)).reshape(2, -1).T / 32) @ blur(
        grid, 0.03
    )
    C = MaternPrior(grid, np.sqrt(2) / 10, np.sqrt(expected["prior_var"]), smoothness=1)
    if not built_in:
        k = 2 * np.pi * np.fft.fftfreq(m, 1 / m)
        power = m**2 * 4 * np.pi * 100 / (100 + k[:, None] ** 2 + k**2) ** 2
        G, C = (
            opaque(G),
            LinearOperator(
                C.shape,
                lambda x: np.fft.ifft2(np.fft.fft2(x.reshape(m, m)) * power).real,
                dtype=float,
            ),
        )
    post = posterior(G, np.zeros(1024), prior_cov=C, noise_sd=0.05, rank=57)
    assert post.method == ("gram" if built_in else "lanczos")
    assert_allclose(post.eigenvalues, expected["eigenvalues"], rtol=1e-6)
    assert_allclose(post.variance(0), expected["var_rank_at_pixel_0_0"], rtol=1e-6)
    assert_allclose(
        post.losses["mean_ignoring"], expected["loss_mean_ignoring"], rtol=1e-6
    )


def test_heat():
    x, t = (np.array(HEAT["inputs"][name]) for name in "xt")
    options = {"y": np.zeros(12), "noise_sd": 0.01, "rank": 6}
    waves = np.pi * np.arange(1, 401)
    G = np.sqrt(2) * np.sin(np.outer(x, waves)) * np.exp(-np.outer(t, waves**2))
    assert_allclose(
        posterior(G, prior_cov=waves**-2, **options).eigenvalues,
        HEAT["expected"]["eigenvalues"],
        rtol=1e-7,
    )
    for cells, expected in HEAT["expected"]["eigenvalues_fem"].items():
        h, size = 1 / int(cells), int(cells) - 1
        M, A = (
            sparse.diags_array([a, b, a], offsets=[-1, 0, 1], shape=(size, size))
            for a, b in [(h / 6, 2 * h / 3), (-1 / h, 2 / h)]
        )
        rates, modes = linalg.eigh(A.toarray(), M.toarray())
        G = (
            dense(point_samples(Grid(size, h, h), x))
            @ modes
            * np.exp(-np.outer(t, rates))
            @ modes.T
            @ M
        )
        assert_allclose(
            posterior(G, prior_precision=A, **options).eigenvalues, expected, rtol=1e-7
        )


def test_kriging():
    survey, expected = spot_heights(), KRIGING["expected"]
    sites = np.r_[survey[["x", "y"]], KRIGING["inputs"]["points"]]
    h = np.sqrt(3) * cdist(sites, sites) / 2
    grid = Grid((66, 66), 0.1)
    on_grid = (
        point_samples(grid, sites[:52]),
        MaternPrior(grid, 2, 60),
        point_samples(grid, sites[52:]).T @ np.eye(3),
    )
    for G, C, pick in (
        (sparse.eye(52, 55), 3600 * (1 + h) * np.exp(-h), np.eye(55)[:, 52:]),
        on_grid,
    ):
        post = posterior(G, survey.z, prior_cov=C, prior_mean=830, noise_sd=5, rank=52)
        assert_allclose(post.mean @ pick, expected["mean_exact"], rtol=1e-8)
        assert_allclose(post.variance() @ pick, expected["var_exact"], rtol=1e-8)
        assert_allclose(post.log_evidence, expected["log_evidence"], rtol=1e-8)
