"""The package as users get it: built, installed elsewhere, and without our tools."""

import subprocess
import sys
import venv

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow

USE = """
import importlib.util, numpy as np, statnb
assert not any(importlib.util.find_spec(name) for name in ("nbdev", "IPython", "fastcore"))
for name in dir(statnb):
    getattr(statnb, name)
x = np.linspace(0, 1, 200)
assert abs(statnb.smoothing.local_polynomial(x, x * x, degree=2)(0.5) - 0.25) < 1e-9
assert len(statnb.datasets.ridgecrest()) > 800
"""


def test_a_wheel_built_from_the_sdist_works_alone(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "-o", tmp_path, ROOT], check=True)
    venv.create(tmp_path / "env", with_pip=True)
    python, (wheel,) = tmp_path / "env/bin/python", tmp_path.glob("*.whl")
    subprocess.run([python, "-I", "-m", "pip", "install", "-q", wheel], check=True)
    subprocess.run([python, "-I", "-c", USE], check=True, cwd=tmp_path)
