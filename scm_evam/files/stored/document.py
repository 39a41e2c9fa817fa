"""A whole model as a JSON document, and back. Version 2 added ensembles."""

from contextlib import suppress
from difflib import get_close_matches
from typing import Annotated, Any

from msgspec import Meta, Struct

from scm_evam.files.stored.families import FORMS
from scm_evam.files.stored.json_values import Amount, Object, converted
from scm_evam.files.stored.layout import plain
from scm_evam.files.stored.parts import (
    Names,
    Stored,
    StoredClock,
    StoredIntervention,
    StoredMechanism,
)
from scm_evam.files.tables.source import at
from scm_evam.model.clocks import Stepped
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, checked_choice
from scm_evam.model.interventions import Scheduled
from scm_evam.model.scm import SCM
from scm_evam.model.walks import with_draws

VERSION = 2


class _Version(Struct):
    version: Annotated[float, Meta(multiple_of=1)] = 1


class _Common(Struct):
    family: str | None = None
    interventions: list[Object] = []
    info: Object = {}


class _Span(Struct):
    at: Amount = 0.0
    until: Amount | None = None


class _Mechanisms(Stored, frozen=True):
    mechanisms: Object
    clock: Object | None = None


class _Members(Stored, frozen=True):
    members: list[Object]
    weights: list[Amount] | None = None
    best: Object | None = None


def as_document(model: SCM) -> Object:
    document = {"version": VERSION} | _described(model.untreated)
    if model.interventions:
        document["interventions"] = [
            StoredIntervention.described(entry.intervention)
            | ({"at": entry.at} if entry.at else {})
            | ({} if entry.until is None else {"until": entry.until})
            for entry in model.interventions
        ]
    return document


def _described(model: SCM) -> Object:
    if isinstance(model, Ensemble):
        document = {
            "best": _described(model.best),
            "weights": model.weights.tolist(),
            "members": [_described(member) for member in model.members],
        }
    else:
        document = {"family": model.family} | _arguments(model)
    return document | ({"info": plain(model.info)} if model.info else {})


def _arguments(model: SCM) -> Object:
    """The constructor's arguments if they give this very model, and otherwise its mechanisms."""
    kinds = {type(model.natural[gene]) for gene in model.genes}
    for form in FORMS.get(model.family, ()):
        if kinds == {form.mechanism}:
            # se.SCM lets any mechanisms and clock carry a family's name.
            with suppress(AttributeError, ValueError):
                if (stored := form.of(model)).built() == model:
                    return stored.arguments()
    mechanisms = {}
    for variable, mechanism in model.natural.items():
        with at(f"the mechanism of {variable!r}"):
            mechanisms[variable] = StoredMechanism.described(mechanism)
    return {"clock": StoredClock.described(model.clock), "mechanisms": mechanisms}


def as_model(document: Any) -> SCM:
    # The version comes first: a later one may have keys that this release does not know.
    version = converted(document, _Version).version
    if not 1 <= version <= VERSION:
        advice = "; upgrade scm-evam" if version > VERSION else ""
        raise InputError(
            f"the file has version {version:g} of the format, and this release reads up to version "
            f"{VERSION}{advice}"
        )
    model = _untreated(document, ("version", "interventions"))
    if version == 1:
        model = _with_posterior_as_members(model)
    with at("interventions"):
        return _treated(model, converted(document, _Common).interventions)


def _untreated(document: Object, other_keys: Names = ()) -> SCM:
    common, other_keys = converted(document, _Common), ("info", *other_keys)
    if "members" in document:
        return _ensemble(_Members.read(document, other_keys), common.info)
    other_keys = ("family", *other_keys)
    if "mechanisms" in document:
        return _custom(_Mechanisms.read(document, other_keys), common)
    if common.family is None:
        is_near = get_close_matches("family", [key.lower() for key in document])
        raise InputError("the key 'family' is missing", "; is it misspelt?" if is_near else "")
    forms = FORMS[checked_choice(common.family.replace("-", ""), "the family", tuple(FORMS))]
    form = max(forms, key=lambda form: len(document.keys() & form.__struct_fields__))
    model = form.read(document, other_keys).built()
    return SCM(model.natural, model.clock, model.family, common.info) if common.info else model


def _ensemble(stored: _Members, info: Object) -> Ensemble:
    members = []
    for number, member in enumerate(stored.members, 1):
        with at(f"members: item {number}"):
            members.append(_untreated(member))
    with at("best"):
        best = None if stored.best is None else _untreated(stored.best)
    return Ensemble(members, stored.weights, best, info)


def _custom(stored: _Mechanisms, common: _Common) -> SCM:
    mechanisms = {}
    for variable, mechanism in stored.mechanisms.items():
        with at(f"mechanisms: {variable!r}"):
            mechanisms[variable] = StoredMechanism.load(mechanism)
    with at("clock"):
        clock = StoredClock.load({"type": "timed"} if stored.clock is None else stored.clock)
    return SCM(mechanisms, clock, "custom" if common.family is None else common.family, common.info)


def _with_posterior_as_members(model: SCM) -> SCM:
    """Version 1 kept the draws of HyperTraPS in `info`, where users may also keep their own."""
    info = dict(model.info)
    match info.pop("posterior", None), model.clock:
        case {"order": order, "draws": [_, *_] as draws}, Stepped():
            with at("info: posterior"):
                return with_draws(SCM(model.natural, model.clock, model.family, info), draws, order)
    return model


def _treated(model: SCM, entries: list[Object]) -> SCM:
    """Apply the schedule in its order. What one call to `intervene` could have made goes in one."""
    calls: list[list[Scheduled]] = []
    for number, stated in enumerate(entries, 1):
        with at(f"item {number}"):
            span = converted(stated, _Span)
            entry = Scheduled(StoredIntervention.load(stated, ("at", "until")), span.at, span.until)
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
