"""Regressions on a random response and a few random predictors of each table."""

import warnings
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from statnb.regression import (
    best_subset,
    logistic,
    negative_binomial,
    ols,
    poisson,
    stepwise,
)
from tests.field.sweep import sweep
from tests.field.tables import binaries, complete, counts, labels, numbers, pick, split

pytestmark = pytest.mark.field


def choose(responses, table, rng, most=5):
    response = pick(rng, responses(table))
    others = [c for c in numbers(table, 2) + labels(table, 2, 8) if c != response]
    predictors = [others[i] for i in rng.permutation(len(others))[:most]]
    parts = split(rng, complete(table, response, *predictors))
    if not predictors or parts is None:
        return None
    train, test = parts
    # No model can predict for a level that it has not seen.
    for factor in set(predictors) - set(numbers(table, 2)):
        test = test[test[factor].isin(train[factor])]
    return (train, test) if len(test) else None


def designs(train, test):
    """Standardised designs for statsmodels, and the scale of each column."""
    both = pd.concat([train, test]).iloc[:, 1:]
    columns = {}
    for name, column in both.items():
        if pd.api.types.is_numeric_dtype(column):
            columns[name] = column.to_numpy(float)
        else:
            for level in sorted(set(column))[1:]:
                columns[f"{name}[T.{level}]"] = (column == level).to_numpy(float)
    both = pd.DataFrame(columns)
    seen = both[: len(train)]
    both = sm.add_constant((both - seen.mean()) / seen.std(), has_constant="add")
    return both[: len(train)], both[len(train) :], seen.std()


def outcomes(train, test, binary):
    y, later = train.iloc[:, 0], test.iloc[:, 0]
    if binary:
        y, later = y == max(y), later == max(y)
    return y.to_numpy(float), later.to_numpy(float)


def estimable(design, new):
    """The new rows that lie in the span of the fitted ones."""
    design, new = design.to_numpy(), new.to_numpy()
    projector = np.linalg.pinv(design, rcond=1e-7) @ design
    return np.abs(new - new @ projector).max(axis=1) < 1e-9


def compare(trial, fit, peer, scale):
    """Every slope and factor level, in the peer's standardised units."""
    trial.compared = True
    ours = pd.Series(np.asarray(fit.coef), index=fit.names)[scale.index]
    tolerance = 1e-3 * peer.bse[scale.index] + 1e-6 * np.abs(peer.params).max()
    trial.close("coefficients", ours * scale, peer.params[scale.index], tolerance)
    spread = peer.model.endog.std()
    trial.close("fitted values", fit.fitted, peer.fittedvalues, 1e-3 * spread)


def warns_of_its_total(train):
    with warnings.catch_warnings(record=True, action="always") as caught:
        negative_binomial(train.iloc[:, 1:], train.iloc[:, 0])
    return any("fitted total" in str(warning.message) for warning in caught)


