"""Cleans the notebooks and exports the package and the README from them.

The export runs in an empty folder, so hand edits and orphaned modules show up as
differences. Only files that differ are copied back: numba's cache is keyed on file
times, and rewriting everything would recompile everything.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools import ROOT
from tools.readme import update_ratios, write_readme

GENERATED = ("statnb/**/*.py", "nbs/**/*.ipynb", "README.md", "index_files/*")
IGNORED = shutil.ignore_patterns("katex", ".*")


def export_to(folder: Path) -> None:
    shutil.copytree(ROOT / "nbs", folder / "nbs", ignore=IGNORED)
    shutil.copy(ROOT / "pyproject.toml", folder)
    update_ratios(folder)
    for command in ("nbdev-clean", "nbdev-export"):
        subprocess.run(Path(sys.executable).with_name(command), cwd=folder, check=True)
    write_readme(folder)


def generated_files(folder: Path) -> dict[Path, bytes]:
    return {
        path.relative_to(folder): path.read_bytes()
        for pattern in GENERATED
        for path in folder.glob(pattern)
        if ".ipynb_checkpoints" not in path.parts
    }


def imported_modules(module: Path) -> set[Path]:
    """Our modules that `module` imports. nbdev leaves some imports absolute."""
    found = re.findall(r"from (\.+|statnb\.)([\w.]*) import", module.read_text("utf-8"))
    targets = [
        (
            ROOT / "statnb" if start == "statnb." else module.parents[len(start) - 1]
        ).joinpath(*name.split("."))
        for start, name in found
    ]
    files = (f for t in targets for f in (t.with_suffix(".py"), t / "__init__.py"))
    return {file for file in files if file.exists()}


def drop_stale_machine_code() -> None:
    """numba does not notice when a callee in another file changes, so we do."""
    imports = {m: imported_modules(m) for m in ROOT.glob("statnb/**/*.py")}
    for module in imports:
        needed = {module}
        while more := set().union(*(imports[m] for m in needed)) - needed:
            needed |= more
        last_change = max(path.stat().st_mtime for path in needed)
        for cached in module.parent.glob(f"__pycache__/{module.stem}.*.nb[ic]"):
            if cached.stat().st_mtime < last_change:
                cached.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only report differences")
    check_only = parser.parse_args().check

    current = generated_files(ROOT)
    with tempfile.TemporaryDirectory() as folder:
        export_to(Path(folder))
        fresh = generated_files(Path(folder))
    changed = sorted(p for p in current | fresh if current.get(p) != fresh.get(p))
    if check_only and changed:
        listing = "".join(f"\n  {path}" for path in changed)
        sys.exit(f"Out of step with the notebooks; run `make export`:{listing}")

    for path in changed:
        if path in fresh:
            (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
            (ROOT / path).write_bytes(fresh[path])
        else:
            (ROOT / path).unlink()
    drop_stale_machine_code()


if __name__ == "__main__":
    main()
