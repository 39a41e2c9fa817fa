"""What a piece of work takes from a clinical table."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from scm_evam.analysis.by_stratum import covariates_of
from scm_evam.analysis.survival_model import SurvivalModel
from scm_evam.data.cohort import Cohort, parts_of
from scm_evam.files.cohorts.clinical import join_clinical, required_column
from scm_evam.files.cohorts.survival import survival
from scm_evam.files.options import as_names
from scm_evam.files.tables.archives import is_archive
from scm_evam.files.tables.input_file import FilePath, is_folder
from scm_evam.fitting.survival import fit_survival
from scm_evam.model.covariates import Value
from scm_evam.model.errors import InputError, Message, Parameter
from scm_evam.model.genotypes import require_known
from scm_evam.model.scm import SCM
from scm_evam.workflow.loading import Content, Data, cohort_among

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class ClinicalOptions:
    """What `analyse` takes from a clinical table. Columns may be named in any letter case.

    Parameters
    ----------
    table : path or DataFrame, optional
        The clinical table. By default it is that of the study's folder that the cohort is from.
    adjust : str or sequence of str, optional
        The columns that are fitted as covariates. Effects are averaged over them.
    by : str, optional
        A covariate that gets a ranking for each of its values, as in `rank_by`.
    given : mapping, optional
        The covariates of one kind of patient, as in `SCM.given`.
    survival : str, optional
        Rank by this survival, such as "OS" or "TIME,STATUS", through `fit_survival`.
    sample_weights : str, optional
        The column that says how much each sample counts in the fit of the progression model.
    hypermutated : {"leave_out", "keep"}, optional
        What becomes of a few samples with far more mutations than the rest. By default they are
        left out of the fits.

    Examples
    --------
    >>> ClinicalOptions(adjust="AGE, SEX", by="STAGE").covariates
    ['AGE', 'SEX', 'STAGE']
    """

    table: FilePath | pd.DataFrame | None = None
    adjust: str | Sequence[str] = ()
    by: str | None = None
    given: Mapping[str, Value] = field(default_factory=dict)
    survival: str | None = None
    sample_weights: str | None = None
    hypermutated: str | None = None

    @property
    def covariates(self) -> list[str]:
        """The columns that a fit takes as covariates."""
        return [*as_names(self.adjust), *([] if self.by is None else [self.by]), *self.given]


@dataclass(frozen=True, eq=False)
class Patients:
    """The clinical data of a cohort's samples, checked, with a `summary` of what is missing."""

    covariates: pd.DataFrame | None = None
    weights: pd.Series | None = None
    given: Mapping[str, Value] = field(default_factory=dict)
    survival: SurvivalModel | None = None
    summary: Mapping[str, str] = field(default_factory=dict)
    fit_options: Mapping[str, str] = field(default_factory=dict)

    def samples(self, data: Data) -> Cohort:
        return Cohort.of(data, self.covariates, self.weights)

    def differ_in(self, content: Content) -> bool:
        """Whether the model of them will be an average over several kinds of patient."""
        if isinstance(content, SCM):
            return content.best.given(self.given).is_stratified
        return self.covariates is not None and len(self.given) < self.covariates.shape[1]

    def spelling(self, name: str) -> str:
        """A covariate's name as the clinical table has it."""
        return name if self.covariates is None else required_column(self.covariates, name)


def beside(clinical: ClinicalOptions, source: object) -> ClinicalOptions:
    """With the table of a study's folder, if the source is one and a table is wanted."""
    is_wanted = clinical.covariates or clinical.survival or clinical.sample_weights
    if clinical.table is not None or not is_wanted:
        return clinical
    source = source[0] if isinstance(source, list | tuple) and source else source
    if isinstance(source, str | os.PathLike) and (is_folder(source) or is_archive(source)):
        return replace(clinical, table=source)
    return clinical


def patients_of(
    clinical: ClinicalOptions, content: Content, data: "Data | None" = None
) -> Patients:
    """`data` are those that came with a model. All is checked here, before the long work."""
    options = {} if clinical.hypermutated is None else {"hypermutated": clinical.hypermutated}
    if clinical.by and clinical.by.casefold() in map(str.casefold, clinical.given):
        raise InputError(f"{clinical.by} cannot be both given and the covariate to rank by")
    if isinstance(content, SCM):
        names = _covariates_of_model(clinical, content)
        if clinical.survival is None:
            return Patients(given=clinical.given)
        if (cohort := cohort_among(data)) is None:
            raise InputError("survival needs the model's cohort; give ", Parameter("cohort"))
        require_known(content.genes, cohort.columns, Message(Parameter("cohort")))
        data = cohort = cohort[list(content.genes)]
    else:
        data, cohort, names = content, cohort_among(content), clinical.covariates
    if not names and clinical.survival is None and clinical.sample_weights is None:
        if clinical.table is not None:
            raise InputError("name the columns to use, as with ", Parameter("adjust"))
        return Patients(fit_options=options)
    if clinical.table is None:
        raise InputError("this needs a study's folder, or a table given as ", Parameter("clinical"))
    table = join_clinical(pd.DataFrame(index=_names_in(data)), clinical.table)
    covariates = table[list(dict.fromkeys(required_column(table, name) for name in names))]
    unknown = [f"{name} unknown in {n:,}" for name, n in covariates.isna().sum().items() if n]
    summary = {"Clinical": "; ".join([table.attrs["source"], *unknown])}
    weighing = clinical.sample_weights
    weights = None if weighing is None else table[required_column(table, weighing)]
    given = {required_column(table, name): value for name, value in clinical.given.items()}
    patients = Patients(covariates, weights, given, None, summary, options)
    if strata := patients.samples(data).clinical:
        for variable in strata.variables:
            if variable.name in given:
                variable.checked(given[variable.name])
    if weights is not None:
        summary["Clinical"] += f"; weighted by {weights.name}"
        if weightless := pd.to_numeric(weights).eq(0).sum():
            summary["Clinical"] += f", which leaves out {weightless:,} of weight 0"
    if clinical.survival is not None:
        if cohort is None:
            raise InputError("survival needs a cohort beside the trees or pairs")
        outcomes = survival(table, clinical.survival)
        cox = fit_survival(cohort, outcomes, covariates, hypermutated=clinical.hypermutated)
        summary |= {"Survival": outcomes.attrs["source"], "Hazards": cox.summary}
        if weights is not None:
            summary["Hazards"] += "; it takes no weights"
        patients = replace(patients, survival=cox)
    for subject, line in summary.items():
        _log.info(f"{subject}: {line}.")
    return patients


def _names_in(data: Data) -> pd.Index:
    """The samples of a cohort, and the patients of trees and pairs."""
    if isinstance(data, pd.DataFrame):
        return data.index
    parts = (p.index if isinstance(p, pd.DataFrame) else p.patients for p in parts_of(data))
    return pd.Index(list(dict.fromkeys(str(name) for names in parts for name in names)))


def _covariates_of_model(clinical: ClinicalOptions, model: SCM) -> list[str]:
    if clinical.sample_weights is not None:
        raise InputError(Parameter("sample_weights"), " belongs to a fit, and this is a model")
    for name in clinical.covariates:
        covariates_of(model).variable(name)
    return list(model.covariates.names) if model.covariates else []
