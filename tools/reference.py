"""Writes the API reference: one page a sub-package, from its public docstrings."""

import inspect
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path
from textwrap import dedent, indent

from statnb._modidx import d as module_index

SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
FIELD = re.compile(r"^(\S.*)\n?((?:[ \t]+.*\n?)*)", re.MULTILINE)
EXAMPLE = re.compile(r"^>>>.*\n?(?:.+\n?)*", re.MULTILINE)
FIELD_SECTIONS = {"Parameters", "Attributes", "Returns", "Raises", "Warns"}


def bullet(field: re.Match[str]) -> str:
    name, _, kind = field[1].partition(" : ")
    head = f"`{name}` (*{kind}*)" if kind else f"`{name}`"
    body = indent(dedent(field[2]), "  ").strip()
    return f"- {head}: {body}\n" if body else f"- {head}\n"


def docstring(thing: object) -> str:
    """A numpydoc docstring as Markdown."""
    lead, *sections = SECTION.split(inspect.getdoc(thing) or "")
    parts = [lead]
    for title, body in zip(sections[::2], sections[1::2]):
        parts += [f"**{title}**"]
        parts += [FIELD.sub(bullet, body) if title in FIELD_SECTIONS else body]
    text = "\n\n".join(parts)
    return EXAMPLE.sub(lambda found: f"```python\n{found[0].rstrip()}\n```\n", text)


def signature(name: str, function: object) -> str:
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    return f"```{{.python .signature}}\n{name}{inspect.Signature(parameters)}\n```"


def members(cls: type, public: set[str]) -> list[str]:
    """A class's methods and properties. Those of a public base class are only linked."""
    blocks, inherited = [], {}
    for name in dir(cls):
        owner = next(base for base in cls.__mro__ if name in vars(base))
        if name.startswith("_") and name != "__call__":
            continue
        if not owner.__module__.startswith("statnb"):
            continue
        if owner is not cls and owner.__name__ in public:
            inherited.setdefault(owner.__name__, []).append(f"`{name}`")
            continue
        member = getattr(cls, name)
        if isinstance(member, property | cached_property):
            blocks += [f"```{{.python .signature}}\n.{name}\n```", docstring(member)]
        elif inspect.isroutine(member):
            call = "instance" if name == "__call__" else f".{name}"
            blocks += [signature(call, member), docstring(member)]
    for base, names in inherited.items():
        blocks.append(f"From [`{base}`](#{base}): {', '.join(names)}.")
    return ["::: {.members}", *blocks, ":::"] if blocks else []


def entry(name: str, thing: object, public: set[str]) -> list[str]:
    from statnb.core.results import Result

    blocks = [f"## `{name}` {{#{name}}}"]
    is_class = inspect.isclass(thing)
    # Users call functions and build models; results and warnings come to them.
    if callable(thing) and not (is_class and issubclass(thing, Result | Warning)):
        blocks.append(signature(name, thing))
    blocks.append(docstring(thing))
    if symbols := module_index["syms"].get(getattr(thing, "__module__", "")):
        page = next(iter(symbols.values()))[0].partition("#")[0]
        blocks.append(f"[Read the chapter](../{page})")
    return blocks + (members(thing, public) if is_class else [])


def write_reference(folder: Path, packages: list[str]) -> None:
    folder.mkdir(exist_ok=True)
    for name in packages:
        package = import_module(f"statnb.{name}")
        blocks = [f'---\ntitle: "statnb.{name}"\n---']
        # Functions first: they are where a reader starts.
        for public in sorted(package.__all__, key=lambda n: (n[0].isupper(), n)):
            blocks += entry(public, getattr(package, public), set(package.__all__))
        (folder / f"{name}.qmd").write_text("\n\n".join(blocks), encoding="utf-8")
