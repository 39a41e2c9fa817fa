"""The choice between the two storages, within a budget."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scm_evam.engine.exact.cube import LOW_BITS, Cube, Tables
from scm_evam.engine.exact.reachable import TooMany, reachable
from scm_evam.engine.exact.sparse import GenotypeList, Steps
from scm_evam.engine.machine import ALWAYS_FITS, free_memory, size_text
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import Bools, all_genotypes, distinct
from scm_evam.model.mechanisms import Fixation, Hazards, Mechanism, terms_of
from scm_evam.model.schedule import Phase

Space = GenotypeList | Cube
Generator = Steps | Tables

# Up to this many genes it is quicker to take every genotype than to find those that can occur.
FEW_GENES = 12
_FEWEST_CUBE_GENES = 6
_MOST_LISTED = 1 << 23
# For each genotype and gene of a list: its bytes, and in the unit of `Budget` the work of finding
# it, of taking it as one of all there are, and of one sweep.
LISTED_BYTES, _FINDING_WORK, _COMPLETE_WORK, _STEP_WORK = 32, 24, 4, 0.2
# A sweep of a cube that has rates of fixation takes so many times as long.
_FIXATION_WORK = 2.5


@dataclass(frozen=True)
class Budget:
    """Limits below the machine's. The unit of `work` is one genotype in one sweep of a cube."""

    work: float = math.inf
    memory: float = math.inf


@dataclass(frozen=True)
class Job:
    """What will be done on a space: so many sweeps, with so many vectors held at once."""

    sweeps: float = 1
    vectors: float = 1
    needs_steps: bool = False


NO_BUDGET, ONE_SWEEP = Budget(), Job()


def space_for(scope: Scope, phases: Sequence[Phase], job: Job, budget: Budget) -> Space:
    """The cheaper storage for the job. Raises TooLargeError, at once, if neither will do."""
    genes = len(scope.free)
    mechanisms = [phase.mechanisms[g] for phase in phases for g in (*scope.free, *scope.exits)]
    unrestricted = not job.needs_steps and all(map(_is_unrestricted, mechanisms))
    if genes <= FEW_GENES:
        use_cube = unrestricted and genes >= _FEWEST_CUBE_GENES
        return Cube(scope) if use_cube else GenotypeList(scope, all_genotypes(genes))
    size = 2.0 ** min(genes, 1000)
    if job.needs_steps:
        needed = size * (LISTED_BYTES * len(mechanisms) + 8 * job.vectors)
        work = size * len(mechanisms) * (_COMPLETE_WORK + job.sweeps * _STEP_WORK)
    else:
        tables = sum(_table_bytes(scope, mechanism) for mechanism in mechanisms)
        sweep = size * (_FIXATION_WORK if any(map(_fixation_in, mechanisms)) else 1)
        needed, work = 8 * size * job.vectors + tables, sweep * job.sweeps + tables / 8
    memory = min(budget.memory, free_memory() if needed > ALWAYS_FITS else math.inf)
    all_fit = needed <= memory and work <= budget.work
    if not (all_fit and unrestricted):
        # Looking for the genotypes that can occur may cost a part of what taking them all would.
        allowance = Budget(work / 4 if all_fit else budget.work, memory)
        try:
            found = listing(scope, phases, job, allowance)
            return GenotypeList(
                scope, found[0] if len(found) == 1 else distinct(np.vstack(found))[0]
            )
        except TooLargeError:
            if not (all_fit or unrestricted):
                raise
    if all_fit:
        return GenotypeList(scope, all_genotypes(genes)) if job.needs_steps else Cube(scope)
    raise TooLargeError(
        f"an exact answer for {genes} interacting genes has 2^{genes} genotypes and needs "
        f"{size_text(needed)}, where {size_text(memory)} is free; use fewer genes, or simulate"
    )


def listing(
    scope: Scope, phases: Sequence[Phase], job: Job = ONE_SWEEP, budget: Budget = NO_BUDGET
) -> list[Bools]:
    """The genotypes that can occur in each phase, if the job can be done on them."""
    width = max(len(scope.free) + len(scope.exits), 1) * len(phases)
    fitting = min(budget.memory, free_memory()) / (LISTED_BYTES * width + 8 * job.vectors)
    most = min(
        _MOST_LISTED, fitting, budget.work / (width * (_FINDING_WORK + job.sweeps * _STEP_WORK))
    )
    try:
        return list(reachable(scope, phases, most))
    except TooMany:
        raise TooLargeError(
            f"over {most:,.0f} genotypes of these {len(scope.free)} genes can occur, too many to "
            "list for an exact answer; use fewer genes, or simulate"
        ) from None


def _is_unrestricted(mechanism: Mechanism) -> bool:
    first = terms_of(mechanism)[0]
    return type(first) is Hazards or bool(_fixation_in(mechanism)) or not first.parents


def _fixation_in(mechanism: Mechanism) -> Fixation | None:
    """The mechanism's first term, if that is a rate of fixation that the engine sees into."""
    first = terms_of(mechanism)[0]
    return first if type(first) is Fixation and first.epistasis else None


def _table_bytes(scope: Scope, mechanism: Mechanism) -> float:
    """What a mechanism's tables take in a cube, while they are made."""
    terms = terms_of(mechanism)
    if fixation := _fixation_in(mechanism):
        terms = (*fixation.barriers, *terms[1:])
    opaque = (term for term in terms if type(term) is not Hazards)
    bits = {scope.column.get(parent, 0) for term in opaque for parent in term.parents}
    high_parents = min(sum(bit >= LOW_BITS for bit in bits), 900)
    blocks = 2.0 ** (min(len(scope.free), 1000) - LOW_BITS)
    return 12 * blocks + 24 * 2.0 ** (high_parents + LOW_BITS)
