"""Labels and masks are honoured, never silently dropped."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from statnb import torus

LAWS = {"phi": torus.VonMises(-1, 4), "psi": torus.VonMises(2, 2)}
CIRCULA = torus.Circula([0.6, 0.6], [1, -1])
MODEL = torus.CirculaDistribution(list(LAWS.values()), CIRCULA, list(LAWS))
X = pd.DataFrame(MODEL.sample(200, rng=0), columns=list(LAWS))


def test_new_angles_are_matched_by_label():
    swapped, right = X[["psi", "phi"]], MODEL.logpdf(X.to_numpy())
    for table in swapped, swapped.to_dict("list"), pl.from_pandas(swapped):
        np.testing.assert_allclose(MODEL.logpdf(table), right, strict=True)
    for case in swapped.iloc[0], swapped.iloc[0].to_dict():
        np.testing.assert_allclose(MODEL.logpdf(case), right[0], strict=True)
    with pytest.raises(ValueError, match="lacks the labels"):
        MODEL.marginal("phi").logpdf(X.psi)


def test_parameters_are_matched_by_label_or_refused():
    model = torus.CirculaDistribution(pd.Series(LAWS)[::-1], CIRCULA, list(LAWS))
    assert model.marginals == MODEL.marginals
    with pytest.raises(ValueError, match="row labels"):
        torus.Circula(pd.Series([0.2, 0.6]), pd.Series([1, -1])[::-1])


def test_rows_in_different_orders_are_refused():
    with pytest.raises(ValueError, match="row labels"):
        torus.fit_circula(X, weights=X.phi[::-1] ** 2)
    with pytest.raises(ValueError, match="row labels"):
        torus.Mixture([1], [MODEL]).reweight(
            X.to_numpy(), X.phi > 0, weights=X.phi[::-1] ** 2
        )


def test_masked_angles_are_missing_and_the_fit_says_which_rows_it_kept():
    x = np.ma.array(X.to_numpy(copy=True))
    x[3], x[5, 0] = np.ma.masked, np.ma.masked
    result = torus.fit_circula(list(x))
    assert result.loglik == torus.fit_circula(x.filled(np.nan)).loglik
    assert np.flatnonzero(~result.kept).tolist() == [3]
    assert (torus.fit_mixture(x, n_components=1).kept == result.kept).all()


def test_a_masked_label_is_no_class():
    labels = np.ma.masked_equal(np.arange(200) % 3, 2)
    assert list(torus.Mixture([1], [MODEL]).reweight(X, labels)) == [0, 1]


def test_torsion_tables_of_any_kind():
    table = pl.DataFrame({"aa": ["ASP"], "chi2": [170.0]})
    assert torus.fold_chi(table).chi2.tolist() == [-10]
    exact = X[:3].map(Decimal)
    assert (MODEL.logpdf(exact) == MODEL.logpdf(X[:3].astype("double[pyarrow]"))).all()
