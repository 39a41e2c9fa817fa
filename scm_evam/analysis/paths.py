"""The likeliest orders in which genes are gained."""

import heapq
from typing import NamedTuple

import numpy as np

from scm_evam.engine.moves import first_genotype, start_row
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Genotype
from scm_evam.model.schedule import Branch
from scm_evam.model.scm import SCM


class Path(NamedTuple):
    """The first `genes` to be gained, in order, and the chance of each beginning of the path."""

    genes: tuple[str, ...]
    chances: tuple[float, ...]


def likeliest_paths(
    model: SCM, branch: Branch, start: Genotype | None, steps: int, count: int
) -> list[Path]:
    """The likeliest first `steps` gains, or fewer where a walk ends.

    Like hitting, they ignore sampling. There is none if the start does not survive.
    """
    if branch.is_scheduled:
        raise InputError(
            "under a schedule the paths depend on the time; draw the outcomes over time instead"
        )
    origin = first_genotype(model, branch.phases[0], start_row(model, start))
    if origin is None:
        return []
    rates = Rates.of(Scope.whole(model.genes), branch.phases[0])
    found: list[Path] = []
    # A path only loses probability as it grows, so the first to be complete are the likeliest.
    waiting: list[tuple[float, tuple[int, ...], tuple[float, ...]]] = [(-1.0, (), ())]
    while waiting and len(found) < count:
        cost, gained, chances = heapq.heappop(waiting)
        present = origin.copy()
        present[0, list(gained)] = True
        weights = rates.at(present)[0] if len(gained) < steps else np.zeros(0)
        if not weights.any():
            found.append(Path(tuple(model.genes[column] for column in gained), chances))
            continue
        shares = -cost * weights / weights.sum()
        # Each step follows only the likeliest genes, or a dense panel would have too many paths.
        for column in np.argsort(-shares, kind="stable")[:count].tolist():
            if share := float(shares[column]):
                heapq.heappush(waiting, (-share, (*gained, column), (*chances, share)))
    return found
