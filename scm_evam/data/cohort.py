"""A cohort as the fitters see it: distinct kinds of patient, and how often each was seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from scm_evam.data.clinical import Clinical
from scm_evam.data.histories import NO_TIME, Histories, History, by_patient
from scm_evam.data.pairs import Pairs
from scm_evam.data.phylogeny import Phylogeny
from scm_evam.data.trees import Trees
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.genotypes import Bools, Floats, Ints, as_rows, checked_names, distinct

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "pd.DataFrame | Trees | Pairs | Sequence[pd.DataFrame | Trees | Pairs]"

MOST_SAMPLES, _MOST_ROWS = 100_000_000, 20_000


@dataclass(frozen=True, eq=False)
class Cohort:
    """`genotypes` has a column for each gene, and rows that were seen `counts` times.

    `gaps`, if there are any, marks the cells that were not profiled; `genotypes` is False there.
    A row with trees or pairs among the `histories` is a patient, and its genotype only lists the
    genes that those gain. No two rows agree in their genotype, gaps, `clinical` strata and history.
    """

    genes: tuple[str, ...]
    genotypes: Bools
    counts: Floats
    gaps: Bools | None = None
    clinical: Clinical | None = None
    histories: Histories | None = None

    @classmethod
    def of(
        cls,
        data: Data,
        covariates: "pd.DataFrame | pd.Series | None" = None,
        weights: "pd.Series | None" = None,
    ) -> "Cohort":
        """From a table of samples, trees, pairs, or a list of those. Bare trees are left out."""
        import pandas as pd

        parts = parts_of(data)
        if len(parts) == 1 and not isinstance(parts[0], Trees | Pairs):
            return cls.from_frame(parts[0], covariates, weights)
        tables, histories = zip(*map(_with_histories, parts), strict=True)
        for table in tables:
            if odd := sorted(set(table.columns) ^ set(tables[0].columns)):
                raise InputError(
                    f"data that are fitted together need the same genes, and some lack {odd[0]!r}"
                    "; select a cohort's columns, and use of_genes for trees and pairs"
                )
        table, rows = pd.concat(tables), [history for some in histories for history in some]
        sources = tuple(part for part in parts if isinstance(part, Trees | Pairs))
        if sources and not rows:
            raise InputError("no tree has a mutation, so there is nothing to fit")
        covariates, weights = with_text_index(covariates), with_text_index(weights)
        return cls.from_frame(table, covariates, weights, Histories.of(rows, sources))

    @classmethod
    def from_frame(
        cls,
        table: "pd.DataFrame",
        covariates: "pd.DataFrame | pd.Series | None" = None,
        weights: "pd.Series | None" = None,
        histories: Histories | None = None,
    ) -> "Cohort":
        """From a table of 0, 1 and NA with a row for each sample, in any order.

        A weight is the number of samples that a row stands for.
        """
        genes = genes_of(table)
        if not len(table):
            raise InputError("the cohort has no samples")
        cells = table.to_numpy()
        if cells.dtype.kind not in "biuf":
            cells = table.to_numpy(dtype=object, na_value=np.nan)
        present, gaps = cells == 1, cells != cells
        if (odd := ~present & ~gaps & (cells != 0)).any():
            row, column = np.argwhere(odd)[0]
            raise InputError(
                f"gene {genes[column]!r} is {cells[row].tolist()[column]!r} in sample "
                f"{str(table.index[row])!r}; every cell of a cohort must be 0, 1 or missing"
            )
        counts = np.ones(len(table)) if weights is None else _checked_weights(weights, table.index)
        kept = counts > 0
        clinical = None
        if covariates is not None:
            known = by_sample(covariates, table.index, "the covariates")
            clinical = Clinical.from_frame(known[kept]) if len(known.columns) else None
        histories = histories and histories.of_rows(kept)
        return cls(genes, present[kept], counts[kept], gaps[kept], clinical, histories).merged()

    def merged(self) -> "Cohort":
        """With equal rows as one, in an order that depends on their content alone."""
        gaps = self.gaps if self.gaps is not None and self.gaps.any() else None
        parts = self.genotypes, gaps, self.clinical.possible if self.clinical else None
        which = distinct(np.hstack([part for part in parts if part is not None]))[1]
        if self.histories:
            which = which * len(self.histories.distinct) + self.histories.which
        _, first, which = np.unique(which, return_index=True, return_inverse=True)
        merged = replace(self, gaps=gaps).of_rows(first)
        return replace(merged, counts=np.bincount(which, self.counts).astype(float))

    def one_by_one(self, chosen: Bools) -> "Cohort":
        """With a row for each sample of the chosen rows, or for each few in a huge cohort."""
        each = max(self.counts.sum() / _MOST_ROWS, 1)
        pieces = np.where(chosen, np.ceil(self.counts / each), 1).astype(int)
        rows = np.repeat(np.arange(len(pieces)), pieces)
        return replace(self.of_rows(rows), counts=(self.counts / pieces)[rows])

    def of_rows(self, rows: Ints | Bools) -> "Cohort":
        gaps = None if self.gaps is None else self.gaps[rows]
        clinical = self.clinical and self.clinical.of_rows(rows)
        histories = self.histories and self.histories.of_rows(rows)
        if histories and not (histories.has_trees | histories.has_pairs).any():
            histories = None
        return Cohort(
            self.genes, self.genotypes[rows], self.counts[rows], gaps, clinical, histories
        )

    @property
    def is_sample(self) -> Bools:
        """Which rows are plain samples, with no trees or pairs."""
        if self.histories is None:
            return np.ones(len(self.counts), dtype=bool)
        return ~(self.histories.has_trees | self.histories.has_pairs)

    @property
    def is_all_timed(self) -> bool:
        """Whether it has only pairs with times, which say nothing of when tumours are sampled."""
        return bool(self.histories and self.histories.has_pairs.all() and all(self._are_timed))

    @property
    def is_partly_timed(self) -> bool:
        """Whether it has pairs with times beside other data, which tells the time of sampling."""
        return any(self._are_timed) and not self.is_all_timed

    @property
    def _are_timed(self) -> list[bool]:
        return [pair.time != NO_TIME for _, pair in self.histories.pairs] if self.histories else []

    @property
    def at_first(self) -> Floats:
        """For each gene, how many of the pairs' first samples have it."""
        pairs = self.histories.pairs if self.histories else []
        before = as_rows((pair.before for _, pair in pairs), self.genes)
        return self.counts[[row for row, _ in pairs]] @ before

    @property
    def sample_genotypes(self) -> Bools:
        """The genotypes, with the wild type in the rows of trees and pairs."""
        return self.genotypes & self.is_sample[:, None]

    @property
    def size(self) -> int:
        """The number of samples, or of patients."""
        return max(round(self.counts.sum()), 1)

    @property
    def profiled(self) -> Bools:
        return np.ones_like(self.genotypes) if self.gaps is None else ~self.gaps

    @property
    def frequencies(self) -> Floats:
        """Each gene's share of the samples in which it was profiled."""
        return self.counts @ self.genotypes / np.maximum(self.counts @ self.profiled, 1e-300)

    @property
    def step_weights(self) -> Floats:
        """The share of the samples that have 0, 1, ... mutations."""
        self.require_complete("counting each sample's mutations")
        mutations = self.genotypes.sum(axis=1)
        return np.bincount(mutations, self.counts, len(self.genes) + 1) / self.counts.sum()

    def require_complete(self, what: str, *advice: str | Parameter) -> None:
        if self.gaps is not None:
            gene = self.genes[int((self.counts @ self.gaps).argmax())]
            raise InputError(
                f"{what} cannot sum over missing cells, and {gene!r} was not profiled in every "
                "sample; ",
                *advice,
                "read the cohort with ",
                Parameter("missing", "drop_samples"),
                " or ",
                Parameter("missing", "drop_genes"),
            )

    def by_name(self) -> "Cohort":
        """The same samples with the genes in order of name, whatever order the columns had."""
        return self.reordered(sorted(range(len(self.genes)), key=self.genes.__getitem__))

    def reordered(self, columns: list[int]) -> "Cohort":
        genes = tuple(self.genes[column] for column in columns)
        gaps = None if self.gaps is None else self.gaps[:, columns]
        return replace(self, genes=genes, genotypes=self.genotypes[:, columns], gaps=gaps).merged()

    def reweighted(self, rng: np.random.Generator, variance: float = 1.0) -> "Cohort":
        """Each sample with a Gamma weight of mean 1: a bootstrap in which no genotype is lost."""
        weights = np.maximum(rng.gamma(self.counts / variance), 1e-100)
        return replace(self, counts=weights * self.counts.sum() / weights.sum())

    def folds(self, count: int, rng: np.random.Generator) -> Floats:
        """The samples shared out at random, as a row of counts for each fold.

        A row that does not stand for a whole number of samples is cut into equal pieces.
        """
        pieces = np.ceil(self.counts).astype(int)
        samples = rng.permutation(np.repeat(np.arange(len(pieces)), pieces))
        folds = [np.bincount(samples[k::count], minlength=len(pieces)) for k in range(count)]
        return np.array(folds) * self.counts / np.maximum(pieces, 1)

    def predictable_folds(self, count: int, rng: np.random.Generator) -> list[Floats]:
        """The folds, without the samples that show a gene in a state that the others never do.

        A fit by greatest likelihood gives those the probability 0, whatever else it gets right.
        """
        folds = self.folds(count, rng)
        states = np.hstack([self.genotypes, self.profiled & ~self.genotypes])
        for held in folds:
            shown = states[self.counts - held > 1e-9 * self.counts].any(axis=0)
            held[states[:, ~shown].any(axis=1)] = 0
        return [held for held in folds if held.any()]


