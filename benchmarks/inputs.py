"""Random models to time, made afresh from a seed."""

import numpy as np
import pandas as pd

import scm_evam as se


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
