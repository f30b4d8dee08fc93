"""What Quarto has no option for, done on the rendered pages."""

import html
import json
import os
import re
import shutil
from importlib import import_module
from pathlib import Path

import statnb
from tools import ROOT
from tools.chapters import address

# Quarto loads require.js and jQuery from the web for any table. Ours need neither.
WIDGETS = re.compile(r"<script[^>]*(src=\"https:[^>]*>|>define\('jquery'.*?)</script>")
CODE = re.compile(r'<code class="sourceCode python">.*?</code>', re.DOTALL)
IMPORT = re.compile(r"from statnb\.(\w+)[\w.]* import (\([^)]*\)|.*)")
CALL = re.compile(r"(?<![\w.])(?<!def</span> )(?<!class</span> )[\w.]+(?=\()")
MATH = re.compile(r'<span class="math \w+">(.*?)</span>', re.DOTALL)
TITLE = re.compile(r'<header id="title-block-header".*?</header>', re.DOTALL)
STEP = r'(<div class="nav-page nav-page-{}">)(.*?)(</div>)'
HREF = re.compile(r'href="([^"]*)"')


def public_names(part: str) -> list[str]:
    return import_module(f"statnb.{part}").__all__ if part in dir(statnb) else []


def link_calls(text: str, part: str, reference: str) -> str:
    """Link each call of a public name that the page imports, defines or spells out."""
    code = re.sub(r"<[^>]*>", "", "\n".join(CODE.findall(text)))
    homes = dict.fromkeys(re.findall(r"^(?:def|class) (\w+)", code, re.M), part)
    for home, names in IMPORT.findall(code):
        homes |= dict.fromkeys(re.findall(r"\w+", names), home)

    def link(call: re.Match[str]) -> str:
        *owners, name = call[0].split(".")
        home = owners[-1] if owners else homes.get(name, "")
        if name not in public_names(home):
            return call[0]
        return (
            f'<a class="reference" href="{reference}/{home}.html#{name}">{call[0]}</a>'
        )

    return CODE.sub(lambda block: CALL.sub(link, block[0]), text)


def step_over_internals(page: Path, pages: dict[Path, str], direction: str) -> str:
    """The link to the next or previous page that is on the reading path."""
    at = page
    while page.parent.name != "internals":
        step = re.search(STEP.format(direction), pages[at], re.DOTALL)
        if not step or not (href := HREF.search(step[2])):
            break
        at = (at.parent / href[1]).resolve()
        if at.parent.name != "internals":
            return HREF.sub(f'href="{os.path.relpath(at, page.parent)}"', step[2])
    return ""


def without_tex(text: str, page: str) -> str:
    formulas = {html.unescape(tex).strip() for tex in MATH.findall(page)}
    for tex in sorted(formulas, key=len, reverse=True):
        if re.search(r"[\\^_{]", tex):
            text = text.replace(html.escape(tex, quote=False), "…").replace(tex, "…")
    return re.sub(r"\$[^$\n]*[\\^_][^$\n]*\$", "…", text)  # In the labels of figures.


def finish_site(site: Path) -> None:
    pages = {page: page.read_text("utf-8") for page in site.rglob("*.html")}
    notebooks = {address(path): path for path in ROOT.glob("nbs/**/*.ipynb")}
    for page, text in pages.items():
        name = page.relative_to(site)
        reference = os.path.relpath(site / "reference", page.parent)
        text = link_calls(WIDGETS.sub("", text), name.parts[0], reference)
        text = re.sub(r'<link href="[^"]*" rel="(next|prev)">', "", text)
        for direction in ("previous", "next"):
            if step := re.search(STEP.format(direction), text, re.DOTALL):
                link = step_over_internals(page, pages, direction)
                text = text.replace(step[0], step[1] + link + step[3])
        if notebook := notebooks.get(name):
            shutil.copy(notebook, page.parent)
            offer = f'<a href="{notebook.name}" download>Download this notebook</a>'
            text = TITLE.sub(rf'\g<0><p class="download">{offer}</p>', text, count=1)
        page.write_text(text, "utf-8")

    index = json.loads((site / "search.json").read_text("utf-8"))
    for entry in index:
        page = pages[site / entry["href"].partition("#")[0]]
        for field in ("title", "section", "text"):
            entry[field] = without_tex(entry[field], page)
    (site / "search.json").write_text(json.dumps(index), "utf-8")
