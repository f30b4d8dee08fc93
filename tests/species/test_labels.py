"""Labels and masks are honoured, never silently dropped."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from statnb.species import Dirichlet, count_table, good_turing, replay


def test_records_in_different_orders_are_refused():
    sites, kinds = pd.Series(["a", "b"]), pd.Series(["oak", "ash"])
    with pytest.raises(ValueError, match="row labels"):
        count_table(sites, kinds[::-1])


def test_groups_that_list_different_species_are_refused():
    groups = [pd.Series({"oak": 3, "ash": 1}), pd.Series({"elm": 2, "oak": 1})]
    with pytest.raises(ValueError, match="row labels"):
        good_turing(groups)


def test_masked_entries_are_missing():
    masked = np.ma.masked_equal([1, 999, 2], 999)
    with pytest.raises(ValueError, match="missing labels"):
        count_table([0, 0, 1], masked)
    with pytest.raises(ValueError, match="missing labels"):
        replay([masked, masked], policy="uniform", initial=1, steps=1)
    with pytest.raises(ValueError, match="nan"):
        good_turing([masked, masked])


def test_levels_keep_their_order_and_any_column_type_works():
    sites = pl.Series(["low", "high", "low"], dtype=pl.Enum(["low", "high"]))
    kinds = pd.Series(["oak", "ash", "ash"], dtype="string[pyarrow]")
    table = count_table(sites, kinds, [Decimal(1), Decimal(2), Decimal(3)])
    assert list(table.index) == ["low", "high"]
    assert table.to_numpy().tolist() == [[3, 1], [2, 0]]


def test_a_population_with_other_groups_is_refused():
    population = pd.DataFrame(np.ones((2, 2)), ["b", "c"])
    with pytest.raises(ValueError, match="row labels"):
        replay({"a": [0, 1], "b": [1, 0]}, initial=1, steps=1, population=population)


def test_masses_are_matched_to_powers_by_label():
    powers, model = pd.DataFrame({"A": [2], "B": [1]}), Dirichlet(1.0)
    mass = pd.Series({"B": 0.1, "A": 0.6})
    assert model.moment(powers, mass) == model.moment([[2, 1]], [0.6, 0.1])
