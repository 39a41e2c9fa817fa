"""The table of readers, and the one way from a path to a model or to data."""

import importlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from scm_evam.files.options import Options
from scm_evam.files.tables.archives import unpacked
from scm_evam.files.tables.input_file import (
    FilePath,
    InputFile,
    at,
    is_folder,
    opened,
    summary,
)
from scm_evam.model.errors import InputError, Message, Parameter, checked_choice, counted
from scm_evam.model.scm import SCM

MODEL, COHORT, TREES, PAIRS = "model", "cohort", "set of trees", "set of pairs"
_PACKAGES = {MODEL: "models", COHORT: "cohorts", TREES: "order", PAIRS: "order"}
_ADVICE = {
    MODEL: "; fit a model to it first",
    TREES: "; a table of trees has the columns patient, clone, parent and genes",
    PAIRS: "; a table of pairs has the columns from and to",
}
SHEETS = ("text", "xlsx", "records")


@dataclass(frozen=True)
class Format:
    """A module with `recognises(source)` and `read(source, options)`."""

    name: str
    title: str
    gives: str
    kinds: tuple[str, ...]
    options: tuple[str, ...] = ()

    @property
    def reader(self) -> ModuleType:
        return importlib.import_module(f"scm_evam.files.{_PACKAGES[self.gives]}.{self.name}")


_FORMAT = Parameter("format")
_CHOICE = ("genes", "top", "missing", "groups")
_CALLS = (*_CHOICE, "samples", "panels", "by_kind")
_MAF, _COPY_NUMBER = (*_CALLS, "classes"), (*_CALLS, "alterations", "merge_neighbours")
_WALK = ("genes", "step_weights")
_FITNESS = ("genes", "log_base", "scale")
_TREES = ("genes", "top", "merge_repeats")
_PAIRS = ("genes", "top", "time_scale", "min_time")
# With a model, these are about the data that come with it.
OF_A_MODELS_DATA = (
    *("genes", "missing", "tree_weights", "mutations", "merge_repeats", "tips", "drop_tips"),
    *("time_scale", "min_time"),
)

# The first that recognises a file reads it, so the formats with the plainest marks come first.
FORMATS = (
    Format("gpmap", "a genotype-phenotype map", MODEL, ("json",), _FITNESS),
    Format("json", "scm-evam's JSON", MODEL, ("json",)),
    Format("evam", "an evam() result", MODEL, ("r",), ("family", "step_weights")),
    Format("oncotree", "Oncotree's R object", MODEL, ("r",)),
    Format("oncobn", "OncoBN's R object", MODEL, ("r",)),
    Format("hypertraps_r", "HyperTraPS's R object", MODEL, ("r",), (*_WALK, "timed")),
    Format("scite", "SCITE's graphs", TREES, ("text",), _TREES),
    Format("conipher", "CONIPHER's trees", TREES, ("text",), (*_TREES, "mutations")),
    Format("newick", "a phylogeny", PAIRS, ("text",), (*_PAIRS, "missing", "tips", "drop_tips")),
    Format("hcbn", "h-cbn's poset and rates", MODEL, ("text",), ("genes",)),
    Format("hesbcn", "H-ESBCN's output", MODEL, ("text",), ("genes",)),
    Format("magellan", "MAGELLAN's landscape", MODEL, ("text",), _FITNESS),
    Format("hypertraps", "HyperTraPS's parameters", MODEL, ("text",), (*_WALK, "order", "timed")),
    Format("treemhn", "TreeMHN's trees", TREES, (*SHEETS, "r"), (*_TREES, "tree_weights")),
    Format("clones", "a table of clones", TREES, SHEETS, (*_TREES, "mutations")),
    Format("fusions", "structural variants", COHORT, SHEETS, _CALLS),
    Format("maf", "a MAF", COHORT, SHEETS, _MAF),
    Format("copy_number", "calls of copy number", COHORT, SHEETS, _COPY_NUMBER),
    Format("sample_matrix", "cBioPortal's sample matrix", COHORT, SHEETS, _CHOICE),
    Format("mutations", "cBioPortal's table of mutations", COHORT, SHEETS, _CHOICE),
    Format("pairs", "a table of pairs", PAIRS, SHEETS, _PAIRS),
    Format("hyperhmm", "HyperHMM's transitions", MODEL, (*SHEETS, "r"), _WALK),
    Format("hypertraps_transitions", "HyperTraPS's transitions", MODEL, SHEETS, _WALK),
    Format("hypermk", "HyperMk's result", MODEL, (*SHEETS, "r"), ("genes",)),
    Format("edge_table", "a table of edges", MODEL, SHEETS),
    Format("landscape", "a table of fitness", MODEL, SHEETS, (*_FITNESS, "wild_type")),
    Format("counts", "genotype counts", COHORT, SHEETS, _CHOICE),
    Format("oncoprint", "an oncoprint's matrix", COHORT, SHEETS, _CHOICE),
    Format("mhn", "the mhn package's matrix", MODEL, SHEETS, ("genes",)),
    Format("treemhn_matrix", "TreeMHN's matrix", MODEL, (*SHEETS, "r"), ("genes",)),
    Format("bit_strings", "strings of 0 and 1", COHORT, SHEETS, _CHOICE),
    Format("gene_rows", "a 0/1 table with a row for each gene", COHORT, SHEETS, _CHOICE),
    Format("binary", "a 0/1 table", COHORT, SHEETS, _CHOICE),
)
_FOLDER = Format("folder", "a cBioPortal study", COHORT, (), (*_MAF, *_COPY_NUMBER, "all_samples"))
_MATRICES = Format("matrices", "two 0/1 tables", PAIRS, SHEETS, (*_PAIRS, "before", "times"))
_IN_FOLDERS = [format for format in FORMATS if format.name in ("scite", "conipher")]


