"""A number for each genotype: frequencies or hitting probabilities."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from scm_evam.engine.exact.sparse import GenotypeList
from scm_evam.engine.exact.storage import Space
from scm_evam.engine.machine import require_memory
from scm_evam.engine.scope import Scope
from scm_evam.model.errors import InputError, Message, Parameter, checked_count
from scm_evam.model.genotypes import (
    EXTINCT,
    Bools,
    Floats,
    Genotype,
    as_condition,
    as_labels,
    as_rows,
    distinct,
    reading_order,
    require_known,
)
from scm_evam.model.mechanisms import Factor

HITTING = "hitting probability"
# A float below this has too few digits left to divide by.
_LEAST_CONDITION = 1e-314
_SHOWN = 10
_BYTES_OF_A_ROW = 300


@dataclass(frozen=True, eq=False, repr=False)
class Distribution(Mapping[str, float]):
    """A frequency or a hitting probability for each genotype.

    Look a genotype up by its label or its genes. One that cannot occur has 0. Chains,
    `predict` and `counterfactual` make these.

    Parameters
    ----------
    genes : tuple of str
        The genes, in order.
    pieces : sequence
        The values, as the engine stores them.
    name : str
        "frequency" or "hitting probability".
    extinct : float
        The share that goes extinct before sampling.
    can_go_extinct : bool
        Whether extinction can occur.
    heuristic : bool
        Whether these are the hitting probabilities of an untimed model.
    draws : int or None
        The number of simulated tumours, or None where the values are exact.
    exact_marginals : numpy.ndarray or None
        The frequency of each gene, where that is exact although the genotypes are simulated.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> frequencies = se.compile(model).frequencies()
    >>> frequencies["B, A"], frequencies["B"]
    (0.375, 0.0)
    """

    genes: tuple[str, ...]
    pieces: Sequence[tuple[Space, Floats]]
    name: str = "frequency"
    extinct: float = 0.0
    can_go_extinct: bool = False
    heuristic: bool = False
    draws: int | None = None
    exact_marginals: Floats | None = None

    @classmethod
    def counted(
        cls, genes: tuple[str, ...], present: Bools, extinct: Bools, can_go_extinct: bool
    ) -> "Distribution":
        """The frequencies in a sample."""
        rows, which = distinct(present[~extinct])
        piece = GenotypeList(Scope.whole(genes), rows), np.bincount(which) / len(present)
        share = float(extinct.mean())
        return cls(genes, [piece], "frequency", share, can_go_extinct, draws=len(present))

    @property
    def exact(self) -> bool:
        """Whether the values were computed, and not simulated."""
        return self.draws is None

    @property
    def occupied(self) -> int:
        """How many genotypes can occur, at most."""
        return sum(int(np.count_nonzero(values)) for _, values in self.pieces)

    def __getitem__(self, genotype: Genotype) -> float:
        if isinstance(genotype, str) and genotype == EXTINCT:
            return self.extinct
        return float(self.at(as_rows([genotype], self.genes))[0])

    def standard_error(self, genotype: Genotype) -> float:
        """Give the standard error of one value.

        Parameters
        ----------
        genotype : str or collection of str
            The genotype.

        Returns
        -------
        float
            It is 0 where the values are exact.

        Raises
        ------
        InputError
            If a gene is unknown.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> frequencies = se.compile(model).frequencies()
        >>> frequencies.standard_error("A")
        0.0
        """
        return float(self.errors_of(np.array(self[genotype])))

    def errors_of(self, values: Floats) -> Floats:
        """The standard errors of these values, by the number of draws."""
        return np.sqrt((values * (1 - values)).clip(0) / (self.draws or math.inf))

    def at(self, present: Bools) -> Floats:
        """The value of each row of a boolean array with a column for each gene."""
        total = np.zeros(len(present))
        for space, values in self.pieces:
            positions = space.find(present[:, space.scope.is_free])
            found = space.scope.covers(present) & (positions >= 0)
            total[found] += values[positions[found]]
        return np.minimum(total, 1)

    def probability(self, event: Mapping[str, int]) -> float:
        """Add up the genotypes that match an event.

        Parameters
        ----------
        event : mapping of str to int
            States of genes, as in {"A": 1, "B": 0}.

        Returns
        -------
        float
            The probability of the event. An extinct population matches none.

        Raises
        ------
        InputError
            If a gene is unknown, or these are hitting probabilities.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> frequencies = se.compile(model).frequencies()
        >>> frequencies.probability({"A": 1})
        0.5
        """
        self._require_frequencies("the probability of an event")
        states = dict(as_condition(event, "the event"))
        require_known(states, self.genes)
        total = 0.0
        for space, values in self.pieces:
            scope = space.scope
            free = {gene: state for gene, state in states.items() if gene in scope.column}
            if all(states[g] == (g in scope.held_genes) for g in states.keys() - free.keys()):
                total += space.total(values, free)
        return min(total, 1.0)

    def given(self, condition: Mapping[str, int]) -> "Distribution":
        """Give the frequencies among the tumours that meet a condition.

        Parameters
        ----------
        condition : mapping of str to int
            States of genes, as in {"A": 1, "B": 0}.

        Returns
        -------
        Distribution
            Frequencies that sum to 1.

        Raises
        ------
        InputError
            If the condition has probability 0, a gene is unknown, or these are hitting
            probabilities.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> frequencies = se.compile(model).frequencies()
        >>> frequencies.given({"A": 1})["A, B"]
        0.75
        """
        self._require_frequencies("conditioning")
        share = self.share_of(condition)
        pieces = [(space, values.copy()) for space, values in self.pieces]
        for (space, values), (gene, state) in product(pieces, as_condition(condition, "given")):
            space.weigh(values, Factor(0.0, ((gene, 1 - state),)), gene)
        for _, values in pieces:  # Only now, since the others could overflow.
            values /= share
        draws = self.draws and round(self.draws * share)
        return Distribution(self.genes, pieces, self.name, draws=draws)

    def share_of(self, condition: Mapping[str, int]) -> float:
        """The probability of a condition. Raises InputError if it is too small to condition on."""
        share = self.probability(condition)
        require_possible(condition, share, self.draws)
        return share

    def _require_frequencies(self, what: str) -> None:
        if self.name == HITTING:
            raise InputError(
                f"{what} has no meaning for hitting probabilities, which cannot be added up: one "
                "tumour passes through many genotypes; use frequencies"
            )

    def carriers(self) -> Floats:
        """The total over the carriers of each gene."""
        self._require_frequencies("a total for each gene")
        if self.exact_marginals is not None:
            return self.exact_marginals.copy()
        carriers = np.zeros(len(self.genes))
        for space, values in self.pieces:
            total, of_free = space.margins(values)
            carriers[space.scope.held] += total
            carriers[space.scope.is_free] += of_free
        return carriers

    def marginals(self) -> pd.Series:
        """Give the frequency of each gene.

        Returns
        -------
        pandas.Series
            A value for each gene. Their sum is the mean number of mutations. ``attrs["exact"]``
            says whether they are exact, which they can be where the genotypes are simulated.

        Raises
        ------
        InputError
            If these are hitting probabilities.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> frequencies = se.compile(model).frequencies()
        >>> frequencies.marginals().to_dict()
        {'A': 0.5, 'B': 0.375}
        """
        series = pd.Series(self.carriers(), pd.Index(self.genes, name="gene"), name=self.name)
        series.attrs["exact"] = self.exact or self.exact_marginals is not None
        return series

    def support(self, top: int | None = None) -> Bools:
        """The genotypes that can occur, or the `top` with the highest values, highest first."""
        if top is not None:
            return self._highest(checked_count(top, "top"))
        count = self.occupied
        require_memory(
            count * _BYTES_OF_A_ROW,
            f"a table of {count:,} genotypes",
            Message("give ", Parameter("top")),
        )
        present = self._rows([np.flatnonzero(values) for _, values in self.pieces])
        return present[reading_order(present)]

    def to_series(self, top: int | None = None) -> pd.Series:
        """List the values by label.

        Parameters
        ----------
        top : int, optional
            Keep only so many genotypes, those with the highest values. By default all are kept.

        Returns
        -------
        pandas.Series
            The genotypes that can occur, fewest genes first. With `top`, highest first.

        Raises
        ------
        TooLargeError
            If the table does not fit in memory.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> frequencies = se.compile(model).frequencies()
        >>> frequencies.to_series(top=2).to_dict()
        {'WT': 0.5, 'A, B': 0.375}
        """
        present = self.support(top)
        labels, values = as_labels(present, self.genes), self.at(present)
        if self.can_go_extinct:
            labels, values = [*labels, EXTINCT], np.append(values, self.extinct)
        series = pd.Series(values, pd.Index(labels, name="genotype"), name=self.name)
        series.attrs.update(exact=self.exact, heuristic=self.heuristic)
        return series

    def to_frame(self, top: int | None = None) -> pd.DataFrame:
        """List the values beside their standard errors.

        Parameters
        ----------
        top : int, optional
            Keep only so many genotypes, those with the highest values. By default all are kept.

        Returns
        -------
        pandas.DataFrame
            The rows of `to_series`, with the column `standard_error`.

        Raises
        ------
        TooLargeError
            If the table does not fit in memory.

        Examples
        --------
        >>> import scm_evam as se
        >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
        >>> frequencies = se.compile(model).frequencies()
        >>> list(frequencies.to_frame())
        ['frequency', 'standard_error']
        """
        series = self.to_series(top)
        return series.to_frame().assign(standard_error=self.errors_of(series.to_numpy()))

    def _rows(self, positions: Sequence[np.ndarray]) -> Bools:
        rows = [
            space.scope.widened(space.rows(some))
            for (space, _), some in zip(self.pieces, positions, strict=True)
        ]
        if len(rows) == 1:
            return rows[0]
        return distinct(np.vstack([np.zeros((0, len(self.genes)), dtype=bool), *rows]))[0]

    def _highest(self, top: int) -> Bools:
        """Take each piece's highest, and more of them until the rest together cannot compete."""
        taken = top
        while True:
            positions = [_highest_positions(values, taken) for _, values in self.pieces]
            present = self._rows(positions)
            present = present[reading_order(present)]
            values = self.at(present)
            order = np.argsort(-values, kind="stable")[:top]
            unseen = sum(
                piece[some].min()
                for (_, piece), some in zip(self.pieces, positions, strict=True)
                if len(some) == taken
            )
            if not unseen or values[order[-1]] >= min(unseen, 1):
                return present[order]
            taken *= 4

    def __iter__(self) -> Iterator[str]:
        yield from as_labels(self.support(), self.genes)
        if self.can_go_extinct:
            yield EXTINCT

    def __len__(self) -> int:
        return len(self.support()) + self.can_go_extinct

    def __contains__(self, genotype: object) -> bool:
        return isinstance(genotype, str | tuple | list | set | frozenset) and self[genotype] > 0

    def _summary(self) -> tuple[str, pd.DataFrame]:
        frame = self.to_series(_SHOWN).to_frame() if self.exact else self.to_frame(_SHOWN)
        how = "exact" if self.exact else f"from {self.draws:,} draws"
        how = "a heuristic, as the model is untimed" if self.heuristic else how
        some = f"the {_SHOWN} highest" if len(frame) - self.can_go_extinct == _SHOWN else "all"
        return f"{self.name} of genotypes ({how}), {some}:", frame

    def __repr__(self) -> str:
        title, frame = self._summary()
        return f"{title}\n{frame.to_string(index_names=False, header=not self.exact)}"

    def _repr_html_(self) -> str:
        title, frame = self._summary()
        return f'<p>{title}</p><div class="tex2jax_ignore mathjax_ignore">{frame.to_html()}</div>'


def _highest_positions(values: Floats, count: int, chunk: int = 1 << 22) -> np.ndarray:
    """In chunks, since a large vector leaves no room for a second."""
    best = np.zeros(0, dtype=np.intp)
    for first in range(0, len(values), chunk):
        floor = values[best].min() if len(best) == count else 0
        best = np.append(best, first + np.flatnonzero(values[first : first + chunk] > floor))
        if len(best) > count:
            best = best[np.argpartition(values[best], -count)[-count:]]
    return best


def require_possible(condition: Mapping[str, int], share: float, draws: int | None) -> None:
    """Refuse a condition whose `share` of the tumours is too small to divide by."""
    if share >= _LEAST_CONDITION:
        return
    states = ", ".join(f"{gene} = {state}" for gene, state in as_condition(condition, "given"))
    if draws:
        raise InputError(
            f"cannot condition on {states}: none of {draws:,} simulated tumours matches it; raise ",
            Parameter("n"),
        )
    raise InputError(
        f"cannot condition on {states}: it has probability 0, or one below "
        f"{_LEAST_CONDITION:g}, where a computer's numbers end"
    )
