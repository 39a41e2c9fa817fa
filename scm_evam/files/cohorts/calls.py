"""The alterations that a file lists, and the samples and genes in which they were looked for."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from scm_evam.files.cohorts.barcodes import places
from scm_evam.files.cohorts.selection import States, shares
from scm_evam.files.cohorts.study import Assay
from scm_evam.files.options import Options, as_names
from scm_evam.files.tables.cells import NOT_PROFILED, is_gap
from scm_evam.files.tables.input_file import at
from scm_evam.files.tables.name_lists import samples_in
from scm_evam.model.errors import InputError, Message, Parameter, counted
from scm_evam.model.genotypes import Bools, Floats, Ints

MUTATION, DELETION, AMPLIFICATION, FUSION = "mutation", "deletion", "amplification", "fusion"
SUFFIXES = {MUTATION: "mut", DELETION: "del", AMPLIFICATION: "amp", FUSION: "fusion"}
SAMPLES = Message(Parameter("samples"))
_EVERY_GENE = ("WXS", "WES", "WGS", "WXS/WGS")
# No carrier at all, where so many are expected, has a chance of one in a thousand.
_SURELY_SEEN = 7


@dataclass(frozen=True, eq=False)
class Calls:
    """Gene `gene_of[k]` has this kind of alteration in sample `sample_of[k]`.

    `gaps` has a row for each gene. A matrix, unlike a list, is silent on what it does not name.
    """

    kind: str
    genes: Sequence[str]
    samples: Sequence[str]
    gene_of: Ints
    sample_of: Ints
    comments: Sequence[str] = ()
    gaps: Bools | None = None
    is_matrix: bool = False
    chromosomes: Mapping[str, str] = field(default_factory=dict)


def with_given_samples(assay: Assay, options: Options) -> Assay:
    if options.samples is None:
        return assay
    with at(SAMPLES):
        if isinstance(options.samples, str | os.PathLike):
            return replace(assay, origin=SAMPLES, listed=samples_in(options.samples))
        return replace(assay, origin=SAMPLES, listed=[*map(str, as_names(options.samples))])


def require_listed(calls: Calls, assay: Assay) -> None:
    """A name that a MAF's list lacks may be another spelling, and would be counted twice."""
    if calls.kind != MUTATION or not assay.origin:
        return
    with at(assay.origin):
        found = places(calls.samples, list(dict.fromkeys(assay.listed)))
        if absent := [name for name, at in zip(calls.samples, found, strict=True) if at is None]:
            share = "none" if len(absent) == len(found) else f"all but {len(absent):,}"
            raise InputError(
                f"it has {share} of the MAF's samples, and lacks {absent[0]!r}; list every "
                "sequenced sample, as the MAF names it"
            )


