"""The result of Oncotree's oncotree.fit, as .rds."""

from scm_evam.files.models.edge_table import model_of_edges, value_column
from scm_evam.files.models.r_objects import r_object
from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.input_file import InputFile, at
from scm_evam.model.scm import SCM


def recognises(source: InputFile) -> bool:
    return {"parent", "nmut"} <= set(r_object(source).names)


def read(source: InputFile, options: Options) -> SCM:
    table = r_object(source)["parent"].table()
    source.remarks.append(f"values from {value_column(table.names)}")
    with at("parent"):
        return model_of_edges(table, Supplement(source, options))
