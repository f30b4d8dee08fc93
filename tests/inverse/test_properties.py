import numpy as np
import pytest
from numpy.testing import assert_allclose

from statnb.inverse import (
    Grid,
    MaternPrior,
    blur,
    point_samples,
    posterior,
)
from statnb.inverse.grids import BlurredTwice
from statnb.spectra.operators import parts_of
from tests.inverse.calls import CALLS, lengths, on_a_grid, points, readings
from tests.processes import assert_stops_on_ctrl_c, run_capped
from tests.properties import properties

test_properties = properties(CALLS)


def test_a_wide_blur_with_edges_takes_the_shortcut_and_stays_exact():
    grid = Grid((150, 113), (1, 2))
    G = point_samples(grid, 5 * points) @ blur(grid, 14)
    prior = MaternPrior(grid, (20, 45), smoothness=1)
    fast = posterior(G, readings, prior_cov=prior, noise_sd=0.01, method="lanczos")
    assert any(isinstance(part, BlurredTwice) for part in parts_of(fast._problem.K))
    lifted = prior @ (G.T @ np.eye(25))
    weights = np.linalg.solve(G @ lifted + 1e-4 * np.eye(25), readings)
    assert_allclose(fast.mean, lifted @ weights, atol=1e-6)


def test_labels_stay_text():
    post = on_a_grid(points, readings, **lengths)
    post.plot(label="<b>5% of $_{ in $").figure.canvas.draw()
    Grid(3).plot([1, 2, 3], label="<b>5% of $_{ in $").figure.canvas.draw()


@pytest.mark.slow
def test_limits_under_a_cap():
    run_capped("""
from scipy import sparse
from statnb.inverse import Grid, MaternPrior, point_samples, posterior
with pytest.raises(ValueError, match="100 million"):
    Grid((10**5, 10**4))
big = {"G": sparse.eye_array(10**5), "y": np.ones(10**5), "prior_cov": 1, "noise_sd": 1}
for option in {"method": "svd"}, {"method": "gram"}, {"rank": 50_000}:
    with pytest.raises(ValueError, match="at most"):
        posterior(**big, **option)
G = point_samples((1500, 1500), rng.uniform(0, 1499, (30, 2)))
post = posterior(G, np.ones(30), prior_cov=MaternPrior((1500, 1500), 99), noise_sd=1)
assert 0 < post.mean.max() < 2
with pytest.raises(ValueError, match="at most"):
    post.sample(1000)
""")


@pytest.mark.slow
@pytest.mark.parametrize(
    "bar, call",
    [
        ("products", "posterior(blur(shape, 2), np.ones(shape), rank=60, **model)"),
        ("draws", "posterior(blur(shape, 2), np.ones(shape), **model).variance()"),
        ("iterations", "krige(rng.random((300_000, 2)), rng.random(300_000))"),
        ("variances", "posterior(G, np.ones(2000), **model).variance()"),
        ("length scales", "maximize_evidence(G, rng.normal(size=2000), **model)"),
    ],
)
def test_long_work_stops_on_ctrl_c(bar, call):
    code = f"""
from statnb.inverse import *
shape = (700, 700)
G = point_samples(shape, rng.uniform(0, 699, (2000, 2)))
model = dict(prior_cov=MaternPrior(shape, 30), noise_sd=0.1)
{call}
"""
    assert_stops_on_ctrl_c(code, bar=bar)