class Profile:
    """One kind of call in all the samples of a cohort."""

    def __init__(
        self, calls: Calls, assay: Assay, panels: Mapping[str, list[str]], samples: Sequence[str]
    ) -> None:
        self.calls, self.genes = calls, pd.Index(calls.genes)
        self.remarks: list[str] = []
        self.has_panels = bool(assay.panel_of or assay.usual_panel)
        self._size = len(samples)
        self._place = np.array(places(calls.samples, samples), dtype=np.intp)
        cells = np.sort(calls.gene_of * self._size + self._place[calls.sample_of])
        # A gene with two variants in one sample counts once.
        self._gene_of, self._sample_of = np.divmod(
            cells[np.diff(cells, prepend=-1) > 0], self._size
        )
        self.carriers = np.bincount(self._gene_of, minlength=len(self.genes))
        self.is_profiled = np.zeros(self._size, dtype=bool)
        self.is_profiled[[at for at in places(assay.listed, samples) if at is not None]] = True
        if calls.is_matrix:
            self.is_profiled |= not assay.origin
            tested = self._place if calls.gaps is None else self._place[~calls.gaps.all(axis=0)]
            self.is_profiled &= np.isin(np.arange(self._size), tested)
        else:
            self.is_profiled[self._place] = True
        # The samples whose genes nothing lists, and a matrix whose gaps then show their panels.
        self._is_presumed = np.full(self._size, not self.has_panels)
        self.guide: Profile | None = None
        self._panels = self._panels_of(assay, panels, samples)

    def _panels_of(
        self, assay: Assay, panels: Mapping[str, list[str]], samples: Sequence[str]
    ) -> list[tuple[Bools, Sequence[str]]]:
        """The samples and the genes of each panel that lacks some genes."""
        if not self.has_panels:
            if self.calls.kind == MUTATION:
                self.remarks.append("every gene is taken as sequenced in every sample")
            return []
        names = [*assay.panel_of.values(), assay.usual_panel or "WXS"]
        rows = np.array([-1 if at is None else at for at in places(samples, [*assay.panel_of])])
        if not assay.usual_panel and (absent := (self.is_profiled & (rows < 0)).sum()):
            self.remarks.append(
                f"{counted(absent, 'sample')} with no panel: all genes are taken as sequenced"
            )
        panel_of = np.array(names)[rows]
        found: list[tuple[Bools, Sequence[str]]] = []
        for panel in np.unique(panel_of[self.is_profiled]).tolist():
            members = (panel_of == panel) & self.is_profiled
            if is_gap(panel) or panel in panels:
                found.append((members, panels.get(panel, ())))
            elif panel.upper() not in _EVERY_GENE and not self.calls.is_matrix:
                self._is_presumed |= members
                found += self._guessed_panel(panel, members)
        return found

    def _guessed_panel(self, name: str, members: Bools) -> list[tuple[Bools, Sequence[str]]]:
        """A gene that is common elsewhere and never altered in a panel's samples is not on it."""
        seen = np.bincount(self._gene_of[members[self._sample_of]], minlength=len(self.genes))
        expected = self.carriers * members.sum() / max((self.is_profiled & ~members).sum(), 1)
        lacks = (seen == 0) & (expected >= _SURELY_SEEN)
        taken = f"all genes but {lacks.sum():,} that it never shows" if lacks.any() else "all genes"
        remark = f"no file lists the genes of {name!r}, which is taken to have {taken} (see "
        self.remarks.append(Message(remark, Parameter("panels"), ")"))
        return [(members, self.genes[~lacks].tolist())] if lacks.any() else []

    def shares(self) -> Floats:
        """How common each of the file's genes is among the samples that were profiled for it."""
        profiled = np.full(len(self.genes), self.is_profiled.sum())
        for members, genes in self._panels:
            profiled -= members.sum() * ~self.genes.isin(genes)
        if self.calls.gaps is not None:
            profiled = np.minimum(profiled, self._size - self.calls.gaps.sum(axis=1))
        return shares(self.carriers, np.maximum(profiled, self.carriers), self._size)

    def states(self, genes: pd.Index) -> States:
        """A row for each of these genes, and a column for each sample."""
        states = np.zeros((len(genes), self._size), dtype=np.int8)
        states[:, ~self.is_profiled] = NOT_PROFILED
        for members, covered in self._panels:
            states[np.ix_(~genes.isin(covered), members)] = NOT_PROFILED
        if self.calls.is_matrix:
            states[~genes.isin(self.genes)] = NOT_PROFILED
        elif self.guide is not None and self._is_presumed.any():
            gaps = self.guide.states(genes) == NOT_PROFILED
            gaps &= self.guide.is_profiled & ~gaps.all(axis=1, keepdims=True)
            states[gaps & self._is_presumed] = NOT_PROFILED
        row_of = genes.get_indexer(self.genes)
        if self.calls.gaps is not None:
            for gene in np.flatnonzero(row_of >= 0):
                states[row_of[gene], self._place[self.calls.gaps[gene]]] = NOT_PROFILED
        rows = row_of[self._gene_of]
        states[rows[rows >= 0], self._sample_of[rows >= 0]] = 1
        return states
