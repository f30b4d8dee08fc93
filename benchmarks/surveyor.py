"""Times the calls in tests/<sub-package>/calls.py, and writes their survey.json."""

import json
import resource
import signal
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.runner import chosen_work, in_new_process
from benchmarks.timing import peak_mb
from statnb.core import Result, StatnbWarning
from tests.registry import load_timings
from tools.measurements import RESULTS, SURVEY_HEADER, survey_row

BASELINE = "import numba, pandas, scipy.stats"
SMALL_CALL = """
from tests.registry import load_timings
work = load_timings({package!r})[{index}]
work.call(**work.data(work.small))
"""


def process_seconds(code: str) -> float:
    """The least CPU time of two new processes."""
    times = []
    for _ in range(2):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-W", "ignore", "-c", code], check=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times)


def watched(work: Callable[[], Any]) -> tuple[float, float, Any]:
    """The time, the longest stretch in which Python heard no signal, and the answer."""
    heard = [time.process_time()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.process_time()))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    answer = work()
    signal.setitimer(signal.ITIMER_REAL, 0)
    heard.append(time.process_time())
    return heard[-1] - heard[0], float(np.diff(heard).max()), answer


def least(work: Callable[[], Any]) -> float:
    times = [watched(work)[0]]
    while sum(times) < 0.4 and len(times) < 50:
        times.append(watched(work)[0])
    return min(times)


def as_table(value: Any) -> Any:
    if not isinstance(value, np.ndarray) or value.ndim not in (1, 2):
        return value
    return pd.Series(value) if value.ndim == 1 else pd.DataFrame(value)


def describe(result: Result) -> None:
    repr(result), result._repr_html_(), result.summary()


def draw(result: Result) -> None:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure()
    result.plot(figure.add_subplot())
    FigureCanvasAgg(figure).draw()


def warm_costs(package: str, index: int) -> dict[str, Any]:
    warnings.simplefilter("ignore", StatnbWarning)
    work = load_timings(package)[index]
    small, tenth, large = (
        partial(work.call, **work.data(size))
        for size in (work.small, work.large // 10, work.large)
    )
    costs = {"title": work.title, "unit": work.unit, "sizes": [work.small, work.large]}
    small(), tenth()
    costs |= {"small": least(small), "tenth": least(tenth)}
    _, costs["deaf"], answer = watched(large)
    costs |= {"peak_mb": peak_mb(), "large": least(large)}
    tables = {name: as_table(value) for name, value in large.keywords.items()}
    if any(tables[name] is not value for name, value in large.keywords.items()):
        costs["tables"] = least(partial(work.call, **tables))
    if isinstance(answer, Result):
        for name, show in {"summary": describe, "plot": draw}.items():
            show(small())  # Imports and compilation are not the cost in question.
            costs[name], deaf, _ = watched(partial(show, answer))
            costs["deaf"] = max(costs["deaf"], deaf)
    return costs


def run_package(package: str, match: str, baseline: float) -> None:
    path = RESULTS / package / "survey.json"
    earlier = json.loads(path.read_text()) if match and path.exists() else []
    by_title = {row["title"]: row for row in earlier}
    titles = [work.title for work in load_timings(package)]
    for index, title in enumerate(titles):
        if match in title:
            by_title[title] = row = in_new_process(warm_costs, package, index)
            code = SMALL_CALL.format(package=package, index=index)
            row["start_up"] = process_seconds(code) / baseline
            print(" | ".join(survey_row(row)), flush=True)
    rows = [by_title[title] for title in titles if title in by_title]
    path.write_text(json.dumps(rows, indent=1) + "\n")


if __name__ == "__main__":
    packages, match = chosen_work(Path(__file__).parent, "CASES", __doc__)
    baseline = process_seconds(BASELINE)
    print(" | ".join(SURVEY_HEADER))
    for package in packages:
        run_package(package, match, baseline)
