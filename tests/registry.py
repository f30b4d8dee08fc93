"""The one record of a public call. Each part lists its `CALLS` in tests/<part>/calls.py:

Call(
    "local_polynomial",
    local_polynomial,
    {"x": x, "y": y},
    answer=lambda fit: (fit.fitted, fit.bandwidth),
    changes=[rescaled("y", powers=(1, 0)), shuffled("x", "y", follows=(True, False))],
).timed(skewed, 100, 200_000)

The contract, the properties, the rules for labels and the survey all come from that list.
Importing it is part of the start-up that the survey measures, so it loads no library
and runs no method that a user's first call would not.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module

import numpy as np
import pandas as pd

from statnb.core import Result
from tests.changes import Change


@dataclass(frozen=True)
class Timing:
    """A row of the survey: `call(**data(size))`, where `unit` says what `size` counts."""

    title: str
    names: str
    call: Callable
    data: Callable[[int], dict]
    small: int
    large: int
    unit: str


@dataclass
class Call:
    """`call(**data)` exercises the public `names`, which are separated by spaces.

    Attributes
    ----------
    data
        A small numeric array for each argument, or a function that makes it when needed.
    answer
        Turns what the call returns into numbers, or a tuple of parts. By default it is a
        result's summary.
    changes, rtol
        Lists of `Change`. Each part must match to `rtol` times its largest value.
    label
        Tells several calls of one name apart.
    missing_ok, infinite_ok, empty_ok, are_labels
        The arguments that may hold NaN, infinity or nothing, or that only name things.
    passed_as
        The other name under which an argument reaches the package, and may be refused.
    columns, on_new_data
        The tables that have the same columns, and `on_new_data(value, new)`, which gives
        the parts that each method makes of new rows with those columns.
    dated
        The arguments that make a series, which must be evenly spaced. Any other is its axis.
    unpaired
        Arguments of one length are taken to share rows. Name each that does not, and why.
    indirect
        Name each argument that `call` converts before the package sees it, and why.
    """

    names: str
    call: Callable
    data: dict
    answer: Callable = lambda value: value
    changes: Sequence[list[Change]] = ()
    rtol: float = 1e-6
    label: str = ""
    missing_ok: Sequence[str] = ()
    infinite_ok: Sequence[str] = ()
    empty_ok: Sequence[str] = ()
    are_labels: Sequence[str] = ()
    passed_as: Mapping[str, str] = field(default_factory=dict)
    columns: Sequence[str] = ()
    on_new_data: Callable | None = None
    dated: Sequence[str] = ()
    unpaired: Mapping[str, str] = field(default_factory=dict)
    indirect: Mapping[str, str] = field(default_factory=dict)
    timings: Sequence[Timing] = ()

    def timed(self, data, small, large, unit="rows", label="", *, call=None, names=""):
        """This record with a row in the survey, on the arguments `data(size)`.

        Choose a `large` that takes a second or two at most. Give `call` if the record's
        own departs from the default options, and `names` if it then exercises others.
        """
        names = names or self.names
        title = ", ".join([*(f"`{n}`" for n in names.split()), *filter(None, [label])])
        row = Timing(title, names, call or self.call, data, small, large, unit)
        return replace(self, timings=(*self.timings, row))

    @property
    def title(self):
        return self.label or self.names

    @cached_property
    def arrays(self):
        return {name: a() if callable(a) else a for name, a in self.data.items()}

    @cached_property
    def result(self):
        return self.call(**self.arrays)

    @cached_property
    def expected(self):
        return parts_of(self.answer(self.result))

    @property
    def direct(self):
        """The arrays that reach the package as they are. One of one entry is an option."""
        return {
            name: array
            for name, array in self.arrays.items()
            if name not in self.indirect and array.size > 1
        }

    def sharing_rows_with(self, name):
        lengths = {n: len(a) for n, a in self.direct.items() if n not in self.unpaired}
        return [n for n in lengths if n != name and lengths[n] == lengths.get(name)]

    def given(self, **others):
        return self.call(**self.arrays | others)

    def with_each(self, convert):
        return self.call(**{name: convert(a) for name, a in self.arrays.items()})


def parts_of(answer):
    if isinstance(answer, tuple):
        return [np.asarray(part, float) for part in answer]
    if isinstance(answer, Result):
        answer = answer.summary()
    if isinstance(answer, pd.DataFrame):
        answer = answer.select_dtypes("number")
    return [np.asarray(answer, float)]


def load_calls(package):
    return import_module(f"tests.{package}.calls").CALLS


def load_timings(package):
    return [timing for call in load_calls(package) for timing in call.timings]
