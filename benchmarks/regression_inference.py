"""Robust errors, logistic fits, formulas and genes. `regression.py` lists these cases."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import Agreement, Case, Peer, within
from statnb.regression import differential_expression, logistic, ols

PASILLA = Path(__file__).parents[2] / "shared/data/regression"


def rows(n, clusters=1000):
    def data(scale):
        rng = np.random.default_rng(n)
        x, label = (
            rng.normal(size=(n * scale, 10)),
            rng.integers(0, clusters, n * scale),
        )
        y = x @ rng.normal(0, 0.3, 10) + rng.normal(size=clusters)[label]
        y += rng.logistic(size=len(y))
        table = (
            pd.DataFrame(x).add_prefix("x").assign(y=y, won=1.0 * (y > 0), label=label)
        )
        return {"x": x, "y": y, "label": label, "won": y > 0, "table": table}

    return data


def errors(fit):
    assert np.isfinite(fit.pvalues).all()
    return fit.se


def by_statsmodels(model, response, options=lambda data: {}):
    def call(data):
        import statsmodels.api as sm

        design = np.c_[np.ones(len(data["x"])), data["x"]]
        return getattr(sm, model)(data[response], design).fit(**options(data)).bse

    return call


def by_pyfixest(model, response, **options):
    def call(data):
        import pyfixest

        formula = f"{response} ~ {' + '.join(f'x{j}' for j in range(10))}"
        return getattr(pyfixest, model)(formula, data["table"], **options).se()

    return call


def sales(scale):
    rng, n = np.random.default_rng(0), 50_000 * scale
    shop, price, age = (
        rng.integers(0, 8, n),
        rng.lognormal(size=n),
        rng.integers(18, 80, n),
    )
    data = {
        "shop": shop,
        "price": price,
        "age": age,
        "y": shop - price + rng.normal(size=n),
    }
    table = pd.DataFrame(data).assign(
        shop=pd.Categorical.from_codes(shop, [*"abcdefgh"])
    )
    return data | {"table": table}


SALES = "y ~ shop * log(price) + age + I(age^2)"
LM = f"""
shop <- structure(as.integer(shop) + 1L, levels = letters[1:8], class = "factor")
summary(lm({SALES}))$coefficients[, 1]
"""
CLUB = """coef_test(lm(y ~ x), vcov = "CR2", cluster = label)$SE"""


def pasilla(scale):
    counts = pd.read_csv(PASILLA / "pasilla.csv.gz", index_col=0).T
    samples = pd.read_csv(PASILLA / "pasilla_samples.csv", index_col=0).loc[
        counts.index
    ]
    x = pd.get_dummies(samples[["type", "condition"]], drop_first=True).to_numpy(float)
    return {"counts": counts, "samples": samples, "y": counts.to_numpy().T, "x": x}


def our_genes(data):
    fit = differential_expression(
        data["counts"], "~ type + condition", data=data["samples"]
    )
    return np.sum(fit.contrast("condition").qvalue < 0.05)


def by_pydeseq2(data):
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    quiet = {"quiet": True, "n_cpus": 1}
    with warnings.catch_warnings(action="ignore"):
        model = DeseqDataSet(
            counts=data["counts"],
            metadata=data["samples"],
            design="~ type + condition",
            **quiet,
        )
        model.deseq2()
        tests = DeseqStats(model, ["condition", "untreated", "treated"], **quiet)
        tests.summary()
    return np.sum(tests.padj < 0.05)


EDGER = """
design <- cbind(1, x)
genes <- DGEList(y)
genes <- calcNormFactors(genes[filterByExpr(genes, design), , keep.lib.sizes = FALSE])
tests <- glmQLFTest(glmQLFit(estimateDisp(genes, design), design))
sum(p.adjust(tests$table$PValue, "BH") < 0.05)
"""
AS_MANY = Agreement(
    "we find at least 0.9 as many genes",
    lambda ours, theirs: bool(ours >= 0.9 * theirs),
)
CR1 = within(0.01, "standard errors")


def clustered(n, clusters, name, peers, **options):
    return Case(
        f"CR2 with its degrees of freedom, {name}",
        rows(n, clusters),
        lambda data: errors(ols(data["x"], data["y"], cluster=data["label"])),
        peers,
        **options,
    )


def without_adjustment(target):
    def options(data):
        return {"cov_type": "cluster", "cov_kwds": {"groups": data["label"]}}

    return [
        Peer(
            "statsmodels, CR1",
            "statsmodels",
            by_statsmodels("OLS", "y", options),
            CR1,
            target,
        ),
        Peer(
            "pyfixest, CR1",
            "pyfixest",
            by_pyfixest("feols", "y", vcov={"CRV1": "label"}),
            CR1,
            target,
        ),
    ]


CASES = [
    Case(
        "Least squares with HC3, 1e6 × 10",
        rows(1_000_000),
        lambda data: errors(ols(data["x"], data["y"])),
        [
            Peer(
                "statsmodels OLS",
                "statsmodels",
                by_statsmodels("OLS", "y", lambda _: {"cov_type": "HC3"}),
                within(1e-9),
                4,
            )
        ],
    ),
    Case(
        "A formula with 18 columns, 50,000 rows",
        sales,
        lambda data: ols(SALES, data=data["table"]).summary().estimate,
        [Peer("R lm", "stats", LM, within(1e-9), 1)],
        growth_limit=15,
        note="Our errors are HC3, and those of lm are classical.",
    ),
    clustered(
        100_000,
        1000,
        "1e5 × 10 in 1,000 clusters",
        [Peer("R clubSandwich", "clubSandwich", CLUB, within(1e-7), 100)],
        growth_limit=15,
    ),
    clustered(1_000_000, 1000, "1e6 × 10 in 1,000 clusters", without_adjustment(2)),
    clustered(
        1_000_000,
        100_000,
        "1e6 × 10 in 100,000 clusters",
        without_adjustment(None),
        note="The peers adjust no cluster's residuals, and find no degrees of freedom.",
    ),
    Case(
        "Logistic, 1e6 × 10",
        rows(1_000_000),
        lambda data: errors(logistic(data["x"], data["won"])),
        [
            Peer(
                "statsmodels Logit",
                "statsmodels",
                by_statsmodels("Logit", "won", lambda _: {"disp": 0}),
                within(1e-7),
                2,
            ),
            Peer(
                "pyfixest feglm",
                "pyfixest",
                by_pyfixest("feglm", "won", family="logit", vcov="iid"),
                within(1e-3),
                2,
            ),
        ],
    ),
]
if PASILLA.exists():
    peers = [
        Peer("R edgeR", "edgeR", EDGER, AS_MANY, 15),
        Peer("PyDESeq2", "pydeseq2", by_pydeseq2, AS_MANY, 200),
    ]
    CASES.append(Case("Differential expression, pasilla", pasilla, our_genes, peers))
