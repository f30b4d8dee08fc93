import numpy as np

from statnb import regression as r
from tests.contract import Entry, contract

rng = np.random.default_rng(0)
X = rng.integers(0, 20, (40, 3)).astype(float)
y = rng.negative_binomial(3, 1 / (1 + np.exp(X[:, 0] / 10))).astype(float)
counts = rng.poisson(5, (40, 3)).astype(float)
extra = rng.integers(1, 3, 40).astype(float)

test_contract = contract(
    Entry("ols", r.ols, {"X": X, "y": y, "weights": extra}),
    Entry("ols, many", r.ols, {"X": X, "y": counts}),
    Entry("test", lambda X, y: r.ols(X, y).test(), {"X": X, "y": y}),
    Entry("stepwise", r.stepwise, {"X": X, "y": y}),
    Entry("best_subset", r.best_subset, {"X": X, "y": y}),
    Entry("poisson", r.poisson, {"X": X, "y": counts}),
    Entry("negative_binomial", r.negative_binomial, {"X": X, "y": y, "offset": extra}),
    Entry("correlation", r.correlation, {"x": extra, "y": y}),
)
