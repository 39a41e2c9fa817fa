"""A small model that is drawn by hand, one gene or arrow at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from scm_evam.model.errors import InputError, checked_number
from scm_evam.model.families import cbn, hesbcn, mhn
from scm_evam.model.genotypes import checked_names
from scm_evam.model.scm import SCM

MOST_GENES = 8
_USUAL_RATE, _USUAL_FACTOR = 1.0, 3.0

Arrow = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Drawing:
    """An arrow multiplies a rate by its factor, or with `needs`, must be met before the gene comes.

    `relations` then say whether a gene needs all, any or exactly one of its parents.

    >>> Drawing({"A": 1, "B": 2}, needs=True).toggled(("A", "B")).model()
    <CBN of 2 genes: A, B>
    """

    rates: Mapping[str, float]
    arrows: Mapping[Arrow, float] = field(default_factory=dict)
    needs: bool = False
    relations: Mapping[str, str] = field(default_factory=dict)

    def parents(self, gene: str) -> list[str]:
        return [source for source, target in self.arrows if target == gene]

    def with_gene(self, gene: str) -> Self:
        checked_names([*self.rates, gene])
        if len(self.rates) == MOST_GENES:
            raise InputError(f"a drawing has room for {MOST_GENES} genes; give more in a file")
        return replace(self, rates={**self.rates, gene: _USUAL_RATE})

    def without_gene(self, gene: str) -> Self:
        return replace(
            self,
            rates={name: rate for name, rate in self.rates.items() if name != gene},
            arrows={arrow: factor for arrow, factor in self.arrows.items() if gene not in arrow},
            relations={name: how for name, how in self.relations.items() if name != gene},
        )

    def toggled(self, arrow: Arrow) -> Self:
        """With the arrow, or without it if it is there."""
        arrows = {other: factor for other, factor in self.arrows.items() if other != arrow}
        return replace(
            self, arrows=arrows if arrow in self.arrows else arrows | {arrow: _USUAL_FACTOR}
        )

    def model(self) -> SCM:
        genes = list(checked_names(self.rates))
        if self.needs:
            parents = {gene: self.parents(gene) for gene in genes}
            if all(how == "AND" for how in self.relations.values()):
                return cbn(parents, self.rates)
            return hesbcn(parents, self.rates, self.relations)
        theta = pd.DataFrame(1.0, genes, genes)
        for gene, rate in self.rates.items():
            theta.loc[gene, gene] = checked_number(rate, f"the rate of {gene!r}")
        for (source, target), factor in self.arrows.items():
            what = f"the factor from {source!r} to {target!r}"
            theta.loc[target, source] = checked_number(factor, what)
        with np.errstate(divide="ignore"):
            return mhn(np.log(theta))
