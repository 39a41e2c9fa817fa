"""A constructor for each family. Each returns an SCM, and nothing later asks which it was."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from scm_evam.model.clocks import Stepped, Timed, Untimed
from scm_evam.model.errors import InputError, checked_choice, checked_number
from scm_evam.model.genotypes import (
    Bools,
    Floats,
    Genotype,
    as_labels,
    as_rows,
    checked_names,
    distinct,
    names_in,
    require_known,
)
from scm_evam.model.mechanisms import LARGEST_LOG_RATE, Hazards, Restriction, Table
from scm_evam.model.refusals import causal_order
from scm_evam.model.relations import RELATIONS
from scm_evam.model.scm import SCM

if TYPE_CHECKING:
    import pandas as pd

Parents = Mapping[str, Iterable[str]]
Transitions = Iterable[tuple[Genotype, Genotype, float]]


def ot(parents: Parents, probabilities: Mapping[str, float]) -> SCM:
    """Make an oncogenetic tree, in which each gene has at most one parent.

    Parameters
    ----------
    parents : mapping of str to list of str
        The parents of each gene. The order of the keys is the order of the genes.
    probabilities : mapping of str to float
        The probability of each gene, once its parents allow it.

    Returns
    -------
    SCM
        The model.

    Raises
    ------
    InputError
        If a gene is unknown or lacks its value, a value is out of range, or the parents form
        a cycle.

    Examples
    --------
    >>> ot({"A": [], "B": ["A"]}, {"A": 0.5, "B": 0.7})
    <OT of 2 genes: A, B>
    """
    mechanisms = _restrictions(parents, probabilities, "probability", None, ("AND",))
    for gene, mechanism in mechanisms.items():
        if len(mechanism.needs) > 1:
            raise InputError(f"gene {gene!r} has several parents, but an OT is a tree; use oncobn")
    return SCM(mechanisms, Untimed(), "ot")


def oncobn(
    parents: Parents,
    probabilities: Mapping[str, float],
    relations: Mapping[str, str] | None = None,
) -> SCM:
    """Make an OncoBN, an untimed model in which a gene may have several parents.

    Parameters
    ----------
    parents : mapping of str to list of str
        The parents of each gene. The order of the keys is the order of the genes.
    probabilities : mapping of str to float
        The probability of each gene, once its parents allow it.
    relations : mapping of str to str, optional
        Whether a gene with several parents needs all of them ("AND", the default) or any
        ("OR").

    Returns
    -------
    SCM
        The model.

    Raises
    ------
    InputError
        If a gene is unknown or lacks its value, a value is out of range, or the parents form
        a cycle.

    Examples
    --------
    >>> import scm_evam as se
    >>> se.oncobn({"A": [], "B": ["A"]}, {"A": 0.5, "B": 0.7})
    <OncoBN of 2 genes: A, B>
    """
    mechanisms = _restrictions(parents, probabilities, "probability", relations, ("AND", "OR"))
    return SCM(mechanisms, Untimed(), "oncobn")


def cbn(parents: Parents, rates: Mapping[str, float]) -> SCM:
    """Make a conjunctive Bayesian network.

    A gene is gained at its rate once all its parents are present.

    Parameters
    ----------
    parents : mapping of str to list of str
        The parents of each gene. The order of the keys is the order of the genes.
    rates : mapping of str to float
        The rate at which each gene is gained, once its parents allow it.

    Returns
    -------
    SCM
        The model.

    Raises
    ------
    InputError
        If a gene is unknown or lacks its value, a value is out of range, or the parents form
        a cycle.

    Examples
    --------
    >>> import scm_evam as se
    >>> se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    <CBN of 2 genes: A, B>
    """
    return SCM(_restrictions(parents, rates, "rate", None, ("AND",)), Timed(), "cbn")


def hesbcn(
    parents: Parents, rates: Mapping[str, float], relations: Mapping[str, str] | None = None
) -> SCM:
    """Make an H-ESBCN, which is a CBN with a choice of relations.

    Parameters
    ----------
    parents : mapping of str to list of str
        The parents of each gene. The order of the keys is the order of the genes.
    rates : mapping of str to float
        The rate at which each gene is gained, once its parents allow it.
    relations : mapping of str to str, optional
        Whether a gene with several parents needs all of them ("AND", the default), any ("OR")
        or exactly one ("XOR").

    Returns
    -------
    SCM
        The model.

    Raises
    ------
    InputError
        If a gene is unknown or lacks its value, a value is out of range, or the parents form
        a cycle.

    Examples
    --------
    >>> import scm_evam as se
    >>> parents = {"A": [], "B": [], "C": ["A", "B"]}
    >>> se.hesbcn(parents, {"A": 1, "B": 2, "C": 3}, {"C": "XOR"})
    <H-ESBCN of 3 genes: A, B, C>
    """
    return SCM(_restrictions(parents, rates, "rate", relations, RELATIONS), Timed(), "hesbcn")


def _restrictions(
    parents: Parents,
    values: Mapping[str, float],
    kind: str,
    relations: Mapping[str, str] | None,
    allowed: tuple[str, ...],
) -> dict[str, Restriction]:
    relations = {} if relations is None else relations
    for given, what in ((parents, "parents"), (values, kind), (relations, "relation")):
        if not hasattr(given, "keys"):
            raise InputError(f"give each gene's {what} in a mapping, not {type(given).__name__}")
    needs = {gene: names_in(parents[gene]) for gene in checked_names(parents.keys())}
    require_known(values.keys(), needs, f"the {kind} of each gene")
    require_known(relations.keys(), needs, "the relations")
    relation, value = {}, {}
    for gene, needed in needs.items():
        require_known(needed, needs, f"the parents of {gene!r}")
        if gene not in values:
            raise InputError(f"gene {gene!r} has no {kind}")
        most = 1 if kind == "probability" else math.exp(LARGEST_LOG_RATE)
        value[gene] = checked_number(values[gene], f"the {kind} of {gene!r}")
        checked_number(value[gene], f"the {kind} of {gene!r}", most)
        given_relation = relations.get(gene, "AND")
        chosen = checked_choice(given_relation, f"the relation of {gene!r}", allowed)
        relation[gene] = chosen if len(needed) > 1 else "AND"
    causal_order(needs)
    vetoes: dict[str, list[tuple[str, tuple[str, ...]]]] = {gene: [] for gene in needs}
    for child in (gene for gene in needs if relation[gene] == "XOR"):
        for parent in needs[child]:
            vetoes[parent].append((child, tuple(g for g in needs[child] if g != parent)))
    return {
        gene: Restriction(value[gene], needs[gene], relation[gene], tuple(vetoes[gene]))
        for gene in needs
    }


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
    if (column := _first(~(effects < math.inf))) is not None:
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
