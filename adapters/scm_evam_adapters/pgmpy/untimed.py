"""An untimed model is a Bayesian network already: a node for each gene."""

import numpy as np

from scm_evam_adapters.pgmpy.tables import BINARY, NetworkTables, require_room, tabulated
from scm_evam_adapters.shared.checks import checked_probabilities
from scm_evam_adapters.shared.switched_model import SwitchedModel


def untimed_tables(switched: SwitchedModel) -> NetworkTables:
    order = switched.causal_order()
    require_room(
        sum(2 << (len(switched.gene_graph.pred[g]) + len(switched.on(g).nodes)) for g in order)
    )
    tables = NetworkTables()
    tables.add_causes(switched)
    for gene in order:
        parents, switches = list(switched.gene_graph.pred[gene]), switched.on(gene)
        chances = np.empty((len(switches.settings), *tables.shape(parents)))
        for case, applied in enumerate(switches.settings):
            chances[case] = tabulated(switched.phase(applied).mechanisms[gene], gene, parents)
        chances = checked_probabilities(gene, chances)
        tables.add(gene, BINARY, [*switches.nodes, *parents], [1 - chances, chances])
    return tables
