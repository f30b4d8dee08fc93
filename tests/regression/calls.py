"""The public calls of `regression`, for the shared checks and the survey."""

from functools import partial

import numpy as np

from statnb import regression as r
from tests.changes import rescaled, shifted, shuffled
from tests.registry import Call
from tests.regression import workloads as big

rng = np.random.default_rng(0)
X = rng.integers(0, 20, (40, 3)).astype(float)
mean = 3 * np.exp(X[:, 0] / 10)
y = rng.negative_binomial(3, 3 / (3 + mean)).astype(float)
extra = rng.integers(1, 3, 40).astype(float)
exposed = (
    np.random.default_rng(1)
    .negative_binomial(3, 3 / (3 + mean * np.exp(extra)))
    .astype(float)
)
groups = np.arange(40.0) % 9
genes = {name: values.astype(float) for name, values in big.genes(60).items()}


def first_column(X):
    return getattr(X, "columns", [0])[0]


def linear(fit):
    return fit.fitted, fit.coef[1:], fit.se[1:], fit.pvalues[1:]


def linear_changes(*others):
    return [
        rescaled("y", powers=(1, 1, 1, 0)),
        rescaled("X", powers=(0, -1, -1, 0)),
        shifted("X"),
        shifted("y", moves=(1, 0, 0, 0)),
        shuffled("X", "y", *others, follows=(True, False, False, False)),
    ]


def counts(fit):
    return *linear(fit), fit.alpha


COUNT_CHANGES = [
    rescaled("X", powers=(0, -1, -1, 0, 0)),
    shifted("X"),
    shifted("offset", by=30),
    shuffled("X", "y", "offset", follows=(True, False, False, False, False)),
]


def law(parameters, y):
    mu, alpha = np.r_[parameters, 1, 1][:2]
    law = r.NegativeBinomial(mu=mu, alpha=alpha)
    return (
        law.pdf(y),
        law.cdf(y),
        law.sf(y),
        law.logsf(y),
        law.ppf(0.7),
        law.sample(3, rng=0),
    )


table, weighted = {"X": X, "y": y}, {"X": X, "y": y, "weights": extra}
weight_changes = [*linear_changes("weights"), rescaled("weights")]
several = {"X": X, "y": np.random.default_rng(1).poisson(5, (40, 3)).astype(float)}


def predictions(fit, new, **options):
    return (
        fit.predict(new, **options),
        *fit.band(new, **options),
        *fit.prediction_interval(new, **options),
    )


LINEAR = {"columns": ["X"], "on_new_data": predictions}
COUNTED = LINEAR | {"on_new_data": partial(predictions, offset=1)}
SELECTED = LINEAR | {"on_new_data": lambda found, new: predictions(found.fit, new)}

BY_LABEL = {"X": "each sample is looked up by its label"}

CALLS = [
    Call("ols", r.ols, weighted, linear, weight_changes, **LINEAR)
    .timed(big.linear, 50, 1_000_000)
    .timed(big.sales, 100, 500_000, label="a formula", call=big.by_formula),
    Call(
        "ols",
        partial(r.ols, cov="classical"),
        weighted,
        linear,
        weight_changes,
        label="classical",
    ),
    Call(
        "ols",
        r.ols,
        table | {"cluster": groups},
        lambda fit: (*linear(fit), fit.df[1:]),
        [
            shuffled("X", "y", "cluster", follows=(True, *[False] * 4)),
            rescaled("cluster"),
        ],
        label="clusters",
        are_labels=["cluster"],
        **LINEAR,
    ).timed(
        big.clustered,
        100,
        1_000_000,
        label="clusters",
        call=lambda **d: r.ols(**d).pvalues,
    ),
    Call(
        "logistic",
        r.logistic,
        {"X": X, "y": y % 4, "trials": extra + 2},
        linear,
        [
            rescaled("X", powers=(0, -1, -1, 0)),
            shifted("X"),
            shuffled("X", "y", "trials", follows=(True, False, False, False)),
        ],
        columns=["X"],
        on_new_data=lambda fit, new: (fit.predict(new), *fit.band(new)),
    ).timed(big.outcomes, 100, 1_000_000),
    Call(
        "differential_expression",
        r.differential_expression,
        genes,
        changes=[rescaled("X"), shifted("X"), shuffled("counts", "X")],
        rtol=1e-5,
        unpaired=BY_LABEL,
    ).timed(big.genes, 500, 60_000, "genes", call=big.compare_genes),
    Call(
        "differential_expression",
        big.compare_genes,
        genes,
        label="a contrast of genes",
        unpaired=BY_LABEL,
    ),
    Call(
        "ols",
        lambda X, y: r.ols(X, y).contrast(first_column(X)),
        table,
        label="contrast",
    ),
    Call("ols", big.compare_groups, {"y": y}, label="means", passed_as={"y": "data"}),
    Call(
        "stepwise",
        r.stepwise,
        table,
        lambda s: linear(s.fit),
        linear_changes(),
        **SELECTED,
    )
    .timed(big.linear, 50, 1_000_000)
    .timed(partial(big.linear, 2000), 5, 300, "columns", "wide"),
    Call(
        "best_subset",
        r.best_subset,
        table,
        lambda s: linear(s.fit),
        linear_changes(),
        **SELECTED,
    ).timed(partial(big.linear, columns=30), 100, 300_000),
    Call(
        "negative_binomial",
        r.negative_binomial,
        {"X": X, "y": exposed, "offset": extra},
        counts,
        COUNT_CHANGES,
        **COUNTED,
    )
    .timed(big.counts, 50, 1_000_000)
    .timed(lambda m: big.counts(40, (m,)), 10, 20_000, "responses", "many responses"),
    Call(
        "poisson",
        r.poisson,
        {"X": X, "y": rng.poisson(mean * np.exp(extra)).astype(float), "offset": extra},
        counts,
        COUNT_CHANGES,
        **COUNTED,
    ).timed(partial(big.counts, shape=1e9), 50, 1_000_000),
    Call(
        "correlation",
        r.correlation,
        {"x": X[:, 0].copy(), "y": y},
        changes=[rescaled("x"), rescaled("y"), shifted("x", "y"), shuffled("x", "y")],
    ).timed(big.pairs, 20, 2_000_000),
    Call(
        "NegativeBinomial",
        law,
        {"parameters": np.array([4, 0.5]), "y": y},
        indirect={"parameters": "it is split into two numbers"},
    ).timed(big.levels, 10, 100_000, "values", call=big.use_the_law),
    Call("ols", r.ols, several, label="ols, many"),
    Call("poisson", r.poisson, several, label="poisson, many"),
    Call("ols", lambda X, y: r.ols(X, y).test(), table, label="test"),
]
