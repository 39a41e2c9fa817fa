"""What a MAF cannot say, and the study around it may: who was sequenced, and for which genes."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from scm_evam.files.options import Options, listed
from scm_evam.files.tables.cells import NOT_PROFILED, as_state, cleaned
from scm_evam.files.tables.source import FilePath, Source, at, opened
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools

_SAMPLE_LIST = re.compile(r"#\s*sequenced_samples\s*:", re.IGNORECASE)
_EVERY_GENE = ("WXS", "WES", "WGS", "WXS/WGS")
_HEADINGS = ("SAMPLE_ID", "Tumor_Sample_Barcode", "sample")


def _in_study(source: Source, name: str) -> Path | None:
    """A file of the cBioPortal study, if this MAF has the name that it has in one."""
    path = source.path.parent / name
    return path if source.path.name.startswith("data_mutations") and path.is_file() else None


def sequenced_samples(source: Source, options: Options, seen: Sequence[str]) -> list[str]:
    """Those of `samples=`, of the MAF's own list, or of the study's case list."""
    given = options.samples
    if given is None:
        for row in source.sheet.head:
            if found := _SAMPLE_LIST.match(line := " ".join(row.filled)):
                return line[found.end() :].split()
        given = _in_study(source, "case_lists/cases_sequenced.txt")
    if given is None:
        source.remarks.append("samples with no variant are absent: list all with samples=")
        return []
    with at("samples="):
        if isinstance(given, str | os.PathLike):
            samples = _samples_in(given)
        else:
            samples = [str(sample) for sample in listed(given)]
        if set(samples).isdisjoint(seen):
            raise InputError(f"it has none of the MAF's samples, such as {seen[0]!r}")
    return samples


def _samples_in(path: FilePath) -> list[str]:
    """A case list, a table with a column of samples, or a name on each line."""
    with opened(path) as file:
        if file.kind == "text" and (found := re.search(r"(?m)^case_list_ids:(.*)", file.text)):
            return found[1].split()
        if header := file.sheet.header_with_any(_HEADINGS, alone=True):
            return file.sheet.table(header).column(*_HEADINGS).texts()
        return [cleaned(name) for name in re.findall(r"[^\s,;]+", file.text)]


def unprofiled(
    source: Source, samples: pd.Index, genes: Sequence[str]
) -> Iterator[tuple[Bools, Bools]]:
    """For each sequencing panel of the study, its samples and the genes that it lacks."""
    matrix = _in_study(source, "data_gene_panel_matrix.txt")
    if matrix is None:
        source.remarks.append("every gene is taken as sequenced in every sample")
        return
    with opened(matrix) as file:
        table = file.sheet.table(file.sheet.header_with("SAMPLE_ID", "mutations"))
        panel_of = pd.Series(table.column("mutations").texts(), table.column("SAMPLE_ID").texts())
    panels, unknown = _panels(matrix.parent), []
    for panel, members in panel_of.groupby(panel_of):
        if as_state(panel) == NOT_PROFILED or panel in panels:
            yield samples.isin(members.index), ~pd.Index(genes).isin(panels.get(panel, ()))
        elif panel.upper() not in _EVERY_GENE:
            unknown.append(panel)
    if unknown:
        source.remarks.append(
            f"no data_gene_panel file lists the genes of {', '.join(map(repr, unknown))}, so all "
            "are taken as sequenced"
        )


def _panels(folder: Path) -> dict[str, list[str]]:
    panels = {}
    for path in sorted(folder.glob("data_gene_panel_*.txt")):
        with opened(path) as file:
            entries = dict(re.findall(r"(?m)^(stable_id|gene_list):(.*)", file.text))
        if len(entries) == 2:
            panels[entries["stable_id"].strip()] = entries["gene_list"].split()
    return panels
