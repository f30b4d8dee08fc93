"""Each page and each example of the reference runs from what it shows.

Every id starts with the name of a part, so `-k "[smoothing"` selects one.
"""

import doctest
import inspect
import linecache
import sys
from importlib import import_module
from types import ModuleType

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from tests.support import ROOT
from tools.chapters import alt_text, code_cells, is_visible, pages
from tools.reference import with_imports


def named(path, folder="nbs"):
    return path.relative_to(ROOT / folder).with_suffix("").as_posix()


def runs():
    for page in [ROOT / "nbs/index.ipynb", *pages()]:
        cells = [cell for cell in code_cells(page) if is_visible(cell)]
        quick = [cell for cell in cells if "slow" not in cell.directives_]
        yield pytest.param(page, quick, id=named(page))
        if len(quick) < len(cells):
            yield pytest.param(
                page, cells, id=f"{named(page)}-whole", marks=pytest.mark.slow
            )


@pytest.mark.parametrize(("page", "cells"), list(runs()))
def test_the_visible_cells_run_as_a_script(page, cells, monkeypatch, tmp_path):
    # A lesson may read benchmarks/results; a worked example runs anywhere.
    monkeypatch.chdir(tmp_path if page.stem == "index" else page.parent)
    monkeypatch.setitem(sys.modules, "__main__", script := ModuleType("__main__"))
    with plt.rc_context(), np.printoptions(), pd.option_context("display.precision", 6):
        for cell in cells:
            name = f"<{named(page)}, cell {cell.id}>"
            linecache.cache[name] = (0, None, cell.source.splitlines(True), name)
            exec(compile(cell.source, name, "exec"), vars(script))
            plt.close("all")


@pytest.mark.parametrize(
    "path",
    [p for p in sorted(ROOT.glob("statnb/*/*.py")) if ">>>" in p.read_text("utf-8")],
    ids=lambda path: named(path, "statnb"),
)
def test_examples_need_no_name_that_they_do_not_show(path, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    package = f"statnb.{path.parent.name}"
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=flags | doctest.REPORT_ONLY_FIRST_FAILURE
    )
    for found in doctest.DocTestFinder().find(import_module(f"{package}.{path.stem}")):
        shown = with_imports(inspect.cleandoc(found.docstring), package)
        runner.run(doctest.DocTestParser().get_doctest(shown, {}, found.name, None, 0))
    assert runner.tries and not runner.failures


@pytest.mark.parametrize(
    "path", [ROOT / "nbs/index.ipynb", *pages(), *pages("*/internals")], ids=named
)
def test_every_figure_has_alt_text(path):
    for cell in code_cells(path):
        if any("image/png" in output.get("data", {}) for output in cell.outputs):
            assert alt_text(cell), f"give fig-cap or fig-alt to:\n{cell.source}"
