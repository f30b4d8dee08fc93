"""Real communities and surveys, which may not be redistributed, and their subsamples."""

import numpy as np
import pandas as pd

from statnb import species
from tests.support import outside_data


def communities():
    table = pd.read_csv(outside_data("data/species/league_frequencies.csv.gz"))
    return {
        name: species.Frequencies(part.times, part.species)
        for name, part in table.groupby("community")
    }


def surveys():
    """Each survey's counts, as (units, species)."""
    records, tables = (
        pd.read_csv(outside_data("data/species/league_surveys.csv.gz")),
        {},
    )
    for name, part in records.groupby("survey"):
        tables[name] = np.zeros((part.units.iloc[0], part.species.max() + 1))
        tables[name][part.unit, part.species] = part["count"]
    return tables


def thinned(data, share, rng):
    """Keeps each individual with this chance, without listing the species."""
    from scipy.stats import binom

    kept = np.zeros(data.times[-1] + 1, np.int64)
    for r, f in zip(data.times, data.species):
        if f > r:
            kept[: r + 1] += rng.multinomial(f, binom.pmf(np.arange(r + 1), r, share))
        else:
            np.add.at(kept, rng.binomial(r, share, f), 1)
    return species.Frequencies(np.arange(len(kept)), kept)
