"""Why a model may name no best target: too little data, or a gross misfit."""

from itertools import compress

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.fitting.checks.shares import FEWEST_SAMPLES, QUICK, Shares, shares_of
from scm_evam.model.errors import counted
from scm_evam.model.scm import SCM

# A gene that so many first samples have must come at some rate.
_COMMON = 0.1
_WORDS = {
    "cohort": ("samples", "mutations a tumour", "tumours have"),
    "trees": ("trees", "mutated genes a tree", "trees have"),
    "pairs": ("pairs", "gains a pair", "pairs gain"),
}


def doubt_about(model: SCM, cohort: Cohort) -> str | None:
    """A sentence on a model that was fitted to this cohort, if there is reason to doubt it."""
    if cohort.size < FEWEST_SAMPLES:
        size = counted(cohort.size, "patient" if cohort.histories else "sample")
        return f"The cohort has only {size}, and at least {FEWEST_SAMPLES} are needed."
    is_gained = cohort.genotypes.any(axis=0)
    varying = (is_gained & (cohort.profiled & ~cohort.genotypes).any(axis=0)).sum()
    if varying < 2 and not cohort.histories:
        return (
            f"{'Only one' if varying else 'No'} gene differs between the samples, so the cohort "
            "cannot show how genes affect each other."
        )
    if cohort.histories and (early := ~is_gained & (cohort.at_first > _COMMON * cohort.size)).any():
        return (
            f"Many first samples have {min(compress(cohort.genes, early))}, but no pair gains it, "
            "so the pairs cannot show when it comes. Fit them together with a cohort."
        )
    return misfit(shares_of(model, cohort, QUICK))


def misfit(shares: Shares) -> str | None:
    """A sentence on the worst gross misfit, if there is one."""
    excess = shares.excess.round(9)
    if excess.max() <= 1:
        return None
    # Ties go by name, whatever the order of the columns.
    kind, names, worst = min(
        (shares.kinds[row], sorted(shares.item(row).split(", ")), row)
        for row in np.flatnonzero(excess == excess.max()).tolist()
    )
    observed, predicted, part = shares.observed[worst], shares.predicted[worst], shares.parts[worst]
    seen, one, verb = _WORDS[part]
    if kind == "mean":
        gap = f"{predicted:.2f} {one}, and the {seen} have {observed:.2f}"
    else:
        what = " and ".join(names)
        if kind == "mutations":
            what = {"0": "no mutation", "1": "exactly 1 mutation"}.get(
                what, f"exactly {what} mutations"
            )
        elif kind == "order":
            what = (
                f"{shares.genes[shares.seconds[worst]]} after {shares.genes[shares.firsts[worst]]}"
            )
        gap = f"that {predicted:.1%} of {verb} {what}, and {observed:.1%} of the {seen} do"
    return f"The model does not match the {part}: it predicts {gap}."
