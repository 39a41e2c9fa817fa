"""Lists of sequenced samples, and which entry each barcode of a MAF is."""

import re
from collections.abc import Sequence

from scm_evam.files.tables.cells import cleaned
from scm_evam.files.tables.input_file import FilePath, opened
from scm_evam.model.errors import InputError

_HEADINGS = (
    *("SAMPLE_ID", "Tumor_Sample_Barcode", "sample", "samples", "sample_name", "sample_barcode"),
    *("sample_identifier", "barcode", "id", "x", "bcr_patient_barcode", "patient_id", "case_id"),
)
_TCGA = re.compile(r"TCGA[-.]\w\w[-.]\w{4}([-.]\d\d|$)")
_TCGA_SAMPLE = len("TCGA-A1-A0SB-01")


def samples_in(path: FilePath) -> list[str]:
    """A case list, a table with a column of samples, one line of names, or a name on each line."""
    with opened(path) as file:
        with file.sheet.text() as stream:
            text = stream.read()
        if found := re.search(r"(?m)^case_list_ids:(.*)", text):
            return found[1].split()
        if header := file.sheet.header_with_any(_HEADINGS, alone=True):
            names = file.sheet.table(header, only=_HEADINGS).column(*_HEADINGS).texts()
            return list(filter(None, names))
        lines = [line.strip(" \t,;") for line in text.splitlines() if not line.startswith("#")]
        names = list(filter(None, map(cleaned, lines)))
        if len(names) == 1:
            return [cleaned(name) for name in re.findall(r"[^\s,;]+", max(lines))]
        if any(re.search("[\t,;]", name) for name in names):
            raise InputError("cannot tell which column has the samples; call it SAMPLE_ID")
        has_digits = [any(map(str.isdigit, name)) for name in names]
        if has_digits and not has_digits[0] and all(has_digits[1:]):
            raise InputError(f"{names[0]!r} may be a heading; write SAMPLE_ID as the first line")
        return names


def places(barcodes: Sequence[str], listed: Sequence[str]) -> list[int | None]:
    """Where each barcode is in a list of distinct names.

    A TCGA barcode names a patient, a sample or an aliquot, according to its length, and it matches
    a name that agrees with it as far as the shorter goes, up to the sample.
    """
    place_of = {name: place for place, name in enumerate(listed)}
    by_patient: dict[str, list[str]] = {}
    for name in filter(_TCGA.match, listed):
        by_patient.setdefault(_sample(name)[:12], []).append(name)
    found: list[int | None] = []
    sample_at: dict[str, str] = {}
    for barcode in barcodes:
        if barcode in place_of or not _TCGA.match(barcode):
            found.append(place_of.get(barcode))
            continue
        sample = _sample(barcode)
        others = by_patient.get(sample[:12], [])
        names = [
            n for n in others if sample.startswith(_sample(n)) or _sample(n).startswith(sample)
        ]
        if len(names) > 1:
            names = [name for name in names if barcode.startswith(name)] or names
        if len(names) > 1:
            raise InputError(f"{barcode!r} may be {names[0]!r} or {names[1]!r}; list only one")
        if names and sample_at.setdefault(names[0], sample) != sample:
            raise InputError(
                f"{names[0]!r} is a patient with the samples {sample_at[names[0]]!r} and "
                f"{sample!r}; list the samples"
            )
        found.append(place_of[names[0]] if names else None)
    return found


def _sample(barcode: str) -> str:
    return barcode[:_TCGA_SAMPLE].replace(".", "-")  # R makes dots of the hyphens in a heading.
