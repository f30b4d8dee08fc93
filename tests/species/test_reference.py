"""Values from enumeration, quadrature, high-precision arithmetic and R."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

from statnb import StatnbWarning, species
from statnb.datasets.source import r_table
from statnb.species.prediction import States, simulate
from tests.species import oracles
from tests.support import outside_data, reference

PEPPF = reference("species/peppf.json")
ONE_GROUP = reference("species/univariate.json")


@pytest.mark.parametrize("case", PEPPF["eppf"])
def test_eppf(case):
    value = oracles.process(case["model"]).log_eppf(case["counts"])
    assert_allclose(np.exp(value), case["eppf"], rtol=1e-9)


@pytest.mark.parametrize("case", PEPPF["cases"])
def test_peppf_and_discovery(case):
    model = oracles.model(case)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "In a nested model", StatnbWarning)
        assert_allclose(
            np.exp(model.log_peppf(case["counts"])), case["peppf"], rtol=1e-9
        )
        assert_allclose(model.discovery(case["counts"]), case["discovery"], rtol=1e-9)
        assert_allclose(model.next_draw(case["counts"]).sum(axis=1), 1)


@pytest.mark.parametrize("case", reference("species/ties.json")["cases"])
def test_ties(case):
    ties = oracles.model(case).ties()
    pair = (0, 1) if "eps" in case else ()
    assert_allclose(ties.within, case["within"], rtol=1e-8)
    assert_allclose(np.asarray(ties.across)[pair], case["across"], rtol=1e-8)
    assert_allclose(np.asarray(ties.correlation)[pair], case["corr"], rtol=1e-8)


@pytest.mark.parametrize("case", ONE_GROUP["stability"])
def test_stable_means(case):
    counts = species.Frequencies([1, case["n"] - case["k"] + 1], [case["k"] - 1, 1])
    mean = species.PitmanYor(case["theta"], case["sigma"]).expected_new(
        counts, case["m"]
    )
    assert_allclose(mean, case["expected_new"], rtol=case["rtol"])


def assert_same_fit(fitted, expected):
    # The stored log-likelihoods lose digits near a discount of 0, so we add up every term.
    theta, sigma, data = expected["theta"], expected["sigma"], fitted.data
    direct = (
        np.log(theta + sigma * np.arange(1, data.distinct)).sum()
        - np.log(theta + np.arange(1, data.individuals)).sum()
        + data.species @ [np.log(np.arange(1, r) - sigma).sum() for r in data.times]
    )
    assert_allclose(fitted.loglik, direct, rtol=0, atol=1e-4)
    if sigma > 1e-5:
        assert_allclose(fitted.loglik, expected["loglik"], rtol=0, atol=1e-4)
    assert_allclose(fitted.model.concentration, expected["theta"], rtol=2e-3)
    assert_allclose(fitted.model.discount, expected["sigma"], rtol=2e-3, atol=1e-5)


@pytest.mark.parametrize("case", ONE_GROUP["rdatasets"])
def test_fits_of_published_tables(case):
    table = r_table(*case["rdataset"].split("/"))
    counts = species.Frequencies(table.iloc[:, 0], table.Freq)
    assert_same_fit(species.fit_pitman_yor(counts), case["py_mle"])


@pytest.mark.parametrize("case", ONE_GROUP["cases"], ids=lambda case: case["column"])
def test_one_group_of_trees(case):
    counts, mle = oracles.trees().loc[case["column"]], case["py_mle"]
    fitted = species.fit_pitman_yor(counts)
    assert_same_fit(fitted, mle)
    assert_allclose(fitted.discovery, mle["discovery"], rtol=2e-3)
    assert_allclose(fitted.expected_new(mle["m"]), mle["new"], rtol=2e-3)

    peer, dirichlet = case["BNPvegan_0_1_0"], species.fit_pitman_yor(counts, discount=0)
    assert_allclose(dirichlet.model.concentration, peer["dp_theta"], rtol=1e-5)
    total = mle["k"] + dirichlet.expected_new(peer["m"])
    assert_allclose(total, peer["dp_total_species"], rtol=1e-5)

    assert_allclose(
        species.rarefaction(counts, [100, 500]), case["vegan"]["rarefy_100_500"]
    )
    inext = case["iNEXT_3_0_1"]
    assert_allclose(mle["k"] + species.chao(counts), inext["chao1"], rtol=0, atol=1e-3)
    for point in inext["curve"]:
        back = species.rarefaction(counts, min(point["m"], mle["n"]))
        ahead = species.chao(counts, max(point["m"] - mle["n"], 0))
        assert_allclose(back + ahead, point["qD"], rtol=1e-9)


def assert_same_posterior(case, size):
    options = {"model": case["model"].lower(), "prior": oracles.prior_name(case)}
    post = species.fit(case["counts"], effective_size=size, rng=0, **options)
    assert post.converged
    assert_allclose(post.discovery, case["discovery"], rtol=0, atol=case["atol"])
    return post


@pytest.mark.parametrize("case", reference("species/posterior_exact.json")["cases"])
def test_exact_posteriors(case):
    post = assert_same_posterior(case, 8000)
    assert (abs(post.discovery - case["discovery"]) < 4 * post.mc_error).all()


def test_posteriors_of_the_trees():
    for case in reference(outside_data("reference/species/posterior_trees.json"))[
        "cases"
    ]:
        assert_same_posterior(case, 2000)


def test_futures_from_exact_states():
    (case,) = PEPPF["future"]
    counts, model, rng = (
        np.array(case["counts"]),
        oracles.model(case),
        np.random.default_rng(0),
    )
    seatings, chances = oracles.table_states(counts, model.root, model.group)
    tables = seatings[rng.choice(len(chances), 20_000, p=chances)]
    urns = np.zeros((len(tables), 3, 6))
    urns[:, :, :2] = [
        list(vars(p).values()) for p in (model.group, model.group, model.root)
    ]
    urns[:, :2, 2], urns[:, :2, 3] = counts.sum(axis=1), tables.sum(axis=2)
    urns[:, 2, 2], urns[:, 2, 3] = tables.sum(axis=(1, 2)), counts.shape[1]
    states = States(urns, tables.sum(axis=1).astype(float), np.array, True)

    new, to_group, shared = simulate(
        states, counts, np.array([[1, 0], case["m"]]), len(urns), 0, 1, False, 0
    )
    found = [new[:, -1].mean(), shared[:, 0, 1].mean(), *to_group[:, -1].mean(axis=0)]
    assert_allclose(
        found, np.hstack(list(case["expected"].values())), rtol=0, atol=case["atol"]
    )


def test_the_oracle_finds_the_published_counts():
    population = oracles.zipf()
    runs = [
        species.replay(s, policy="oracle", population=population, rng=0)
        for s in oracles.streams("zipf")
    ]
    assert [run.discovered for run in runs] == reference("species/bandit.json")["zipf"][
        "oracle"
    ]
