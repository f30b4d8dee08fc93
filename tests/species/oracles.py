"""Reference cases as models, and slow direct versions of the fast paths."""

import math
from itertools import product

import numpy as np
import pandas as pd

from statnb import species
from tests.support import outside_data

EXPONENTS = np.repeat([1.3, 2.0], 4)


def process(spec):
    match spec["family"]:
        case "DP":
            return species.Dirichlet(spec["theta"])
        case "PY":
            return species.PitmanYor(spec["theta"], spec["sigma"])
        case "DM":
            return species.DirichletMultinomial(spec["M"], spec["tau"])
    return species.Gnedin(spec["gamma"])


def model(case):
    match case["model"]:
        case "HHDP":
            return species.HiddenHierarchical(
                case["alpha"], case["beta"], case["beta0"]
            )
        case "nCAM":
            return species.CommonAtoms(case["alpha"], case["beta"])
        case "GM-DP":
            return species.GMDirichlet(case["c"], case["z"])
        case "GM-stable":
            return species.GMStable(case["sigma"], case["z"])
    parts = process(case["root"]), process(case["group"])
    if case["model"] == "additive":
        return species.Additive(*parts, case["eps"])
    family = species.Nested if case["model"] == "nested" else species.Hierarchical
    return family(*parts)


def prior_name(case):
    return "paper" if "gamma_shape" in case["prior"]["root"]["theta"] else "default"


def stirling(n, t, sigma):
    if n == 0 or t == 0:
        return float(n == t)
    if t > n:
        return 0.0
    joining = (n - 1 - t * sigma) * stirling(n - 1, t, sigma)
    return stirling(n - 1, t - 1, sigma) + joining


def table_states(counts, root, group):
    """Every seating of a hierarchical Pitman-Yor model, and its probability."""
    choices = [range(min(n, 1), n + 1) for n in counts.flat]
    states = np.array(list(product(*choices))).reshape(-1, *counts.shape)
    theta, sigma = group.concentration, group.discount
    weights = np.array(
        [
            math.exp(root.log_eppf(tables.sum(axis=0)))
            * math.prod(theta + i * sigma for t in tables.sum(axis=1) for i in range(t))
            * math.prod(stirling(n, t, sigma) for n, t in zip(counts.flat, tables.flat))
            for tables in states
        ]
    )
    return states, weights / weights.sum()


def gains(before, after):
    """New overall, new to each group, and newly shared by the first two groups."""

    def totals(seen):
        return np.r_[
            seen.any(axis=0).sum(), seen.sum(axis=1), (seen[0] & seen[1]).sum()
        ]

    return totals(after > 0) - totals(before > 0)


def trees():
    """The four groups of trees, with the species numbered as in the streams."""
    path = outside_data("data/species/panama_trees_4groups.csv")
    table = pd.read_csv(path, index_col=0).T
    return table.set_axis(np.arange(table.shape[1]) + 1, axis=1)


def zipf():
    path = outside_data("data/species/zipf_ranks.csv.gz")
    ranks = pd.read_csv(path, index_col=0).T.reset_index(drop=True)
    weights = (ranks.where(ranks > 0) ** -EXPONENTS[:, None]).fillna(0)
    return weights.div(weights.sum(axis=1), axis=0)


def streams(name):
    """The paper's streams, as (replicates, groups, draws)."""
    table = pd.read_csv(outside_data(f"data/species/bandit_streams_{name}.csv.gz"))
    table = table.sort_values(["replicate", "group", "draw"])
    return table.species.to_numpy().reshape(20, -1, 330)
