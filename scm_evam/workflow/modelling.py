"""From what was read to the model that is asked: fit a cohort, and apply the treatment."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scm_evam.fitting.methods import DEFAULT_METHOD, checked_method, fit_cohort, options_of
from scm_evam.model.errors import InputError, Message, Parameter, counted
from scm_evam.model.genotypes import require_known
from scm_evam.model.interventions import Intervention, Scheduled, require_intervention
from scm_evam.model.modularity import TITLES
from scm_evam.model.scm import SCM
from scm_evam.workflow.clinical import Patients
from scm_evam.workflow.loading import Content, Data, Provenance, genes_of

Treatment = Sequence[Intervention | Scheduled]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fitting:
    """How `analyse` makes a model of a cohort.

    Parameters
    ----------
    method : str, optional
        One of the methods of `fit`. Without one, it is the default method, or MHN if there are
        `options`.
    options : mapping, optional
        The method's own options, such as ``{"penalty": 0.01}``.
    bootstrap : int, optional
        The number of refits that give the intervals. A method that makes an ensemble by itself
        takes it as the number of members.
    seed : int, default 0
        The seed of the fit.
    workers : int, optional
        The number of processes that share the refits; by default one for each core.
    scheduler : str, optional
        The address of a Dask cluster to use instead.

    Examples
    --------
    >>> Fitting(options={"penalty": 0.01}).chosen_method
    'mhn'
    """

    method: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    bootstrap: int | None = None
    seed: int = 0
    workers: int | None = None
    scheduler: str | None = None

    @property
    def chosen_method(self) -> str:
        """The method that will be used."""
        if self.method is not None:
            return checked_method(self.method)
        return "mhn" if self.options else DEFAULT_METHOD

    @property
    def needs_cohort(self) -> bool:
        """Whether it asks for anything that a ready-made model cannot give."""
        return self.method is not None or bool(self.options) or self.bootstrap is not None


def modelled(content: Content, fitting: Fitting, treatment: Treatment, patients: Patients) -> SCM:
    """The treated model. A misspelt gene is refused before the fit, which may be long."""
    schedule = [one if isinstance(one, Scheduled) else Scheduled(one) for one in treatment]
    for entry in schedule:
        require_intervention(entry.intervention)
    if not isinstance(content, SCM):
        named = [gene for entry in schedule for gene in getattr(entry.operator, "genes", ())]
        require_known(named, genes_of(content))
        model = _fitted(content, fitting, patients)
    elif fitting.needs_cohort:
        raise InputError("this is a model, and a fit needs a cohort")
    else:
        model = content
    model = model.given(patients.given)
    for entry in schedule:
        model = model.intervene(entry.intervention, at=entry.at, until=entry.until)
    return model


def _fitted(data: Data, fitting: Fitting, patients: Patients) -> SCM:
    cohort, method, seed = patients.samples(data), fitting.chosen_method, fitting.seed
    options = {**fitting.options, **patients.fit_options}
    if fitting.bootstrap is not None and "members" in fitting.options:
        raise InputError(
            "give ", Parameter("bootstrap"), " or ", Parameter("members"), ", not both"
        )
    model: SCM
    if fitting.bootstrap is None:
        workers = {"workers": fitting.workers, "scheduler": fitting.scheduler}
        taken = {k: v for k, v in workers.items() if v is not None and k in options_of(method)}
        model = fit_cohort(cohort, method, seed, taken | options)
    else:
        from scm_evam.fitting.uncertainty import refitted

        model = refitted(
            cohort, method, fitting.bootstrap, seed, options, fitting.workers, fitting.scheduler
        )
    _log_fit(model)
    source = Provenance.of(data).source
    return model if source is None else model.with_info(source=source)


def _log_fit(model: SCM) -> None:
    record = model.fit
    assert record is not None
    title = TITLES.get(record.method, model.best.title)
    if record.method == DEFAULT_METHOD:
        title = f"an ensemble of {len(model.members):,} members"
    unfinished = "" if record.converged else "; it did NOT converge"
    _log.info(f"Fitted {title}: log-likelihood {record.log_likelihood:,.1f}{unfinished}.")
    if count := record.details.get("hypermutated"):
        left_out = f"Left out of the fit: {counted(count, 'hypermutated sample')} (see "
        _log.info(Message(left_out, Parameter("hypermutated", "keep"), ")."))
