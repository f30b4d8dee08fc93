"""Local polynomials against statsmodels, and R's mgcv, np, locfit and KernSmooth."""

import numpy as np

from benchmarks.cases import Agreement, Case, Peer, within
from statnb.smoothing import local_polynomial
from tests.smoothing.league import PAIRS, columns

GRID = np.linspace(0.02, 0.98, 50)
PLANE = np.stack(np.meshgrid(GRID, GRID), axis=-1).reshape(-1, 2)


def scatter(n, dimension=1):
    def data(scale):
        rng = np.random.default_rng(n)
        x = rng.random((n * scale, dimension))
        y = np.cos(11 * x[:, 0]) * np.exp(-x[:, -1]) + rng.normal(0, 0.4, len(x))
        return {"x": x.squeeze(), "y": y, "plane": PLANE}

    return data


def kernel_reg(data, bandwidth):
    from statsmodels.nonparametric.kernel_regression import KernelReg

    return KernelReg(data["y"], data["x"], "c", "ll", bw=bandwidth, rng=0)


def cv_at_least_as_good(n):
    def holds(ours, theirs):
        data = scatter(n)(1)
        x, y = data["x"], data["y"]
        scores = [
            local_polynomial(x, y, bandwidth=abs(h)).cv for h in (ours, theirs[0])
        ]
        return scores[0] <= scores[1] * (1 + 1e-8)

    return Agreement("our score is no worse", holds)


def default_bandwidth(data):
    return local_polynomial(data["x"], data["y"]).bandwidth


def cv_bandwidth(data):
    return local_polynomial(data["x"], data["y"], bandwidth="cv").bandwidth


def league(scale):
    """The pairs on which gam does not fail, end to end."""
    pairs = [columns(pair) for pair in PAIRS if pair["gam"]]
    x, y = np.hstack(pairs)
    return {"x": x, "y": y, "ends": np.cumsum([0.0] + [len(x) for x, _ in pairs])}


def explained(data):
    cuts = data["ends"][1:-1].astype(int)
    pairs = zip(np.split(data["x"], cuts), np.split(data["y"], cuts))
    return np.mean(
        [1 - local_polynomial(x, y).residuals.var() / y.var() for x, y in pairs]
    )


GAM = """
mean(sapply(seq_len(length(ends) - 1), function(k) {
  rows <- (ends[k] + 1):ends[k + 1]
  pair <- data.frame(x = x[rows], y = y[rows])
  1 - var(residuals(gam(y ~ s(x), data = pair, method = "REML"))) / var(pair$y)
}))
"""


def fitted(**options):
    return lambda data: local_polynomial(data["x"], data["y"], **options)(data["x"])


def on_grid(data):
    x = data["x"]
    return local_polynomial(x, data["y"], bandwidth=0.02)(np.linspace(0, 1, 401))


def on_plane(**options):
    return lambda data: local_polynomial(data["x"], data["y"], **options)(PLANE)


def default_with_band(data):
    return local_polynomial(data["x"], data["y"]).band(np.linspace(0, 1, 401))


NP_QUIETLY = "options(np.messages = FALSE, np.tree = {});"
LOCFIT = """
fit <- locfit.raw(lp(x[, 1], x[, 2], nn = 0, h = {h}, deg = 1), y,
                  kern = "{kernel}", kt = "prod", ev = as.vector(t(plane)), maxk = 3000)
predict(fit)
"""

CASES = [
    Case(
        "The default on 79 real scatterplots",
        league,
        explained,
        [Peer("R mgcv gam", "mgcv", GAM, within(0.1, "mean R²"), 2)],
    ),
    Case(
        "Cross-validated bandwidth, 1,800 points",
        scatter(1800),
        cv_bandwidth,
        [
            Peer(
                "statsmodels KernelReg",
                "statsmodels",
                lambda data: kernel_reg(data, "cv_ls").bw,
                cv_at_least_as_good(1800),
                50,
            ),
            Peer(
                "R np",
                "np",
                NP_QUIETLY.format("FALSE") + 'npregbw(x, y, regtype = "ll")$bw',
                cv_at_least_as_good(1800),
                50,
            ),
        ],
        growth_limit=15,
    ),
    Case(
        "Gaussian fit at all of 1e4 points",
        scatter(10_000),
        fitted(bandwidth=0.03),
        [
            Peer(
                "statsmodels KernelReg",
                "statsmodels",
                lambda data: kernel_reg(data, [0.03]).fit()[0],
                within(1e-9),
                300,
            )
        ],
        growth_limit=15,
    ),
    Case(
        "Epanechnikov fit at all of 1e4 points",
        scatter(10_000),
        fitted(bandwidth=0.07, kernel="epanechnikov"),
        [
            Peer(
                "R np, with its tree",
                "np",
                NP_QUIETLY.format("TRUE")
                + """fitted(npreg(bws = 0.07 / sqrt(5), txdat = x, tydat = y,
                                  regtype = "ll", ckertype = "epanechnikov"))""",
                within(1e-6),
                30,
            )
        ],
        growth_limit=15,
    ),
    Case(
        "2-D Epanechnikov, 2e4 points to a 50 × 50 grid",
        scatter(20_000, 2),
        on_plane(bandwidth=0.08, kernel="epanechnikov"),
        [
            Peer(
                "R locfit",
                "locfit",
                LOCFIT.format(h=0.08, kernel="epan"),
                within(1e-6),
                30,
            )
        ],
        growth_limit=15,
    ),
    Case(
        "2-D Gaussian, 2e4 points to a 50 × 50 grid",
        scatter(20_000, 2),
        on_plane(bandwidth=0.05),
        [
            Peer(
                "R locfit",
                "locfit",
                LOCFIT.format(h=2.5 * 0.05, kernel="gauss"),
                within(1e-6),
                30,
            )
        ],
        growth_limit=15,
        note="locfit is asked for exact values on the grid; by default it interpolates.",
    ),
    Case(
        "1e6 points to a 401-point grid",
        scatter(1_000_000),
        on_grid,
        [
            Peer(
                "R KernSmooth (binned)",
                "KernSmooth",
                "locpoly(x, y, degree = 1, bandwidth = 0.02, range.x = c(0, 1))$y",
                within(5e-3),
                2,
            )
        ],
        memory_limit_mb=300,
        growth_limit=15,
        note="A typical run just misses the target: seven runs gave 1.8× to 2.4×, "
        "with a median of 1.9×. KernSmooth bins the data, and our sums are exact.",
    ),
    Case(
        "Default bandwidth and band, 3e4 points",
        scatter(30_000),
        default_with_band,
        growth_limit=15,
    ),
    Case(
        "2-D default bandwidth, 2,000 points",
        scatter(2000, 2),
        default_bandwidth,
        growth_limit=20,
    ),
    Case(
        "3-D default bandwidth, 500 points",
        scatter(500, 3),
        default_bandwidth,
        growth_limit=20,
    ),
]
