"""The gene names and step weights that a model's file lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from scm_evam.data.cohort import Cohort
from scm_evam.data.pairs import Pairs
from scm_evam.data.trees import Trees
from scm_evam.files.options import Options
from scm_evam.files.tables.input_file import InputFile, at
from scm_evam.model.errors import InputError, Message, Parameter, counted
from scm_evam.model.genotypes import Bools, Ints, checked_names, require_known

GENES, COHORT = Parameter("genes"), Parameter("cohort")
# More would slow every question, and move the ends of an interval by less than a chain's noise.
MOST_DRAWS = 500


@dataclass(frozen=True)
class Supplement:
    """What the options add to a file."""

    source: InputFile
    options: Options

    @cached_property
    def _cohort(self) -> pd.DataFrame | None:
        given = self.options.cohort
        return given.rename(columns=str) if isinstance(given, pd.DataFrame) else None

    @property
    def given_genes(self) -> tuple[str, ...]:
        if not self.options.gene_names and isinstance(self.options.cohort, Trees | Pairs):
            return self.options.cohort.genes
        if self.options.gene_names or self._cohort is None:
            return self.options.gene_names
        with at(COHORT):
            return checked_names(self._cohort.columns)

    def genes(self, count: int, fallback: Sequence[str] = ()) -> tuple[str, ...]:
        """Names for a file that has none, or only the poor ones in `fallback`."""
        names = self.given_genes
        if names and len(names) != count:
            raise InputError(
                f"the file has {counted(count, 'gene')}, but ",
                GENES if self.options.gene_names else COHORT,
                f" has {len(names)}; give those that the model was fitted to, in the same order",
            )
        if not names and not fallback:
            self.remark("genes are numbered: name them with ", GENES, " or ", COHORT)
        return names or self.usable(fallback or [f"G{k + 1}" for k in range(count)])

    def own_genes(self, names: Sequence[str]) -> tuple[str, ...]:
        """The file's own names, which `genes=` may repeat but not change."""
        genes = self.usable(names)
        if self.options.gene_names not in ((), genes):
            raise InputError("the file names its own genes; leave ", GENES, " out")
        return genes

    def usable(self, names: Sequence[str]) -> tuple[str, ...]:
        """Other tools allow a comma in a name. Here it separates genes, so it becomes a slash."""
        genes = checked_names(name.replace(",", "/") for name in names)
        for name, gene in zip(names, genes, strict=True):
            if name != gene:
                self.remark(f"{name!r} is called {gene!r}")
        return genes

    def remark(self, *parts: str | Parameter) -> None:
        self.source.remarks.append(Message(*parts))

    def kept_draws(self, count: int, noun: str) -> Ints:
        """Which of so many draws become members: all, or MOST_DRAWS spread along the chain."""
        thinned = f", thinned evenly to {MOST_DRAWS}" if count > MOST_DRAWS else ""
        self.remark(counted(count, noun), thinned)
        return np.linspace(0, count - 1, min(count, MOST_DRAWS)).round().astype(np.intp)

    def step_weights(
        self, genes: Sequence[str], own: Iterable[float] | None = None
    ) -> Iterable[float] | None:
        """Those of `step_weights=`, of the file or of the cohort. They are never made up."""
        if self.options.step_weights is not None:
            return self.options.step_weights
        if own is not None:
            return own
        if (cohort := self._cohort_of(genes)) is None:
            weights = Parameter("step_weights")
            self.remark("no step weights: frequencies need ", COHORT, " or ", weights)
            return None
        self.remark("step weights from the cohort")
        return cohort.step_weights.tolist()

    def samples(self, genes: Sequence[str]) -> Bools | None:
        """The cohort's distinct genotypes."""
        cohort = self._cohort_of(genes)
        return None if cohort is None else cohort.genotypes

    def _cohort_of(self, genes: Sequence[str]) -> Cohort | None:
        if self._cohort is None:
            return None
        with at(COHORT):
            require_known(genes, list(self._cohort.columns))
            return Cohort.from_frame(self._cohort[list(genes)])
