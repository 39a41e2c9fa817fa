"""The result of evamtools' evam(), as .rds: a list with the models of several methods."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from scm_evam.files.models.edge_table import model_of_edges
from scm_evam.files.models.hyperhmm import with_resamples
from scm_evam.files.models.hypertraps_r import with_its_draws
from scm_evam.files.models.r_objects import RValue, r_object
from scm_evam.files.models.transitions import COLUMNS, walk_of
from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.input_file import InputFile, at
from scm_evam.model.errors import InputError, Parameter, checked_choice
from scm_evam.model.families import mhn
from scm_evam.model.genotypes import names_in
from scm_evam.model.scm import SCM


def _result(source: InputFile) -> RValue:
    """The web app saves the result beside its tables."""
    return r_object(source).get("cpm_output") or r_object(source)


def recognises(source: InputFile) -> bool:
    return any(element in _result(source).names for element, _ in METHODS.values())


def read(source: InputFile, options: Options) -> SCM:
    result, family = _result(source), Parameter("family")
    fitted = tuple(name for name, (element, _) in METHODS.items() if result.get(element))
    if not fitted:
        raise InputError("it holds no fitted model")
    if options.family is None and len(fitted) > 1:
        raise InputError(f"it holds the models {', '.join(fitted)}; choose one with ", family)
    chosen = str(options.family or fitted[0]).replace("-", "")
    with at(family):
        element, convert = METHODS[checked_choice(chosen, "the model", fitted)]
    source.remarks.append(f"its {element}")
    with at(element):
        return convert(result[element], Supplement(source, options))


def _gene_order(result: RValue) -> list[str]:
    """Labels sort their genes, so the order comes from the data that was analysed."""
    if names := result.get("HyperHMM_gene_names"):
        return names.texts()
    data = result.get("analyzed_data")
    if data and (axes := data.attribute("dimnames")) and axes.items:
        return axes.items[-1].texts()
    return data.names if data else []


def _dag(edges: RValue, supplement: Supplement) -> SCM:
    return model_of_edges(edges.table(), supplement, _gene_order(_result(supplement.source)))


def _mhn(theta: RValue, supplement: Supplement) -> SCM:
    values, (rows, columns) = theta.matrix(), theta.axes()
    if values.shape != (len(rows), len(columns)):
        raise InputError("the names do not fit the matrix")
    return mhn(pd.DataFrame(values, rows, columns))


def _hypertraps(matrix: RValue, supplement: Supplement) -> SCM:
    result = _result(supplement.source)
    output = result.get("HyperTraPS_primary_output")
    # The draws have the genes in the order in which the tool was given them.
    stated, order = output and output.get("featurenames"), _gene_order(result)
    if stated and set(stated.texts()) >= set(order):
        order = stated.texts()
    walk = walk_of(_entries(matrix), supplement, order)
    steps = _step_weights(result, "HyperTraPS", len(walk.genes))
    best = walk.model("hypertraps", supplement, steps)
    return with_its_draws(best, output, supplement) if output and order else best


def _hyperhmm(matrix: RValue, supplement: Supplement) -> SCM:
    result = _result(supplement.source)
    output, order = result.get("HyperHMM_rest_stuff"), _gene_order(result)
    walk = walk_of(_entries(matrix), supplement, order)
    steps = _step_weights(result, "HyperHMM", len(walk.genes))
    best = walk.supported(supplement.samples(walk.genes)).model("hyperhmm", supplement, steps)
    table = output and output.get("transitions")
    return with_resamples(best, table.table(), supplement) if table and order else best


def _step_weights(result: RValue, method: str, genes: int) -> list[float] | None:
    """Those that are stated, or else those with which the tool predicted its frequencies."""
    matrix = result[f"{method}_trans_mat"]
    for steps in (result.get(f"{method}_used_prob.set"), matrix.attribute("num_prob.set")):
        if steps and steps.is_numeric and not np.isnan(steps.numbers()).all():
            weights, counts = steps.numbers().tolist(), [str(count) for count in range(genes + 1)]
            if not steps.names or not set(steps.names) <= set(counts):
                return weights
            named = dict(zip(steps.names, weights, strict=False))  # Some may be left out.
            return [named.get(count, 0.0) for count in counts]
    predicted = result.get(f"{method}_predicted_genotype_freqs")
    if predicted is None or len(predicted.names) != len(predicted.numbers()):
        return None
    # A walk gains one gene at each step.
    sizes = [len(names_in(label)) for label in predicted.names]
    return np.bincount(sizes, predicted.numbers(), genes + 1).tolist()


def _entries(matrix: RValue) -> CellTable:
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
    return CellTable.of_columns(dict(zip(COLUMNS, cells, strict=True)))


METHODS: dict[str, tuple[str, Callable[[RValue, Supplement], SCM]]] = {
    "ot": ("OT_model", _dag),
    "oncobn": ("OncoBN_model", _dag),
    "cbn": ("CBN_model", _dag),
    "mccbn": ("MCCBN_model", _dag),
    "hesbcn": ("HESBCN_model", _dag),
    "mhn": ("MHN_theta", _mhn),
    "hypertraps": ("HyperTraPS_trans_mat", _hypertraps),
    "hyperhmm": ("HyperHMM_trans_mat", _hyperhmm),
}
