"""Random models to serve as the truth, their scale of time, and ways to vary their rates."""

import math
import string
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from scm_evam.engine.exact.chain import compile as compiled
from scm_evam.engine.simulation.noise import Seed, generator_of
from scm_evam.model.ensemble import Ensemble
from scm_evam.model.errors import InputError, TooLargeError, checked_choice, checked_count
from scm_evam.model.families import hesbcn, mhn
from scm_evam.model.genotypes import FITNESS, Floats, all_genotypes
from scm_evam.model.landscapes import landscape_table, to_landscape
from scm_evam.model.mechanisms import Factor, Scaled, Selection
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
# An MHN's numbers are logarithms. The base rates and the dense effects are normal.
_BASE_MEAN, _BASE_SD, _DENSE_SD = -1, 0.8, 0.6
_SPARSE_SIZES, _SPARSE_SHARE, _OBSERVED_SHARE = (0.7, 2.3), 0.2, 0.5


def random_truth(kind: str, genes: int = 9, seed: Seed = 0, time: Time = None) -> SCM:
    """Draw a random model, to serve as a known truth.

    In a landscape, selection is weak, a walk gains at least a third of the genes on average, and a
    sampled tumour is on average halfway through its walk. In a mutual hazard network, a tumour that
    is sampled at Exp(1) has on average from a sixth to a half of the genes.

    Parameters
    ----------
    kind : str
        A fitness landscape: "cbn", "hesbcn", "rmf" (rough Mount Fuji), "nk" or "epistatic". Or a
        mutual hazard network: "mhn" (sparse), "dense_mhn" or "omhn".
    genes : int, default 9
        The number of genes, from 2 to 16.
    seed : int, numpy.random.Generator or None, default 0
        The same seed gives the same truth.
    time : float, list of float or frozen scipy.stats distribution, optional
        When tumours will be sampled, which sets a landscape's scale of time. By default Exp(1).

    Returns
    -------
    SCM
        The truth. Its genes are called A, B, C and so on.

    Raises
    ------
    InputError
        If the kind is unknown, or there are too few or too many genes.

    Examples
    --------
    >>> random_truth("nk", genes=4)
    <fitness landscape of 4 genes: A, B, C, D>
    """
    draw = _KINDS[checked_choice(kind, "the kind of truth", KINDS)]
    names, rng = string.ascii_uppercase[: checked_genes(genes)], generator_of(seed)
    while not _is_usable(truth := draw(list(names), rng)):
        pass
    return halfway_at(truth, time) if is_plain_landscape(truth) else truth


def _is_usable(truth: SCM) -> bool:
    """Whether its cohorts will be neither nearly all wild type nor saturated."""
    genes = len(truth.genes)
    if is_plain_landscape(truth):
        return mean_mutations(truth, _FOR_EVER) >= genes / 3
    return genes / 6 <= mean_mutations(truth, None) <= genes / 2


def with_uneven_rates(truth: SCM, sd: float, seed: Seed, time: Time) -> SCM:
    """Each gene's rate has a log-normal factor of its own."""
    uneven = _faster(truth, generator_of(seed).lognormal(0, sd, len(truth.genes)))
    return halfway_at(uneven, time) if is_plain_landscape(uneven) else uneven


def with_fast_minority(truth: SCM, share: float, factor: float) -> Ensemble:
    """A mixed population. The majority is slowed by as much as the minority is sped up."""
    speeds = factor**-0.5, factor**0.5
    return Ensemble([_faster(truth, speed) for speed in speeds], [1 - share, share])


def checked_genes(genes: object) -> int:
    count = checked_count(genes, "genes", 2)
    if count > MOST_GENES:
        raise TooLargeError(f"a random truth has up to {MOST_GENES} genes, not {count:,}")
    return count


