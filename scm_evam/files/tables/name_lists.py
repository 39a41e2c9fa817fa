"""Files that list samples, genes or groups of genes."""

import re
from collections.abc import Sequence

from scm_evam.files.tables.cells import cleaned
from scm_evam.files.tables.input_file import FilePath, opened
from scm_evam.model.errors import InputError

SAMPLE_HEADINGS = (
    *("SAMPLE_ID", "Tumor_Sample_Barcode", "sample", "samples", "sample_name", "sample_barcode"),
    *("sample_identifier", "barcode"),
)
PATIENT_HEADINGS = (
    *("PATIENT_ID", "bcr_patient_barcode", "patient", "patient_identifier", "_PATIENT"),
    *("case_submitter_id", "submitter_id", "case_id"),
)
GENE_HEADINGS = (
    *("genes", "gene", "hugosymbol", "genesymbol", "genename", "symbol", "event", "events"),
    *("geneid", "hgncsymbol", "feature", "alteration"),
)


def samples_in(path: FilePath) -> list[str]:
    return _names_in(path, (*SAMPLE_HEADINGS, "id", "x", *PATIENT_HEADINGS), "SAMPLE_ID")


def genes_in(path: FilePath) -> list[str]:
    return list(dict.fromkeys(_names_in(path, (*GENE_HEADINGS, "x"), "Gene")))


def groups_in(path: FilePath) -> dict[str, list[str]]:
    """From a table with a row for each gene of a group, or a GMT file with one for each group."""
    with opened(path) as file:
        if file.path.suffix.lower() == ".gmt":
            rows = (line.strip().split("\t") for line in file.text.splitlines() if line.strip())
            return {row[0]: list(dict.fromkeys(filter(None, row[2:]))) for row in rows}
        header = file.sheet.header_with_any(GENE_HEADINGS)
        if header is None:
            raise InputError("a table of groups needs the columns Pathway and Gene")
        table = file.sheet.table(header)
        genes = table.column(*GENE_HEADINGS)
        names = table.without(*GENE_HEADINGS, "")
        if len(names.names) != 1:
            names = table.column("Pathway", "Group", "pathways", "gene_set", "module")
        names.refuse(names.empty, "names no group")
    groups: dict[str, list[str]] = {}
    for name, cell in zip(names.texts(), genes.texts(), strict=True):
        groups.setdefault(name, []).extend(re.findall(r"[^\s,;]+", cell))
    return {name: list(dict.fromkeys(listed)) for name, listed in groups.items()}


def _names_in(path: FilePath, headings: Sequence[str], usual: str) -> list[str]:
    """A list of cBioPortal's, a column of a table, one line of names, or a name on each line."""
    with opened(path) as file:
        with file.sheet.text() as stream:
            text = stream.read()
        if found := re.search(r"(?m)^(?:case_list_ids|gene_list):(.*)", text):
            return found[1].split()
        if header := file.sheet.header_with_any(headings, alone=True):
            return list(filter(None, file.sheet.table(header, headings).column(*headings).texts()))
        lines = [line.strip(" \t,;") for line in text.splitlines() if not line.startswith("#")]
        names = list(filter(None, map(cleaned, lines)))
        if len(names) == 1:
            return [cleaned(name) for name in re.findall(r"[^\s,;]+", max(lines))]
        if any(re.search("[\t,;]", name) for name in names):
            raise InputError(f"cannot tell which column has the names; call it {usual}")
        has_digits = [any(map(str.isdigit, name)) for name in names]
        if usual == "SAMPLE_ID" and has_digits and not has_digits[0] and all(has_digits[1:]):
            raise InputError(f"{names[0]!r} may be a heading; write {usual} as the first line")
        return names
