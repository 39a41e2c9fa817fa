"""Small models and ensembles whose numbers have closed forms."""

import numpy as np
import pandas as pd

import scm_evam as se
from scm_evam.model.fit_record import FitRecord

DOUBT = "The cohort has only 3 samples."


def apart(**rates):
    """Independent genes: killing one of rate r has the effect -r / (1 + r)."""
    return se.cbn({gene: [] for gene in rates}, rates)


def disagreeing():
    """In the MHN, A comes early and shuts out the three others."""
    log_theta = pd.DataFrame(np.diag([3.0, 0, 0, 0]), list("ABCD"), list("ABCD"))
    log_theta.loc[list("BCD"), "A"] = -9
    return se.Ensemble([apart(A=9, B=1, C=0.5, D=0.2), se.mhn(log_theta)])


def doubted(model):
    return model.with_info(fit=FitRecord("cbn", 0, 3, {}, -1.0, True, doubt=DOUBT).as_info())
