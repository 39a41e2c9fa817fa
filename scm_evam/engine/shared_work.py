"""Mechanisms that read the whole genotype, for which all genes cost little more than one."""

from functools import cached_property

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.scope import Scope
from scm_evam.model.genotypes import Bools, Floats, Ints, as_keys, find_keys
from scm_evam.model.mechanisms import Mechanism, Table
from scm_evam.model.walks import Share


class SharedWork:
    """Some rows over a scope's free genes, and the work on them that the genes share."""

    def __init__(self, scope: Scope, present: Bools) -> None:
        self.scope, self._present = scope, present
        self._shares: dict[int, Floats] = {}

    def propensities(self, gene: str, term: Mechanism) -> Floats | None:
        """Right where the gene is absent. None for a term that has no such shortcut."""
        genes = self.scope.genes
        if type(term) is Share and term.genes == genes:
            if id(term.parameters) not in self._shares:
                self._shares[id(term.parameters)] = term.of_all(self._whole)
            return self._shares[id(term.parameters)][genes.index(term.gene)]
        if type(term) is Table and term.is_sparse and len(term.values) <= len(self._present):
            own = genes.index(gene) if gene in genes else None
            if own is not None and term.parents == genes[:own] + genes[own + 1 :]:
                return self._looked_up(term, own)
        return None

    def _looked_up(self, table: Table, own: int) -> Floats:
        """The table's few rows are sought among ours, and not the other way round."""
        keys, which = self._distinct
        place = find_keys(keys, table.keys_beside(own))
        found = place >= 0
        values = np.full(len(keys), float(table.default))
        values[place[found]] = table.values[found]
        return values[which]

    @cached_property
    def _whole(self) -> Bools:
        return self.scope.widened(self._present)

    @cached_property
    def _distinct(self) -> tuple[Array, Ints]:
        return np.unique(as_keys(self._whole), return_inverse=True)
