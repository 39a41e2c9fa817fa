"""Write api.md, beside this file, from the docstrings of the public names."""

import inspect
import textwrap
from collections.abc import Iterator
from pathlib import Path

from numpydoc.docscrape import NumpyDocString, Parameter

import scm_evam
import scm_evam_adapters
from scm_evam.cli.app import app

PAGE = Path(__file__).with_name("api.md")
# A name belongs to the section of the folder that defines it.
SECTIONS = {
    "scm_evam.model": "Models and interventions",
    "scm_evam.analysis": "Questions",
    "scm_evam.fitting": "Fitting",
    "scm_evam.data": "Trees and pairs",
    "scm_evam.files": "Files",
    "scm_evam.workflow": "From a file to an answer",
    "scm_evam.study": "Evaluation",
    "scm_evam.report": "Pictures",
    "scm_evam.engine": "The engine",
    "scm_evam_adapters": "Adapters",
}
# A type alias and a tuple cannot carry a docstring.
CONSTANTS = {
    "scm_evam.Intervention": ("scm_evam.model", "The type of any intervention, for annotations."),
    "scm_evam_adapters.FORMATS": ("scm_evam_adapters", "The formats that `export` writes."),
}
OPENING = """\
# Reference

`make reference` writes this page from the docstrings. The names are those of `import scm_evam as
se`, except for the adapters, which are in `scm_evam_adapters`. `help(se.rank)` adds an example and
the errors that can be raised. Bad input raises `InputError`, with a message of one line.
"""
COMMAND_LINE = """\
`scm-evam COMMAND --help` lists a command's options. With no file, a command runs on the built-in
example, and `--example figure1` is the paper's. Tables are printed for people to read. `--json`
prints a list of records and nothing else, and `-o` writes a file. No command writes over its own
input. Remarks go to standard error. Bad input ends with one line and the exit status 2.
"""


def public_names() -> Iterator[tuple[str, object]]:
    for package in (scm_evam, scm_evam_adapters):
        for name in sorted(package.__all__, key=str.casefold):
            yield f"{package.__name__}.{name}", getattr(package, name)


def documented_methods(path: str, owner: object) -> Iterator[tuple[str, object]]:
    """A method is for users if its docstring has numpydoc sections. The rest are for the engine."""
    members = vars(owner) if inspect.isclass(owner) else {}
    for name, method in members.items():
        is_public = inspect.isfunction(method) and not name.startswith("_")
        if is_public and "\n---" in inspect.cleandoc(method.__doc__ or ""):
            yield f"{path}.{name}", method


def page() -> str:
    names: dict[str, list[str]] = {folder: [] for folder in SECTIONS}
    entries: dict[str, list[str]] = {folder: [] for folder in SECTIONS}
    for path, thing in public_names():
        name = path.partition(".")[2]
        module, summary = CONSTANTS.get(path) or (thing.__module__, None)
        (folder,) = (folder for folder in SECTIONS if module.startswith(folder))
        names[folder].append(f"`{name}`")
        entries[folder] += [f"### `{name}`", summary] if summary else _entry("###", name, thing)
        for method_name, method in documented_methods(name, thing):
            entries[folder] += _entry("####", method_name, method)
    parts = [OPENING.strip(), "| section | names |\n|---|---|"]
    for folder, title in SECTIONS.items():
        anchor = title.casefold().replace(" ", "-")
        parts[1] += f"\n| [{title}](#{anchor}) | {', '.join(names[folder])} |"
        parts += [f"## {title}", *entries[folder]]
    parts[1] += "\n| [Command line](#command-line) | `scm-evam` |"
    return "\n\n".join([*parts, "## Command line", _commands(), COMMAND_LINE]).replace("``", "`")


def _entry(level: str, name: str, thing: object) -> list[str]:
    doc = NumpyDocString(inspect.getdoc(thing))
    has_call = doc["Parameters"] or inspect.isfunction(thing)
    call = f"{name}{_signature(thing)}" if has_call else name
    items = [_item(_label(one), one) for one in doc["Parameters"]]
    items += [_item(f"Attribute {_label(one)}", one) for one in doc["Attributes"]]
    items += [_item(f"**Returns** {one.type}", one) for one in doc["Returns"]]
    text = ["\n".join(lines) for lines in (doc["Summary"], doc["Extended Summary"], items) if lines]
    return [f"{level} `{call}`", *text]


def _signature(thing: object) -> inspect.Signature:
    """Without types and defaults, which the list of parameters gives."""
    given = inspect.signature(thing).parameters.values()
    return inspect.Signature([inspect.Parameter(p.name, p.kind) for p in given if p.name != "self"])


def _label(parameter: Parameter) -> str:
    return f"`{parameter.name}` ({parameter.type})" if parameter.type else f"`{parameter.name}`"


def _item(label: str, parameter: Parameter) -> str:
    """An item of a list. The description's first paragraph runs on from the label."""
    first, *rest = "\n".join(parameter.desc).split("\n\n", 1)
    opening = textwrap.fill(
        f"- {label}: {first}", 120, subsequent_indent="  ", break_on_hyphens=False
    )
    return "\n\n".join([opening, *(textwrap.indent(text, "  ") for text in rest)])


def _commands() -> str:
    rows = ["| command | what it does |", "|---|---|"]
    for command in app.registered_commands:
        summary = inspect.getdoc(command.callback).splitlines()[0]
        rows.append(f"| `{command.name}` | {summary} |")
    return "\n".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
