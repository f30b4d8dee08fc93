"""The protein experiment gives one answer, here or on a Dask cluster."""

import joblib
import pandas as pd
import pytest

from benchmarks.torus_proteins import run
from statnb.datasets import protein_torsions
from statnb.torus import fit_mixture, residue_angles

pytestmark = pytest.mark.slow


def experiment():
    models = [("any", "any"), ("LEU", ""), ("SER", ""), ("GLY", "SER"), ("TRP", "TRP")]
    results = run(protein_torsions(), models)
    assert results["gaussian_test"][:3].notna().all()
    return results.drop(columns=results.filter(like="seconds").columns)


def held_out_search():
    valine = residue_angles(protein_torsions(), "VAL")
    return fit_mixture(valine, "heldout", unit="degrees", n_starts=3).summary()


@pytest.mark.parametrize("work", [experiment, held_out_search])
def test_a_cluster_gives_the_same_answer(work, on_cluster):
    answer = on_cluster(work)
    with joblib.parallel_config(backend="sequential"):
        pd.testing.assert_frame_equal(answer, work(), rtol=1e-9)
