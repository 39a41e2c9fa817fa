"""Samples with far more mutations than the rest, which another process has made."""

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.model.errors import Message, Parameter, checked_choice
from scm_evam.model.genotypes import Bools

_FEWEST_MUTATIONS, _LARGEST_SHARE = 10, 0.08


def rows_left_out(cohort: Cohort, choice: str) -> Bools:
    """The rows that a fit leaves out, under the user's choice for hypermutated samples."""
    what = Message(Parameter("hypermutated"))
    apart, is_sample = np.zeros(len(cohort.counts), dtype=bool), cohort.is_sample
    if checked_choice(choice, what, ("leave_out", "keep")) != "keep" and is_sample.any():
        apart[is_sample] = hypermutated(cohort.of_rows(is_sample))
    return apart


def hypermutated(cohort: Cohort) -> Bools:
    """The rows of a small group that stands apart, above the tail of the other samples.

    The group begins at a number of mutations that is over three times the others' mean, and it
    outnumbers, twice over, the samples that have from two thirds of that number.
    """
    frequencies = cohort.frequencies
    seen = cohort.genotypes.sum(axis=1)
    # As many as a sample would show if all its genes had been profiled.
    mutations = seen * frequencies.sum() / np.maximum(cohort.profiled @ frequencies, 1e-300)
    mutations = np.minimum(mutations.round(), seen + (~cohort.profiled).sum(axis=1))
    counts = cohort.counts
    for least in np.unique(mutations[mutations >= _FEWEST_MUTATIONS]):
        above = mutations >= least
        if counts @ above > _LARGEST_SHARE * counts.sum():
            continue
        usual = np.average(mutations[~above], weights=counts[~above])
        just_below = ~above & (mutations >= 2 * least / 3)
        if least > 3 * usual + 3 and counts @ above > 2 * (counts @ just_below):
            return above & (seen >= _FEWEST_MUTATIONS / 2)
    return np.zeros(len(counts), dtype=bool)
