"""The stack, its Gaussian copulas, and what is read from a density."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import logsumexp, softmax

from statnb import StatnbWarning
from statnb.datasets import protein_torsions
from statnb.torus import (
    GaussianCopula,
    Mixture,
    VonMises,
    fit_density,
    fit_mixture,
    pair_angles,
    plot_components,
    plot_ramachandran,
    plot_rose,
    residue_angles,
)
from statnb.torus.angles import wrap
from statnb.torus.copulas import normal_score
from tests.support import outside_data, rate, record
from tests.torus.models import random_mixture


def random_copulas(size, d, rng):
    parts = [
        GaussianCopula(
            list(map(VonMises, rng.uniform(-3, 3, d), np.exp(rng.uniform(-1, 5, d)))),
            np.corrcoef(rng.normal(size=(d, 3 * d))),
        )
        for _ in range(size)
    ]
    return Mixture(rng.random(size), parts)


def terms_by_scipy(model, row):
    """Each weighted component at one row, from scipy's normal law of the scores present."""
    seen, terms = ~np.isnan(row), []
    for weight, part in zip(model.weights, model.components):
        mu, kappa = np.array([(m.mu, m.kappa) for m in part.marginals])[seen].T
        z, R = (
            normal_score(wrap(row[seen] - mu), kappa),
            part.correlation[seen][:, seen],
        )
        copula = stats.multivariate_normal.logpdf(z, cov=R) - stats.norm.logpdf(z).sum()
        terms.append(
            np.log(weight) + copula + stats.vonmises.logpdf(row[seen], kappa, mu).sum()
        )
    return terms


@cache
def pairs():
    x = np.radians(pair_angles(protein_torsions()).to_numpy())
    return x[::2], x[1::2]


def score(x, **options):
    return fit_density(x, **options).model.logpdf(pairs()[1]).mean()


def test_pruned_arrays_against_every_term():
    rng = np.random.default_rng(0)
    model = random_copulas(70, 4, rng)
    x = np.vstack([model.sample(20, rng=rng), rng.uniform(-3, 3, (10, 4))])
    x[::3, 1], x[::4, 2] = np.nan, np.nan
    terms = np.array([terms_by_scipy(model, row) for row in x])
    assert_allclose(model.logpdf(x), logsumexp(terms, axis=1), atol=1e-3)
    assert_allclose(model.responsibilities(x), softmax(terms, axis=1), atol=1e-3)
    assert_allclose(model.logpdf([np.nan] * 4), 0, atol=1e-9)


def test_a_stack_is_normalised_and_its_draws_follow_it():
    model = fit_density(pairs()[0][:300, :3]).model
    turn = np.linspace(-np.pi, np.pi, 180, endpoint=False) + np.pi / 180
    grid = np.reshape(np.meshgrid(turn, turn), (2, -1)).T
    for law in model.marginal([2, 0]), model.conditional({1: 2.4}):
        mass = law.pdf(grid) * (2 * np.pi / 180) ** 2
        assert_allclose(mass.sum(), 1, atol=1e-3)
        edges = [np.linspace(-np.pi, np.pi, 19)] * 2
        counts = np.histogram2d(*law.sample(100_000, rng=0).T, edges)[0]
        expected = 100_000 * np.histogram2d(*grid.T, edges, weights=mass)[0]
        assert np.abs((counts - expected) / np.sqrt(expected + 3)).max() < 4.5


def test_copulas_mix_with_circulas_and_with_no_weight():
    rng = np.random.default_rng(1)
    (one, other), circula = (
        random_copulas(2, 3, rng).components,
        random_mixture([1], 3, rng),
    )
    mixed = Mixture([1, 3], [one, circula.components[0]])
    x = mixed.sample(50, rng=0)
    assert_allclose(mixed.pdf(x), 0.25 * one.pdf(x) + 0.75 * circula.pdf(x))
    assert_allclose(Mixture([0, 1], [other, one]).logpdf(x), one.logpdf(x))


def test_the_stack_beats_one_mixture():
    train, test = pairs()
    assert (
        score(train) > fit_mixture(train, binding=None).model.logpdf(test).mean() + 0.1
    )


def test_copies_and_the_scale_of_weights_change_nothing():
    x, counts = pairs()[0][:400], 1 + np.arange(400) % 3
    assert_allclose(score(x.repeat(5, axis=0)), score(x))
    assert_allclose(score(x.repeat(counts, axis=0)), score(x, weights=100 * counts))


def test_weights_move_the_mass():
    x = np.random.default_rng(0).vonmises(np.repeat([-1.5, 1.5], 300), 30)
    draws = fit_density(x, weights=np.where(x > 0, 4, 1)).model.sample(20_000, rng=0)
    assert_allclose(np.mean(draws > 0), 0.8, atol=0.02)


def test_incomplete_rows_are_used():
    x = pairs()[0]
    gaps = np.where(np.random.default_rng(0).random(x.shape) < 0.3, np.nan, x)
    assert score(gaps) > score(gaps[~np.isnan(gaps).any(axis=1)]) + 0.1


