"""A model's covariates in DoWhy. A rate that is twice as high is a threshold that is halved."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

import scm_evam as se
from scm_evam_adapters.shared.checks import Floats
from scm_evam_adapters.shared.switched_model import SwitchedModel


def covariates_of(switched: SwitchedModel, genes: Iterable[str]) -> list[str]:
    """The covariates that act on any of the genes."""
    covariates = switched.covariates
    return [one.name for gene in genes for one in covariates.effects_on(gene)] if covariates else []


def rate_factors(switched: SwitchedModel, gene: str, columns: Mapping[str, Any]) -> Floats:
    """For each row. The values may be any that a do gives, and not only those of the strata."""
    logs = np.zeros(1)
    for variable, effects in (
        switched.covariates.effects_on(gene) if switched.covariates else {}
    ).items():
        which, values = pd.factorize(np.asarray(columns[variable.name]), use_na_sentinel=False)
        terms = np.array([variable.terms(variable.checked(value)) for value in values])
        logs = logs + (terms @ effects)[which]
    return np.exp(logs)


def require_lasting_effects(switched: SwitchedModel) -> None:
    """A new mechanism escapes the covariates, which a scaled threshold cannot tell."""
    for one in switched.interventions:
        if isinstance(one.operator, se.Replace) and covariates_of(
            switched, [one.operator.variable]
        ):
            switched.model.require_one_stratum("a DoWhy export that replaces a gene's mechanism")
