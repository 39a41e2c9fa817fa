"""A DAG's edges as a table: Oncotree's, OncoBN's, or one of an evam() result."""

from scm_evam.files.models.edges import model_of_edges, value_column
from scm_evam.files.models.naming import Supplement
from scm_evam.files.options import Options
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row
from scm_evam.model.scm import SCM


def _header(source: InputFile) -> Row | None:
    return source.sheet.header_with("From", "To") or source.sheet.header_with("parent", "child")


def recognises(source: InputFile) -> bool:
    return _header(source) is not None


def read(source: InputFile, options: Options) -> SCM:
    table, supplement = source.sheet.table(_header(source)), Supplement(source, options)
    model = model_of_edges(table, supplement, supplement.given_genes)
    source.remarks.append(f"values from {value_column(table.names)}")
    return model
