"""Whole fits. species_samplers.py compares the paper's scripts."""

import numpy as np
import pandas as pd

from benchmarks.cases import Case, Data, Peer, no_lower, within
from statnb import species
from tools import ROOT

TREES = ROOT.parent / "shared/data/species/panama_trees_4groups.csv"


def community(individuals: int):
    def data(scale: int) -> Data:
        return {"counts": species.PitmanYor(50, 0.6).sample(individuals * scale, rng=7)}

    return data


def maximum(data: Data) -> float:
    return species.fit_pitman_yor(data["counts"]).loglik


def trees(scale: int) -> Data:
    counts = pd.read_csv(TREES, index_col=0).T.to_numpy()
    return {"counts": counts}


def converges(data: Data) -> bool:
    return species.fit(data["counts"]).converged


def two_hundred_sizes(scale: int) -> Data:
    return community(10**5)(scale) | {"sizes": np.linspace(500, 10**5, 200)}


BNPVEGAN = 'logLik(ssm(counts, "PY"))'
AS_LIKELY = no_lower("log-likelihood", 1e-4)

CASES = [
    Case(
        "Pitman-Yor fit, 1e4 individuals",
        community(10**4),
        maximum,
        [Peer("ssm", "BNPvegan", BNPVEGAN, AS_LIKELY)],
    ),
    Case(
        "Pitman-Yor fit, 1e6 individuals",
        community(10**6),
        maximum,
        [Peer("ssm", "BNPvegan", BNPVEGAN, AS_LIKELY, 20)],
        growth_limit=10,
    ),
    Case(
        "Pitman-Yor fit, 3e7 individuals",
        community(3 * 10**7),
        maximum,
        memory_limit_mb=300,
    ),
    Case(
        "Rarefaction of 1e5 individuals to 200 sizes",
        two_hundred_sizes,
        lambda data: species.rarefaction(data["counts"], data["sizes"]),
        [Peer("rarefy", "vegan", "rarefy(counts, sizes)", within(1e-8))],
    ),
]
if TREES.exists():
    CASES.append(
        Case(
            "Default posterior, 41,688 trees",
            trees,
            converges,
            note="The length of a run depends on its seed: over six seeds, the longest "
            "took about twice this one's time.",
        )
    )
