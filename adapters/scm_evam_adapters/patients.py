"""A cohort and its clinical table as the one table that an export expects."""

import os
from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

import scm_evam as se
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.added_variables import graph_of, hidden_nodes
from scm_evam_adapters.shared.checks import LOG
from scm_evam_adapters.shared.columns import column_named, column_of
from scm_evam_adapters.shared.genotypes import DIED_OUT, labels_of


def patient_table(
    study: Any,
    cohort: pd.DataFrame,
    clinical: pd.DataFrame | str | os.PathLike[str] | None = None,
    *,
    keep: str | Sequence[str] = (),
    seed: int = 0,
) -> pd.DataFrame:
    """Turn a cohort and its clinical table into the table that an export expects.

    For DoWhy, what nobody saw is drawn at random so as to agree with what was seen: the hidden
    nodes of the full view, and the end of a survival time that was censored.

    Parameters
    ----------
    study : DiscreteBayesianNetwork or StructuralCausalModel
        What `to_pgmpy` or `to_dowhy` gave, with any variables that were added.
    cohort : DataFrame
        A row for each sample and a 0/1 column for each gene. It may hold the clinical columns too.
    clinical : DataFrame, str or path, optional
        What `join_clinical` takes. Each treatment, covariate and added variable needs a column of
        its name, in any letter case. A 0/1 variable may be written as yes and no.
    keep : str or list of str, optional
        Other columns to carry along, such as those of variables that are yet to be added.
    seed : int, default 0
        The same seed gives the same draws.

    Returns
    -------
    DataFrame
        A row for each sample and a column for each node, except the latent nodes of pgmpy. Samples
        with a missing value are left out, and in DoWhy's full view so are those that the model
        cannot make. A logged line and ``attrs["source"]`` count them.

    Raises
    ------
    InputError
        If a column is absent, a value does not suit its node, or no sample is left.

    Examples
    --------
    >>> from scm_evam_adapters import to_pgmpy
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1, "B": 2})
    >>> network = to_pgmpy(model, {"drug": se.Scale("A", 0.5)}, view="observed")
    >>> cohort = pd.DataFrame({"A": [1], "B": [0]}, index=["P1"])
    >>> patient_table(network, cohort, pd.DataFrame({"DRUG": ["Yes"]}, ["P1"])).loc["P1"].to_dict()
    {'drug': 1, 'genotype': 'A', 'observed(A)': 1, 'observed(B)': 0}
    """
    graph, kept = graph_of(study), [keep] if isinstance(keep, str) else list(keep)
    if not isinstance(cohort, pd.DataFrame) or cohort.empty:
        raise se.InputError("the cohort must be a DataFrame with a row for each sample")
    source = cohort.reset_index(drop=True)
    if clinical is not None:
        joined = se.join_clinical(cohort, clinical).reset_index(drop=True)
        source = source.join(joined.drop(columns=source.columns, errors="ignore"))
    table = _seen(graph, source)
    table = table.assign(**{name: column_named(source, name) for name in kept if name not in graph})
    gaps = table.isna()
    table = table.dropna().infer_objects()
    reasons = {
        f"with no value for {gaps.sum().idxmax()!r} or another column": len(gaps) - len(table)
    }
    if len(table):
        genotypes = _genotypes(graph, table)
        if graph.graph["switched"].is_observed:
            table[node_names.GENOTYPE] = genotypes
        if graph is not study:
            from scm_evam_adapters.dowhy.patient_noise import completed

            table = completed(graph, table, source, genotypes, seed)
            reasons["whose tumours the model cannot make"] = len(genotypes) - len(table)
    line = f"a table of {len(table):,} of the cohort's {len(cohort):,} samples"
    line += "".join(f"; {count:,} {why} left out" for why, count in reasons.items() if count)
    if table.empty:
        raise se.InputError(f"this would be {line}")
    if len(table) < len(cohort):
        LOG.warning(line)
    table = table[[name for name in dict.fromkeys([*graph, *kept]) if name in table]]
    table = table.set_axis(cohort.index[table.index])
    table.attrs = {"source": line}
    return table


def _seen(graph: nx.DiGraph, source: pd.DataFrame) -> pd.DataFrame:
    """Each node that a clinic records."""
    is_observed = graph.graph["switched"].is_observed
    derived = [node_names.GENOTYPE] if is_observed else hidden_nodes(graph)
    table = pd.DataFrame(index=source.index)
    for node, mechanism in graph.nodes(data="causal_mechanism"):
        if endpoint := getattr(mechanism, "endpoint", None):
            table[node] = se.survival(source, endpoint)["time"]
        elif node == node_names.EXTINCT and node in graph.graph["fixed"] and node not in source:
            table[node] = 0
        elif node not in derived:
            table[node] = column_of(graph, node, source)
    return table


def _genotypes(graph: nx.DiGraph, table: pd.DataFrame) -> np.ndarray:
    switched = graph.graph["switched"]
    labels = labels_of(table[list(switched.gene_nodes.values())].to_numpy() == 1, switched.genes)
    return np.where(table[node_names.EXTINCT], DIED_OUT, labels) if switched.risks else labels
