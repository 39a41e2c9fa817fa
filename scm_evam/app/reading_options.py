"""The options of reading as fields of a form, and their names in the library's messages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from htmltools import Tag
from shiny import Inputs, ui

from scm_evam.files.formats import FORMATS
from scm_evam.model.errors import InputError, Message, Parameter
from scm_evam.model.modularity import TITLES
from scm_evam.workflow.flags import as_arguments, as_typed


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _numbers(text: str) -> list[float]:
    return [float(number) for number in _names(text)]


@dataclass(frozen=True)
class Field:
    """`kind` makes a value of the text, is `bool` for a box to tick, or lists the choices.

    Once a file has been read, the style sheet hides the fields that are not `shown_for` its kind.
    """

    label: str
    kind: Callable[[str], Any] | Mapping[str, str] = str
    example: str = ""
    shown_for: str = "cohort order model"


GENES = {
    "top": Field("Only the most frequent genes", int, "how many, such as 10", "cohort order"),
    "genes": Field("Genes, by name", _names, "such as TP53, KRAS, EGFR"),
}
_GAPS = {
    "drop_samples": "Leave out those samples",
    "drop_genes": "Leave out those genes",
    "zero": "Count them as not altered",
}
_of_cohorts, _of_order, _of_models = (
    partial(Field, shown_for=kind) for kind in ("cohort", "order", "model")
)
RARE = {
    "format": Field("Format", {format.name: format.title for format in FORMATS}),
    "sheet": Field("Sheet of the workbook"),
    "missing": Field("Genes that were not profiled", _GAPS),
    "alterations": _of_cohorts("Alterations that count", _names, "mutation, deletion, fusion"),
    "classes": _of_cohorts("Variant classes that count", _names, "such as Missense_Mutation"),
    "family": _of_models("Model in an evam() result", str, "such as CBN"),
    "step_weights": _of_models("Step weights", _numbers, "such as 0.2, 0.5, 0.3"),
    "order": _of_models("HyperTraPS's model type", int, "1 to 4, or -1"),
    "timed": _of_models("HyperTraPS was given times", {"True": "Yes", "False": "No"}),
    "wild_type": _of_models("Wild type of a landscape"),
    "log_base": _of_models("Base of its logarithms", str, "e, 2 or 10"),
    "time_scale": _of_order("Factor on all times", float),
    "min_time": _of_order("Raise shorter times to", float),
    "drop_tips": _of_order("Leave out the tips that have no row", bool),
    "merge_repeats": _of_order("Count a gene once in a lineage", bool),
    "by_kind": _of_cohorts("Keep the kinds of alteration apart", bool),
    "all_samples": _of_cohorts("Keep every sample of a patient", bool),
}
FIELDS = GENES | RARE
OF_THE_QUESTION = {
    "focal": Field("Which genes?"),
    "adjust": Field("Allow for differences in"),
    "method": Field("Family of models", TITLES),
}
ROLES = {
    "main": "The tumours, or a model",
    "folder": "Part of a study, or one of many trees",
    "others": "More tumours, to fit together",
    "clinical": "The clinical table",
    "tips": "The tips of the phylogeny",
    "mutations": "The genes of each clone",
    "tree_weights": "The weights of the trees",
    "before": "The earlier sample of each pair",
    "times": "The time between each pair",
    "cohort": "The model's tumours",
    "samples": "The list of all samples",
    "groups": "Pathways to merge genes into",
    "panels": "The genes of a panel",
    "beside": "Something else",
}
_TRUTHS = {"True": True, "False": False}


def control(name: str, text: Any) -> Tag:
    field, id = FIELDS[name], f"reading_{name}"
    if isinstance(field.kind, Mapping):
        tag = ui.input_select(id, field.label, {"": "As usual", **field.kind}, selected=text)
    elif field.kind is bool:
        tag = ui.input_checkbox(id, field.label, bool(text))
    else:
        tag = ui.input_text(
            id, field.label, text or "", placeholder=field.example, update_on="blur"
        )
    return tag.add_class(field.shown_for)


def entered(input: Inputs) -> dict[str, Any]:
    """The fields that are filled in."""
    texts = {name: input[f"reading_{name}"]() for name in FIELDS}
    return {name: text for name, text in texts.items() if text and str(text).strip()}


def as_options(texts: Mapping[str, Any]) -> dict[str, Any]:
    options = {}
    for name, text in texts.items():
        kind = FIELDS[name].kind
        try:
            options[name] = _TRUTHS.get(text, text) if isinstance(kind, Mapping) else kind(text)
        except ValueError:
            wanted = "a whole number" if kind is int else "a number"
            raise InputError(Parameter(name), f" needs {wanted}, not {text!r}") from None
    return options


def spelt(message: str) -> str:
    return Message(message).spelt(_as_field)


def _as_field(parameter: Parameter) -> str:
    if parameter.name in ROLES:
        return f"a further file ({ROLES[parameter.name].lower()})"
    if (field := (FIELDS | OF_THE_QUESTION).get(parameter.name)) is None:
        return " ".join(["the command line's", *as_arguments(parameter.name, parameter.value)])
    value = "" if parameter.value is None or field.kind is bool else as_typed(parameter.value)
    value = field.kind.get(value, value) if isinstance(field.kind, Mapping) else value
    return f"“{field.label}: {value}”" if value else f"“{field.label}”"
