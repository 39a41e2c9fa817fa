"""Random models to time, made afresh from a seed."""

import numpy as np
import pandas as pd

import scm_evam as se
from scm_evam.model.families import stepped_table
from scm_evam.model.genotypes import all_genotypes
from scm_evam.model.landscapes import landscape_table
from scm_evam.model.walks import hypertraps_from_parameters

FAMILIES = ("ot", "oncobn", "cbn", "hesbcn", "mhn", "omhn", "hyperhmm", "hypertraps", "landscape")


def names(count: int) -> list[str]:
    return [f"G{number}" for number in range(count)]


def dense_log_theta(count: int, seed: int | None = None) -> np.ndarray:
    """Standard normal entries. The peers' recorded times use the seed `count`."""
    return np.random.default_rng(count if seed is None else seed).normal(0, 1, (count, count))


def dense_mhn(count: int, seed: int | None = None) -> se.SCM:
    return se.mhn(pd.DataFrame(dense_log_theta(count, seed), names(count), names(count)))


def components(count: int, size: int, most_parents: int, seed: int) -> dict[str, list[str]]:
    """Parents, drawn from the earlier genes of the same component."""
    rng, genes, parents = np.random.default_rng(seed), names(count), {}
    for number, gene in enumerate(genes):
        earlier = genes[number - number % size : number]
        chosen = rng.permutation(earlier)[: rng.integers(most_parents + 1)]
        parents[gene] = [str(parent) for parent in chosen]
    return parents


def cbn(count: int, size: int, seed: int = 0) -> se.SCM:
    rates = np.random.default_rng(seed).uniform(1 / 3, 3, count)
    return se.cbn(components(count, size, 2, seed), dict(zip(names(count), rates, strict=True)))


def ot(count: int, size: int, seed: int = 0) -> se.SCM:
    chances = np.random.default_rng(seed).uniform(0.1, 0.9, count)
    return se.ot(components(count, size, 1, seed), dict(zip(names(count), chances, strict=True)))


def model_of(family: str, count: int, seed: int) -> se.SCM:
    """One component of `count` genes, whose samples have a few mutations each."""
    rng, genes = np.random.default_rng(seed), names(count)
    log_theta = rng.normal(0, 0.5, (count, count)) - np.eye(count)
    steps = 0.7 ** np.arange(count + 1) / (0.7 ** np.arange(count + 1)).sum()
    if family in ("mhn", "omhn"):
        observation = pd.Series(rng.normal(0, 0.3, count), genes) if family == "omhn" else None
        return se.mhn(pd.DataFrame(log_theta, genes, genes), observation)
    if family == "hypertraps":
        return hypertraps_from_parameters(genes, log_theta.ravel(), 2, steps)
    if family in ("hyperhmm", "landscape"):
        present = all_genotypes(count)
        if family == "landscape":
            fitness = 1 + 0.01 * present.sum(axis=1) + rng.uniform(0, 0.02, len(present))
            return landscape_table(genes, present, fitness, 40)
        weights = rng.random(present.shape) * ~present
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
        return stepped_table(family, genes, present, weights, steps)
    if family in ("ot", "cbn"):
        return {"ot": ot, "cbn": cbn}[family](count, count, seed)
    choices = ["AND", "OR", "XOR"] if family == "hesbcn" else ["AND", "OR"]
    relations = {gene: str(rng.choice(choices)) for gene in genes}
    values = dict(zip(genes, rng.uniform(0.2, 0.9, count), strict=True))
    return getattr(se, family)(components(count, count, 2, seed), values, relations)


def sparse_cohort(genes: int, samples: int, heavy: list[int]) -> pd.DataFrame:
    """About three mutations a sample, of unequal frequency, and a few samples with `heavy` many."""
    rng = np.random.default_rng(genes)
    frequency = 1 / np.arange(2, genes + 2)
    chance = 3 * frequency / frequency.sum() * rng.uniform(0.3, 1.7, (samples, 1))
    present = rng.random((samples, genes)) < chance
    for row, mutations in enumerate(heavy):
        present[row] = rng.permutation(genes) < mutations
    return pd.DataFrame(present.astype(int), columns=names(genes))