def load(
    path: FilePath, options: Options, wanted: str | None, formats: list[Format] | None = None
) -> Any:
    """The model or the data in a file, a folder or an archive, with a line on what was read.

    With `formats`, which gains the file's, the options may be meant for other files too.
    """

    def accept(format: Format, *others: str) -> None:
        if formats is None:
            refuse_idle_options([format], options, *others)
        else:
            formats.append(format)

    remarks: list[str] = []
    with unpacked(path) as place:
        if wanted in (MODEL, PAIRS) and is_folder(place):
            raise InputError(f"{path}: cannot read a whole folder; give the file of the {wanted}")
        if is_folder(place):
            with at(str(place)):
                format, paths = _format_of_folder(Path(place).expanduser(), options, wanted)
                accept(format, *(["format"] if paths else []))
                read = format.reader.read_all if paths else format.reader.read
                found = read(paths or place, options, remarks)
        else:
            with opened(place, options.sheet) as source:
                format, remarks = _format_of(source, options, wanted), source.remarks
                accept(format, "format", *(["sheet"] if source.kind == "xlsx" else []))
                if format.gives == MODEL:
                    options = replace(options, cohort=data_for_model(options))
                found = format.reader.read(source, options)

    def line(content: str) -> Message:
        return summary(Path(path), f"{content}, from {format.title}", remarks)

    if format.gives == MODEL:
        return found.with_info(source=line(f"{found.title} of {counted(len(found.genes), 'gene')}"))
    if format.gives != COHORT:
        return replace(found, source=line(found.extent))
    found.attrs["source"] = line(
        f"{counted(len(found), 'sample')} and {counted(found.shape[1], 'gene')}"
    )
    return found


def _format_of_folder(
    folder: Path, options: Options, wanted: str | None
) -> tuple[Format, list[Path]]:
    """With its files of trees, which may lie two folders down. A study has none."""
    if wanted == COHORT or (wanted is None and any(folder.glob("data_*"))):
        return _FOLDER, []
    for format in _IN_FOLDERS:
        found = (folder.glob("*/" * depth + format.reader.PATTERN) for depth in range(3))
        paths = sorted(path for some in found for path in some if path.name[0] != ".")
        if paths and (options.format or format.name).casefold() == format.name:
            return format, paths
    if wanted == TREES:
        raise InputError("the folder has no .gv file of SCITE's, and no allTrees.txt of CONIPHER's")
    return _FOLDER, []


def data_for_model(options: Options) -> Any:
    """The cohort, trees or pairs that come with a model, read whole if given as a path."""
    if options.cohort is None or any(hasattr(options.cohort, a) for a in ("columns", "genes")):
        return options.cohort
    shared = {name: vars(options)[name] for name in OF_A_MODELS_DATA}
    own = Options(top=sys.maxsize, losses=True, **shared)
    with at(Parameter("cohort")):
        data = load(cast(FilePath, options.cohort), own, None)
        if isinstance(data, SCM):
            raise InputError(f"{options.cohort}: this is a model, not a cohort")
    return data


def _format_of(source: InputFile, options: Options, wanted: str | None) -> Format:
    fitting = {format.name: format for format in FORMATS if wanted in (None, format.gives)}
    if options.before is not None and wanted in (None, PAIRS):
        return _MATRICES
    if options.format is not None:
        format = fitting[checked_choice(options.format, Message(_FORMAT), tuple(fitting))]
        if source.kind not in format.kinds:
            raise InputError(f"this is not {format.title}; leave ", _FORMAT, " out")
        return format
    for format in FORMATS:
        if source.kind in format.kinds and format.reader.recognises(source):
            if format.name == "binary" and options.times and wanted in (None, PAIRS):
                return _MATRICES
            if format.name not in fitting:
                advice = _ADVICE.get(str(wanted), "")
                raise InputError(
                    f"this is a {format.gives} ({format.title}), not a {wanted}{advice}"
                )
            return format
    names = [name for name, format in fitting.items() if source.kind in format.kinds]
    advice = Message("; name its format with ", _FORMAT, f" ({', '.join(names)})") if names else ""
    advice = _ADVICE[wanted] if wanted in (TREES, PAIRS) else advice
    raise InputError(f"cannot tell what {wanted or 'model or cohort'} this file holds", advice)


def refuse_idle_options(formats: Sequence[Format], options: Options, *others: str) -> None:
    """An option that would change nothing is a misunderstanding. A spare cohort is harmless."""
    used = {*(name for format in formats for name in format.options), *others, "cohort", "losses"}
    used |= {*OF_A_MODELS_DATA} if options.cohort is not None else set()
    for name, value in vars(options).items():
        if value is not None and value is not getattr(Options, name) and name not in used:
            which = "this file, which is" if len(formats) == 1 else "these files, which are"
            titles = " and ".join(format.title for format in formats)
            raise InputError(Parameter(name), f" does not apply to {which} {titles}")
