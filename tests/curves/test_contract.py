from functools import partial

import numpy as np

from statnb import curves
from tests.contract import Entry, contract

rng = np.random.default_rng(0)
grid = np.arange(20.0)
Y1, Y2 = np.round(100 + 3 * grid + rng.normal(0, 5, (2, 20, 20)))
one, two = {"grid": grid, "Y": Y1}, {"grid": grid, "Y1": Y1, "Y2": Y2}
options = {"missing_ok": ("Y", "Y1", "Y2"), "same_rows": False}

test_contract = contract(
    Entry("mean", partial(curves.mean_function, derivative=1), one, **options),
    Entry("difference", curves.mean_difference, two, **options),
    Entry("roughness", curves.roughness_test, one, **options),
    Entry(
        "covariance",
        partial(curves.covariance_derivatives, bandwidth=6),
        one,
        **options,
    ),
)
