"""Genotypes as rows of genes, and as labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import scm_evam as se

WILD_TYPE, DIED_OUT = "WT", "(extinct)"


def all_rows(width: int) -> np.ndarray:
    """Every genotype, in the order of a table with an axis for each gene."""
    return np.indices((2,) * width, dtype=bool).reshape(width, 1 << width).T


def labels_of(present: NDArray[np.bool_], genes: Sequence[str]) -> np.ndarray:
    """The label of each row of genes. Eight genes are joined at a time, once for rows alike."""
    which, labels = np.zeros(len(present), dtype=np.intp), np.array([""], dtype=object)
    for first in range(0, len(genes), 8):
        parts, codes = [""], which << 8
        for bit, gene in enumerate(genes[first : first + 8]):
            parts += [f"{part}, {gene}" for part in parts]
            codes |= present[:, first + bit].view(np.uint8) << bit
        which, distinct = pd.factorize(codes)
        labels = labels[distinct >> 8] + np.array(parts, dtype=object)[distinct & 255]
    return np.array([label[2:] or WILD_TYPE for label in labels], dtype=object)[which]


def genes_in(label: object, genes: Sequence[str]) -> frozenset[str]:
    """An extinct tumour has none."""
    if label in (WILD_TYPE, DIED_OUT):
        return frozenset()
    named = frozenset(map(str.strip, str(label).split(","))) - {""}
    if not named.issubset(genes):
        raise se.InputError(
            f"{label!r} is no genotype of this model; write genes joined by commas, or {WILD_TYPE}"
        )
    return named
