"""The options of reading as fields of a form, and their names in the library's messages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from htmltools import Tag
from shiny import Inputs, ui

from scm_evam.files.formats import FORMATS
from scm_evam.model.errors import InputError, Message, Parameter
from scm_evam.workflow.flags import as_typed, flag_for


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _numbers(text: str) -> list[float]:
    return [float(number) for number in _names(text)]


@dataclass(frozen=True)
class Field:
    """`kind` makes a value of the text, is `bool` for a box to tick, or lists the choices."""

    label: str
    kind: Callable[[str], Any] | Mapping[str, str] = str
    example: str = ""


GENES = {
    "top": Field("Only the most frequent genes", int, "how many, such as 10"),
    "genes": Field("Only these genes", _names, "such as TP53, KRAS, EGFR"),
}
RARE = {
    "missing": Field(
        "Genes that were not profiled",
        {
            "drop_samples": "Leave out those samples",
            "drop_genes": "Leave out those genes",
            "zero": "Count them as not altered",
        },
    ),
    "alterations": Field("Alterations that count", _names, "mutation, deletion, fusion"),
    "classes": Field("Variant classes that count", _names, "Missense_Mutation, Splice_Site"),
    "sheet": Field("Sheet of the workbook"),
    "format": Field("Format", {format.name: format.title for format in FORMATS}),
    "family": Field("Model in an evam() result", str, "such as CBN"),
    "step_weights": Field("Step weights", _numbers, "0.2, 0.5, 0.3"),
    "order": Field("HyperTraPS's model type", int, "1 to 4, or -1"),
    "wild_type": Field("Wild type of a landscape"),
    "log_base": Field("Base of a landscape's logarithms", str, "e, 2 or 10"),
    "by_kind": Field("Keep the kinds of alteration apart", bool),
    "all_samples": Field("Keep every sample of a patient", bool),
}
FIELDS = GENES | RARE
_FILES = ("tips", "cohort", "samples", "groups", "clinical")


def control(name: str, text: Any) -> Tag:
    field, id = FIELDS[name], f"reading_{name}"
    if isinstance(field.kind, Mapping):
        return ui.input_select(id, field.label, {"": "As usual", **field.kind}, selected=text)
    if field.kind is bool:
        return ui.input_checkbox(id, field.label, bool(text))
    return ui.input_text(id, field.label, text or "", placeholder=field.example, update_on="blur")


def entered(input: Inputs) -> dict[str, Any]:
    """The fields that are filled in."""
    texts = {name: input[f"reading_{name}"]() for name in FIELDS}
    return {name: text for name, text in texts.items() if text and str(text).strip()}


def as_options(texts: Mapping[str, Any]) -> dict[str, Any]:
    options = {}
    for name, text in texts.items():
        kind = FIELDS[name].kind
        try:
            options[name] = text if isinstance(kind, Mapping) else kind(text)
        except ValueError:
            wanted = "a whole number" if kind is int else "numbers"
            raise InputError(Parameter(name), f" needs {wanted}, not {text!r}") from None
    return options


def spelt(message: str) -> str:
    return Message(message).spelt(_as_field)


def _as_field(parameter: Parameter) -> str:
    if parameter.name in _FILES:
        return f"a second file (the {parameter.name})"
    value = "" if isinstance(parameter.value, bool | None) else as_typed(parameter.value)
    if (field := FIELDS.get(parameter.name)) is None:
        return f"the command line's {flag_for(parameter.name)} {value}".strip()
    value = field.kind.get(value, value) if isinstance(field.kind, Mapping) else value
    return f"“{field.label}: {value}”" if value else f"“{field.label}”"
