"""The public calls of `gaussian`, for the shared checks and the survey."""

import numpy as np

from statnb import gaussian
from statnb.gaussian import Gaussian, pairwise
from tests.changes import rescaled, shifted, shuffled
from tests.gaussian import workloads as big
from tests.registry import Call

rng = np.random.default_rng(0)
X, Y = (np.round(rng.normal(size=(30, 3)) @ rng.normal(0, 9, (3, 3))) for _ in range(2))
samples = np.round(rng.normal(0, 9, (21, 8, 3)))
mean, factor = np.array([1.0, -2, 3]), np.array([[2.0, 0, 0], [1, 3, 0], [-1, 2, 4]])
OTHER = Gaussian(np.zeros(3), np.eye(3))
UNITS = {"wkl": 2, "w2": 1, "kl": 0, "hellinger": 0, "bhattacharyya": 0}


def between_samples(name, power, **options):
    def call(X, Y):
        return getattr(gaussian, name)(*map(Gaussian.from_samples, (X, Y)), **options)

    changes = [rescaled("X", "Y", powers=power), shifted("X", "Y"), shuffled("X")]
    changes += [shuffled("X", "Y", axis=1)]
    return Call(
        name,
        call,
        {"X": X, "Y": Y},
        changes=changes,
        label=f"{name} {options}",
        columns=["X", "Y"],
        unpaired={"Y": "the samples are independent"},
    )


def table(metric, power):
    return Call(
        "pairwise",
        lambda X: pairwise(Gaussian.from_samples(X), metric=metric),
        {"X": samples},
        changes=[rescaled("X", powers=power), shifted("X"), shuffled("X", axis=1)],
        label=f"pairwise {metric}",
    )


def averaged(metric):
    def call(X, weights):
        ps = Gaussian.from_samples(X)
        return gaussian.barycenter(ps, metric=metric, weights=weights)

    return Call(
        "barycenter",
        call,
        {"X": samples, "weights": 1.0 + np.arange(21) % 4},
        lambda p: (p.mean, p.cov),
        [rescaled("X", powers=(1, 2)), rescaled("weights"), shuffled("X", "weights")],
        label=f"barycenter {metric}",
    )


def uses_of(p):
    far = [f(p, OTHER) for f in (gaussian.w2, gaussian.kl, gaussian.hellinger)]
    return p.mean, p.cov, p.sample(2, rng=0), far, gaussian.wkl(OTHER, p)


def built(make, **data):
    return Call("Gaussian", make, {"mean": mean} | data, uses_of, label=", ".join(data))


def on_a_line(mean, cov, x):
    p = Gaussian(mean, cov)
    return p.cdf(x), p.sf(x), p.logsf(x), p.pdf(x), p.ppf([0.1, 0.7])


CALLS = [
    *(
        between_samples(name, power).timed(**big.of_pairs(name))
        for name, power in UNITS.items()
    ),
    between_samples("wkl", 0, standardize=True),
    between_samples("renyi", 0, alpha=0.3).timed(**big.of_pairs("renyi", alpha=0.8)),
    between_samples("amari", 0, alpha=0.8).timed(**big.of_pairs("amari", alpha=0.3)),
    table("wkl", 2).timed(**big.of_lists("wkl", 700)),
    table("w2", 1),
    table("kl", 0).timed(**big.of_lists("kl", 3000)),
    table("hellinger", 0).timed(**big.of_lists("hellinger", 300)),
    between_samples("affine", 0).timed(**big.of_pairs("affine")),
    table("affine", 0),
    averaged("w2").timed(big.covariances, 10, 20_000, "Gaussians", call=big.averaged),
    averaged("affine"),
    built(Gaussian, cov=factor @ factor.T),
    built(Gaussian.from_factor, factor=factor),
    built(Gaussian.from_variances, variances=np.array([1.0, 4, 9])),
    Call(
        "Gaussian",
        on_a_line,
        {"mean": np.array([2.0]), "cov": np.array([9.0]), "x": np.array([1.0, 7])},
        changes=[rescaled("mean", "x", cov=2, powers=(0, 0, 0, -1, 1))],
        label="on a line",
    ),
    Call(
        "Gaussian",
        Gaussian.from_samples,
        {"X": X},
        uses_of,
        label="from samples",
        columns=["X"],
        on_new_data=lambda p, new: (p.logpdf(new), p.pdf(new)),
    ).timed(big.rows, 50, 500_000, label="from samples"),
]
