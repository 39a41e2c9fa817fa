"""What a MAF cannot say, and the study around it may: who was sequenced, and for which genes."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from scm_evam.files.cohorts.sample_lists import places, samples_in
from scm_evam.files.options import Options, as_names
from scm_evam.files.tables.cells import NOT_PROFILED, as_state
from scm_evam.files.tables.input_file import InputFile, at, counted, opened
from scm_evam.model.errors import InputError, Message, Parameter
from scm_evam.model.genotypes import Bools, Ints

_SAMPLE_LIST = re.compile(r"#\s*sequenced_samples\s*:(.*)", re.IGNORECASE)
_EVERY_GENE = ("WXS", "WES", "WGS", "WXS/WGS")
_MATRICES = ("data_gene_panel_matrix.txt", "data_gene_matrix.txt")
_ALL = "all genes are taken as sequenced"
_SAMPLES = Message(Parameter("samples"))


class Sequencing:
    """A MAF is in a cBioPortal study if a meta file names it, or it has the name usual in one."""

    def __init__(self, maf: InputFile) -> None:
        self._folder, self._remarks = maf.path.parent, maf.remarks
        self._metas = [_entries(path) for path in self._files("meta_*.txt")]
        name = maf.path.name.removesuffix(".gz")
        self._meta = next((meta for meta in self._metas if meta.get("data_filename") == name), {})
        self._in_study = bool(self._meta) or name.startswith("data_mutations")

    def _files(self, pattern: str) -> list[Path]:
        paths = sorted(self._folder.glob(pattern))
        return [path for path in paths if path.is_file() and path.stat().st_size]

    def samples(
        self, options: Options, seen: list[str], comments: Sequence[str]
    ) -> tuple[pd.Index, Ints]:
        """All the sequenced samples, and which of them each one that the MAF names is."""
        origin, names = self._list(options, comments)
        is_complete = names is not None
        if names is None:
            names = [name for name, panel in self._panel_of.items() if not _is_gap(panel)]
        if not names and not is_complete:
            advice = Message("samples with no variant are absent: list all with ", _SAMPLES)
            self._remarks.append(advice)
            return pd.Index(seen), np.arange(len(seen))
        names = list(dict.fromkeys(names))
        with at(origin):
            found = places(seen, names)
            absent = [name for name, place in zip(seen, found, strict=True) if place is None]
            if absent and is_complete:
                share = "none" if len(absent) == len(seen) else f"all but {len(absent):,}"
                raise InputError(
                    f"it has {share} of the MAF's samples, and lacks {absent[0]!r}; list every "
                    "sequenced sample, as the MAF names it"
                )
        added = iter(range(len(names), len(names) + len(absent)))
        return pd.Index(names + absent), np.array([next(added) if p is None else p for p in found])

    def _list(self, options: Options, comments: Sequence[str]) -> tuple[str, list[str] | None]:
        """The list of `samples=`, of the MAF itself or of the study, and what to call it."""
        if options.samples is not None:
            with at(_SAMPLES):
                if isinstance(options.samples, str | os.PathLike):
                    return _SAMPLES, samples_in(options.samples)
                return _SAMPLES, [str(sample) for sample in as_names(options.samples)]
        lines = [found[1] for found in map(_SAMPLE_LIST.match, comments) if found]
        if names := re.findall(r"[^\s,;]+", " ".join(lines)):
            return "#sequenced_samples", names
        if self._in_study and (cases := self._files("case_lists/cases_sequenced.txt")):
            return "case_lists/cases_sequenced.txt", samples_in(cases[0])
        return "the gene panel matrix", None

    @cached_property
    def _panel_of(self) -> dict[str, str]:
        """Each sample's panel in the study's matrix."""
        metas = (meta for meta in self._metas if meta.get("datatype") == "GENE_PANEL_MATRIX")
        names = (*(meta.get("data_filename", "") for meta in metas), *_MATRICES)
        matrices = [self._folder / name for name in names if (self._folder / name).is_file()]
        if not self._in_study or not matrices:
            return {}
        profile = self._meta.get("stable_id", "mutations")
        with opened(matrices[0]) as file:
            table = file.sheet.table(file.sheet.header_with("SAMPLE_ID"))
            if self._meta and table.find(profile) is None:
                return {}
            samples, panels = table.column("SAMPLE_ID"), table.column(profile)
        return dict(zip(samples.texts(), panels.texts(), strict=True))

    @cached_property
    def panels(self) -> dict[str, list[str]]:
        """The genes of each panel that the study describes."""
        if not self._in_study:
            return {}
        files = map(_entries, self._files("*gene_panel*.txt") + self._files("gene_panels/*.txt"))
        return {
            entries["stable_id"]: entries["gene_list"].split()
            for entries in files
            if {"stable_id", "gene_list"} <= entries.keys()
        }

    def unprofiled(self, samples: pd.Index, genes: Sequence[str]) -> Iterator[tuple[Bools, Bools]]:
        """For each sequencing panel of the study, its samples and the genes that it lacks."""
        usual = self._meta.get("gene_panel")
        if not self._panel_of and not usual:
            self._remarks.append("every gene is taken as sequenced in every sample")
            return
        panels = list(self._panel_of.values())
        found = places(samples.tolist(), list(self._panel_of))
        panel_of = np.array([usual or "WXS" if p is None else panels[p] for p in found])
        if not usual and None in found:
            self._remarks.append(f"{counted(found.count(None), 'sample')} with no panel: {_ALL}")
        unknown = []
        for panel in np.unique(panel_of).tolist():
            if _is_gap(panel) or panel in self.panels:
                yield panel_of == panel, ~pd.Index(genes).isin(self.panels.get(panel, ()))
            elif panel.upper() not in _EVERY_GENE:
                unknown.append(repr(panel))
        if unknown:
            self._remarks.append(f"no panel file lists the genes of {', '.join(unknown)}: {_ALL}")


def _is_gap(panel: str) -> bool:
    return as_state(panel) == NOT_PROFILED


def _entries(path: Path) -> dict[str, str]:
    """The lines `key: value` of a meta file or a panel."""
    with opened(path) as file, file.lenient_text() as text:
        return {key: value.strip() for key, value in re.findall(r"(?m)^(\w+) *:(.*)", text.read())}
