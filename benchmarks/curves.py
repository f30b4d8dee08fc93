"""Mean curves and components.

No package offers the mean's method, so its peer is refitting for each curve.
"""

import numpy as np

from benchmarks.cases import Agreement, Case, Peer, within
from statnb.curves import (
    covariance_derivatives,
    mean_function,
    principal_components,
    roughness_test,
)
from statnb.datasets import liver_visits
from tests.curves.workloads import visits

CANDIDATES = np.linspace(0.02, 0.2, 10)


def curves(n, points):
    def data(scale):
        rng, x = np.random.default_rng(n), np.linspace(0, 1, points)
        paths = rng.normal(0, points**-0.5, (n * scale, points)).cumsum(axis=1)
        return {"x": x, "Y": np.cos(9 * x) + paths + rng.normal(0, 0.3, paths.shape)}

    return data


def images(scale):
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 100)
    noise = rng.normal(0, 0.3, (20 * scale, 100, 100))
    return {"x": x, "Y": np.outer(np.cos(7 * x), np.sin(5 * x)) + noise}


def by_refitting(data):
    def score(h):
        errors = [
            y - mean_function(x, np.delete(Y, i, axis=0).mean(axis=0), bandwidth=h)(x)
            for i, y in enumerate(Y)
        ]
        return np.mean(np.square(errors))

    x, Y = data["x"], data["Y"]
    return min(CANDIDATES, key=score)


def slope_with_band(data):
    return mean_function(data["x"], data["Y"], derivative=1).band(data["x"])


def liver(scale):
    table = liver_visits().astype(float)
    columns = {"t": table.years, "y": np.log(table.bilirubin), "by": table.patient}
    return {name: column.to_numpy() for name, column in columns.items()}


def first_mean(data):
    """The mean at the first time, when everyone is seen."""
    return principal_components(**data).mean(data["t"].min())


FACE = "face.sparse(data.frame(argvals = t, subj = by, y = y), argvals.new = 0:14)$mu.new[1]"
PACE = 'FPCA(split(y, by), split(t, by), list(dataType = "Sparse"))$mu[1]'


def is_no_further(ours, theirs):
    data = liver(1)
    plain = data["y"][data["t"] == 0].mean()
    return abs(ours - plain) <= abs(theirs[0] - plain) + 0.02


START = Agreement(
    "our mean at the start is as near the plain one, to 0.02", is_no_further
)

CASES = [
    Case(
        "Principal components, 312 patients' 1,945 visits",
        liver,
        first_mean,
        [
            Peer("R face", "face", FACE, START, 10),
            Peer("R fdapace", "fdapace", PACE, START, 5),
        ],
    ),
    Case(
        "Principal components, 500 subjects",
        lambda scale: visits(500 * scale),
        first_mean,
        growth_limit=12,
    ),
    Case(
        "Leave one curve out, 200 curves of 200 points, 10 bandwidths",
        curves(200, 200),
        lambda data: (
            mean_function(data["x"], data["Y"], candidates=CANDIDATES).bandwidth
        ),
        [
            Peer(
                "refitting once a curve",
                "statnb",
                by_refitting,
                within(0, "bandwidths"),
                50,
            )
        ],
        growth_limit=15,
    ),
    Case(
        "Default slope and band, 200 curves of 200 points",
        curves(200, 200),
        slope_with_band,
        growth_limit=15,
    ),
    Case(
        "Default slope and band, 20 curves of 5,000 points",
        curves(20, 5000),
        slope_with_band,
    ),
    Case(
        "Default partial derivative, 20 images of 100 × 100",
        images,
        lambda data: mean_function((data["x"],) * 2, data["Y"], derivative=(1, 0))(
            [0.5, 0.5]
        ),
    ),
    Case(
        "Roughness test and covariance, 200 curves of 200 points",
        curves(200, 200),
        lambda data: (
            roughness_test(data["x"], data["Y"]).pvalue,
            covariance_derivatives(data["x"], data["Y"], bandwidth=0.2).gap,
        ),
        growth_limit=15,
    ),
]
