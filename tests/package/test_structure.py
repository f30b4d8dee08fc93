"""Rules for the package and the book as wholes."""

import ast
import inspect
import json
import re
import subprocess
import sys
from importlib import import_module

import pytest

import statnb
from statnb.core import Result
from tests.support import ROOT

PACKAGES = sorted(path.parent.name for path in ROOT.glob("statnb/*/__init__.py"))
MAY_ALSO_IMPORT = {"curves": {"smoothing"}, "inverse": {"gaussian", "spectra"}}


def imported_by(path):
    """The absolute names of the modules that a file imports, anywhere in it."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = path.relative_to(ROOT).parts[: -node.level] if node.level else ()
            yield ".".join([*base, *filter(None, [node.module])])


@pytest.mark.parametrize("package", PACKAGES)
def test_imports_keep_to_the_layers(package):
    names = {
        n for path in ROOT.glob(f"statnb/{package}/*.py") for n in imported_by(path)
    }
    ours = {name.split(".")[1] for name in names if name.startswith("statnb.")}
    assert ours <= {package, "core"} | MAY_ALSO_IMPORT.get(package, set())
    assert not {name.split(".")[0] for name in names} & {"nbdev", "fastcore", "IPython"}


@pytest.mark.parametrize("package", PACKAGES)
def test_public_names_are_documented_and_hide_no_module(package):
    module = getattr(statnb, package)
    assert package in dir(statnb)
    for name in module.__all__:
        assert inspect.getdoc(getattr(module, name)), name
        assert not (ROOT / "statnb" / package / f"{name}.py").exists(), name


@pytest.mark.parametrize("package", PACKAGES)
def test_every_result_type_is_under_the_contract(package):
    public = [
        getattr(getattr(statnb, package), n) for n in getattr(statnb, package).__all__
    ]
    kinds = {k for k in public if inspect.isclass(k) and issubclass(k, Result)} - {
        Result
    }
    if kinds:
        entries = [
            entry
            for path in ROOT.glob(f"tests/{package}/test_*.py")
            if "test_contract = contract(" in path.read_text(encoding="utf-8")
            for entry in import_module(
                f"tests.{package}.{path.stem}"
            ).test_contract.entries
        ]
        assert not {
            k for k in kinds if not any(isinstance(e.result, k) for e in entries)
        }


def test_importing_the_root_loads_no_library():
    code = "import sys, statnb; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", code], cwd=ROOT, text=True
    ).split()
    assert not {"numpy", "numba", "pandas", "matplotlib"} & set(loaded)


def test_a_second_process_compiles_nothing():
    code = """
import numpy as np, statnb
from numba.core import event
x = np.linspace(0, 1, 500)
with event.install_recorder("numba:compile") as compiled:
    statnb.smoothing.local_polynomial(x, np.sin(9 * x), bandwidth=0.1)(x)
print(len(compiled.buffer))
"""
    runs = [
        subprocess.check_output([sys.executable, "-c", code], cwd=ROOT)
        for _ in range(2)
    ]
    assert int(runs[1]) == 0


def prose_of(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".ipynb":
        return text
    cells = json.loads(text)["cells"]
    return "\n".join(
        "".join(c["source"]) for c in cells if c["cell_type"] == "markdown"
    )


def test_links_between_pages_lead_somewhere():
    pages = [
        *ROOT.glob("*.md"),
        *ROOT.glob("nbs/**/*.ipynb"),
        *ROOT.glob("nbs/**/*.qmd"),
    ]
    generated = {ROOT / "nbs/reference" / f"{package}.qmd" for package in PACKAGES}
    broken = [
        (str(page.relative_to(ROOT)), link)
        for page in pages
        for link in re.findall(
            r"\]\(([\w./-]+\.(?:ipynb|qmd|md|png))[#)]", prose_of(page)
        )
        if not (target := (page.parent / link).resolve()).exists()
        and (target not in generated or page.suffix == ".md")
    ]
    assert not broken
