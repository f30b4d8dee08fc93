"""The public calls of `smoothing`, for the shared checks and the survey."""

from functools import partial

import numpy as np

from statnb.smoothing import local_polynomial
from tests.changes import rescaled, shifted, shuffled
from tests.registry import Call
from tests.smoothing import workloads as big

rng = np.random.default_rng(0)
x = rng.integers(0, 200, (70, 2)).astype(float)
y = np.round(50 + 30 * np.sin(x[:, 0] / 25) + x[:, 1] / 5 + rng.normal(0, 4, 70))
weights = rng.integers(1, 4, 70).astype(float)


def curve_and_band(fit):
    table = fit.summary()
    return fit.fitted, fit.bandwidth, table.high - table.low


def changes(width_in_x):
    return [
        rescaled("y", powers=(1, 0, 1)),
        rescaled("x", powers=(0, 1, width_in_x)),
        shifted("x"),
        shifted("y", moves=(1, 0, 0)),
    ]


def use(label, data, width_in_x=0, **options):
    call = partial(local_polynomial, **options)
    order = shuffled(*data, follows=(True, False, False))
    # The search for a bandwidth stops at a relative step of 1e-4.
    return Call(
        "local_polynomial",
        call,
        data,
        curve_and_band,
        [*changes(width_in_x), order],
        1e-3,
        label,
    )


line = {"x": x[:, 0].copy(), "y": y}

CALLS = [
    use("curve", line | {"weights": weights}).timed(big.skewed, 100, 200_000),
    use("slope", line, width_in_x=-1, derivative=1).timed(
        big.skewed, 100, 200_000, label="a slope"
    ),
    use("robust", line, robust=True).timed(big.skewed, 100, 50_000, label="robust"),
    use("compact kernel", line, kernel="epanechnikov"),
    use("plug-in", line, bandwidth="plugin"),
    use("neighbours", line, bandwidth="neighbours"),
    use("local", line, bandwidth="local"),
    use("surface", {"x": x, "y": y}).timed(
        big.cloud, 100, 10_000, label="two predictors"
    ),
    Call(
        "local_polynomial",
        partial(local_polynomial, bandwidth=[15, 80]),
        {"x": x, "y": y},
        label="given bandwidths",
        columns=["x"],
        on_new_data=lambda fit, new: (fit(new), *fit.band(new), fit.bandwidth_at(new)),
    ),
]
