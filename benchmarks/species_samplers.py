"""Times the samplers against the figures quoted for the paper's R scripts.

Those come from a separate run of GiovanniRebaudo/MSSP (commit 48f9ec7), in which the
bandit's times were extrapolated from its first steps. Writes results/species/samplers.csv.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from statnb import species
from tools import ROOT
from tools.measurements import RESULTS

DATA = ROOT.parent / "shared/data/species"
# The quoted figure, and the ratio that we aim for.
DRAWS_A_SECOND = {"hdp": (18, 1000), "hpy": (6, 300)}
BANDIT_SECONDS = {
    "hdp": (119, 200),
    "hpy": (250, 200),
    "+dp": (144, 200),
    "+py": (360, 200),
}


def replicates(name: str) -> list[pd.DataFrame]:
    table = pd.read_csv(DATA / f"bandit_streams_{name}.csv.gz")
    return [part for _, part in table.groupby("replicate")][:6]


def timed(call: Callable, inputs: list) -> list[tuple]:
    """Each answer and its CPU time, after one call that loads the compiled code."""
    call(inputs[0], rng=0)
    runs = []
    for seed, data in enumerate(inputs[1:]):
        start = time.process_time()
        runs.append((call(data, rng=seed), time.process_time() - start))
    return runs


def main() -> None:
    tables = [species.count_table(r.group, r.species) for r in replicates("trees")]
    streams = [
        r.pivot(index="group", columns="draw", values="species")
        for r in replicates("zipf")
    ]
    rows = {}
    for model, (quoted, target) in DRAWS_A_SECOND.items():
        runs = timed(partial(species.fit, model=model, prior="paper"), tables)
        ours = np.median(
            [post.effective_size.min() / seconds for post, seconds in runs]
        )
        rows[f"{model.upper()}, effective draws a second, trees 4 × 330"] = (
            ours,
            quoted,
            ours / quoted,
            target,
        )
    for model, (quoted, target) in BANDIT_SECONDS.items():
        runs = timed(partial(species.replay, policy=model, prior="paper"), streams)
        ours = np.median([seconds for _, seconds in runs])
        rows[f"{model.upper()}, seconds for 300 steps of the bandit"] = (
            ours,
            quoted,
            quoted / ours,
            target,
        )
    table = pd.DataFrame(rows, ["statnb", "scripts (quoted)", "ratio", "target"]).T
    table.to_csv(
        RESULTS / "species/samplers.csv", index_label="work", float_format="%.3g"
    )
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
