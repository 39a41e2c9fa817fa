"""A string such as 0110 for each sample, perhaps after its name and under a heading."""

import re

import numpy as np
import pandas as pd

from scm_evam.files.cohorts.selection import cohort_of
from scm_evam.files.genotype_cells import spelled
from scm_evam.files.options import Options
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row
from scm_evam.model.errors import InputError, Parameter

_BITS = re.compile("[01]{2,}")


def recognises(source: InputFile) -> bool:
    rows = [row.filled for row in source.sheet.head if not row.is_comment]
    strings = sum(len(cells) <= 2 and bool(_BITS.fullmatch(cells[-1])) for cells in rows)
    return strings > 0 and 2 * strings >= len(rows)


def read(source: InputFile, options: Options) -> pd.DataFrame:
    rows = [row for row in source.sheet.head if row.filled[-1].isdigit() and not row.is_comment]
    if not rows:
        raise InputError("no line ends with a string of 0 and 1")
    names = iter(["sample", "genotype"][-len(rows[0].filled) :])
    header = Row(rows[0].line - 1, [cell and next(names, "") for cell in rows[0].cells])
    table = source.sheet.table(header)
    present = spelled(table.column("genotype"), None)
    if len(options.gene_names) != present.shape[1]:
        raise InputError(
            f"each sample is a string of {present.shape[1]} digits; name as many genes, from the "
            "left, with ",
            Parameter("genes"),
        )
    samples = table.texts() if len(table.names) > 1 else None
    return cohort_of(source.remarks, options, present.astype(np.int8), options.gene_names, samples)
