"""What a cohort shows beside what a model predicts: genes, pairs and numbers of mutations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from scm_evam.analysis.probabilities import exact_frequencies
from scm_evam.analysis.samples import simulated
from scm_evam.data.cohort import Cohort
from scm_evam.engine.exact.storage import NO_BUDGET
from scm_evam.engine.simulation.noise import Seed
from scm_evam.fitting.checks.likelihood import cohort_for
from scm_evam.model.ensemble import Ensemble, in_gene_order
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.scm import SCM

# A misfit is gross if it is off by so much, and by so many standard errors more. That of the mean
# is a share of the mean. A number of mutations tells more about sampling than about the genes.
_TOLERANCE, _COUNT_TOLERANCE, _MEAN_TOLERANCE, _STANDARD_ERRORS = 0.1, 0.25, 0.2, 3
FEWEST_SAMPLES = 30


@dataclass(frozen=True)
class Effort:
    """Exact up to so many genotypes in all the members. The commonest genes are `paired`."""

    genotypes: int
    draws: int
    members: int | None
    paired: int


THOROUGH, QUICK = Effort(1 << 20, 100_000, None, 300), Effort(1 << 12, 2000, 20, 50)


@dataclass(frozen=True, eq=False)
class Shares:
    """Each array has the genes, the pairs, each number of mutations, and last their mean.

    `observed` is NaN where gaps leave too few samples to tell.
    """

    genes: tuple[str, ...]
    pairs: tuple[Ints, Ints]
    observed: Floats
    predicted: Floats
    standard_error: Floats
    draws: int | None

    @property
    def kinds(self) -> np.ndarray:
        sizes = [len(self.genes), len(self.pairs[0]), len(self.genes) + 1, 1]
        return np.repeat(["gene", "pair", "mutations", "mean"], sizes)

    @property
    def items(self) -> list[str]:
        pairs = [f"{self.genes[a]}, {self.genes[b]}" for a, b in zip(*self.pairs, strict=True)]
        return [*self.genes, *pairs, *map(str, range(len(self.genes) + 1)), "mutations"]

    @property
    def excess(self) -> Floats:
        """How far each is off beyond chance, in tolerances. Past 1, the misfit is gross."""
        tolerance = np.full(len(self.observed), _TOLERANCE)
        tolerance[-2 - len(self.genes) :] = _COUNT_TOLERANCE
        tolerance[-1] = _MEAN_TOLERANCE * max(self.observed[-1], _TOLERANCE)
        gap = np.abs(self.observed - self.predicted)
        excess = (gap - _STANDARD_ERRORS * self.standard_error) / tolerance
        return np.where(np.isnan(self.observed), -np.inf, excess)

    def to_frame(self) -> pd.DataFrame:
        columns = {
            "observed": self.observed,
            "predicted": self.predicted,
            "standard_error": self.standard_error,
            "z": (self.observed - self.predicted) / self.standard_error,
            "gross": self.excess > 1,
        }
        index = pd.MultiIndex.from_arrays([self.kinds, self.items], names=["kind", "item"])
        table = pd.DataFrame(columns, index).dropna(subset="observed")
        table.attrs.update(exact=self.draws is None, draws=self.draws)
        return table


def check(
    model: SCM, cohort: pd.DataFrame, *, weights: pd.Series | None = None, seed: Seed = 0
) -> pd.DataFrame:
    """Set what a cohort shows beside what the model predicts.

    The predictions are those that rankings rest on, so they leave out any sequencing errors. They
    are exact up to a million genotypes in all the members, and past that from 100,000 tumours.

    Parameters
    ----------
    model : SCM
        The model, treated or not. Tumours that go extinct are left out, as no cohort has them.
    cohort : pandas.DataFrame
        A row for each sample and a 0/1 column for each of the model's genes, in any order. A gene
        or pair counts the samples in which it was profiled. Numbers of mutations count the samples
        without gaps, and are left out if gaps leave fewer than 30.
    weights : pandas.Series, optional
        The number of samples that each row stands for.
    seed : int, numpy.random.Generator or None, default 0
        For the simulation, if there is one.

    Returns
    -------
    pandas.DataFrame
        The index is `kind` and `item`. The kinds are "gene", "pair" (of the 300 commonest genes),
        "mutations" (the share with each number of them) and "mean" (their mean number). The
        columns are `observed`, `predicted`, the `standard_error` of their difference, `z`, and
        `gross`, which marks a misfit that is both large and beyond chance.

    Raises
    ------
    InputError
        If the cohort's genes are not the model's, or a cell is not 0, 1 or missing.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
    >>> table = check(model, se.sample(model.do({"B": 0}), 500))
    >>> table.loc["gene", ["predicted", "gross"]].to_dict("index")["B"]
    {'predicted': 0.375, 'gross': True}
    """
    return shares_of(model, cohort_for(model, cohort, weights=weights), THOROUGH, seed).to_frame()


def shares_of(model: SCM, cohort: Cohort, effort: Effort, seed: Seed = 0) -> Shares:
    """The cohort's genes are in the model's order."""
    seen = cohort.frequencies
    commonest = np.sort(np.lexsort((np.array(cohort.genes), -seen))[: effort.paired])
    within = np.triu_indices(len(commonest), 1)

    def of_genes(rows: Bools, weights: Floats) -> Floats:
        """The total weight of each gene and each pair."""
        states = rows.astype(float)
        paired = states[:, commonest]
        return np.append(weights @ states, ((paired.T * weights) @ paired)[within])

    def of_numbers(rows: Bools, weights: Floats) -> Floats:
        """The total weight of each number of mutations, and the total of those numbers."""
        counts = np.bincount(rows.sum(axis=1), weights, len(seen) + 1)
        return np.append(counts, counts @ np.arange(len(counts)))

    rows, weights, draws = _predicted(model, effort, seed)
    if not weights.sum():
        raise InputError("every tumour of this model goes extinct, so it predicts no cohort")
    numbers = of_numbers(rows, weights) / weights.sum()
    predicted = np.append(of_genes(rows, weights) / weights.sum(), numbers)
    spread = numbers[:-1] @ (np.arange(len(seen) + 1) - numbers[-1]) ** 2
    complete = cohort.counts * cohort.profiled.all(axis=1)
    if cohort.gaps is not None and complete.sum() < FEWEST_SAMPLES:
        complete[:] = 0
    samples = np.append(of_genes(cohort.profiled, cohort.counts), [complete.sum()] * len(numbers))
    samples[samples == 0] = np.nan
    totals = of_genes(cohort.genotypes, cohort.counts), of_numbers(cohort.genotypes, complete)
    observed = np.concatenate(totals) / samples
    # No count is ever free of error, even of what the model holds to be impossible.
    variances = np.maximum(np.append((predicted * (1 - predicted))[:-1], spread), 1 / samples)
    errors = np.sqrt(variances * (1 / samples + 1 / (draws or np.inf)))
    pairs = commonest[within[0]], commonest[within[1]]
    return Shares(cohort.genes, pairs, observed, predicted, errors, draws)


def _predicted(model: SCM, effort: Effort, seed: Seed) -> tuple[Bools, Floats, int | None]:
    """Genotypes with their weights, and the number of tumours if they were simulated."""
    genes, members, weights = model.genes, model.members, model.weights
    if effort.members and len(members) > effort.members:
        evenly = (np.arange(effort.members) + 0.5) / effort.members
        model = Ensemble(members[place] for place in np.searchsorted(weights.cumsum(), evenly))
        members, weights = model.members, model.weights
    strata = len(model.covariates.strata) if model.covariates else 1
    if strata * len(members) << len(genes) <= effort.genotypes:
        frequencies = exact_frequencies(model, None, None, NO_BUDGET)
    else:
        # In order of name, so that the order of the columns does not decide the draws.
        by_name = Ensemble((in_gene_order(one, tuple(sorted(genes))) for one in members), weights)
        frequencies = simulated(by_name, effort.draws, seed, None, None)
    rows, shares = [np.zeros((0, len(genes)), dtype=bool)], [np.zeros(0)]
    for space, values in frequencies.pieces:
        occurring = np.flatnonzero(values)
        rows.append(space.scope.widened(space.rows(occurring)))
        shares.append(values[occurring])
    column = {gene: place for place, gene in enumerate(frequencies.genes)}
    in_order = np.vstack(rows)[:, [column[gene] for gene in genes]]
    return in_order, np.concatenate(shares), frequencies.draws
