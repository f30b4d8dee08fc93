"""Fits to real catalogues and streams, which need files that may not be shipped."""

import warnings

import numpy as np
import pandas as pd

from benchmarks.cases import Agreement, Case, Data, Peer
from benchmarks.events_data import FOLDER, SPLITS, catalogue, period, split
from statnb import events


def quietly(model: type[events.PointProcess], data, **settings) -> events.Fit:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return events.fit(model, data(), **settings)


def switzerland(data: Data) -> events.Fit:
    box, m0, years = SPLITS["switzerland"]
    return events.fit(events.SpaceTimeETAS, period(data["table"], box, m0, years[:3]))


def etas(data: Data) -> dict[str, float]:
    """The peer's estimates, in our parameters. It starts from its own Swiss values."""
    from etas.inversion import ETASParameterCalculation

    (west, south, east, north), m0, years = SPLITS["switzerland"]
    names = "log10_mu log10_k0 a log10_c omega log10_tau log10_d gamma rho"
    start = (-6.21, -2.75, 1.13, -2.85, -0.13, 3.57, -0.51, 0.15, 0.63)
    run = ETASParameterCalculation(
        {
            "catalog": data["table"].drop(columns="mc"),
            "auxiliary_start": years[0],
            "timewindow_start": years[1],
            "timewindow_end": years[2],
            "theta_0": dict(zip(names.split(), start)),
            "mc": m0,
            "delta_m": 0.1,
            "coppersmith_multiplier": 100,
            "shape_coords": [
                [south, west],
                [south, east],
                [north, east],
                [north, west],
            ],
        }
    )
    run.prepare()
    found = run.invert()
    mu, k0, c, tau, d = (
        10 ** found[f"log10_{n}"] for n in ("mu", "k0", "c", "tau", "d")
    )
    gamma, rho = found["gamma"], found["rho"]
    in_time = {"mu": mu * run.area, "K": k0 * np.pi / rho / d**rho, "c": c, "tau": tau}
    in_time |= {"alpha": found["a"] - gamma * rho, "p": 1 + found["omega"]}
    return in_time | {"d": d, "gamma": gamma, "rho": rho}


def predicts_better(ours: events.Fit, theirs: dict[str, float]) -> bool:
    data, later = split(catalogue("switzerland"), *SPLITS["switzerland"])
    peer = events.fit(events.SpaceTimeETAS, data, background="uniform", fixed=theirs)
    return ours.score(later).total > peer.score(later).total + 0.12


def san_jacinto(scale: int) -> Data:
    """The fitted years, `scale` times in a row, with each later copy moved by 100 m."""
    table = catalogue("san_jacinto").query("time < '2016'")
    copies, rng = [table], np.random.default_rng(0)
    for k in range(1, scale):
        copy = table.query("time >= '2009'").copy()
        copy["time"] += k * pd.Timedelta(days=2556)
        copy[["longitude", "latitude"]] += rng.normal(0, 0.001, (len(copy), 2))
        copies.append(copy)
    end = pd.Timestamp("2009") + scale * pd.Timedelta(days=2556)
    return {"table": pd.concat(copies), "end": str(end)}


def fault_zone(data: Data) -> float:
    box, m0, years = SPLITS["san_jacinto"]
    checked = period(data["table"], box, m0, (*years[:2], data["end"]))
    return events.fit(events.SpaceTimeETAS, checked).loglik


def trips(scale: int) -> Data:
    start = pd.read_csv(FOLDER / "bike_trips.csv.gz", parse_dates=["start"])["start"]
    return {"days": ((start - pd.Timestamp("2018")) / pd.Timedelta("1D")).to_numpy()}


def cyclic(data: Data) -> events.Fit:
    days = data["days"]
    return events.fit(events.Hawkes, events.Events(days[days < 270], 270), period=1)


def tick(data: Data) -> tuple:
    """The peer's hourly baseline, its branching ratios and their decay rates."""
    from tick.hawkes import HawkesSumExpKern

    days = data["days"]
    shortest = np.quantile(np.diff(np.unique(days[days < 270])), 0.01)
    decays = 1 / np.geomspace(shortest, 54, 12)[::3]
    options = {"penalty": "none", "max_iter": 2000, "tol": 1e-9}
    model = HawkesSumExpKern(decays, n_baselines=24, period_length=1, **options)
    model.fit([days[days < 270].copy()])
    return model.baseline[0], model.adjacency[0, 0], decays


def scores_higher(ours: events.Fit, theirs: tuple) -> bool:
    (hourly, eta, decays), days = theirs, trips(1)["days"]
    later, lag = days[days >= 270], days[days >= 270, None] - days
    lam, spent = hourly[(later % 1 * 24).astype(int)], 95 * hourly.mean()
    for weight, beta in zip(eta, decays):
        lam += (
            weight * beta * np.sum(np.exp(-beta * np.abs(lag)), axis=1, where=lag > 0)
        )
        left = np.exp(-beta * np.maximum(np.subtract.outer([270, 365], days), 0))
        spent += weight * np.sum(left[0] - left[1])
    peer = (np.log(lam).sum() - spent) / len(later)
    return ours.score(events.Events(days, (270, 365))).total > peer


def trades(data: Data) -> float:
    return quietly(
        events.PowerHawkes, lambda: events.Events(data["ms"], 23_400_000)
    ).loglik


def districts(data: Data) -> float:
    def cases() -> events.Events:
        table, window = data["table"], ("2014-05-18", "2015-09-13")
        return events.Events(
            table["onset"], window, components=table["district"], resolution="1D"
        )

    return quietly(events.MultiHawkes, cases).loglik


REAL_CASES = [
    Case(
        "Space-time ETAS, 780 Swiss earthquakes",
        lambda scale: {"table": catalogue("switzerland")},
        switzerland,
        [
            Peer(
                "etas",
                "etas",
                etas,
                Agreement("our held-out score is 0.12 higher", predicts_better),
                target=200,
            )
        ],
        note="etas is github.com/lmizrahi/etas at 097f08b, with a uniform background.",
    ),
    Case(
        "Space-time ETAS, 15,217 earthquakes at San Jacinto",
        san_jacinto,
        fault_zone,
        growth_limit=20,
    ),
    Case(
        "Hawkes with a daily cycle, 3,477 bicycle trips",
        trips,
        cyclic,
        [
            Peer(
                "tick",
                "tick",
                tick,
                Agreement("our held-out score is higher", scores_higher),
                target=3,
            )
        ],
        note="tick is given 24 hourly baselines and every third of our delays.",
    ),
    Case(
        "Power law on rounded times, 39,195 trades",
        lambda scale: {"ms": pd.read_csv(FOLDER / "trades.csv.gz")["millisecond"]},
        trades,
    ),
    Case(
        "Fourteen components on rounded times, 11,903 Ebola cases",
        lambda scale: {
            "table": pd.read_csv(
                FOLDER / "ebola_sierra_leone.csv.gz", parse_dates=["onset"]
            )
        },
        districts,
    ),
]