def parts_of(data: Data) -> "list[pd.DataFrame | Trees | Pairs]":
    """Each table, set of trees and set of pairs."""
    is_list = isinstance(data, list | tuple) and data and not isinstance(data[0], list | tuple)
    parts: Any = data if is_list else [data]
    return [Pairs.from_phylogeny(part) if isinstance(part, Phylogeny) else part for part in parts]


def genes_of(table: "pd.DataFrame") -> tuple[str, ...]:
    if not hasattr(table, "columns"):
        raise InputError(
            "a cohort is a DataFrame of 0 and 1 with a column for each gene, not "
            f"{type(table).__name__}; read_cohort makes one from a file"
        )
    return checked_names(map(str, table.columns))


def _with_histories(part: "pd.DataFrame | Trees | Pairs") -> "tuple[pd.DataFrame, list[History]]":
    """A table with a row for each patient, by name, and their histories."""
    import pandas as pd

    if isinstance(part, Trees | Pairs):
        patients, histories, shown = by_patient(part)
        return pd.DataFrame(shown.view(np.int8), patients, list(part.genes)), histories
    genes = genes_of(part)
    return part.set_axis(genes, axis=1).rename(index=str), [History()] * len(part)


def with_text_index(given: Any) -> Any:
    """Patients' names are text, though a table may have read them as numbers."""
    return given.rename(index=str) if hasattr(given, "reindex") else given


