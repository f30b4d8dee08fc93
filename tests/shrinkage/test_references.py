"""Agreement with ashr, smashr, brute force, and the numbers that an earlier study printed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from statnb.datasets import melanoma_genes
from statnb.shrinkage import ash, ash_poisson, smooth_counts, smooth_gaussian
from statnb.shrinkage.alternatives import expanded_smooth, latent_normals
from statnb.shrinkage.stabilizing import Table
from tests.shrinkage.signals import NINE, mse
from tests.support import outside_data, reference

ASH, RATES, SMASH, PIECES, STUDY = (
    reference(f"shrinkage/{name}.json")
    for name in (
        "ash_normal",
        "ash_poisson",
        "smash_classic",
        "nugget_pieces",
        "earlier_study",
    )
)
CLASSIC = {"method": "smash", "boundary": "periodic"}


@pytest.mark.parametrize("case", ASH["expected"])
def test_ash_matches_ashr(case):
    options = {"mixture": case}
    if case == "uniform_t5":
        options = {"mixture": "uniform", "likelihood": "t", "df": 5}
    fit, expected = ash(ASH["x"], ASH["s"], **options), ASH["expected"][case]
    assert fit.converged and 0 <= fit.gap < 1e-8
    assert_allclose(
        [fit.loglik, fit.pi0], [expected["loglik"], expected["pi0"]], atol=0.01
    )
    for name in ("mean", "sd", "lfsr", "lfdr", "qvalue", "svalue"):
        assert_allclose(getattr(fit, name), expected[name], atol=0.002)
    if ends := expected.get("interval95_rows_10_to_29"):
        assert_allclose(
            np.transpose([fit.quantile(0.025), fit.quantile(0.975)])[10:30],
            ends,
            atol=0.005,
        )


def test_ash_matches_ashr_on_the_melanoma_genes():
    genes, expected = melanoma_genes(), ASH["nci60"]
    fit = ash(genes.difference, genes.se)
    assert_allclose(
        [fit.loglik, fit.pi0], [expected["loglik"], expected["pi0"]], atol=0.01
    )
    assert abs(np.sum(fit.lfsr < 0.05) - expected["n_lfsr_below_05"]) <= 3
    assert_allclose(fit.mean[:20], expected["mean_first_20"], atol=0.002)


@pytest.mark.parametrize("link", RATES["expected"])
def test_ash_poisson_matches_quadrature(link):
    expected = RATES["expected"][link]
    widths = expected["half_widths"]
    fit = ash_poisson(RATES["x"], link=link, mixture="uniform", mode=3.0, widths=widths)
    assert_allclose(fit.loglik, expected["loglik"], atol=0.001)
    assert_allclose(fit.mean, expected["mean_rate"], atol=0.002)


@pytest.mark.parametrize(
    "case, options, field",
    [
        ("known_mean", {"sd": SMASH["sd"]}, "curve"),
        ("known_post_var", {"sd": SMASH["sd"]}, "se"),
        ("known_db2", {"sd": SMASH["sd"], "wavelet": "db2"}, "curve"),
        ("known_sym8", {"sd": SMASH["sd"], "wavelet": "sym8"}, "curve"),
        ("unknown_mean", {}, "curve"),
        ("joint_mean", {"joint": True}, "curve"),
        ("joint_noise_var", {"joint": True}, "sd"),
    ],
)
def test_gaussian_smash_matches_smashr(case, options, field):
    ours = getattr(smooth_gaussian(SMASH["y"], **CLASSIC, **options), field)
    assert_allclose(
        ours if field == "curve" else ours**2, SMASH["expected"][case], atol=1e-4
    )


def test_poisson_smash_matches_smashr():
    expected = SMASH["expected"]["poisson_of_x"]
    fit = smooth_counts(SMASH["x"], **CLASSIC)
    assert_allclose(fit.median, expected, atol=1e-3 * max(expected))


@pytest.mark.parametrize("case", PIECES["transform"])
def test_the_table_matches_direct_sums(case):
    table, m = Table(case["nugget_sd"], 1e5), case["m"]
    assert_allclose(
        [table.psi(m), table.nu(m)], [case["mean"], case["var"]], rtol=0.005
    )


@pytest.mark.parametrize("case", PIECES["vga"])
def test_the_variational_step_matches_direct_maximisation(case):
    x, s, b = (np.array([case[name]], float) for name in ("x", "exposure", "b"))
    ours = latent_normals(x, s, b, case["sigma2"])
    assert_allclose(np.ravel(ours), [case["m"], case["v"]], atol=1e-6)


def study_error(setting, method):
    nugget = 0 if method == "anscombe" else setting["nugget_sd"]
    options = {"method": method, "nugget": nugget, "boundary": "periodic"}
    curves = [smooth_counts(x, **options).median for x in setting["counts"][:4]]
    return mse(curves, setting["truth"])


@pytest.mark.parametrize(
    "setting, printed", list(zip(STUDY["settings"], [0.07836854, 1.955617, 2.815178]))
)
def test_the_printed_anscombe_errors_are_reproduced(setting, printed):
    assert_allclose(study_error(setting, "anscombe"), printed, rtol=1e-5)


@pytest.mark.parametrize("setting", STUDY["settings"])
@pytest.mark.parametrize("method", NINE[:8])
def test_the_expansions_match_r_or_mend_it(setting, method):
    error = study_error(setting, method)
    if "0" in method and min(setting["truth"]) > 20:
        assert_allclose(error, setting["printed_mse"][method], rtol=1e-3)
    elif method.startswith("id"):
        assert_allclose(error, setting["rerun_mse"][method], rtol=0.02)
    else:  # R builds this grid on the wrong scale. Mended, the link hardly matters.
        assert_allclose(
            error, setting["rerun_mse"][method.replace("log", "id")], rtol=0.05
        )


@pytest.mark.parametrize("setting", STUDY["settings"])
def test_curves_match_r_given_its_expansion_points(setting):
    first, x = setting["first_replicate"], np.array(setting["counts"][0], float)
    for name, sigma in (("idk", setting["nugget_sd"]), ("idu", None)):
        curve = expanded_smooth(x, np.array(first["expansion_identity"]), sigma)
        assert_allclose(curve.back(curve.centre), first[name], rtol=1e-3)
    ours = smooth_counts(x, method="anscombe", boundary="periodic")
    assert_allclose(ours.median, first["anscombe"], rtol=1e-3)


@pytest.mark.parametrize("setting", STUDY["settings"])
def test_the_default_beats_the_best_of_the_nine(setting):
    errors = [mse(smooth_counts(x).median, setting["truth"]) for x in setting["counts"]]
    assert np.mean(errors[:4]) < min(setting["printed_mse"].values())
    assert np.mean(errors) < setting["best_of_nine_mse_all20"]


@pytest.mark.parametrize("method", ["vst", "smash"])
def test_the_yy1_peak_is_found(method):
    reads = pd.read_csv(
        outside_data("data/shrink/yy1_chipseq.csv"), index_col="position"
    )
    peaks = pd.read_csv(outside_data("data/shrink/yy1_peaks.csv"))
    counts = (reads.gm12878_rep1 + reads.gm12878_rep2).reindex(
        range(880001, 1011073), fill_value=0
    )
    fit = smooth_counts(counts, method=method)
    assert peaks.start[0] <= fit.summary()["mean"].idxmax() <= peaks.end[0]
    assert fit.nugget == pytest.approx(0.8 if method == "vst" else 0, abs=0.1)
    assert fit.mean.sum() == pytest.approx(counts.sum(), rel=0.1)
