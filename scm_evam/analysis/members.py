"""Sharing work out among a model's members, and adding up what they give.

A plain model is its own only member, so every query takes this one way.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from scm_evam.engine.distribution import Distribution
from scm_evam.engine.exact.sparse import GenotypeList
from scm_evam.engine.exact.storage import Budget, Space
from scm_evam.engine.machine import progress
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Floats, distinct
from scm_evam.model.schedule import Branch
from scm_evam.model.scm import SCM


def weighted(model: SCM) -> Iterable[tuple[float, SCM]]:
    """The members that have any weight, with progress if there are several."""
    pairs = zip(model.weights.tolist(), model.members, strict=True)
    kept = [(weight, member) for weight, member in pairs if weight]
    return progress(kept, "members") if len(kept) > 1 else kept


def member_count(model: SCM) -> int:
    return int(np.count_nonzero(model.weights))


def member_budget(model: SCM, budget: Budget) -> Budget:
    """Members run one after the other, beside the sum of those before."""
    count = member_count(model)
    return Budget(budget.work / count, budget.memory / min(count, 2))


def allotted(weights: Floats, n: int, rng: np.random.Generator) -> Iterable[tuple[int, int]]:
    """The position of each member that any of `n` tumours falls to, and how many do.

    Each tumour draws its member, so the tumours are independent and the usual errors are right.
    """
    counts = rng.multinomial(n, weights / weights.sum()).tolist()
    drawn = [(position, count) for position, count in enumerate(counts) if count]
    return progress(drawn, "members") if len(drawn) > 1 else drawn


def allotted_branches(
    model: SCM, n: int, rng: np.random.Generator
) -> Iterator[tuple[SCM, Branch, int]]:
    """Each member and branch that any of `n` tumours falls to, and how many do."""
    for position, count in allotted(model.weights, n, rng):
        member = model.members[position]
        shares = np.array([branch.weight for branch in member.branches])
        for number, tumours in allotted(shares, count, rng):
            yield member, member.branches[number], tumours


def mixture(model: SCM, of_member: Callable[[SCM], Distribution]) -> Distribution:
    """The weighted mean of the members' exact distributions, summed as they come."""
    parts: Iterator[tuple[float, Distribution]] = ((w, of_member(m)) for w, m in weighted(model))
    if member_count(model) == 1 and not model.is_stratified:
        return next(parts)[1]
    sums: dict[object, tuple[Space, Floats]] = {}
    extinct, can_go_extinct, heuristic = 0.0, False, False
    for weight, part in parts:
        for space, values in part.pieces:
            values *= weight
            _add(sums, space, values)
        extinct += weight * part.extinct
        can_go_extinct |= part.can_go_extinct
        heuristic |= part.heuristic
    return replace(
        part,
        pieces=list(sums.values()),
        extinct=min(extinct, 1.0),
        can_go_extinct=can_go_extinct,
        heuristic=heuristic,
    )


def _add(sums: dict[object, tuple[Space, Floats]], space: Space, values: Floats) -> None:
    """Spaces that hold every genotype of the same genes line up. Lists are merged into one."""
    scope = space.scope
    if not isinstance(space, GenotypeList) or space.complete:
        key = type(space), scope.free, scope.held_genes
        if key in sums:
            values += sums[key][1]
        sums[key] = space, values
        return
    present = scope.widened(space.present)
    if "listed" in sums:
        earlier, totals = sums["listed"]
        present = np.vstack([earlier.rows(np.arange(earlier.size)), present])
        values = np.append(totals, values)
    rows, which = distinct(present)
    sums["listed"] = (
        GenotypeList(Scope.whole(scope.genes), rows),
        np.bincount(which, values).astype(float),
    )
