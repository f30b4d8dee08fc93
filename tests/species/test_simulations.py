"""Accuracy and coverage of the predictions, and the paper's bandit experiment."""

import warnings
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from statnb import StatnbWarning, species
from statnb.datasets import seattle_pets
from tests.species import oracles
from tests.support import rate, record, reference

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Groups .* share")]

POSTERIORS = {
    "default": {},
    "HPY": {"model": "hpy"},
    "short_tails prior": {"prior": "short_tails"},
    "paper's prior": {"prior": "paper"},
    "HDP": {"model": "hdp"},
}
BASELINES = {"Chao, pooled": species.chao, "Good-Toulmin, pooled": species.good_toulmin}


def split(name, population, seen, further, rng):
    if name == "Zipf":
        return rng.multinomial(seen, population), rng.multinomial(further, population)
    first = np.array([rng.multivariate_hypergeometric(row, seen) for row in population])
    left = population - first
    return first, np.array(
        [rng.multivariate_hypergeometric(row, further) for row in left]
    )


def covers(draws, truth):
    low, high = np.quantile(draws, [0.025, 0.975], axis=0, method="inverted_cdf")
    return np.mean((low <= truth) & (truth <= high))


def coverages(future, before, after, pairs):
    truth = oracles.gains(before, after)
    shared = [
        covers(
            future.new_shared(j, k), oracles.gains(before[[j, k]], after[[j, k]])[-1]
        )
        for j, k in pairs
    ]
    return {
        "new overall": covers(future.new, truth[0]),
        "new to a group": covers(future.new_to_group, truth[1:-1]),
        "newly shared": np.mean(shared),
    }


def held_out(name, population, seen, further, splits):
    """Each method's relative error and coverage in each split, and the default's rates."""
    setting, runs, hits = f"{name}, {seen} + {further}", [], []
    rng = np.random.default_rng(4)
    for number in range(splits):
        first, second = split(name, population, seen, further, rng)
        truth = oracles.gains(first, first + second)[0]
        # Thirty splits are enough to show how far off the last three are.
        for method, options in list(POSTERIORS.items())[: 5 if number < 30 else 2]:
            future = species.fit(first, rng=rng, **options).predict(
                further, draws=500, rng=rng
            )
            runs.append(
                (
                    setting,
                    method,
                    future.new.mean() / truth - 1,
                    covers(future.new, truth),
                )
            )
            if method == "default":
                pair = rng.choice(
                    len(first), 2, replace=False
                )  # Each pair costs a fit.
                hits.append(coverages(future, first, first + second, [pair]))
        for method, estimate in BASELINES.items():
            runs.append(
                (
                    setting,
                    method,
                    estimate(first.sum(axis=0), second.sum()) / truth - 1,
                    np.nan,
                )
            )
    setting = f"{name}, {seen} seen and {further} more a group"
    return runs, [
        rate(f"`predict`, {what}", setting, "coverage", 0.95, h)
        for what, h in pd.DataFrame(hits).items()
    ]


def test_predictions_on_held_out_samples(known_miss):
    pets, trees = (
        seattle_pets().query("animal in ('cat', 'dog')"),
        oracles.trees().to_numpy(),
    )
    runs, rates = [], []
    for setting in [
        ("trees", trees, 100, 900, 100),
        ("trees", trees, 300, 700, 40),
        ("Zipf", oracles.zipf().to_numpy(), 100, 900, 40),
        ("names", species.count_table(pets.animal, pets.name).to_numpy(), 100, 900, 40),
    ]:
        more_runs, more_rates = held_out(*setting)
        runs, rates = runs + more_runs, rates + more_rates

    table = pd.DataFrame(runs, columns=["setting", "method", "error", "coverage"])
    scores = table.groupby(["setting", "method"], sort=False).agg(
        error=("error", lambda e: np.sqrt(np.mean(e**2))),
        se=("error", lambda e: stats.sem(e**2) / (2 * np.sqrt(np.mean(e**2)))),
        bias=("error", "mean"),
        coverage=("coverage", "mean"),
        splits=("error", "size"),
    )
    assert all(r["rate"] >= 0.9 for r in rates)
    error, bias = scores.error.unstack(), scores.bias.unstack()
    tenfold = "trees, 100 + 900"
    assert (error["default"] < 0.6 * error["Chao, pooled"]).all()
    assert error.loc[tenfold, "default"] < 0.4 * error.loc[tenfold, "Chao, pooled"]
    assert abs(bias.loc[tenfold, "default"]) < 0.15
    assert error.loc[tenfold, "short_tails prior"] <= 0.17
    record("species/prediction", scores.reset_index())
    record("species/calibration/1_held_out", rates)
    known_miss(
        "the tenfold forecast of the trees errs by more than 0.17",
        error.loc[tenfold, "default"] <= 0.17,
    )


