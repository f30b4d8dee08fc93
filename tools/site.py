"""Builds the site into _docs from the notebooks' stored outputs. It runs none of them.

With a sub-package's name it renders only that part, which is quicker while writing.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from nbdev.serve import proc_nbs

from tools import ROOT, measurements
from tools.citations import BIBLIOGRAPHY, with_anchors
from tools.finishing import finish_site
from tools.reference import write_reference
from tools.rivals import rivals

QUARTO_VERSION = "1.9.38"
SITE = ROOT / "_docs"


def quarto_command() -> list[str]:
    """Quarto from PATH, else from conda-forge, else from PyPI. None needs root."""
    if quarto := shutil.which("quarto"):
        return [quarto]
    if micromamba := shutil.which("micromamba"):
        prefix = ROOT / ".quarto-env"
        if not (prefix / "bin/quarto").exists():
            create = [micromamba, "create", "-y", "-q", "-p", prefix]
            package = ["-c", "conda-forge", f"quarto={QUARTO_VERSION}"]
            subprocess.run([*create, *package], check=True)
        return [micromamba, "run", "-p", str(prefix), "quarto"]
    subprocess.run([sys.executable, "-m", "pip", "install", "quarto-cli"], check=True)
    return [str(Path(sys.executable).with_name("quarto"))]


def append(page: Path, text: str) -> None:
    with page.open("a", encoding="utf-8") as file:
        file.write(f"\n{text}\n")


def search_without_a_server() -> None:
    """Browsers let a local page load a script, but not fetch Quarto's search index."""
    index = (SITE / "search.json").read_text(encoding="utf-8")
    (SITE / "search-index.js").write_text(f"searchIndex = {index};", encoding="utf-8")
    script = SITE / "site_libs/quarto-search/quarto-search.js"
    source = script.read_text(encoding="utf-8")
    source = source.replace('window.location.protocol === "file:"', "false")
    source = source.replace('fetch(offsetURL("search.json"))', "loadSearchIndex()")
    script.write_text(source, encoding="utf-8")
    append(script, (ROOT / "tools/search.js").read_text(encoding="utf-8"))


def main(only: list[str]) -> None:
    quarto = quarto_command()
    staged = proc_nbs(force=True)
    packages = sorted(path.parent.name for path in staged.glob("*/index.ipynb"))
    write_reference(staged / "reference", packages)
    append(staged / "performance.qmd", measurements.performance())
    append(staged / "calibration.qmd", measurements.calibration())
    append(staged / "field.qmd", measurements.field())
    append(staged / "field.qmd", rivals())
    entries = with_anchors(BIBLIOGRAPHY.read_text(encoding="utf-8"))
    (staged / BIBLIOGRAPHY.name).write_text(entries, encoding="utf-8")
    for name in set(packages) - set(only or packages) - {"core"}:
        shutil.rmtree(staged / name)
        (staged / f"reference/{name}.qmd").unlink()

    subprocess.run([*quarto, "render", "--no-execute"], cwd=staged, check=True)
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.move(staged / "_site", SITE)
    finish_site(SITE)
    search_without_a_server()
    print(f"Open {(SITE / 'index.html').as_uri()}")


if __name__ == "__main__":
    main(sys.argv[1:])
