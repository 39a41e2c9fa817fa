"""What the fitters of OT, OncoBN, CBN and H-ESBCN share, above all the bound on their errors.

These methods fit error rates and then predict without them. Left free, the errors can take up so
much of a cohort that the predictions no longer describe it.
"""

import math
from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np

from scm_evam.analysis.samples import sample
from scm_evam.data.cohort import Cohort
from scm_evam.engine.exact.chain import compile
from scm_evam.model.errors import Parameter, TooLargeError, checked_choice
from scm_evam.model.genotypes import Floats
from scm_evam.model.scm import SCM

# Without its errors, a model must have the cohort's mean number of mutations to within this
# share. It is just under a fifth, to allow for rounding and for simulated frequencies.
MEAN_TOLERANCE = 0.195
# A gene that is seen in this share of the samples must keep that share of its frequency.
COMMON, LEAST_KEPT = 0.05, 1 / 3
# With more genes than this, simulating a model's frequencies is quicker than computing them.
MOST_EXACT_GENES, SIMULATED_TUMOURS = 18, 50_000
ROUNDING = 1e-9

Attempt = TypeVar("Attempt")


def are_bounded(errors: object) -> bool:
    return checked_choice(errors, "errors", ("bounded", "free")) == "bounded"


def lost_frequency(predicted: Floats, seen: Floats) -> Floats:
    """How far each common gene falls below the frequency that it must keep, in the last axis."""
    return np.maximum(LEAST_KEPT * seen * (seen >= COMMON - ROUNDING) - predicted, 0)


def overreach(predicted: Floats, seen: Floats) -> Floats:
    """How far the genes' error-free frequencies lie outside the bound. It is 0 inside."""
    gap = np.abs(predicted.sum(axis=-1) - seen.sum()) - MEAN_TOLERANCE * seen.sum() - ROUNDING
    return np.maximum(gap, 0) + lost_frequency(predicted, seen).sum(axis=-1)


def overreach_of(model: SCM, cohort: Cohort) -> float:
    """The model's genes are in the order of the cohort's."""
    if len(model.genes) <= MOST_EXACT_GENES:
        predicted = compile(model).frequencies().marginals()
    else:
        predicted = sample(model, SIMULATED_TUMOURS, seed=0).mean()
    return float(overreach(predicted.to_numpy(), frequencies(cohort)))


def first_within_bound(attempts: Iterable[tuple[Attempt, float]]) -> Attempt:
    """Of fits with ever fewer errors, the first with no overreach, or else the one with least."""
    least = math.inf
    for attempt, beyond in attempts:
        if beyond < least:
            closest, least = attempt, beyond
        if not least:
            break
    return closest


def frequencies(cohort: Cohort) -> Floats:
    """Rounded, so that fractional weights leave equal genes equal and constant genes constant."""
    return np.round(cohort.counts @ cohort.genotypes / cohort.counts.sum(), 13)


def commonest_first(cohort: Cohort) -> Cohort:
    """The genes by falling frequency and then by name, so that no fit depends on their order."""
    seen = frequencies(cohort)
    order = sorted(range(len(seen)), key=lambda column: (-seen[column], cohort.genes[column]))
    return cohort.reordered(order)


def in_order_of(cohort: Cohort, parents: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """The same DAG, with genes and parents in the order of the cohort's columns."""
    return {gene: sorted(parents[gene], key=cohort.genes.index) for gene in cohort.genes}


def only_errors(cohort: Cohort, values: Floats) -> list[str]:
    """The genes that were seen but have a rate or probability of 0, being taken for errors."""
    return [cohort.genes[k] for k in np.flatnonzero((frequencies(cohort) > 0) & (values == 0))]


def require_genes(cohort: Cohort, most: int, method: str, instead: str = "") -> None:
    if len(cohort.genes) > most:
        raise TooLargeError(
            method,
            f" fits up to {most:,} genes, and the cohort has {len(cohort.genes):,}; "
            "keep the genes that are mutated most often, by reading with ",
            Parameter("top", 12),
            instead,
        )
