"""Estimates, standard errors and tests on cases that were worked out independently."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from statnb import datasets
from statnb import events as ev
from tests.support import outside_data, reference

pytestmark = pytest.mark.filterwarnings(
    "ignore:The fit is non-stationary", "ignore:Above a branching ratio"
)

CLASSES = {
    "exp_hawkes": ev.ExpHawkes,
    "multi_exp_hawkes": ev.MultiHawkes,
    "power_hawkes": ev.PowerHawkes,
    "etas": ev.ETAS,
    "recursive": ev.Recursive,
    "self_correcting": ev.SelfCorrecting,
    "periodic_poisson": ev.LogLinearPoisson,
    "loglinear_poisson": ev.LogLinearPoisson,
    "shot_noise": ev.ShotNoise,
}
CASES = {
    case["name"]: case
    for name in ("hawkes", "etas", "other_models")
    for case in reference(f"events/{name}.json")["cases"]
}


def fitted(name):
    given, magnitudes = CASES[name]["input"], None
    if "data" in given:
        table = pd.read_csv(outside_data(f"data/{given['data']}"))
        table = table[table["time"] <= given["window"][1]]
        times, magnitudes = table["time"], table["magnitude"]
    elif name == "coal":
        times = datasets.coal_disasters()["date"] - 1851
    else:
        times = given["times"]
    marks = magnitudes, given.get("m0"), given.get("components")
    settings = {"period": given["period"]} if "period" in given else {}
    return ev.fit(
        CLASSES[CASES[name]["model"]],
        ev.Events(times, given["window"], *marks),
        fixed=given.get("fixed", given.get("at")),
        **settings,
    )


@pytest.mark.parametrize("name", [n for n in CASES if "params" in CASES[n]["expected"]])
def test_fit(name):
    result, expected = fitted(name), CASES[name]["expected"]
    assert result.converged
    assert_allclose(result.loglik, expected["loglik"], rtol=0, atol=1e-6)
    for parameter, value in expected["params"].items():
        se = np.array(expected["se"][parameter], float)
        assert_allclose(result.se[parameter], se, rtol=1e-3)
        assert np.all(
            abs(result.params[parameter] - value) <= 0.002 * np.nan_to_num(se)
        )


@pytest.mark.parametrize("name", ["exp_hawkes", "ogata1988_tests_at_given_params"])
def test_tests_of_fit(name):
    result, expected = fitted(name), CASES[name]["expected"]
    expected = expected.get("tests", expected)
    for method, key in [("martingale", "transformed"), ("naive", "naive")]:
        for statistic in ("ad", "cvm", "ks"):
            test = ev.goodness_of_fit(
                result, method=method, statistic=statistic, tau=0.9
            )
            assert_allclose(test.values, expected[key]["z"], atol=5e-4)
            assert_allclose(test.statistic, expected[key][statistic], atol=1e-3)
            assert_allclose(test.pvalue, expected[key][f"{statistic}_p"], atol=1e-4)
    for statistic in ("ad", "ks"):
        test = ev.goodness_of_fit(result, method="time_change", statistic=statistic)
        assert_allclose(test.statistic, expected["time_change"][statistic], atol=1e-4)
    assert_allclose(test.pvalue, expected["time_change"]["ks_p"], atol=1e-4)
    moments = ev.goodness_of_fit(result, n_resamples=19, rng=0).values
    assert_allclose(moments, expected["moments"], atol=1e-4)


def test_published_numbers_for_ogatas_catalogue():
    result = fitted("ogata1988")
    assert round(result.loglik, 5) == -2185.02519
    assert result.params["p"] < 1 and result.stationary
    inner_gaps = fitted("ogata1988_tests_at_given_params").residuals[1:]
    assert round(stats.kstest(inner_gaps, "expon").pvalue, 4) == 0.5756
    verdict = ev.goodness_of_fit(result, n_resamples=199, rng=0)
    assert verdict.pvalue <= 0.02 and "trend" in verdict.misfit
