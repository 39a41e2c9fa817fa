"""What a treatment is meant to change (§4).

An objective gives each genotype a score. Exact values, simulation, the best policy and the study
all follow from that, so a new objective is a small class and an entry in `OBJECTIVES`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scm_evam.engine.distribution import Distribution
from scm_evam.engine.exact.storage import Space
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import InputError, Parameter, checked_choice
from scm_evam.model.genotypes import Bools, Floats, Genotype, as_labels, as_rows, names_in
from scm_evam.model.schedule import Phase

_GENOTYPES_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    """The mean score of the tumours when they are sampled. An extinct tumour scores 0.

    `focal` is one row over the genes, empty unless the objective `needs_focal`.
    """

    name: ClassVar[str]
    wording: ClassVar[str]
    usual_direction: ClassVar[str] = "min"
    needs_focal: ClassVar[bool] = False
    # If so, a tumour scores by ever being in the `sole_genotype`, and sampling plays no part.
    counts_hits: ClassVar[bool] = False

    genes: tuple[str, ...]
    focal: Bools
    direction: str

    @abstractmethod
    def scores(self, present: Bools) -> Floats:
        """The score of each row of a boolean array with a column for each gene."""

    @property
    def sole_genotype(self) -> Bools | None:
        """The only genotype that scores, if there is one. Only those below it are followed."""
        return None

    @property
    def gene_scores(self) -> Floats | None:
        """What each gene adds, if the score is such a sum. Marginals are then enough."""
        return None

    @property
    def sign(self) -> int:
        """Lower is better once a value is multiplied by this."""
        return 1 if self.direction == "min" else -1

    @property
    def focal_label(self) -> str | None:
        return as_labels(self.focal, self.genes)[0] if self.needs_focal else None

    @property
    def description(self) -> str:
        return self.wording.format(focal=self.focal_label)

    def targets(self, chosen: Genotype | None) -> list[str]:
        """In the model's order. Genes of the focal genotype are no targets (App. B.1)."""
        wanted = as_rows([self.genes if chosen is None else names_in(chosen)], self.genes)
        return [self.genes[column] for column in np.flatnonzero(wanted & ~self.focal).tolist()]

    def scope(self, genes: tuple[str, ...], origin: Bools, phases: Sequence[Phase]) -> Scope:
        """The genes that have to be followed."""
        if self.sole_genotype is None:
            return Scope.of(genes, origin, phases)
        return Scope.below(genes, origin, phases, self.sole_genotype)

    def scores_in(self, space: Space) -> Floats:
        """The score of every genotype of a space, which may be too large to list at once."""
        scores = np.empty(space.size)
        for first in range(0, space.size, _GENOTYPES_AT_ONCE):
            positions = np.arange(first, min(first + _GENOTYPES_AT_ONCE, space.size))
            scores[positions] = self.scores(space.scope.widened(space.rows(positions)))
        return scores

    def mean(self, frequencies: Distribution) -> float:
        """The objective's value for these frequencies."""
        if self.gene_scores is not None:
            return float(frequencies.carriers() @ self.gene_scores)
        if self.sole_genotype is not None:
            return float(frequencies.at(self.sole_genotype) @ self.scores(self.sole_genotype))
        return float(sum(self.scores_in(space) @ values for space, values in frequencies.pieces))


class Mutations(Objective):
    name, wording = "mutations", "mean number of mutations"

    def scores(self, present: Bools) -> Floats:
        return present.sum(axis=1, dtype=float)

    @property
    def gene_scores(self) -> Floats:
        return np.ones(len(self.genes))

    def scores_in(self, space: Space) -> Floats:
        return space.sizes() + float(space.scope.held.sum())


class _OneGenotype(Objective):
    def scores(self, present: Bools) -> Floats:
        return (present == self.focal).all(axis=1).astype(float)

    @property
    def sole_genotype(self) -> Bools:
        return self.focal


class WildType(_OneGenotype):
    name, wording, usual_direction = "wild_type", "frequency of the wild type", "max"


class Hitting(_OneGenotype):
    name, wording = "genotype", "probability of hitting {focal}"
    needs_focal = counts_hits = True


OBJECTIVES: dict[str, type[Objective]] = {one.name: one for one in (Mutations, WildType, Hitting)}


def objective_of(
    genes: tuple[str, ...], name: str, focal: Genotype | None = None, direction: str | None = None
) -> Objective:
    kind = OBJECTIVES[checked_choice(name, "the objective", tuple(OBJECTIVES))]
    if kind.needs_focal and focal is None:
        raise InputError(
            f"the objective {kind.name!r} needs the genotype to steer by, as ", Parameter("focal")
        )
    if focal is not None and not kind.needs_focal:
        takers = " or ".join(repr(one.name) for one in OBJECTIVES.values() if one.needs_focal)
        raise InputError(
            Parameter("focal"), f" belongs to the objective {takers}, not to {kind.name!r}"
        )
    direction = checked_choice(direction or kind.usual_direction, "the direction", ("min", "max"))
    return kind(genes, as_rows([() if focal is None else focal], genes), direction)