def test_rounded_angles_draw_no_spikes():
    law = VonMises(1, 3)
    x, new = law.sample(5000, rng=0, unit=36).round(), law.sample(5000, rng=1)
    fit = fit_density(x, unit=36)
    assert fit.model.logpdf(new).mean() > law.logpdf(new).mean() - 0.01
    cells, counts = np.unique(x % 36, return_counts=True)
    assert_allclose(fit_density(cells, weights=counts, unit=36).score, fit.score)


def test_doubts_and_refusals():
    x = pairs()[0][:60]
    with pytest.warns(StatnbWarning, match="constant"):
        fit_density(x * [1, 0, 1, 1])
    with pytest.raises(ValueError, match="5 or more distinct rows"):
        fit_density(x[:4].repeat(9, axis=0))
    with pytest.raises(ValueError, match="at most 100"):
        fit_density(np.tile(x, 26))
    with pytest.raises(ValueError, match="not clusters"):
        plot_components(fit_density(pairs()[0]).model)


def test_percentiles_are_uniform_with_and_without_gaps():
    rng = np.random.default_rng(0)
    for model in random_copulas(5, 3, rng), random_mixture([2, 1], 3, rng):
        x = model.sample(4000, rng=rng)
        x[2000:, 1] = np.nan
        for half in np.split(model.percentile(x), 2):
            assert stats.kstest(half, "uniform").statistic < 0.04
        assert np.isnan(model.percentile([np.nan] * 3))


def test_modes_reach_the_top_of_a_grid():
    rng, turn = np.random.default_rng(2), np.linspace(-np.pi, np.pi, 120)
    grid = np.reshape(np.meshgrid(turn, turn), (2, -1)).T
    for model in (
        fit_density(pairs()[0][:300, :3]).model,
        random_mixture([3, 2, 1], 3, rng),
    ):
        given = np.append(model.sample(7, rng=rng)[:, 1], np.nan)
        for angle, mode in zip(given, model.conditional_mode(given, [2, 0])):
            law = model if np.isnan(angle) else model.conditional({1: angle})
            law = law.marginal([2, 0] if np.isnan(angle) else [1, 0])
            assert law.logpdf(mode) > law.logpdf(grid).max() - 1e-3


def test_modes_follow_labels_units_and_periods():
    laws, names = [VonMises(0, 400), VonMises(2, 400)], ["a", "b"]
    part = GaussianCopula(laws, [[1, 0.5], [0.5, 1]], names, {"b": np.pi})
    rows = pd.DataFrame({"b": 0, "a": [0, 4.0]})
    modes = Mixture([1], [part]).conditional_mode(rows, "b", unit="degrees")
    assert_allclose(modes[:, 0], np.degrees(1) + np.array([0, 1]), atol=0.01)


def test_a_ramachandran_plot_marks_three_classes():
    law = GaussianCopula([VonMises(0, 400)] * 2, np.eye(2))
    # The percentile is about exp(-200 distance^2).
    x = [[0.13, 0], [0.15, 0], [0.18, 0], [0.22, 0], [np.nan, 0]]
    ax = plot_ramachandran(law, x, mark=True, cells=90, ax=Figure().add_subplot())
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels[2:] == ["favoured (1)", "allowed (2)", "outlier (1)"]


@pytest.mark.parametrize("step", [1, 7.5, 10, 22.5])
def test_bars_are_level_for_rounded_uniform_angles(step):
    x = np.arange(3, 363, step).repeat(3)
    rose = Figure().add_subplot(projection="polar")
    plot_rose(VonMises(0, 0), x, unit="degrees", ax=rose)
    assert_allclose([bar.get_height() ** 2 for bar in rose.patches], 1 / (2 * np.pi))
    ax = fit_density(x, unit="degrees").plot(Figure().add_subplot())
    assert_allclose([bar.get_height() for bar in ax.patches], 1 / 360)


def test_the_same_seed_gives_the_same_stack():
    x = residue_angles(protein_torsions(), "SER")
    first, again, other = (fit_density(x, unit="degrees", rng=k) for k in (1, 1, 2))
    assert_array_equal(first.model.weights, again.model.weights)
    assert first.score != other.score


@pytest.mark.slow
def test_percentiles_of_new_proteins():
    path = outside_data("data/torus/torsions.csv.gz")
    table, rows = pd.read_csv(path, dtype={"pdb": str, "icode": str}), []
    for aa in "ALA", "GLY", "LEU":
        train, test = (
            residue_angles(table[table["split"] == s], aa) for s in ("train", "test")
        )
        share = fit_density(train, unit="degrees").model.percentile(
            test, unit="degrees"
        )
        rows.append(
            rate("Mixture.percentile", f"held-out {aa}", "size", 0.02, share < 0.02)
        )
    assert all(0.01 < row["rate"] < 0.03 for row in rows)
    record("torus/calibration/percentiles", rows)
