"""A phylogeny of samples, with the genotype of each tip."""

from dataclasses import dataclass

import numpy as np

from scm_evam.model.errors import InputError, counted
from scm_evam.model.genotypes import Bools, Floats, Ints, checked_names


@dataclass(frozen=True, eq=False, repr=False)
class Phylogeny:
    """A rooted tree whose tips were observed. The pairs from `read_phylogeny` keep theirs.

    Parameters
    ----------
    genes : tuple of str
        The columns of `states`.
    parents : array of int
        The parent of each node, which comes earlier. Node 0 is the root, and has -1.
    lengths : array of float
        The length of the branch above each node, or NaN. That of the root is not used.
    names : tuple of str
        The name of each node.
    tips : array of int
        The nodes that have no children.
    states : array of bool
        The genotypes, with a row for each of `tips`.

    Raises
    ------
    InputError
        If the nodes do not form a tree, a length is negative, or a tip has no row.

    Examples
    --------
    >>> Phylogeny(("A",), [-1, 0, 0], [0, 1, 2], ("root", "x", "y"), [1, 2], [[1], [0]])
    <a phylogeny of 2 tips and 1 gene>
    """

    genes: tuple[str, ...]
    parents: Ints
    lengths: Floats
    names: tuple[str, ...]
    tips: Ints
    states: Bools

    def __post_init__(self) -> None:
        object.__setattr__(self, "genes", checked_names(self.genes))
        object.__setattr__(self, "names", tuple(self.names))
        kinds = {"parents": np.intp, "lengths": float, "tips": np.intp, "states": bool}
        for name, kind in kinds.items():
            object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=kind))
        nodes = np.arange(len(self.names))
        if len(nodes) < 2 or not self.parents.shape == self.lengths.shape == nodes.shape:
            raise InputError("a phylogeny has two nodes or more, each with a parent and a length")
        misplaced = (self.parents >= nodes) | (self.parents < np.minimum(nodes - 1, 0))
        self._refuse(misplaced, "must come after its parent, and only the root has none")
        self._refuse(
            (self.lengths < 0) | np.isinf(self.lengths), "has a negative or endless branch"
        )
        is_tip = ~np.isin(nodes, self.parents)
        self._refuse(is_tip & ~np.isin(nodes, self.tips), "is a tip, and has no row of states")
        if len(self.tips) != is_tip.sum() or self.states.shape != (len(self.tips), len(self.genes)):
            raise InputError("the states need a row for each tip and a column for each gene")

    def _refuse(self, bad: Bools, cause: str) -> None:
        if bad.any():
            raise InputError(f"node {self.names[bad.argmax()]!r} {cause}")

    def __repr__(self) -> str:
        tips, genes = counted(len(self.tips), "tip"), counted(len(self.genes), "gene")
        return f"<a phylogeny of {tips} and {genes}>"

    @property
    def inferred_states(self) -> Bools:
        """Each node's genotype, as in HyperTraPS-CT: an ancestor has what all its children do."""
        states = np.ones((len(self.parents), len(self.genes)), dtype=bool)
        states[self.tips] = self.states
        for node in range(len(states) - 1, 0, -1):
            states[self.parents[node]] &= states[node]
        return states
