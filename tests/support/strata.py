"""Models with covariates, and the plain models of their strata, made by hand."""

import math
from dataclasses import replace

import numpy as np

import scm_evam as se
from scm_evam.model.mechanisms import Factor, Scaled

STRATA = (("no", 50.0), ("yes", 50.0), ("no", 70.0), ("yes", 70.0))
SHARES = (0.4, 0.1, 0.2, 0.3)
VARIABLES = (se.Covariate("smoker", ("no", "yes")), se.Covariate("age at onset", centre=60.0))


def adjusted(model, seed=0, shares=SHARES):
    """The last gene is left alone."""
    rng = np.random.default_rng(seed)
    effects = {g: (0.0, rng.normal(), 0.05 * rng.normal()) for g in model.genes[:-1]}
    covariates = se.Covariates(VARIABLES, STRATA, shares, effects)
    return se.SCM(model.natural, model.clock, model.family, covariates=covariates)


def patient(model, smoker, age):
    """The untreated plain model of one kind of patient."""
    mechanisms = dict(model.natural)
    for gene, (_, of_smoking, of_age) in model.covariates.log_effects.items():
        factor, old = (
            math.exp(of_smoking * (smoker == "yes") + of_age * (age - 60)),
            mechanisms[gene],
        )
        if hasattr(old, "scale"):
            mechanisms[gene] = replace(old, scale=old.scale * factor)
        else:
            mechanisms[gene] = Scaled(old, (Factor(factor),))
    return se.SCM(mechanisms, model.clock, model.family)


def mixed(model):
    return se.Ensemble([patient(model, *s) for s in STRATA], model.covariates.shares)
