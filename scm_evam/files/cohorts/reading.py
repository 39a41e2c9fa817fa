"""Reading cohorts."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from scm_evam.files.formats import COHORT, load
from scm_evam.files.options import Options
from scm_evam.files.tables.input_file import FilePath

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
    r"""Read a cohort from a table, a cBioPortal download or a MAF.

    Parameters
    ----------
    path : str or path
        The file, which may be gzipped or an Excel workbook.
    format : str, optional
        The file's format, where that cannot be told from the file: "binary", "gene_rows",
        "bit_strings", "counts", "oncoprint", "sample_matrix", "mutations" or "maf".
    genes : str or list of str, optional
        Keep these genes, in this order. For a file that names no genes, they name its columns.
    top : int, optional
        Keep this many of the most often mutated genes.
    missing : {"drop_samples", "drop_genes", "zero"}, optional
        What to do about cells that were not profiled. Without it, such a cell is refused.
    samples : path or list of str, optional
        All the sequenced samples of a MAF, so that those with no variant are kept.
    classes : str or list of str, optional
        The variant classes of a MAF that count as mutations.
    sheet : str, optional
        Which sheet to take from a workbook that has several.

    Returns
    -------
    pandas.DataFrame
        A table of 0 and 1, with a row for each sample and a column for each gene. Its
        ``attrs["source"]`` says in one line what was read.

    Raises
    ------
    InputError
        If the file is damaged or ambiguous, or an option does not apply to it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import scm_evam as se
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "cohort.csv")
    ...     _ = path.write_text("sample,TP53,KRAS\nS1,1,0\nS2,1,1\n")
    ...     se.read_cohort(path).sum().to_dict()
    {'TP53': 2, 'KRAS': 1}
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
