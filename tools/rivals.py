"""Gathers each part's held-out comparison with other packages into one table."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tools.measurements import RESULTS, table

SCATTERPLOTS = "[Scatterplots](smoothing/09_averaging.ipynb#how-well-it-works)"
VISITS = "[A subject's visits](curves/07_components.ipynb#how-well-it-works)"
ONE_GROUP = "[New species, one group](species/05_stable_beta.ipynb)"
GROUPS = (
    "[New species, several groups]"
    "(species/internals/fitting.ipynb#how-good-are-the-predictions)"
)
ANGLES = "[Densities of angles](torus/09_stacking.ipynb#does-it-pay)"


def _rows(job: str, ratios: pd.DataFrame) -> Iterator[list[str]]:
    """`ratios` is our loss over a rival's, with a row for each data set."""
    for rival, column in ratios.items():
        if len(known := column.dropna()):
            typical = np.exp(np.log(known).mean())
            worst = f"{known.max():.2f} ({known.idxmax()})"
            yield [job, str(rival), f"{typical:.2f}", worst]


def _errors(path: str, index: str, ours: str) -> pd.DataFrame:
    errors = pd.read_csv(RESULTS / path).pivot(
        index=index, columns="method", values="error"
    )
    return errors.drop(columns=ours).rdiv(errors[ours], axis=0)


def rivals() -> str:
    league = pd.read_csv(RESULTS / "smoothing/league.csv", index_col="method")
    typical, _, worst = league.loc["statnb"]
    against = f"{worst:.2f}, against the best of `gam` and `loess`"
    visits = pd.read_csv(RESULTS / "curves/held_out.csv", index_col="study")
    groups = _errors("species/prediction.csv", "setting", "default")
    scores = pd.read_csv(RESULTS / "torus/densities.csv", index_col="data")
    leads = scores[["von Mises", "Gaussian", "KDE"]].sub(scores["stack"], axis=0)
    rows = [
        [SCATTERPLOTS, "gam", f"{typical:.2f}", against],
        *_rows(VISITS, visits.drop(index="average", columns="coverage")),
        *_rows(ONE_GROUP, _errors("species/league.csv", "data", "stable-beta")),
        *_rows(GROUPS, groups[["HPY", "Chao, pooled", "Good-Toulmin, pooled"]]),
        *_rows(ANGLES, np.exp(leads.div(scores["angles"], axis=0))),
    ]
    return "\n\n".join(
        [
            "## Against stronger rivals",
            "The baselines above are plain on purpose. Each of these lessons scores a "
            "default on held-out real data beside other methods, and gives the details. "
            "A ratio is our loss over the rival's, so one above 1 is a defeat.",
            table(["Job", "Rival", "Geometric mean", "Worst"], [28, 22, 14, 36], rows),
        ]
    )