def check_model(method, family, trial, train, test):
    fit = trial.call(method, train.iloc[:, 1:], train.iloc[:, 0])
    predicted = np.asarray(trial.call(fit.predict, test.iloc[:, 1:]))
    y, later = outcomes(train, test, binary=method is logistic)
    design, new, scale = designs(train, test)
    known = estimable(design, new)
    trial.no_silent_nan(coef=fit.coef, se=fit.se, p=fit.pvalues, new=predicted[known])

    # The intercept's score equation: the totals agree, weighted if overdispersed.
    alpha = fit.alpha if method is negative_binomial else 0
    fitted = np.asarray(fit.fitted)
    weight = 1 / (1 + alpha * fitted) if alpha else np.ones(len(y))
    trial.close("total", weight @ fitted, weight @ y, 1e-6 * weight @ np.abs(y))
    if alpha:
        trial.close("plain total", fitted.sum(), y.sum(), y.sum() / 10)
        if "plain total" in trial.misses and not warns_of_its_total(train):
            trial.misses["silent total"] = trial.misses["plain total"]

    if alpha:
        family = sm.families.NegativeBinomial(alpha=alpha)
        start = np.r_[np.log(y.mean()), np.zeros(design.shape[1] - 1), 1]
        free = sm.NegativeBinomial(y, design).fit(start, disp=0, skip_hessian=True)
        # statsmodels' likelihood is rounding error as its alpha nears zero.
        if free.params.iloc[-1] > 1e-6 and free.llf > fit.loglik + 1e-3:
            trial.misses["likelihood"] = (
                f"{free.llf - fit.loglik:.2g} under statsmodels"
            )
    try:
        peer = sm.GLM(y, design, family).fit(tol=1e-9, tol_criterion="params")
    except ValueError:  # statsmodels overflowed, which leaves nothing to compare with.
        return
    if known.any():
        trial.predicts(later[known], predicted[known], peer.predict(new)[known])
    if peer.converged and np.isfinite(fit.coef).all():
        if alpha:  # Fisher scoring is slow here, so Newton's method finishes it.
            peer = peer.model.fit(peer.params, method="newton", disp=0)
        compare(trial, fit, peer, scale)


def check_selection(trial, selection, train, test):
    fit = selection.fit
    predicted = np.asarray(trial.call(fit.predict, test.iloc[:, 1:]))
    y, later = outcomes(train, test, binary=False)
    design, new, scale = designs(train, test)
    known = estimable(design, new)
    trial.no_silent_nan(coef=fit.coef, se=fit.se, p=fit.pvalues, new=predicted[known])
    trial.close("total", np.sum(fit.fitted), y.sum(), 1e-6 * np.abs(y).sum())
    full = sm.OLS(y, design).fit()
    if known.any():
        trial.predicts(later[known], predicted[known], full.predict(new)[known])
    if np.isfinite(fit.coef).all():
        chosen = list(fit.names[1:])
        compare(trial, fit, sm.OLS(y, design[["const", *chosen]]).fit(), scale[chosen])


def check_stepwise(trial, train, test):
    selection = trial.call(stepwise, train.iloc[:, 1:], train.iloc[:, 0])
    check_selection(trial, selection, train, test)


def check_best_subset(trial, train, test):
    selection = trial.call(best_subset, train.iloc[:, 1:], train.iloc[:, 0])
    check_selection(trial, selection, train, test)
    y, _ = outcomes(train, test, binary=False)
    y = y - y.mean()
    terms = [
        designs(train.iloc[:, [0, j]], train.iloc[:0, [0, j]])[0].to_numpy()[:, 1:]
        for j in range(1, train.shape[1])
    ]
    least = np.full(len(selection.rss_by_size), np.inf)
    least[0] = y @ y
    for count in range(1, len(terms) + 1):
        for x in map(np.hstack, combinations(terms, count)):
            rss = np.sum((y - x @ np.linalg.lstsq(x, y, rcond=1e-11)[0]) ** 2)
            least[x.shape[1]] = min(least[x.shape[1]], rss)
    made = np.isfinite(least)
    trial.close(
        "every subset", selection.rss_by_size[made], least[made], 1e-8 * least[0]
    )


def model(method, responses, family):
    return partial(choose, responses), partial(check_model, method, family)


METHODS = {
    "ols": model(ols, numbers, sm.families.Gaussian()),
    "logistic": model(logistic, binaries, sm.families.Binomial()),
    "poisson": model(poisson, counts, sm.families.Poisson()),
    "negative_binomial": model(negative_binomial, counts, sm.families.Poisson()),
    "stepwise": (partial(choose, numbers), check_stepwise),
    "best_subset": (partial(choose, numbers, most=8), check_best_subset),
}


@pytest.mark.parametrize("method", METHODS)
def test_on_real_tables(method, known_miss):
    sweep(method, *METHODS[method], known_miss)
