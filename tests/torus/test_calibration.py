"""Simulations of the intervals, the test and the search."""

import numpy as np
import pandas as pd
import pytest

from statnb.torus import (
    Mixture,
    fit_circula,
    fit_mixture,
    independence_test,
    residue_angles,
)
from statnb.torus.angles import wrap
from tests.support import outside_data, rate, record
from tests.torus.models import distribution, random_mixture

pytestmark = pytest.mark.slow

MU, KAPPA, Q = [2, -1, 0, 1, -2], [2, 5, 10, 20, 50], [1, -1, 1, 1, -1]
RHO = [0.9, 0.8, 0.75, 0.7, 0.6]
TRUE = np.c_[MU, KAPPA, RHO]


def covered(fit, truth):
    low, high = fit.confidence_interval()
    return ((low < truth) & (truth < high)).to_numpy().mean()


def test_coverage_and_efficiency():
    rng, law = np.random.default_rng(0), distribution(MU, KAPPA, RHO, Q)
    samples, rows, errors = [law.sample(500, rng=rng) for _ in range(250)], [], {}
    for method in "ml", "ifm_ml", "ifm":
        fits = [fit_circula(x, method=method) for x in samples]
        shares = [covered(fit, TRUE) for fit in fits]
        rows.append(
            rate(
                f"fit_circula, {method}", "5 angles, 500 rows", "coverage", 0.95, shares
            )
        )
        estimates = np.array([fit.summary()[["mu", "kappa", "rho"]] for fit in fits])
        errors[method] = np.sqrt(np.mean((estimates - TRUE) ** 2, axis=0))

    # Under a wrong model the target is the fit to a very large sample.
    wide = distribution(MU[:3], [1, 2, 3], [0.5] * 3, Q[:3], "von_mises")
    others = {
        "2 angles, 200 rows": (law.marginal([0, 1]), 200),
        "a wrong model, 3 angles, 1000 rows": (
            Mixture([0.8, 0.2], [law.marginal([0, 1, 2]), wide]),
            1000,
        ),
    }
    for setting, (source, n) in others.items():
        target = fit_circula(source.sample(200_000, rng=rng), method="ml")
        truth = target.summary()[["mu", "kappa", "rho"]]
        shares = [
            covered(fit_circula(source.sample(n, rng=rng)), truth) for _ in range(250)
        ]
        rows.append(rate("fit_circula, ml", setting, "coverage", 0.95, shares))

    ratios = {m: (errors[m] / errors["ml"]).mean(axis=0) for m in ("ifm", "ifm_ml")}
    assert all(0.925 <= row["rate"] <= 0.97 for row in rows)
    assert np.min(list(ratios.values())) > 1
    record("torus/calibration/intervals", rows)
    record(
        "torus/efficiency",
        [
            dict(zip(["method", "mu", "kappa", "rho"], [m, *r]))
            for m, r in ratios.items()
        ],
    )


def as_array(mixture):
    return np.array(
        [
            [
                (weight, law.mu, law.kappa, rho)
                for law, rho in zip(part.marginals, part.circula.rho)
            ]
            for weight, part in zip(mixture.weights, mixture.components)
        ]
    )


def mixture_coverage(fit, truth):
    """The share of the weights, centres, concentrations and bindings that is covered."""
    found, true = as_array(fit.model), as_array(truth)
    nearest = np.cos(found[:, :, 1] - true[:, None, :, 1]).sum(axis=2).argmax(axis=1)
    true[..., 1] = found[nearest, :, 1] + wrap(true[..., 1] - found[nearest, :, 1])
    low, high = (
        end.to_numpy().reshape(found.shape)[nearest]
        for end in fit.confidence_interval()
    )
    # A parameter on a limit has no interval.
    return ((low < true) & (true < high)).mean(axis=(0, 1), where=~np.isnan(low))


