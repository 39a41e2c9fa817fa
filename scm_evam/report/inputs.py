"""What a report rests on: its data, in a line for the top and in full for the end."""

import importlib.metadata
import platform
from collections.abc import Iterator

import pandas as pd

import scm_evam
from scm_evam.model.errors import counted
from scm_evam.model.fit_record import FitRecord
from scm_evam.report import words
from scm_evam.workflow.analysing import Analysis
from scm_evam.workflow.checking import GIVEN, NOT_CHECKED, can_be_checked
from scm_evam.workflow.loading import Data, Provenance, extent_of

_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "matplotlib")


def subject(analysis: Analysis) -> str:
    """The name of the cohort, or else that of the model."""
    sources = _sources(analysis)
    first = ["Fitted to", "Source", "Cohort"] if _fit(analysis) else ["Cohort", "Source"]
    named = next((sources[name] for name in first if name in sources), _model(analysis))
    return named.partition(": ")[0]


def basis(analysis: Analysis) -> str:
    """A sentence on the model, and on how many samples stand behind it."""
    model = f"Model: {_model(analysis)}"
    if fit := _fit(analysis):
        count = fit.details.get("hypermutated")
        without = f", without {counted(count, 'hypermutated sample')}" if count else ""
        data = fit.details.get("data") or counted(fit.samples, "sample")
        return f"{model}, fitted to {data}{without}."
    if (given := checked_data(analysis)) is None:
        return f"{model}. No cohort came with it, so nothing here checks that it fits any tumours."
    if not can_be_checked(given, analysis.model):
        return f"{model}. It is not checked against its data: {NOT_CHECKED}."
    return f"{model}, checked against {extent_of(given)}."


def checked_data(analysis: Analysis) -> "Data | None":
    """What the model should match. It need not match a cohort whose samples were weighted."""
    is_ordered = analysis.data is not None and not isinstance(analysis.data, pd.DataFrame)
    return analysis.data if is_ordered else analysis.cohort


def inputs(analysis: Analysis, command: str | None) -> Iterator[tuple[str, object]]:
    model = analysis.model
    if command:
        yield "Command", command
    yield "Model", _model(analysis)
    yield "Genes", ", ".join(model.genes)
    yield from _sources(analysis).items()
    if credit := Provenance.of(model).credit:
        yield "Credit", credit
    if fit := _fit(analysis):
        yield "Fit", "; ".join(words.facts(fit))
    yield from analysis.summary.items()
    yield "Treatment already applied", "; ".join(map(str, model.interventions)) or "none"
    yield "Start", analysis.ranking.start or "the wild type"
    yield "Time of sampling", words.when_sampled(model, analysis.question.time) or "the model's own"
    yield "Seed", analysis.computation.seed
    versions = (f"{name} {importlib.metadata.version(name)}" for name in _LIBRARIES)
    ours = f"scm-evam {scm_evam.__version__}", f"Python {platform.python_version()}"
    yield "Versions", ", ".join([*ours, *versions])


def _model(analysis: Analysis) -> str:
    model = analysis.model
    members = "" if model.best is model else f" of {counted(len(model.members), 'model')}"
    return f"{model.title}{members} of {counted(len(model.genes), 'gene')}"


def _fit(analysis: Analysis) -> FitRecord | None:
    fit = analysis.model.fit
    return fit if fit and fit.method != GIVEN else None


def _sources(analysis: Analysis) -> dict[str, str]:
    model, cohort = analysis.model, analysis.cohort
    sources = {
        "Source": Provenance.of(model).source,
        "Fitted to": model.info.get("original_source") if _fit(analysis) else None,
    }
    if cohort is not None and Provenance.of(cohort).source not in sources.values():
        sources["Cohort"] = Provenance.of(cohort).source
    return {name: str(source) for name, source in sources.items() if source}
