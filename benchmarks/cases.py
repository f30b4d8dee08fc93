"""What a benchmark is made of. Each sub-package's file lists its `CASES`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Data = dict[str, Any]


@dataclass(frozen=True)
class Agreement:
    """What it means for a peer's answer to match ours, in words and as a check."""

    text: str
    holds: Callable[[Any, Any], bool]


def within(tolerance: float, what: str = "values") -> Agreement:
    """The largest difference is at most `tolerance` times our largest value."""

    def holds(ours: Any, theirs: Any) -> bool:
        ours, theirs = np.ravel(ours), np.ravel(theirs)
        limit = tolerance * np.abs(ours).max()
        return ours.shape == theirs.shape and np.abs(ours - theirs).max() <= limit

    return Agreement(f"{what} within {tolerance:g}", holds)


def no_lower(what: str, slack: float) -> Agreement:
    """We reach at least the peer's value of an objective, such as a log-likelihood."""
    return Agreement(
        f"our {what} is no lower",
        lambda ours, theirs: bool(np.all(np.ravel(ours) >= np.ravel(theirs) - slack)),
    )


@dataclass(frozen=True)
class Peer:
    """Another implementation of the same work.

    `call` is a Python function of the data, or R code. R code sees each numeric array
    of the data as a variable, and its last value is its answer. `package` names the
    PyPI distribution or R package. `target` is the least ratio that we aim for.
    """

    name: str
    package: str
    call: Callable[[Data], Any] | str
    agreement: Agreement
    target: float | None = None


@dataclass(frozen=True)
class Case:
    """One piece of work. `data(10)` must give ten times the data of `data(1)`.

    `call` makes the public call and returns what peers are compared on. Growth is
    measured when `growth_limit` is set. `note` is printed under the tables.
    """

    name: str
    data: Callable[[int], Data]
    call: Callable[[Data], Any]
    peers: Sequence[Peer] = ()
    growth_limit: float | None = None
    memory_limit_mb: float | None = None
    note: str = ""
