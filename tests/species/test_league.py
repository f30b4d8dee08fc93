"""Forecasts and intervals on real communities, scored on what was held out."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from statnb import species
from statnb.datasets import seattle_pets
from statnb.datasets.source import r_table
from statnb.species import Frequencies, Incidence, diversity
from tests.species import league
from tests.support import rate, record

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:No species was seen"),
]


def all_communities():
    names = seattle_pets().query("animal == 'dog'").name
    aircraft = r_table("nycflights13", "flights").tailnum
    return league.communities() | {
        name: Frequencies(*np.unique(labels.value_counts(), return_counts=True))
        for name, labels in {"dog_names": names, "aircraft": aircraft}.items()
    }


def error(predicted, found):
    return abs(np.log((predicted + 1) / (found + 1)))


def scored(data, seen, more, found, rng):
    future = species.fit(seen, rng=rng).predict(more, rng=rng)
    low, high = future.interval()
    yield (
        data,
        "stable-beta",
        error(future.new.mean(), found),
        float(low <= found <= high),
    )
    yield data, "Chao", error(species.chao(seen, more), found), np.nan


def test_the_league():
    rng, rows = np.random.default_rng(0), []
    for whole in all_communities().values():
        for share in [0.2, 0.1] * 10:
            seen = league.thinned(whole, share, rng)
            more, found = (
                whole.individuals - seen.individuals,
                whole.distinct - seen.distinct,
            )
            rows += scored("17 communities", seen, more, found, rng)
            fitted = species.fit_pitman_yor(seen).expected_new(more)
            rows.append(
                (
                    "17 communities",
                    "Pitman-Yor, maximum likelihood",
                    error(fitted, found),
                    np.nan,
                )
            )
    for table in league.surveys().values():
        for share in [0.2, 0.1] * 30:
            units = max(round(share * len(table)), 4)
            seen = rng.permutation(table)[:units]
            found = table.any(axis=0).sum() - seen.any(axis=0).sum()
            rows += scored("7 surveys", Incidence(seen), len(table) - units, found, rng)

    runs = pd.DataFrame(rows, columns=["data", "method", "error", "coverage"])
    scores = runs.groupby(["data", "method"], sort=False).mean()
    ours = scores.xs("stable-beta", level="method")
    assert (ours.error <= [0.18, 0.6]).all() and (ours.coverage >= 0.9).all()
    record("species/league", scores.reset_index())
    record(
        "species/calibration/6_league",
        [
            rate(
                "`predict`, stable-beta",
                f"{data}, from a fifth or a tenth",
                "coverage",
                0.95,
                part.coverage,
            )
            for data, part in runs.query("method == 'stable-beta'").groupby("data")
        ],
    )


def true_hill(chances, m):
    """The Hill numbers of the expected frequencies, straight from the binomial law."""
    p, species_at = np.unique(chances[chances > 0], return_counts=True)
    if m == np.inf:
        shares, weights = p / (p @ species_at), species_at
    else:
        k = np.arange(1, m + 1)
        shares, weights = (
            k / (m * chances.sum()),
            species_at @ binom.pmf(k, m, p[:, None]),
        )
    return np.array(
        [
            weights.sum(),
            np.exp(-weights @ (shares * np.log(shares))),
            1 / (weights @ shares**2),
        ]
    )


def interval_hits(unit, chances, size, draw, runs):
    places = {
        "half the sample": size // 2,
        "the sample": size,
        "twice the sample": 2 * size,
    }
    targets = {name: ({"size": m}, true_hill(chances, m)) for name, m in places.items()}
    coverage = 1 - chances @ (1 - chances) ** size / chances.sum()
    targets["equal coverage"] = {"coverage": coverage}, targets["the sample"][1]
    targets["the asymptote"] = {}, true_hill(chances, np.inf)
    for _ in range(runs):
        data = draw()
        for name, (where, truth) in targets.items():
            (low,), (high,) = diversity(data, **where).interval()
            for q in range(3):
                yield f"{unit}, at {name}", q, low[q] <= truth[q] <= high[q]


def test_intervals_for_diversity(known_miss):
    rng, rows = np.random.default_rng(1), []
    for whole in league.communities().values():
        if whole.distinct < 10**5:
            p = np.repeat(whole.times, whole.species) / whole.individuals
            size = min(whole.individuals // 5, 2000)
            rows += interval_hits(
                "individuals", p, size, lambda p=p, n=size: rng.multinomial(n, p), 30
            )
    for table in league.surveys().values():
        size = max(len(table) // 3, 10)
        rows += interval_hits(
            "plots",
            (table > 0).mean(axis=0),
            size,
            lambda t=table, n=size: Incidence(rng.choice(t, n)),
            60,
        )
    runs = pd.DataFrame(rows, columns=["setting", "q", "covered"])
    rates = [
        rate(f"`diversity`, q = {q}", setting, "coverage", 0.95, part.covered)
        for (setting, q), part in runs.groupby(["setting", "q"], sort=False)
    ]
    missed = [
        r
        for r in rates
        if r["setting"] == "individuals, at the asymptote" and "q = 1" in r["method"]
    ]
    for row in rates:
        floor = 0.8 if row in missed else 0.86 if "plots" in row["setting"] else 0.9
        assert row["rate"] >= floor, pd.DataFrame(rates).to_string()
    record("species/calibration/5_diversity", rates)
    known_miss(
        "Shannon's asymptote is too low in a poorly covered sample",
        *(r["rate"] >= 0.95 for r in missed),
    )
