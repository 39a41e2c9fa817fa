"""Checks on names and on probabilities."""

import logging
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

import scm_evam as se

Floats = NDArray[np.float64]

ROUNDING = 1e-9
STATE_OF_WORD = {
    **dict.fromkeys(["0", "0.0", "false", "no", "n"], 0),
    **dict.fromkeys(["1", "1.0", "true", "yes", "y"], 1),
}
LOG = logging.getLogger("scm_evam.adapters")


def require_new(name: object, taken: Collection[str]) -> None:
    if not isinstance(name, str) or not name:
        raise se.InputError(f"a variable's name must be text, not {name!r}")
    if name in taken:
        raise se.InputError(f"{name!r} already names a gene or a node of the export; rename it")


def bits(node: str, column: Any) -> NDArray[np.bool_]:
    values = np.ravel(column)
    ones = values == 1
    if len(wrong := values[~ones & (values != 0)]):
        raise se.InputError(f"{node!r} must be 0 or 1, not {wrong.tolist()[0]!r}")
    return ones


def checked_probabilities(variable: str, values: Floats) -> Floats:
    wrong = values[~((values >= 0) & (values <= 1 + ROUNDING))]
    if wrong.size:
        raise se.InputError(f"the probability of {variable!r} would be {wrong[0]:g}, not 0 to 1")
    return np.minimum(values, 1)
