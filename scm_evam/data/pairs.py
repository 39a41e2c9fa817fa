"""Pairs of genotypes of one lineage, an earlier and a later."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from scm_evam.data.phylogeny import Phylogeny
from scm_evam.model.errors import InputError, Parameter, counted
from scm_evam.model.genotypes import Bools, Floats, as_labels, checked_names

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Pairs:
    """Genotypes before and after. `read_pairs`, `read_phylogeny` and `sample_pairs` make them.

    Parameters
    ----------
    genes : tuple of str
        The columns of `before` and `after`.
    before, after : array of bool
        The genotypes, with a row for each pair.
    times : array of float
        The time between the two, or NaN where it is not known.
    patients : tuple of str
        Whose each pair is. The pairs of one patient are resampled and held out together.
    phylogeny : Phylogeny, optional
        The tree whose branches the pairs are.
    source : str, optional
        One line on what was read, kept and left out.

    Raises
    ------
    InputError
        If the shapes disagree, a time is negative, or a genotype changes in no time.

    Examples
    --------
    >>> Pairs(("A", "B"), [[1, 0]], [[1, 1]], [2.5], ("P1",)).to_frame()
      patient from    to  time
    0      P1    A  A, B   2.5
    """

    genes: tuple[str, ...]
    before: Bools
    after: Bools
    times: Floats
    patients: tuple[str, ...]
    phylogeny: Phylogeny | None = None
    source: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "genes", checked_names(self.genes))
        object.__setattr__(self, "patients", tuple(self.patients))
        for name, kind in {"before": bool, "after": bool, "times": float}.items():
            object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=kind))
        if not self.patients:
            raise InputError("there are no pairs")
        shape = len(self), len(self.genes)
        if not self.before.shape == self.after.shape == shape or self.times.shape != shape[:1]:
            raise InputError("each pair needs a patient, a time and two rows over all the genes")
        self._refuse((self.times < 0) | np.isinf(self.times), "the time is negative or endless")
        changed = (self.before != self.after).any(axis=1)
        cause = "the genotype changes in a time of 0; mend it, or read the file with "
        self._refuse(changed & (self.times == 0), cause, Parameter("min_time"))

    @classmethod
    def from_phylogeny(cls, phylogeny: Phylogeny) -> Self:
        """Make a pair of each branch, with the ancestors that HyperTraPS-CT would infer.

        Parameters
        ----------
        phylogeny : Phylogeny
            The tree and its tips' genotypes.

        Returns
        -------
        Pairs
            Each is named after the node at the lower end of its branch.
        """
        states = phylogeny.inferred_states
        before, times = states[phylogeny.parents[1:]], phylogeny.lengths[1:]
        return cls(phylogeny.genes, before, states[1:], times, phylogeny.names[1:], phylogeny)

    def __len__(self) -> int:
        return len(self.patients)

    def __repr__(self) -> str:
        return f"<{self.extent}>"

    @property
    def extent(self) -> str:
        """How many pairs, times and genes there are, in words."""
        timed = int(np.isfinite(self.times).sum())
        times = {0: "no times", len(self): "all timed"}.get(timed, f"{timed:,} timed")
        return f"{counted(len(self), 'pair')} ({times}) and {counted(len(self.genes), 'gene')}"

    def of_genes(self, genes: Sequence[str]) -> "Pairs":
        """Keep these genes, in this order.

        Parameters
        ----------
        genes : sequence of str
            They may include genes that no pair has.

        Returns
        -------
        Pairs
            The same pairs, and the same phylogeny, over these genes.
        """
        column = {gene: k for k, gene in enumerate(self.genes)}

        def kept(states: Bools) -> Bools:
            return np.pad(states, ((0, 0), (0, 1)))[:, [column.get(gene, -1) for gene in genes]]

        tree, names = self.phylogeny, tuple(genes)
        tree = tree and replace(tree, genes=names, states=kept(tree.states))
        before, after = kept(self.before), kept(self.after)
        return replace(self, genes=names, before=before, after=after, phylogeny=tree)

    def require_no_loss(self, *advice: str | Parameter) -> None:
        """Refuse the first pair that loses a gene.

        Parameters
        ----------
        *advice : str or Parameter
            The end of the message, which says what to do.

        Raises
        ------
        InputError
            If a gene is present before and absent after.
        """
        lost = self.before & ~self.after
        gene = self.genes[lost.argmax() % len(self.genes)]
        self._refuse(np.asarray(lost.any(axis=1)), f"the pair loses {gene!r}", *advice)

    def _refuse(self, bad: Bools, *cause: str | Parameter) -> None:
        if bad.any():
            name = self.patients[bad.argmax()]
            place = f"{'patient' if self.phylogeny is None else 'the branch to'} {name!r}"
            # Where a file names no patients, each pair is called after its place there.
            raise InputError(*cause).at(name if name.startswith(("line ", "row ")) else place)

    def to_frame(self) -> "pd.DataFrame":
        """List the pairs, in a table that `read_pairs` reads back.

        Returns
        -------
        pandas.DataFrame
            The columns patient, from, to and, if any is known, time. A gene that no pair has is
            not in it.
        """
        import pandas as pd

        before, after = as_labels(self.before, self.genes), as_labels(self.after, self.genes)
        table = pd.DataFrame({"patient": self.patients, "from": before, "to": after})
        return table.assign(time=self.times) if np.isfinite(self.times).any() else table
