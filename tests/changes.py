"""Changes of unit, origin and order, and what each should do to an answer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass
class Change:
    """Other data, and what they should do to part `k` of the answer: `effect(k, part)`."""

    name: str
    apply: Callable
    effect: Callable = lambda k, part: part
    may_be_refused: bool = False


def altering(names, alter):
    return lambda data: data | {name: alter(data[name]) for name in names}


def _entry(values, k):
    return values[k] if isinstance(values, tuple) else values


def rescaled(*names, powers=0, **other_powers):
    """New units for `names` multiply the parts of the answer by these powers of the factor.

    A keyword such as `cov=2` names an argument that takes a power of the factor. Absurd
    units may be refused, but may not give a wrong answer.
    """
    exponents = dict.fromkeys(names, 1) | other_powers

    def change(factor):
        return Change(
            f"{'+'.join(exponents)} times {factor:g}",
            lambda data: data | {n: data[n] * factor**e for n, e in exponents.items()},
            lambda k, part: part * factor ** np.asarray(_entry(powers, k), float),
            may_be_refused=not 1e-20 < factor < 1e20,
        )

    return [change(factor) for factor in (3e-9, 7e11, 1e-100, 1e100)]


def shifted(*names, moves=0, by=1e6):
    """A new origin for `names` adds `moves` times the shift to the parts of the answer."""
    return [
        Change(
            f"{'+'.join(names)} plus {by:g}",
            altering(names, lambda array: array + by),
            lambda k, part: part + by * np.asarray(_entry(moves, k)),
        )
    ]


def shuffled(*names, follows=False, axis=0):
    """A new order of the rows of `names`, which the parts of the answer may follow."""

    def reorder(array, axis=axis):
        order = np.random.default_rng(0).permutation(array.shape[axis])
        return np.take(array, order, axis)

    return [
        Change(
            f"{'+'.join(names)} shuffled on axis {axis}",
            altering(names, reorder),
            lambda k, part: reorder(part, 0) if _entry(follows, k) else part,
        )
    ]
