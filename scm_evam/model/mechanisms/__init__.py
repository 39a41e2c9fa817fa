"""Mechanisms: how readily a gene is gained, given its parents."""

from scm_evam.model.mechanisms.base import (
    Constant,
    Formula,
    Mechanism,
    columns_of,
    left_side,
    propensities,
)
from scm_evam.model.mechanisms.epistasis import Epistasis, Fixation, threats_of
from scm_evam.model.mechanisms.factors import Factor, Scaled, terms_of, written
from scm_evam.model.mechanisms.fitness import Selection, Survival, SurvivalOfLoss
from scm_evam.model.mechanisms.hazards import LARGEST_LOG_RATE, LOG_ZERO, Hazards
from scm_evam.model.mechanisms.restrictions import Restriction
from scm_evam.model.mechanisms.tables import Table

__all__ = [
    "LARGEST_LOG_RATE",
    "LOG_ZERO",
    "Constant",
    "Epistasis",
    "Factor",
    "Fixation",
    "Formula",
    "Hazards",
    "Mechanism",
    "Restriction",
    "Scaled",
    "Selection",
    "Survival",
    "SurvivalOfLoss",
    "Table",
    "columns_of",
    "left_side",
    "propensities",
    "terms_of",
    "threats_of",
    "written",
]
