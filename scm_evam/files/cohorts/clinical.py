"""Clinical tables, and their rows for a cohort's samples."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from scm_evam.files.cohorts.barcodes import places
from scm_evam.files.cohorts.patients import (
    clinical_table,
    column_named,
    first_samples,
    further_samples,
    patients_of,
    sample_table,
    sequenced_samples,
)
from scm_evam.files.cohorts.study import PATIENTS, SAMPLES, Study
from scm_evam.files.options import as_names
from scm_evam.files.tables.archives import unpacked
from scm_evam.files.tables.cells import folded
from scm_evam.files.tables.input_file import FilePath, at, is_folder, opened, summary
from scm_evam.files.tables.name_lists import PATIENT_HEADINGS
from scm_evam.model.errors import InputError, counted, nearest_or_all


def read_clinical(
    path: FilePath, *, all_samples: bool = False, sheet: str | None = None
) -> pd.DataFrame:
    r"""Read what is known of each sample and its patient, such as a subtype or survival.

    Parameters
    ----------
    path : str or path
        A cBioPortal study's folder, whose tables of samples and of patients are joined, or any
        table with a row for each sample or patient.
    all_samples : bool, default False
        Keep every sample. By default each patient has one, the same that `read_cohort` keeps.
    sheet : str, optional
        Which sheet to take from a workbook that has several.

    Returns
    -------
    pandas.DataFrame
        A table indexed by sample, or by patient if it names no samples. Columns of numbers are
        numeric, and words such as "[Not Available]" are missing values. Its ``attrs["source"]``
        says in one line what was read.

    Raises
    ------
    InputError
        If there is no such table, if it is damaged, or if two of its rows disagree on a sample.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "clinical.csv")
    ...     _ = path.write_text("sample,age\nS1,61\nS2,[Not Available]\n")
    ...     read_clinical(path)["age"].to_dict()
    {'S1': 61.0, 'S2': nan}
    """
    remarks: list[str] = []
    with unpacked(path) as place:
        if is_folder(place):
            with at(str(place)):
                study = Study(place)
                table = _study_table(study, remarks)
                sequenced = [] if all_samples else sequenced_samples(study)
        else:
            with opened(place, sheet) as file:
                table, remarks, sequenced = clinical_table(file), file.remarks, []
    if not all_samples and not (first := first_samples(table, sequenced)).all():
        remarks.append(further_samples((~first).sum()))
        table = table[first]
    content = (
        f"{counted(len(table), str(table.index.name))} and {counted(table.shape[1], 'column')}"
    )
    table.attrs["source"] = summary(Path(path), f"clinical data, {content}", remarks)
    return table


def _study_table(study: Study, remarks: list[str]) -> pd.DataFrame:
    """Each sample's row, followed by its patient's."""
    table = sample_table(study, remarks)
    for path in study.files(PATIENTS) or ([] if len(table) else study.files(SAMPLES)):
        with opened(path) as file:
            patients = clinical_table(file)
        remarks += file.remarks
        if not len(table):
            return patients
        with at(path.name):
            rows = join_clinical(table, patients, patients=patients_of(table))
        if absent := rows.attrs["unmatched"]:
            remarks.append(f"{counted(len(absent), 'sample')} with no patient in {path.name}")
        table = table.join(rows.drop(columns=table.columns, errors="ignore"))
    if not len(table):
        raise InputError("this folder has no clinical table, such as data_clinical_sample.txt")
    return table


def join_clinical(
    cohort: pd.DataFrame,
    clinical: pd.DataFrame | FilePath,
    columns: str | Iterable[str] | None = None,
    *,
    patients: pd.Series | Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Give the clinical data of a cohort's samples, in the cohort's order.

    TCGA barcodes match at any length. In a table of patients, a sample such as "P1-T2" has the row
    of the patient "P1".

    Parameters
    ----------
    cohort : pandas.DataFrame
        A cohort, indexed by sample.
    clinical : pandas.DataFrame, str or path
        A table indexed by sample or by patient, or a file or folder for `read_clinical`.
    columns : str or list of str, optional
        Keep only these columns, which may be named in any letter case.
    patients : pandas.Series or mapping, optional
        The patient of each sample, for a table of patients, where the names do not tell.

    Returns
    -------
    pandas.DataFrame
        A table with the cohort's index. A sample that has no row gets missing values, and is
        listed in ``attrs["unmatched"]``. ``attrs["source"]`` gives the counts in one line.

    Raises
    ------
    InputError
        If the table has fewer than half of the cohort's samples, or lacks one of the columns.

    Examples
    --------
    >>> cohort = pd.DataFrame({"TP53": [1]}, index=["TCGA-QQ-0001-01A"])
    >>> join_clinical(cohort, pd.DataFrame({"AGE": [61]}, index=["TCGA-QQ-0001"]), "age").to_dict()
    {'AGE': {'TCGA-QQ-0001-01A': 61}}
    """
    if isinstance(clinical, str | os.PathLike):
        with_all = read_clinical(clinical, all_samples=True)
        with at(str(clinical)):
            return join_clinical(cohort, with_all, columns, patients=patients)
    if not isinstance(cohort, pd.DataFrame) or not isinstance(clinical, pd.DataFrame):
        raise InputError("join_clinical takes a cohort, and then a clinical table or its path")
    samples, names = [*map(str, cohort.index)], [*map(str, clinical.index)]
    if clinical.index.has_duplicates:
        raise InputError(
            f"the clinical table has {names[clinical.index.duplicated().argmax()]!r} twice"
        )
    found = places(samples, names, strict=False)
    if patients is not None or folded(str(clinical.index.name)) in map(folded, PATIENT_HEADINGS):
        owners = _owners(samples, set(names), {} if patients is None else dict(patients))
        by_patient = places(owners, names, strict=False)
        found = [
            other if own is None else own for own, other in zip(found, by_patient, strict=True)
        ]
    unmatched = [sample for sample, row in zip(samples, found, strict=True) if row is None]
    share = f"{len(samples) - len(unmatched):,} of the cohort's {counted(len(samples), 'sample')}"
    if 2 * len(unmatched) > len(samples):
        raise InputError(
            f"the clinical table has only {share}: it lacks {unmatched[0]!r}, and its own names "
            f"are like {next(iter(names), '')!r}; name the samples alike in both"
        )
    if columns is not None:
        clinical = clinical[
            list(dict.fromkeys(required_column(clinical, n) for n in as_names(columns)))
        ]
    rows = pd.Index([-1 if row is None else row for row in found])
    joined = clinical.reset_index(drop=True).reindex(rows).set_axis(cohort.index)
    line = f"clinical data for {share}"
    if unmatched:
        line += f"; {len(unmatched):,} with none, such as {unmatched[0]!r}"
    if unused := len(set(range(len(names))).difference(found)):
        line += f"; {counted(unused, 'row')} of other samples not used"
    joined.attrs = {"source": line, "unmatched": tuple(unmatched)}
    return joined


def _owners(samples: list[str], patients: set[str], stated: Mapping[str, str]) -> list[str]:
    """The stated patient of each sample, or the longest patient's name that starts its own."""
    owners = []
    for sample in samples:
        starts = [sample[: cut.start()] for cut in re.finditer("[-_. ]", sample)]
        by_name = max(patients.intersection(starts), key=len, default=sample)
        owners.append(str(stated.get(sample, by_name)))
    return owners


def required_column(clinical: pd.DataFrame, name: str) -> str:
    """The column as the table spells it. A misspelt one is refused, with the nearest."""
    if (found := column_named(clinical, str(name))) is not None:
        return found
    hint = nearest_or_all(str(name), [*map(str, clinical.columns)], "its columns are")
    raise InputError(f"the clinical table has no column {name!r}; {hint}")
