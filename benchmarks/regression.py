"""Regression against statsmodels, pyfixest, PyDESeq2 and R."""

import numpy as np
from scipy import stats

from benchmarks import regression_inference
from benchmarks.cases import Agreement, Case, Peer, no_lower, within
from statnb.regression import best_subset, negative_binomial, ols, stepwise


def linear(n, p, true, correlation=0.4):
    def data(scale):
        rng = np.random.default_rng(p + true)
        x = rng.normal(size=(n * scale, p))
        for j in range(1, p):
            x[:, j] = correlation * x[:, j - 1] + np.sqrt(1 - correlation**2) * x[:, j]
        coef = rng.permutation(np.r_[rng.uniform(0.1, 1, true), np.zeros(p - true)])
        return {"x": x, "y": x @ coef + rng.normal(size=len(x))}

    return data


def counts(n, p, m):
    def data(scale):
        rng = np.random.default_rng(m)
        rows, responses = (n * scale, 1) if m == 1 else (n, m * scale)
        x, alpha = rng.normal(size=(rows, p)), rng.uniform(0.1, 1, responses)
        mu = np.exp(
            rng.uniform(0.5, 4, responses) + x @ rng.normal(0, 0.2, (p, responses))
        )
        return {
            "x": x,
            "y": rng.poisson(mu * rng.gamma(1 / alpha, alpha, mu.shape)).squeeze(),
        }

    return data


def our_ols(data):
    fit = ols(data["x"], data["y"], cov="classical")
    return fit.coef, fit.se


def their_ols(data):
    from statsmodels.regression.linear_model import OLS

    fit = OLS(data["y"], np.c_[np.ones(len(data["y"])), data["x"]]).fit()
    return fit.params, fit.bse


def our_counts(data):
    fit = negative_binomial(data["x"], data["y"])
    assert np.isfinite(fit.se).all()
    return fit.loglik


def their_counts(data):
    from statsmodels.discrete.discrete_model import NegativeBinomial

    x, values = np.c_[np.ones(len(data["x"])), data["x"]], []
    for y in data["y"].reshape(len(x), -1).T:
        fit = NegativeBinomial(y, x).fit(disp=0, maxiter=200)
        assert len(fit.bse)
        values.append(fit.llf)
    return values


def gam_poi_is_no_better(ours, theirs):
    data = counts(120, 3, 5000)(1)
    *coef, alpha = theirs.reshape(5, -1)
    mu, r = np.exp(np.c_[np.ones(120), data["x"]] @ coef), 1 / np.maximum(alpha, 1e-8)
    return np.all(
        ours >= stats.nbinom.logpmf(data["y"], r, r / (r + mu)).sum(axis=0) - 1e-5
    )


GAM_POI = """
fit <- glm_gp(t(y), design = cbind(1, x), size_factors = FALSE, on_disk = FALSE,
              overdispersion_shrinkage = FALSE, do_cox_reid_adjustment = FALSE)
c(fit$Beta, fit$overdispersions)
"""
STEP_AIC = """
table <- data.frame(x, y = y)
AIC(stepAIC(lm(y ~ ., table), direction = "both", trace = 0))
"""
HARDER = "With 40 true predictors of 50, either search runs for far longer than this."
LM_SUBSETS = "deviance(lmSubsets(x, y), size = 2:(ncol(x) + 1))"

CASES = [
    *regression_inference.CASES,
    Case(
        "Classical least squares, 4e5 × 15",
        linear(400_000, 15, 8),
        our_ols,
        [Peer("statsmodels OLS", "statsmodels", their_ols, within(1e-10), 4)],
        growth_limit=15,
    ),
    Case(
        "Classical least squares, 4e5 × 15, nearly collinear",
        linear(400_000, 15, 8, correlation=0.99999),
        our_ols,
        [Peer("statsmodels OLS", "statsmodels", their_ols, within(1e-7), 4)],
        note="Here the cross-products are rejected, and reflections do the work.",
    ),
    Case(
        "Negative binomial, 1e5 × 10",
        counts(100_000, 10, 1),
        our_counts,
        [
            Peer(
                "statsmodels",
                "statsmodels",
                their_counts,
                no_lower("likelihood", 1e-6),
                4,
            )
        ],
        growth_limit=15,
    ),
    Case(
        "Negative binomial, 300 responses of 120 rows",
        counts(120, 3, 300),
        our_counts,
        [
            Peer(
                "statsmodels",
                "statsmodels",
                their_counts,
                no_lower("likelihood", 1e-6),
                30,
            )
        ],
        growth_limit=15,
    ),
    Case(
        "Negative binomial, 5,000 responses of 120 rows",
        counts(120, 3, 5000),
        our_counts,
        [
            Peer(
                "R glmGamPoi",
                "glmGamPoi",
                GAM_POI,
                Agreement("our likelihood is no lower", gam_poi_is_no_better),
                4,
            )
        ],
        note="glmGamPoi is set to plain maximum likelihood, and gives no standard errors.",
    ),
    Case(
        "Stepwise, 5,000 × 50",
        linear(5000, 50, 10),
        lambda data: stepwise(data["x"], data["y"]).fit.aic,
        [Peer("R stepAIC", "MASS", STEP_AIC, within(1e-10, "AIC"), 200)],
        growth_limit=15,
    ),
    *(
        Case(
            f"Best subset, 1,000 × {p}, {true} true predictors",
            linear(1000, p, true),
            lambda data: best_subset(data["x"], data["y"]).rss_by_size[1:],
            [Peer("R lmSubsets", "lmSubsets", LM_SUBSETS, within(1e-10, "RSS"), 2)],
            note=HARDER if (p, true) == (50, 25) else "",
        )
        for p, true in [(40, 5), (40, 30), (50, 5), (50, 25)]
    ),
]
