"""The column `genotype`, which is text, and the genes that are read from it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from scm_evam_adapters.dowhy.mechanisms import Columns, Equation, Rows
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import Floats
from scm_evam_adapters.shared.genotypes import DIED_OUT, genes_in, labels_of


class Labels:
    """Between genotypes and their states: a row for each gene, and a last one for extinction.

    It keeps the last column of genotypes, since every gene is read from that one in turn. It knows
    that column by its bytes, the addresses of the labels, which are far quicker to compare than
    text. Each address stays taken, since its label is kept too.
    """

    def __init__(self, genes: Sequence[str]) -> None:
        self.genes, self._addresses = genes, b"none"

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses mean nothing in another process."""
        return Labels, (self.genes,)

    def written(self, states: np.ndarray) -> np.ndarray:
        labels = labels_of(states[:-1].T, self.genes)
        labels[states[-1]] = DIED_OUT
        self._addresses, self._kept = labels.tobytes(), labels.copy()
        self._states, self._which = states, np.arange(len(labels))
        return labels

    def listed(self, distinct: np.ndarray, which: Rows) -> np.ndarray:
        genotypes, labels = [genes_in(one, self.genes) for one in distinct], distinct.take(which)
        rows = [[gene in genotype for genotype in genotypes] for gene in self.genes]
        self._addresses, self._kept = labels.tobytes(), distinct
        self._states, self._which = np.array([*rows, distinct == DIED_OUT]), which
        return labels

    def read(self, labels: np.ndarray, row: int) -> np.ndarray:
        labels = np.asarray(labels, dtype=object)
        if (addresses := labels.tobytes()) != self._addresses:
            which, distinct = pd.factorize(labels, use_na_sentinel=False)
            self.listed(distinct, which)
            self._addresses, self._kept = addresses, labels.copy()
        return self._states[row].astype(int).take(self._which)


class Reading(Equation):
    """`observed(A)` for a gene; without one, `extinct`."""

    is_binary = True

    def __init__(self, labels: Labels, gene: str | None) -> None:
        super().__init__([node_names.GENOTYPE])
        self.labels, self.row = labels, labels.genes.index(gene) if gene else -1

    def solve(self, columns: Columns, noise: Floats) -> np.ndarray:
        return self.labels.read(columns[node_names.GENOTYPE], self.row)
