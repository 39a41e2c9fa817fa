"""Checks on names and on probabilities."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

import scm_evam as se

Floats = NDArray[np.float64]

ROUNDING = 1e-9


def require_new(name: object, taken: Collection[str]) -> None:
    if not isinstance(name, str) or not name:
        raise se.InputError(f"a variable's name must be text, not {name!r}")
    if name in taken:
        raise se.InputError(f"{name!r} already names a gene or a node of the export; rename it")


def checked_probabilities(variable: str, values: Floats) -> Floats:
    wrong = values[~((values >= 0) & (values <= 1 + ROUNDING))]
    if wrong.size:
        raise se.InputError(f"the probability of {variable!r} would be {wrong[0]:g}, not 0 to 1")
    return np.minimum(values, 1)
