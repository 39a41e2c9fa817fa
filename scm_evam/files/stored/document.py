"""A whole model as a JSON document, and back. Version 2 added ensembles, covariates and losses."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from typing import Annotated, Any

from msgspec import Meta, Struct

from scm_evam.files.stored.covariates import COVARIATES
from scm_evam.files.stored.families import FORMS
from scm_evam.files.stored.forms import Form
from scm_evam.files.stored.json_values import Amount, Object, converted
from scm_evam.files.stored.layout import plain
from scm_evam.files.stored.parts import (
    CLOCKS,
    INTERVENTIONS,
    LAW,
    MECHANISMS,
    built,
    described,
    law_from,
)
from scm_evam.files.tables.input_file import at
from scm_evam.model.clocks import Stepped, Timed
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, checked_choice
from scm_evam.model.interventions import Scheduled
from scm_evam.model.mechanisms import Mechanism, Restriction
from scm_evam.model.reversible import reversible
from scm_evam.model.sampling_law import SamplingLaw
from scm_evam.model.scm import SCM
from scm_evam.model.walks import with_draws

VERSION = 2


class _Version(Struct):
    version: Annotated[float, Meta(multiple_of=1)] = 1


class _Common(Struct):
    interventions: list[Object] = []
    info: Object = {}


class _Span(Struct):
    at: Amount = 0.0
    until: Amount | None = None


def as_document(model: SCM) -> Object:
    document = {"version": VERSION} | _untreated_document(model.untreated)
    if model.interventions:
        document["interventions"] = [
            described(entry.intervention)
            | ({"at": entry.at} if entry.at else {})
            | ({} if entry.until is None else {"until": entry.until})
            for entry in model.interventions
        ]
    return document


def _untreated_document(model: SCM) -> Object:
    if isinstance(model, Ensemble):
        document = {
            "best": _untreated_document(model.best),
            "weights": model.weights.tolist(),
            "members": [_untreated_document(member) for member in model.members],
        }
    else:
        clock = (
            Timed(model.clock.observation, model.clock.sampling_law)
            if model.losses
            else model.clock
        )
        bare = (
            SCM(model.natural, clock, model.family) if model.covariates or model.losses else model
        )
        document = {"family": model.family} | _arguments(bare)
        if model.losses:
            document["losses"] = _each(_described_loss, model.losses, "the loss of ")
        if model.covariates:
            document["covariates"] = COVARIATES.arguments_of(model.covariates)
    return document | ({"info": plain(model.info)} if model.info else {})


def _arguments(model: SCM) -> Object:
    """The constructor's arguments if they give this very model, and otherwise its mechanisms."""
    kinds = {type(model.natural[gene]) for gene in model.genes}
    law = model.clock.sampling_law
    for form in FORMS.get(model.family, ()):
        if kinds == {form.stores} and form.build:
            # se.SCM lets any mechanisms and clock carry a family's name.
            with suppress(AttributeError, ValueError):
                arguments = form.arguments_of(model)
                if _sampled_by(law, form.build(**arguments)) == model:
                    return arguments | ({"sampling_law": LAW.arguments_of(law)} if law else {})
    mechanisms = _each(described, model.natural, "the mechanism of ")
    return {"clock": described(model.clock), "mechanisms": mechanisms}


def _each(convert: Callable[[Any], Any], of_variables: Mapping[str, Any], place: str) -> Object:
    """Convert each variable's entry, and name the variable in any error."""
    results = {}
    for variable, entry in of_variables.items():
        with at(f"{place}{variable!r}"):
            results[variable] = convert(entry)
    return results


def _described_loss(loss: Mechanism) -> Object | float:
    is_rate = type(loss) is Restriction and loss == Restriction(loss.value)
    return loss.value if is_rate else described(loss)  # type: ignore[attr-defined]


def _built_loss(stated: Any) -> Mechanism | float:
    return built(stated, MECHANISMS) if isinstance(stated, dict) else converted(stated, Amount)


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


def _untreated(document: Object, other_keys: tuple[str, ...] = ()) -> SCM:
    if "members" in document:
        return _ENSEMBLE.read(document, other_keys)
    if "covariates" in document:
        model = _untreated({k: v for k, v in document.items() if k != "covariates"}, other_keys)
        with at("covariates"):
            covariates = COVARIATES.read(converted(document["covariates"], dict), ())
            return SCM(model.natural, model.clock, model.family, model.info, covariates)
    if "losses" in document:
        model = _untreated({k: v for k, v in document.items() if k != "losses"}, other_keys)
        with at("losses"):
            return reversible(model, _each(_built_loss, converted(document["losses"], dict), ""))
    if "mechanisms" in document:
        return _CUSTOM.read(document, other_keys)
    if "family" not in document:
        is_near = get_close_matches("family", [key.lower() for key in document])
        raise InputError("the key 'family' is missing", "; is it misspelt?" if is_near else "")
    family = checked_choice(str(document["family"]).replace("-", ""), "the family", tuple(FORMS))
    form = max(FORMS[family], key=lambda form: len(document.keys() & form.types))
    model = form.read(document, ("family", "info", "sampling_law", *other_keys))
    model = _sampled_by(law_from(document.get("sampling_law")), model)
    info = converted(document, _Common).info
    return SCM(model.natural, model.clock, model.family, info) if info else model


def _sampled_by(law: SamplingLaw | None, model: SCM) -> SCM:
    if law is None:
        return model
    if not isinstance(model.clock, Timed):
        raise InputError("sampling_law: only a model in continuous time can have one")
    return SCM(model.natural, replace(model.clock, sampling_law=law), model.family)


def _ensemble(members: list[Object], best: Object | None = None, **others: Any) -> Ensemble:
    models = []
    for number, member in enumerate(members, 1):
        with at(f"members: item {number}"):
            models.append(_untreated(member))
    with at("best"):
        shown = None if best is None else _untreated(best)
    return Ensemble(models, best=shown, **others)


def _custom(mechanisms: Object, **others: Any) -> SCM:
    rules = _each(lambda stated: built(stated, MECHANISMS), mechanisms, "mechanisms: ")
    with at("clock"):
        clock = built(others.pop("clock", {"type": "timed"}), CLOCKS)
    return SCM(rules, clock, **others)


_CUSTOM = Form(SCM, {"mechanisms": Object}, {"clock": Any, "family": str, "info": Object}, _custom)
_ENSEMBLE = Form(
    Ensemble,
    {"members": list[Object]},
    {"weights": list[Amount], "best": Object, "info": Object},
    _ensemble,
)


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
            entry = Scheduled(built(stated, INTERVENTIONS, ("at", "until")), span.at, span.until)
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
