"""Eighty real scatterplots, with the held-out errors of R's smoothers."""

import json
from pathlib import Path

import numpy as np

from statnb.datasets.source import r_table

PAIRS = json.loads(Path(__file__).with_suffix(".json").read_text())["pairs"]


def columns(pair):
    table = r_table(pair["package"], pair["table"])
    values = table[[pair["x"], pair["y"]]].to_numpy(float)
    x, y = values[np.isfinite(values).all(axis=1)].T
    assert len(x) == pair["n"]
    return x, y
