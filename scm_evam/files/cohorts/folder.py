"""A whole cBioPortal study: its mutations, copy number and fusions, in one sample a patient."""

from dataclasses import replace

import numpy as np
import pandas as pd

from scm_evam.files.cohorts import copy_number, fusions, maf
from scm_evam.files.cohorts.alterations import chosen_kinds, cohort_of_profiles
from scm_evam.files.cohorts.barcodes import gathered
from scm_evam.files.cohorts.calls import (
    AMPLIFICATION,
    DELETION,
    FUSION,
    MUTATION,
    Calls,
    Profile,
    require_listed,
    with_given_samples,
)
from scm_evam.files.cohorts.patients import (
    first_samples,
    further_samples,
    sample_table,
    sequenced_samples,
)
from scm_evam.files.cohorts.study import COPY_NUMBER, FUSIONS, MUTATIONS, Assay, Study
from scm_evam.files.options import Options
from scm_evam.files.tables.input_file import FilePath, opened
from scm_evam.model.errors import InputError, counted

_READERS = (
    (MUTATIONS, maf.calls_in, {MUTATION}),
    (COPY_NUMBER, copy_number.calls_in, {DELETION, AMPLIFICATION}),
    (FUSIONS, fusions.calls_in, {FUSION}),
)
# Where a sample usually has so many mutations, one with none was not sequenced.
_EXOME = 20


def read(folder: FilePath, options: Options, remarks: list[str]) -> pd.DataFrame:
    study = Study(folder, options.panels)
    assayed = _assayed(study, options, remarks)
    clinical = sample_table(study, [])
    samples = clinical.index.tolist()
    for calls, assay in assayed:
        samples = gathered(gathered(samples, assay.listed), calls.samples)
    profiles: list[Profile] = []
    for calls, assay in assayed:
        if not assay.listed and not calls.is_matrix:
            assay = replace(assay, listed=_presumed(calls, profiles, samples, remarks))
        profiles.append(Profile(calls, assay, study.panels, samples))
    guide = next((profile for profile in profiles if profile.calls.gaps is not None), None)
    for profile in profiles:
        if profile.calls.kind in (MUTATION, FUSION):
            profile.guide = guide
    kept = np.any([profile.is_profiled for profile in profiles], axis=0)
    if not kept.all():
        remarks.append(f"{counted((~kept).sum(), 'sample')} with no profile left out")
    if not options.all_samples:
        first = first_samples(clinical.reindex(samples), sequenced_samples(study))
        if further := (kept & ~first).sum():
            remarks.append(further_samples(further))
        kept &= first
    if not kept.any():
        raise InputError("no sample is left; check the case lists and the clinical table")
    on_panels = (gene for genes in study.panels.values() for gene in genes)
    return cohort_of_profiles(remarks, options, profiles, pd.Index(samples), on_panels, kept)


def _assayed(study: Study, options: Options, remarks: list[str]) -> list[tuple[Calls, Assay]]:
    """The calls of each file, with what the study says of their samples."""
    assayed = []
    for content, calls_in, kinds in _READERS:
        for path in [] if kinds.isdisjoint(chosen_kinds(options)) else study.files(content):
            with opened(path) as file:
                if content is FUSIONS and len(file.sheet.head) == 1:  # None were found.
                    continue
                found = calls_in(file, options)
                assay = study.assay(path, content, found[0].comments)
                if content is MUTATIONS:
                    assay = with_given_samples(assay, options)
                require_listed(found[0], assay)
            remarks += [", ".join([f"{content.title} in {path.name}", *file.remarks])]
            assayed += [(calls, assay) for calls in found]
    if not assayed:
        raise InputError(
            "this folder has no meta file for the alterations wanted, and no data_mutations.txt, "
            "data_cna.txt or data_sv.txt; give a cBioPortal study's folder, or a file"
        )
    return assayed


def _presumed(
    calls: Calls, before: list[Profile], samples: list[str], remarks: list[str]
) -> list[str]:
    """Who was profiled, where only the samples with an alteration are named."""
    sequenced = [profile.is_profiled for profile in before if profile.calls.kind == MUTATION]
    if calls.kind != MUTATION:
        return np.array(samples)[np.any(sequenced, axis=0)].tolist() if sequenced else samples
    is_exome = np.median(np.bincount(calls.sample_of, minlength=1)) >= _EXOME
    taken = "not sequenced" if is_exome else "having no mutation"
    absent = counted(max(len(samples) - len(calls.samples), 0), "sample")
    remarks.append(f"no case list: {absent} outside the MAF taken as {taken}")
    return [] if is_exome else samples
