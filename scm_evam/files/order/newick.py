"""A phylogeny in Newick's or Nexus's notation, with a table of its tips' genotypes."""

import re
import sys
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from scm_evam.data.pairs import Pairs
from scm_evam.data.phylogeny import Phylogeny
from scm_evam.files.options import Options
from scm_evam.files.order.matrices import states_in
from scm_evam.files.order.pairs import scaled
from scm_evam.files.tables.input_file import InputFile, opened
from scm_evam.model.errors import InputError, Parameter, TooLargeError, counted

MOST_TIPS, _MOST_DEPTH = 200_000, 20_000
INFERRED = "ancestors inferred as in HyperTraPS-CT, unless the fit allows losses"


def recognises(source: InputFile) -> bool:
    return re.match(rb"(?i)#nexus|(\[[^]]*\]\s*)*\(", source.start) is not None and (
        source.data.rstrip().endswith(b";") or source.start.count(b"(") > source.start.count(b"\n")
    )


def read(source: InputFile, options: Options) -> Pairs:
    if options.tips is None:
        raise InputError(
            "a phylogeny needs a table of its tips' genotypes; give ", Parameter("tips")
        )
    tree = _parsed(source.text)
    with opened(options.tips) as file:
        states = states_in(file, options, options.top)
        if states.index.name is None:
            raise InputError("the first column must name the tips, under a heading such as sample")
        # Newick's notation writes a space in a name as an underscore.
        states.index = states.index.str.replace(" ", "_")
        if states.index.has_duplicates:
            raise InputError(f"tip {states.index[states.index.duplicated()][0]!r} has two rows")
        labels = f"not genes: {file.sheet.header.cells[0]!r}"
        source.remarks += [*(remark for remark in file.remarks if remark != labels), INFERRED]
    _match_tips(tree, states.index, options, source.remarks)
    tree.suppress_unifurcations()
    if len(tree.seed_node.child_nodes()) > 2 and not tree.is_rooted:
        source.remarks.append(
            "the tree may be unrooted, and its outermost node is taken as the root"
        )
    nodes = list(tree.preorder_node_iter())
    position = {node: k for k, node in enumerate(nodes)}
    parents = np.array([position.get(node.parent_node, -1) for node in nodes])
    lengths = np.array([None, *(node.edge.length for node in nodes[1:])], dtype=float)
    tips = np.flatnonzero([node.is_leaf() for node in nodes])
    names = [node.label for node in nodes]
    if None in names or len(set(names)) < len(names):  # Inner labels are often support values.
        names = [node.label if node.is_leaf() else f"node {k}" for k, node in enumerate(nodes)]
    rows = states.loc[[names[tip] for tip in tips]].to_numpy(bool)
    lengths = scaled(lengths, options, source.remarks)
    genes = tuple(states.columns)
    return Pairs.from_phylogeny(Phylogeny(genes, parents, lengths, tuple(names), tips, rows))


def _parsed(text: str) -> Any:
    import dendropy

    statements = re.sub(r"\[[^][]*\]", "", text).split(";")
    if max(statement.count(",") for statement in statements) >= MOST_TIPS:
        raise TooLargeError(f"a phylogeny may have {MOST_TIPS:,} tips; take a sample of them")
    is_nexus = text.lstrip()[:6].upper() == "#NEXUS"
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, _MOST_DEPTH))  # dendropy makes a call for each level.
    try:
        trees = dendropy.TreeList.get(
            data=text,
            schema="nexus" if is_nexus else "newick",
            preserve_underscores=True,
            suppress_leaf_node_taxa=not is_nexus,  # Nexus may number the tips, and name them apart.
        )
    except dendropy.utility.error.DataParseError as error:
        cause = error.message.splitlines()[0]
        raise InputError(f"line {error.line_num}: the tree is damaged: {cause[:200]}") from None
    finally:
        sys.setrecursionlimit(usual)
    if len(trees) != 1:
        raise InputError(f"it holds {counted(len(trees), 'tree')}; give a file of one")
    return trees[0]


def _match_tips(tree: Any, rows: pd.Index, options: Options, remarks: list[str]) -> None:
    """Label each tip as its row is, and drop those with no row if that was asked for."""
    tips = tree.leaf_nodes()
    for tip in tips:
        tip.label = ((tip.taxon or tip).label or "").replace(" ", "_")
    ((name, count),) = Counter(tip.label for tip in tips).most_common(1)
    if count > 1:
        raise InputError(f"two tips are called {name!r}" if name else "the tips have no names")
    known = set(rows)
    lacking = [tip.label for tip in tips if tip.label not in known]
    if len(tips) - len(lacking) < 2:
        raise InputError(f"fewer than two tips, such as {name!r}, have a row, such as {rows[0]!r}")
    if lacking and not options.drop_tips:
        raise InputError(
            f"tip {lacking[0]!r} has no row in the table of tips ({len(lacking):,} of "
            f"{len(tips):,} have none); add the rows, or drop such tips with ",
            Parameter("drop_tips", True),
        )
    if lacking:
        remarks.append(f"{counted(len(lacking), 'tip')} with no row dropped")
        observed = {tip for tip in tips if tip.label in known}
        for node in list(tree.postorder_node_iter()):
            if node.is_leaf() and node not in observed:
                node.parent_node.remove_child(node)
    if spare := len(rows) - len(tips) + len(lacking):
        remarks.append(f"{counted(spare, 'row')} with no tip left out")
