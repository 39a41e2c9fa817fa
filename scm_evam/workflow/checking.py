"""A model that was given, held against the cohort that came with it."""

import logging
import math
from dataclasses import replace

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
from scm_evam.workflow.loading import Data, genes_of, parts_in

# The method in the record of a model that was only checked here.
GIVEN = "given"
NOT_CHECKED = "only a timed model without losses can be set beside trees or pairs"

_log = logging.getLogger(__name__)


def can_be_checked(data: Data, model: SCM) -> bool:
    has_order = parts_in(data, Trees | Pairs)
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
    """The model, with a doubt in its record if it grossly misfits the cohort.

    The record of one that goes with trees, as TreeMHN's does, says that it is about a lineage.
    """
    if not can_be_checked(cohort, model):
        _log.info(f"The model is not checked: {NOT_CHECKED}.")
        return model
    doubt = misfit(shares_in(cohort, model, seed))
    about = {"lineage": True} if parts_in(cohort, Trees) else {}
    if doubt is None and (model.fit or not about):
        return model
    size = sum(map(len, parts_in(cohort)))
    record = model.fit or FitRecord(GIVEN, 0, size, {}, math.nan, True, details=about)
    return model.with_info(fit=replace(record, doubt=doubt).as_info())
