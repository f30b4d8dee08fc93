"""The rules by which the site's tools keep a figure and mark a rate."""

import base64
import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from tools.measurements import miscalibration
from tools.notebooks import look_alike


def png(shift=0.0, title="0.13", points=(), width=0.3):
    ax = Figure(figsize=(7.6, 3.4), dpi=200).subplots()
    x = np.linspace(0, 6, 200)
    ax.plot(x, np.sin(x) + shift)
    ax.fill_between(x, np.sin(x) - width, np.sin(x) + width, alpha=0.2)
    ax.plot(points, points, "k.")
    ax.set(title=title, xlim=(0, 6), ylim=(-2, 2))
    ax.figure.savefig(file := io.BytesIO())
    return base64.b64encode(file.getvalue())


def test_a_figure_is_kept_only_if_no_reader_would_notice():
    stored, nudged = png(), png(shift=2e-3)
    assert stored != nudged and look_alike(stored, nudged)
    for change in (
        {"shift": 0.05},
        {"title": "0.18"},
        {"points": [1.9]},
        {"width": 0.35},
    ):
        assert not look_alike(stored, png(**change)), change


@pytest.mark.parametrize(
    ("measure", "nominal", "rate", "error", "mark"),
    [
        ("coverage", 0.95, 0.995, 0.002, "too wide"),
        ("coverage", 0.95, 0.9, 0.01, "too narrow"),
        ("coverage", 0.95, 0.97, 0.01, ""),
        ("size", 0.05, 0.1, 0.01, "liberal"),
        ("size", 0.05, 0.0, 0.0, "conservative"),
        ("power", np.nan, 0.8, 0.01, ""),
    ],
)
def test_a_rate_is_marked_on_either_side(measure, nominal, rate, error, mark):
    row = {"measure": measure, "nominal": nominal, "rate": rate, "error": error}
    assert miscalibration(row | {"runs": 400}) == mark
