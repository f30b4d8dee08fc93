"""The ways in which people hold an array."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl

AWKWARD_LABEL = "<b>cost</b> in $_{ and 5% of $"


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


def as_arrow(array):
    if array.ndim > 2:
        return array
    return as_pandas(array).astype(f"{array.dtype.name}[pyarrow]")


def as_decimal(array):
    """Numbers as a database returns them."""
    if array.ndim > 2 or array.dtype == bool:
        return array
    return as_pandas(np.frompyfunc(lambda value: Decimal(str(value)), 1, 1)(array))


CONTAINERS = [
    np.ndarray.tolist,
    as_pandas,
    as_nullable,
    as_arrow,
    as_decimal,
    as_polars,
    as_narrowest,
    as_read_only_strided,
]
