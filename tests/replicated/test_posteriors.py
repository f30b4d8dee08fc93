"""Every E-step against the urn recursion, or against direct integration."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.sparse import csr_array
from scipy.special import betainc, expit, gammaln, ndtri

from statnb.replicated import BSplines, ComponentModel, GaussianKernels
from statnb.replicated.cells import CellCounts, Parameters, count_cells, integrand_of
from statnb.replicated.esteps import ImportanceSampling, Quadrature
from statnb.replicated.importance import SCORES, log_odds_table, look_up
from statnb.replicated.marginal import urn_recursion
from statnb.replicated.models import posterior_of
from statnb.replicated.newton import Problem, gradients, score
from statnb.replicated.samples import flatten, read_sample
from tests.replicated.island import ISLAND

BASIS = BSplines(np.linspace(2, 5, 7))


def random_model(p, basis=BASIS):
    rng = np.random.default_rng(p)
    coef = rng.dirichlet(np.full(basis.size, 0.4), p)
    return ComponentModel(basis, coef, rng.uniform(0.1, 2.5, p), rng.uniform(2, 12, p))


@pytest.mark.parametrize("p, m", [(1, 30), (2, 150), (3, 40), (4, 18), (5, 12), (7, 8)])
def test_against_the_urn(p, m):
    model = random_model(p)
    times = np.sort(np.random.default_rng(m).uniform(2, 5, m))
    r = model.scale / (1 + model.scale)
    log_z, mean, variance = urn_recursion(model.components(times).T * r, model.shape)
    A = model.shape.sum()
    logpdf = (
        log_z
        + gammaln(A + m)
        - gammaln(A)
        - gammaln(m + 1)
        - model.shape @ np.log1p(model.scale)
    )
    found, tolerance = model.posterior([times]), 2e-3 if p <= 4 else 0.06
    assert abs(found.logpdf[0] - logpdf) < tolerance
    assert (np.abs(found.mean[0] / r - mean) < tolerance * np.sqrt(variance)).all()
    assert_allclose(found.sd[0], r * np.sqrt(variance), rtol=tolerance)


def test_partial_window_and_exposure_by_direct_integration():
    model = ComponentModel(BASIS, random_model(2).coef, [2, 3], [4, 2])
    times, fine = (
        np.array([2.2, 2.6, 3.1, 3.3]),
        2 + 1.5 * (np.arange(3000) + 0.5) / 3000,
    )
    seen = 0.7 * 1.5 * model.components(fine).mean(axis=1)
    U = np.stack(np.meshgrid(*[(np.arange(1500) + 0.5) / 20] * 2), axis=-1).reshape(
        -1, 2
    )
    joint = stats.gamma.pdf(U, model.shape, scale=model.scale).prod(axis=1)
    joint *= np.exp(-U @ seen) * (0.7 * U @ model.components(times)).prod(axis=1) / 24
    options = {"exposure": [0.7], "observed": [(2, 3.5)]}
    found = model.posterior([times], **options)
    assert_allclose(found.logpdf, np.log(joint.sum() / 400), atol=1e-3)
    assert_allclose(found.mean[0], joint @ U / joint.sum(), rtol=1e-3)

    intensity = U @ model.components([4.0])[:, 0]
    for limit, level in zip(
        model.intensity_band([times], [4.0], **options), (0.025, 0.975)
    ):
        assert abs(joint[intensity < limit[0, 0]].sum() / joint.sum() - level) < 0.01


@pytest.mark.parametrize("p", [2, 3])
def test_thousands_of_events_in_time_order(p):
    model = random_model(p)
    (times,) = model.sample(1, exposure=[12_000 / (model.shape @ model.scale)], rng=0)
    shuffled = np.random.default_rng(0).permutation(times)
    assert_allclose(
        model.logpdf([times]), model.logpdf([shuffled], nodes=300), rtol=0, atol=0.05
    )


@pytest.mark.parametrize("shape", [[0.3, 8, 0.7, 1], [3000, 7, 0.3, 1e4]])
def test_busy_replicates_against_a_fine_rule(shape):
    model = replace(random_model(4), shape=shape, scale=400 / np.sum(shape))
    events = model.sample(4, rng=0)
    found, exact = model.posterior(events), model.posterior(events, nodes=45)
    assert_allclose(found.logpdf, exact.logpdf, rtol=0, atol=0.06)
    assert (np.abs(found.mean - exact.mean) < 0.1 * exact.sd).all()


def test_many_components_agree_with_a_long_chain():
    model = random_model(25)
    events = model.sample(1, rng=0)
    found, rng = model.posterior(events), np.random.default_rng(1)
    r, phi = model.scale / (1 + model.scale), model.components(events[0]).T
    U, draws = model.shape * model.scale, []
    for _ in range(4000):  # Gibbs sampling: labels given loadings, and the reverse.
        shares = U * phi / (phi @ U)[:, None]
        draws.append(
            U := rng.gamma(model.shape + rng.multinomial(1, shares).sum(axis=0), r)
        )
    errors = (found.mean - np.mean(draws[300:], axis=0)) / found.sd
    assert np.sqrt(np.mean(errors**2)) < 0.25


def test_the_table_of_log_odds_inverts_the_beta_law():
    shapes = 10 ** np.random.default_rng(0).uniform(-1, 4, (200, 2))
    # At the first two, scipy's inverse is NaN far in a tail.
    for a, b in [(0.59386012, 4.45275393), (1.69, 3.54), *shapes]:
        z, y = SCORES[None, None, 2:-2].copy(), np.empty((1, 1, len(SCORES) - 4))
        look_up(log_odds_table(a, b)[None], z, y)
        tail = np.where(z < 0, betainc(a, b, expit(y)), betainc(b, a, expit(-y)))
        held = np.abs(y) < 600
        assert_allclose(ndtri(tail)[held], -np.abs(z)[held], atol=0.01)


def test_an_impossible_event():
    model = ComponentModel(BASIS, np.eye(9)[:2], [1, 1], 3)
    logpdf = model.logpdf([[2.1], [], [2.1, 4.9]])
    assert np.isfinite(logpdf[:2]).all() and logpdf[2] == -np.inf


@pytest.mark.parametrize("common", [True, False])
@pytest.mark.parametrize("partial", [True, False])
def test_gradients(common, partial):
    model, rng = random_model(3), np.random.default_rng(0)
    options = {
        "exposure": rng.uniform(0.3, 2, 12),
        "observed": [(2, 4), (2, 5), (3, 5)] * 4,
    }
    sample = read_sample(
        BASIS,
        flatten(model.sample(12, rng=1), None),
        outside="drop",
        **(options if partial else {}),
    )
    data = count_cells(sample, BASIS)[0]
    problem = Problem(data, BASIS.penalty(), BASIS.rank, 3, common)
    x = problem.pack(Parameters(0.9 * model.coef + 0.1 / 9, model.shape, model.scale))
    theta, rule = problem.unpack(x), Quadrature(40)

    def exact(x):
        return posterior_of(integrand_of(data, problem.unpack(x)), nodes=60).logpdf

    step = rng.normal(size=len(x)) * 1e-6
    step -= problem.sums.T @ (problem.sums @ step) / 9
    change = (exact(x + step) - exact(x - step)) / 2
    assert_allclose(score(problem, rule, x) @ step, change.sum(), rtol=1e-4)
    assert_allclose(
        gradients(problem, theta, rule(data, theta, True)) @ step,
        change,
        atol=1e-9,
    )
    constant = data.totals @ np.log(data.exposure) - gammaln(data.totals + 1).sum()
    assert_allclose(rule(data, theta).loglik + constant, exact(x).sum(), atol=1e-5)

    sampler = ImportanceSampling(np.arange(3), 128)
    weighted = gradients(problem, theta, sampler(data, theta, True))
    assert_allclose(weighted @ step, change, atol=0.05 * np.abs(change).max())
    assert_allclose(score(problem, sampler, x), weighted.sum(axis=0), atol=1e-9)


@pytest.mark.parametrize(
    "basis",
    [BASIS, BSplines(np.linspace(2, 5, 7), True), GaussianKernels(ISLAND)],
    ids=repr,
)
def test_simulated_counts_have_the_model_moments(basis):
    model, grid = random_model(2, basis), basis.grid()

    def is_left(points):
        return (points if points.ndim == 1 else points[:, 0]) < 3.5

    events = model.sample(6000, rng=0)
    left = np.array([is_left(points).sum() for points in events])
    right = np.array([len(points) for points in events]) - left
    mass = (
        model.components(grid)[:, is_left(grid)].sum(axis=1) * basis.volume / len(grid)
    )
    assert_allclose(left.mean(), model.shape * model.scale @ mass, rtol=0.05)
    assert_allclose(
        np.cov(left, right)[0, 1],
        model.shape * model.scale**2 @ (mass * (1 - mass)),
        rtol=0.12,
    )


def test_a_score_does_not_depend_on_its_company_or_order():
    model = random_model(6)
    events = model.sample(3, rng=0)
    assert_allclose(model.scores(events)[2], model.scores([events[2][::-1]])[0])
    assert replace(model, scale=2).scale.shape == (6,)


def test_sampled_gradients_do_not_explode_at_a_zero_with_tiny_shapes():
    # Each replicate has 40 events of one component, and one that only the next explains.
    counts = np.tile(
        40 * np.eye(4, dtype=int) + np.roll(np.eye(4, dtype=int), 1, 1), (8, 1)
    )
    data = CellCounts(csr_array(counts), np.eye(4), np.ones(32), None)
    theta = Parameters(np.eye(4), np.full(4, 0.01), np.full(4, 100.0))
    sampled = ImportanceSampling(np.arange(4), 32)(data, theta).by_coef[0]
    exact = Quadrature(22)(data, theta).by_coef[0]
    assert_allclose(sampled.diagonal(), exact.diagonal(), rtol=1e-3)
    assert sampled.max() <= exact.max()
