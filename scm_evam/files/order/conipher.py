"""CONIPHER's allTrees.txt: the equally good trees of one tumour, as edges between clusters."""

import re
from collections.abc import Sequence
from pathlib import Path

from scm_evam.data.trees import Trees, place_of
from scm_evam.files.options import Options
from scm_evam.files.order.columns import as_name
from scm_evam.files.order.drafts import Draft, link, trees_of, with_roots
from scm_evam.files.order.drivers import Drivers, drivers_in, with_drivers
from scm_evam.files.tables.cells import cleaned
from scm_evam.files.tables.input_file import InputFile, at, opened, stem_of
from scm_evam.model.errors import InputError, Parameter, counted

PATTERN = "*allTrees*.txt"
_COUNT = re.compile(r"###\s*(\d{1,9})\s+trees?")


def recognises(source: InputFile) -> bool:
    return _COUNT.match(source.start.decode(errors="replace")) is not None


def read(source: InputFile, options: Options) -> Trees:
    drivers = _drivers(options)
    drafts = with_drivers(_drafts(source, drivers), drivers, source.remarks)
    return trees_of(drafts, options, source.remarks)


def read_all(paths: Sequence[Path], options: Options, remarks: list[str]) -> Trees:
    drivers, drafts = _drivers(options), []
    file_of: dict[str, Path] = {}
    for path in paths:
        with opened(path) as source:
            drafts += _drafts(source, drivers)
            if file_of.setdefault(patient := drafts[-1].patient, path) != path:
                raise InputError(f"patient {patient!r} has trees in {file_of[patient]} too")
    return trees_of(with_drivers(drafts, drivers, remarks), options, remarks)


def _drivers(options: Options) -> Drivers:
    if options.mutations is None:
        raise InputError(
            "CONIPHER's trees name clusters, not genes; give a table with the columns patient, "
            "cluster and gene as ",
            Parameter("mutations"),
        )
    return drivers_in(options.mutations, options.gene_names)


def _patient(path: Path, drivers: Drivers) -> str:
    """The name of the file or of a folder above it; if possible, one that has mutations."""
    own = re.sub("(?i)allTrees", "", stem_of(path)).strip("._-")
    names = [own, *(folder.name for folder in path.absolute().parents)]
    names = [name for name in names if name not in ("", "Trees")]
    return next((name for name in names if name in drivers), [*names, path.stem][0])


def _drafts(source: InputFile, drivers: Drivers) -> list[Draft]:
    patient = _patient(source.path, drivers)
    trees: list[dict[str, str | None]] = []
    for number, line in enumerate(source.text.splitlines(), 1):
        cells = [as_name(cleaned(cell)) for cell in re.findall(r"[^\s,;]+", line)]
        if re.match(r"\s*#\s*tree\b", line):
            trees.append({})
        elif cells and not cells[0].startswith("#"):
            if len(cells) != 2 or not trees or not all(map(str.isdecimal, cells)):
                raise InputError(
                    f"line {number}: expected '# tree 1', or the numbers of two clusters"
                )
            with at(f"line {number}, {place_of(patient, f'{patient}/{len(trees)}')}"):
                link(trees[-1], cells[1], cells[0])
    stated = _COUNT.search(source.text)
    if not stated or int(stated[1]) != len(trees) or not trees or not all(trees):
        found = counted(sum(map(bool, trees)), "tree")
        raise InputError(f"it has {found}, not what its first line says; is the file truncated?")
    drafts = [Draft(patient, f"{patient}/{k}", with_roots(t), {}) for k, t in enumerate(trees, 1)]
    for draft in drafts:
        if draft.parent_of.keys() != drafts[0].parent_of.keys():
            raise InputError(f"{draft.place} has other clusters than the first; is it truncated?")
    return drafts
