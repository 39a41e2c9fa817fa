"""Reading cohorts."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from scm_evam.files.formats import COHORT, load
from scm_evam.files.options import Options
from scm_evam.files.tables.source import FilePath

if TYPE_CHECKING:
    import pandas as pd


def read_cohort(
    path: FilePath,
    *,
    format: str | None = None,
    genes: str | Iterable[str] | None = None,
    top: int | None = None,
    missing: str | None = None,
    samples: FilePath | Iterable[str] | None = None,
    classes: str | Iterable[str] | None = None,
    sheet: str | None = None,
) -> "pd.DataFrame":
    """A table of 0/1, with a row for each sample. `attrs["source"]` says what was read.

    format: the file's format, where that cannot be told from the file.
    genes: keep these genes, in this order.
    top: keep this many of the most often mutated genes.
    missing: for cells that were not profiled, "drop_samples", "drop_genes" or "zero". Without
        it such a cell raises InputError.
    samples: all sequenced samples of a MAF, as a list or a file, so that those with no variant
        are kept.
    classes: the variant classes of a MAF that count as mutations.
    sheet: which sheet to take from a workbook that has several.
    """
    options = Options(
        format=format,
        genes=genes,
        top=top,
        missing=missing,
        samples=samples,
        classes=classes,
        sheet=sheet,
    )
    return load(path, options, COHORT)
