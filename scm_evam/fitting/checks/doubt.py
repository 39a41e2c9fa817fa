"""Why a model may name no best target: too little data, or a gross misfit."""

from scm_evam.data.cohort import Cohort
from scm_evam.fitting.checks.shares import FEWEST_SAMPLES, QUICK, Shares, shares_of
from scm_evam.model.scm import SCM


def doubt_about(model: SCM, cohort: Cohort) -> str | None:
    """A sentence on a model that was fitted to this cohort, if there is reason to doubt it."""
    if cohort.size < FEWEST_SAMPLES:
        samples = "1 sample" if cohort.size == 1 else f"{cohort.size} samples"
        return f"The cohort has only {samples}, and at least {FEWEST_SAMPLES} are needed."
    varying = (
        cohort.genotypes.any(axis=0) & (cohort.profiled & ~cohort.genotypes).any(axis=0)
    ).sum()
    if varying < 2:
        return (
            f"{'Only one' if varying else 'No'} gene differs between the samples, so the cohort "
            "cannot show how genes affect each other."
        )
    if cohort.histories:
        return None
    return misfit(shares_of(model, cohort, QUICK))


def misfit(shares: Shares) -> str | None:
    """A sentence on the worst gross misfit, if there is one."""
    excess = shares.excess.round(9)
    if excess.max() <= 1:
        return None
    kinds, items = shares.kinds, [sorted(item.split(", ")) for item in shares.items]
    # Ties go by name, whatever the order of the columns.
    worst = min(range(len(excess)), key=lambda row: (-excess[row], kinds[row], items[row]))
    observed, predicted = shares.observed[worst], shares.predicted[worst]
    if kinds[worst] == "mean":
        gap = f"{predicted:.2f} mutations a tumour, and the samples have {observed:.2f}"
    else:
        what = " and ".join(items[worst])
        if kinds[worst] == "mutations":
            what = {"0": "no mutation", "1": "exactly 1 mutation"}.get(
                what, f"exactly {what} mutations"
            )
        gap = f"that {predicted:.1%} of tumours have {what}, and {observed:.1%} of the samples do"
    return f"The model does not match the cohort: it predicts {gap}."
