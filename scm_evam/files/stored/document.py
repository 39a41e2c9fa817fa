"""A whole model as a JSON document, and back."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from scm_evam.files.stored import json_values as values
from scm_evam.files.stored import parts
from scm_evam.files.stored.families import FAMILIES, forms_of
from scm_evam.files.stored.json_values import anything, list_of, mapping_of, text
from scm_evam.files.tables.source import at
from scm_evam.model.errors import InputError, checked_choice
from scm_evam.model.interventions import Scheduled
from scm_evam.model.scm import SCM

VERSION = 1


def as_document(model: SCM) -> dict[str, Any]:
    document = {"version": VERSION, "family": model.family} | _untreated(model.untreated)
    if model.interventions:
        document["interventions"] = [
            parts.described(entry.intervention)
            | ({"at": entry.at} if entry.at else {})
            | ({} if entry.until is None else {"until": entry.until})
            for entry in model.interventions
        ]
    return document | ({"info": model.info} if model.info else {})


def _untreated(model: SCM) -> dict[str, Any]:
    """The constructor's arguments if they give this very model, and otherwise its mechanisms."""
    kinds = {type(model.natural[gene]) for gene in model.genes}
    for form in forms_of(model.family):
        if kinds == {form.mechanism}:
            # se.SCM lets any mechanisms and clock carry a family's name.
            with suppress(AttributeError, ValueError):
                arguments = form.arguments(model)
                if form.build(**arguments) == model:
                    return arguments
    mechanisms = {}
    for variable, mechanism in model.natural.items():
        with at(f"the mechanism of {variable!r}"):
            mechanisms[variable] = parts.described(mechanism)
    return {"clock": parts.described(model.clock), "mechanisms": mechanisms}


def as_model(document: Any) -> SCM:
    # The version comes first: a later one may have keys that this release does not know.
    version = values.fields(document, {}, {"version": values.whole}, strict=False).get("version", 1)
    if not 1 <= version <= VERSION:
        raise InputError(
            f"the file has version {version} of the format, and this release reads up to version "
            f"{VERSION}" + "; upgrade scm-evam" * (version > VERSION)
        )
    common = {
        "version": anything,
        "family": text,
        "interventions": list_of(parts.scheduled),
        "info": mapping_of(anything),
    }
    build: Callable[..., SCM] = SCM
    if "mechanisms" in document:
        required = {"mechanisms": mapping_of(parts.mechanism)}
        given = values.fields(document, required, common | {"clock": parts.clock})
    else:
        name = values.tag(document, "family").replace("-", "")
        forms = forms_of(checked_choice(name, "the family", tuple(FAMILIES)))
        form = max(forms, key=lambda form: len(form.required.keys() & document.keys() - {"genes"}))
        build, given = (
            form.build,
            values.fields(document, form.required, {**form.allowed, **common}),
        )
        del given["family"]
    given.pop("version", None)
    schedule, info = given.pop("interventions", ()), given.pop("info", {})
    model = build(**given)
    with at("interventions"):
        return _treated(SCM(model.natural, model.clock, model.family, info), schedule)


def _treated(model: SCM, schedule: tuple[Scheduled, ...]) -> SCM:
    """Apply the schedule in its order. What one call to `intervene` could have made goes in one."""
    calls: list[list[Scheduled]] = []
    for entry in schedule:
        last = calls[-1][-1] if calls else None
        same_span = last and (last.at, last.until) == (entry.at, entry.until)
        if last and same_span and str(last.intervention) <= str(entry.intervention):
            calls[-1].append(entry)
        else:
            calls.append([entry])
    for call in calls:
        together = (entry.intervention for entry in call)
        model = model.intervene(*together, at=call[0].at, until=call[0].until)
    return model
