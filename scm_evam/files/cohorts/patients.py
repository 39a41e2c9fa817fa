"""Tables of samples and of patients, and the one sample that stands for each patient."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from scm_evam.files.cohorts.barcodes import is_primary, patient_of, places
from scm_evam.files.cohorts.study import COPY_NUMBER, MUTATIONS, SAMPLES, Study
from scm_evam.files.tables.cell_table import THOUSANDS, CellTable
from scm_evam.files.tables.cells import folded, is_number
from scm_evam.files.tables.input_file import InputFile, opened
from scm_evam.files.tables.name_lists import PATIENT_HEADINGS, SAMPLE_HEADINGS
from scm_evam.model.errors import InputError, Message, Parameter, counted
from scm_evam.model.genotypes import Bools

# TCGA writes every reason for a gap in brackets. "None" is a value, as for a treatment.
_UNKNOWN = re.compile(
    r"\[[a-z ]+\]|#?n/?a|<na>|nan|null|unknown|'?-*|[.?]"
    r"|not[ _](available|applicable|reported|evaluated|collected|released)",
    re.IGNORECASE,
)
_BOUND = re.compile(r"^[<>]=? ?")  # Ages are often cut off, as ">89".
_TYPES = ("SAMPLE_TYPE", "sample_class", "tumor_type", "tumour_type", "tumor_descriptor")


def clinical_table(source: InputFile) -> pd.DataFrame:
    """Indexed by "sample", or by "patient" if it names only those."""
    headings = (*SAMPLE_HEADINGS, *PATIENT_HEADINGS)
    table = source.sheet.table(source.sheet.header_with_any(headings, alone=True))
    key = table.find(*headings, "id") or 0
    is_by_patient = folded(table.names[key]) in map(folded, PATIENT_HEADINGS)
    # TCGA's own tables have two more rows of headings.
    is_heading = table.columns([key]).mapped(lambda name: name in headings or "CDE_ID:" in name)
    table = table.rows(~is_heading[:, 0])
    names = table.columns([key])
    names.refuse_cells(_UNKNOWN.fullmatch, "names no sample; fill in its name")
    is_copy = pd.DataFrame(table.codes).duplicated().to_numpy()
    names.refuse(
        pd.Index(names.texts()).duplicated() & ~is_copy, "is listed again, with other values"
    )
    table = table.rows(~is_copy)
    columns = {}
    for k, name in enumerate(table.names):
        if name in columns:
            raise InputError(f"line {table.header_line}: two columns are called {name!r}")
        if name and k != key:
            is_name = folded(name) in map(folded, headings)
            columns[name] = _values(table.columns([k]), is_name, source.remarks)
    index = pd.Index(table.columns([key]).texts(), name="patient" if is_by_patient else "sample")
    return pd.DataFrame(columns, pd.RangeIndex(len(index))).set_axis(index)


def _values(column: CellTable, is_name: bool, remarks: list[str]) -> pd.Series:
    """Numbers if all the known cells are, and otherwise text."""
    known = ~column.mapped(lambda cell: bool(_UNKNOWN.fullmatch(cell)))[:, 0]
    cells = column.rows(known)
    words = cells.distinct()
    texts = [word for word in words if not is_number(_BOUND.sub("", word))]
    is_banded = not texts and 2 * sum(map(is_number, words)) < len(words)
    if texts or is_name or is_banded:
        if not is_name and 0 < 10 * len(texts) <= len(words):
            remarks.append(f"{column.names[0]} is text because of {texts[0]!r}")
        values = pd.Series(cells.texts(), np.flatnonzero(known), dtype="str")
    else:
        if bounds := [word for word in words if _BOUND.match(word)]:
            remarks.append(f"{column.names[0]}: {bounds[0]!r} is read as that number")
        numbers = cells.reworded(lambda word: _BOUND.sub("", word)).numbers()[:, 0]
        fractions = [word for word in words if "." in word]
        if all(map(THOUSANDS.fullmatch, fractions)) and (numbers >= 100).any():
            cells.refuse_cells(fractions.__contains__, "may have a mark for thousands; delete it")
        is_whole = (abs(numbers) < 2**53).all() and (numbers % 1 == 0).all()
        values = pd.Series(numbers.astype(int) if is_whole else numbers, np.flatnonzero(known))
    return values.reindex(range(len(column)))


def column_named(table: pd.DataFrame, *headings: str) -> str | None:
    """The first of these headings that a table has, as the table spells it."""
    spelling = {folded(str(name)): name for name in table.columns}
    found = (name if name in table.columns else spelling.get(folded(name)) for name in headings)
    return next(filter(None, found), None)


def sample_table(study: Study, remarks: list[str]) -> pd.DataFrame:
    """The study's clinical table of samples, which is empty if it has none."""
    for path in study.files(SAMPLES):
        with opened(path) as file:
            if (table := clinical_table(file)).index.name == "sample":
                remarks += file.remarks
                return table
    return pd.DataFrame(index=pd.Index([], dtype=str, name="sample"))


def sequenced_samples(study: Study) -> list[str]:
    """As far as the study's lists tell, without reading its variants. Copy number is next best."""
    listed = []
    for path in study.files(MUTATIONS):
        with opened(path) as file:
            comments = [" ".join(row.filled) for row in file.sheet.head if row.is_comment]
        listed += study.assay(path, MUTATIONS, comments).listed
    for path in [] if listed else study.files(COPY_NUMBER):
        listed += study.assay(path, COPY_NUMBER).listed
    return list(dict.fromkeys(listed))


def patients_of(table: pd.DataFrame) -> pd.Series:
    """The patient of each sample, from its column or else from its name."""
    by_name = pd.Series([patient_of(str(name)) for name in table.index], table.index, dtype=object)
    column = column_named(table, *PATIENT_HEADINGS)
    return by_name if column is None else table[column].astype(object).fillna(by_name)


def further_samples(count: int) -> Message:
    remark = f"{counted(count, 'further sample')} of the same patients left out (see "
    return Message(remark, Parameter("all_samples"), ")")


def first_samples(table: pd.DataFrame, sequenced: Sequence[str] = ()) -> Bools:
    """One sample of each patient: a sequenced one, then a primary one, then the first by name."""
    samples, column = table.index.tolist(), column_named(table, *_TYPES)
    types = [""] * len(table) if column is None else [str(t).casefold() for t in table[column]]
    preference = [
        (
            place is None,
            "normal" in type,
            not ("primary" in type or is_primary(name)),
            re.sub(r"\d+", lambda digits: digits[0].zfill(9), name),  # T2 comes before T10.
        )
        for name, type, place in zip(
            samples, types, places(samples, sequenced, strict=False), strict=True
        )
    ]
    order = sorted(range(len(samples)), key=preference.__getitem__)
    is_first = np.zeros(len(samples), dtype=bool)
    is_first[order] = ~patients_of(table).iloc[order].duplicated()
    return is_first
