"""Forms of input, edge cases, and the promises that every result keeps."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.special import gammaln

from statnb import StatnbWarning, species
from statnb.species import (
    Additive,
    Bandit,
    Dirichlet,
    Hierarchical,
    Nested,
    fit,
    replay,
)
from statnb.species.families import _log_stirling
from statnb.species.priors import MODELS
from tests.containers import AWKWARD_LABEL

COUNTS = np.array([[9, 4, 2, 1, 1, 0, 0, 1], [3, 0, 1, 0, 0, 6, 1, 2]])
TABLE = pd.DataFrame(COUNTS, ["heath", "wood"], list("abcdefgh"))
LONG = TABLE.stack().rename_axis(["site", "species"]).rename("n").reset_index()
RECORDS = LONG.loc[LONG.index.repeat(LONG.n), ["site", "species"]]
DP = Dirichlet(2.0)
GRADIENT = np.c_[np.kron([[1, 0], [1, 1], [0, 1]], [3, 2, 1] * 12), [1, 0, 0]]


def quick(counts):
    return fit(counts, model="hdp", rng=0)


def test_a_replay_shows_itself():
    run = replay(
        {AWKWARD_LABEL: list("aabbcc"), "x": list("defgh")}, initial=2, steps=7, rng=0
    )
    assert run.discovered == 5 and run.summary().sampled.tolist() == [4, 3]
    assert repr(pickle.loads(pickle.dumps(run))) == repr(run)
    assert "<b>cost" not in run._repr_html_() and run.plot().has_data()


def test_group_labels_stay_text():
    table = TABLE.rename({"wood": AWKWARD_LABEL})
    for result in (post := quick(table), post.predict(5), species.observed_ties(table)):
        assert "<b>cost" not in result._repr_html_()
        result.plot().figure.canvas.draw()
    post.predict(5).plot(group=AWKWARD_LABEL).figure.canvas.draw()


@pytest.mark.parametrize(
    "form",
    [
        LONG,
        RECORDS.sample(frac=1, random_state=0),
        RECORDS.astype("category"),
        RECORDS.value_counts(),
        pl.DataFrame(RECORDS.to_dict("list")),
        list(RECORDS.itertuples(index=False, name=None)),
        TABLE.assign(absent=0),
        species.count_table(RECORDS.site, RECORDS.species.map(ord)),
    ],
)
def test_every_form_of_a_table(form):
    pd.testing.assert_frame_equal(quick(form).summary(), quick(TABLE).summary())


@pytest.mark.parametrize(
    "form",
    [
        Counter("aaaabbcd"),
        [[4, 2, 1, 1]],
        sparse.csr_array([[4, 0, 2, 1, 1]]),
        [[4], [2], [1], [1]],
        species.Frequencies([2, 1, 4, 1, 0], [1, 1, 1, 1, 9]),
    ],
)
def test_every_form_of_one_group(form):
    assert (
        species.fit_pitman_yor(form).loglik
        == species.fit_pitman_yor([1, 0, 4, 2, 1]).loglik
    )


@pytest.mark.parametrize("model", MODELS)
def test_order_does_not_matter(model):
    one, other = (
        fit(COUNTS, model=model, rng=1),
        fit(COUNTS[::-1, ::-1], model=model, rng=2),
    )
    error = np.hypot(one.mc_error, other.mc_error[::-1])
    assert (abs(one.discovery - other.discovery[::-1]) < 4 * error).all()
    assert (
        one.parameters().rhat.max() < 1.01
        and one.parameters().effective_size.min() >= 400
    )


@pytest.mark.filterwarnings("ignore:.*ignores that these groups share")
@pytest.mark.parametrize("model", MODELS)
def test_one_more_draw_is_the_discovery_probability(model):
    post = fit(COUNTS, model=model, rng=0)
    new = post.predict([0, 1], draws=6000, rng=0).new
    assert abs(new.mean() - post.discovery[1]) < 4 * new.std() / np.sqrt(6000)
    assert_allclose(post._unseen.mean(axis=0), post.discovery, atol=0.012)
    nothing = post.predict(0)
    assert not nothing.summary().to_numpy().any()


@pytest.mark.parametrize("model", ["hpy", "hdp", "+py", "+dp", "finite_root"])
@pytest.mark.parametrize(
    "counts",
    [
        [[5, 2, 1], [0, 0, 0]],
        [[7], [3]],
        [[1, 1, 0, 0], [0, 0, 1, 1]],
        [[5, 2, 1, 1], [3, 1, 0, 0]],
        [[1], [0]],
    ],
    ids=[
        "empty group",
        "one species",
        "singletons",
        "subset",
        "one individual",
    ],
)
def test_odd_tables(model, counts):
    options = {"model": "hpy", "prior": model} if "root" in model else {"model": model}
    post = fit(counts, rng=0, **options)
    low, high = post.interval()
    assert (
        post.converged
        and ((post.discovery > 0) & (post.discovery < 1) & (low <= high)).all()
    )
    future = post.predict(30, draws=200, rng=0)
    assert_array_equal(
        future.new, future.new_to_group.sum(axis=1) - future.new_shared(0, 1)
    )
    assert future.plot(group=1).has_data()


@pytest.mark.filterwarnings("ignore:The chains did not converge")
@pytest.mark.parametrize("model", MODELS)
def test_counts_are_never_expanded(model):
    counts = [[10**9, 10**5, 30, 1, 0], [10**6, 10**8, 0, 2, 1]]
    post = fit(counts, model=model, chains=2, max_sweeps=32, rng=0)
    assert ((post.discovery > 0) & (post.discovery < 1e-6)).all()


def test_pairs_beyond_the_first_block_come_from_the_same_futures():
    counts = np.zeros((20, 8), int)
    counts[[17, 19]] = COUNTS
    future = quick(counts).predict({17: 50, 19: 80}, draws=100, rng=0)
    assert future.new_shared(19, 17).any()
    assert_array_equal(
        future.new, future.new_to_group.sum(axis=1) - future.new_shared(19, 17)
    )


def test_one_seed_gives_one_answer_for_any_workers():
    alone, shared = (fit(COUNTS, rng=3, n_jobs=n) for n in (1, 2))
    assert_array_equal(alone.discovery, shared.discovery)
    assert_array_equal(
        alone.predict(9, rng=1).new, shared.predict(9, rng=1, n_jobs=2).new
    )


@pytest.mark.parametrize(("prior", "power"), [("default", 0), ("short_tails", 1)])
def test_one_group_posterior_against_a_grid(prior, power):
    counts, n, k = COUNTS[0], 18, 6
    a, sigma = (
        x.ravel()
        for x in np.meshgrid(np.linspace(-10, 8, 60), np.arange(0.01, 1, 0.02))
    )
    likelihood = [
        species.PitmanYor(np.exp(x), s).log_eppf(counts) for x, s in zip(a, sigma)
    ]
    weights = np.exp(likelihood - (a - 2) ** 2 / 12.5) * (1 - sigma) ** power
    exact = np.average((np.exp(a) + k * sigma) / (np.exp(a) + n), weights=weights)
    post = fit(counts, model="py", prior=prior, effective_size=5000, rng=0)
    assert abs(post.discovery[0] - exact) < 4 * post.mc_error[0]
    assert_allclose(
        species.fit_pitman_yor(counts).predict(1, rng=0).new.mean(), exact, atol=0.035
    )


@pytest.mark.parametrize("model", MODELS)
def test_a_bandit_keeps_up_with_a_fresh_fit(model):
    bandit = Bandit(TABLE * 0, policy=model, sweeps=3000, rng=0)
    found = 0
    for i, (site, name) in enumerate(RECORDS.sample(frac=1, random_state=0).to_numpy()):
        found += bandit.update(site, name)
        if i % 8 == 0:
            assert bandit.suggest() in TABLE.index
    assert found == 8
    pd.testing.assert_frame_equal(
        bandit.counts[TABLE.columns], TABLE, check_column_type=False, check_names=False
    )
    assert_allclose(
        bandit.discovery, fit(TABLE, model=model, rng=0).discovery, atol=0.02
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: quick([[5, 2, 1]]), "Use model='dp'"),
        (lambda: species.fit_pitman_yor([9]), "boundary"),
        (lambda: species.fit_pitman_yor([1] * 30), "boundary"),
        (lambda: species.fit_pitman_yor(np.arange(2, 40)), "DADA2"),
        (lambda: quick(np.arange(2, 62).reshape(2, 30)), "DADA2"),
        (lambda: species.good_turing([[2, 1], [0, 0]]), "empty group"),
        (
            lambda: quick(GRADIENT).predict(5, draws=9).new_shared(0, 2),
            "Fit the two alone",
        ),
        (lambda: quick(np.ones((60, 2))), "transpose"),
        (lambda: fit(COUNTS, max_sweeps=32, rng=0), "did not converge"),
        (lambda: fit(COUNTS, model="dp", rng=0).predict(3), "only new_to_group"),
    ],
)
def test_doubts(call, words):
    with pytest.warns(StatnbWarning, match=words):
        call()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: fit([[0.2, 0.8], [0.5, 0.5]]), "Proportions and normalised reads"),
        (lambda: fit([[1, -1], [2, 2]]), r"counts\[0, 1\]"),
        (lambda: fit([[0, 0], [0, 0]]), "no observations"),
        (lambda: fit(COUNTS, model="ndp"), "model must be one of"),
        (lambda: fit(COUNTS, prior="flat"), "prior must be one of"),
        (lambda: species.count_table(["a", None], ["x", "y"]), r"groups\[1\]"),
        (lambda: species.fit_pitman_yor(COUNTS), "one group"),
        (lambda: species.rarefaction([3, 1], 5), "at most the 4"),
        (lambda: species.PitmanYor(-0.5, 0.3), "concentration"),
        (lambda: species.DirichletMultinomial(2, 1).discovery([1, 1, 1]), "3 species"),
        (lambda: Additive(DP, DP, [0.5, 1.5]), r"weights\[1\]"),
        (lambda: Additive(DP, DP, [0.5] * 3).log_peppf(COUNTS), "for 3 groups"),
        (lambda: Hierarchical(DP, DP).log_peppf([[10**9, 1]]), "too large"),
        (lambda: Hierarchical(DP, DP).log_peppf(np.full((8, 50), 9)), "too large"),
        (
            lambda: Additive(DP, DP, 0.5).log_peppf(np.kron(np.eye(3), np.arange(40))),
            "too large",
        ),
        (lambda: Nested(DP, DP).log_peppf(np.eye(30)), "too large"),
        (lambda: quick(TABLE).predict([1, 2, 3]), "m has 3 values"),
        (lambda: quick(TABLE).predict({"bog": 3}), "bog"),
        (lambda: quick(TABLE).predict(3).new_shared("wood", 1), "different"),
        (lambda: Bandit(TABLE).update("bog", "a"), "bog"),
        (lambda: Bandit(TABLE).update("wood", np.nan), "species"),
        (lambda: replay(COUNTS, policy="oracle"), "population"),
        (lambda: replay(COUNTS, initial=2), "steps"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_the_same_table_gives_the_same_answer():
    assert_array_equal(fit(COUNTS).discovery, fit(COUNTS).discovery)


def test_identical_groups_of_millions_are_copies_of_the_root():
    counts = np.outer([1, 1], [10**7, 10**6, 10**5, 10**4, 1000, 100, 1])
    post = fit(counts, model="hpy", effective_size=100, chains=2)
    assert post.converged
    assert_allclose(
        post.discovery, fit(counts.sum(axis=0), model="py").discovery[0], rtol=0.3
    )


def test_a_finite_root_against_a_grid():
    """Groups of singletons have one table each, so the root sees the pooled counts."""
    pooled = np.array([6, 5, 4, 4, 3, 3, 2, 2, 1])
    n, k, mass, new, finite = pooled.sum(), len(pooled), 0.0, 0.0, 0.0
    for log_a in np.arange(-5.975, 8, 0.05):
        sigma = -np.expm1(log_a)
        theta = (
            np.exp(np.arange(-10, 12, 0.1))
            if sigma > 0
            else -sigma * np.arange(k, 3000)
        )
        widths = 0.1 if sigma > 0 else -sigma / theta
        log_eppf = np.log(theta[:, None] + sigma * np.arange(1, k)).sum(axis=1)
        log_eppf += gammaln(theta + 1) - gammaln(theta + n)
        log_eppf += np.sum(gammaln(pooled - sigma) - gammaln(1 - sigma))
        weights = (
            widths
            * np.exp(log_eppf - (np.log(theta) - 2) ** 2 / 12.5)
            * stats.t.pdf(log_a, 4)
        )
        mass, finite = mass + weights.sum(), finite + weights.sum() * (sigma < 0)
        new += weights @ ((theta + k * sigma) / (theta + n))
    counts = (
        np.arange(7)[:, None] < pooled
    )  # The last group is empty: it asks the root.
    post = fit(counts, model="hpy", prior="finite_root", effective_size=4000)
    assert abs(post.discovery[-1] - new / mass) < 4 * post.mc_error[-1]
    assert_allclose(
        np.mean(post.parameter_draws()["discount", "root"] < 0),
        finite / mass,
        atol=0.02,
    )


def test_large_counts_against_a_grid():
    """With one species, t can be summed out and each level integrated on its own."""
    n, t = 1500, np.arange(1, 1501)
    theta, sigma = np.exp(np.linspace(-9, 9, 55))[:, None], np.arange(0.0125, 1, 0.025)
    prior = np.exp(-((np.log(theta) - 2) ** 2) / 12.5)
    group, root, opens, answers = np.zeros((4, n))
    for s in sigma:
        rising = np.log(theta + np.arange(n)).cumsum(axis=1)
        openings = np.log(theta + s * np.arange(n)).cumsum(axis=1)
        seated = prior * np.exp(_log_stirling(n, s)[1:] + openings - rising[:, -1:])
        blocks = np.r_[0, np.log(t[:-1] - s).cumsum()]
        one_species = prior * np.exp(np.log(theta) + blocks - rising)
        group, root = group + seated.sum(axis=0), root + one_species.sum(axis=0)
        opens += (seated * (theta + s * t) / (theta + n)).sum(axis=0)
        answers += (one_species * (theta + s) / (theta + t)).sum(axis=0)
    post = fit([[n], [0]], model="hpy", effective_size=4000, max_sweeps=300_000)
    assert (
        abs(post.discovery[0] - opens @ answers / (group @ root)) < 4 * post.mc_error[0]
    )
