import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from statnb import StatnbWarning
from statnb.datasets import yeast_counts
from statnb.regression import differential_expression
from tests.support import outside_data

COUNTS = yeast_counts().iloc[:, :800]
SAMPLES = pd.DataFrame(
    {"strain": ["wild"] * 6 + ["mutant"] * 6, "day": [*"abc"] * 4}, COUNTS.index
)


def test_pasilla_finds_what_edger_does():
    counts = pd.read_csv(outside_data("data/regression/pasilla.csv.gz"), index_col=0).T
    samples = pd.read_csv(
        outside_data("data/regression/pasilla_samples.csv"), index_col=0
    )
    contrast = differential_expression(
        counts, "~ type + condition", data=samples
    ).contrast("condition")
    assert 0.9 * 1135 < np.sum(contrast.qvalue < 0.05) < 1.1 * 1135
    assert contrast.estimate["FBgn0261552"] > 1  # The gene that was knocked down.


def test_a_contrast_is_labelled_and_consistent():
    fit = differential_expression(COUNTS, "~ strain + day", data=SAMPLES)
    contrast = fit.contrast({"day[T.b]": 1, "day[T.c]": -1})
    assert contrast.moderated and contrast.qvalue.index.equals(COUNTS.columns)
    assert (contrast.estimate.isna() == (COUNTS.sum() < 12)).all()
    assert_allclose(
        contrast.estimate, fit.coef.loc["day[T.b]"] - fit.coef.loc["day[T.c]"]
    )
    assert_allclose(
        contrast.pvalue,
        2 * stats.t.sf(abs(contrast.estimate / contrast.se), contrast.df),
    )
    assert fit.test("day").df == (2, fit.df)
    assert contrast.plot_ma().get_xscale() == "log"


def test_samples_are_matched_by_label_and_baselines_do_not_matter():
    expected = differential_expression(COUNTS, "~ strain", data=SAMPLES).contrast(
        "strain"
    )
    for fit in (
        differential_expression(COUNTS, "~ strain", data=SAMPLES[::-1]),
        differential_expression(COUNTS[::-1], SAMPLES[["strain"]]),
    ):
        assert_allclose(fit.contrast("strain").summary(), expected.summary(), 1e-5)
    cells = differential_expression(COUNTS, "~ 0 + strain", data=SAMPLES)
    same = cells.contrast({"strain[wild]": 1, "strain[mutant]": -1})
    assert_allclose(same.summary(), expected.summary(), 1e-5)


def test_a_gene_absent_from_one_group_is_found():
    counts = COUNTS.assign(switch=[0] * 6 + [40, 55, 38, 61, 47, 50])
    found = (
        differential_expression(counts, "~ strain", data=SAMPLES)
        .contrast("strain")
        .summary()
    )
    assert -10 < found.estimate["switch"] < -4 and found.qvalue["switch"] < 1e-6


def test_sparse_counts_use_the_library_sizes():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.outer(depths := rng.uniform(0.5, 2, 80), np.full(500, 1.5)))
    fit = differential_expression(counts, np.arange(80) % 2)
    assert np.std(np.log(fit.size_factors / depths)) < 0.1


def test_a_confounded_contrast_is_refused():
    with pytest.warns(StatnbWarning, match="Aliased"):
        fit = differential_expression(
            COUNTS, "~ strain + lab", data=SAMPLES.assign(lab=SAMPLES.strain)
        )
    with pytest.raises(ValueError, match="confounds"):
        fit.contrast("strain")


@pytest.mark.parametrize(
    ("counts", "samples", "message"),
    [
        (COUNTS.T, SAMPLES, "Transpose"),
        (COUNTS, SAMPLES.reset_index(), "row labels"),
        (COUNTS / 3, SAMPLES, "whole numbers"),
        (COUNTS.iloc[[0, 6]], SAMPLES, "no replicates"),
        (COUNTS.iloc[:, :5], SAMPLES, "pooling"),
        (COUNTS.mul(np.arange(12) > 0, axis=0), SAMPLES, "every sample"),
    ],
)
def test_refusals(counts, samples, message):
    with pytest.raises(ValueError, match=message):
        differential_expression(counts, "~ strain", data=samples)
