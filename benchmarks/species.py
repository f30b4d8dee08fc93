"""Whole fits. species_samplers.py compares the paper's scripts."""

import numpy as np
import pandas as pd

from benchmarks.cases import Case, Data, Peer, no_lower, within
from statnb import species
from tools import ROOT

DATA = ROOT.parent / "shared/data/species"
TREES = DATA / "panama_trees_4groups.csv"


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


def bci_plots(count: int):
    def data(scale: int) -> Data:
        table = (
            pd.read_csv(DATA / "panama_trees_plots.csv.gz", index_col=0)
            .to_numpy()
            .T[:count]
        )
        return {"counts": table[:, table.any(axis=0)]}

    return data


def clones(scale: int) -> Data:
    table = pd.read_csv(DATA / "league_frequencies.csv.gz").query(
        "community == 'tcell_clones_a'"
    )
    counts = np.repeat(table.times.to_numpy(), table.species)
    return {"counts": np.random.default_rng(0).permutation(counts)[:5000]}


def hill_numbers(read=lambda counts: counts, **where):
    def call(data: Data) -> np.ndarray:
        found = species.diversity(read(data["counts"]), **where)
        found.interval()
        return found.estimate

    return call


def inext(data: str, options: str, target: float) -> list[Peer]:
    call = f"estimateD({data}, q = 0:2, {options})$qD"
    return [Peer("estimateD", "iNEXT", call, within(1e-4), target)]


def forecast(data: Data) -> float:
    return (
        species.fit(data["counts"]).predict(10 * data["counts"].sum(), rng=0).new.mean()
    )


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
    Case("Default fit and forecast, one group of 1e3", community(1000), forecast),
    Case("Default fit and forecast, one group of 3e7", community(3 * 10**7), forecast),
]
if TREES.exists():
    CASES += [
        Case(
            "Diversity at equal coverage with intervals, ten sites",
            bci_plots(10),
            hill_numbers(coverage=0.9),
            inext("as.data.frame(t(counts))", 'base = "coverage", level = 0.9', 50),
            note="iNEXT's intervals take its default of 50 bootstrap samples.",
        ),
        Case(
            "Diversity extrapolated with intervals, 5,000 clones",
            clones,
            hill_numbers(size=12_000),
            inext("list(counts)", 'base = "size", level = 12000', 100),
        ),
        Case(
            "Diversity extrapolated with intervals, 50 plots",
            bci_plots(50),
            hill_numbers(species.Incidence, size=100),
            inext(
                "list(c(50, colSums(counts > 0)))",
                'datatype = "incidence_freq", base = "size", level = 100',
                50,
            ),
        ),
        Case(
            "Default posterior, 41,688 trees",
            trees,
            converges,
            note="The length of a run depends on its seed.",
        ),
    ]
