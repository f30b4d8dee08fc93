"""Turns the files in benchmarks/results into the tables of the site."""

import json
from collections.abc import Iterable

import pandas as pd

from tools import ROOT

RESULTS = ROOT / "benchmarks/results"


def table(header: list[str], widths: list[int], rows: Iterable[list[str]]) -> str:
    # On a phone each row is a card, where a value needs its column's name beside it.
    labelled = (
        [row[0]]
        + [
            v and f'[{v}]{{data-label="{name}"}}'
            for name, v in zip(header[1:], row[1:])
        ]
        for row in rows
    )
    lines = [header, [":" + "-" * width for width in widths], *labelled]
    text = "\n".join("| " + " | ".join(line) + " |" for line in lines)
    return f"::: {{.measurements .cards}}\n{text}\n:::"


def rounded(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}'):,g}"


def duration(seconds: float) -> str:
    number, unit = (seconds, "s") if seconds >= 1 else (seconds * 1e3, "ms")
    return f"{rounded(number)}\N{NO-BREAK SPACE}{unit}"


def verdict(text: str, goal: str, met: bool) -> str:
    return f"{text} ({goal})" if met else f"{text} (**missed:** {goal})"


def peer_row(case: dict, peer: dict) -> list[str]:
    start = [case["name"], peer["name"], duration(case["seconds"])]
    if "seconds" not in peer:
        return [*start, "missing", "not measured", ""]
    ratio, target = peer["seconds"] / case["seconds"], peer["target"]
    shown = f"{rounded(ratio)}×"
    if not peer["agrees"]:
        shown = "no ratio"
    elif target:
        shown = verdict(shown, f"target {rounded(target)}×", ratio >= target)
    agreement = peer["agreement"] if peer["agrees"] else "**the answers differ**"
    return [*start, duration(peer["seconds"]), shown, agreement]


def cost_row(case: dict) -> list[str]:
    def limited(value: float | None, limit: float | None, unit: str) -> str:
        if value is None:
            return ""
        text = f"{rounded(value)}{unit}"
        return (
            verdict(text, f"limit {limit:g}{unit}", value <= limit) if limit else text
        )

    return [
        case["name"],
        duration(case["seconds"]),
        duration(case["first_call_seconds"]),
        limited(case["peak_mb"], case["memory_limit_mb"], " MB"),
        limited(case["growth"], case["growth_limit"], "×"),
    ]


SURVEY_HEADER = [
    "Call, and its two sizes",
    "Small",
    "Large",
    "10× the data",
    "From pandas",
    "Summary, plot",
    "Peak memory",
    "Ctrl-C",
    "Start-up",
]


def survey_row(row: dict) -> list[str]:
    small, large = row["sizes"]
    start_up = f"{row['start_up']:.1f}×"
    return [
        f"{row['title']}: {small:,} and {large:,} {row['unit']}",
        duration(row["small"]),
        duration(row["large"]),
        f"{row['large'] / row['tenth']:.1f}×",
        f"{row['tables'] / row['large']:.1f}×" if "tables" in row else "",
        ", ".join(duration(row[name]) for name in ("summary", "plot") if name in row),
        f"{rounded(row['peak_mb'])} MB" if row["peak_mb"] else "",
        f"{row['deaf']:.1f} s",
        start_up if row["start_up"] <= 2 else f"**{start_up}**",
    ]


def performance() -> str:
    blocks = []
    for path in sorted(RESULTS.glob("*/timings.json")):
        run = json.loads(path.read_text(encoding="utf-8"))
        cases = run["cases"]
        versions = run["versions"] | {
            peer["package"]: peer["version"]
            for case in cases
            for peer in case["peers"]
            if "version" in peer
        }
        blocks.append(f"## {path.parent.name}")
        if rows := [peer_row(case, peer) for case in cases for peer in case["peers"]]:
            header = ["Work", "Peer", "statnb", "Peer's time", "Ratio", "Agreement"]
            blocks.append(table(header, [26, 18, 11, 11, 17, 17], rows))
        header = ["Work", "Time", "First call", "Peak memory", "10× the data"]
        blocks.append(table(header, [38, 12, 12, 19, 19], map(cost_row, cases)))
        blocks += [f"**{c['name']}.** {c['note']}" for c in cases if c["note"]]
        if (survey := path.with_name("survey.json")).exists():
            calls = map(survey_row, json.loads(survey.read_text(encoding="utf-8")))
            blocks.append(table(SURVEY_HEADER, [31, 10, 9, 7, 8, 11, 10, 7, 7], calls))
        software = ", ".join(f"{name} {number}" for name, number in versions.items())
        blocks.append(
            f"Measured by `make bench PKG={path.parent.name}` on {run['machine']}, "
            f"with {software}."
        )
    return "\n\n".join(blocks)


