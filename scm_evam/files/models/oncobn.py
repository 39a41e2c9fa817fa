"""The result of OncoBN's fitCPN, as .rds."""

from scm_evam.files.models.edge_table import model_of_edges
from scm_evam.files.models.r_objects import r_object
from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.cell_table import CellTable
from scm_evam.files.tables.input_file import InputFile, at
from scm_evam.model.errors import InputError
from scm_evam.model.scm import SCM


def recognises(source: InputFile) -> bool:
    return {"edgelist", "theta"} <= set(r_object(source).names)


def read(source: InputFile, options: Options) -> SCM:
    fit = r_object(source)
    ends, theta = fit["edgelist"].texts(), fit["theta"]
    values = dict(zip(theta.names, theta.texts(), strict=False))
    if set(values) != set(ends[1::2]):
        raise InputError("theta must have a value for each child in edgelist, and no others")
    edges = {
        "From": ends[::2],
        "To": ends[1::2],
        "theta": [values[gene] for gene in ends[1::2]],
        "model": fit["model"].texts() * (len(ends) // 2),
    }
    with at("edgelist"):
        return model_of_edges(CellTable.of_columns(edges), Supplement(source, options), theta.names)
