"""Measurements of one call. The runner gives each a new process of its own."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cases import Case, Data, Peer

# Repeat a call until it has used this many seconds. timing.R follows the same rule.
BUDGET = 1.5


def load_cases(package: str) -> list[Case]:
    return import_module(f"benchmarks.{package}").CASES


def once(call: Callable[[Data], Any], data: Data) -> tuple[float, Any]:
    start = time.process_time()
    answer = call(data)
    return time.process_time() - start, answer


def best(call: Callable[[Data], Any], data: Data) -> tuple[float, Any]:
    """The best time. A first run may hold imports, so it stands only if it is long."""
    first, answer = once(call, data)
    times = []
    while first < 5 * BUDGET and sum(times) < BUDGET and len(times) < 200:
        times.append(once(call, data)[0])
    return min([first, *times]), answer


def peak_mb() -> float | None:
    """Linux's high-water mark. Unlike `ru_maxrss`, it is not inherited from a parent."""
    status = Path("/proc/self/status")
    if not status.exists():
        return None
    return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def first_call(package: str, index: int) -> float:
    case = load_cases(package)[index]
    return once(case.call, case.data(1))[0]


def warm_calls(package: str, index: int) -> tuple[dict[str, Any], Any]:
    case = load_cases(package)[index]
    data = case.data(1)
    case.call(data)
    memory = peak_mb()
    seconds, answer = best(case.call, data)
    growth = best(case.call, case.data(10))[0] / seconds if case.growth_limit else None
    return {"seconds": seconds, "peak_mb": memory, "growth": growth}, answer


def r_peer(peer: Peer, data: Data) -> dict[str, Any] | None:
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for variable, value in data.items():
            array = np.asarray(value)
            if array.dtype.kind in "biuf":
                flat = [[array.ndim], array.shape, array.ravel(order="F")]
                np.concatenate(flat, dtype=float).tofile(folder / f"{variable}.in")
        (folder / "call.R").write_text(peer.call)
        script = Path(__file__).with_name("timing.R")
        command = ["Rscript", script, peer.package, str(BUDGET)]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        if not (folder / "run.json").exists():
            return None
        run = json.loads((folder / "run.json").read_text())
        return run | {"answer": np.fromfile(folder / "answer.out")}


def peer_calls(package: str, index: int, position: int) -> dict[str, Any] | None:
    """A peer's time, version and answer, or None when it is not installed."""
    case = load_cases(package)[index]
    peer = case.peers[position]
    if isinstance(peer.call, str):
        return r_peer(peer, case.data(1))
    try:
        version = metadata.version(peer.package)
    except metadata.PackageNotFoundError:
        return None
    seconds, answer = best(peer.call, case.data(1))
    return {"seconds": seconds, "version": version, "answer": answer}
