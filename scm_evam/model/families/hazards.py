"""Mutual hazard networks, with or without effects on being sampled."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from scm_evam.model.clocks import Timed
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import (
    checked_names,
    require_known,
)
from scm_evam.model.mechanisms import Hazards
from scm_evam.model.scm import SCM

if TYPE_CHECKING:
    import pandas as pd


def mhn(
    log_theta: "pd.DataFrame", observation: "pd.Series | Mapping[str, float] | None" = None
) -> SCM:
    """Make a mutual hazard network from the logarithms of its rates and effects.

    Parameters
    ----------
    log_theta : pandas.DataFrame
        The row is the affected gene and the column is the acting gene. The diagonal holds the
        base rates.
    observation : pandas.Series or mapping of str to float, optional
        Each gene's log effect on the rate of being sampled. With it the model is an oMHN.

    Returns
    -------
    SCM
        The model.

    Raises
    ------
    InputError
        If the rows and columns do not name the same genes, or an entry is not a logarithm.

    Examples
    --------
    >>> import scm_evam as se
    >>> import pandas as pd
    >>> se.mhn(pd.DataFrame([[0, -1], [2, -1]], index=["A", "B"], columns=["A", "B"]))
    <MHN of 2 genes: A, B>
    """
    if not hasattr(log_theta, "columns"):
        raise InputError("log_theta must be a DataFrame with gene names on both axes")
    genes = checked_names(map(str, log_theta.columns))
    rows = checked_names(map(str, log_theta.index))
    if len(rows) != len(genes):
        raise InputError(f"log_theta must be square, not {len(rows)} rows by {len(genes)} columns")
    require_known(rows, genes, "the rows of log_theta")
    row_of = dict(zip(rows, log_theta.to_numpy(), strict=True))
    mechanisms = {gene: _hazards(gene, row_of[gene], genes, own) for own, gene in enumerate(genes)}
    if observation is None:
        return SCM(mechanisms, Timed(), "mhn")
    if not hasattr(observation, "items"):
        raise InputError("observation must be a Series or a mapping from genes to log effects")
    effects = {str(gene): effect for gene, effect in observation.items()}
    require_known(effects, genes, "the observation effects")
    sampler = _hazards("observation", [effects.get(gene, 0.0) for gene in genes], genes, None)
    if -math.inf in sampler.log_effects:
        raise InputError("an observation effect of -inf means that a tumour is never sampled")
    return SCM(mechanisms, Timed(sampler), "omhn")


def _hazards(variable: str, row: Any, genes: Sequence[str], own: int | None) -> Hazards:
    try:
        effects = np.array(row, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"row {variable!r} holds something other than numbers: {error}") from None
    if not (effects < math.inf).all():
        column = int((effects < math.inf).argmin())
        raise InputError(
            f"row {variable!r}, column {genes[column]!r} is {effects[column]:g}, not a logarithm"
        )
    log_rate = 0.0
    if own is not None:
        log_rate, effects[own] = float(effects[own]), 0.0
    acting = np.flatnonzero(effects).tolist()
    try:
        return Hazards(log_rate, tuple(genes[j] for j in acting), tuple(effects[acting].tolist()))
    except InputError as error:
        raise InputError(f"row {variable!r}: {error}") from None
