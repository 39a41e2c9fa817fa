"""Reading cohorts."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from scm_evam.files.formats import COHORT, load
from scm_evam.files.options import Names, Options, Panels
from scm_evam.files.tables.input_file import FilePath

if TYPE_CHECKING:
    import pandas as pd


def read_cohort(
    path: FilePath,
    *,
    format: str | None = None,
    genes: Names | None = None,
    top: int | None = None,
    missing: str | None = None,
    samples: FilePath | Iterable[str] | None = None,
    classes: str | Iterable[str] | None = None,
    groups: Mapping[str, Names] | FilePath | None = None,
    panels: Panels | None = None,
    alterations: str | Iterable[str] | None = None,
    by_kind: bool = False,
    merge_neighbours: bool | None = None,
    all_samples: bool = False,
    sheet: str | None = None,
) -> "pd.DataFrame":
    r"""Read a cohort from a cBioPortal study's folder, a MAF or a table.

    Parameters
    ----------
    path : str or path
        The folder or the file, which may be gzipped or an Excel workbook.
    format : str, optional
        The file's format, where that cannot be told from the file: "binary", "gene_rows",
        "bit_strings", "counts", "oncoprint", "sample_matrix", "mutations", "maf", "copy_number"
        or "fusions".
    genes : str, list of str or path, optional
        Keep these genes, in this order, or those that a file lists. For a table that names no
        genes, they name its columns.
    top : int, optional
        Keep this many of the genes that are most often altered, among the samples profiled for
        them. If there are over 100 genes and none are chosen, 20 are kept.
    missing : {"keep", "drop_samples", "drop_genes", "zero"}, optional
        What to do about cells that were not profiled. By default they are kept, as pandas' NA.
    samples : path or list of str, optional
        All the sequenced samples of a MAF, so that those with no variant are kept.
    classes : str or list of str, optional
        The variant classes of a MAF that count as mutations.
    groups : mapping or path, optional
        The genes of each pathway, or a table with the columns Pathway and Gene. Each pathway
        becomes one event, in the place of its genes.
    panels : mapping, path or list of paths, optional
        The genes of each sequencing panel that a study names but does not describe, or the files
        that list them, or a folder of those.
    alterations : str or list of str, optional
        Which of "mutation", "deletion", "amplification" and "fusion" count. By default all do.
    by_kind : bool, default False
        Keep the kinds of alteration apart, as events such as "PTEN_mut" and "PTEN_del".
    merge_neighbours : bool, optional
        Whether genes that are nearly always deleted or amplified together are one event. By
        default they are, unless `genes` names them.
    all_samples : bool, default False
        Keep every sample of a study's folder, and not only one for each patient.
    sheet : str, optional
        Which sheet to take from a workbook that has several.

    Returns
    -------
    pandas.DataFrame
        A table of 0 and 1, with a row for each sample and a column for each gene. Its
        ``attrs["source"]`` says in one line what was read, kept and left out. If genes were
        merged, ``attrs["members"]`` lists those of each such event.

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
    return load(path, Options.among(locals()), COHORT)
