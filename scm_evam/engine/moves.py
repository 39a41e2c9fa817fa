"""What happens at the first moment of a phase: who is moved, and who survives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import FITNESS, Bools, Floats, Genotype, as_labels, as_rows
from scm_evam.model.mechanisms import Table, columns_of, propensities
from scm_evam.model.schedule import Phase
from scm_evam.model.scm import SCM


def moved(present: Bools, genes: Sequence[str], moves: Mapping[str, int]) -> Bools:
    """The genotypes after the moves."""
    after = present.copy()
    for gene, state in moves.items():
        if gene in genes:
            after[:, genes.index(gene)] = state
    return after


@dataclass(frozen=True)
class Survives:
    """As a mechanism of the genotype before the moves: 1 if it is viable after them."""

    phase: Phase

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(g for threat in self.phase.viability for g in threat.parents))

    def propensity(self, present: Bools) -> Floats:
        parents = self.parents
        after = moved(present, parents, self.phase.moves)
        viable = np.ones(len(present))
        for threat in self.phase.viability:
            viable *= propensities(threat, columns_of(after, parents, threat.parents), FITNESS) > 0
        return viable

    def equation(self, gene: str) -> str:
        return "1[viable after the moves]"

    def at(self, present: Bools, genes: Sequence[str]) -> Bools:
        return self.propensity(columns_of(present, genes, self.parents)) > 0


def start_row(model: SCM, start: Genotype | None) -> Bools:
    """The genotype at which the process begins, as one row, before any intervention."""
    if start is None:
        row = np.zeros((1, len(model.genes)), dtype=bool)
    else:
        model.clock.require_time("a start")
        row = as_rows([start], model.genes)
        require_rows(model, row, "start at")
    fitness = model.natural.get(FITNESS)
    if fitness and not propensities(
        fitness, columns_of(row, model.genes, fitness.parents), FITNESS
    ):
        label = as_labels(row, model.genes)[0]
        raise InputError(f"cannot start at {label!r}: its fitness is 0, so no such tumour lives")
    return row


def first_genotype(model: SCM, phase: Phase, start: Bools) -> Bools | None:
    """The start after the moves of time 0, or None if it does not survive them."""
    if phase.viability and not Survives(phase).at(start, model.genes)[0]:
        return None
    require_moves(model, start, phase)
    return moved(start, model.genes, phase.moves)


def can_go_extinct(model: SCM, start: Bools) -> bool:
    return any(
        first_genotype(model, branch.phases[0], start) is None
        or any(phase.viability for phase in branch.phases[1:])
        for branch in model.arms
    )


def require_moves(model: SCM, present: Bools, phase: Phase) -> None:
    """Refuse to move any of these genotypes to one about which the model says nothing."""
    if model.clock.counts_steps and phase.moves:
        after = moved(present, model.genes, phase.moves)
        require_rows(model, after[(after != present).any(axis=1)], "move a population to")


def require_rows(model: SCM, present: Bools, action: str) -> None:
    """Refuse a genotype about which the table of a stepped model says nothing."""
    if not model.clock.counts_steps or not len(present):
        return
    has_row = present.all(axis=1)
    for column, (gene, mechanism) in enumerate(model.natural.items()):
        if not isinstance(mechanism, Table):
            return
        weights = propensities(mechanism, columns_of(present, model.genes, mechanism.parents), gene)
        has_row |= (weights > 0) & ~present[:, column]
    if not has_row.all():
        raise InputError(
            f"cannot {action} {as_labels(present[~has_row][:1], model.genes)[0]!r}: the model has "
            "no row for that genotype, so it does not say what happens next"
        )


def split_at(phases: Sequence[Phase], moment: float) -> list[Phase]:
    """The same phases, with one that begins at `moment`."""
    split = []
    for phase in phases:
        if phase.begins < moment < phase.ends:
            split += [
                replace(phase, ends=moment),
                replace(phase, begins=moment, moves={}, viability=()),
            ]
        else:
            split.append(phase)
    return split
