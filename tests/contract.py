"""The promises that every result keeps. A result type joins with one `Entry`:

test_contract = contract(Entry("local_polynomial", local_polynomial, {"x": x, "y": y}))
"""

import copy
import pickle
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

AWKWARD_LABEL = "<b>cost</b> in $_{ and 5% of $"


@dataclass
class Entry:
    """`call(**data)` gives the result; `data` maps argument names to numeric arrays.

    `missing_ok` names the arguments in which NaN means a missing value. `same_rows`
    is false when the arrays need not be of one length. `are_labels` is true when their
    values only name things, so that text and infinity are as good as any number.
    """

    name: str
    call: Callable
    data: dict
    missing_ok: tuple = ()
    same_rows: bool = True
    are_labels: bool = False

    @cached_property
    def result(self):
        return self.call(**self.data)

    def with_each(self, convert):
        return self.call(**{name: convert(a) for name, a in self.data.items()})

    def with_one(self, name, value):
        return self.call(**{**self.data, name: value})


def assert_same_numbers(result, expected):
    numbers = [
        r.summary().select_dtypes("number").to_numpy(float) for r in (result, expected)
    ]
    assert numbers[1].size
    np.testing.assert_allclose(*numbers, rtol=1e-9)


def as_pandas(array):
    if array.ndim > 2:
        return array
    return pd.Series(array) if array.ndim == 1 else pd.DataFrame(array)


def as_nullable(array):
    return as_pandas(array).convert_dtypes() if array.ndim <= 2 else array


def as_polars(array):
    if array.ndim > 2:
        return array
    return pl.Series(array) if array.ndim == 1 else pl.DataFrame(array, orient="row")


def as_read_only_strided(array):
    view = np.repeat(array, 2, axis=0)[::2]
    view.flags.writeable = False
    return view


def as_narrowest(array):
    """The first small type that holds the values exactly."""
    with np.errstate(invalid="ignore", over="ignore"):
        for dtype in (np.uint8, np.int16, np.int32, np.float32):
            if np.array_equal(array.astype(dtype), array):
                return array.astype(dtype)
    return array.astype(array.dtype.newbyteorder())


def as_labelled(array):
    labelled = as_pandas(array)
    if array.ndim == 1:
        return labelled.rename(AWKWARD_LABEL)
    if array.ndim == 2:
        return labelled.rename(columns=lambda column: f"{AWKWARD_LABEL} {column}")
    return array


def prints_a_few_lines(entry):
    text = repr(entry.result)
    assert text == str(entry.result)
    assert 2 <= len(text.splitlines()) <= 25
    assert "object at" not in text and "array(" not in text


def shows_as_a_table(entry):
    assert "<table" in entry.result._repr_html_()


def has_a_summary(entry):
    summary = entry.result.summary()
    assert isinstance(summary, pd.DataFrame) and not summary.empty


def plots_on_the_given_axes(entry):
    _, ax = plt.subplots()
    assert entry.result.plot(ax=ax) is ax
    assert ax.has_data()
    assert entry.result.plot().figure is not ax.figure


def pickles(entry):
    restored = pickle.loads(pickle.dumps(entry.result))
    assert repr(restored) == repr(entry.result)
    assert_same_numbers(restored, entry.result)


def is_immutable(entry):
    for field in fields(entry.result):
        value = getattr(entry.result, field.name)
        with pytest.raises(AttributeError):
            setattr(entry.result, field.name, value)
        if isinstance(value, np.ndarray) and not field.name.startswith("_"):
            assert not value.flags.writeable


def leaves_its_input_alone(entry):
    given = copy.deepcopy(entry.data)
    result = entry.call(**given)
    for name, array in given.items():
        np.testing.assert_array_equal(array, entry.data[name])
        array[...] = 0  # Still writeable, and no longer of concern to the result.
    assert_same_numbers(result, entry.result)


def takes_other_containers_and_types(entry):
    containers = (np.ndarray.tolist, as_pandas, as_nullable, as_polars)
    for convert in (*containers, as_read_only_strided, np.asfortranarray, as_narrowest):
        assert_same_numbers(entry.with_each(convert), entry.result)


def keeps_labels_as_text(entry):
    result = entry.with_each(as_labelled)
    assert "<b>cost" not in result._repr_html_()
    result.plot().figure.canvas.draw()  # Raises if the label is read as mathematics.


def refuses_bad_input_by_name(entry):
    for name, array in entry.data.items():
        named = rf"\b{name}\b"
        for bad in [np.inf] * (not entry.are_labels) + [np.nan] * (
            name not in entry.missing_ok
        ):
            spoiled = array.astype(float)
            spoiled.flat[-1] = bad
            with pytest.raises(ValueError, match=named):
                entry.with_one(name, spoiled)
        if not entry.are_labels:
            with pytest.raises(TypeError, match=named):
                entry.with_one(name, np.full(array.shape, "many"))
        with pytest.raises(ValueError, match=named):
            entry.with_one(name, array[:0])
        if entry.same_rows and len(entry.data) > 1:
            with pytest.raises(ValueError, match=named):
                entry.with_one(name, array[:-1])


PROMISES = [
    prints_a_few_lines,
    shows_as_a_table,
    has_a_summary,
    plots_on_the_given_axes,
    pickles,
    is_immutable,
    leaves_its_input_alone,
    takes_other_containers_and_types,
    keeps_labels_as_text,
    refuses_bad_input_by_name,
]


def contract(*entries):
    """A test of every promise on every entry."""

    @pytest.mark.parametrize("promise", PROMISES, ids=lambda p: p.__name__)
    @pytest.mark.parametrize("entry", entries, ids=lambda e: e.name)
    def test_contract(entry, promise):
        promise(entry)

    test_contract.entries = entries
    return test_contract
