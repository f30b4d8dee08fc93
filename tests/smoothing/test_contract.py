from functools import partial

import numpy as np

from statnb.smoothing import local_polynomial
from tests.contract import Entry, contract

rng = np.random.default_rng(0)
x = rng.integers(0, 200, (80, 2)).astype(float)
y = np.round(50 + 30 * np.sin(x[:, 0] / 25) + x[:, 1] / 20 + rng.normal(0, 4, 80))
weights = rng.integers(1, 4, 80).astype(float)

test_contract = contract(
    Entry("curve", local_polynomial, {"x": x[:, 0].copy(), "y": y, "weights": weights}),
    Entry(
        "slope", partial(local_polynomial, derivative=1), {"x": x[:, 0].copy(), "y": y}
    ),
    Entry("surface", partial(local_polynomial, bandwidth=[15, 80]), {"x": x, "y": y}),
)
