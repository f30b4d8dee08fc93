"""Labels, masks and dates are honoured, never silently dropped."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from statnb.shrinkage import ash, ash_poisson, smooth_counts, smooth_gaussian

DAYS = pd.date_range("2020-03-01", periods=64, tz="Europe/Paris")
COUNTS = pd.Series(np.random.default_rng(0).poisson(np.repeat([5, 20], 32)), DAYS)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (ash, "se"),
        (ash_poisson, "exposure"),
        (smooth_counts, "exposure"),
        (smooth_gaussian, "sd"),
        (smooth_gaussian, "x"),
    ],
)
def test_rows_in_different_orders_are_refused(call, name):
    with pytest.raises(ValueError, match="row labels"):
        call(COUNTS, **{name: COUNTS[::-1] + 1})


def test_weights_and_errors_must_agree_when_the_estimates_have_no_labels():
    with pytest.raises(ValueError, match="row labels"):
        ash(COUNTS.to_numpy(), COUNTS + 1, weights=COUNTS[::-1])


@pytest.mark.parametrize(
    ("smooth", "name"), [(smooth_counts, "exposure"), (smooth_gaussian, "sd")]
)
def test_companions_must_agree_when_the_series_has_no_labels(smooth, name):
    with pytest.raises(ValueError, match="row labels"):
        smooth(COUNTS.to_numpy(), x=DAYS.to_series(), **{name: COUNTS[::-1] + 1})


@pytest.mark.parametrize("smooth", [smooth_counts, smooth_gaussian])
def test_absent_dates_are_refused_with_how_to_fill_them(smooth):
    gappy = COUNTS.drop(DAYS[10])
    with pytest.raises(ValueError, match=r"absent after 2020-03-10.*fill_value=0.*NaN"):
        smooth(gappy)
    masked = np.ma.array(COUNTS, mask=np.arange(64) == 10)
    assert (smooth(gappy.asfreq("D")).band().low == smooth(masked).band().low).all()


@pytest.mark.parametrize(
    "index",
    [
        DAYS,
        DAYS.date,
        pd.Index(DAYS, dtype="timestamp[us, tz=Europe/Paris][pyarrow]"),
        pd.bdate_range("2020", periods=64),
        pd.period_range("2020", periods=64, freq="M"),
    ],
)
def test_a_dated_series_is_put_in_order(index):
    order = np.random.default_rng(1).permutation(64)
    right = smooth_gaussian(COUNTS.to_numpy()).curve[order]
    np.testing.assert_allclose(
        smooth_gaussian(COUNTS.set_axis(index).iloc[order]).curve, right
    )


def test_polars_dates_keep_their_zone():
    ax = smooth_gaussian(COUNTS.to_numpy(), x=pl.Series(DAYS)).plot()
    assert str(ax.xaxis.get_units()) == "Europe/Paris"
