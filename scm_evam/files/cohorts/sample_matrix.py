"""cBioPortal's sample_matrix.txt: studyID:sampleId, Altered, and 0/1 for each gene."""

import pandas as pd

from scm_evam.files.cohorts.binary import genes_and_samples
from scm_evam.files.cohorts.selection import cohort_of_table
from scm_evam.files.options import Options
from scm_evam.files.tables.input_file import InputFile

SAMPLE = "studyID:sampleId"


def recognises(source: InputFile) -> bool:
    return source.sheet.header_with(SAMPLE) is not None


def read(source: InputFile, options: Options) -> pd.DataFrame:
    table = source.sheet.table(source.sheet.header_with(SAMPLE))
    samples = table.column(SAMPLE).texts()
    if len({sample.partition(":")[0] for sample in samples}) == 1:
        samples = [sample.split(":", 1)[-1] for sample in samples]
    source.remarks.append("this format writes 0 for a gene that was not profiled")
    genes, _ = genes_and_samples(source, table.without(SAMPLE))
    return cohort_of_table(source, options, genes, samples)
