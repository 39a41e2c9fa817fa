"""What a treatment is meant to change (§4).

An objective gives each genotype a score. Exact values, simulation, the best policy and the study
all follow from that, so a new objective is a small class and an entry in `OBJECTIVES`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import ClassVar, Self

import numpy as np

from scm_evam.analysis.survival_model import SurvivalModel
from scm_evam.engine.distribution import Distribution
from scm_evam.engine.exact.storage import Space
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import InputError, Message, Parameter, checked_choice
from scm_evam.model.genotypes import (
    Bools,
    Floats,
    Genotype,
    as_labels,
    as_rows,
    names_in,
    require_known,
)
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
    # If so, it is about a whole tree of subclones, and no one genotype has a score.
    counts_subclones: ClassVar[bool] = False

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
    def genes_read(self) -> Sequence[str]:
        """The genes that the score depends on. Only they and their causes are followed."""
        return self.genes

    def for_member(self, number: int) -> Self:
        """The objective that one member of an ensemble is asked, if it is uncertain itself."""
        return self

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


class Carries(Objective):
    name, wording = "carries", "share of tumours with {focal}"
    needs_focal = True

    def scores(self, present: Bools) -> Floats:
        return present[:, self.focal[0]].all(axis=1).astype(float)

    @property
    def genes_read(self) -> Sequence[str]:
        return [gene for gene, is_focal in zip(self.genes, self.focal[0], strict=True) if is_focal]

    def targets(self, chosen: Genotype | None) -> list[str]:
        """Hitting a focal gene wins trivially (App. B.1), so it is a target only if it is named."""
        named = () if chosen is None else set(names_in(chosen))
        fair = super().targets(chosen)
        return [gene for gene in self.genes if gene in fair or gene in named]


class Subclones(Objective):
    name, wording = "subclones", "mean number of subclones"
    counts_subclones = True

    def scores(self, present: Bools) -> Floats:
        raise InputError(
            "the objective 'subclones' is about a whole tree, so it can rank targets, but cannot "
            "score the course of one lineage; use 'mutations'"
        )


@dataclass(frozen=True, eq=False)
class Score(Objective):
    name, wording = "score", "mean score"
    weights: Mapping[str, float]

    def __post_init__(self) -> None:
        if not isinstance(self.weights, Mapping):
            raise InputError(Parameter("weights"), " must map each gene to a number")
        require_known(self.weights, self.genes, Message(Parameter("weights")))
        for gene, weight in self.weights.items():
            if not isinstance(weight, Real) or not math.isfinite(weight):
                raise InputError(f"the weight of {gene} must be a finite number, not {weight!r}")
        if not any(self.weights.values()):
            raise InputError(Parameter("weights"), " needs a gene whose weight is not 0")

    def scores(self, present: Bools) -> Floats:
        return present @ self.gene_scores

    @cached_property
    def gene_scores(self) -> Floats:
        return np.array([self.weights.get(gene, 0) for gene in self.genes], dtype=float)

    @property
    def genes_read(self) -> Sequence[str]:
        return [gene for gene, weight in self.weights.items() if weight]


@dataclass(frozen=True, eq=False)
class Survival(Objective):
    """The hazard is relative to a patient with the same covariates and none of the alterations."""

    name, wording = "survival", "mean relative hazard"
    survival: SurvivalModel
    draw: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.survival, SurvivalModel):
            raise InputError(Parameter("survival"), " must be what fit_survival gives")
        require_known(self.survival.genes, self.genes, Message(Parameter("survival")))

    def scores(self, present: Bools) -> Floats:
        return np.exp(present @ self._log_ratios)

    @property
    def genes_read(self) -> Sequence[str]:
        return self.survival.genes

    def for_member(self, number: int) -> Self:
        return replace(self, draw=number)

    @cached_property
    def _log_ratios(self) -> Floats:
        drawn = self.survival.log_ratios if self.draw is None else self.survival.draw(self.draw)
        by_gene = dict(zip(self.survival.genes, drawn, strict=True))
        return np.array([by_gene.get(gene, 0.0) for gene in self.genes])


# These score a lineage, and need no numbers from the user.
OBJECTIVES: dict[str, type[Objective]] = {
    one.name: one for one in (Mutations, WildType, Hitting, Carries)
}
# These need numbers from the user, by the argument that gives them.
_WITH_NUMBERS: dict[str, type[Objective]] = {"weights": Score, "survival": Survival}


def objective_of(
    genes: tuple[str, ...],
    name: str,
    focal: Genotype | None = None,
    direction: str | None = None,
    **numbers: object,
) -> Objective:
    kinds = OBJECTIVES | {one.name: one for one in _WITH_NUMBERS.values()}
    kinds[Subclones.name] = Subclones
    kind = kinds[checked_choice(name, "the objective", tuple(kinds))]
    takers = {argument: [one.name] for argument, one in _WITH_NUMBERS.items()}
    takers["focal"] = [one.name for one in kinds.values() if one.needs_focal]
    numbers = {argument: value for argument, value in numbers.items() if value is not None}
    for argument, names in takers.items():
        is_given = focal is not None if argument == "focal" else argument in numbers
        if kind.name in names and not is_given:
            what = "the genotype to steer by, as " if argument == "focal" else ""
            raise InputError(f"the objective {kind.name!r} needs {what}", Parameter(argument))
        if is_given and kind.name not in names:
            owners = " or ".join(map(repr, names))
            raise InputError(
                Parameter(argument), f" belongs to the objective {owners}, not to {kind.name!r}"
            )
    direction = checked_choice(direction or kind.usual_direction, "the direction", ("min", "max"))
    row = as_rows([() if focal is None else focal], genes)
    if kind is Carries and not row.any():
        raise InputError("the objective 'carries' needs a gene or more in ", Parameter("focal"))
    return kind(genes, row, direction, **numbers)
