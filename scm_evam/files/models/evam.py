"""The result of evamtools' evam(), as .rds: a list with the models of several methods."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from scm_evam.files.models.edges import model_of_edges
from scm_evam.files.models.naming import Supplement
from scm_evam.files.models.r_objects import RValue, r_object
from scm_evam.files.models.transitions import COLUMNS, walk_of
from scm_evam.files.options import Options
from scm_evam.files.tables.source import Source, at
from scm_evam.files.tables.table import Table
from scm_evam.model.errors import InputError, checked_choice
from scm_evam.model.families import mhn
from scm_evam.model.scm import SCM


def recognises(source: Source) -> bool:
    return any(element in r_object(source).names for element, _ in METHODS.values())


def read(source: Source, options: Options) -> SCM:
    fitted = tuple(name for name, (element, _) in METHODS.items() if r_object(source).get(element))
    if not fitted:
        raise InputError("it holds no fitted model")
    if options.family is None and len(fitted) > 1:
        raise InputError(f"it holds the models {', '.join(fitted)}; choose one with family=")
    chosen = str(options.family or fitted[0]).replace("-", "")
    element, convert = METHODS[checked_choice(chosen, "family=", fitted)]
    source.remarks.append(f"its {element}")
    with at(element):
        return convert(r_object(source)[element], Supplement(source, options))


def _gene_order(result: RValue) -> list[str]:
    """Labels sort their genes, so the order comes from the data that was analysed."""
    if names := result.get("HyperHMM_gene_names"):
        return names.texts()
    data = result.get("analyzed_data")
    if data and (axes := data.attribute("dimnames")) and axes.items:
        return axes.items[-1].texts()
    return data.names if data else []


def _dag(edges: RValue, supplement: Supplement) -> SCM:
    return model_of_edges(edges.table(), _gene_order(r_object(supplement.source)))


def _mhn(theta: RValue, supplement: Supplement) -> SCM:
    values, (rows, columns) = theta.matrix(), theta.axes()
    if values.shape != (len(rows), len(columns)):
        raise InputError("the names do not fit the matrix")
    return mhn(pd.DataFrame(values, rows, columns))


def _walk(matrix: RValue, supplement: Supplement) -> SCM:
    result, method = r_object(supplement.source), matrix.path.partition("_")[0]
    walk = walk_of(_entries(matrix), supplement, _gene_order(result))
    if method == "HyperHMM":
        walk = walk.supported(supplement.samples(walk.genes))
    stated = (result.get(f"{method}_used_prob.set"), matrix.attribute("num_prob.set"))
    steps = next((weights for weights in stated if weights and weights.is_numeric), None)
    own = None if steps is None else _step_weights(steps, len(walk.genes))
    return walk.model(method.lower(), supplement, own)


def _step_weights(steps: RValue, genes: int) -> list[float]:
    """A vector that is named by the number of steps may leave some out."""
    weights, counts = steps.numbers().tolist(), [str(count) for count in range(genes + 1)]
    if not steps.names or not set(steps.names) <= set(counts):
        return weights
    named = dict(zip(steps.names, weights, strict=False))
    return [named.get(count, 0.0) for count in counts]


def _entries(matrix: RValue) -> Table:
    """The stored cells of a dense matrix, or of a sparse one by columns, rows or triplets."""
    sources, targets = (np.array(axis, dtype=object) for axis in matrix.axes())

    def positions(slot: str) -> np.ndarray:
        if listed := matrix.attribute(slot):
            return listed.numbers().astype(int)
        return np.searchsorted(matrix.slot("p").numbers(), np.arange(len(values)), "right") - 1

    if matrix.is_numeric:
        rows, columns = np.nonzero(matrix.matrix())
        values = matrix.matrix()[rows, columns]
    else:
        values = matrix.slot("x").numbers()
        rows, columns = positions("i"), positions("j")
    for found, axis in ((rows, sources), (columns, targets)):
        if not ((found >= 0) & (found < len(axis))).all():
            raise InputError("the names do not fit the matrix")
    cells = sources[rows].tolist(), targets[columns].tolist(), [*map(repr, values.tolist())]
    return Table.of_columns(dict(zip(COLUMNS, cells, strict=True)))


METHODS: dict[str, tuple[str, Callable[[RValue, Supplement], SCM]]] = {
    "ot": ("OT_model", _dag),
    "oncobn": ("OncoBN_model", _dag),
    "cbn": ("CBN_model", _dag),
    "mccbn": ("MCCBN_model", _dag),
    "hesbcn": ("HESBCN_model", _dag),
    "mhn": ("MHN_theta", _mhn),
    "hypertraps": ("HyperTraPS_trans_mat", _walk),
    "hyperhmm": ("HyperHMM_trans_mat", _walk),
}
