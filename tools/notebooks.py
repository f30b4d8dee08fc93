"""Runs nbdev-test, and keeps each stored figure whose pixels barely changed."""

import argparse
import base64
import io
import re
import subprocess
import sys
from pathlib import Path

from fastcore.nbio import read_nb, write_nb
from PIL import Image, ImageChops, ImageFilter, ImageStat

from tools.chapters import code_cells, is_visible, pages

STYLE_ONLY = {"from statnb.core.book import start_chapter", "start_chapter()", ""}


def runs_as_a_page(path: Path) -> bool:
    """Whether the test of the visible cells leaves nothing in this notebook to check."""
    hidden = [cell.source for cell in code_cells(path) if not is_visible(cell)]
    return path in pages() and set("\n".join(hidden).splitlines()) <= STYLE_ONLY


def look_alike(*pngs: str) -> bool:
    """True if a few edges moved by a pixel; false for a new point, digit or shading."""
    images = (Image.open(io.BytesIO(base64.b64decode(png))) for png in pngs)
    old, new = (im.convert("RGB").filter(ImageFilter.BoxBlur(2)) for im in images)
    change = ImageStat.Stat(ImageChops.difference(old, new))
    largest = max(high for _, high in change.extrema)
    return old.size == new.size and largest <= 64 and max(change.mean) <= 0.25


def figures(notebook: dict) -> dict[tuple[str, int], dict]:
    return {
        (cell["id"], position): output["data"]
        for cell in notebook["cells"]
        for position, output in enumerate(cell.get("outputs", []))
        if "image/png" in output.get("data", {})
    }


def restore_figures(path: Path, stored: dict[tuple[str, int], dict]) -> None:
    notebook = read_nb(path)
    for key, data in figures(notebook).items():
        if key in stored and look_alike(stored[key]["image/png"], data["image/png"]):
            data["image/png"] = stored[key]["image/png"]
    write_nb(notebook, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unseen", action="store_true", help="skip what pages cover")
    options, arguments = parser.parse_known_args()
    target = Path(arguments[-1]).resolve()
    paths = [target] if target.is_file() else list(target.rglob("*.ipynb"))
    if options.unseen:
        names = {re.escape(path.name) for path in paths if not runs_as_a_page(path)}
        arguments += ["--file-re", f"^({'|'.join(names)})$"]
    stored = {path: figures(read_nb(path)) for path in paths if "--save" in arguments}
    run = subprocess.run([Path(sys.executable).with_name("nbdev-test"), *arguments])
    for path in stored:
        restore_figures(path, stored[path])
    sys.exit(run.returncode)


if __name__ == "__main__":
    main()
