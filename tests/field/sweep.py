"""Runs one method over the tables that suit it, and keeps what went wrong."""

import os
import time
import warnings
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from statnb import StatnbWarning
from tests.field.tables import seed, tables
from tests.support import ROOT, record

FAR_BEHIND = 2  # Times the baseline's loss on held-out rows.


class Refused(Exception):
    """statnb raised an error on ordinary data."""


@dataclass
class Trial:
    """What happened on one table. `misses` maps a check to what it saw."""

    table: str
    seconds: float = 0.0
    warned: bool = False
    compared: bool = False  # With an independent oracle.
    ratio: float = np.nan
    misses: dict = field(default_factory=dict)

    def call(self, function, *arguments, **options):
        """Calls statnb, and notes the CPU time, any doubt and any stray warning."""
        start = time.process_time()
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                answer = function(*arguments, **options)
            except Exception as error:
                raise Refused(f"{type(error).__name__}: {error}") from error
        self.seconds = max(self.seconds, time.process_time() - start)
        for warning in caught:
            if issubclass(warning.category, StatnbWarning):
                self.warned = True
            else:
                self.misses["stray warning"] = str(warning.message)
        return answer

    def no_silent_nan(self, **values):
        lost = [name for name, value in values.items() if np.isnan(value).any()]
        if lost and not self.warned:
            self.misses["silent NaN"] = ", ".join(lost)

    def close(self, check, ours, theirs, tolerance):
        gap = np.asarray(np.abs(np.subtract(ours, theirs)) / tolerance).max(initial=0)
        if not gap <= 1:
            self.misses[check] = f"off by {gap:.2g} times the tolerance"

    def losses(self, ours, baseline):
        self.ratio = ours / baseline
        if not self.ratio <= FAR_BEHIND:
            self.misses["far behind"] = f"{self.ratio:.3g} times the baseline's loss"

    def predicts(self, truth, ours, baseline):
        """Compares squared errors. Both count as exact within 1e-6 of the data's size."""
        truth = np.asarray(truth, dtype=float)
        exact = 1e-12 * (np.mean(truth**2) or 1)
        self.losses(
            *(np.mean((truth - np.asarray(p)) ** 2) + exact for p in (ours, baseline))
        )


def run(name, case, check):
    trial = Trial(name)
    try:
        # Warnings from the oracles and baselines are not ours; `call` catches those.
        with warnings.catch_warnings(action="ignore"):
            check(trial, *case)
    except Refused as error:
        trial.misses["refused"] = str(error)
    return trial


def cases(choose):
    """`choose(table, rng)` gives a check's arguments, or None if the table does not suit."""
    chosen = {n: choose(t, np.random.default_rng(seed(n))) for n, t in tables().items()}
    return {name: case for name, case in chosen.items() if case is not None}


def sweep(method, choose, check, known_miss):
    """Fails unless the misses are exactly those in known_misses.csv, then records.

    FIELD_TABLES=50 keeps only the first 50 suitable tables of the seeded order.
    """
    suitable = cases(choose)
    names = list(suitable)[: int(os.environ.get("FIELD_TABLES", len(suitable)))]
    trials = [run(name, suitable[name], check) for name in names]
    # The slowest call may have been compiling, so time it again until it is a rerun.
    again = set()
    while (slowest := max(trials, key=lambda t: t.seconds)).table not in again:
        again.add(slowest.table)
        slowest.seconds = run(slowest.table, suitable[slowest.table], check).seconds

    found = {(t.table, c): seen for t in trials for c, seen in t.misses.items()}
    listed = pd.read_csv(ROOT / "tests/field/known_misses.csv")
    listed = listed[(listed.method == method) & listed.table.isin(names)]
    known = set(zip(listed.table, listed.check))
    assert not {miss: seen for miss, seen in found.items() if miss not in known}
    assert not known - found.keys(), "mended: take these off the list"
    record(f"field/{method}", [summary(method, trials, len(suitable))])
    if known:
        known_miss(f"{len(known)} misses in known_misses.csv", not found)


def summary(method, trials, suitable):
    ratios = pd.Series({trial.table: trial.ratio for trial in trials}).dropna()
    seconds = pd.Series({trial.table: trial.seconds for trial in trials})
    return {
        "method": method,
        "suitable": suitable,
        "run": len(trials),
        "warned": sum(trial.warned for trial in trials),
        "compared": sum(trial.compared for trial in trials),
        "missed": sum(bool(trial.misses) for trial in trials),
        "scored": len(ratios),
        "median_ratio": ratios.median(),
        "lost": (ratios > 1.1).sum(),
        "won": (ratios < 1 / 1.1).sum(),
        "worst_ratio": ratios.max(),
        "worst_table": ratios.idxmax() if len(ratios) else "",
        "median_seconds": seconds.median(),
        "most_seconds": seconds.max(),
        "slowest_table": seconds.idxmax(),
        "over_5_seconds": (seconds > 5).sum(),
    }
