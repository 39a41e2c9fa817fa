"""Finding the genotypes that can occur, or finding out early that they are too many."""

from collections.abc import Iterator, Sequence

import numpy as np

from scm_evam.engine.exact.sparse import keys_with, with_gene
from scm_evam.engine.moves import Survives, moved
from scm_evam.engine.rates import Rates
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Bools, Floats, Ints, as_keys, distinct, find_keys
from scm_evam.model.schedule import Phase

# Finding so many genotypes takes about as long as estimating their number from so many probes.
_WORTH_AN_ESTIMATE, _PROBES = 2000, 500


class TooMany(Exception):
    """More genotypes can occur than were allowed for."""


def reachable(scope: Scope, phases: Sequence[Phase], most: float) -> Iterator[Bools]:
    """The genotypes that can occur in each phase. Raises TooMany past `most`."""
    present = scope.first
    for phase in phases:
        if phase.begins:
            survives = Survives(phase)
            present = present[survives.propensity(scope.columns(present, survives.parents)) > 0]
            present = distinct(moved(present, scope.free, phase.moves))[0]
        free = [(gene, phase.mechanisms[gene]) for gene in scope.free]
        present = _closure(Rates(scope, free), present, most)
        yield present


def _closure(rates: Rates, seeds: Bools, most: float) -> Bools:
    """Everything that the seeds lead to. Rates are inherited, so a long chain stays cheap."""
    found, count = [seeds], len(seeds)
    keys = seen = as_keys(seeds)
    present, values = seeds, rates.products(seeds)
    lasting = [k for k in range(values.shape[1]) if rates.never_closes(k)]
    while values.any():
        # Genes that stay open can be gained in any combination.
        widest = int(np.count_nonzero(values[:, lasting], axis=1).max())
        source, gene = np.nonzero(values)
        if 1 << widest > most or len(source) > 4 * most:
            raise TooMany
        keys, kept = np.unique(keys_with(keys, present, source, gene), return_index=True)
        if len(seeds) > 1:  # From one seed, each round has more genes than the last.
            is_new, seen = find_keys(seen, keys) < 0, np.union1d(seen, keys)
            keys, kept = keys[is_new], kept[is_new]
        has_grown = count < _WORTH_AN_ESTIMATE <= count + len(kept)
        count += len(kept)
        if count > most or (has_grown and _seem_over(rates, seeds[:1], most)):
            raise TooMany
        present, values = _gained(rates, present, values, source[kept], gene[kept])
        found.append(present)
    return distinct(np.vstack(found))[0]


def _seem_over(rates: Rates, present: Bools, most: float) -> bool:
    """Whether, by Knuth's estimate of the size of a tree, one genotype leads to over `most`.

    The tree forks on whether the first open gene is gained now or never. Its leaves are different
    genotypes that can occur, and all of them if no gain closes the way to another.
    """
    rng, values = np.random.default_rng(0), rates.products(present)
    forgone, weight, leaves = np.zeros_like(present), 1.0, 0.0
    while len(present) and leaves + weight * len(present) <= most:
        is_open = (values > 0) & ~forgone
        forks = np.flatnonzero(is_open.any(axis=1))
        leaves += weight * (len(present) - len(forks))
        if len(forks) > _PROBES:
            weight *= len(forks) / _PROBES
            forks = rng.choice(forks, _PROBES, replace=False)
        gene = is_open[forks].argmax(axis=1)
        gained, after = _gained(rates, present, values, forks, gene)
        present, values = np.vstack([gained, present[forks]]), np.vstack([after, values[forks]])
        forgone = np.vstack([forgone[forks], with_gene(forgone, forks, gene)])
    return len(present) > 0


def _gained(
    rates: Rates, present: Bools, values: Floats, source: Ints, gene: Ints
) -> tuple[Bools, Floats]:
    """The genotypes and the rates of the `source` rows, once each has gained its gene."""
    present, values = with_gene(present, source, gene), values[source] * rates.effects[gene]
    rates.refresh(values, present, np.arange(len(gene)), gene)
    return present, values
