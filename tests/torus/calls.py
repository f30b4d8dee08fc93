"""The public calls of `torus`, for the shared checks and the survey."""

from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from statnb import torus
from tests.changes import Change, shifted, shuffled
from tests.registry import Call
from tests.torus import workloads as big
from tests.torus.models import distribution, random_mixture

rng = np.random.default_rng(0)
ONE = distribution([1, -1, 0.5], [4, 10, 20], [0.9, 0.8, 0.7], [1, -1, 1])
TWO = random_mixture([0.6, 0.4], 3, rng)
PAIR = TWO.marginal([0, 1])


@cache
def drawn():
    """Angles from each law, weights, and the places of twelve atoms."""
    angles = [law.sample(150, rng=rng, unit="degrees").round() for law in (ONE, TWO)]
    return (
        *angles,
        rng.integers(1, 4, 150).astype(float),
        rng.random((12, 3)).cumsum(axis=0),
    )


one, two, weights, atoms = (lambda k=k: drawn()[k] for k in range(4))


def first_angle():
    return one()[:, 0].copy()


def new_axes():
    from matplotlib.figure import Figure

    return Figure().add_subplot()


DEGREES = {"unit": "degrees"}
TURNS = shifted("x", by=360 * 2000)
ROTATED = [*TURNS, *shifted("x", by=77)]


def in_any_unit(call):
    """The length of a turn is data too, so that it can change with the angles."""
    return lambda turn, **data: call(**data, unit=np.squeeze(turn))


UNITS = [
    Change(
        f"a turn of {360 * factor:g}",
        lambda data, f=factor: data | {"x": data["x"] * f, "turn": data["turn"] * f},
    )
    for factor in (1 / 15, 3e-9, 7e11, 1e-100, 1e100)
]


def estimate(name, call, data, answer, rtol=1e-6, **fields):
    changes = [UNITS, ROTATED, shuffled(*data)]
    data = data | {"turn": np.array([360.0])}
    return Call(
        name, in_any_unit(call), data, answer, changes, rtol, missing_ok=["x"], **fields
    )


def shape_and_errors(fit):
    """A parameter on a limit has no standard error, and says so by NaN."""
    table = fit.summary()
    return fit.loglik, table.kappa, table.rho, table.kappa_se.fillna(0)


def marginal(family):
    def call(x, mu, concentration):
        law = family(np.squeeze(mu), np.squeeze(concentration))
        values = (f(x, **DEGREES) for f in (law.logpdf, law.cdf, law.sf, law.logsf))
        # A missing angle gives a missing value.
        known = ~np.isnan(np.asarray(np.ma.filled(x, np.nan), float))
        return *(v[known] for v in values), law.ppf([0, 0.3, 1]), law.sample(3, rng=0)

    data = {
        "x": first_angle,
        "mu": np.array([1.0]),
        "concentration": np.array([0.5]),
    }
    return Call(family.__name__, call, data, changes=[TURNS])


def fitted_marginal(family):
    return estimate(
        family.__name__,
        family.fit,
        {"x": first_angle, "weights": weights},
        lambda law: list(vars(law).values())[1],
        label=f"{family.__name__}.fit",
    )


def joint(x, rho, q, shares, given):
    part = torus.CirculaDistribution(ONE.marginals, torus.Circula(rho, q))
    model = torus.Mixture(shares, [part, TWO.components[0]])
    rest = model.conditional({0: np.squeeze(given)}, **DEGREES)
    return (
        model.logpdf(x, **DEGREES),
        model.responsibilities(x, **DEGREES),
        part.circula.logpdf(x, **DEGREES),
        rest.sample(3, rng=0),
        rest.weights,
    )


def torsions(angles, link):
    table = pd.DataFrame(np.asarray(angles), columns=["phi", "psi", "chi1", "chi2"])
    table = table.assign(aa="PHE", link=np.resize(link, len(table)))
    return (
        torus.residue_angles(table, "PHE"),
        torus.pair_angles(table, "PHE"),
        torus.fold_chi(table).chi2.dropna(),
        list(torus.torsion_periods("PHE").values()),
    )