def test_a_community_that_runs_out(known_miss):
    hits, found, predicted = [], [], []
    for rng in map(np.random.default_rng, range(20)):
        weights = rng.lognormal(0, 1.5, 300) * rng.lognormal(0, 0.7, (3, 300))
        first, later = rng.multinomial(
            700, weights / weights.sum(axis=1)[:, None], (2, 3)
        )
        new = species.fit(first).predict(700, draws=500, rng=0).new
        found.append(oracles.gains(first, first + later)[0])
        hits.append(covers(new, found[-1]))
        predicted.append(new.mean())
    means = {"found": np.mean(found), "predicted": np.mean(predicted)}
    assert np.mean(hits) >= 0.8 and means["predicted"] < 1.4 * means["found"]
    setting = "three sites of 300 species, 700 seen and 700 more a group"
    record(
        "species/calibration/1_finite",
        [rate("`predict`, new overall", setting, "coverage", 0.95, hits)],
    )
    record("species/finite", [means | {"coverage": np.mean(hits), "splits": len(hits)}])
    known_miss("the forecast is still high", means["predicted"] < 1.1 * means["found"])


def test_newly_shared_trees_pair_by_pair(known_miss):
    trees, rng, runs = oracles.trees(), np.random.default_rng(7), []
    for _ in range(40):
        first, second = split("trees", trees.to_numpy(), 100, 900, rng)
        future = species.fit(first, model="hpy", rng=rng).predict(
            900, draws=500, rng=rng
        )
        for pair in map(list, combinations(range(4), 2)):
            truth = oracles.gains(first[pair], (first + second)[pair])[-1]
            with warnings.catch_warnings(record=True, action="always") as doubts:
                draws = future.new_shared(*pair)
            alone = species.fit(
                first[pair], model="hpy", effective_size=200, rng=rng
            ).predict(900, draws=500, rng=rng)
            runs.append(
                {
                    "pair": ", ".join(trees.index[pair]),
                    "found": truth,
                    "predicted": draws.mean(),
                    "coverage": covers(draws, truth),
                    "warned": bool(doubts),
                    "coverage alone": covers(alone.new_shared(0, 1), truth),
                }
            )
    table = pd.DataFrame(runs)
    pairs = table.groupby("pair", sort=False).mean()
    hits = table["coverage alone"].to_numpy().reshape(40, -1).mean(axis=1)
    setting = "trees, 100 seen and 900 more a group"
    row = rate(
        "`predict`, newly shared, each pair fitted alone",
        setting,
        "coverage",
        0.95,
        hits,
    )
    assert (pairs["coverage alone"] >= 0.85).all() and row["rate"] >= 0.93
    assert ((pairs.coverage >= 0.85) | (pairs.warned >= 0.85)).all()
    record("species/pairs", pairs.reset_index())
    record("species/calibration/1_pairs", [row])
    known_miss(
        "one root cannot describe this pair", pairs.coverage["Sherman, Cocoli"] >= 0.95
    )


