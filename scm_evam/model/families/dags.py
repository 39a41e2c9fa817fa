"""The families in which a gene waits for its parents: OT, OncoBN, CBN and H-ESBCN."""

import math
from collections.abc import Iterable, Mapping

from scm_evam.model.clocks import Timed, Untimed
from scm_evam.model.errors import InputError, checked_choice, checked_number
from scm_evam.model.genotypes import (
    checked_names,
    names_in,
    require_known,
)
from scm_evam.model.mechanisms import LARGEST_LOG_RATE, Restriction
from scm_evam.model.refusals import causal_order
from scm_evam.model.relations import RELATIONS
from scm_evam.model.scm import SCM

Parents = Mapping[str, Iterable[str]]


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
