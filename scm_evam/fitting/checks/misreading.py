"""The chance of a sample when sequencing errs, as the fits of trees and DAGs suppose."""

from collections.abc import Callable
from functools import partial

import numpy as np

from scm_evam.data.cohort import Cohort
from scm_evam.engine.exact.chain import compile
from scm_evam.engine.exact.sparse import GenotypeList
from scm_evam.engine.scope import Scope
from scm_evam.fitting.cbn.lattice import MOST_FOR_RATES, lattice_for_rates
from scm_evam.fitting.checks.chances import on_list
from scm_evam.fitting.ot import LEAST_ERROR
from scm_evam.model.fit_record import FitRecord
from scm_evam.model.genotypes import Bools, Floats, all_genotypes, as_numbers
from scm_evam.model.mechanisms import Restriction, columns_of
from scm_evam.model.refusals import causal_order
from scm_evam.model.scm import SCM


def with_errors(record: FitRecord | None) -> Callable[[SCM, Bools], Floats] | None:
    """What gives an untreated model's log chances with the errors of this fit, if it has any."""
    match record and record.details:
        case {"false_positive": positive, "false_negative": negative}:
            return partial(_of_tree, positive=positive, negative=negative)
        case {"epsilon": epsilon}:
            return partial(_of_network, epsilon=epsilon)
        case {"error_rate": rate} if rate:
            return partial(_of_timed, rate=rate)
    return None


def misread_chances(
    model: SCM, genotypes: Bools, false_positive: float, false_negative: float
) -> Floats:
    """The chance of reading each row, summed over every true genotype."""
    count = len(model.genes)
    cube = compile(model).frequencies().at(all_genotypes(count))
    reading = np.array([[1 - false_positive, false_negative], [false_positive, 1 - false_negative]])
    for gene in range(count):
        cube = reading @ cube.reshape(1 << gene, 2, -1)
    return cube.ravel()[as_numbers(genotypes)]


def _of_timed(model: SCM, genotypes: Bools, rate: float) -> Floats:
    """With many genes, only the true genotypes near the samples count, as in the fit."""
    count = len(model.genes)
    if 1 << count <= MOST_FOR_RATES or not model.clock.accumulates:
        return np.log(misread_chances(model, genotypes, rate, rate))
    # Reversed, so that a mask's highest bit is the first gene and masks rise as keys do.
    samples = Cohort(model.genes[::-1], genotypes[:, ::-1], np.ones(len(genotypes)))
    masks = lattice_for_rates(samples, "a likelihood with errors").genotypes
    hidden = np.column_stack([masks >> bit & 1 == 1 for bit in reversed(range(count))])
    chances = on_list(model, GenotypeList(Scope.whole(model.genes), hidden), hidden)
    masks, chances = masks[chances > 0], chances[chances > 0]
    by_errors = rate ** np.arange(count + 1) * (1 - rate) ** np.arange(count, -1, -1)
    return np.log([chances @ by_errors[np.bitwise_count(masks ^ x)] for x in as_numbers(genotypes)])


def _of_network(model: SCM, genotypes: Bools, epsilon: float) -> Floats:
    """In an OncoBN, a gene whose rule is not met occurs with the chance epsilon."""
    total = np.zeros(len(genotypes))
    for rule, present in zip(_rules(model).values(), genotypes.T, strict=True):
        is_met = rule.is_met(columns_of(genotypes, model.genes, rule.needs))
        chance = np.where(is_met, rule.value, epsilon)
        total += np.log(np.where(present, chance, 1 - chance))
    return total


def _of_tree(model: SCM, genotypes: Bools, positive: float, negative: float) -> Floats:
    """From the leaves up: the log chance of what a subtree shows, with and without its gene."""
    positive, negative = max(positive, LEAST_ERROR), max(negative, LEAST_ERROR)
    rules, seen = _rules(model), dict(zip(model.genes, genotypes.T, strict=True))
    having = {gene: np.log(np.where(seen[gene], 1 - negative, negative)) for gene in seen}
    lacking = {gene: np.log(np.where(seen[gene], positive, 1 - positive)) for gene in seen}
    total = np.zeros(len(genotypes))
    for gene in reversed(causal_order({gene: rule.needs for gene, rule in rules.items()})):
        chance, parents = rules[gene].value, rules[gene].needs
        if_able = np.logaddexp(np.log(chance) + having[gene], np.log1p(-chance) + lacking[gene])
        if parents:
            having[parents[0]] += if_able
            lacking[parents[0]] += lacking[gene]
        else:
            total += if_able
    return total


def _rules(model: SCM) -> dict[str, Restriction]:
    return {gene: rule for gene, rule in model.natural.items() if isinstance(rule, Restriction)}
