"""What `rank` would say of an ensemble, from the members' values that a study has already."""

from dataclasses import dataclass

import numpy as np

from scm_evam.analysis.estimates import Estimates
from scm_evam.analysis.ranking import columns_of
from scm_evam.analysis.results import sole_winner
from scm_evam.model.fit_record import FitRecord
from scm_evam.model.genotypes import Floats


@dataclass(frozen=True, eq=False)
class Intervals:
    """The 95% interval of each target's effect, and the sole contender if there is one."""

    low: Floats
    high: Floats
    winner: str | None


def intervals_of(
    values: Floats, weights: Floats, sign: int, fit: FitRecord | None, labels: list[str]
) -> Intervals:
    """The exact `values` have a row for each member, and a column for each of the `labels`."""
    estimates = Estimates(
        weights,
        families=np.full(len(weights), ""),
        values=values,
        noise=np.zeros(values.shape),
        own=None,
        extinct=None,
        draws=None,
        errors=None,
        value_errors=np.zeros(len(labels)),
    )
    columns = columns_of(estimates, sign, fit, with_spread=True)
    rows = np.flatnonzero(columns["contender"])
    contenders = tuple(labels[row] for row in rows)
    return Intervals(columns["low"], columns["high"], sole_winner(contenders, len(labels) - 1))
