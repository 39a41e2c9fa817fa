"""Whether a table's genes are its rows or its columns, as far as their names tell."""

import re
from collections import Counter
from collections.abc import Sequence

from scm_evam.files.tables.cells import as_state, folded, is_text
from scm_evam.files.tables.name_lists import GENE_HEADINGS
from scm_evam.files.tables.sheet import Row, Sheet

SAMPLE_HEADING = re.compile(
    r"(?!s$)(tumou?r|sample|patient|case|subject|donor|study|isolate|row)*"
    r"(id|identifier|name|barcode|no|number)?s?|index|unnamed:0"
)
_OPEN_CORNERS = ("", "sample", "id", "name", "index", "unnamed:0")
BARCODE = re.compile(
    r"(TCGA|TARGET|GENIE)[-._]\w|P-\d{7}|(sample|patient|tumou?r|case|subject|donor)[-._ ]?\d",
    re.IGNORECASE,
)
_NUMBERED_SAMPLE = re.compile(r"(S|P|T|Pt|ID)?[-._ ]?\d+([-._ ]|$)", re.IGNORECASE)
# Most tables of cancer genes have one of these or an arm of a chromosome.
WELL_KNOWN_GENE = re.compile(
    r"(T?P53|[KNH]RAS|BRAF|EGFR|PTEN|PIK3CA|APC|RB1|NF1|ATM|CDKN2A|ARID1A|KMT2[CD]|SMAD4|STK11|MYC"
    r"|BRCA[12]|IDH[12]|CTNNB1|FBXW7|VHL|ERBB2|NOTCH1|FLT3|NPM1|DNMT3A|TET2|SF3B1|JAK2|TERT|TTN"
    r"|CCND1|CCNE1|MDM2|CDK4|FGFR1|A1BG|ABL1|AKT1|ALK"
    r"|[-+]?(?-i:(\d\d?|X)[pq])[\d.]*|ENS[A-Z]*G\d+)(?![A-Z\d])|gene[-._ ]?\w",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"([A-Z]|G\d\d?)$")


def genes_in_rows(sheet: Sheet, header: Row) -> bool | None:
    """None where the names do not tell."""
    lead = lead_of_columns(sheet, header)
    if lead >= 2 or has_gene_column(sheet, header):
        return True
    return False if lead < 0 else None


def lead_of_columns(sheet: Sheet, header: Row) -> int:
    """By how much the headings look more like samples than the rows' names do."""
    columns = [name for name in header.filled if not SAMPLE_HEADING.fullmatch(folded(name))]
    return _sample_likeness(columns) - _sample_likeness(row_labels(sheet, header))


def row_labels(sheet: Sheet, header: Row) -> list[str]:
    """The name of each of the first rows, or none if the rows have no names."""
    rows = [row.filled for row in sheet.below(header)]
    labels = [cells[0] for cells in rows]
    if {"", "sample"} & set(header.cells):  # The names may follow row numbers, or come last.
        texts = [next(filter(is_text, cells), "") for cells in rows]
        labels = texts if all(texts) and len(set(texts)) == len(texts) else labels
    return labels if 2 * sum(as_state(label) is None for label in labels) > len(labels) else []


def corner_names_samples(header: Row) -> bool:
    """Whether the first heading is one such as Patient, with no barcodes beside it to belie it."""
    corner = folded(header.cells[0])
    is_explicit = corner not in _OPEN_CORNERS and bool(SAMPLE_HEADING.fullmatch(corner))
    return is_explicit and _sample_likeness(header.filled[1:]) < 2


def has_gene_column(sheet: Sheet, header: Row) -> bool:
    """Whether a heading such as Gene stands over names."""
    columns = [k for k, name in enumerate(header.cells) if folded(name) in GENE_HEADINGS]
    below = [row.cells for row in sheet.below(header)]
    return any(as_state(row[k]) is None for k in columns for row in below if k < len(row))


def _sample_likeness(names: Sequence[str]) -> int:
    """From 3 for names that can only be samples, to -2 for those of genes."""

    def are_mostly(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.match(name)) for name in names) > len(names)

    if are_mostly(BARCODE):
        return 3
    if are_mostly(_NUMBERED_SAMPLE):
        return 2
    if any(map(WELL_KNOWN_GENE.match, names)):
        return -2
    if are_mostly(_PLACEHOLDER):
        return -1
    shapes = Counter(re.sub(r"\d+", "0", name) for name in names)
    is_series = 2 * max(shapes.values(), default=0) > max(len(names), 2)
    return 1 if is_series else 0
