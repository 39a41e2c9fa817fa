"""Trees of subclones, which show the order in which a tumour gained its drivers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from scm_evam.model.errors import InputError, counted
from scm_evam.model.genotypes import Bools, Floats, as_rows, checked_names, require_known

if TYPE_CHECKING:
    import pandas as pd

ROOT = -1


@dataclass(frozen=True)
class Tree:
    """One tumour's clones. The root is the wild type, and is not listed.

    Parameters
    ----------
    patient : str
        Whose tumour it is. Several trees of one patient are alternatives.
    name : str
        What the tree is called in results.
    parents : tuple of int
        For each clone, the position of its parent, which comes earlier, or -1 for the root.
    drivers : tuple of tuple of str
        For each clone, the genes that it gained, in unknown order. There is at least one.
    weight : float, default 1
        How likely the tree is beside the patient's other trees.

    Raises
    ------
    InputError
        If a gene comes twice in one lineage, or two sibling clones are alike.

    Examples
    --------
    >>> Tree("P1", "1", (-1, 0, 0), (("TP53",), ("KRAS",), ("ATM", "NF1"))).lineages
    (('TP53',), ('TP53', 'KRAS'), ('TP53', 'ATM', 'NF1'))
    """

    patient: str
    name: str
    parents: tuple[int, ...]
    drivers: tuple[tuple[str, ...], ...]
    weight: float = 1

    def __post_init__(self) -> None:
        if len(self.parents) != len(self.drivers):
            self._refuse("each clone needs one parent and one tuple of drivers")
        if not 0 < self.weight < math.inf:
            self._refuse(f"the weight must be finite and above 0, not {self.weight:g}")
        children = defaultdict(list)
        for clone, (parent, drivers) in enumerate(zip(self.parents, self.drivers, strict=True)):
            if not ROOT <= parent < clone:
                self._refuse(f"the parent of clone {clone} must be -1 or an earlier clone")
            if not drivers or isinstance(drivers, str):
                self._refuse(f"clone {clone} needs a tuple of one driver or more")
            children[parent].append(drivers)
        for lineage in self.lineages:
            if len(set(lineage)) < len(lineage):
                self._refuse(f"{_commonest(lineage)!r} is gained twice in one lineage")
        for siblings in children.values():
            if len(siblings) > 1 and not can_be_siblings(siblings):
                gene = _commonest([gene for drivers in siblings for gene in drivers])
                self._refuse(f"two sibling clones both begin with {gene!r}")

    def _refuse(self, cause: str) -> NoReturn:
        raise InputError(f"{place_of(self.patient, self.name)}: {cause}")

    @property
    def lineages(self) -> tuple[tuple[str, ...], ...]:
        """All the genes that each clone carries, from the root down."""
        carried: list[tuple[str, ...]] = []
        for parent, drivers in zip(self.parents, self.drivers, strict=True):
            carried.append((*(() if parent == ROOT else carried[parent]), *drivers))
        return tuple(carried)


@dataclass(frozen=True, repr=False)
class Trees(Sequence[Tree]):
    """The trees of a group of patients. `read_trees` and `sample_trees` make them.

    Parameters
    ----------
    genes : tuple of str
        Every gene that could have been seen, whether or not a tree has it.
    trees : tuple of Tree
        One or more for each patient.
    source : str, optional
        One line on what was read, kept and left out.

    Raises
    ------
    InputError
        If there is no tree, or a driver is not among the genes.

    Examples
    --------
    >>> Trees(("A", "B"), (Tree("P1", "1", (-1, 0), (("A",), ("B",))),))
    <1 tree of 1 patient and 2 genes>
    """

    genes: tuple[str, ...]
    trees: tuple[Tree, ...]
    source: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "genes", checked_names(self.genes))
        object.__setattr__(self, "trees", tuple(self.trees))
        if not self.trees:
            raise InputError("there are no trees")
        known = dict.fromkeys(self.genes)
        for tree in self.trees:
            drivers = (gene for clone in tree.drivers for gene in clone)
            require_known(drivers, known, place_of(tree.patient, tree.name))

    def __len__(self) -> int:
        return len(self.trees)

    def __iter__(self) -> Iterator[Tree]:
        return iter(self.trees)

    def __getitem__(self, position: int) -> Tree:  # type: ignore[override]
        return self.trees[position]

    def __repr__(self) -> str:
        return f"<{self.extent}>"

    @property
    def extent(self) -> str:
        """How many trees, patients and genes there are, in words."""
        patients, genes = counted(len(self.patients), "patient"), counted(len(self.genes), "gene")
        return f"{counted(len(self), 'tree')} of {patients} and {genes}"

    @cached_property
    def patients(self) -> tuple[str, ...]:
        """Each patient once, in the order in which they first come."""
        return tuple(dict.fromkeys(tree.patient for tree in self))

    @cached_property
    def weights(self) -> Floats:
        """The trees' weights, scaled so that those of each patient sum to 1."""
        totals: dict[str, float] = defaultdict(float)
        for tree in self:
            totals[tree.patient] += tree.weight
        return np.array([tree.weight / totals[tree.patient] for tree in self])

    @cached_property
    def present(self) -> Bools:
        """For each tree and gene, whether some clone has the gene."""
        drivers = ([gene for clone in tree.drivers for gene in clone] for tree in self)
        return as_rows(drivers, self.genes)

    def of_genes(self, genes: Sequence[str]) -> "Trees":
        """Keep these genes, in this order.

        Parameters
        ----------
        genes : sequence of str
            They may include genes that no tree has.

        Returns
        -------
        Trees
            A clone that is left with no driver is dropped, and its children join its parent.
            Siblings that then are alike become one clone.
        """
        wanted, trees = set(genes), []
        for tree in self:
            kept = [tuple(gene for gene in clone if gene in wanted) for clone in tree.drivers]
            parents, drivers = tidied(tree.parents, kept)
            trees.append(replace(tree, parents=parents, drivers=drivers))
        return replace(self, genes=tuple(genes), trees=tuple(trees))

    def to_frame(self) -> "pd.DataFrame":
        """List the clones, in a table that `read_trees` reads back.

        Returns
        -------
        pandas.DataFrame
            The columns patient, tree, clone, parent, genes and weight. Clone 0 is the root. A gene
            that no tree has is not in it.
        """
        import pandas as pd

        rows: list[tuple[str, str, int, int | None, str, float]] = []
        for tree in self:
            rows.append((tree.patient, tree.name, 0, None, "", tree.weight))
            rows += [
                (tree.patient, tree.name, clone, parent + 1, ", ".join(drivers), tree.weight)
                for clone, (parent, drivers) in enumerate(
                    zip(tree.parents, tree.drivers, strict=True), 1
                )
            ]
        columns = ["patient", "tree", "clone", "parent", "genes", "weight"]
        return pd.DataFrame(rows, columns=columns).astype({"parent": "Int64"})


