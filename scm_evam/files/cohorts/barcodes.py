"""Which names stand for the same sample, and which sample stands for a patient."""

import re
from collections.abc import Iterable, Sequence

from scm_evam.model.errors import InputError

_TCGA = re.compile(r"TCGA[-.]\w\w[-.]\w{4}([-.]\d\d|$)")
_PATIENT, _SAMPLE = len("TCGA-A1-A0SB"), len("TCGA-A1-A0SB-01")
_PRIMARY_CODES = ("-01", "-03", "-09")  # TCGA's, for a solid tumour, blood and marrow.


def places(barcodes: Sequence[str], listed: Sequence[str], strict: bool = True) -> list[int | None]:
    """Where each barcode is in a list of distinct names.

    A TCGA barcode names a patient, a sample or an aliquot, according to its length, and it matches
    a name that agrees with it as far as the shorter goes, up to the sample. Unless `strict`, the
    samples of a patient may share a place, and a patient takes the place of the first sample.
    """
    if not listed or not barcodes:
        return [None] * len(barcodes)
    if barcodes == listed:  # As for a MAF's own samples, of which there may be 100,000.
        return list(range(len(listed)))
    place_of = {name: place for place, name in enumerate(listed)}
    by_patient: dict[str, list[str]] = {}
    for name in filter(_TCGA.match, listed):
        by_patient.setdefault(patient_of(name), []).append(name)
    found: list[int | None] = []
    sample_at: dict[str, str] = {}
    for barcode in barcodes:
        if barcode in place_of or not _TCGA.match(barcode):
            found.append(place_of.get(barcode))
            continue
        sample = _shortened(barcode)
        names = [
            name
            for name in by_patient.get(patient_of(sample), [])
            if sample.startswith(_shortened(name)) or _shortened(name).startswith(sample)
        ]
        names = [name for name in names if barcode.startswith(name)] or names
        if strict and len(names) > 1:
            raise InputError(f"{barcode!r} may be {names[0]!r} or {names[1]!r}; list only one")
        if strict and names and sample_at.setdefault(names[0], sample) != sample:
            raise InputError(
                f"{names[0]!r} is a patient with the samples {sample_at[names[0]]!r} and "
                f"{sample!r}; list the samples"
            )
        found.append(place_of[min(names)] if names else None)
    return found


def gathered(listed: Sequence[str], others: Iterable[str]) -> list[str]:
    """The list, and then the other samples that it lacks, named as cBioPortal names them."""
    others = list(others)
    absent = (name for name, at in zip(others, places(others, listed), strict=True) if at is None)
    return [*listed, *dict.fromkeys(map(_shortened, absent))]


def patient_of(sample: str) -> str:
    """As far as the name alone tells."""
    return _shortened(sample)[:_PATIENT] if _TCGA.match(sample) else sample


def is_primary(sample: str) -> bool:
    return bool(_TCGA.match(sample)) and _shortened(sample)[_PATIENT:] in _PRIMARY_CODES


def _shortened(name: str) -> str:
    # R makes dots of the hyphens in a heading.
    return name[:_SAMPLE].replace(".", "-") if _TCGA.match(name) else name
