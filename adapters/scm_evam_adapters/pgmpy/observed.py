"""The observed view as a network: a table of genotypes, with a column for each kind of patient."""

import itertools
import math

import numpy as np
import pandas as pd

import scm_evam as se
from scm_evam_adapters.pgmpy.tables import BINARY, NetworkTables, normalised, require_room
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import Floats
from scm_evam_adapters.shared.genotypes import DIED_OUT, genes_in
from scm_evam_adapters.shared.observed import observed_graph, strata_of
from scm_evam_adapters.shared.switched_model import SwitchedModel

# Each takes the engine a millisecond or more.
_MOST_CASES = 1 << 16


def observed_tables(switched: SwitchedModel) -> NetworkTables:
    graph, tables = observed_graph(switched), NetworkTables()
    causes = list(graph.pred[node_names.GENOTYPE])
    for node in causes:
        if node in switched.treatments:
            tables.add(node, BINARY, (), [0.5, 0.5])
        else:
            nodes = [node, *graph.pred[node]]
            tables.add(node, switched.covariate_states[node], nodes[1:], _shares(switched, nodes))
    frequencies = _frequencies(switched, tables, causes)
    labels = frequencies.index.tolist()
    tables.add(node_names.GENOTYPE, labels, causes, frequencies)
    # As in the full view, an extinct tumour has a state of its own.
    states = (*BINARY, node_names.EXTINCT) if switched.risks else BINARY
    extinct = frequencies.index == DIED_OUT
    genotypes = [genes_in(label, switched.genes) for label in labels]
    for gene, node in switched.gene_nodes.items():
        state = np.where(extinct, 2, [gene in genotype for genotype in genotypes])
        tables.decide(node, states, [node_names.GENOTYPE], state.take)
    if switched.risks:
        tables.decide(node_names.EXTINCT, BINARY, [node_names.GENOTYPE], extinct.take)
    return tables


def _shares(switched: SwitchedModel, covariates: list[str]) -> Floats:
    """The chances of the first covariate, given the others. Where no stratum has those, of all."""
    assert switched.covariates
    states, strata = switched.covariate_states, strata_of(switched)
    shares = np.zeros([len(states[name]) for name in covariates])
    cells = tuple(strata[name].map(list(states[name]).index) for name in covariates)
    np.add.at(shares, cells, switched.covariates.shares)
    overall = shares.sum(axis=tuple(range(1, shares.ndim)), keepdims=True)
    return normalised(np.where(shares.any(axis=0), shares, overall))


def _frequencies(switched: SwitchedModel, tables: NetworkTables, causes: list[str]) -> pd.DataFrame:
    """A row for each genotype that can occur, and a column for each setting of the causes."""
    cases = math.prod(tables.shape(causes))
    if cases > _MOST_CASES:
        raise se.TooLargeError(
            f"the treatments and covariates make {cases:,} kinds of patient, and the limit is "
            f"{_MOST_CASES:,}; use fewer, or to_dowhy, which samples"
        )
    columns = []
    for setting in itertools.product(*(tables[node].states for node in causes)):
        model = switched.for_patient(dict(zip(causes, setting, strict=True)))
        frequencies = se.predict(model, method="exact")
        require_room(frequencies.occupied * (cases + 3 * len(switched.genes)))
        columns.append(frequencies.to_series())
    return pd.concat(columns, axis=1, sort=False).fillna(0)
