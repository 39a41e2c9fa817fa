"""A cohort as the fitters see it: distinct genotypes and how often each was seen."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats, checked_names, distinct

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Cohort:
    """`genotypes` has a column for each gene and distinct rows, seen `counts` times."""

    genes: tuple[str, ...]
    genotypes: Bools
    counts: Floats

    @classmethod
    def from_frame(cls, table: "pd.DataFrame") -> "Cohort":
        """From a table of 0/1 with a row for each sample. The order of the rows has no effect."""
        if not hasattr(table, "columns"):
            raise InputError(
                "a cohort is a DataFrame of 0 and 1 with a column for each gene, not "
                f"{type(table).__name__}; read_cohort makes one from a file"
            )
        genes = checked_names(map(str, table.columns))
        if not len(table):
            raise InputError("the cohort has no samples")
        cells = table.to_numpy()
        if cells.dtype.kind not in "biuf":
            cells = table.to_numpy(dtype=object, na_value=np.nan)
        present = cells == 1
        for row, column in np.argwhere(~present & (cells != 0))[:1].tolist():
            cell = cells[row].tolist()[column]
            raise InputError(
                f"gene {genes[column]!r} is {'missing' if cell != cell else repr(cell)} in sample "
                f"{str(table.index[row])!r}; every cell of a cohort must be the number 0 or 1"
            )
        genotypes, which = distinct(present)
        return cls(genes, genotypes, np.bincount(which).astype(float))

    @property
    def size(self) -> int:
        """The number of samples."""
        return round(self.counts.sum())

    @property
    def step_weights(self) -> Floats:
        """The share of the samples that have 0, 1, ... mutations."""
        mutations = self.genotypes.sum(axis=1)
        return np.bincount(mutations, self.counts, len(self.genes) + 1) / self.counts.sum()

    def by_name(self) -> "Cohort":
        """The same samples with the genes in order of name, whatever order the columns had."""
        return self.reordered(sorted(range(len(self.genes)), key=self.genes.__getitem__))

    def reordered(self, columns: list[int]) -> "Cohort":
        genotypes, position = distinct(self.genotypes[:, columns])
        genes = tuple(self.genes[column] for column in columns)
        return Cohort(genes, genotypes, self.counts[position.argsort()])

    def reweighted(self, rng: np.random.Generator) -> "Cohort":
        """Each sample with a Gamma(1) weight: a bootstrap in which no genotype is lost."""
        weights = rng.gamma(self.counts)
        return replace(self, counts=weights * self.counts.sum() / weights.sum())

    def folds(self, count: int, rng: np.random.Generator) -> Floats:
        """The samples shared out at random, as a row of counts for each fold."""
        samples = rng.permutation(np.repeat(np.arange(len(self.counts)), self.counts.astype(int)))
        folds = [np.bincount(samples[k::count], minlength=len(self.counts)) for k in range(count)]
        return np.array(folds, dtype=float)

    def predictable_folds(self, count: int, rng: np.random.Generator) -> list[Floats]:
        """The folds, without the samples that show a gene in a state that the others never do.

        A fit by greatest likelihood gives those the probability 0, whatever else it gets right.
        """
        folds = self.folds(count, rng)
        for held in folds:
            rest = self.genotypes[self.counts > held]
            held[np.where(self.genotypes, ~rest.any(axis=0), rest.all(axis=0)).any(axis=1)] = 0
        return [held for held in folds if held.any()]
