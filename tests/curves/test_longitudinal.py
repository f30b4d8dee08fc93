"""Curves seen at a few visits."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from statnb import StatnbWarning
from statnb.curves import mean_difference, mean_function, principal_components
from statnb.curves.longitudinal import off_zero
from statnb.curves.reml import make_batches, maximise
from statnb.curves.visits import Basis, from_columns
from statnb.datasets import liver_visits, oxford_boys, temperatures
from statnb.datasets.source import r_table
from statnb.smoothing import local_polynomial
from tests.curves.workloads import visits
from tests.support import outside_data, rate, record

BOYS = oxford_boys()
TABLE = BOYS.pivot(index="boy", columns="age", values="height")
AGES = np.linspace(-1, 1, 9)


def test_the_oxford_boys_grow():
    fit = mean_function(TABLE.columns, TABLE, derivative=1)
    assert (fit.band(AGES).low > 3).all()
    assert_allclose(fit(1, derivative=0), BOYS.height[BOYS.age > 0.9].mean(), atol=0.2)
    assert_allclose(
        fit(AGES), mean_function(BOYS.age, BOYS.height, by=BOYS.boy, derivative=1)(AGES)
    )
    assert len(fit.significant_intervals()) == 1 and fit.plot().has_data()


def test_the_day_on_which_all_are_seen_decides_the_mean_there():
    liver = liver_visits()
    y = np.log(liver.bilirubin)
    fit, first = mean_function(liver.years, y, by=liver.patient), y[liver.years == 0]
    assert_allclose([fit(0), fit.se(0)], [first.mean(), first.sem()], rtol=0.05)


def test_dropout_on_what_was_seen_leaves_the_mean():
    whole = r_table("MASS", "Sitka").pivot(index="tree", columns="Time", values="size")
    seen = whole.copy()
    for j in range(1, 5):
        stays = seen.iloc[:, j - 1] < whole.iloc[:, j - 1].quantile(0.7)
        seen.iloc[:, j] = seen.iloc[:, j].where(stays)
    assert whole[258].mean() - seen[258].mean() > 0.25
    assert_allclose(
        mean_function(seen.columns, seen)(258), whole[258].mean(), atol=0.05
    )
    for paired in (False, True):
        gap = mean_difference(whole.columns, seen, 0 * whole, paired=paired)
        assert_allclose(gap(258), whole[258].mean(), atol=0.05)


def test_dependent_rows_widen_the_band_of_a_table_with_gaps():
    days = temperatures().iloc[:, ::4].copy()
    days.iloc[3, 5] = np.nan
    with pytest.warns(StatnbWarning, match="resembles"):
        fit = mean_function(days.columns, days)
    alone = mean_function(days.columns, days, blocks="independent")
    assert fit(12) == alone(12) and fit.se(12) > 2.5 * alone.se(12)


def test_components_recover_a_planted_covariance():
    found, t = principal_components(**visits(2000)), np.linspace(0.0025, 0.9975, 200)
    planted = np.array([np.ones(200), t, 0.4 * np.cos(6 * t)])
    values, vectors = np.linalg.eigh(planted.T @ planted / 200)
    assert_allclose(found.variances, values[:-4:-1], rtol=0.15)
    assert_allclose(
        np.abs(found.components(t)[0]), np.abs(vectors[:, -1]) * 200**0.5, atol=0.05
    )
    # A free covariance can only gain in its empty directions, at the expense of the noise.
    assert 0.85 * 0.09 < found.noise_variance < 0.09
    rebuilt = found.mean(t) + found.scores @ found.components(t)
    assert np.var(rebuilt - found.predict(t)) < found.variances.sum() / 99


@pytest.mark.parametrize("each", [3, 60])
def test_subjects_agree_with_dense_conditioning(each):
    rng = np.random.default_rng(each)
    by = np.repeat(np.arange(8), each)
    t = np.r_[np.tile(np.linspace(0, 1, each), 4), rng.random(4 * each)]
    y = np.sin(5 * t + rng.normal(size=8)[by]) + rng.normal(0, 0.2, len(t))
    found, at = principal_components(t, y, by=by), np.array([0.2, 0.9])
    model = found._model
    B, size = model.basis(t), model.basis.size
    X = np.hstack([B, *(B * (by == i)[:, None] for i in range(8))])
    prior = np.kron(np.diag([0] + [1] * 8), np.linalg.inv(model.sigma))
    prior[:size, :size] = model.penalty
    cov = np.linalg.inv(X.T @ X / model.noise + prior)
    rows = np.kron(np.eye(9)[0] + np.eye(9)[3], model.basis(at))
    curve = model.centre + rows @ cov @ X.T @ (y - model.centre) / model.noise
    assert_allclose(found.predict(at)[2], curve, atol=1e-5)
    errors = ((y - model.centre) / model.scale - B @ model.beta).reshape(8, each)
    V = [b @ model.sigma @ b.T + model.noise * np.eye(each) for b in np.split(B, 8)]
    kappa = max(
        np.geomspace(1, 1e4, 150),
        key=lambda df: sum(
            stats.multivariate_t.logpdf(e, None, v, df) for e, v in zip(errors, V)
        ),
    )
    factor = (kappa + errors[2] @ np.linalg.solve(V[2], errors[2])) / (kappa + each)
    critical = stats.t.ppf(0.975, 1 / (1 / 7 + 1 / (kappa + each)))
    half = critical * model.scale * np.sqrt(factor * np.diag(rows @ cov @ rows.T))
    assert_allclose(found.band(at, simultaneous=False).high[2], curve + half, atol=1e-4)


def test_noisy_and_quiet_subjects_are_both_covered():
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 11)
    scale = np.repeat([1, 5], 150)[:, None]
    Y = scale * (rng.normal(size=(300, 1)) + rng.normal(size=(300, 11)))
    found = principal_components(np.delete(t, 5), np.delete(Y, 5, axis=1))
    low, high = found.prediction_interval(t[5])
    inside = ((low < Y[:, 5]) & (Y[:, 5] < high)).reshape(2, 150).mean(axis=1)
    assert inside.min() > 0.9
    assert np.mean((high - low)[150:]) > 2 * np.mean((high - low)[:150])


def test_labels_dates_and_shapes():
    names = "boy " + BOYS.boy.astype(str)
    dates = pd.Timestamp("2001") + pd.to_timedelta(365 * BOYS.age, "D")
    found = principal_components(dates, BOYS.height, by=names)
    plain = principal_components(TABLE.columns, TABLE)
    assert_array_equal(found.subjects, sorted(set(names)))
    assert_array_equal(plain.subjects, TABLE.index)
    row = found.subjects.get_loc("boy 4")
    assert_allclose(
        found.predict(pd.Timestamp("2001"))[row], plain.predict(0)[3], rtol=1e-5
    )
    assert found.plot_subject("boy 4").get_title() == "boy boy 4"
    assert plain.predict([]).shape == plain.band([]).low.shape == (26, 0)
    assert plain.band(0).low.shape == (26,) and plain.components(AGES).shape == (1, 9)
    assert_allclose(plain.band(AGES[::-1]).low[:, ::-1], plain.band(AGES).low)


def test_a_subject_with_no_readings_gets_the_mean():
    found = principal_components(
        BOYS.age, BOYS.height.where(BOYS.boy != 1), by=BOYS.boy
    )
    assert_allclose(found.predict(AGES)[0], found.mean(AGES))


def test_exact_curves_and_two_times():
    by, t = np.repeat(np.arange(10), 2), np.tile([0.0, 1], 10)
    y = by * (1 + t)
    assert_allclose(
        principal_components(t, y, by=by).predict([0, 1]).ravel(), y, atol=0.01
    )
    assert_allclose(mean_function(t, np.full(20, 7.0), by=by).band(0.5), 7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": np.arange(234)}, "two visits"),
        ({"by": np.zeros(234)}, "two or more subjects"),
        ({"by": BOYS.boy.where(BOYS.index != 5)}, "missing labels"),
        ({"by": BOYS.boy[::-1]}, "labels"),
        ({"by": "boy"}, "one column"),
        ({"bandwidth": 0.5}, "bandwidth"),
        ({"period": 2}, "period"),
        ({"derivative": 3}, "derivative"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        mean_function(BOYS.age, BOYS.height, **{"by": BOYS.boy} | options)


@pytest.mark.slow
def test_held_out_visits(known_miss):
    rows = pd.read_csv(outside_data("data/smooth/longitudinal_folds.csv.gz"))
    studies = json.loads(outside_data("reference/smooth/longitudinal.json").read_text())
    table = {}
    for study in studies["sets"]:
        data, errors, inside = rows[rows.set == study["name"]], [], []
        for fold in (0, 1):
            seen, held = data[data.fold != fold], data[data.fold == fold]
            found = principal_components(seen.t, seen.y, by=seen.by)
            own = found.subjects.get_indexer(held.by), np.arange(len(held))
            errors.append(np.mean((found.predict(held.t)[own] - held.y) ** 2))
            low, high = found.prediction_interval(held.t)
            inside.extend((low[own] <= held.y) & (held.y <= high[own]))
        logs = {
            peer: pd.Series(
                [np.log(a / b) for a, b in zip(errors, study[peer]) if b]
            ).mean()
            for peer in ("lme", "fdapace", "face")
        }
        table[study["name"]] = logs | {"coverage": np.mean(inside)}
    table = pd.DataFrame(table).T
    table.loc["average"] = table.mean()
    table[["lme", "fdapace", "face"]] = np.exp(table[["lme", "fdapace", "face"]])
    assert table.lme["average"] <= 0.75 and table.face["average"] <= 0.65
    near = table.coverage.between(0.92, 0.98)
    assert near.drop(["Sitka", "ChickWeight"]).all()
    assert table.coverage.between(0.91, 0.99).all()
    record("curves/held_out", table.reset_index(names="study"))
    known_miss("Sitka is just overcovered, and ChickWeight just under", near.all())


@pytest.mark.slow
@pytest.mark.parametrize(("subjects", "dropout"), [(20, False), (100, True)])
def test_bands_cover(subjects, dropout):
    rng, at, outcomes = np.random.default_rng(subjects), np.linspace(0.05, 0.95, 30), []

    def departure(z, t):
        return z[0] + z[1] * t + 0.4 * z[2] * np.cos(6 * t)

    for _ in range(200):
        t, z = np.sort(rng.random((subjects, 6))), rng.normal(size=(3, subjects, 1))
        y = np.sin(4 * t) + departure(z, t) + rng.normal(0, 0.3, t.shape)
        if dropout:
            y[:, 1:][np.maximum.accumulate(y, axis=1)[:, :-1] > 1.5] = np.nan
        found = principal_components(
            t.ravel(), y.ravel(), by=np.repeat(range(subjects), 6)
        )
        checks = [
            (found.mean.band(at), np.sin(4 * at)),
            (found.mean.band(at, derivative=1), 4 * np.cos(4 * at)),
            (found.band(at), np.sin(4 * at) + departure(z, at)),
        ]
        outcomes.append(
            [((a <= m) & (m <= b)).all(axis=-1).mean() for (a, b), m in checks]
        )
    setting = (
        f"{subjects} subjects, 6 visits" + ", dropout after a high value" * dropout
    )
    names = ["band for the mean", "band for the slope", "band for a subject"]
    rows = [
        rate(n, setting, "coverage", 0.95, o)
        for n, o in zip(names, np.transpose(outcomes))
    ]
    assert min(row["rate"] for row in rows) >= 0.9, rows
    record(f"curves/calibration/visits_{subjects}", rows)


def test_a_local_fit_at_the_reported_bandwidth_smooths_as_the_spline_does():
    rng, t = np.random.default_rng(0), np.linspace(0, 5, 100)
    Y = np.sin(4 * t) + rng.normal(size=(40, 1)) + rng.normal(size=(40, 100))
    Y[0, 0] = np.nan
    spline = mean_function(t, Y, blocks="independent")

    def distance(factor):
        local = mean_function(
            t, Y, blocks="independent", bandwidth=factor * spline.bandwidth
        )
        return np.std(local(t) - spline(t))

    assert distance(1) < min(distance(0.5), distance(2), spline.se(t).mean() / 4)


def test_a_padded_table_has_a_bandwidth_that_a_local_fit_accepts():
    liver = liver_visits().assign(y=lambda rows: np.log(rows.bilirubin))
    table = liver.pivot(index="patient", columns="years", values="y")
    fit = mean_function(table.columns, table)
    in_days = mean_function(365.25 * liver.years, liver.y, by=liver.patient)
    assert_allclose(365.25 * fit.bandwidth, in_days.bandwidth, rtol=1e-2)
    local = local_polynomial(
        liver.years, liver.y, degree=2, kernel="epanechnikov", bandwidth=fit.bandwidth
    )
    assert_allclose([fit(0), local(0)], table[0].mean(), atol=table[0].sem())


def test_the_search_comes_back_from_a_step_that_overflows():
    rows = from_columns(BOYS.age, BOYS.height, BOYS.boy, ("t", "y"))[1]
    basis, tried = Basis.of(rows), []
    data = make_batches(rows, (rows.y - rows.y.mean()) / rows.y.std(), basis)

    def search(cliff):
        def random_intercept(theta):
            """Its variance overflows once theta passes the cliff."""
            tried.append(theta[0])
            variance = np.exp(theta[0] + 1000 * (theta[0] > cliff))
            sigma = np.full((basis.size, basis.size), variance)
            return sigma, lambda by_sigma: (0.0, np.array([np.vdot(by_sigma, sigma)]))

        tried.clear()
        start, others, curvature = map(np.array, ([-3.0], [-2.0, 3.0], [13.0]))
        return maximise(
            data, basis.penalty, random_intercept, start, others, curvature, off_zero
        )

    expected, found = search(np.inf), search(0.5)
    assert max(tried) > 0.5 and found.converged
    assert_allclose(found.sigma, expected.sigma, rtol=1e-2)
    assert_allclose(found.evaluation.deviance, expected.evaluation.deviance, atol=1e-2)


@pytest.mark.parametrize(
    ("table", "subject", "column"),
    [("Grunfeld", "firm", "value"), ("Produc", "state", "pcap")],
)
def test_a_complete_panel_gives_its_plain_mean(table, subject, column):
    """Subjects that differ by a factor tie a curve's level to its roughness."""
    rows = r_table("plm", table)
    fit = mean_function(rows.year, rows[column], by=rows[subject])
    plain = rows.groupby("year")[column].agg(["mean", "sem"])
    assert_allclose(fit(plain.index).mean(), plain["mean"].mean(), rtol=0.01)
    assert_allclose(fit.se(plain.index).mean(), plain["sem"].mean(), rtol=0.2)
