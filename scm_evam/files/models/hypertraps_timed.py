"""HyperTraPS-CT's parameters, which are the logarithms of rates if the fit had times."""

import numpy as np
import pandas as pd

from scm_evam.model.clocks import Timed
from scm_evam.model.errors import TooLargeError
from scm_evam.model.families import mhn
from scm_evam.model.genotypes import Floats, all_genotypes
from scm_evam.model.mechanisms import Table
from scm_evam.model.scm import SCM
from scm_evam.model.walks import EVERY_EDGE, acting_sets

_MOST_TABULATED_GENES = 12


def timed_model(genes: tuple[str, ...], parameters: Floats, order: int) -> SCM:
    """From parameters that are laid out as `parameter_count` says."""
    matrix = parameters.reshape(-1, len(genes))
    if order in (1, 2):  # HyperTraPS has a row for each acting gene, unlike mhn.
        return mhn(pd.DataFrame(matrix.T if order == 2 else np.diag(matrix[0]), genes, genes))
    if len(genes) > _MOST_TABULATED_GENES:
        raise TooLargeError(
            f"a timed model of type {order} may have {_MOST_TABULATED_GENES} genes; fit type 2"
        )
    present, others = all_genotypes(len(genes)), all_genotypes(len(genes) - 1)
    if order != EVERY_EDGE:
        matrix = acting_sets(present, order) @ matrix + matrix.diagonal()
    with np.errstate(over="ignore"):
        rates = np.exp(matrix)
    tables = {
        gene: Table(genes[:k] + genes[k + 1 :], others, rates[~present[:, k], k])
        for k, gene in enumerate(genes)
    }
    return SCM(tables, Timed(), "custom")
