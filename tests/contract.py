"""The promises that every result keeps, checked on each call that returns one."""

import copy
import pickle
from dataclasses import fields

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from statnb.core import Result
from tests.containers import CONTAINERS, as_labelled


def assert_same_numbers(result, expected):
    numbers = [
        r.summary().select_dtypes("number").to_numpy(float) for r in (result, expected)
    ]
    assert numbers[1].size
    np.testing.assert_allclose(*numbers, rtol=1e-9)


def prints_a_few_lines(use):
    text = repr(use.result)
    assert text == str(use.result)
    assert 2 <= len(text.splitlines()) <= 25
    assert "object at" not in text and "array(" not in text


def shows_as_a_table(use):
    assert "<table" in use.result._repr_html_()


def has_a_summary(use):
    summary = use.result.summary()
    assert isinstance(summary, pd.DataFrame) and not summary.empty


def plots_on_the_given_axes(use):
    _, ax = plt.subplots()
    assert use.result.plot(ax=ax) is ax
    assert ax.has_data()
    assert use.result.plot().figure is not ax.figure


def pickles(use):
    restored = pickle.loads(pickle.dumps(use.result))
    assert repr(restored) == repr(use.result)
    assert_same_numbers(restored, use.result)


def is_immutable(use):
    for field in fields(use.result):
        value = getattr(use.result, field.name)
        with pytest.raises(AttributeError):
            setattr(use.result, field.name, value)
        if isinstance(value, np.ndarray) and not field.name.startswith("_"):
            assert not value.flags.writeable


def leaves_its_input_alone(use):
    given = copy.deepcopy(use.arrays)
    result = use.call(**given)
    for name, array in given.items():
        np.testing.assert_array_equal(array, use.arrays[name])
        array[...] = 0  # Still writeable, and no longer of concern to the result.
    assert_same_numbers(result, use.result)


def takes_other_containers_and_types(use):
    for convert in (*CONTAINERS, np.asfortranarray):
        assert_same_numbers(use.with_each(convert), use.result)


def keeps_labels_as_text(use):
    result = use.with_each(as_labelled)
    assert "<b>cost" not in result._repr_html_()
    result.plot().figure.canvas.draw()  # Raises if the label is read as mathematics.


def refuses_bad_input_by_name(use):
    for name, array in use.direct.items():
        named = rf"\b({name}|{use.passed_as.get(name, name)})\b"
        is_label = name in use.are_labels
        allowed = {
            np.inf: is_label or name in use.infinite_ok,
            np.nan: name in use.missing_ok,
        }
        for bad in (value for value in allowed if not allowed[value]):
            spoiled = array.astype(float)
            spoiled.flat[-1] = bad
            with pytest.raises(ValueError, match=named):
                use.given(**{name: spoiled})
        if not is_label:
            with pytest.raises(TypeError, match=named):
                use.given(**{name: np.full(array.shape, "many")})
        if name not in use.empty_ok:
            with pytest.raises(ValueError, match=named):
                use.given(**{name: array[:0]})
        if use.sharing_rows_with(name):
            with pytest.raises(ValueError, match=named):
                use.given(**{name: array[:-1]})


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


def keeps_the_contract(use):
    """Every call leaves its input alone. One that returns a result promises more."""
    given = copy.deepcopy(use.arrays)
    value = use.call(**given)
    np.testing.assert_equal(given, use.arrays)
    if isinstance(value, Result):
        for promise in PROMISES:
            promise(use)