def halfway_at(truth: SCM, time: Time) -> SCM:
    """The landscape on a scale of time at which samples have half of their walk's mutations."""
    goal = mean_mutations(truth, _FOR_EVER) / 2
    if not goal:
        raise InputError("no mutation raises the wild type's fitness, so nothing ever evolves")

    def excess(log_factor: float) -> float:
        return mean_mutations(_faster(truth, math.exp(log_factor)), time) - goal

    if not excess(-30) < 0 < excess(30):
        raise InputError("no scale of time puts the samples halfway; sample at times above 0")
    # Four digits, so that rounding in the search does not reach the cohorts.
    return _faster(truth, float(f"{math.exp(brentq(excess, -30, 30, xtol=1e-7)):.4g}"))


def _faster(truth: SCM, factors: float | Floats) -> SCM:
    """With one factor on every gene's rate, or one for each. A landscape stays a plain one."""
    of_gene = dict(zip(truth.genes, (factors * np.ones(len(truth.genes))).tolist(), strict=True))
    mechanisms = dict(truth.natural)
    for gene, factor in of_gene.items():
        rule = mechanisms[gene]
        if isinstance(rule, Selection):
            mechanisms[gene] = Selection(gene, rule.fitness, rule.scale * factor)
        else:
            mechanisms[gene] = Scaled(rule, (Factor(factor),))
    return SCM(mechanisms, truth.clock, truth.family)


def is_plain_landscape(model: SCM) -> bool:
    rules = (rule for name, rule in model.natural.items() if name != FITNESS)
    return not model.interventions and all(isinstance(rule, Selection) for rule in rules)


def mean_mutations(model: SCM, time: Time) -> float:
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


def _epistatic(genes: list[str], rng: np.random.Generator) -> SCM:
    present = all_genotypes(len(genes))
    slopes = rng.uniform(*_RATES, len(genes))
    pairs = np.triu(rng.standard_normal((len(genes), len(genes))), 1)
    return _weakly_selected(genes, present @ slopes + (present @ pairs * present).sum(axis=1))


def _weakly_selected(genes: list[str], heights: Floats) -> SCM:
    """`heights` is log fitness on any scale, for every genotype in order of key."""
    cube = heights.reshape((2,) * len(genes))
    steps = np.concatenate([np.diff(cube, axis=axis).ravel() for axis in range(len(genes))])
    fitness = np.exp((heights - heights[0]) * _SELECTION / np.abs(steps).mean())
    return landscape_table(genes, all_genotypes(len(genes)), fitness, 1 / _SELECTION)


def _sparse_mhn(genes: list[str], rng: np.random.Generator) -> SCM:
    return mhn(_log_theta(genes, _sparse((len(genes), len(genes)), _SPARSE_SHARE, rng), rng))


def _dense_mhn(genes: list[str], rng: np.random.Generator) -> SCM:
    return mhn(_log_theta(genes, rng.normal(0, _DENSE_SD, (len(genes), len(genes))), rng))


def _omhn(genes: list[str], rng: np.random.Generator) -> SCM:
    log_theta = _log_theta(genes, _sparse((len(genes), len(genes)), _SPARSE_SHARE, rng), rng)
    return mhn(log_theta, pd.Series(_sparse((len(genes),), _OBSERVED_SHARE, rng), genes))


def _sparse(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> Floats:
    effects = rng.uniform(*_SPARSE_SIZES, shape) * rng.choice([-1, 1], shape)
    return np.where(rng.random(shape) < share, effects, 0)


def _log_theta(genes: list[str], effects: Floats, rng: np.random.Generator) -> pd.DataFrame:
    np.fill_diagonal(effects, rng.normal(_BASE_MEAN, _BASE_SD, len(genes)))
    return pd.DataFrame(effects, genes, genes)


_KINDS: dict[str, Callable[[list[str], np.random.Generator], SCM]] = {
    "cbn": partial(_from_restrictions, ("AND",)),
    "hesbcn": partial(_from_restrictions, RELATIONS),
    "rmf": _rough_mount_fuji,
    "nk": _nk,
    "epistatic": _epistatic,
    "mhn": _sparse_mhn,
    "dense_mhn": _dense_mhn,
    "omhn": _omhn,
}
KINDS = tuple(_KINDS)
DEFAULT_KINDS = ("cbn", "hesbcn", "rmf", "nk")
LANDSCAPE_KINDS = (*DEFAULT_KINDS, "epistatic")
