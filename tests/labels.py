"""The rules for labels, masks and dates, which `properties` applies to each call."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from statnb import StatnbWarning
from tests.containers import as_pandas
from tests.outcomes import assert_same_parts, is_our_refusal
from tests.registry import parts_of


def assert_refused(case, call, *arguments, **named):
    try:
        call(*arguments, **named)
    except ValueError as error:
        if not is_our_refusal(error):
            raise
    else:
        pytest.fail(f"not refused: {case}", pytrace=False)


def with_rows(array, labels):
    """The same values in the same order, so that only the labels can be at fault."""
    table = as_pandas(array).set_axis(labels)
    is_square = array.shape == (len(array),) * 2
    return table.set_axis(labels, axis=1) if is_square else table


def never_pairs_rows_by_position(use):
    """Row labels are refused if they differ, and change nothing if they agree."""
    arrays = {name: array for name, array in use.direct.items() if array.ndim <= 2}
    for first, second in combinations(arrays, 2):
        if second not in (group := use.sharing_rows_with(first)):
            continue
        labels = np.arange(len(arrays[first]))
        alike = {
            n: with_rows(arrays[n], labels) for n in [first, *group] if n in arrays
        }
        differing = {"reordered": labels[::-1], "overlapping": labels + (labels > 0)}
        for kind, other in differing.items():
            pair = {first: alike[first], second: with_rows(arrays[second], other)}
            case = f"{first} and {second} with {kind} labels"
            assert_refused(f"{case}, among arrays", use.given, **pair)
            assert_refused(f"{case}, among tables", use.given, **alike | pair)
    paired = {
        name: with_rows(array, np.arange(len(array))[::-1] + 5)
        for name, array in arrays.items()
        if use.sharing_rows_with(name)
    }
    assert_same_parts(parts_of(use.answer(use.given(**paired))), use.expected, use.rtol)


def outcome_of(use, **data):
    """The words of the refusal, if there is one, and the parts of the answer."""
    with warnings.catch_warnings(action="ignore", category=StatnbWarning):
        try:
            return None, parts_of(use.answer(use.given(**data)))
        except (ValueError, TypeError) as error:
            return repr(error), []


def takes_a_masked_entry_as_missing(use):
    for name, array in use.direct.items():
        hiding = array.astype(float)
        hiding.flat[-1] = -999
        masked = np.ma.masked_equal(hiding, -999)
        for hold in [np.asanyarray, list][: masked.ndim]:
            refusal, parts = outcome_of(use, **{name: hold(masked)})
            wanted, expected = outcome_of(use, **{name: hold(masked.filled(np.nan))})
            assert refusal == wanted, f"{name}, held by {hold.__name__}"
            assert_same_parts(parts, expected, use.rtol)


def labelled_tables(use):
    """The labels are out of alphabetical order, which sorting them would betray."""
    labels = [f"c{-k % 7}{k}" for k in range(use.arrays[use.columns[0]].shape[1])]
    return {
        name: pd.DataFrame(use.arrays[name], columns=labels) for name in use.columns
    }


def matches_tables_by_label(use):
    tables = labelled_tables(use)
    for name in use.columns[1:]:
        reordered = use.given(**tables | {name: tables[name].iloc[:, ::-1]})
        assert_same_parts(parts_of(use.answer(reordered)), use.expected, use.rtol)
        renamed = tables[name].rename(columns={tables[name].columns[0]: "another"})
        assert_refused(f"{name} lacks a column", use.given, **tables | {name: renamed})


def matches_new_data_by_label(use):
    tables = labelled_tables(use)
    fitted, table = use.given(**tables), tables[use.columns[0]].head(4)

    def answer(new):
        return [part.ravel() for part in parts_of(use.on_new_data(fitted, new))]

    for rows, hold in [
        (table, lambda rows: rows),
        (table, lambda rows: rows.to_dict("list")),
        (table.head(1), lambda rows: rows.iloc[0]),
        (table.head(1), lambda rows: rows.iloc[0].to_dict()),
    ]:
        assert_same_parts(
            answer(hold(rows.iloc[:, ::-1])), answer(rows.to_numpy()), 1e-9
        )
        renamed = hold(rows.rename(columns={rows.columns[0]: "another"}))
        assert_refused(f"a {type(renamed).__name__} lacks a label", answer, renamed)


def puts_dates_in_order(use):
    count = len(use.arrays[use.dated[0]])
    dates = pd.date_range("2024-02-20", periods=count)

    def by_index(rows):
        series = {n: pd.Series(use.arrays[n], dates).iloc[rows] for n in use.dated}
        return use.call(**series).summary().sort_index()

    def by_axis(rows):
        arrays = {
            n: pd.Series(a if n in use.dated else dates).iloc[rows]
            for n, a in use.arrays.items()
        }
        return use.call(**arrays).summary().sort_index()

    in_order, shuffled = np.arange(count), np.random.default_rng(0).permutation(count)
    for summary in (
        [by_index, by_axis] if len(use.data) > len(use.dated) else [by_index]
    ):
        pd.testing.assert_frame_equal(
            summary(shuffled), summary(in_order), check_freq=False
        )
        for rows in in_order, shuffled:
            assert_refused(
                f"a date is absent, {summary.__name__}",
                summary,
                rows[rows != count // 2],
            )


def rules_for(use):
    arrays = [
        name
        for name, array in use.data.items()
        if name not in use.indirect and (callable(array) or array.size > 1)
    ]
    rules = {
        "row labels": (never_pairs_rows_by_position, len(arrays) > 1),
        "masks": (takes_a_masked_entry_as_missing, arrays),
        "shared columns": (matches_tables_by_label, len(use.columns) > 1),
        "new data": (matches_new_data_by_label, use.on_new_data),
        "dates": (puts_dates_in_order, use.dated),
    }
    return {name: rule for name, (rule, applies) in rules.items() if applies}