@pytest.mark.filterwarnings("ignore:No species was seen exactly once")
@pytest.mark.parametrize("model", ["hpy", "hdp", "+py", "+dp"])
def test_calibration_under_the_prior(model):
    """With parameters drawn from the prior, ranks among the draws must be uniform."""
    rng, hits, ranks = np.random.default_rng(1), [], []
    for _ in range(120):
        theta, sigma = (
            np.exp(rng.normal(2, 2.5, 4)),
            rng.random(4) * model.endswith("py"),
        )
        root, *groups = map(species.PitmanYor, theta, sigma)
        weights = np.choose(rng.choice(3, 3, p=[0.1, 0.1, 0.8]), [0, 1, rng.random(3)])
        prior = (
            species.Additive(root, groups, weights)
            if model.startswith("+")
            else species.Hierarchical(root, groups)
        )
        both = prior.sample([240] * 3, rng=rng)
        first = np.array([rng.multivariate_hypergeometric(row, 60) for row in both])
        post = species.fit(first, model=model, rng=rng)
        future, truth = (
            post.predict(180, draws=400, rng=rng),
            oracles.gains(first, both),
        )
        hits.append(coverages(future, first, both, combinations(range(3), 2)))
        drawn = post.parameter_draws()
        pairs = [
            (future.new, truth[0]),
            (future.new_shared(0, 1), truth[-1]),
            (drawn["concentration", "root"], theta[0]),
            (drawn["concentration", 0], theta[1]),
        ]
        if model.endswith("py"):
            pairs += [
                (drawn["discount", "root"], sigma[0]),
                (drawn["discount", 0], sigma[1]),
            ]
        ranks.append(
            [np.mean(d < t) + rng.random() * np.mean(d == t) for d, t in pairs]
        )

    setting = f"{model}, drawn from its prior"
    rates = [
        rate(f"`predict`, {what}", setting, "coverage", 0.95, h)
        for what, h in pd.DataFrame(hits).items()
    ]
    inside = np.abs(np.array(ranks)[:, 2:] - 0.5) < 0.475
    rates.append(rate("`parameters`", setting, "coverage", 0.95, inside.mean(axis=1)))
    assert all(row["rate"] >= 0.9 for row in rates)
    assert stats.kstest(ranks, "uniform").pvalue.min() > 1e-3
    record(f"species/calibration/2_{model.replace('+', 'additive_')}", rates)


def test_intervals_for_the_unseen_mass_and_the_discount():
    rng, population = np.random.default_rng(2), oracles.zipf().to_numpy()[2:6]
    mass, discount = [], []
    for _ in range(40):
        counts = rng.multinomial(200, population)
        low, high = species.fit(counts, rng=rng).interval()
        truth = population @ ~counts.any(axis=0)
        mass.append(np.mean((low <= truth) & (truth <= high)))
    for _ in range(500):
        fitted = species.fit_pitman_yor(
            species.PitmanYor(20, 0.4).sample(5000, rng=rng)
        )
        discount.append(abs(fitted.model.discount - 0.4) < 1.96 * fitted.se["discount"])
    rates = [
        rate("`fit`, unseen mass", "Zipf, 200 a group", "coverage", 0.95, mass),
        rate(
            "`fit_pitman_yor`, discount",
            "5,000 individuals",
            "coverage",
            0.95,
            discount,
        ),
    ]
    assert all(row["rate"] >= 0.9 for row in rates)
    record("species/calibration/3_parameters", rates)


def test_calibration_with_counts_that_need_a_stand_in():
    rng, ranks = np.random.default_rng(5), []
    for _ in range(60):
        theta, sigma = rng.gamma(1, size=3), rng.beta(1, 2, 3)  # The paper's prior.
        root, *groups = map(species.PitmanYor, theta, sigma)
        counts = species.Hierarchical(root, groups).sample([5000] * 2, rng=rng)
        with warnings.catch_warnings(action="ignore", category=StatnbWarning):
            post = species.fit(
                counts,
                model="hpy",
                prior="paper",
                effective_size=100,
                max_sweeps=4000,
                rng=rng,
            )
        truth = np.r_[np.roll(theta, -1), np.roll(sigma, -1)]
        ranks.append((post.parameter_draws() < truth).mean())
    inside = np.abs(np.array(ranks) - 0.5) < 0.475
    row = rate(
        "`parameters`",
        "hpy, 5,000 a group, from the paper's prior",
        "coverage",
        0.95,
        inside.mean(axis=1),
    )
    assert row["rate"] >= 0.9 and stats.kstest(ranks, "uniform").pvalue.min() > 1e-3
    record("species/calibration/2_large_counts", [row])


