"""Rates that are read from small tables, such as those of a DAG, kept up to date by a kernel."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from scm_evam.engine.jit import kernel
from scm_evam.model.genotypes import Bools, Floats, Ints


class Lookups(NamedTuple):
    """The tables of the variables that it `covers`, end to end in `entries`.

    Variable k reads the `parents` from `first_parent[k]` up to the next, the first as the highest
    bit, and its table begins at `first_entry[k]`. `watchers` lists likewise who reads each gene.
    The first `genes` variables are the genes themselves.
    """

    covers: Bools
    genes: int
    first_watcher: Ints
    watchers: Ints
    first_parent: Ints
    parents: Ints
    first_entry: Ints
    entries: Floats

    @classmethod
    def of(cls, tables: Mapping[int, Floats], watches: Bools, genes: int) -> "Lookups":
        """From some variables' `Rates.table`, and `Rates.watches`."""
        covers = np.isin(np.arange(watches.shape[1]), list(tables))
        watches = watches & covers
        sizes = np.where(covers, 1 << watches.sum(axis=0), 0)
        entries = np.concatenate([[], *(tables[k] for k in sorted(tables))])
        lists = *_listed(watches), *_listed(watches.T)
        return cls(covers, genes, *lists, sizes.cumsum() - sizes, entries)


def _listed(marks: Bools) -> tuple[Ints, Ints]:
    """Where each row's marked columns begin, and those columns."""
    return np.append(0, marks.sum(axis=1).cumsum()), np.nonzero(marks)[1].copy()


@kernel
def look_up(lookups: tuple, values: Floats, present: Bools, rows: Ints, gained: Ints) -> None:
    """Set the rates that read the gene which each of the rows has just gained."""
    _, genes, first_watcher, watchers, first_parent, parents, first_entry, entries = lookups
    for place in range(len(rows)):
        row, gene = rows[place], gained[place]
        for watcher in range(first_watcher[gene], first_watcher[gene + 1]):
            k, entry = watchers[watcher], 0
            if k >= genes or not present[row, k]:
                for parent in range(first_parent[k], first_parent[k + 1]):
                    entry = 2 * entry + present[row, parents[parent]]
                values[row, k] = entries[first_entry[k] + entry]
