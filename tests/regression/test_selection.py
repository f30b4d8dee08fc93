from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from statnb import StatnbWarning
from statnb.datasets import cars, school_absences
from statnb.regression import best_subset, ols, stepwise
from tests.support import reference

CASES = {
    c["name"]: c["expected"] for c in reference("regression/regression.json")["cases"]
}
FEATURES, MPG = cars().drop(columns="mpg"), cars().mpg
R_OFFSET = 32 * (np.log(2 * np.pi) + 1) + 2  # R's `step` leaves this constant out.


def brute_force(blocks, y, allowed=lambda subset: True):
    """The least RSS for each number of columns, from every subset of the blocks."""
    best = np.full(sum(block.shape[1] for block in blocks) + 1, np.inf)
    for count in range(len(blocks) + 1):
        for subset in filter(allowed, combinations(range(len(blocks)), count)):
            x = np.column_stack([np.ones(len(y)), *(blocks[j] for j in subset)])
            residuals = y - x @ np.linalg.lstsq(x, y, rcond=1e-13)[0]
            best[x.shape[1] - 1] = min(best[x.shape[1] - 1], residuals @ residuals)
    return best


@pytest.mark.parametrize("start", ["full", "empty"])
def test_stepwise_follows_r(start):
    result, expected = (
        stepwise(FEATURES, MPG, start=start),
        CASES[f"mtcars_step_from_{start}"],
    )
    assert set(result.selected) == set(expected["terms"][1:])
    assert_allclose(result.summary().criterion - R_OFFSET, expected["extractAIC"], 1e-9)
    if start == "full":
        assert result.summary().move.tolist()[1:] == expected["path"]
        assert_allclose(
            [result.fit.coef, result.fit.se], [expected["coef"], expected["se"]], 1e-9
        )
    assert "optimistic" in repr(result) and "optimistic" in repr(result.fit)


def test_best_subsets_follow_leaps():
    result, expected = best_subset(FEATURES, MPG), CASES["mtcars_best_subsets"]
    assert_allclose(result.rss_by_size, [32 * MPG.var(ddof=0), *expected["rss"]], 1e-9)
    assert [list(terms) for terms in result.summary().terms[1:]] == expected["subsets"]


@pytest.mark.parametrize(
    "kind", ["plain", "correlated", "aliased", "wide", "powers", "exact"]
)
@pytest.mark.parametrize("seed", range(4))
def test_best_subset_equals_brute_force(seed, kind):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(7 if kind == "wide" else 30, 9))
    if kind == "correlated":
        x = x @ rng.normal(size=(9, 9)) ** 3
    if kind == "aliased":
        x[:, 3], x[:, 5], x[:, 8] = x[:, 0] + x[:, 1], x[:, 4], 7
    if kind == "powers":
        x = rng.uniform(0.5, 2, (30, 1)) ** np.arange(1, 10)
    y = x[:, :3].sum(axis=1) + rng.normal(size=len(x)) * (kind != "exact")
    result = best_subset(x, y)
    expected = brute_force(np.hsplit(x, 9), y)
    assert_allclose(
        result.rss_by_size,
        expected,
        rtol=1e-5 if kind == "powers" else 1e-9,
        atol=1e-18,
    )
    if kind == "exact":
        assert result.selected == stepwise(x, y).selected == (0, 1, 2)
    else:
        assert result.fit.aic <= stepwise(x, y, start="empty").fit.aic + 1e-6


@pytest.mark.parametrize("seed", range(4))
def test_factors_move_together(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {f"f{j}": rng.choice(list("abcde")[: j + 2], 60) for j in range(4)}
    )
    table = table.assign(u=rng.normal(size=60), v=rng.normal(size=60))
    y = rng.normal(size=60) + (table.f2 == "b") * 2 + table.u
    blocks = [
        pd.get_dummies(table[[c]], drop_first=True).to_numpy(float) for c in table
    ]
    assert_allclose(best_subset(table, y).rss_by_size, brute_force(blocks, y))
    result = stepwise(table, y)
    for name in table:
        neighbour = [c for c in table if (c in result.selected) != (c == name)]
        assert ols(table[neighbour], y).aic > result.fit.aic


def test_interactions_keep_their_parts():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(80, 3)), columns=list("abc"))
    table["y"] = table.a * table.b + 0.1 * rng.normal(size=80)
    for select in (stepwise, best_subset):
        assert select("y ~ a * b + c", data=table, criterion="bic").selected == (
            "a",
            "b",
            "a:b",
        )
    blocks = np.hsplit(np.c_[table[list("abc")], table.a * table.b], 4)
    expected = brute_force(blocks, table.y, lambda s: 3 not in s or {0, 1} <= set(s))
    assert_allclose(best_subset("y ~ a * b + c", data=table).rss_by_size, expected)


def test_the_chosen_fit_predicts_from_all_columns_or_its_own():
    result = stepwise(FEATURES.to_numpy(), MPG)
    for x in (FEATURES.to_numpy(), FEATURES.to_numpy()[:, result.selected]):
        assert_allclose(result.fit.predict(x), result.fit.fitted)
    fit = stepwise(
        "Days ~ Eth + Sex + Age + Lrn", data=school_absences(), criterion="bic"
    ).fit
    assert_allclose(fit.predict(school_absences()[["Eth"]]), fit.fitted)


def test_a_duplicate_column_does_not_stall_the_walk():
    assert stepwise(FEATURES.assign(copy=FEATURES.wt), MPG).selected == (
        "wt",
        "qsec",
        "am",
    )


def test_limits():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(50, 70)), rng.normal(size=50)
    with pytest.raises(ValueError, match="limited to 62"):
        best_subset(x, y)
    with pytest.raises(ValueError, match='start="empty"'):
        stepwise(x, y)
    assert (
        5 in stepwise(x, y + 9 * x[:, 5], direction="forward", criterion="bic").selected
    )
    with pytest.warns(StatnbWarning, match="unproven"):
        assert not best_subset(x[:, :40], y, max_nodes=10).converged
    with pytest.warns(StatnbWarning, match="y is constant"):
        assert best_subset(x[:, :3], np.ones(50)).selected == ()


@pytest.mark.parametrize("seed", range(4))
def test_columns_that_help_only_in_pairs_are_found(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(60, 11))
    x[:, 1] = x[:, 0] + 10.0 ** (-1 - seed) * x[:, 1]
    hidden = (x[:, 1] - x[:, 0]) * 10.0 ** (1 + seed)
    y = hidden + x[:, 2:] @ rng.uniform(0.2, 0.6, 9) + rng.normal(size=60)
    assert_allclose(best_subset(x, y).rss_by_size, brute_force(np.hsplit(x, 11), y))


def test_small_models_do_not_hold_the_tree_open():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 36)).cumsum(axis=1)
    y = x[:, ::2].sum(axis=1) + rng.normal(size=500)
    assert best_subset(x, y).nodes < 100_000


def test_an_aliased_column_does_not_hide_a_nearly_aliased_one():
    rng = np.random.default_rng(0)
    x, hidden = rng.normal(size=(50, 7)), rng.normal(size=50)
    x[:, 1], x[:, 6] = x[:, 0] + 3e-8 * hidden, x[:, 4] + x[:, 5]
    y = hidden + x[:, 2:5] @ [0.4, 0.4, 0.4] + rng.normal(size=50)
    assert_allclose(
        best_subset(x, y).rss_by_size, brute_force(np.hsplit(x, 7), y), 1e-6
    )