def test_coverage_in_mixtures():
    rng, rows = np.random.default_rng(0), []
    apart = random_mixture([0.5, 0.3, 0.2], 3, rng)
    parts = [
        ([0, 0, 0], [4, 6, 8], [0.8, 0.7, 0.6], [1, -1, 1]),
        ([1, 0.8, -0.7], [6, 4, 5], [0.6, 0.8, 0.7], [1, 1, -1]),
    ]
    close, wrong = (
        Mixture([0.6, 0.4], [distribution(*part, binding) for part in parts])
        for binding in ("wrapped_cauchy", "von_mises")
    )
    target = fit_mixture(wrong.sample(300_000, rng=rng), 2, tolerance=1e-8).model
    settings = {
        "3 clusters, 600 rows": (apart, apart, 600, 300),
        "2 that overlap, 1,500 rows": (close, close, 1500, 300),
        "2 that overlap, 15,000 rows": (close, close, 15_000, 100),
        "2 with the wrong binding, 1,500 rows": (wrong, target, 1500, 300),
    }
    for setting, (source, truth, n, runs) in settings.items():
        fits = (
            fit_mixture(source.sample(n, rng=rng), len(truth.weights))
            for _ in range(runs)
        )
        shares = np.array([mixture_coverage(fit, truth) for fit in fits])
        rows.append(
            rate("fit_mixture, weights", setting, "coverage", 0.95, shares[:, 0])
        )
        rows.append(
            rate(
                "fit_mixture, mu, kappa and rho",
                setting,
                "coverage",
                0.95,
                shares[:, 1:].mean(axis=1),
            )
        )
    assert all(abs(row["rate"] - 0.95) < 0.01 + 3 * row["error"] for row in rows)
    record("torus/calibration/mixtures", rows)


def test_coverage_when_three_components_cannot_describe_real_residues(known_miss):
    table = pd.read_csv(
        outside_data("data/torus/torsions.csv.gz"), dtype={"pdb": str, "icode": str}
    )
    valine, rng = (
        np.radians(residue_angles(table, "VAL").to_numpy()),
        np.random.default_rng(0),
    )
    target = fit_mixture(valine, 3, tolerance=1e-7, n_starts=3).model
    fits = (fit_mixture(rng.choice(valine, 2000), 3, n_starts=3) for _ in range(150))
    shares = np.array([mixture_coverage(fit, target) for fit in fits]).mean(axis=0)
    # The empirical information assumes the model, which is far from true here.
    assert shares[0] > 0.9 and shares.min() > 0.65
    record("torus/valine", [dict(zip(["weight", "mu", "kappa", "rho"], shares))])
    known_miss("mu, kappa and rho are undercovered", *(shares[1:] >= 0.95))


def test_size_and_power_of_the_independence_test():
    rng, rows = np.random.default_rng(0), []

    def untidy(x):
        return np.where(rng.random(x.shape) < 0.2, np.nan, x.round(1))

    settings = {
        "3 angles, 50 rows": (0, 50, np.asarray),
        "rounded, a fifth missing": (0, 50, untidy),
        "rho 0.6, 3 angles, 50 rows": (0.6, 50, np.asarray),
    }
    for setting, (rho, n, spoil) in settings.items():
        law = distribution(MU[:3], [0, 3, 50], [rho] * 3, Q[:3])
        rejected = [
            independence_test(
                spoil(law.sample(n, rng=rng)), n_permutations=99, rng=rng
            ).pvalue
            <= 0.05
            for _ in range(2000)
        ]
        measure = ("power", None) if rho else ("size", 0.05)
        rows.append(rate("independence_test", setting, *measure, rejected))
    assert (
        all(abs(row["rate"] - 0.05) < 0.015 for row in rows[:2])
        and rows[2]["rate"] > 0.8
    )
    record("torus/calibration/independence", rows)


def test_one_cluster_is_seldom_split():
    rng, rows = np.random.default_rng(1), []
    for d, n, runs in (
        (1, 30, 200),
        (1, 100, 200),
        (1, 500, 100),
        (2, 100, 100),
        (3, 200, 50),
    ):
        samples = [rng.vonmises(1, rng.choice([1, 5, 30]), (n, d)) for _ in range(runs)]
        split = [fit_mixture(x).n_components > 1 for x in samples]
        setting = f"one von Mises cluster, {d} angle{'s' * (d > 1)}, {n} rows"
        rows.append(rate("fit_mixture", setting, "share split", None, split))
    assert all(row["rate"] < 0.1 for row in rows)
    record("torus/calibration/splits", rows)


def test_the_search_recovers_four_components():
    rng = np.random.default_rng(0)
    laws = [random_mixture([0.55, 0.3, 0.12, 0.03], 4, rng) for _ in range(30)]
    samples = [law.sample(2500, rng=rng) for law in laws]
    searches = {rule: {"n_components": rule} for rule in ("mml", "bic", "heldout")}
    rows = []
    for name, options in (
        searches | {"mml, independent angles": {"binding": None}}
    ).items():
        found = np.array([fit_mixture(x, **options).n_components for x in samples])
        counts = {"too few": found < 4, "four": found == 4, "too many": found > 4}
        rows.append(
            {
                "search": name,
                **{k: v.sum() for k, v in counts.items()},
                "median": np.median(found),
            }
        )
    assert all(row["median"] == 4 and row["too few"] <= 1 for row in rows[:3])
    assert rows[1]["four"] >= 27 and rows[3]["median"] > 12
    record("torus/recovery", rows)