def headline() -> str:
    """The README's sentence on speed."""

    def ratio(part: str, work: str, name: str) -> str:
        run = json.loads((RESULTS / part / "timings.json").read_text(encoding="utf-8"))
        (case,) = (case for case in run["cases"] if case["name"] == work)
        (peer,) = (peer for peer in case["peers"] if peer["name"] == name)
        if not peer.get("agrees"):
            raise ValueError(f"The README needs an agreeing run of {name} on {work!r}.")
        return rounded(peer["seconds"] / case["seconds"], digits=2)

    bandwidth = ratio("smoothing", "Cross-validated bandwidth, 1,800 points", "R np")
    etas = ratio("events", "ETAS, 13,724 Japanese earthquakes", "SAPP")
    ash = ratio("shrinkage", "ash, 50,000 effects, normal", "ashr")
    return (
        f"On one thread, statnb chooses a bandwidth {bandwidth} times as fast as R's "
        f"`np`, fits ETAS {etas} times as fast as `SAPP`, and runs `ash` {ash} times "
        "as fast as `ashr`."
    )


def miscalibration(rate: pd.Series) -> str:
    """How a rate is off, if by more than 2.5 standard errors and 1.5 points."""
    nominal = rate["nominal"]
    # When every run agrees the sample's error is zero, so take the binomial one.
    error = rate["error"] or (nominal * (1 - nominal) / rate["runs"]) ** 0.5
    excess = rate["rate"] - nominal
    if pd.isna(nominal) or abs(excess) <= max(2.5 * error, 0.015):
        return ""
    if rate["measure"] == "coverage":
        return "too wide" if excess > 0 else "too narrow"
    return "liberal" if excess > 0 else "conservative"


def calibration() -> str:
    def row(rate: pd.Series) -> list[str]:
        measured = f"{rate['rate']:.1%} ± {rate['error']:.1%}"
        if fault := miscalibration(rate):
            measured = f"**{measured} ({fault})**"
        nominal = "" if pd.isna(rate["nominal"]) else f"{rate['nominal']:.0%}"
        runs = f"{rate['runs']:,}"
        return [
            rate["method"],
            rate["setting"],
            rate["measure"],
            nominal,
            measured,
            runs,
        ]

    header = ["Method", "Setting", "Measure", "Nominal", "Measured", "Runs"]
    blocks = []
    for folder in sorted({p.parent for p in RESULTS.glob("*/calibration/*.csv")}):
        rates = pd.concat(map(pd.read_csv, sorted(folder.glob("*.csv"))))
        rows = (row(rate) for _, rate in rates.iterrows())
        blocks += [f"## {folder.parent.name}"]
        blocks += [table(header, [24, 30, 13, 9, 17, 7], rows)]
    return "\n\n".join(blocks)


def _first_few(names: list[str], most: int = 8) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def field() -> str:
    runs = pd.concat(map(pd.read_csv, sorted(RESULTS.glob("field/*.csv"))))
    checks, scores = [], []
    for run in runs.to_dict("records"):
        method = f"`{run['method']}`"
        checks.append(
            [
                method,
                f"{run['run']:,} of {run['suitable']:,}",
                f"{run['compared']:,}" if run["compared"] else "",
                f"{run['warned']:,}",
                f"{run['missed']:,}",
                duration(run["most_seconds"]),
            ]
        )
        if not run["scored"]:
            continue
        counts = [f"{run[name]:,}" for name in ("scored", "won", "lost")]
        worst = f"{rounded(run['worst_ratio'])} ({run['worst_table']})"
        scores.append([method, *counts, f"{run['median_ratio']:.2f}", worst])
    misses = pd.read_csv(ROOT / "tests/field/known_misses.csv")
    causes = [
        [f"`{method}`", str(cause), _first_few(list(rows["table"].unique()))]
        for (method, cause), rows in misses.groupby(["method", "cause"])
    ]
    header = [
        "Method",
        "Tables run",
        "Compared",
        "Warned",
        "Missed",
        "Slowest call",
    ]
    blocks = ["## Results", table(header, [24, 20, 16, 12, 12, 16], checks)]
    header = ["Method", "Scored", "Won", "Lost", "Median ratio", "Worst ratio"]
    blocks += [
        "Each ratio is our held-out loss over the baseline's. A table is won or lost "
        "when one loss is over 1.1 times the other.",
        table(header, [24, 10, 8, 8, 12, 38], scores),
        "## Known misses",
        table(["Method", "Cause", "Tables"], [22, 42, 36], causes),
    ]
    return "\n\n".join(blocks)