def test_intervals_for_one_group():
    rng, rows = np.random.default_rng(6), []

    def covered(process, further, interval):
        both = process.sample(300 + further, rng=rng)
        first = rng.multivariate_hypergeometric(both, 300)
        low, high = interval(first)
        return low <= np.sum(first == 0) <= high

    long_tailed = species.PitmanYor(20, 0.4)
    for process, further, runs in [
        (long_tailed, 600, 400),
        (species.DirichletMultinomial(300, 0.5), 600, 1500),
        (species.Dirichlet(40), 30_000, 200),
    ]:
        interval = partial(process.interval_new, m=further)
        hits = [covered(process, further, interval) for _ in range(runs)]
        setting = f"{type(process).__name__}, 300 seen and {further:,} more"
        rows.append(rate("`interval_new`", setting, "coverage", 0.95, hits))

    def fitted(first):
        return species.fit_pitman_yor(first).predict(3000, rng=rng).interval()

    hits = [covered(long_tailed, 3000, fitted) for _ in range(200)]
    rows.append(
        rate(
            "`fit_pitman_yor`, `predict`",
            "300 seen and 3,000 more",
            "coverage",
            0.95,
            hits,
        )
    )

    shares = rng.dirichlet(np.full(50, 0.3), 3)
    ties = [species.observed_ties(rng.multinomial(300, shares)) for _ in range(1000)]
    hits = [
        np.mean(abs(t.across - shares @ shares.T) < 1.96 * t.across_se) for t in ties
    ]
    rows.append(rate("`observed_ties`", "3 groups of 300", "coverage", 0.95, hits))
    # Intervals of whole numbers hold up to a point or two more than they are asked to.
    errors = [np.sqrt(0.95 * 0.05 / row["runs"]) for row in rows]
    assert all(
        -3 * e < row["rate"] - 0.95 < 0.02 + 3 * e for row, e in zip(rows, errors)
    )
    record("species/calibration/4_one_group", rows)


# Each policy's options, and its name among the authors' saved runs.
POLICIES = {
    "Oracle": ({"policy": "oracle"}, "oracle"),
    "Uniform": ({"policy": "uniform"}, "random"),
    "DP": ({"policy": "dp", "prior": "paper"}, "indepDP"),
    "PY": ({"policy": "py", "prior": "paper"}, "indepPY"),
    "+DP": ({"policy": "+dp", "prior": "paper"}, "plusDP"),
    "+PY": ({"policy": "+py", "prior": "paper"}, "plusPY"),
    "HDP": ({"policy": "hdp", "prior": "paper"}, "HDP"),
    "HPY": ({"policy": "hpy", "prior": "paper"}, "HPY"),
    "HPY, default prior": ({"policy": "hpy"}, None),
    "Good-Turing": ({"policy": "good_turing"}, None),
}


@pytest.mark.parametrize("name", ["zipf", "trees"])
def test_the_papers_experiment(name):
    published, rng, rows = (
        reference("species/bandit.json"),
        np.random.default_rng(3),
        [],
    )
    truth = {"population": getattr(oracles, name)(), "replace": name == "zipf"}
    for policy, (options, key) in POLICIES.items():
        runs = [
            species.replay(s, rng=rng, **truth, **options)
            for s in oracles.streams(name)
        ]
        if policy == "Oracle":
            oracle = runs
        found = np.array([run.rewards.mean() for run in runs])
        astray = [
            np.sqrt(np.mean((run.estimates - best.truth) ** 2))
            for run, best in zip(runs, oracle)
        ]
        rows.append(
            {
                "policy": policy,
                "found": found.mean(),
                "se": stats.sem(found),
                "authors": np.mean(published[name].get(key, np.nan)) / 300,
                "without_first": np.mean([run.rewards[1:].sum() / 300 for run in runs]),
                "rmse": np.mean([run.rmse for run in runs]),
                "rmse_oracle_path": np.mean(astray),
            }
        )
    table = pd.DataFrame(rows).set_index("policy")
    if name == "zipf":
        printed = pd.DataFrame(published["table6_as_printed"]).set_index("policy")
        table = table.join(printed.add_prefix("printed_"))

    # The authors' independent models count discoveries differently.
    dependent = ["+DP", "+PY", "HDP", "HPY"]
    own_path = pd.DataFrame(published["rmse_against_truth_on_own_path"]).set_index(
        "policy"
    )
    assert (table.found - table.authors)[dependent].abs().max() < 0.01
    assert (table.rmse - own_path[name])[dependent].abs().max() < 0.01
    assert table.found["HPY, default prior"] > table.found["Uniform"] + 0.04
    if name == "zipf":
        assert round(table.without_first["Oracle"], 4) == table.printed_avg["Oracle"]
        assert (table.rmse_oracle_path - table.printed_rmse)[
            dependent
        ].abs().max() < 0.01
    record(f"species/bandit_{name}", table.reset_index())
