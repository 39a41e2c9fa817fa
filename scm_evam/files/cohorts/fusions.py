"""cBioPortal's structural variants, or its older list of fusions. Both partners are altered."""

import numpy as np
import pandas as pd

from scm_evam.files.cohorts.alterations import cohort_of_file
from scm_evam.files.cohorts.calls import FUSION, Calls
from scm_evam.files.cohorts.maf_rows import GENE, SAMPLE, names_a_gene
from scm_evam.files.cohorts.study import FUSIONS
from scm_evam.files.options import Options
from scm_evam.files.tables.input_file import InputFile
from scm_evam.files.tables.sheet import Row
from scm_evam.model.errors import InputError, counted

_PARTNERS = ("Site1_Hugo_Symbol", "Site2_Hugo_Symbol", GENE)
_SAMPLES, _STATUS = ("Sample_Id", SAMPLE), "SV_Status"


def _header(source: InputFile) -> Row | None:
    sheet = source.sheet
    older = sheet.header_with(GENE, SAMPLE, "Fusion", "Frame")
    return sheet.header_with_any(_PARTNERS[:2]) or older


def recognises(source: InputFile) -> bool:
    return _header(source) is not None


def read(source: InputFile, options: Options) -> pd.DataFrame:
    return cohort_of_file(source, options, FUSIONS, calls_in(source, options))


def calls_in(source: InputFile, options: Options) -> list[Calls]:
    header = _header(source) or source.sheet.header_with(GENE, SAMPLE)
    if header is None:
        raise InputError(f"structural variants need the columns Sample_Id and {_PARTNERS[0]}")
    table = source.sheet.table(header, only=(*_PARTNERS, *_SAMPLES, _STATUS))
    barcodes = table.column(*_SAMPLES)
    barcodes.refuse(barcodes.empty, "names no sample; fill in its name")
    samples, sample_of = barcodes.factorised()
    partners = table.columns([k for k in map(table.find, _PARTNERS) if k is not None])
    counts = partners.mapped(names_a_gene)
    if table.find(_STATUS) is not None:
        counts &= table.column(_STATUS).mapped(lambda status: "germline" not in status.casefold())
    source.remarks.append(
        f"{counts.any(axis=1).sum():,} of {counted(len(table), 'structural variant')} count"
    )
    gene_of, codes = pd.factorize(partners.codes[counts])
    genes = table.words[codes].tolist()
    return [Calls(FUSION, genes, samples, gene_of, sample_of[np.nonzero(counts)[0]])]
