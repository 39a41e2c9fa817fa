"""TreeMHN's matrix as the tool gives it: laid out as mhn's, but perhaps without names."""

import pandas as pd

from scm_evam.files.models.nameless import first_rows, matrix_in
from scm_evam.files.models.r_objects import RValue, r_object
from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.input_file import InputFile
from scm_evam.model.errors import InputError
from scm_evam.model.families import mhn
from scm_evam.model.scm import SCM


def _saved(source: InputFile) -> RValue:
    """The matrix alone, or the one in a list of results."""
    return r_object(source).get("Theta") or r_object(source)


def recognises(source: InputFile) -> bool:
    if source.kind == "r":
        return _saved(source).is_numeric and _saved(source).attribute("dim") is not None
    return len(first_rows(source)) > 1


def read(source: InputFile, options: Options) -> SCM:
    supplement = Supplement(source, options)
    supplement.remark("taken as logarithms, with a row for each affected gene")
    values = _saved(source).matrix() if source.kind == "r" else matrix_in(source)
    if len(values) != values.shape[1]:
        raise InputError(f"the matrix must be square, not {len(values)} by {values.shape[1]}")
    if source.kind == "r" and _saved(source).attribute("dimnames"):
        rows, columns = map(supplement.usable, _saved(source).axes())
        supplement.own_genes(columns)
    elif source.kind == "r" and (stated := r_object(source).get("mutations")):
        rows = columns = supplement.own_genes(stated.texts())
    else:
        rows = columns = supplement.genes(len(values))
    if values.shape != (len(rows), len(columns)):
        raise InputError(f"it has {len(columns)} names for a matrix of {len(values)} rows")
    return mhn(pd.DataFrame(values, rows, columns))
