"""The likeliest orders in which genes are gained."""

import heapq
from typing import NamedTuple

import numpy as np

from scm_evam.engine.moves import first_genotype, start_row
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Floats, Genotype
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

    Like hitting, they ignore sampling. There is none if the start does not survive. Only the coins
    of the branch count: the chances are averaged over the strata.
    """
    model.clock.require_accumulation("an order of gains")
    if branch.is_scheduled:
        raise InputError(
            "under a schedule the paths depend on the time; draw the outcomes over time instead"
        )
    origin = first_genotype(model, branch.phases[0], start_row(model, start))
    if origin is None:
        return []
    strata = [other for other in model.branches if other.applied == branch.applied]
    rates = [Rates.of(Scope.whole(model.genes), stratum.phases[0]) for stratum in strata]
    weights = np.array([stratum.weight for stratum in strata])
    of_strata: dict[tuple[int, ...], Floats] = {(): weights / weights.sum()}
    found: list[Path] = []
    # A path only loses probability as it grows, so the first to be complete are the likeliest.
    waiting: list[tuple[float, tuple[int, ...], tuple[float, ...]]] = [(-1.0, (), ())]
    while waiting and len(found) < count:
        _, gained, chances = heapq.heappop(waiting)
        present = origin.copy()
        present[0, list(gained)] = True
        racing = np.vstack([of_stratum.at(present) for of_stratum in rates])
        if len(gained) >= steps or not racing.any():
            found.append(Path(tuple(model.genes[column] for column in gained), chances))
            continue
        onward = of_strata[gained][:, None] * racing / racing.sum(axis=1, keepdims=True)
        shares = onward.sum(axis=0)
        # Each step follows only the likeliest genes, or a dense panel would have too many paths.
        for column in np.argsort(-shares, kind="stable")[:count].tolist():
            if share := float(shares[column]):
                of_strata[*gained, column] = onward[:, column]
                heapq.heappush(waiting, (-share, (*gained, column), (*chances, share)))
    return found
