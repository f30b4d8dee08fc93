"""Promises that need a process of their own: limits under a cap, and Ctrl-C.

The caps are loose. They tell a refusal from an attempt, and measure no speed.
"""

import os
import select
import signal
import subprocess
import sys

import pytest

from tests.support import ROOT

pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")

PRELUDE = "import numpy as np, pandas as pd, pytest\nrng = np.random.default_rng(0)\n"


def run_capped(code, *, memory_mb=2000, seconds=60):
    """Runs `code` with `np`, `pd`, `pytest` and `rng`, within this memory and CPU time."""
    caps = f"""
import resource, sys
if sys.platform != "darwin":  # macOS has no working cap on memory.
    resource.setrlimit(resource.RLIMIT_DATA, ({memory_mb} * 10**6,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, ({seconds},) * 2)
"""
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", caps + PRELUDE + code]
    run = subprocess.run(
        command, cwd=ROOT, env=one_thread, capture_output=True, text=True
    )
    assert run.returncode == 0, f"exit {run.returncode}\n{run.stderr[-2000:]}"


def assert_stops_on_ctrl_c(code, *, bar):
    """On a terminal, `code` shows a bar named `bar`, and then yields to Ctrl-C.

    Give it work that would last for minutes.
    """
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    # A background job inherits a SIGINT that is ignored.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-c", listen + PRELUDE + code]
    with subprocess.Popen(command, cwd=ROOT, stderr=terminal) as child:
        try:
            shown = b""
            while bar.encode() not in shown:
                assert select.select([screen], [], [], 120)[0], shown.decode()
                shown += os.read(screen, 4096)
                assert b"Traceback" not in shown, shown.decode()
            child.send_signal(signal.SIGINT)
            while b"KeyboardInterrupt" not in shown:
                assert select.select([screen], [], [], 15)[0], "Ctrl-C was ignored"
                shown += os.read(screen, 4096)
        finally:
            child.kill()
            os.close(screen)
            os.close(terminal)
