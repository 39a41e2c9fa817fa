"""An objective's exact value for one model under each of many treatments."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from scm_evam.analysis.ancestry import Ancestry, Genes
from scm_evam.analysis.blocking import BlockedChains
from scm_evam.analysis.objectives import Objective
from scm_evam.analysis.treatments import Treatments
from scm_evam.engine.exact.blocked_walks import BlockedWalks
from scm_evam.engine.exact.chain import Chain
from scm_evam.engine.exact.cube import THREADED
from scm_evam.engine.exact.storage import FEW_GENES, LISTED_BYTES, Budget
from scm_evam.engine.machine import in_threads, progress
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Bools, Floats, distinct
from scm_evam.model.sampling_times import AtRate, AtTimes, Sampling

Result = TypeVar("Result")

# Threads pay once a sweep outlasts the Python around it.
_FEWEST_GENES_FOR_THREADS = 18


@dataclass(frozen=True, eq=False)
class Values:
    """A row for each treatment. `carriers` has a column for each gene.

    `scores`, if the values are simulated, has a column for each tumour.
    """

    value: Floats
    carriers: Floats | None = None
    extinct: Floats | None = None
    scores: Floats | None = None

    def among(self, survives: Bools) -> "Values":
        """With rows put in for the treatments that no tumour `survives`."""

        def widened(rows: Floats | None, fill: float) -> Any:
            if rows is None or survives.all():
                return rows
            whole = np.full((len(survives), *rows.shape[1:]), fill)
            whole[survives] = rows
            return whole

        return Values(*map(widened, vars(self).values(), (0.0, 0.0, 1.0, 0.0)))


def exact_values(
    treatments: Treatments, objective: Objective, sampling: Sampling, budget: Budget, at_once: bool
) -> Values:
    """`at_once` sweeps the treatments together where it can. That repays loading its kernel only
    if there are many models to do.
    """
    if objective.counts_hits and treatments.only_fail_attempts:
        sampling = AtRate()  # Only the order of gains counts, and weights decide it as rates do.
    elif treatments.only_fail_attempts:
        return _of_walks(treatments, objective, sampling, budget)
    if objective.gene_scores is not None:
        carriers, extinct = exact_carriers(
            treatments, objective.genes_read, sampling, budget, at_once
        )
        return Values(carriers @ objective.gene_scores, carriers, extinct)
    if at_once and (chains := BlockedChains.of(treatments, sampling, objective.scope)):
        seen = chains.hitting() if objective.counts_hits else chains.frequencies()
        return Values(objective.scores_in(chains.space) @ seen)
    ancestry = Ancestry(treatments.model, sampling)
    sole, share = objective.sole_genotype, _shared(budget, len(treatments))

    def value(row: int) -> float:
        chain = Chain(treatments.treated(row), treatments.start).within(share)
        if sole is None:
            needed = ancestry.needed_for(objective.genes_read, treatments.treated(row))
            return objective.mean(chain.following(needed).sampled(sampling))
        if objective.counts_hits:
            return chain.hit(sole, treatments.at)
        return objective.mean(chain.below(sole).sampled(sampling))

    genes = len(objective.genes) if sole is None else int(sole.sum())
    return Values(np.array(_each(value, range(len(treatments)), genes, share)))


def _of_walks(
    treatments: Treatments, objective: Objective, sampling: Sampling, budget: Budget
) -> Values:
    assert isinstance(sampling, AtTimes)
    model, (phase,) = treatments.model, treatments.model.arms[0].phases
    scope = objective.scope(model.genes, treatments.start, [phase])
    walks = BlockedWalks(scope, phase, treatments.targets, sampling, budget)
    if objective.gene_scores is None:
        scores = objective.scores_in(walks.space)
        return Values(np.concatenate([scores @ seen for seen in walks.frequencies()]))
    present = scope.widened(walks.space.present)
    carriers = np.vstack([seen.T @ present.astype(float) for seen in walks.frequencies()])
    return Values(carriers @ objective.gene_scores, carriers, np.zeros(len(carriers)))


def exact_extinction(treatments: Treatments, sampling: Sampling, budget: Budget) -> Floats:
    ancestry = Ancestry(treatments.model, sampling)
    return _carriers(treatments, ancestry, [frozenset()], budget)[1]


def exact_carriers(
    treatments: Treatments,
    genes: Sequence[str],
    sampling: Sampling,
    budget: Budget,
    at_once: bool = False,
) -> tuple[Floats, Floats]:
    """Under each treatment: the marginals, right for the `genes`, and the extinct share."""
    ancestry = Ancestry(treatments.model, sampling)
    swept = {
        part: _swept_carriers(treatments, part, sampling) if at_once else None
        for part in ancestry.parts(genes)
    }
    rest = [part for part, found in swept.items() if found is None]
    carriers, extinct = _carriers(treatments, ancestry, rest, budget)
    for part, found in swept.items():
        if found is not None:
            carriers[:, _columns(treatments, part)] = found
    return carriers, extinct


def _swept_carriers(treatments: Treatments, part: Genes, sampling: Sampling) -> Floats | None:
    """A column for each gene of the part. Treatments that are alike within it are swept once."""
    if not treatments.only_block:
        return None
    columns = _columns(treatments, part)
    hit, which = distinct(treatments.targets[:, columns])
    targets = np.zeros((len(hit), treatments.targets.shape[1]), dtype=bool)
    targets[:, columns] = hit
    alike = replace(treatments, targets=targets)
    chains = BlockedChains.of(alike, sampling, partial(Scope.of, followed=part))
    if chains is None:
        return None
    present = chains.space.scope.widened(chains.space.present)[:, columns]
    return (chains.frequencies().T @ present.astype(float))[which]


def _carriers(
    treatments: Treatments, ancestry: Ancestry, parts: Sequence[Genes], budget: Budget
) -> tuple[Floats, Floats]:
    """The marginals of the parts' genes, and the extinct share.

    A part that several treatments leave alike is run once.
    """
    count = len(treatments)
    carriers, extinct = np.zeros(treatments.targets.shape), np.zeros(count)
    if not parts:
        return carriers, extinct
    runs: dict[Hashable, tuple[Genes, int]] = {}
    keys = []
    for row in range(count):
        # Blocks change nobody's survival, so the treated model need not be made yet.
        model = treatments.model if treatments.only_block else treatments.treated(row)
        common, survives = ancestry.needed_for((), model), Chain(model, treatments.start).survives
        target = frozenset(treatments.genes(row))
        for part in parts:
            needed = part | common if common else part
            keys.append((needed, target & needed, survives))
            runs.setdefault(keys[-1], (needed, row))
    share = _shared(budget, sum(len(needed) > FEW_GENES for needed, _ in runs.values()))

    def run(key: Hashable) -> tuple[Floats, float]:
        needed, row = runs[key]
        chain = Chain(treatments.treated(row), treatments.start).following(needed)
        frequencies = chain.within(share).for_marginals().sampled(ancestry.sampling)
        return frequencies.carriers(), frequencies.extinct

    # The largest first, so that a refusal comes at once.
    order = sorted(runs, key=lambda key: len(runs[key][0]), reverse=True)
    results = dict(zip(order, _each(run, order, len(runs[order[0]][0]), share), strict=True))
    columns = [_columns(treatments, part) for part in parts]
    for number, key in enumerate(keys):
        row, part_number = divmod(number, len(parts))
        carriers[row, columns[part_number]] = results[key][0][columns[part_number]]
        extinct[row] = results[key][1]
    return carriers, extinct


def _columns(treatments: Treatments, part: Genes) -> list[int]:
    return [column for column, gene in enumerate(treatments.model.genes) if gene in part]


def _shared(budget: Budget, runs: int) -> Budget:
    """One run's allowance. The untreated run is about twice the size of the others."""
    return Budget(budget.work * 2 / max(runs, 2), budget.memory)


def _each(
    work: Callable[[Any], Result], items: Sequence[Any], genes: int, share: Budget
) -> list[Result]:
    """Larger sweeps use all cores themselves, and those past their `share` are mostly refused."""
    side_by_side = genes >= _FEWEST_GENES_FOR_THREADS and 1 << genes < min(THREADED, share.work)
    results = (
        in_threads(work, items, LISTED_BYTES * genes << genes) if side_by_side else map(work, items)
    )
    return list(progress(results, "targets", len(items)))
