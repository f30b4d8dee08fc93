"""Adaptive shrinkage and wavelet smoothing beside ashr, ebnm, smashr and smashrgen."""

from functools import partial

import numpy as np
import pandas as pd
import pywt

from benchmarks.cases import Agreement, Case, Peer, no_lower, within
from statnb.shrinkage import ash, ash_poisson, smooth_counts, smooth_gaussian
from tools.measurements import RESULTS

YY1 = RESULTS.parents[2] / "shared/data/shrink/yy1_chipseq.csv"
CLASSIC = {"method": "smash", "boundary": "periodic"}
SUMMARIES = 'output = c("posterior_mean", "posterior_sd", "lfsr", "log_likelihood")'


def effects(size, n=50_000):
    rng, n = np.random.default_rng(11), n * size
    s = rng.lognormal(sigma=0.3, size=n)
    truth = (rng.random(n) < 0.25) * rng.standard_t(5, n) * 2
    return {"x": truth + s * rng.normal(size=n), "s": s}


def curve(n):
    return np.exp(pywt.data.demo_signal("HeaviSine", n)[:n] / 3 + 1.5)


def series(size):
    rng, n = np.random.default_rng(12), 4096 * size
    return {"y": curve(n) + rng.normal(size=n)}


def counts(size, nugget=0.0):
    rng, n = np.random.default_rng(13), 4096 * size
    return {"x": rng.poisson(curve(n) * rng.lognormal(sigma=nugget, size=n))}


def rates(size):
    rng, n = np.random.default_rng(14), 1000 * size
    return {"x": rng.poisson(rng.gamma(3, 2, n))}


def yy1(size, length=131_072):
    reads = pd.read_csv(YY1, index_col="position")
    total = reads.gm12878_rep1 + reads.gm12878_rep2
    bases = range(880_001, 880_001 + length * size)
    return {"x": total.reindex(bases, fill_value=0).to_numpy()}


def shrink(data, mixture="normal"):
    return ash(data["x"], data["s"], mixture=mixture).mean


def with_intervals(data):
    return np.ravel(ash(data["x"], data["s"]).interval())


ASH_CI = 'ashci(ash(x, s, mixcompdist = "normal"), betaindex = seq_along(x))'


def near(share):
    """For peers that fit a somewhat different model, so that single values may differ."""
    return Agreement(
        f"root-mean-square difference within {share:.0%} of the spread",
        lambda ours, theirs: (
            np.sqrt(np.mean((ours - theirs) ** 2)) <= share * np.std(ours)
        ),
    )


def ash_case(mixture, ebnm):
    in_ashr = f'get_pm(ash(x, s, mixcompdist = "{mixture}"))'
    in_ebnm = f"{ebnm}(x, s, {SUMMARIES})$posterior$mean"
    return Case(
        f"ash, 50,000 effects, {mixture}",
        effects,
        partial(shrink, mixture=mixture),
        [
            Peer("ashr", "ashr", in_ashr, within(1e-3, "posterior means"), target=50),
            Peer("ebnm", "ebnm", in_ebnm, near(0.03), target=20),
        ],
        growth_limit=20,
    )


CASES = [
    ash_case("normal", "ebnm_normal_scale_mixture"),
    ash_case("uniform", "ebnm_unimodal_symmetric"),
    Case("ash, 100,000 effects", partial(effects, n=100_000), shrink, growth_limit=20),
    Case(
        "ash with intervals, 100,000 effects",
        partial(effects, n=100_000),
        with_intervals,
        [Peer("ashr", "ashr", ASH_CI, near(0.1), target=20)],
        note="ashr takes the fitted prior as known and we do not, "
        "so the intervals differ a little.",
    ),
    Case(
        "ash, a million effects", partial(effects, n=10**6), shrink, memory_limit_mb=500
    ),
    Case(
        "ash_poisson, 1,000 counts",
        rates,
        lambda data: ash_poisson(data["x"], mixture="uniform").loglik,
        [Peer("ashr", "ashr", "ash_pois(x)$loglik", no_lower("log-likelihood", 0.5))],
        growth_limit=20,
    ),
    Case(
        "classic Gaussian smash, 4,096 values",
        series,
        lambda data: smooth_gaussian(data["y"], sd=1, **CLASSIC).curve,
        [
            Peer(
                "smashr", "smashr", "smash.gaus(y, sigma = 1)", within(1e-3), target=100
            )
        ],
        growth_limit=20,
    ),
    Case(
        "classic Gaussian smash, unknown noise",
        series,
        lambda data: smooth_gaussian(data["y"], **CLASSIC).curve,
        [Peer("smashr", "smashr", "smash.gaus(y)", within(1e-3), target=100)],
    ),
    Case(
        "classic Poisson smash, 4,096 counts",
        counts,
        lambda data: smooth_counts(data["x"], **CLASSIC).median,
        [Peer("smashr", "smashr", "smash.poiss(x)", within(1e-3), target=100)],
        growth_limit=20,
    ),
    Case(
        "smooth_counts, 4,096 counts with a nugget",
        partial(counts, nugget=0.5),
        lambda data: smooth_counts(data["x"]).median,
        [
            Peer(
                "ebps",
                "smashrgen",
                "ebps(x)$posterior$mean_smooth",
                near(0.25),
                target=15,
            )
        ],
        growth_limit=20,
        note="ebps is the splitting method, so its curve is a different estimate.",
    ),
]

if YY1.exists():
    CASES += [
        Case(
            "smooth_counts, the first tenth of the YY1 counts",
            partial(yy1, length=13_107),
            lambda data: smooth_counts(data["x"]).median,
            growth_limit=20,
        ),
        Case(
            "smooth_counts, all 131,072 YY1 counts",
            yy1,
            lambda data: smooth_counts(data["x"]).median,
            memory_limit_mb=500,
        ),
    ]
