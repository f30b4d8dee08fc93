"""Hill numbers, incidence data and the stable-beta forecast."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from statnb import species
from statnb.species import Frequencies, Incidence, chao, diversity, fit, rarefaction
from statnb.species.samples import sample_of
from statnb.species.stable_beta import draw_tail, expected_new
from statnb.species.urn_arithmetic import exposure
from tests.containers import AWKWARD_LABEL
from tests.species import league
from tests.species.calls import ROW, TABLE
from tests.support import reference

CASES = reference("species/diversity.json")
RECORDS = pd.DataFrame({"site": np.arange(300) % 3, "kind": np.arange(300) ** 2 % 170})


def data_of(case):
    if case["incidence"]:
        return Incidence(league.surveys()[case["name"]])
    return league.communities()[case["name"]]


@pytest.mark.parametrize("case", CASES["hill"])
def test_hill_numbers_match_inext(case):
    where = {key: float(case[key]) for key in ("size", "coverage") if key in case}
    found = diversity(data_of(case), **where)
    assert_allclose(found.estimate, [case["hill"]], rtol=1e-4)
    if "size" in case:
        assert_allclose(found.coverage, case["coverage_reached"], atol=1e-6)
    else:
        assert_allclose(found.size, case["size_reached"], rtol=2e-4)
    low, high = found.interval()
    assert ((low < found.estimate) & (found.estimate < high)).all()


def test_sites_and_units_match_vegan():
    plots = league.surveys()["bci"]
    found = [
        rarefaction(plots, 200)[0],
        225 + chao(Incidence(plots)),
        rarefaction(Incidence(plots), 25),
    ]
    assert_allclose(found, list(CASES["vegan_2_7_5"].values()), rtol=1e-7)


@pytest.mark.parametrize("case", CASES["stable_beta"], ids=lambda case: case["name"])
def test_stable_beta_matches_the_reference(case):
    sample = sample_of(data := data_of(case))
    tail = draw_tail(sample, 20_000, np.random.default_rng(0))
    assert_allclose(tail.design_effect, case["design_effect"], rtol=1e-3)
    assert_allclose(fit(data).discovery * sample.size, case["singletons"], rtol=0.05)
    assert_allclose(
        np.quantile(expected_new(tail, case["m"]), [0.5, 0.025, 0.975]),
        [case["expected_new_median"], *case["expected_new_95"]],
        rtol=0.05,
    )


@pytest.mark.parametrize("sigma", [-400.0, -3.0, 1e-9, 0.99])
@pytest.mark.parametrize("gap", [1e-4, 49.0, 51.0, 1e13])
@pytest.mark.parametrize("m", [1.0, 70.0, 1e5])
def test_exposure_against_its_sum(sigma, gap, m):
    b = gap + max(-sigma, 0)
    direct = np.log1p(sigma / (b + np.arange(m))).sum() / sigma
    assert_allclose(exposure(sigma, b, m), direct, rtol=1e-9)


@pytest.mark.parametrize("size", [5, 12.5, 18, 40, np.inf])
def test_the_jackknife_against_deleting_each_individual(size):
    without = [ROW - (np.arange(8) == d) for d in np.repeat(range(8), ROW)]
    logs = np.log(diversity(without, size=size).estimate)
    found = diversity(ROW, size=size)
    assert_allclose(found.se[0], found.estimate[0] * np.sqrt(17 * logs.var(axis=0)))


def test_the_correction_for_coverage_against_solving_each_case():
    table = np.random.default_rng(0).random((80, 300)) < 0.6 / np.arange(1, 301) ** 0.7
    without = {str(i): Incidence(np.delete(table, i, 0)) for i in range(80)}
    logs = np.log(diversity(without, coverage=0.6).estimate)
    found = diversity(Incidence(table), coverage=0.6)
    assert_allclose(
        found.se[0], found.estimate[0] * np.sqrt(79 * logs.var(axis=0)), rtol=0.03
    )


def test_the_upper_limit_for_richness_joins_the_sample():
    counts = np.unique(np.random.default_rng(0).zipf(1.2, 2000), return_counts=True)[1]
    at, after, far = (
        diversity(counts, q=0, size=m).interval().high for m in (2000, 2001, 20_000)
    )
    assert at < after < at + 1
    assert_allclose(
        far, len(counts) + fit(counts).predict(18_000, rng=0).interval().high, rtol=0.02
    )


def test_a_site_table_is_its_rows():
    for call in (
        lambda x: rarefaction(x, [1, 5]),
        lambda x: chao(x, [0, 9]),
        chao,
        lambda x: np.squeeze(diversity(x, coverage=0.8).interval().high),
    ):
        assert_allclose(call(TABLE), [call(row) for row in TABLE])


@pytest.mark.parametrize(
    "form",
    [
        TABLE > 0,
        TABLE / 7,
        sparse.csr_array(TABLE),
        [(j, f"s{d}") for j, d in np.argwhere(TABLE)],
    ],
)
def test_every_form_of_incidence(form):
    assert_allclose(
        diversity(Incidence(form)).interval(), diversity(Incidence(TABLE)).interval()
    )


@pytest.mark.filterwarnings("ignore:No species was seen exactly once")
@pytest.mark.parametrize(
    "where", [{}, {"size": 1}, {"size": 30}, {"coverage": 0.01}, {"coverage": 0.99}]
)
@pytest.mark.parametrize(
    "data",
    [
        [9],
        [1] * 9,
        [2, 1],
        [5, 5, 5],
        [2, 1, 1, 1],
        Frequencies([1, 2, 10**9], [10**12, 10**11, 3]),
        Incidence(np.ones((4, 5))),
        Incidence(np.eye(4)),
        Incidence([[1, 1], [0, 0], [0, 0]]),
    ],
)
def test_odd_samples_have_ordered_limits(data, where):
    found = diversity(data, **where)
    low, high = found.interval()
    assert (
        (low <= found.estimate * (1 + 1e-12)) & (found.estimate <= high * (1 + 1e-12))
    ).all()
    assert not np.isnan(found.se).any()
    if not where:
        assert found.plot(by="coverage").has_data()
        assert np.isfinite(fit(data).predict(10**6, draws=50, rng=0).new).all()


def test_total_richness_is_said_to_have_no_upper_limit():
    found = diversity(pd.DataFrame(TABLE, [AWKWARD_LABEL, "_b", "c"]))
    assert np.isinf(found.interval().high[0, 0]) and "no upper limit" in repr(found)
    assert (found.interval().low[:, 0] >= (TABLE > 0).sum(axis=1)).all()
    assert len(found.plot().get_legend().get_texts()) == 3


def test_the_default_model_follows_the_data():
    for data in (
        ROW,
        [ROW],
        Frequencies([1, 2], [10**12, 10**11]),
        Incidence(TABLE),
        [1] * 9,
    ):
        post = fit(data)
        assert post.model == "stable_beta" and not post.predict(0).new.any()
        new = post.predict(1, draws=8000, rng=0).new
        assert abs(new.mean() - post.discovery[0]) < 4 * new.std() / np.sqrt(2000)
    assert_array_equal(
        fit(TABLE).discovery, fit(TABLE, model="hpy", prior="finite_root").discovery
    )


def test_the_default_fits_each_pair_alone():
    ranges = np.kron([[1, 0], [1, 1], [0, 1]], [3, 2, 1, 1] * 10)
    ranges = np.c_[ranges, np.eye(3).repeat(5, axis=1)]
    future = pickle.loads(pickle.dumps(fit(ranges).predict(200, draws=500, rng=0)))
    shared = future.new_shared(2, 0)
    assert np.median(shared) <= 1 and future.new_shared(0, 1).mean() > 3
    assert_array_equal(shared, future.new_shared(0, 2))


@pytest.mark.parametrize(
    "column", [pd.DataFrame({"n": ROW}), pl.DataFrame({"n": ROW}), ROW[:, None]]
)
def test_one_column_is_one_group(column):
    for call in (
        species.good_turing,
        chao,
        lambda x: species.observed_ties(x).within,
        lambda x: diversity(x).estimate,
        lambda x: fit(x).discovery,
    ):
        assert_array_equal(call(column), call(ROW), strict=True)
    if hasattr(column, "columns"):
        assert species.Dirichlet(2).log_peppf(column) == species.Dirichlet(2).log_peppf(
            ROW
        )


@pytest.mark.parametrize(
    "call", [fit, diversity, chao, species.good_turing, species.observed_ties]
)
def test_presences_and_coded_records_are_not_counts(call):
    with pytest.raises(ValueError, match="Incidence"):
        call(TABLE > 0)
    for form in (
        RECORDS,
        RECORDS.to_numpy(),
        RECORDS.assign(n=1),
        list(RECORDS.itertuples(False)),
    ):
        with pytest.raises(ValueError, match="count_table"):
            call(form)


def test_a_table_that_names_its_species_is_believed():
    assert species.good_turing(
        species.count_table(np.arange(300) // 5, RECORDS.site)
    ).shape == (60,)
    assert species.good_turing(
        species.count_table(["a", "b", "b"], ["x"] * 3)
    ).shape == (2,)
    assert fit(TABLE > 0, model="hdp").converged


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: diversity(ROW, q=0.5), "q"),
        (lambda: diversity(ROW, size=0), "size"),
        (lambda: diversity(ROW, coverage=95), "coverage"),
        (lambda: diversity(ROW, size=5, coverage=0.9), "not both"),
        (lambda: diversity([[5, 2], [1, 0]]), "group 1 has 1"),
        (lambda: rarefaction(Incidence(TABLE), 4), "3 units"),
        (lambda: Incidence(RECORDS), "count_table"),
        (lambda: Incidence(-TABLE), "negative"),
        (lambda: Incidence([ROW]), "two or more"),
        (lambda: fit(ROW, prior="paper"), "named model"),
        (lambda: fit(TABLE, model="hdp", prior="finite_root"), "for 'hpy'"),
        (lambda: fit(TABLE, model="stable_beta"), "3 groups"),
        (lambda: fit(Incidence(TABLE), model="hpy"), "default model"),
        (lambda: fit([ROW, 0 * ROW]).predict(5), "Incidence.*model='hpy'"),
    ],
)
def test_refusals(call, words):
    with pytest.raises((ValueError, TypeError), match=words):
        call()


@pytest.mark.parametrize("labels, copies", [(200, 2), (100, 4), (100, 6)])
def test_a_closed_collection_runs_out(labels, copies):
    rng, half = np.random.default_rng(0), labels * copies // 2
    counts = rng.multivariate_hypergeometric([copies] * labels, half, size=10)
    posteriors = [fit(row) for row in counts]
    found = [post.predict(10 * half, rng=0).new.mean() for post in posteriors]
    assert_allclose(np.median(found + (counts > 0).sum(axis=1)), labels, rtol=0.05)
    discounts = [post.parameter_draws().discount.median() for post in posteriors]
    assert np.median(discounts) == pytest.approx(copies, rel=0.3)


def test_one_abundant_species_rules_out_a_closed_collection():
    assert (fit([101, *[2] * 50, *[1] * 100]).parameter_draws().discount < 1).all(
        axis=None
    )