def from_a_file(xyz):
    """Glycines whose N, CA and C lie at these points. An undefined torsion is NaN."""
    fields = "group_PDB id type_symbol label_atom_id label_alt_id label_comp_id"
    fields += " label_asym_id auth_seq_id Cartn_x Cartn_y Cartn_z"
    lines = ["data_x", "loop_", *(f"_atom_site.{name}" for name in fields.split())]
    for k, point in enumerate(np.asarray(xyz, float)):
        atom, place = ("N", "CA", "C")[k % 3], " ".join(map(str, point))
        lines.append(f"ATOM {k + 1} {atom[0]} {atom} . GLY A {k // 3} {place}")
    with TemporaryDirectory() as folder:
        (path := Path(folder, "chain.cif")).write_text("\n".join([*lines, ""]))
        return torus.read_torsions(path)[["phi", "psi", "omega", "link"]].fillna(0)


def contours(x, masses):
    options = {"cells": 12, "masses": masses, **DEGREES}
    ax = torus.plot_ramachandran(TWO, x, ax=new_axes(), **options)
    return np.nan_to_num(ax.lines[0].get_xdata()), ax.collections[0].levels


def components(mass):
    ax = torus.plot_components(TWO, mass=mass, cells=12, ax=new_axes())
    return [contour.levels for contour in ax.collections]


def grid(x):
    axes = torus.plot_pair_grid(ONE.marginal([0]), x, **DEGREES)
    return [bar.get_height() for bar in axes[0, 0].patches]


def length_map(differences):
    ax = torus.plot_length_map(differences, ax=new_axes())
    return ax.images[0].get_clim()


def correlation():
    return torus.js_correlation(one(), **DEGREES).to_numpy()


def densities(fit, new):
    return fit.model.logpdf(new, **DEGREES), fit.model.pdf(new, **DEGREES)


def memberships(fit, new):
    return (
        *densities(fit, new),
        fit.model.responsibilities(new, **DEGREES),
        fit.model.classify(new, **DEGREES),
    )


JOINT = {"columns": ["x"], "on_new_data": densities}
MIXED = JOINT | {"on_new_data": memberships}


def gaussian_copula(x, correlation):
    law = torus.GaussianCopula(ONE.marginals, correlation)
    return law.logpdf(x, **DEGREES), law.sample(3, rng=0)


def predictions(x):
    # A row with no angles has no percentile.
    shares = np.nan_to_num(PAIR.percentile(x, **DEGREES))
    return shares, TWO.conditional_mode(x, 2, **DEGREES)


def rose(x):
    from matplotlib.figure import Figure

    ax = Figure().add_subplot(projection="polar")
    torus.plot_rose(ONE.marginals[0], x, ax=ax, **DEGREES)
    return [bar.get_height() for bar in ax.patches]