def place_of(patient: str, tree: str) -> str:
    """How a complaint names a tree."""
    return f"patient {patient!r}" + ("" if tree == patient else f", tree {tree!r}")


def can_be_siblings(clones: Sequence[Sequence[str]]) -> bool:
    """Whether they differ, and each can have begun with a driver of its own.

    A clone has at most one child for each gene.

    >>> can_be_siblings([("A",), ("A", "B")]), can_be_siblings([("A",), ("B",), ("A", "B")])
    (True, False)
    """
    genes = list({gene for drivers in clones for gene in drivers})
    if len(genes) == sum(map(len, clones)):
        return True
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import structural_rank

    differ = len(set(map(frozenset, clones))) == len(clones)
    return differ and int(structural_rank(csr_array(as_rows(clones, genes)))) == len(clones)


def tidied(
    parents: Sequence[int], drivers: Sequence[tuple[str, ...]], merges: bool = True
) -> tuple[tuple[int, ...], tuple[tuple[str, ...], ...]]:
    """The parents and drivers without empty clones and, if it `merges`, without repeats.

    >>> tidied([-1, 0, 0, 2], [(), ("A",), ("A",), ("A", "B")])
    ((-1, 0), (('A',), ('B',)))
    """
    kept_parents: list[int] = []
    kept_drivers: list[tuple[str, ...]] = []
    position, carried = {ROOT: ROOT}, {ROOT: frozenset[str]()}
    child_with: dict[tuple[int, frozenset[str]], int] = {}
    for clone, (parent, genes) in enumerate(zip(parents, drivers, strict=True)):
        above = position[parent]
        if merges:
            genes = tuple(dict.fromkeys(gene for gene in genes if gene not in carried[above]))
        key = above, frozenset(genes)
        if genes and not (merges and key in child_with):
            child_with[key] = len(kept_parents)
            carried[len(kept_parents)] = carried[above].union(genes)
            kept_parents.append(above)
            kept_drivers.append(genes)
        position[clone] = child_with.get(key, above)
    return tuple(kept_parents), tuple(kept_drivers)


def from_the_root(parent_of: Mapping[str, str | None]) -> list[str]:
    """The clones with each parent before its children. The root's parent is None.

    >>> from_the_root({"c": "b", "a": None, "b": "a"})
    ['a', 'b', 'c']
    """
    children = defaultdict(list)
    for clone, parent in parent_of.items():
        if parent is not None and parent not in parent_of:
            raise InputError(f"the parent of {clone!r} is {parent!r}, which is not listed")
        children[parent].append(clone)
    order = children[None]
    if len(order) > 1:
        raise InputError(f"there are two roots, {order[0]!r} and {order[1]!r}; a tree has one")
    for clone in order:  # The list grows as it is walked.
        order += children[clone]
    if unreached := parent_of.keys() - set(order):
        clone = min(unreached)
        for _ in unreached:  # So many steps up end on the cycle itself.
            clone = str(parent_of[clone])
        raise InputError(f"there is a cycle: {clone!r} descends from itself")
    return order


def _commonest(genes: Sequence[str]) -> str:
    return Counter(genes).most_common(1)[0][0]
