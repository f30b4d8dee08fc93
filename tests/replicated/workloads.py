"""Data of any size, and the jobs that the survey times on them."""

from functools import partial

import numpy as np

from statnb.replicated import BSplines, ComponentModel, GaussianKernels, fit


def table(n, p=2, each=25):
    """Skewed shapes with lognormal loadings, which the model fits only roughly."""
    rng = np.random.default_rng(1)
    counts = rng.poisson(rng.lognormal(np.log(each / p) - 0.3, 0.8, (n, p)))
    by, k = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), p)
    return {"events": rng.beta(2 + 8 * k, 2 + 8 * (p - 1 - k)), "by": by}


def binned(n):
    data = table(n, each=400)
    cells = 24 * data["by"] + (24 * data["events"]).astype(int)
    return {"counts": np.bincount(cells, minlength=24 * n).reshape(n, 24)}


def mapped(n):
    data = table(n)
    north = np.random.default_rng(2).beta(3, 3, len(data["by"]))
    return data | {"events": np.column_stack([data["events"], north])}


def on_a_map(events, by):
    import shapely

    return fit(
        events, by=by, basis=GaussianKernels(shapely.box(0, 0, 1, 1)), n_components=2
    )


def model(p):
    coef = np.random.default_rng(p).dirichlet(np.full(20, 0.5), p)
    return ComponentModel(BSplines(np.linspace(0, 1, 18)), coef, 1.2, 5)


in_time = partial(fit, window=(0, 1))
