import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from statnb.core.tables import as_table, by_label, one_for_each, one_for_each_pair

CASE = pd.DataFrame({"b": [50.0], "note": ["new"], "a": [1.0]}, index=[7])


@pytest.mark.parametrize(
    "case", [CASE, CASE.iloc[0], dict(CASE.iloc[0]), dict(CASE), pl.from_pandas(CASE)]
)
def test_one_case_is_a_table_of_one_row(case):
    assert_array_equal(by_label(case, ["a", "b"], "X"), [[1, 50]])
    with pytest.raises(ValueError, match=r"X lacks the labels \['c'\]"):
        by_label(case, ["a", "c"], "X")


def test_a_series_is_a_column_when_there_is_one_label():
    column = pd.Series([3.0, 4.0])
    for values in (column, column.rename("a")):
        assert_array_equal(by_label(values, ["a"], "X"), [[3], [4]])
    with pytest.raises(ValueError, match="lacks"):
        by_label(column.rename("b"), ["a"], "X")


def test_a_dict_of_misaligned_columns_is_refused():
    a = pd.Series([1, 2])
    with pytest.raises(ValueError, match="row labels"):
        as_table({"a": a, "b": a[::-1]}, "data")


def test_parameters_follow_their_labels():
    assert one_for_each({"b": 2, "a": 1}, ["a", "b"], "sd") == [1, 2]
    cov = pd.DataFrame(np.diag([1.0, 2.0]) + 0.1, index=["a", "b"], columns=["a", "b"])
    for given in (cov, cov[::-1], cov[["b", "a"]]):
        assert_allclose(one_for_each_pair(given, ["a", "b"], "cov"), cov)
