"""SCITE's graphs, such as P1_ml0.gv: a file for each equally good tree of a patient."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from scm_evam.data.trees import Trees
from scm_evam.files.options import Options
from scm_evam.files.order.drafts import Draft, link, numbered_genes, trees_of, with_roots
from scm_evam.files.supplement import GENES
from scm_evam.files.tables.cells import cleaned, is_wild_type
from scm_evam.files.tables.input_file import InputFile, at, opened, stem_of
from scm_evam.model.errors import InputError

PATTERN = "*.gv"
_GRAPH = re.compile(r"[^{]*\bdigraph\b[^{]*\{(.*)\}\s*", re.DOTALL)
_NUMBER_OF_TREE = re.compile(r"_(ml|map)\d+$")


def recognises(source: InputFile) -> bool:
    return re.search(rb"(?m)^\s*(strict )?digraph\b", source.start) is not None


def read(source: InputFile, options: Options) -> Trees:
    return _trees([(source.path, _edges(source))], options, source.remarks)


def read_all(paths: Sequence[Path], options: Options, remarks: list[str]) -> Trees:
    graphs = []
    for path in paths:
        with opened(path) as source:
            graphs.append((path, _edges(source)))
    return _trees(graphs, options, remarks)


def _edges(source: InputFile) -> dict[str, str | None]:
    """The parent of each mutation. SCITE does not quote names, so its files need not be DOT."""
    graph = _GRAPH.fullmatch(source.text)
    if graph is None:
        raise InputError("a graph is digraph G { ... }; is the file truncated?")
    parent_of: dict[str, str | None] = {}
    for statement in map(str.strip, re.split(r"//.*|[;\r\n]", graph[1])):
        if re.match(r"node\s*\[", statement) and parent_of:
            break  # The rest attaches cells to the tree.
        if "label" in statement.partition("[")[2]:
            raise InputError(f"{statement[:60]!r} has a label; name each node by its gene instead")
        names = [cleaned(name) for name in statement.partition("[")[0].split("->")]
        if len(names) > 1 and (not all(names) or "{" in statement):
            raise InputError(f"{statement[:60]!r} is not an edge such as A -> B")
        with at(f"patient {_patient(source.path)!r}"):
            for parent, child in itertools.pairwise(names):
                if parent == child:
                    raise InputError(f"{child!r} is gained twice in one lineage")
                link(parent_of, child, parent)
    if not parent_of:
        raise InputError("the graph has no edge")
    return with_roots(parent_of)


def _patient(path: Path) -> str:
    return _NUMBER_OF_TREE.sub("", stem_of(path))


def _trees(
    graphs: Sequence[tuple[Path, dict[str, str | None]]], options: Options, remarks: list[str]
) -> Trees:
    # A folder for each patient may hold files of one name.
    by_folder = len({path.name for path, _ in graphs}) < len(graphs)
    patients = [path.parent.name if by_folder else _patient(path) for path, _ in graphs]
    sizes = [len(edges) - 1 for _, edges in graphs if all(map(str.isdecimal, edges))]
    if sizes and len(set(patients)) > 1 and not options.gene_names:
        raise InputError(
            "the mutations are only numbered; run SCITE with -names, or if a number is the same "
            "gene in every patient, name them with ",
            GENES,
        )
    genes = numbered_genes(max(sizes), options, remarks) if sizes else ()
    drafts = []
    for patient, (path, edges) in zip(patients, graphs, strict=True):
        drivers = {node: (node,) for node in edges if not is_wild_type(node)}
        if all(map(str.isdecimal, edges)):
            drivers = {str(k): (gene,) for k, gene in enumerate(genes[: len(edges) - 1], 1)}
            if edges.keys() - drivers.keys() != {str(len(edges))}:
                raise InputError(f"patient {patient!r}: n mutations are 1 to n, the root n + 1")
        name = f"{patient}/{path.stem}" if by_folder else path.stem
        drafts.append(Draft(patient, name, edges, drivers))
    return trees_of(drafts, options, remarks, genes if len(sizes) == len(graphs) else ())
