"""From a file to a ranking, for the command line, the report and any other interface."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from scm_evam.analysis.by_stratum import RankingsByStratum, ranked_by
from scm_evam.analysis.computation import Computation
from scm_evam.analysis.question import Question
from scm_evam.analysis.ranking import rank_targets
from scm_evam.analysis.results import Ranking
from scm_evam.engine.machine import Watcher, watched
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import as_rows
from scm_evam.model.scm import SCM
from scm_evam.workflow.checking import checked_against
from scm_evam.workflow.clinical import ClinicalOptions, Patients, beside, patients_of
from scm_evam.workflow.loading import (
    Content,
    Data,
    Source,
    cohort_among,
    cohort_in,
    genes_of,
    loaded,
)
from scm_evam.workflow.modelling import Fitting, Treatment, modelled

STAGES = ("Reading", "Modelling", "Ranking")


@dataclass(frozen=True, eq=False)
class Analysis:
    """What `analyse` gives.

    Parameters
    ----------
    model : SCM
        The fitted and treated model.
    question : Question
        What it was asked.
    computation : Computation
        How the answer was computed.
    ranking : Ranking
        The answer. ``ranking.to_frame()`` is the table that `rank` gives.
    cohort : DataFrame, optional
        The cohort that the model was fitted to or checked against, unless it was weighted.
    by_stratum : RankingsByStratum, optional
        The answer for each kind of patient, if that was asked for.
    summary : mapping, optional
        Lines on the clinical data that were used and left out, by subject.
    data : DataFrame, Trees, Pairs or tuple of these, optional
        All that the model was fitted to or came with.

    Examples
    --------
    >>> import scm_evam as se
    >>> analyse(se.example("figure1")).ranking.contenders
    ('A',)
    """

    model: SCM
    question: Question
    computation: Computation
    ranking: Ranking
    cohort: pd.DataFrame | None = None
    by_stratum: RankingsByStratum | None = None
    summary: Mapping[str, str] = field(default_factory=dict)
    data: "Data | None" = None


def analyse(
    source: Source,
    question: Question = Question(),  # noqa: B008 (the records are immutable)
    *,
    reading: Mapping[str, Any] | None = None,
    cohort: "Data | None" = None,
    clinical: ClinicalOptions = ClinicalOptions(),  # noqa: B008
    fitting: Fitting = Fitting(),  # noqa: B008
    treatment: Treatment = (),
    computation: Computation = Computation(),  # noqa: B008
    progress: Watcher | None = None,
) -> Analysis:
    """Read a file, fit it if it holds data, apply a treatment, and rank the targets.

    This is what ``scm-evam rank`` does. Each step is taken once.

    Parameters
    ----------
    source : path, SCM, DataFrame, Trees, Pairs or list
        A model, a cohort, trees or pairs, or a file, folder or archive that holds them. A list of
        data, or of files of data, is fitted together; files are read on the genes that all have.
    question : Question, optional
        What to rank the targets by; by default the mean number of mutations after a kill.
    reading : mapping, optional
        Options of `read`, `read_cohort` and the other readers, such as ``{"top": 10}``.
    cohort : DataFrame, Trees or Pairs, optional
        The data of a model that is given; by default that in `reading`. A model that grossly
        misfits it names no best target.
    clinical : ClinicalOptions, optional
        The covariates, strata, survival and weights to take from a clinical table.
    fitting : Fitting, optional
        How a cohort is fitted.
    treatment : sequence of interventions, optional
        What is applied before any target is hit. The entries of a model's `interventions`, which
        carry their own times, are accepted too.
    computation : Computation, optional
        Whether the ranking is exact or simulated.
    progress : callable, optional
        Called as ``progress(what, done, total)`` at each of the three stages ("Reading",
        "Modelling" and "Ranking"), and as the long loops within them advance. `total` may be None.
        It may be called from several threads. To stop the work, it raises `Cancelled`.

    Returns
    -------
    Analysis
        Its `model` is the fitted and treated model, and ``ranking.to_frame()`` is the table that
        `rank` gives.

    Raises
    ------
    InputError
        If the file or an option is bad.
    Cancelled
        If `progress` raises it. Any workers are stopped.

    Examples
    --------
    >>> import scm_evam as se
    >>> cohort = se.sample(se.example("figure1"), 500)
    >>> analysis = analyse(cohort, fitting=Fitting("ot"), treatment=[se.Kill("B")])
    >>> analysis.model, analysis.ranking.best_target
    (<OT of 4 genes: A, B, C, D; kill B>, 'A')
    """
    records = {Question: question, Fitting: fitting, Computation: computation}
    records[ClinicalOptions] = clinical
    if wrong := [kind for kind, given in records.items() if not isinstance(given, kind)]:
        raise InputError(f"expected a {wrong[0].__name__}(...), not {records[wrong[0]]!r}")

    def begin(stage: str) -> None:
        if progress is not None:
            progress(stage, STAGES.index(stage), len(STAGES))

    with nullcontext() if progress is None else watched(progress):
        begin("Reading")
        options = dict(reading or {})
        clinical = beside(clinical, options.get("cohort") if "cohort" in options else source)
        if "cohort" in options:
            options["cohort"] = cohort_in(options)
        content = loaded(source, options)
        cohort = options.get("cohort") if cohort is None else cohort
        patients = patients_of(clinical, content, cohort)
        question = checked_question(question, content, patients)
        begin("Modelling")
        data = cohort if isinstance(content, SCM) else content
        if isinstance(content, SCM) and cohort is not None:
            content = checked_against(cohort, content, computation.seed)
        model = modelled(content, fitting, treatment, patients)
        begin("Ranking")
        return answered(model, question, computation, data, patients, clinical.by)


def answered(
    model: SCM,
    question: Question,
    computation: Computation,
    data: "Data | None",
    patients: Patients,
    by: str | None,
) -> Analysis:
    strata = None if by is None else ranked_by(model, patients.spelling(by), question, computation)
    ranking = rank_targets(model, question, computation)
    table = cohort_among(data) if patients.weights is None else None
    return Analysis(model, question, computation, ranking, table, strata, patients.summary, data)


def checked_question(question: Question, content: Content, patients: Patients) -> Question:
    """With the patients' survival, if it was asked for. A slip is refused here, before the fit."""
    if patients.survival is not None:
        objective = "survival" if question.objective == "mutations" else question.objective
        question = replace(question, objective=objective, survival=patients.survival)
    named = (question.targets, question.start)
    as_rows([genes for genes in named if genes is not None], genes_of(content))
    question.objective_for(genes_of(content))
    return question
