"""From the calls of one file or of a whole study to a cohort's events."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
import pandas as pd

from scm_evam.engine.machine import require_memory
from scm_evam.files.cohorts.barcodes import places
from scm_evam.files.cohorts.calls import (
    AMPLIFICATION,
    DELETION,
    FUSION,
    MUTATION,
    SAMPLES,
    SUFFIXES,
    Calls,
    Profile,
    require_listed,
    with_given_samples,
)
from scm_evam.files.cohorts.neighbours import Event, with_neighbours_joined
from scm_evam.files.cohorts.selection import (
    CHOOSE_GENES,
    MOST_WHOLE,
    States,
    cohort_of,
    commonest,
    limit,
    named_genes,
    shares_of,
)
from scm_evam.files.cohorts.study import Content, Study
from scm_evam.files.options import Options, as_names
from scm_evam.files.tables.cells import NOT_PROFILED
from scm_evam.files.tables.input_file import InputFile
from scm_evam.model.errors import InputError, Message, Parameter, checked_choice, counted
from scm_evam.model.genotypes import Bools

_NOTHING = "none of its genes is altered in any of its samples"
_COPY_NUMBER = (DELETION, AMPLIFICATION)
# A kind with less than this share of a gene's alterations can be untested without making a gap.
_NEGLIGIBLE = 0.1
# Candidates of each kind for each gene that is kept. One amplicon may hold hundreds of genes.
_CANDIDATES = {MUTATION: 10, FUSION: 10, DELETION: 100, AMPLIFICATION: 100}


def chosen_kinds(options: Options) -> list[str]:
    names = SUFFIXES if options.alterations is None else as_names(options.alterations)
    what = Message(Parameter("alterations"))
    return [checked_choice(str(name).removesuffix("s"), what, tuple(SUFFIXES)) for name in names]


def cohort_of_file(
    source: InputFile, options: Options, content: Content, calls: list[Calls]
) -> pd.DataFrame:
    """From one file, with what the study around it says of its samples and panels."""
    study = Study(source.path.parent, options.panels)
    path = source.path if study.has(source.path) else None
    assay = with_given_samples(study.assay(path, content, calls[0].comments), options)
    require_listed(calls[0], assay)
    named = calls[0].samples
    samples = list(dict.fromkeys(assay.listed))
    if calls[0].is_matrix:
        samples = []
    elif not samples:
        source.remarks.append(
            Message("samples with no variant are absent: list all with ", SAMPLES)
        )
    samples += [name for name, at in zip(named, places(named, samples), strict=True) if at is None]
    panels = study.panels if path else {}
    profiles = [Profile(some, assay, panels, samples) for some in calls]
    on_panels = (gene for genes in panels.values() for gene in genes)
    return cohort_of_profiles(source.remarks, options, profiles, pd.Index(samples), on_panels)


def cohort_of_profiles(
    remarks: list[str],
    options: Options,
    profiles: list[Profile],
    samples: pd.Index,
    on_panels: Iterable[str],
    kept: Bools | slice = slice(None),
) -> pd.DataFrame:
    """`kept` picks among the samples."""
    profiles = [profile for profile in profiles if profile.calls.kind in chosen_kinds(options)]
    if not profiles:
        raise InputError("it has no calls of the kinds in ", Parameter("alterations"))
    if options.panels and not any(profile.has_panels for profile in profiles):
        raise InputError(
            Parameter("panels"),
            " needs a data_gene_panel_matrix.txt that gives each sample's panel",
        )
    if options.by_kind and options.groups:
        raise InputError("give either ", Parameter("by_kind"), " or ", Parameter("groups"))
    remarks += dict.fromkeys(remark for profile in profiles for remark in profile.remarks)
    samples = samples[kept]
    genes, among = _candidates(profiles, set(on_panels), options, remarks)
    if not len(genes):
        raise InputError(_NOTHING)
    size = len(genes) * len(profiles[0].is_profiled)
    require_memory((3 + len(profiles)) * size, "this cohort", CHOOSE_GENES)
    kinds: dict[str, States] = {}
    for profile in profiles:
        states, kind = profile.states(genes)[:, kept], profile.calls.kind
        kinds[kind] = np.maximum(kinds[kind], states) if kind in kinds else states
    events = _of_each_kind(genes, kinds) if options.by_kind else _of_any_kind(genes, kinds)
    is_whole = bool(options.gene_names) or _is_small_matrix(profiles)
    if options.by_kind or not is_whole:
        events = [event for event in events if event.frequency]
    if not events:
        raise InputError(_NOTHING)
    merges = (
        not options.gene_names if options.merge_neighbours is None else options.merge_neighbours
    )
    if merges and not kinds.keys().isdisjoint(_COPY_NUMBER):
        chromosomes = {gene: of for p in profiles for gene, of in p.calls.chromosomes.items()}
        events = with_neighbours_joined(
            events, chromosomes, options.grouped_genes, limit(options, among)
        )
    if not is_whole:
        events.sort(key=Event.commonest_first)
    names, states = [event.name for event in events], np.array([event.states for event in events])
    frequency = {event.name: event.frequency for event in events}
    cohort = cohort_of(remarks, options, states.T, names, samples, among, frequency)
    if joint := {e.name: list(e.members) for e in events if e.members and e.name in cohort}:
        remarks.append(f"neighbours that change together are one event: {', '.join(joint)}")
        cohort.attrs["members"] = cohort.attrs.get("members", {}) | joint
    return cohort


def _is_small_matrix(profiles: list[Profile]) -> bool:
    """Like any small table, it keeps even the genes that are never altered."""
    return all(p.calls.is_matrix and len(p.genes) <= MOST_WHOLE for p in profiles)


def _candidates(
    profiles: list[Profile], on_panels: set[str], options: Options, remarks: list[str]
) -> tuple[pd.Index, int]:
    """The genes that may be kept, and the number that there was to choose from."""
    seen = list(dict.fromkeys(gene for profile in profiles for gene in profile.calls.genes))
    if options.gene_names:  # A gene on a panel is known even if it has no alteration.
        seen += sorted(on_panels.difference(seen))
        named = [seen[k] for k in named_genes(seen, options)]
        return pd.Index(named), len(named)
    if _is_small_matrix(profiles):
        return pd.Index(seen), len(seen)
    assayed = on_panels.union(*(p.calls.genes for p in profiles if p.calls.kind != FUSION))
    is_listed = on_panels or any(profile.calls.is_matrix for profile in profiles)
    ranked = []
    for profile in profiles:
        order = commonest(profile.shares(), profile.calls.genes)
        genes = profile.genes[order[profile.carriers[order] > 0]].tolist()
        if profile.calls.kind == FUSION and is_listed:  # A partner off the panel is seen by luck.
            if unlisted := set(genes) - assayed:
                remarks.append(f"{counted(len(unlisted), 'fusion partner')} on no panel left out")
            genes = [gene for gene in genes if gene in assayed]
        ranked.append(genes)
    among = len(set().union(*ranked))
    # Genes with gaps must go before the commonest are chosen, so then all are needed.
    if (top := limit(options, among)) and options.missing != "drop_genes":
        ranked = [
            genes[: top * _CANDIDATES[p.calls.kind] + len(options.grouped_genes)]
            for p, genes in zip(profiles, ranked, strict=True)
        ]
    ranked.append(sorted(options.grouped_genes & (assayed | set(seen))))
    return pd.Index(dict.fromkeys(gene for genes in ranked for gene in genes).keys()), among


def _of_each_kind(genes: pd.Index, kinds: dict[str, States]) -> list[Event]:
    events, frequency = [], {kind: shares_of(states) for kind, states in kinds.items()}
    for row, gene in enumerate(genes.tolist()):
        for kind, states in kinds.items():
            changes = {kind: states[row]} if kind in _COPY_NUMBER else {}
            name = f"{gene}_{SUFFIXES[kind]}"
            events.append(Event(name, gene, states[row], frequency[kind][row], changes))
    return events


def _of_any_kind(genes: pd.Index, kinds: dict[str, States]) -> list[Event]:
    """A gene is 0 only in a sample that was tested for each kind that matters in that gene."""
    states = reduce(np.maximum, kinds.values())
    frequency = shares_of(states).tolist()  # Among the samples with any test, as in cBioPortal.
    if len(kinds) > 1:
        parts = np.array([shares_of(some) for some in kinds.values()])
        for some, matters in zip(
            kinds.values(), parts > _NEGLIGIBLE * parts.sum(axis=0), strict=True
        ):
            for row in np.flatnonzero(matters):
                states[row, (some[row] == NOT_PROFILED) & (states[row] == 0)] = NOT_PROFILED
    changes = {kind: some for kind, some in kinds.items() if kind in _COPY_NUMBER}
    return [
        Event(
            gene, gene, states[row], frequency[row], {k: some[row] for k, some in changes.items()}
        )
        for row, gene in enumerate(genes.tolist())
    ]
