"""The stepped families that are tables of transitions: HyperHMM and HyperTraPS."""

from collections.abc import Iterable, Sequence

import numpy as np

from scm_evam.model.clocks import Stepped
from scm_evam.model.errors import InputError, checked_number
from scm_evam.model.genotypes import (
    Bools,
    Floats,
    Genotype,
    as_labels,
    as_rows,
    checked_names,
    distinct,
    names_in,
)
from scm_evam.model.mechanisms import Table
from scm_evam.model.scm import SCM

Transitions = Iterable[tuple[Genotype, Genotype, float]]


def hyperhmm(
    transitions: Transitions,
    step_weights: Iterable[float] | None,
    genes: Sequence[str] | None = None,
) -> SCM:
    """Make a HyperHMM model from its table of transitions.

    Parameters
    ----------
    transitions : iterable of (genotype, genotype, float)
        The genotype before a step, the one after it, and the probability of that step.
    step_weights : iterable of float or None
        The probability of being sampled after 0, 1, ... steps, up to the number of genes.
    genes : sequence of str, optional
        The genes in order. By default they are those that the genotypes name, as they appear.

    Returns
    -------
    SCM
        The model.

    Raises
    ------
    InputError
        If a step does not gain one gene or is listed twice, the steps from a genotype sum
        past 1, or the step weights do not fit the genes.

    Examples
    --------
    >>> import scm_evam as se
    >>> se.hyperhmm([("WT", "A", 1.0), ("A", "A, B", 1.0)], [0.2, 0.5, 0.3])
    <HyperHMM of 2 genes: A, B>
    """
    return _from_triples("hyperhmm", transitions, step_weights, genes)


def hypertraps(
    transitions: Transitions,
    step_weights: Iterable[float] | None,
    genes: Sequence[str] | None = None,
) -> SCM:
    """Make a HyperTraPS model from its table of transitions.

    Parameters
    ----------
    transitions : iterable of (genotype, genotype, float)
        The genotype before a step, the one after it, and the probability of that step.
    step_weights : iterable of float or None
        The probability of being sampled after 0, 1, ... steps, up to the number of genes.
    genes : sequence of str, optional
        The genes in order. By default they are those that the genotypes name, as they appear.

    Returns
    -------
    SCM
        The model.

    Raises
    ------
    InputError
        If a step does not gain one gene or is listed twice, the steps from a genotype sum
        past 1, or the step weights do not fit the genes.

    Examples
    --------
    >>> import scm_evam as se
    >>> se.hypertraps([("WT", "A", 1.0), ("A", "A, B", 1.0)], [0.2, 0.5, 0.3])
    <HyperTraPS of 2 genes: A, B>
    """
    return _from_triples("hypertraps", transitions, step_weights, genes)


def _from_triples(
    family: str,
    transitions: Transitions,
    step_weights: Iterable[float] | None,
    genes: Sequence[str] | None,
) -> SCM:
    # A table names each genotype many times, and each is parsed once.
    numbers: dict[Genotype, int] = {}
    try:
        triples = [(_hashable(source), _hashable(target), p) for source, target, p in transitions]
        ends = [numbers.setdefault(end, len(numbers)) for triple in triples for end in triple[:2]]
    except (TypeError, ValueError):
        raise InputError("each transition must be (from, to, probability)") from None
    if genes is None:
        genes = list(dict.fromkeys(gene for genotype in numbers for gene in names_in(genotype)))
    genes = checked_names(genes)
    rows = as_rows(numbers, genes)
    sources, targets = rows[ends[::2]], rows[ends[1::2]]

    def named(row: int) -> str:
        source, target = as_labels(np.array([sources[row], targets[row]]), genes)
        return f"the transition from {source!r} to {target!r}"

    probabilities = np.zeros(len(triples))
    for row, (_, _, p) in enumerate(triples):
        valid = isinstance(p, float) and 0 <= p <= 1
        probabilities[row] = p if valid else checked_number(p, named(row), 1 + 1e-4)
    gained = targets & ~sources
    if (bad := _first((gained.sum(axis=1) > 1) | (sources & ~targets).any(axis=1))) is not None:
        raise InputError(f"{named(bad)} must gain one gene and lose none")
    genotypes, source_row = distinct(sources)
    steps, gene = np.nonzero(gained)  # A self-transition is the weight that is left over.
    cells = source_row[steps] * len(genes) + gene
    if (step := _first(np.bincount(cells)[cells] > 1)) is not None:
        raise InputError(f"{named(steps[step])} is listed more than once")
    weights = np.zeros(genotypes.shape)
    weights.flat[cells] = probabilities[steps]
    return stepped_table(family, genes, genotypes, weights, step_weights)


def _first(faulty: Bools) -> int | None:
    return int(faulty.argmax()) if faulty.any() else None


def _hashable(genotype: Genotype) -> Genotype:
    return genotype if isinstance(genotype, str) else names_in(genotype)


def stepped_table(
    family: str,
    genes: Sequence[str],
    genotypes: Bools,
    weights: Floats,
    step_weights: Iterable[float] | None,
) -> SCM:
    """A stepped model from arrays: `weights[x, g]` is the chance that row x attempts gene g."""
    genes = checked_names(genes)
    clock = stepped_clock(genes, step_weights)
    weights = np.where(genotypes, 0.0, weights)
    totals = weights.sum(axis=1, keepdims=True)
    if (row := _first(totals[:, 0] > 1 + 1e-4)) is not None:
        raise InputError(
            f"the transitions from {as_labels(genotypes[[row]], genes)[0]!r} sum to "
            f"{totals[row, 0]:g}, which is past 1"
        )
    weights = weights / np.where(totals > 1 + 1e-14, totals, 1)  # Files keep few digits.
    mechanisms = {}
    for column, gene in enumerate(genes):
        rows = weights[:, column] > 0
        others = genes[:column] + genes[column + 1 :]
        listed = np.delete(genotypes[rows], column, axis=1)
        mechanisms[gene] = Table(others, listed, weights[rows, column])
    return SCM(mechanisms, clock, family)


def stepped_clock(genes: Sequence[str], step_weights: Iterable[float] | None) -> Stepped:
    """A clock with one weight for each number of steps, from none to one for each gene."""
    clock = Stepped(step_weights)
    if clock.step_weights is not None and len(clock.step_weights) != len(genes) + 1:
        raise InputError(
            f"{len(genes)} genes need {len(genes) + 1} step weights, P(V=0) to P(V={len(genes)}), "
            f"not {len(clock.step_weights)}"
        )
    return clock
