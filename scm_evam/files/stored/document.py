"""A whole model as a JSON document, and back."""

from contextlib import suppress
from typing import Any

from scm_evam.files import json_values as values
from scm_evam.files.json_values import anything, list_of, mapping_of, optional, text
from scm_evam.files.source import at
from scm_evam.files.stored import parts
from scm_evam.files.stored.families import FAMILIES
from scm_evam.model.errors import InputError, checked_choice, checked_count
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
    family = FAMILIES.get(model.family)
    if family and all(
        type(rule) is family.mechanism for rule in map(model.natural.get, model.genes)
    ):
        with suppress(InputError, AttributeError, ValueError):
            arguments = family.arguments(model)
            if family.build(**arguments) == model:
                return arguments
    mechanisms = {}
    for variable, mechanism in model.natural.items():
        with at(f"the mechanism of {variable!r}"):
            mechanisms[variable] = parts.described(mechanism)
    return {"clock": parts.described(model.clock), "mechanisms": mechanisms}


def as_model(document: Any) -> SCM:
    version = mapping_of(anything)(document).get("version", VERSION)
    if (
        checked_count(values.number(version) if type(version) is int else version, "the version")
        > VERSION
    ):
        raise InputError(
            f"the file has version {version} of the format, and this release reads up to version "
            f"{VERSION}; upgrade scm-evam"
        )
    common = {
        "version": anything,
        "family": text,
        "interventions": list_of(_scheduled),
        "info": mapping_of(anything),
    }
    try:
        if "mechanisms" in document:
            build, required = SCM, {"mechanisms": mapping_of(parts.mechanism)}
            given = values.fields(document, required, common | {"clock": parts.clock})
        else:
            name = values.tag(document, "family").replace("-", "")
            family = FAMILIES[checked_choice(name, "the family", tuple(FAMILIES))]
            given = values.fields(document, family.required, {**family.allowed, **common})
            build = family.build  # type: ignore[assignment]
            del given["family"]
        given.pop("version", None)
        schedule, info = given.pop("interventions", ()), given.pop("info", {})
        model = build(**given)
        with at("interventions"):
            return _treated(model, schedule).with_info(**info)
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None


def _scheduled(value: Any) -> Scheduled:
    given = mapping_of(anything)(value)
    times = {key: given.pop(key) for key in ("at", "until") if key in given}
    span = values.fields(times, {}, {"at": parts.amount, "until": optional(parts.amount)})
    return Scheduled(parts.intervention(given), **span)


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
