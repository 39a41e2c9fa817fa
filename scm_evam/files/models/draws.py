"""Posterior draws and resamples from other tools, as the members of an ensemble."""

import numpy as np

from scm_evam.files.tables.input_file import InputFile, counted
from scm_evam.model.genotypes import Ints

# More would slow every question, and move the ends of an interval by less than a chain's noise.
MOST_DRAWS = 500


def kept_draws(count: int, noun: str, source: InputFile) -> Ints:
    """Which of so many draws become members: all, or MOST_DRAWS spread evenly along the chain."""
    thinned = f", thinned evenly to {MOST_DRAWS}" if count > MOST_DRAWS else ""
    source.remarks.append(f"{counted(count, noun)}{thinned}")
    return np.linspace(0, count - 1, min(count, MOST_DRAWS)).round().astype(np.intp)
