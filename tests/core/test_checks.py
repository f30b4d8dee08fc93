import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statnb.core.axes import Axis
from statnb.core.checks import (
    as_choice,
    as_counts,
    as_floats,
    as_integer,
    as_number,
    check_same_rows,
)
from statnb.core.search import minimize_scale

MISSING_SECOND = [
    [1, None],
    np.ma.array([1, 7], mask=[False, True]),
    pd.Series([1, pd.NA], dtype="Int64"),
    pd.Series([True, pd.NA], dtype="boolean"),
    pd.DataFrame({"y": pd.array([1, pd.NA], dtype="Float32")}),
    pd.Series([1, None], dtype="int64[pyarrow]"),
    pl.Series([1, None]),
    [decimal.Decimal(1), np.nan],
]
NOT_NUMBERS = [
    ["1", "2"],
    [1j],
    [1, "a"],
    np.array([1], "M8[ns]"),
    np.array([1], "m8[ns]"),
]
DAYS = pd.date_range("2024-03-01", periods=3)


@pytest.mark.parametrize("values", MISSING_SECOND)
def test_every_kind_of_missing_value_is_found(values):
    with pytest.raises(ValueError, match=r"y\[1\] is nan"):
        as_floats(values, "y")
    assert_array_equal(as_floats(values, "y", allow_nan=True), [1, np.nan])


@pytest.mark.parametrize("values", NOT_NUMBERS)
def test_what_is_not_a_number_is_refused(values):
    with pytest.raises(TypeError, match="y must hold real numbers"):
        as_floats(values, "y")


def test_kernels_get_one_array_type():
    frozen = np.arange(6.0).reshape(2, 3)
    frozen.flags.writeable = False
    for values in (frozen, frozen.T, frozen.astype(">f4")):
        array = as_floats(values, "X", ndim=2, copy=False)
        assert array.flags.c_contiguous and array.flags.writeable
        assert array.dtype == np.float64


@pytest.mark.parametrize("bad", [-1, 0.5, 1e300])
def test_counts_are_whole_and_not_negative(bad):
    with pytest.raises(ValueError, match=r"counts\[1\]"):
        as_counts([1, bad], "counts")


def test_options():
    assert as_integer(np.float32(3), "degree") == 3
    for bad in (np.nan, np.inf, 0):
        with pytest.raises(ValueError, match="h must be"):
            as_number(bad, "h", above=0)
    for bad in (None, "1", [1, 2]):
        with pytest.raises(TypeError, match="h must"):
            as_number(bad, "h")
    with pytest.raises(ValueError, match="whole"):
        as_integer(1.5, "degree")
    with pytest.raises(ValueError, match="one of 'a'"):
        as_choice(np.ones(2), "kind", ["a"])


@pytest.mark.parametrize("index", [[1, 0], [7, 8], [0, 2]])
def test_different_row_labels_are_refused_whatever_else_is_given(index):
    x, y = pd.Series([1, 2]), pd.Series([1, 2], index=index)
    check_same_rows(x=x, y=y.to_numpy(), w=None)
    with pytest.raises(ValueError, match="x and y have different row labels"):
        check_same_rows(plain=[1, 2], x=x, w=None, y=y)


def test_masks_survive_lists_and_dates():
    row = np.ma.masked_equal([1, -999], -999)
    for rows in ([row, row], (row, [1, np.ma.masked])):
        found = as_floats(rows, "Y", ndim=2, allow_nan=True)
        assert_array_equal(found, [[1, np.nan]] * 2)
    days = np.ma.array(DAYS.to_numpy(), mask=[False, True, False])
    with pytest.raises(ValueError, match="missing times"):
        Axis.of(days, "x").to_floats(days, "x")


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        DAYS.to_series(),
        DAYS.to_frame(),
        DAYS.to_numpy().astype("M8[D]"),
        DAYS.to_period("D"),
        DAYS.tz_localize("Asia/Tokyo").to_series(),
        DAYS - DAYS[0],
        list(DAYS),
        [day.date() for day in DAYS],
        pl.Series(DAYS.to_numpy()),
        pl.Series(DAYS.to_numpy()).dt.replace_time_zone("Asia/Tokyo"),
    ],
)
def test_times_in_any_container_become_days(times):
    axis = Axis.of(times, "x")
    assert_array_equal(axis.to_floats(times, "x"), [0, 1, 2])
    assert_allclose(axis.to_floats(axis.from_floats(np.array([0.25])), "x"), [0.25])
    assert axis.length(datetime.timedelta(hours=12), "h") == 0.5


def test_historical_dates_come_back():
    dates = np.array(["1484-01-29", "1996-05-03"], "M8[s]")
    axis = Axis.of(dates, "x")
    assert_array_equal(axis.from_floats(axis.to_floats(dates, "x")), dates)


def test_missing_times_and_mixed_zones_are_refused():
    with pytest.raises(ValueError, match=r"x\[1\] is NaT"):
        Axis.of(DAYS, "x").to_floats([DAYS[0], pd.NaT], "x")
    with pytest.raises(TypeError, match="time zone"):
        Axis.of(DAYS, "x").to_floats(DAYS.tz_localize("UTC"), "at")


def test_search_handles_infinite_and_flat_criteria():
    edge = minimize_scale(lambda s: s if s > 2 else np.inf, 0.1, 100)
    assert_allclose(edge.best, 2, rtol=1e-3)
    assert_allclose(minimize_scale(lambda s: 0.0, 0.1, 100).best, 100)
