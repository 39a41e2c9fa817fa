"""What a ranking asks."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scm_evam.analysis.objectives import Objective, objective_of
from scm_evam.analysis.survival_model import SurvivalModel
from scm_evam.engine.population.settings import Population
from scm_evam.model.errors import (
    InputError,
    Parameter,
    TooLargeError,
    checked_choice,
    checked_count,
    checked_number,
)
from scm_evam.model.genotypes import Bools, Genotype, as_rows
from scm_evam.model.interventions import Inactivate, Kill, Scheduled
from scm_evam.model.refusals import check_schedule, contradiction
from scm_evam.model.sampling_times import Time

KINDS: dict[str, type[Kill | Inactivate]] = {"kill": Kill, "inactivate": Inactivate}
MOST_TARGETS = 10_000


@dataclass(frozen=True)
class Question:
    """What a ranking is to answer. The names of genes are checked when a model is asked.

    Parameters
    ----------
    objective : str, default "mutations"
        What the treatment is meant to change. This and the rest are as in `rank`.
    focal : str or collection of str, optional
        The genes of the objective "genotype" or "carries".
    targets : str or collection of str, optional
        The genes to consider.
    size : int, default 1
        The number of genes that are hit together.
    kind : {"kill", "inactivate"}, default "kill"
        Whether carriers of the target die, or go on without it.
    direction : {"min", "max"}, optional
        Whether lower or higher is better.
    at : float, optional
        When the target is hit.
    time : float, list of float or frozen scipy.stats distribution, optional
        When tumours are sampled.
    start : str or collection of str, optional
        The genotype in which every tumour begins.
    weights : mapping, optional
        What each gene adds to the objective "score".
    survival : SurvivalModel, optional
        The Cox model of the objective "survival".
    population : Population, optional
        How tumours grow, if their clones compete.
    """

    objective: str = "mutations"
    focal: Genotype | None = None
    targets: Genotype | None = None
    size: int = 1
    kind: str = "kill"
    direction: str | None = None
    at: float | None = None
    time: Time = None
    start: Genotype | None = None
    weights: Mapping[str, float] | None = None
    survival: SurvivalModel | None = None
    population: Population | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", checked_count(self.size, "size"))
        object.__setattr__(self, "kind", checked_choice(self.kind, "kind", tuple(KINDS)))

    @property
    def moment(self) -> float:
        """When the target is hit."""
        return checked_number(self.at or 0, "at")

    def foregone(self, targets: Bools, genes: tuple[str, ...]) -> Bools:
        """Which rows kill a gene that the tumour begins with, and so end it by definition."""
        doomed = () if self.start is None or self.kind != "kill" else self.start
        return np.asarray((targets & as_rows([doomed], genes)).any(axis=1))

    def objective_for(self, genes: tuple[str, ...]) -> Objective:
        numbers = {"weights": self.weights, "survival": self.survival}
        objective = objective_of(genes, self.objective, self.focal, self.direction, **numbers)
        if objective.counts_hits and self.time is not None and self.population is None:
            raise InputError(
                f"the objective {objective.name!r} takes no ",
                Parameter("time"),
                ": it is the chance of ever reaching the genotype, whenever tumours are sampled",
            )
        return objective

    def combinations(
        self, objective: Objective, treatment: Sequence[Scheduled] = ()
    ) -> list[tuple[str, ...]]:
        """The genes of each target. By default, those that the treatment has taken are left out."""
        operator, moment = KINDS[self.kind], self.moment
        genes = []
        for gene in objective.targets(self.targets):
            schedule = [*treatment, Scheduled(operator(gene), moment)]
            if self.targets is not None or not contradiction(schedule):
                check_schedule(schedule)
                genes.append(gene)
        if self.size > max(len(genes), 1):
            raise InputError(f"size is {self.size}, but only {len(genes)} genes can be targeted")
        if (count := math.comb(len(genes), self.size)) > MOST_TARGETS:
            raise TooLargeError(
                f"{len(genes)} genes make {count:,} combinations of {self.size}, and the limit is "
                f"{MOST_TARGETS:,}; narrow them down with ",
                Parameter("targets"),
            )
        return list(itertools.combinations(genes, self.size))
