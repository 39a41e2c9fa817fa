"""The genes of each clone, from a table of mutations that comes beside the trees."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from scm_evam.files.order.columns import (
    CLONE,
    GENE,
    IS_DRIVER,
    PATIENT,
    as_name,
    drivers_of_rows,
    names_in,
)
from scm_evam.files.order.drafts import Draft
from scm_evam.files.tables.input_file import FilePath, opened
from scm_evam.model.errors import InputError, Parameter, counted

# By patient and then by clone. A table that names no patient has the one key NOBODY.
Drivers = dict[str, dict[str, tuple[str, ...]]]
NOBODY = ""


def drivers_in(path: FilePath, named: Sequence[str]) -> Drivers:
    with opened(path) as file:
        header = file.sheet.header_with_any(CLONE)
        if header is None:
            raise InputError("a table of mutations needs the columns patient, cluster and gene")
        table = file.sheet.table(header, (*PATIENT, *CLONE, *GENE, *IS_DRIVER))
        patients, genes = names_in(table, PATIENT, NOBODY), drivers_of_rows(table, named)
        clones = table.column(*CLONE).reworded(as_name).texts()
    drivers: Drivers = defaultdict(dict)
    for patient, clone, some in zip(patients, clones, genes, strict=True):
        if some:
            drivers[patient][clone] = tuple(dict.fromkeys(drivers[patient].get(clone, ()) + some))
    return dict(drivers)


def with_drivers(drafts: Sequence[Draft], drivers: Drivers, remarks: list[str]) -> list[Draft]:
    patients = list(dict.fromkeys(draft.patient for draft in drafts))
    if len(patients) == 1 and NOBODY in drivers:
        drivers = {patients[0]: drivers[NOBODY]}
    if drivers.keys().isdisjoint(patients):
        raise InputError(
            Parameter("mutations"),
            f" has no driver of any of the patients, such as {patients[0]!r}; it needs a column "
            "patient that names them as the trees do",
        )
    joined, strays = [], set()
    for draft in drafts:
        own = drivers.get(draft.patient, {})
        inside = {clone: own[clone] for clone in draft.parent_of if clone in own}
        strays |= {(draft.patient, c, gene) for c in own.keys() - inside for gene in own[c]}
        joined.append(replace(draft, drivers_of=inside))
    if not any(draft.drivers_of for draft in joined):
        raise InputError(Parameter("mutations"), " names none of the clusters that the trees have")
    if strays:
        patient, clone, gene = min(strays)
        remarks.append(
            f"{counted(len(strays), 'mutation')} in no clone of the tree left out, such as {gene} "
            f"in cluster {clone!r} of {patient!r}"
        )
    return joined
