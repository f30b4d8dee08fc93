"""Files of each version, and files that were edited."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statnb.torus import GaussianCopula, Mixture, VonMises, fit_density
from tests.support import ROOT

FILES = ROOT / "tests/torus"


@pytest.mark.parametrize("name", ["phenylalanine_version_1", "mixture_version_2"])
def test_a_stored_file_comes_back_bit_for_bit(tmp_path, name):
    Mixture.load(FILES / f"{name}.json").save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (FILES / f"{name}.json").read_text()


def test_a_fit_of_release_0_2_0_keeps_its_density():
    # That release wrote the file, and gave these values.
    model = Mixture.load(FILES / "phenylalanine_version_1.json")
    rows = [[-60, -40, 180, 80], [-120, 140, -60, np.nan]]
    assert_allclose(
        model.logpdf(rows, unit="degrees"),
        [-1.921419728240013, -1.356338347378961],
        rtol=1e-12,
    )


def test_version_2_holds_a_gaussian_copula():
    stored = Mixture.load(FILES / "mixture_version_2.json").components[0]
    laws, period = [VonMises(-1.1, 40), VonMises(3, 2.5)], [2 * np.pi, np.pi]
    expected = GaussianCopula(laws, [[1, -0.6], [-0.6, 1]], period=period)
    assert stored.logpdf([-1, 1]) == expected.logpdf([-1, 1])


def test_a_stack_is_saved_exactly(tmp_path):
    x = np.random.default_rng(0).normal(size=(200, 3)).cumsum(axis=1)
    model = fit_density(x, period={1: np.pi}).model
    model.save(tmp_path / "stack.json")
    loaded = Mixture.load(tmp_path / "stack.json")
    assert_array_equal(loaded.logpdf(x), model.logpdf(x))
    assert_array_equal(loaded.sample(50, rng=0), model.sample(50, rng=0))


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda d: d.update(period=None), "period"),
        (lambda d: d.update(period=3.14), "period"),
        (lambda d: d.update(period={}), "period"),
        (lambda d: d.update(period=[3.14]), "period"),
        (lambda d: d.update(period=[3.14, None]), "period"),
        (lambda d: d.update(columns="ab"), "columns"),
        (lambda d: d.update(version=1), "correlation"),
        (lambda d: d["components"][1]["circula"].pop("binding"), "binding"),
        (
            lambda d: d["components"][0]["circula"].update(
                correlation=[[1, 1], [1, 1]]
            ),
            "definite",
        ),
    ],
)
def test_an_edited_file_is_refused(tmp_path, edit, words):
    edit(document := json.loads((FILES / "mixture_version_2.json").read_text()))
    (tmp_path / "edited.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"edited.json.*{words}"):
        Mixture.load(tmp_path / "edited.json")
