"""A cBioPortal folder: what each file holds, who was profiled, and for which genes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from scm_evam.files.options import Panels, as_genes
from scm_evam.files.tables.cells import is_gap
from scm_evam.files.tables.input_file import FilePath, at, is_folder, opened
from scm_evam.files.tables.name_lists import genes_in, samples_in
from scm_evam.model.errors import InputError, Parameter


@dataclass(frozen=True)
class Content:
    """A kind of file: its meta file's types, and otherwise its usual names."""

    title: str
    types: str
    names: str
    stable_ids: tuple[str, ...] = ()
    case_list: str = ""


MUTATIONS = Content(
    "mutations",
    "MUTATION_EXTENDED;.*|.*;MAF",
    r"data_mutations(?!.*uncalled).*|.*\.maf",
    ("mutations",),
    "cases_sequenced.txt",
)
COPY_NUMBER = Content(
    "copy number",
    ".*;DISCRETE(_LONG)?",
    r"data_(cna|gistic)(_discrete|_long|_rae|_consensus)*\.\w+",
    ("cna", "gistic"),
    "cases_cna.txt",
)
FUSIONS = Content(
    "fusions",
    ".*;(SV|FUSION)",
    r"data_(sv|fusions?|structural_variants?)\.\w+",
    ("structural_variants", "sv", "fusion"),
    "cases_sv.txt",
)
SAMPLES = Content("samples", ".*;(SAMPLE_ATTRIBUTES|CLINICAL)", r"data_clinical(_samples?)?\.\w+")
PATIENTS = Content("patients", ".*;PATIENT_ATTRIBUTES", r"data_clinical_patients?\.\w+")
_MATRIX = Content("panels", ".*;GENE_PANEL_MATRIX", r"data_gene_(panel_)?matrix\.\w+")
_SEQUENCED = re.compile(r"#\s*sequenced_samples\s*:(.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Assay:
    """What a study says of one file's samples. `listed` has them all, where `origin` is named."""

    origin: str
    listed: list[str]
    panel_of: Mapping[str, str]
    usual_panel: str | None


class Study:
    """The folder that was given, or the one around a file."""

    def __init__(self, folder: FilePath, panels: Panels | None = None) -> None:
        self.folder, self._given_panels = Path(folder).expanduser(), panels
        self._metas = [_entries(path) for path in _files(self.folder, "meta_*.txt")]

    def files(self, content: Content) -> list[Path]:
        """Those that the meta files name, or else those with the usual names."""
        named = [meta.get("data_filename", "") for meta in self._metas if _is_of(meta, content)]
        for name in named:
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise InputError(f"a meta file names {name!r}, which leads out of the folder")
            if "uncalled" not in name and not self._path(name).is_file():
                raise InputError(
                    f"a meta file names {name!r}, which is not in the folder; add it, or "
                    "delete that meta file"
                )
        found = [self._path(name) for name in named if "uncalled" not in name]
        if found:
            return list(dict.fromkeys(found))
        found = [path for path in _files(self.folder, "*") if self.holds(path, content)]
        # Studies often have the same variants again, annotated with other transcripts.
        usual = [path for path in found if path.name.lower().startswith("data_")]
        return sorted(usual, key=lambda path: len(path.name))[:1] or found

    def _path(self, name: str) -> Path:
        zipped = self.folder / f"{name}.gz"
        return (
            zipped if zipped.is_file() and not (self.folder / name).exists() else self.folder / name
        )

    def _meta(self, path: Path) -> dict[str, str]:
        metas = (meta for meta in self._metas if self._path(meta.get("data_filename", "")) == path)
        return next(metas, {})

    def holds(self, path: Path, content: Content) -> bool:
        if "datatype" in (meta := self._meta(path)):
            return _is_of(meta, content)
        return bool(re.fullmatch(content.names, path.name.lower().removesuffix(".gz")))

    def has(self, path: Path) -> bool:
        """Whether a file in this folder is part of a study, and does not merely lie here."""
        is_usual = any(self.holds(path, content) for content in (MUTATIONS, COPY_NUMBER, FUSIONS))
        return bool(self._meta(path)) or (is_usual and path.name.lower().startswith("data_"))

    def assay(self, path: Path | None, content: Content, comments: Sequence[str] = ()) -> Assay:
        """Of one of the study's files, or with no path, of a file that has only its comments."""
        meta = self._meta(path) if path else {}
        panel_of = self._panel_of(meta, content) if path else {}
        lines = " ".join(found[1] for found in map(_SEQUENCED.match, comments) if found)
        origin, listed = "#sequenced_samples", re.findall(r"[^\s,;]+", lines)
        if not listed:
            origin = f"case_lists/{content.case_list}"
            if path and (cases := _files(self.folder, origin)):
                listed = samples_in(cases[0])
            else:
                origin, listed = "", [name for name, panel in panel_of.items() if not is_gap(panel)]
        return Assay(origin, listed, panel_of, meta.get("gene_panel"))

    def _panel_of(self, meta: Mapping[str, str], content: Content) -> dict[str, str]:
        """Each sample's panel in the study's matrix."""
        named = (self._path(m.get("data_filename", "")) for m in self._metas if _is_of(m, _MATRIX))
        usual = (path for path in _files(self.folder, "data_gene_*") if self.holds(path, _MATRIX))
        matrix = next((path for path in (*named, *usual) if path.is_file()), None)
        if matrix is None:
            return {}
        profiles = [meta["stable_id"]] if "stable_id" in meta else content.stable_ids
        with opened(matrix) as file:
            table = file.sheet.table(file.sheet.header_with("SAMPLE_ID"))
            if table.find(*profiles) is None and (meta or content is not MUTATIONS):
                return {}
            samples, panels = table.column("SAMPLE_ID"), table.column(*profiles)
        return dict(zip(samples.texts(), panels.texts(), strict=True))

    @cached_property
    def panels(self) -> dict[str, list[str]]:
        """The genes of each panel that the folder or the user describes."""
        given = self._given_panels
        with at(Parameter("panels")):
            if isinstance(given, Mapping):
                added = {str(name): list(as_genes(genes)) for name, genes in given.items()}
            else:
                is_several = isinstance(given, Iterable) and not isinstance(given, str)
                paths: Any = given if is_several else [given] if given else []
                added = {name: genes for path in paths for name, genes in _given(path).items()}
        return _panels(self.folder, "*gene_panel*.txt", "gene_panels/*.txt") | added


def _given(path: FilePath) -> dict[str, list[str]]:
    """A folder of cBioPortal's panel files, one such file, or a list named after its panel."""
    if not is_folder(path):
        genes = genes_in(path)
        return {_entries(Path(path)).get("stable_id", Path(path).stem): genes}
    if panels := _panels(Path(path).expanduser(), "*.txt"):
        return panels
    raise InputError(f"{path}: no file here has the lines stable_id: and gene_list:")


def _panels(folder: Path, *patterns: str) -> dict[str, list[str]]:
    files = (_entries(path) for pattern in patterns for path in _files(folder, pattern))
    return {
        entries["stable_id"]: re.findall(r"[^\s,]+", entries["gene_list"])
        for entries in files
        if {"stable_id", "gene_list"} <= entries.keys()
    }


def _files(folder: Path, pattern: str) -> list[Path]:
    paths = (path for path in sorted(folder.glob(pattern)) if not path.name.startswith("."))
    return [path for path in paths if path.is_file() and path.stat().st_size]


def _is_of(meta: Mapping[str, str], content: Content) -> bool:
    types = f"{meta.get('genetic_alteration_type')};{meta.get('datatype')}"
    return bool(re.fullmatch(content.types, types.upper()))


def _entries(path: Path) -> dict[str, str]:
    """The lines `key: value` of a meta file or a panel."""
    with opened(path) as file, file.lenient_text() as text:
        return {key: value.strip() for key, value in re.findall(r"(?m)^(\w+) *:(.*)", text.read())}
