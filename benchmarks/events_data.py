"""Real catalogues, split as in the EarthquakeNPP benchmark. They may not be shipped."""

import numpy as np
import pandas as pd

from statnb import events
from tools import ROOT

FOLDER = ROOT.parent / "shared/data/events"
# The box, m0, and the years in which the history, the fit and the test begin and end.
SPLITS = {
    "san_jacinto": ((-117, 33, -116, 34), 1.0, ("2008", "2009", "2016", "2018")),
    "switzerland": ((5.85, 45.7, 10.6, 47.9), 2.3, ("1992", "1997", "2017", "2022")),
}


def catalogue(name: str) -> pd.DataFrame:
    table = pd.read_csv(FOLDER / f"{name}.csv.gz", parse_dates=["time"])
    return table.assign(magnitude=np.floor(table["magnitude"] / 0.1 + 0.5) * 0.1)


def period(table: pd.DataFrame, box: tuple, m0: float, years: tuple) -> events.Events:
    """The events of the last two `years`, with history from the first."""
    import shapely

    rows = table[(table["time"] >= years[0]) & (table["time"] < years[-1])]
    return events.Events(
        rows["time"],
        years[-2:],
        rows["magnitude"],
        m0,
        locations=rows[["longitude", "latitude"]],
        region=shapely.box(*box),
    )


def split(
    table: pd.DataFrame, box: tuple, m0: float, years: tuple
) -> list[events.Events]:
    return [period(table, box, m0, years[:k]) for k in (3, 4)]
