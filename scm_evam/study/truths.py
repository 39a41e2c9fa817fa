"""Random fitness landscapes to serve as the truth, and their scale of time."""

import math
import string
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.optimize import brentq

from scm_evam.engine.exact.chain import compile as compiled
from scm_evam.engine.simulation.noise import Seed, generator_of
from scm_evam.model.errors import InputError, TooLargeError, checked_choice, checked_count
from scm_evam.model.families import hesbcn
from scm_evam.model.genotypes import FITNESS, Floats, all_genotypes
from scm_evam.model.interventions import Scale
from scm_evam.model.landscapes import landscape_table, to_landscape
from scm_evam.model.mechanisms import Selection
from scm_evam.model.relations import RELATIONS
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM

MOST_GENES = 16
_RATES = (1 / 3, 3)
_MOST_PARENTS, _NEIGHBOURS = 3, 2
# The mean size of a selection coefficient, as in App. A.3.
_SELECTION = 0.01
# So long a time that every walk has ended.
_FOR_EVER = 1e15


def random_truth(kind: str, genes: int = 9, seed: Seed = 0, time: Time = None) -> SCM:
    """A landscape of the kind "cbn", "hesbcn", "rmf" (rough Mount Fuji) or "nk".

    Selection is weak, a walk gains at least a third of the genes on average, and a tumour that is
    sampled at `time` is on average halfway through its walk.

    >>> random_truth("nk", genes=4)
    <fitness landscape of 4 genes: A, B, C, D>
    """
    draw = _KINDS[checked_choice(kind, "the kind of truth", KINDS)]
    names, rng = string.ascii_uppercase[: checked_genes(genes)], generator_of(seed)
    while _mean_mutations(truth := draw(list(names), rng), _FOR_EVER) < len(names) / 3:
        pass
    return halfway_at(truth, time)


def checked_genes(genes: object) -> int:
    count = checked_count(genes, "genes", 2)
    if count > MOST_GENES:
        raise TooLargeError(f"a random truth has up to {MOST_GENES} genes, not {count:,}")
    return count


def halfway_at(truth: SCM, time: Time) -> SCM:
    """The landscape on a scale of time at which samples have half of their walk's mutations."""
    goal = _mean_mutations(truth, _FOR_EVER) / 2
    if not goal:
        raise InputError("no mutation raises the wild type's fitness, so nothing ever evolves")

    def excess(log_factor: float) -> float:
        faster = (Scale(gene, math.exp(log_factor)) for gene in truth.genes)
        return _mean_mutations(truth.intervene(*faster), time) - goal

    if not excess(-30) < 0 < excess(30):
        raise InputError("no scale of time puts the samples halfway; sample at times above 0")
    # Four digits, so that rounding in the search does not reach the cohorts.
    factor = float(f"{math.exp(brentq(excess, -30, 30, xtol=1e-7)):.4g}")
    mechanisms = {
        name: Selection(name, rule.fitness, rule.scale * factor)
        if isinstance(rule, Selection)
        else rule
        for name, rule in truth.natural.items()
    }
    return SCM(mechanisms, truth.clock, truth.family)


def is_plain_landscape(model: SCM) -> bool:
    rules = (rule for name, rule in model.natural.items() if name != FITNESS)
    return not model.interventions and all(isinstance(rule, Selection) for rule in rules)


def _mean_mutations(model: SCM, time: Time) -> float:
    return float(compiled(model).frequencies(time).carriers().sum())


def _from_restrictions(relations: Sequence[str], genes: list[str], rng: np.random.Generator) -> SCM:
    order = rng.permutation(genes).tolist()
    parents = {
        gene: rng.permutation(order[:place])[: rng.integers(_MOST_PARENTS + 1)].tolist()
        for place, gene in enumerate(order)
    }
    rates = dict(zip(genes, rng.uniform(*_RATES, len(genes)), strict=True))
    chosen = dict(zip(genes, rng.choice(relations, len(genes)).tolist(), strict=True))
    return to_landscape(hesbcn({gene: parents[gene] for gene in genes}, rates, chosen))


def _rough_mount_fuji(genes: list[str], rng: np.random.Generator) -> SCM:
    present = all_genotypes(len(genes))
    slopes = rng.uniform(*_RATES, len(genes))
    return _weakly_selected(genes, present @ slopes + rng.standard_normal(len(present)))


def _nk(genes: list[str], rng: np.random.Generator) -> SCM:
    present = all_genotypes(len(genes))
    heights = np.zeros(len(present))
    for own in range(len(genes)):
        loci = [own, *rng.permutation(np.delete(np.arange(len(genes)), own))[:_NEIGHBOURS]]
        heights += rng.random(1 << len(loci))[present[:, loci] @ (1 << np.arange(len(loci)))]
    # Alleles are named so that the wild type is the least fit genotype.
    return _weakly_selected(genes, heights[np.arange(len(present)) ^ heights.argmin()])


def _weakly_selected(genes: list[str], heights: Floats) -> SCM:
    """`heights` is log fitness on any scale, for every genotype in order of key."""
    cube = heights.reshape((2,) * len(genes))
    steps = np.concatenate([np.diff(cube, axis=axis).ravel() for axis in range(len(genes))])
    fitness = np.exp((heights - heights[0]) * _SELECTION / np.abs(steps).mean())
    return landscape_table(genes, all_genotypes(len(genes)), fitness, 1 / _SELECTION)


_KINDS: dict[str, Callable[[list[str], np.random.Generator], SCM]] = {
    "cbn": partial(_from_restrictions, ("AND",)),
    "hesbcn": partial(_from_restrictions, RELATIONS),
    "rmf": _rough_mount_fuji,
    "nk": _nk,
}
KINDS = tuple(_KINDS)
