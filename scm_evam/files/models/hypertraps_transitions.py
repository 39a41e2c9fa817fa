"""HyperTraPS's LABEL-trans.csv, or the table `edges` of its R result."""

from scm_evam.files.genotype_cells import repeats
from scm_evam.files.models.transitions import COLUMNS, walk_of
from scm_evam.files.options import Options
from scm_evam.files.supplement import Supplement
from scm_evam.files.tables.input_file import InputFile
from scm_evam.model.scm import SCM


def recognises(source: InputFile) -> bool:
    return source.sheet.header_with(*COLUMNS) is not None


def read(source: InputFile, options: Options) -> SCM:
    table = source.sheet.table(source.sheet.header_with(*COLUMNS), (*COLUMNS, "ProbVar"))
    if table.find("ProbVar") is not None:  # `edges` lists each edge again, with garbage.
        starts, ends = (table.column(side).codes[:, 0] for side in ("From", "To"))
        table = table.rows(~repeats(starts * len(table.words) + ends))
    supplement = Supplement(source, options)
    return walk_of(table, supplement).model("hypertraps", supplement)
