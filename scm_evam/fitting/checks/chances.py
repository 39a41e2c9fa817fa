"""The exact chance of some genotypes, from the genotypes below them and no others."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scm_evam.analysis.members import weighted
from scm_evam.analysis.probabilities import exact_frequencies
from scm_evam.engine.exact.chain import compile
from scm_evam.engine.exact.sparse import GenotypeList
from scm_evam.engine.exact.storage import NO_BUDGET
from scm_evam.engine.moves import first_genotype, start_row
from scm_evam.engine.processes import process_of
from scm_evam.engine.scope import Scope
from scm_evam.fitting.likelihoods.downsets import DownSets
from scm_evam.model.errors import TooLargeError
from scm_evam.model.genotypes import Bools, Floats, Ints, distinct
from scm_evam.model.mechanisms import Constant
from scm_evam.model.scm import SCM

MOST_MUTATIONS = 22
# A sample with more mutations than this is quicker in a cube of its own than in a shared list.
_MOST_SHARED = 12
# In genotypes times genes.
_CELLS_AT_ONCE = 1 << 23
# No gene has this name. As an exit that never opens, it tells a solver that a list has gaps.
_NO_GENE = ""


class _Subsets(GenotypeList):
    """Down-sets, whose steps are looked up once for all the members."""

    def __init__(self, genes: tuple[str, ...], sets: DownSets) -> None:
        super().__init__(Scope.whole(genes), sets.genotypes())
        self._successors = np.full(self.present.shape, -1, np.int32)
        self._successors[sets.source, sets.gene] = sets.target

    def successors(self, source: Ints, gene: Ints) -> Ints:
        return self._successors[source, gene].astype(np.intp)


def chances_of(model: SCM, genotypes: Bools) -> Floats:
    """The frequency of each row: for an ensemble, the weighted mean over its members."""
    genes, mutations = model.genes, genotypes.sum(axis=1)
    if not all(member.clock.accumulates for member in model.members):
        return exact_frequencies(model, None, None, NO_BUDGET).at(genotypes)
    if not any(member.clock.has_time for member in model.members):
        return on_list(model, GenotypeList(Scope.whole(genes), distinct(genotypes)[0]), genotypes)
    if len(genes) > MOST_MUTATIONS and mutations.max() > MOST_MUTATIONS:
        raise TooLargeError(
            f"a likelihood visits every subset of a sample's mutations, so the limit is "
            f"{MOST_MUTATIONS} mutations, and a sample here has {mutations.max()}; leave out such "
            "samples, or use fewer genes"
        )
    chances, light = np.zeros(len(genotypes)), np.argsort(-mutations, kind="stable")
    # A heavy sample's cube also serves all the samples below it, such as its other completions.
    served: dict[int, Ints] = {}
    work = 1 << _MOST_SHARED
    while work < 1 << len(genes) and len(light) and mutations[top := light[0]] > _MOST_SHARED:
        is_below = ~genotypes[np.ix_(light, ~genotypes[top])].any(axis=1)
        served[top], light = light[is_below], light[~is_below]
        work += 1 << int(mutations[top])
    if work >= 1 << len(genes):
        return exact_frequencies(model, None, None, NO_BUDGET).at(genotypes)
    for top, rows in served.items():
        for weight, member in weighted(model):
            below = compile(member).below(genotypes[[top]]).frequencies()
            chances[rows] += weight * below.at(genotypes[rows])
    # A gene that a treatment sets may have been present on the way to a sample that lacks it.
    moved = {g for b in model.arms for p in b.phases for g, on in p.moves.items() if on or p.begins}
    tops = genotypes | np.isin(genes, list(moved))
    for rows, sets in _batches(tops, np.sort(light)):
        chances[rows] = on_list(model, _Subsets(genes, sets), genotypes[rows])
    return chances


def _batches(tops: Bools, rows: Ints) -> Iterator[tuple[Ints, DownSets]]:
    if len(rows) == 1:
        yield rows, DownSets.of(tops[rows], "a likelihood")
    elif len(rows):
        try:
            sets = DownSets.of(tops[rows], "a likelihood", _CELLS_AT_ONCE // tops.shape[1])
        except TooLargeError:
            for half in np.array_split(rows, 2):
                yield from _batches(tops, half)
        else:
            yield rows, sets


def on_list(model: SCM, space: GenotypeList, genotypes: Bools) -> Floats:
    """As `chances_of`, where the list holds every genotype on the way to these."""
    total = np.zeros(space.size)
    for weight, member in weighted(model):
        sampling = member.clock.sampling(None)
        for branch in member.branches:
            origin = first_genotype(member, branch.phases[0], start_row(member, None))
            if origin is None:
                continue
            space.scope = Scope(model.genes, origin, model.genes, [_NO_GENE])
            phases = [
                replace(phase, mechanisms={**phase.mechanisms, _NO_GENE: Constant(0)})
                for phase in branch.phases
            ]
            seen, _ = process_of(member).solver(member, phases, space).frequencies(sampling)
            total += weight * branch.weight * seen
    return np.minimum(total[space.find(genotypes)], 1)
