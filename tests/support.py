"""Reference cases, outside data, and the record that slow simulations keep."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parent.parent


def reference(name):
    """The contents of a JSON file under tests/, such as "smoothing/cases.json"."""
    return json.loads((ROOT / "tests" / name).read_text(encoding="utf-8"))


def outside_data(name):
    """The path of a file that we may not redistribute. Skips the test without it."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs ../shared/{name}, which may not be redistributed")
    return path


def record(name, table):
    """Keeps a table in benchmarks/results/<name>.csv, for a chapter to show.

    Call it after the assertions, so that a run that fails leaves the last good table.
    """
    path = ROOT / "benchmarks/results" / f"{name}.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(table).to_csv(path, index=False, float_format="%.5g")


def rate(method, setting, measure, nominal, outcomes):
    """A row of the Calibration page, from one outcome or one share for each run.

    `measure` is "coverage", "size" or "power"; `nominal` is None for power. Pass the
    rows to `record("<sub-package>/calibration/<name>", rows)`.
    """
    outcomes = np.asarray(outcomes, dtype=float)
    return {
        "method": method,
        "setting": setting,
        "measure": measure,
        "nominal": nominal,
        "rate": outcomes.mean(),
        "error": outcomes.std(ddof=1) / np.sqrt(len(outcomes)),
        "runs": len(outcomes),
    }
