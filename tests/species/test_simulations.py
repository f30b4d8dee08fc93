"""Accuracy and coverage of the predictions, and the paper's bandit experiment."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from statnb import species
from tests.species import oracles
from tests.support import rate, record, reference

pytestmark = pytest.mark.slow

POSTERIORS = {
    "default": {},
    "HPY, paper's prior": {"prior": "paper"},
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


def coverages(future, truth):
    return {
        "new overall": covers(future.new, truth[0]),
        "new to a group": covers(future.new_to_group, truth[1:-1]),
        "newly shared": covers(future.new_shared(0, 1), truth[-1]),
    }


def test_predictions_on_held_out_samples():
    populations = {
        "trees": oracles.trees().to_numpy(),
        "Zipf": oracles.zipf().to_numpy(),
    }
    rng, runs, rates = np.random.default_rng(0), [], []
    for name, seen, further in [
        ("trees", 100, 900),
        ("trees", 300, 700),
        ("Zipf", 100, 900),
    ]:
        setting, hits = f"{name}, {seen} seen and {further} more a group", []
        for _ in range(40):
            first, second = split(name, populations[name], seen, further, rng)
            truth = oracles.gains(first, first + second)
            for method, options in POSTERIORS.items():
                future = species.fit(first, rng=rng, **options).predict(
                    further, draws=500, rng=rng
                )
                runs.append(
                    (
                        setting,
                        method,
                        future.new.mean() / truth[0] - 1,
                        covers(future.new, truth[0]),
                    )
                )
                hits += [coverages(future, truth)] * (method == "default")
            for method, estimate in BASELINES.items():
                runs.append(
                    (
                        setting,
                        method,
                        estimate(first.sum(axis=0), second.sum()) / truth[0] - 1,
                        np.nan,
                    )
                )
        rates += [
            rate(f"`predict`, {what}", setting, "coverage", 0.95, h)
            for what, h in pd.DataFrame(hits).items()
        ]

    table = pd.DataFrame(runs, columns=["setting", "method", "error", "coverage"])
    scores = table.groupby(["setting", "method"], sort=False).agg(
        error=("error", lambda e: np.sqrt(np.mean(e**2))), coverage=("coverage", "mean")
    )
    record("species/prediction", scores.reset_index())
    record("species/calibration/1_held_out", rates)
    default = scores.xs("default", level="method")
    assert (default.coverage >= 0.9).all()
    assert (default.error < scores.xs("Chao, pooled", level="method").error).all()
    assert all(row["rate"] >= 0.9 for row in rates[:3])


@pytest.mark.xfail(reason="the default overpredicts a little; see tenfold.csv")
def test_the_error_of_a_tenfold_extrapolation():
    """Forty splits leave the error too uncertain to hold it to a limit."""
    trees, rng, errors = oracles.trees().to_numpy(), np.random.default_rng(4), []
    for _ in range(200):
        first, second = split("trees", trees, 100, 900, rng)
        future = species.fit(first, rng=rng).predict(900, draws=500, rng=rng)
        errors.append(future.new.mean() / oracles.gains(first, first + second)[0] - 1)
    error = np.sqrt(np.mean(np.square(errors)))
    se = stats.sem(np.square(errors)) / (2 * error)
    row = {"splits": len(errors), "error": error, "se": se, "bias": np.mean(errors)}
    record("species/tenfold", [row])
    assert error <= 0.17


@pytest.mark.filterwarnings("ignore:No species was seen exactly once")
@pytest.mark.parametrize("model", ["hpy", "hdp", "+py"])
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
            if model == "+py"
            else species.Hierarchical(root, groups)
        )
        both = prior.sample([240] * 3, rng=rng)
        first = np.array([rng.multivariate_hypergeometric(row, 60) for row in both])
        post = species.fit(first, model=model, rng=rng)
        future, truth = (
            post.predict(180, draws=400, rng=rng),
            oracles.gains(first, both),
        )
        hits.append(coverages(future, truth))
        drawn = post.parameter_draws()
        pairs = [
            (future.new, truth[0]),
            (future.new_shared(0, 1), truth[-1]),
            (drawn["concentration", "root"], theta[0]),
            (drawn["concentration", 0], theta[1]),
        ]
        if model != "hdp":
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
    record(f"species/calibration/2_{model.replace('+', 'additive_')}", rates)
    assert all(row["rate"] >= 0.9 for row in rates)
    assert stats.kstest(ranks, "uniform").pvalue.min() > 1e-3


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
    record("species/calibration/3_parameters", rates)
    assert all(row["rate"] >= 0.9 for row in rates)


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
    record(f"species/bandit_{name}", table.reset_index())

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
