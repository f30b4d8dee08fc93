"""Fits 421 protein models, each as a circula mixture and as three rivals.

    python -m benchmarks.torus_proteins torsions.csv.gz --jobs 2

The table has the columns of `read_torsions`, in chain order, and a `split` column of
"train" and "test". Without one, a fifth of the chains are held out. The models are the
20 residues, the 400 bonded pairs and the backbone of any pair.

To use a Dask cluster, call `run(table)` inside `joblib.parallel_config(backend="dask")`.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from statnb.core.parallel import parallel_map
from statnb.torus import fit_density, fit_mixture, pair_angles, residue_angles
from statnb.torus.residues import AMINO_ACIDS
from tools.measurements import RESULTS

FEWEST_ROWS = 10
LOG2 = np.log(2)
MODELS = [("any", "any"), *product(AMINO_ACIDS, [""]), *product(AMINO_ACIDS, repeat=2)]


def cut_open(train, *others):
    """Radians on the line, each angle cut where the training rows are sparsest."""
    cuts = []
    for angle in train.T:
        counts = np.bincount((angle % 360).astype(int) % 360, minlength=360)
        cuts.append(
            np.convolve(np.tile(counts, 3), np.hanning(61), "same")[360:720].argmin()
        )
    return [np.radians((x - cuts) % 360) for x in (train, *others)]


def gaussian_bits(train, test, n_components):
    from sklearn.mixture import GaussianMixture

    train, test = cut_open(train, test)
    # The floor on the variances matches the circulas' cap on kappa.
    rival = GaussianMixture(n_components, reg_covar=5e-4, random_state=0)
    return -rival.fit(train).score(test) / LOG2


def stacked(train, test):
    start = time.thread_time()
    fit = fit_density(train, unit="degrees", progress=False)
    row = {"stack_seconds": time.thread_time() - start, "stack_k": fit.n_components}
    return row | {"stack_test": -fit.model.logpdf(test, unit="degrees").mean() / LOG2}


def compare(task):
    (first, second), train, test = task
    row = {"first": first, "second": second, "d": train.shape[1]}
    row |= {"n_train": len(train), "n_test": len(test)}
    if len(train) < FEWEST_ROWS:
        return row
    for name, binding in ("baseline", None), ("circula", "wrapped_cauchy"):
        start = time.thread_time()  # A worker may run several models at once.
        fit = fit_mixture(
            train, "figueiredo_jain", binding=binding, unit="degrees", progress=False
        )
        row[f"{name}_seconds"] = time.thread_time() - start
        row[f"{name}_k"] = fit.n_components
        row[f"{name}_length"] = fit.message_length / fit.n / LOG2
        if len(test):
            row[f"{name}_test"] = -fit.model.logpdf(test, unit="degrees").mean() / LOG2
    if len(test):
        row["gaussian_test"] = gaussian_bits(train, test, fit.n_components)
        row |= stacked(train, test)
    return row


def angles_of(table, first, second):
    if first == "any":
        return pair_angles(table).to_numpy()
    if not second:
        return residue_angles(table, first, chi5=True).to_numpy()
    return pair_angles(table, first, second, chi5=True).to_numpy()


def run(table, models=MODELS, n_jobs=-1):
    """A row of results for each model."""
    if "split" not in table:
        chain = (~table["link"].astype(bool)).cumsum()
        table = table.assign(split=np.where(chain % 5 == 0, "test", "train"))
    folds = [table[table["split"] == name] for name in ("train", "test")]
    tasks = [(model, *(angles_of(fold, *model) for fold in folds)) for model in models]
    return pd.DataFrame(
        parallel_map(compare, tasks, description="models", n_jobs=n_jobs)
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path, help="a CSV file of torsions")
    parser.add_argument("--jobs", type=int, default=-1, help="default: every core")
    parser.add_argument("--output", type=Path, default=RESULTS / "torus/proteins.csv")
    options = parser.parse_args()
    table = pd.read_csv(options.table, dtype={"pdb": str, "icode": str})
    results = run(table, n_jobs=options.jobs)
    results.to_csv(options.output, index=False, float_format="%.5g")


if __name__ == "__main__":
    main()
