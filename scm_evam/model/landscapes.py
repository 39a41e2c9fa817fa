"""Fitness landscapes under strong selection and weak mutation (App. A)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scm_evam.model.clocks import Timed
from scm_evam.model.errors import InputError, TooLargeError, checked_number
from scm_evam.model.fitness_mapping import fitness_mapping
from scm_evam.model.genotypes import FITNESS, Bools, Floats, as_rows, checked_names, names_in
from scm_evam.model.mechanisms import Mechanism, Selection, Table, columns_of
from scm_evam.model.refusals import causal_order
from scm_evam.model.scm import SCM, treated_alike

MOST_GENOTYPES = 1 << 22


def landscape(
    fitness: Mapping[Any, float], scale: float = 1.0, genes: Sequence[str] | None = None
) -> SCM:
    """Make a fitness landscape from the fitness of each genotype.

    Parameters
    ----------
    fitness : mapping of genotype to float
        A genotype that is not listed has fitness 0.
    scale : float, default 1
        A gene's rate is this times its selection coefficient, where that is positive.
    genes : sequence of str, optional
        The genes in order. By default they are those that the genotypes name, as they appear.

    Returns
    -------
    SCM
        The model.

    Raises
    ------
    InputError
        If a fitness is not a number of 0 or more, or a genotype is listed twice.

    Examples
    --------
    >>> landscape({"WT": 1.0, "A": 1.02, "A, B": 1.05})
    <fitness landscape of 2 genes: A, B>
    """
    if not hasattr(fitness, "items"):
        raise InputError("fitness must map genotypes to numbers, as in {'WT': 1.0, 'A': 1.02}")
    genotypes = [names_in(genotype) for genotype, _ in fitness.items()]
    values = [checked_number(w, f"the fitness of {genotype!r}") for genotype, w in fitness.items()]
    if genes is None:
        genes = list(dict.fromkeys(gene for genotype in genotypes for gene in genotype))
    genes = checked_names(genes)
    return landscape_table(genes, as_rows(genotypes, genes), np.array(values), scale)


def landscape_table(genes: Sequence[str], genotypes: Bools, values: Floats, scale: float) -> SCM:
    """A landscape from arrays: a fitness of 0 or more for each row of `genotypes`."""
    fitness = Table(checked_names(genes), genotypes, values)
    scale = checked_number(scale, "the scale of a landscape")
    mechanisms: dict[str, Mechanism] = {gene: Selection(gene, fitness, scale) for gene in genes}
    return SCM(mechanisms | {FITNESS: fitness}, Timed(), "landscape")


def to_landscape(model: SCM, a: float = 0.006) -> SCM:
    """Make the landscape that has the same rates as a CBN or H-ESBCN (App. A.3).

    Parameters
    ----------
    model : SCM
        A CBN or H-ESBCN. Its interventions, covariates and sampling law are kept.
    a : float, default 0.006
        A gene's selection coefficient is this times its rate.

    Returns
    -------
    SCM
        The landscape.

    Raises
    ------
    InputError
        If the model is of another family.
    TooLargeError
        If the landscape would list more than about four million genotypes.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> se.to_landscape(model)
    <fitness landscape of 2 genes: A, B>
    """
    if not checked_number(a, "a"):
        raise InputError("a must be above 0")
    restrictions = fitness_mapping(model)
    genes = model.genes
    genotypes, values = np.zeros((1, len(genes)), dtype=bool), np.ones(1)
    for gene in causal_order({gene: rule.needs for gene, rule in restrictions.items()}):
        rule = restrictions[gene]
        met = rule.is_met(columns_of(genotypes, genes, rule.needs)) & (rule.value > 0)
        if len(values) + met.sum() > MOST_GENOTYPES:
            raise TooLargeError(f"the landscape would list over {MOST_GENOTYPES:,} genotypes")
        gained = genotypes[met]
        gained[:, genes.index(gene)] = True
        genotypes = np.vstack([genotypes, gained])
        values = np.append(values, values[met] * (1 + a * rule.value))
    natural = landscape_table(genes, genotypes, values, 1 / a).natural
    return treated_alike(SCM(natural, model.clock, "landscape", covariates=model.covariates), model)
