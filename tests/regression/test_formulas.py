"""A formula means what it means in R, whatever holds the data, or it is refused."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from statnb.regression import negative_binomial, ols, poisson, stepwise

rng = np.random.default_rng(0)
a, b, g = (
    rng.integers(18, 90, 120),
    rng.integers(10, 60, 120),
    rng.choice([*"pqr"], 120),
)
y = rng.poisson(a / 5 + b * (g == "q"))
TABLE = pd.DataFrame({"y": y, "a": a, "b": b, "g": g})
one, q, r = np.ones(120), g == "q", g == "r"


def least_squares(columns, response=y):
    return np.linalg.lstsq(np.column_stack(columns), response)[0]


@pytest.mark.parametrize(
    ("terms", "columns"),
    [
        ("a + I(a^2)", [one, a, a**2]),
        ("I((a + b)^2) - 1", [(a + b) ** 2]),
        ("I(-a^2 + b^-1)", [one, 1 / b - a**2]),
        ("(a + b)^2", [one, a, b, a * b]),
        (".", [one, a, b, q, r]),
        (". - g", [one, a, b]),
        ("g / a", [one, q, r, a * (g == "p"), a * q, a * r]),
        ("a %in% g", [one, a * (g == "p"), a * q, a * r]),
        ("g + a %in% g", [one, q, r, a * (g == "p"), a * q, a * r]),
        ("sign(a - 50) + atan(b)", [one, np.sign(a - 50), np.arctan(b)]),
        ("relevel(factor(a // 50), ref=1)", [one, a < 50]),
        ("C(factor(g), contr.sum)", [one, 1.0 * (g == "p") - r, 1.0 * q - r]),
        ("log(a, 2) + sqrt(abs(b - 30))", [one, np.log2(a), abs(b - 30) ** 0.5]),
        ("poly(a, 2, raw=TRUE)", [one, a, a**2]),
        ("ifelse(g == 'q', a, 0) + pmin(b, 30)", [one, a * q, b.clip(0, 30)]),
        ("ifelse(a > 50, 'old', 'young')", [one, a <= 50]),
        ("I((a > 50) & (b > 30))", [one, (a > 50) & (b > 30)]),
        ("relevel(g, ref='r')", [one, g == "p", q]),
        ("factor(g, levels=c('r', 'z', 'q', 'p'))", [one, q, g == "p"]),
        ("C(g, contr.sum)", [one, 1.0 * (g == "p") - r, 1.0 * q - r]),
        ("as.factor(a > 50)", [one, a > 50]),
        ("scale(a) + np.log(b)", [one, (a - a.mean()) / a.std(ddof=1), np.log(b)]),
    ],
)
def test_terms_mean_what_they_do_in_r(terms, columns):
    fit = ols(f"y ~ {terms}", data=TABLE.astype({"a": "int8", "b": "uint8"}))
    assert_allclose(fit.coef, least_squares(columns))
    assert_allclose(
        pickle.loads(pickle.dumps(fit)).predict(TABLE[5:7]), fit.fitted[5:7]
    )


@pytest.mark.parametrize(
    "term", ["poly(a, 3)", "bs(a, df=5)", "cr(a, 4, constraints='center')"]
)
def test_a_basis_remembers_its_knots(term):
    fit = ols(f"y ~ {term} * g", data=TABLE)
    assert_allclose(fit.predict(TABLE.iloc[7]), fit.fitted[7])
    assert_allclose(
        fit.means("g").estimate, fit.predict({"a": a.mean(), "g": [*"pqr"]})
    )


@pytest.mark.parametrize("term", ["a %in% (g + b)", "I(g %in% c('p', 'q'))"])
def test_nesting_in_several_terms_is_refused(term):
    with pytest.raises(ValueError, match="%in% takes one term"):
        ols(f"y ~ {term}", data=TABLE)


def test_the_left_side_is_arithmetic():
    assert_allclose(ols("y - b ~ a", data=TABLE).coef, least_squares([one, a], y - b))
    assert_allclose(
        ols("y + b^2 ~ .", data=TABLE).coef, least_squares([one, a, q, r], y + b**2)
    )
    both = ols("cbind(y, log(b)) ~ a", data=TABLE)
    assert_allclose(
        both.summary().estimate["log(b)"], least_squares([one, a], np.log(b))
    )


@pytest.mark.parametrize(
    "name", ["Sepal.Length", "class", "log", "C", "np", "`a^b (kg)`", "é"]
)
def test_any_name_will_do(name):
    table = TABLE.rename(columns={"a": (label := name.strip("`"))})
    fit = ols(f"y ~ {name} + log({name}) + np.sqrt(b)", data=table, nan_policy="omit")
    assert fit.names[1:3] == (label, f"log({label})")
    assert_allclose(fit.coef, least_squares([one, a, np.log(a), np.sqrt(b)]))


def test_a_term_is_found_as_it_was_written():
    fit = ols("y ~ I(a^2) * as.factor(g)", data=TABLE)
    found = [
        fit.test(term).pvalue for term in ("I(a^2)", "as.factor(g)", "factor(g):I(a^2)")
    ]
    assert_allclose(found, fit.anova().pvalue)


@pytest.mark.parametrize(
    "hold",
    [
        lambda t: t.astype({"a": "int8", "b": "float16"}),
        lambda t: t.astype(object),
        lambda t: t.assign(a=[Decimal(int(v)) for v in a]),
        lambda t: t.assign(g=pd.Categorical(g, [*"opqrs"])),
        lambda t: t.set_axis(["row"] * 120),
        pd.DataFrame.convert_dtypes,
        lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
        lambda t: pl.from_pandas(t).cast({"g": pl.Enum([*"opqr"]), "a": pl.Int8}),
    ],
)
def test_storage_does_not_matter(hold):
    table = hold(TABLE)
    by_table, by_formula = (
        ols(table[["a", "b", "g"]], y),
        ols("y ~ a * b + g", data=table),
    )
    assert_allclose(by_table.coef, least_squares([one, a, b, q, r]))
    assert_allclose(by_formula.coef, least_squares([one, a, b, q, r, a * b]))
    for fit in by_table, by_formula:
        assert_allclose(fit.predict(table), fit.fitted)
        assert_allclose(fit.predict(TABLE), fit.fitted)


def test_levels_keep_their_declared_order():
    table = pl.from_pandas(TABLE).cast({"g": pl.Enum([*"rqp"])})
    for data in (
        table,
        table.to_pandas(),
        table.to_pandas(use_pyarrow_extension_array=True),
    ):
        assert ols("y ~ g", data=data).names[1:] == ("g[T.q]", "g[T.p]")


def test_numbers_as_levels():
    cylinders = 4 + 2 * (a % 3)
    table = pd.DataFrame(
        {"cyl": pd.Categorical(cylinders), "id": 2**60 + a % 3, "y": y}
    )
    means = [y[cylinders == level].mean() for level in (4, 6, 8)]
    for model in ols, negative_binomial:
        assert_allclose(model("y ~ cyl", data=table).predict({"cyl": [4, 6, 8]}), means)
        assert_allclose(model(table[["cyl"]], y).predict([4.0, 6.0, 8.0]), means)
    assert_allclose(ols("y ~ factor(id)", data=table).means("id").estimate, means)
    assert (
        ols("y ~ factor(c)", data={"y": y, "c": 1.0 * cylinders}).names[1]
        == "factor(c)[T.6]"
    )


def test_labels_need_not_be_text():
    table = pd.DataFrame({0: a, 1: g, ("x", 2): b})
    fit = ols(table, y)
    assert fit.anova().index.tolist() == [0, 1, ("x", 2)] and fit.test(1).df[0] == 2
    assert_allclose(fit.predict(table.iloc[:, ::-1]), fit.fitted)


def test_offsets_are_found_again():
    table = TABLE.assign(known=np.log(b))
    given = poisson("y ~ a", data=table, offset=np.log(b))
    for fit in (
        poisson("y ~ a", data=table, offset="known"),
        poisson("y ~ a + offset(log(b))", data=table),
        poisson("y ~ offset(known / 2) + a + offset(log(b) / 2)", data=table),
    ):
        assert_allclose(fit.predict(table), given.fitted)
        assert_allclose(fit.predict(table[["a"]], offset=table.known), given.fitted)
        assert_allclose(fit.band(table), given.band(table, offset=table.known))
        with pytest.raises(ValueError, match="lacks"):
            fit.predict(table[["a"]])
    formula, expected = "y ~ g + offset(b)", b + ols("y - b ~ g", data=table).fitted
    for linear in ols(formula, data=table), stepwise(formula, data=table).fit:
        assert_allclose([linear.predict(table), linear.fitted], [expected, expected])


def test_predictions_line_up_after_omitting_rows():
    table = TABLE.assign(a=TABLE.a.mask(b < 15), g=TABLE.g.mask(b > 55), unused=np.nan)
    for X, fit in [
        (table, ols("y ~ poly(a, 2) + g", data=table, cluster="b", nan_policy="omit")),
        (table, poisson(table[["a", "g"]], y, nan_policy="omit")),
        (table.a.to_numpy(), ols(table.a.to_numpy(), list(y), nan_policy="omit")),
    ]:
        assert_allclose(fit.predict(X)[fit.kept], fit.fitted)
        assert (np.isnan(fit.predict(X)) == ~fit.kept).all()
        assert (np.isnan(fit.band(X).low) == ~fit.kept).all()
    for column in "ag":
        with pytest.raises(ValueError, match=rf"{column} must.*nan_policy"):
            ols(f"y ~ {column}", data=table)


@pytest.mark.parametrize(
    "term",
    [
        "I(a - a.mean())",
        "I(a / max(a))",
        "I(a - min(a))",
        "factor(a > median(a))",
        "I(a / sd(a))",
    ],
)
def test_what_depends_on_other_rows_is_not_predicted(term):
    with pytest.raises(ValueError, match=r"center\(\)"):
        ols(f"y ~ {term}", data=TABLE).predict(TABLE[:5])


def test_dates():
    table = TABLE.assign(day=pd.Timestamp("2024") + pd.to_timedelta(a, "D"))
    assert len(ols("y ~ factor(day.dt.month)", data=table).names) == 3
    with pytest.raises(TypeError, match="day"):
        ols("y ~ day", data=table)
    with pytest.raises(TypeError, match="day"):
        ols(table[["day"]], y)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ a + a^2", r"I\(x\^2\)"),
        ("y ~ log(a)**3", r"I\(x\^3\)"),
        ("y ~ a + (1 | g)", "cluster="),
        ("y ~ a | g", "cluster="),
        ("y ~ ns(a, 3)", "cr"),
        ("y ~ 2:a", "I"),
        ("y ~ a / 2", "I"),
        ("y ~ I(a - a[1])", "index"),
        ("y ~ I((a > 50) + (b > 30))", r"1 \*"),
        ("y ~ I(a > 50 & b > 30)", r"\(a > 0\) &"),
        ("y ~ y + a", "both sides"),
        ("y ~ a:offset(b)", "offset"),
        ("y ~ height", "height"),
        ("y ~ `the height`", "the height"),
        ("y ~ I(a %% 2)", "cannot be read"),
        ("y ~ mean(a)", "mean"),
    ],
)
def test_refusals(formula, message):
    with pytest.raises(ValueError, match=message) as caught:
        ols(formula, data=TABLE)
    assert "statnb_" not in str(caught.value)


def test_an_unseen_level_is_refused_in_every_thread():
    fit, filters = ols("y ~ g", data=TABLE), list(warnings.filters)

    def accepts(level):
        try:
            return len(fit.predict({"g": level})) == 1
        except ValueError:
            return False

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(accepts, "pz" * 50)) == [True, False] * 50
    assert warnings.filters == filters
