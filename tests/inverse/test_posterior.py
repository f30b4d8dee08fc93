"""Every route and every answer against dense conditioning."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse, stats
from scipy.sparse.linalg import aslinearoperator

from statnb import StatnbWarning
from statnb.gaussian import Gaussian, amari, hellinger, kl, renyi
from statnb.inverse import Grid, MaternPrior, blur, point_samples, posterior
from tests.inverse.oracles import conditioned, dense, opaque, random_problem

pytestmark = pytest.mark.filterwarnings("ignore:At rank")
routes = pytest.mark.parametrize("method", ["gram", "svd", "lanczos"])


@routes
@pytest.mark.parametrize("form", [np.array, sparse.csc_matrix, opaque])
@pytest.mark.parametrize("shape", [(25, 40), (40, 7), (1, 3), (3, 1)])
def test_full_rank(method, form, shape):
    G, y, model = random_problem(*shape)
    mean, cov, evidence = conditioned(G, y, **model)
    forms = {name: form(model[name]) for name in ("prior_cov", "noise_cov")}
    post = posterior(form(G), y, **model | forms, rank=1000, method=method)
    assert (
        post.rank == min(shape) and post.variance_factor == 1 and not post.losses.any()
    )
    assert_allclose(
        [post.mean, post.low_rank_mean(kind="ignoring")], [mean, mean], atol=1e-8
    )
    assert_allclose(dense(post.covariance), cov, atol=1e-9)
    assert_allclose(post.variance(), cov.diagonal())
    assert_allclose(post.log_evidence, evidence)


@routes
def test_low_rank(method):
    G, y, model = random_problem()
    mean, cov, _ = conditioned(G, y, **model)
    post = posterior(G, y, **model, rank=6, method=method)
    low, P, C = dense(post.covariance), dense(post.projector), model["prior_cov"]
    assert_allclose(post.mean, mean, atol=1e-9)
    ratios = linalg.eigvalsh(low, cov)
    assert_allclose(ratios[[0, -1]], [1, post.variance_factor], rtol=1e-6)

    shift = model["prior_mean"]
    projected = conditioned(G @ P, y - G @ shift, C, 0 * shift, model["noise_cov"])
    assert_allclose(
        post.low_rank_mean(kind="ignoring"), shift + projected[0], atol=1e-6
    )
    assert_allclose([low, P @ P, P @ C], [projected[1], P, C @ P.T], atol=1e-6)
    preserving = shift + low @ G.T @ np.linalg.solve(model["noise_cov"], y - G @ shift)
    assert_allclose(post.low_rank_mean(kind="preserving"), preserving, atol=1e-5)
    assert_allclose(
        post.directions @ np.linalg.solve(C, post.directions.T), np.eye(6), atol=1e-6
    )

    losses, pair = post.loss_table(0.3).loss, ((mean, low), (mean, cov))
    expected = [
        kl(*pair),
        kl(*pair[::-1]),
        renyi(*pair, 0.3),
        np.sum(np.log(ratios) ** 2),
    ]
    assert_allclose(losses.filter(like="cov_"), expected, rtol=1e-6)
    for kind in "ignoring", "preserving":
        error = post.low_rank_mean(kind=kind) - mean
        assert_allclose(
            post.mean_error(kind=kind), error @ np.linalg.solve(cov, error), rtol=1e-5
        )


@pytest.mark.parametrize("kind", ["ignoring", "preserving"])
def test_mean_losses_by_simulation(kind):
    G, _, model = random_problem(8, 10)
    law = Gaussian(
        G @ model["prior_mean"], G @ model["prior_cov"] @ G.T + model["noise_cov"]
    )
    ys = law.sample(4000, rng=0)
    post, cov = posterior(G, ys, **model, rank=1), conditioned(G, ys[0], **model)[1]
    means = post.low_rank_mean(kind=kind)
    p, q = Gaussian(means, cov), Gaussian(post.mean, cov)
    draws = {
        f"mean_{kind}": post.mean_error(kind=kind),
        f"mean_{kind}_kl": kl(p, q),
        f"mean_{kind}_renyi": renyi(p, q, 0.3),
        f"mean_{kind}_amari": amari(p, q, 0.3),
        f"mean_{kind}_hellinger": hellinger(p, q) ** 2,
        f"joint_{kind}_kl": kl((means, dense(post.covariance)), q),
    }
    for name, values in draws.items():
        assert abs(values.mean() - post.loss_table(0.3).loss[name]) < 4 * stats.sem(
            values
        ), name


@routes
def test_choice_of_rank(method):
    G, y, model = random_problem()
    d = posterior(G, y, **model, rank="full").eigenvalues
    auto = posterior(G, y, **model, method=method)
    assert auto.rank == np.sum(d > 0.1)
    assert_allclose(auto.low_rank_mean(), auto.low_rank_mean(kind="preserving"))
    poor = posterior(G, y, **model, method=method, rank=0)
    assert_allclose(dense(poor.covariance), model["prior_cov"], atol=1e-12)
    assert_allclose(
        [poor.low_rank_mean(), poor.mean], [model["prior_mean"], auto.mean], atol=1e-9
    )
    for budget in 1e-4, 0.5, 1e4:
        expected = next(
            r for r in range(26) if np.sum(d[r:] - np.log1p(d[r:])) / 2 <= budget
        )
        assert (
            posterior(G, y, **model, method=method, kl_budget=budget).rank == expected
        )


@routes
def test_no_information(method):
    G, y, model = random_problem()
    for given in {"G": 0 * G}, {"prior_cov": np.zeros((40, 40))}:
        post = posterior(**{"G": G, "y": y, **model, **given}, method=method)
        assert (
            post.rank == 0 and "rank" in repr(post) and post.sample(2).shape == (2, 40)
        )
        assert_allclose(post.mean, model["prior_mean"])
        assert_allclose(post.variance(), (model | given)["prior_cov"].diagonal())
        assert not dense(post.projector).any()


@routes
def test_clusters(method):
    G = np.diag(np.sqrt([9, 4, 4, 4, 0.1 + 1e-12, 0.1 - 1e-12, 0.01]))
    options = {"prior_cov": 1, "noise_sd": 1, "method": method}
    assert posterior(G, np.ones(7), **options).rank == 6
    with pytest.warns(StatnbWarning) as caught:
        posterior(G, np.ones(7), rank=2, **options)
    assert "splits a cluster" in str(caught[0].message) and "5 times" in str(
        caught[1].message
    )


@pytest.mark.parametrize("form", ["array", "opaque", "precision", "sparse", "diagonal"])
@pytest.mark.parametrize("method", ["gram", "svd"])
def test_draws(form, method):
    G, y, model = random_problem(4, 6)
    C = model.pop("prior_cov")
    precision = sparse.csr_array(
        np.eye(6) * 3 + np.eye(6)[0] * 0.5 + np.eye(6)[:, :1] * 0.5
    )
    given = {
        "array": C,
        "opaque": opaque(C),
        "sparse": sparse.csr_array(C),
        "diagonal": C.diagonal(),
    }
    prior = (
        {"prior_precision": precision}
        if form == "precision"
        else {"prior_cov": given[form]}
    )
    post = (
        pickle.loads(
            pickle.dumps(posterior(G, y, **model, **prior, rank=1, method=method))
        )
        if form != "opaque"
        else posterior(G, y, **model, **prior, rank=1, method=method)
    )
    fitted = Gaussian.from_samples(post.sample(2000, rng=0))
    assert 2 * 2000 * kl(fitted, (post.mean, dense(post.covariance))) < stats.chi2(
        27
    ).isf(1e-3)


def test_units_and_order():
    G, y, model = random_problem()
    rng = np.random.default_rng(0)
    a, b, order = (
        10 ** rng.uniform(-8, 8, 40),
        10 ** rng.uniform(-8, 8, 25),
        rng.permutation(25),
    )
    plain = posterior(G, y, **model)
    for method in "gram", "svd":
        other = posterior(
            (b[:, None] * G / a)[order],
            (b * y)[order],
            prior_cov=model["prior_cov"] * np.outer(a, a),
            prior_mean=a * model["prior_mean"],
            noise_cov=(model["noise_cov"] * np.outer(b, b))[np.ix_(order, order)],
            method=method,
        )
        assert_allclose(other.eigenvalues, plain.eigenvalues)
        assert_allclose(
            [other.mean / a, other.variance() / a**2], [plain.mean, plain.variance()]
        )


def test_batches_and_missing_rows():
    G, y, model = random_problem()
    ys, keep = np.array([y, 2 * y]), np.arange(25) != 3
    ys[1, 3] = np.nan
    post = posterior(G, ys, **model, missing="drop")
    model["noise_cov"] = model["noise_cov"][np.ix_(keep, keep)]
    for k in 0, 1:
        mean, _, evidence = conditioned(G[keep], ys[k, keep], **model)
        assert_allclose([*post.mean[k], post.log_evidence[k]], [*mean, evidence])
    assert post.sample(3).shape == (3, 2, 40) and len(post.summary()) == 80
    with pytest.raises(ValueError, match=r"y\[0\]"):
        post.low_rank_mean(np.full(25, np.nan))


def test_precise_data_switch_route():
    options = {"G": np.eye(20, 400), "y": np.ones(20), "noise_sd": 1e-9}
    C = dense(MaternPrior(400, 3))
    post = posterior(**options, prior_cov=C)
    assert post.method == "svd"
    assert_allclose([post.variance()[:20], post.variance(range(20))], 1e-18, rtol=1e-5)
    with pytest.warns(StatnbWarning, match="svd"):
        posterior(**options, prior_cov=opaque(C))


def test_a_large_problem_against_its_fourier_series():
    size, rng = 40_000, np.random.default_rng(0)
    ring = Grid(size, periodic=True)
    G, C, y = blur(ring, 900), MaternPrior(ring, 3000), rng.normal(size=size)
    C = C + aslinearoperator(sparse.eye(size))
    b, p = (np.fft.fft(operator @ np.eye(1, size)[0]).real for operator in (G, C))
    d = p * b**2 / 25
    tracemalloc.start()
    post = posterior(opaque(G), y, prior_cov=opaque(C), noise_sd=5)
    assert tracemalloc.get_traced_memory()[1] < 8 * size**2 / 50
    tracemalloc.stop()

    top = np.argsort(-d)[: post.rank]
    assert_allclose(post.eigenvalues, d[top], rtol=1e-8)
    assert_allclose(
        post.mean, np.fft.ifft(p * b / 25 / (1 + d) * np.fft.fft(y)).real, atol=1e-9
    )
    misfit = np.mean(np.abs(np.fft.fft(y)) ** 2 / (1 + d)) / 25
    evidence = -(size * np.log(50 * np.pi) + np.log1p(d).sum() + misfit) / 2
    assert 0 < post.log_evidence_se < 0.05
    assert abs(post.log_evidence - evidence) < 4 * post.log_evidence_se

    variance = 2 - np.sum((p * d / (1 + d))[top]) / size
    assert_allclose(post.variance([0, 777]), variance, rtol=1e-5)
    with pytest.warns(StatnbWarning, match="estimated from 4 draws"):
        assert_allclose(post.variance(draws=4).mean(), variance, rtol=0.03)


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("shape", [(30,), (7, 6), (4, 1, 5)])
def test_grid_problems(shape, periodic):
    rng = np.random.default_rng(0)
    grid = Grid(
        shape, spacing=np.arange(1, len(shape) + 1), origin=-2, periodic=periodic
    )
    points = np.column_stack([rng.uniform(axis[0], axis[-1], 12) for axis in grid.axes])
    C, samples = MaternPrior(grid, 4, 2, 1.2), point_samples(grid, points)
    for G in samples, samples @ blur(grid, 1.5), blur(grid, 1):
        y, sd = rng.normal(size=G.shape[0]), rng.uniform(0.1, 1, G.shape[0])
        post = posterior(G, y, prior_cov=C, noise_sd=sd, rank="full")
        mean, cov, evidence = conditioned(
            dense(G), y, dense(C), np.zeros(grid.size), np.diag(sd**2)
        )
        assert_allclose([post.mean, post.variance()], [mean, cov.diagonal()], atol=1e-9)
        assert_allclose(post.log_evidence, evidence)
    assert len(post.summary()) == grid.size
    assert all(
        post.plot(what=what).has_data() for what in ("mean", "sd", "eigenvalues")
    )


@pytest.mark.parametrize("n", [50, 4000])
def test_a_vague_prior_gives_least_squares(n):
    rng = np.random.default_rng(0)
    G, y = rng.normal(size=(n, 4)) * [1, 1, 1e3, 1e-3], rng.normal(size=n)
    post = posterior(G, y, prior_cov=1e14, noise_sd=1)
    assert_allclose(post.mean, np.linalg.lstsq(G, y)[0], rtol=1e-6)
    assert_allclose(post.variance(), np.linalg.inv(G.T @ G).diagonal(), rtol=1e-4)
