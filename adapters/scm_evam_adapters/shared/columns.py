"""A clinic's columns, in the spelling of an export's nodes."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import scm_evam as se
from scm_evam_adapters.shared import node_names
from scm_evam_adapters.shared.checks import STATE_OF_WORD
from scm_evam_adapters.shared.observed import nearest


def columns_for(
    graph: nx.DiGraph, nodes: Sequence[str], data: pd.DataFrame, new: str | None = None
) -> pd.DataFrame:
    """What is fitted to, which may have no gap. The node `new` need not stay what it was."""
    if not isinstance(data, pd.DataFrame) or data.empty:
        raise se.InputError("the data must be a DataFrame with a row for each patient")
    switched, data = graph.graph["switched"], data.reset_index(drop=True)
    if new in (*switched.treatments, *switched.covariate_states):
        new = None
    table = pd.DataFrame(
        {n: column_named(data, n) if n == new else column_of(graph, n, data) for n in nodes}
    )
    if (gaps := table.isna().any()).any():
        raise se.InputError(
            f"column {gaps.idxmax()!r} has missing values; drop or fill those rows, or give a "
            "patient_table"
        )
    table = table.infer_objects()
    return table.astype(dict.fromkeys(table.select_dtypes(bool), int))


def column_of(graph: nx.DiGraph, node: str, source: pd.DataFrame) -> pd.Series:
    """A gene's column may have the gene's own name, as in a cohort. A missing value stays so."""
    switched = graph.graph["switched"]
    gene = next((gene for gene, one in switched.gene_nodes.items() if one == node), None)
    column = column_named(source, gene if gene and node not in source else node)
    states = graph.states_of(node) if hasattr(graph, "states_of") else None
    if node in switched.covariate_states:
        variable, known = switched.covariates.variable(node), column.notna().to_numpy()
        values = spelled(variable, column[known])
        if states and not variable.levels:
            values = nearest(values, states)
        return pd.Series(values, source.index[known]).reindex(source.index)
    if gene and states and node_names.EXTINCT in states:
        is_extinct = (column == node_names.EXTINCT) | (source.get(node_names.EXTINCT, 0) == 1)
        return _states(column.mask(is_extinct, 0)).mask(is_extinct, node_names.EXTINCT)
    mechanism = graph.nodes.get(node, {}).get("causal_mechanism")
    is_binary = getattr(mechanism, "is_binary", states == [0, 1])
    return _states(column) if gene or is_binary else column


def column_named(source: pd.DataFrame, name: str) -> pd.Series:
    alike = [column for column in source if str(column).casefold() == name.casefold()]
    if not alike:
        raise se.InputError(
            f"the data has no column {name!r}; rename one, or add it, as data[{name!r}] = 0 does "
            "for a treatment that nobody had"
        )
    column = source[name if name in alike else alike[0]]
    return column.astype(object).where(column.notna(), np.nan)


def spelled(variable: se.Covariate, column: ArrayLike) -> np.ndarray:
    """Finite numbers, or the covariate's own levels."""
    numbers = numbers_of(variable, column)
    return np.array(variable.levels, dtype=object)[numbers] if variable.levels else numbers


def numbers_of(variable: se.Covariate, column: ArrayLike) -> np.ndarray:
    """The values of a number, or the place of each among the levels. 1, True and yes are alike."""
    values, levels = np.asarray(column), variable.levels
    if not levels and values.dtype.kind in "iuf" and np.isfinite(values).all():
        return values.astype(float)
    states = [STATE_OF_WORD.get(level.casefold()) for level in levels]

    def number(value: object) -> str | float:
        state = STATE_OF_WORD.get(str(value).casefold())
        if state is not None and states in ([0, 1], [1, 0]):
            return states.index(state)
        return levels.index(variable.checked(value)) if levels else variable.checked(value)

    which, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.array(list(map(number, distinct.tolist())), dtype=int if levels else float)[which]


def _states(column: pd.Series) -> pd.Series:
    states = column.astype(str).str.strip().str.casefold().map(STATE_OF_WORD)
    if len(odd := column[states.isna() & column.notna()]):
        raise se.InputError(f"column {column.name!r} must hold 0 and 1, not {odd.tolist()[0]!r}")
    return states.dropna().astype(int).astype(object).reindex(column.index)
