"""What must hold for every public call, whatever the data. Each part's tests hold:

test_properties = properties(CALLS)
"""

import traceback
import warnings
from functools import partial

import numpy as np
import pytest
from matplotlib.figure import Figure

from statnb.core import Result, StatnbWarning
from tests.changes import Change, altering
from tests.containers import CONTAINERS
from tests.contract import keeps_the_contract
from tests.labels import rules_for
from tests.outcomes import assert_same_parts, is_our_refusal
from tests.registry import parts_of


def in_container(use, convert):
    return Change(convert.__name__, altering(use.data, convert))


def keeps_its_answer(use, change):
    try:
        found = parts_of(use.answer(use.call(**change.apply(use.arrays))))
    except ValueError as error:
        if change.may_be_refused and is_our_refusal(error):
            return
        raise
    assert_same_parts(found, use.expected, use.rtol, change.effect)


def _with_last(value, array):
    spoiled = array.astype(float)
    spoiled.flat[-1] = value
    return spoiled


HARD_VALUES = {
    "constant": lambda array: np.full_like(array, array.flat[0]),
    "zero": np.zeros_like,
    "negated": lambda array: -array.astype(float),
    "minute": lambda array: array * 1e-300,
    "vast": lambda array: array / max(np.abs(array).max(), 1) * 1e300,
    "an outlier": partial(_with_last, 1e15),
    "a NaN": partial(_with_last, np.nan),
    "an infinity": partial(_with_last, np.inf),
}


def hard_inputs(data):
    for name, array in data.items():
        for kind, spoil in HARD_VALUES.items():
            yield f"{name}: {kind}", data | {name: spoil(array)}
    for length in {len(array) for array in data.values() if array.ndim}:
        names = [n for n, array in data.items() if array.shape[:1] == (length,)]
        for rows in range(min(4, length)):
            cut = altering(names, lambda array, rows=rows: array[:rows])
            yield f"{'+'.join(names)}: {rows} rows", cut(data)


def fault_of(use, data):
    """What is wrong with the outcome, if it is not an answer, a doubt or a refusal."""
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("error")
        warnings.simplefilter("always", StatnbWarning)
        try:
            value = use.call(**data)
            parts = parts_of(use.answer(value))
            if isinstance(value, Result):
                repr(value), value.summary()
                if all(np.all(~(np.abs(array) > 1e100)) for array in data.values()):
                    value.plot(Figure().add_subplot())
        except Exception as error:
            if isinstance(error, ValueError | TypeError) and is_our_refusal(error):
                return None
            return "".join(traceback.format_exception(error, limit=-2)[1:])
    if not doubts and any(np.isnan(part).any() for part in parts):
        return "a silent NaN"
    return None


def survives_hard_input(use):
    faults = {kind: fault_of(use, data) for kind, data in hard_inputs(use.arrays)}
    report = "\n".join(f"[{kind}] {fault}" for kind, fault in faults.items() if fault)
    if report:
        pytest.fail(report, pytrace=False)


def properties(uses):
    """A test of the contract, hard input, labels and each change, on each call."""
    assert len({use.title for use in uses}) == len(uses), "add a label"
    checks = {}
    for use in uses:
        rules = {"contract": keeps_the_contract, "hard input": survives_hard_input}
        rules |= rules_for(use)
        changes = [in_container(use, convert) for convert in CONTAINERS]
        for change in changes + [c for group in use.changes for c in group]:
            rules[change.name] = partial(keeps_its_answer, change=change)
        checks |= {
            f"{use.title}: {name}": partial(rule, use) for name, rule in rules.items()
        }

    @pytest.mark.parametrize("check", checks.values(), ids=list(checks))
    def test_properties(check):
        check()

    return test_properties