def by_sample(given: "pd.DataFrame | pd.Series", samples: "pd.Index", what: str) -> "pd.DataFrame":
    """A row for each sample. One that is not listed has gaps."""
    if not hasattr(given, "reindex"):
        raise InputError(
            f"{what} must be a DataFrame or Series by sample, not {type(given).__name__}"
        )
    table = given.to_frame() if given.ndim == 1 else given
    if table.index.equals(samples):
        return table
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()][0]
        raise InputError(f"{what} list the sample {str(twice)!r} twice")
    if (found := int(samples.isin(table.index).sum())) < len(samples) / 2:
        raise InputError(
            f"{what} match only {found:,} of the cohort's {len(samples):,} samples; index both by "
            f"the samples' names, such as {str(samples[0])!r}"
        )
    return table.reindex(samples)


def _checked_weights(weights: "pd.Series", samples: "pd.Index") -> Floats:
    import pandas as pd

    if not hasattr(weights, "reindex"):
        if np.shape(weights) != (len(samples),):
            raise InputError(f"give one weight for each of the {len(samples):,} samples")
        weights = pd.Series(weights, samples)
    given = by_sample(weights, samples, "the weights").iloc[:, 0]
    values = pd.to_numeric(given, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if (odd := ~(np.isfinite(values) & (values >= 0))).any():
        row = int(odd.argmax())
        raise InputError(
            f"the weight of sample {str(samples[row])!r} is {given.tolist()[row]!r}; a weight is a "
            "finite number of 0 or more"
        )
    if not 1 <= values.sum() * (1 + 1e-9) <= MOST_SAMPLES or values.sum() < 2 < len(values):
        raise InputError(
            f"the weights sum to {values.sum():g}; a weight is the number of samples that a row "
            "stands for, so scale them to a mean of about 1"
        )
    return values
