"""A model that was given, held against the cohort that came with it."""

import logging
import math
from dataclasses import replace

from scm_evam.data.cohort import parts_of
from scm_evam.data.pairs import Pairs
from scm_evam.data.trees import Trees
from scm_evam.engine.simulation.noise import Seed
from scm_evam.fitting.checks.doubt import misfit
from scm_evam.fitting.checks.likelihood import cohort_for
from scm_evam.fitting.checks.shares import THOROUGH, Shares, shares_of
from scm_evam.fitting.methods import without_hypermutated
from scm_evam.model.errors import InputError
from scm_evam.model.fit_record import FitRecord
from scm_evam.model.scm import SCM
from scm_evam.workflow.loading import Data, genes_of

# The method in the record of a model that was only checked here.
GIVEN = "given"
NOT_CHECKED = "only a timed model without losses can be set beside trees or pairs"

_log = logging.getLogger(__name__)


def can_be_checked(data: Data, model: SCM) -> bool:
    has_order = any(isinstance(part, Trees | Pairs) for part in parts_of(data))
    return not has_order or (model.best.clock.has_rates and not model.best.losses)


def shares_in(cohort: Data, model: SCM, seed: Seed) -> Shares:
    """A cohort may have more genes than the model. It is taken to be of untreated tumours."""
    if not can_be_checked(cohort, model):
        raise InputError(NOT_CHECKED)
    if set(model.genes).isdisjoint(genes := genes_of(cohort)):
        raise InputError(
            f"the model has genes such as {model.genes[0]!r}, and its data others, such as "
            f"{genes[0]!r}; name them alike"
        )
    samples = cohort_for(model, cohort, may_have_more=True)
    if model.fit and model.fit.details.get("hypermutated"):  # The model never claimed to fit them.
        samples, _ = without_hypermutated(samples, {})
    return shares_of(model.untreated, samples, THOROUGH, seed)


def checked_against(cohort: Data, model: SCM, seed: Seed) -> SCM:
    """The model, with a doubt in its record if it grossly misfits the cohort."""
    if not can_be_checked(cohort, model):
        _log.info(f"The model is not checked: {NOT_CHECKED}.")
        return model
    doubt = misfit(shares_in(cohort, model, seed))
    if doubt is None:
        return model
    record = model.fit or FitRecord(GIVEN, 0, sum(map(len, parts_of(cohort))), {}, math.nan, True)
    return model.with_info(fit=replace(record, doubt=doubt).as_info())
