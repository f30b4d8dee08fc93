"""Labels and masks are honoured, never silently dropped."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from statnb.events import Events, LogLinearPoisson, MultiHawkes, fit

TIMES, WINDOW = [1.0, 2.0, 3.0], (0, 4)
ETA = pd.DataFrame([[0.2, 0.0], [0.5, 0.1]], ["b", "a"], ["b", "a"])
COVARIATES = pd.DataFrame({"rain": [0.0, 1.0], "heat": [2.0, 5.0]}, [0, 2])


@pytest.mark.parametrize("mark", ["magnitudes", "components"])
def test_marks_in_another_order_or_masked_are_refused(mark):
    marks = pd.Series([3.0, 4.0, 5.0])
    with pytest.raises(ValueError, match="row labels"):
        Events(pd.Series(TIMES), WINDOW, **{mark: marks[::-1]})
    with pytest.raises(ValueError, match=rf"{mark}\[1\]"):
        Events(TIMES, WINDOW, **{mark: np.ma.masked_equal(marks.to_numpy(), 4)})


def test_a_masked_date_is_refused():
    days = np.ma.array(np.arange(3).astype("M8[D]"), mask=[0, 1, 0])
    with pytest.raises(ValueError, match="missing"):
        Events(days, ("1970-01-01", "1970-01-09"))


def test_polars_keeps_its_zone_and_its_levels():
    times = pd.date_range("2020-01-01", periods=3, freq="h", tz="Asia/Tokyo")
    sides = pl.Series(["b", "a", "b"], dtype=pl.Enum(["b", "a"]))
    data = Events(pl.Series(times), ("2020-01-01", "2020-01-02"), components=sides)
    assert list(data.times) == list(times) and str(data.times.tz) == "Asia/Tokyo"
    plain = MultiHawkes([0.3, 0.1], ETA.to_numpy(), 1.0)
    assert plain.loglik(data) == MultiHawkes([0.3, 0.1], ETA, 1.0).loglik(data)


def test_arrow_string_and_decimal_columns_work_and_kept_names_the_rows():
    data = Events(
        pd.Series(TIMES[::-1], dtype="double[pyarrow]"),
        WINDOW,
        magnitudes=pd.Series([Decimal(2), Decimal(4), Decimal(5)]),
        m0=3,
        components=pd.Series(["a", "b", "c"], dtype="string"),
    )
    assert data.kept.tolist() == [False, True, True]
    assert data.magnitudes.tolist() == [5, 4] and list(data.components) == ["c", "b"]


def test_hawkes_parameters_are_matched_by_label():
    mu = pd.Series({"a": 0.1, "b": 0.3})
    model = MultiHawkes(mu, ETA, {"b": 2, "a": 1}, labels=["a", "b"])
    assert model.eta.tolist() == [[0.1, 0.5], [0.0, 0.2]]
    assert model.beta.tolist() == [1, 2]
    assert MultiHawkes(mu[::-1], ETA, 1.0).labels == ("b", "a")
    with pytest.raises(ValueError, match="row labels"):
        MultiHawkes(mu, ETA, 1.0)
    with pytest.raises(ValueError, match="lacks the labels"):
        MultiHawkes(mu, ETA, 1.0, labels=["a", "c"])


def test_coefficients_are_matched_to_covariates_by_label():
    b = pd.Series({"heat": 0.1, "rain": -1.0})
    assert LogLinearPoisson(0, b, covariates=COVARIATES).b.tolist() == [-1, 0.1]
    data = Events(TIMES, WINDOW)
    result = fit(LogLinearPoisson, data, covariates=COVARIATES, fixed={"b": b})
    assert result.params["b"].tolist() == [-1, 0.1]
