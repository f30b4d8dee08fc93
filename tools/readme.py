"""Writes README.md from the cells and stored outputs of nbs/index.ipynb."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from fastcore.nbio import NbCell, read_nb, write_nb
from nbdev.process import NBProcessor

from tools.measurements import headline

NOTICE = "<!-- Exported from nbs/index.ipynb: edit that, then run `make refresh`. -->"
RATIOS = re.compile(r"On one thread, statnb .*")
RELATIVE_LINK = re.compile(r"\]\((?!https?:|#)")


def code_blocks(cell: NbCell, root: Path) -> Iterator[str]:
    if cell.directives_.get("echo") != "false":
        yield f"```python\n{cell.source.strip()}\n```"
    for position, output in enumerate(cell.outputs):
        data = output.get("data", {})
        if "image/png" in data:
            figure = Path("index_files", f"{cell.directives_['label']}-{position}.png")
            (root / figure).parent.mkdir(exist_ok=True)
            (root / figure).write_bytes(base64.b64decode(data["image/png"]))
            description = cell.directives_["fig-alt"].strip('"')
            yield f"![{description}]({figure.as_posix()})"
        elif "text/markdown" in data:
            yield RELATIVE_LINK.sub("](nbs/", "".join(data["text/markdown"]))
        else:
            text = "".join(data.get("text/plain") or output["text"])
            yield indent(text.rstrip(), "    ")


def update_ratios(root: Path) -> None:
    """Rewrite the line of nbs/index.ipynb that quotes benchmarks/results."""
    notebook = read_nb(path := root / "nbs/index.ipynb")
    (cell,) = (cell for cell in notebook.cells if RATIOS.search(cell.source))
    cell.source = RATIOS.sub(headline(), cell.source)
    write_nb(notebook, path)


def write_readme(root: Path) -> None:
    notebook = NBProcessor(nb=read_nb(root / "nbs/index.ipynb"), process=True).nb
    blocks = [NOTICE]
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            blocks.append(RELATIVE_LINK.sub("](nbs/", cell.source))
        elif "hide" not in cell.directives_:
            blocks.extend(code_blocks(cell, root))
    (root / "README.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