CALLS = [
    estimate(
        "fit_density",
        torus.fit_density,
        {"x": two, "weights": weights},
        lambda fit: (fit.score, fit.score_se, fit.summary()),
        **JOINT,
    ).timed(big.clusters, 200, 30_000, call=torus.fit_density),
    Call(
        "GaussianCopula",
        gaussian_copula,
        {
            "x": one,
            "correlation": np.array([[1, 0.5, 0], [0.5, 1, -0.25], [0, -0.25, 1]]),
        },
        changes=[TURNS],
    ).timed(big.clusters, 100, 500_000, call=big.COPULA.logpdf),
    Call(
        "Mixture",
        predictions,
        {"x": lambda: two()[:20, :2].copy()},
        changes=[TURNS],
        rtol=1e-4,  # The gradients come from differences.
        label="percentile and conditional_mode",
        missing_ok=["x"],
    ).timed(big.clusters, 100, 10_000, label="percentile and modes", call=big.predict),
    Call(
        "plot_rose",
        rose,
        {"x": lambda: first_angle() + 0.25},
        changes=[shuffled("x")],
        missing_ok=["x"],
    ).timed(big.clusters, 100, 500_000, call=big.rose),
    estimate(
        "fit_circula",
        torus.fit_circula,
        {"x": one, "weights": weights},
        shape_and_errors,
        1e-3,
        **JOINT,
    ).timed(big.one_cluster, 100, 100_000, call=torus.fit_circula),
    estimate(
        "fit_mixture",
        partial(torus.fit_mixture, n_components="bic", max_components=4),
        {"x": two, "weights": weights},
        shape_and_errors,
        1e-4,  # The curvature comes from differences.
        **MIXED,
    )
    .timed(big.clusters, 200, 10_000, call=torus.fit_mixture)
    .timed(
        big.clusters,
        200,
        200_000,
        label="8 components",
        call=partial(torus.fit_mixture, n_components=8),
    ),
    estimate(
        "js_correlation", torus.js_correlation, {"x": one, "weights": weights}, np.array
    ).timed(
        big.one_cluster,
        100,
        500_000,
        call=lambda x: torus.rank_one(torus.js_correlation(x)),
        names="js_correlation rank_one RankOne",
    ),
    estimate(
        "independence_test",
        partial(torus.independence_test, n_permutations=19),
        {"x": one},
        lambda test: (test.statistic, test.pvalue, test.null),
    ).timed(big.clusters, 100, 20_000, call=torus.independence_test),
    marginal(torus.VonMises).timed(
        big.one_cluster,
        100,
        500_000,
        call=big.one_angle,
        names="VonMises WrappedCauchy",
    ),
    fitted_marginal(torus.VonMises),
    marginal(torus.WrappedCauchy),
    fitted_marginal(torus.WrappedCauchy),
    Call(
        "Circula CirculaDistribution Mixture Conditional",
        joint,
        {
            "x": one,
            "rho": np.array([0.75, 0.5, 0.25]),
            "q": np.array([1, -1, 1]),
            "shares": np.array([3.0, 1.0]),
            "given": np.array([50.0]),
        },
        changes=[TURNS, shuffled("x", follows=(True, True, True, False, False))],
    ).timed(
        big.clusters,
        100,
        500_000,
        call=big.use_mixture,
        names="Mixture CirculaDistribution Circula Conditional",
    ),
    Call("rank_one RankOne", torus.rank_one, {"correlation": correlation}, tuple),
    Call(
        "residue_angles pair_angles fold_chi torsion_periods",
        torsions,
        {"angles": lambda: np.c_[one(), two()[:, 0]], "link": np.arange(150) % 7 > 0},
        indirect=dict.fromkeys(["angles", "link"], "they are put into one table"),
    ).timed(big.residues, 100, 1_000_000, call=big.select),
    Call("plot_ramachandran", contours, {"x": two, "masses": np.array([0.5])}).timed(
        big.clusters,
        100,
        100_000,
        call=big.plots,
        names="plot_ramachandran plot_components plot_pair_grid plot_length_map",
    ),
    Call(
        "read_torsions",
        from_a_file,
        {"xyz": atoms},
        changes=[shifted("xyz", by=1000)],
        indirect={"xyz": "they are written to a file"},
    ).timed(
        big.files,
        1,
        200,
        "files",
        call=lambda paths: list(map(torus.read_torsions, paths)),
    ),
    Call("plot_components", components, {"mass": np.array([0.5])}),
    Call(
        "plot_pair_grid",
        grid,
        {"x": lambda: first_angle() + 0.25},
        changes=[shuffled("x")],
    ),
    Call("plot_length_map", length_map, {"differences": lambda: correlation() - 0.5}),
    Call(
        "fit_mixture",
        lambda x: torus.fit_mixture(x, 2),
        {"x": lambda: np.radians(two())},
        shape_and_errors,
        label="two components, in radians",
        missing_ok=["x"],
    ),
]
