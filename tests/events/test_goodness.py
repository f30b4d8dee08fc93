"""The tests of fit on every model, and what they say."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

from statnb import StatnbWarning
from statnb import events as ev
from tests.events.oracles import MODELS, refit, simulate


@pytest.mark.filterwarnings("ignore::statnb.StatnbWarning")
def test_every_model_passes_on_its_own_sequences():
    pvalues = []
    for model in MODELS.values():
        pieces = [simulate(model, (0, end), rng=end, burn_in=10) for end in (60, 110)]
        result = refit(model, pieces)
        pvalues.append(ev.goodness_of_fit(result, n_resamples=24, rng=0).pvalue)
        assert ev.goodness_of_fit(result, method="naive").pvalue > 0.01
        assert result.plot(sequence=1).has_data()
        assert (
            result.plot_residuals().has_data() and result.plot_compensated().has_data()
        )
        plt.close("all")
    # Three standard errors of the mean of twelve uniform values.
    assert abs(np.mean(pvalues) - 0.5) < 0.25


def test_the_transform_lays_sequences_end_to_end():
    times = ev.Poisson(1).simulate((0, 400), rng=0).times
    halves = [
        ev.Events(times[times < 150], (0, 150)),
        ev.Events(times[times > 150], (150, 400)),
    ]
    values = [
        ev.goodness_of_fit(ev.fit(ev.Poisson, data), method="martingale").values
        for data in (ev.Events(times, (0, 400)), halves)
    ]
    assert_allclose(*values, atol=1e-10)


def test_each_kind_of_misfit_is_named():
    rng = np.random.default_rng(0)
    gaps = rng.exponential(size=1500)
    in_runs = np.sort(gaps.reshape(-1, 5), axis=1).ravel()
    drifting = gaps * np.linspace(0.7, 1.3, 1500)
    for kind, spacing in [
        ("shape", gaps**1.2),
        ("memory", in_runs),
        ("trend", drifting),
    ]:
        data = ev.Events(spacing.cumsum(), (0, spacing.sum() + 1))
        test = ev.goodness_of_fit(ev.fit(ev.Poisson, data), n_resamples=199, rng=0)
        assert test.misfit[0] == kind and f"misfit in {kind}" in repr(test)


def test_the_bootstrap_calibrates_the_usual_test():
    result = ev.fit(
        ev.ExpHawkes, ev.Recursive(0.3, 0.7, 2, 1).simulate((0, 1000), rng=0)
    )
    usual = ev.goodness_of_fit(result, method="time_change")
    assert usual.pvalue > 0.05 and "Conservative" in repr(usual)
    options = {"bootstrap": True, "n_resamples": 199, "rng": 0}
    assert ev.goodness_of_fit(result, method="time_change", **options).pvalue < 0.05


def test_the_large_sample_test_agrees_with_the_bootstrap():
    result = ev.fit(ev.ExpHawkes, MODELS["hawkes"].simulate((0, 25_000), rng=0))
    shortcut = ev.goodness_of_fit(result, bootstrap=False)
    assert (
        abs(shortcut.pvalue - ev.goodness_of_fit(result, n_resamples=299, rng=0).pvalue)
        < 0.12
    )


def test_the_martingale_test_warns_where_it_fails():
    data = MODELS["trend"].simulate((0, 500), rng=0)
    with pytest.warns(StatnbWarning, match="trend"):
        ev.goodness_of_fit(ev.fit(ev.LogLinearPoisson, data), method="martingale")
    with pytest.warns(StatnbWarning, match="increments"):
        ev.goodness_of_fit(
            ev.fit(ev.Poisson, data), method="martingale", n_increments=50
        )
    critical = ev.fit(
        ev.ExpHawkes, ev.ExpHawkes(0.1, 0.9, 1).simulate((0, 2000), rng=0)
    )
    with pytest.warns(StatnbWarning, match="branching ratio"):
        ev.goodness_of_fit(critical, method="martingale")


def test_ties_do_not_decide_a_test():
    times = MODELS["hawkes"].simulate((0, 500), rng=0).times
    result = ev.fit(ev.ExpHawkes, ev.Events(np.r_[times, times[7]], (0, 500)))
    assert ev.goodness_of_fit(result, method="time_change").pvalue > 0.2
