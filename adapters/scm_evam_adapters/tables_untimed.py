"""An untimed model is a Bayesian network already: a node for each gene."""

import numpy as np

from scm_evam_adapters.tables import BINARY, Tables, require_room, tabulated
from scm_evam_adapters.trial import Trial, checked_probabilities


def untimed_tables(trial: Trial) -> Tables:
    order = trial.causal_order()
    require_room(sum(2 << (len(trial.acting.pred[g]) + len(trial.on(g).switches)) for g in order))
    tables = Tables(trial)
    for gene in order:
        parents, cases = list(trial.acting.pred[gene]), trial.on(gene)
        chances = np.empty((len(cases.all), *tables.shape(parents)))
        for case, applied in enumerate(cases.all):
            chances[case] = tabulated(trial.phase(applied).mechanisms[gene], gene, parents)
        chances = checked_probabilities(gene, chances)
        tables.add(gene, BINARY, [*cases.switches, *parents], [1 - chances, chances])
    return tables
