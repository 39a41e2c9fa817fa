"""What data show beside what a model predicts: genes, pairs, orders and numbers of mutations."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from scm_evam.analysis.probabilities import exact_frequencies
from scm_evam.analysis.samples import simulated
from scm_evam.data.cohort import Cohort, Data
from scm_evam.engine.exact.storage import NO_BUDGET
from scm_evam.engine.simulation.noise import Seed, generator_of
from scm_evam.fitting.checks.gains import Gains, in_pairs, in_trees
from scm_evam.fitting.checks.likelihood import cohort_for
from scm_evam.model.ensemble import Ensemble, in_gene_order
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.scm import SCM

# A misfit is gross if it is off by so much, and by so many standard errors more. That of the mean
# is a share of the mean. A number of mutations tells more about sampling than about the genes.
_TOLERANCE, _COUNT_TOLERANCE, _MEAN_TOLERANCE, _STANDARD_ERRORS = 0.1, 0.25, 0.2, 3
FEWEST_SAMPLES = 30
_MOST_TREES = 20_000
_JOINERS = {"pair": ", ", "order": " → "}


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
    """Each array has an entry for each thing that is checked.

    Its part is "cohort", "trees" or "pairs". Depending on its kind, `firsts` has one of the `genes`
    or a number, and `seconds` another gene. `observed` is NaN where the data cannot tell.
    """

    genes: tuple[str, ...]
    draws: int | None
    parts: np.ndarray
    kinds: np.ndarray
    firsts: Ints
    seconds: Ints
    observed: Floats
    predicted: Floats
    standard_error: Floats

    def item(self, row: int) -> str:
        kind, first = self.kinds[row], self.firsts[row]
        if kind in _JOINERS:
            return _JOINERS[kind].join([self.genes[first], self.genes[self.seconds[row]]])
        return (
            self.genes[first] if kind == "gene" else "mutations" if kind == "mean" else str(first)
        )

    @property
    def excess(self) -> Floats:
        """How far each is off beyond chance, in tolerances. Past 1, the misfit is gross."""
        tolerance = np.where(self.kinds == "mutations", _COUNT_TOLERANCE, _TOLERANCE)
        is_mean = self.kinds == "mean"
        tolerance[is_mean] = _MEAN_TOLERANCE * np.fmax(self.observed[is_mean], _TOLERANCE)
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
        is_named = (self.parts != "cohort") & (self.parts != self.parts[0]).any()
        items = [
            self.item(row) + (f" ({self.parts[row]})" if is_named[row] else "")
            for row in range(len(self.kinds))
        ]
        index = pd.MultiIndex.from_arrays([self.kinds, items], names=["kind", "item"])
        table = pd.DataFrame(columns, index).dropna(subset="observed")
        table.attrs.update(exact=self.draws is None, draws=self.draws)
        return table


def check(
    model: SCM, data: Data, *, weights: pd.Series | None = None, seed: Seed = 0
) -> pd.DataFrame:
    """Set what a cohort, trees or pairs show beside what the model predicts.

    The predictions are those that rankings rest on, so they leave out any sequencing errors. They
    are exact up to a million genotypes in all the members, and past that from 100,000 tumours.
    For trees and pairs they are from 20,000, and are about the genes that each of them gains.

    Parameters
    ----------
    model : SCM
        The model, treated or not. Tumours that go extinct are left out, as no cohort has them.
    data : pandas.DataFrame, Trees, Pairs, or a list of them
        A cohort has a 0/1 column for each of the model's genes, in any order. A gene or pair
        counts the samples in which it was profiled. Numbers of mutations count the samples without
        gaps, and are left out if gaps leave fewer than 30.
    weights : pandas.Series, optional
        The number of samples that each row stands for.
    seed : int, numpy.random.Generator or None, default 0
        For the simulation, if there is one.

    Returns
    -------
    pandas.DataFrame
        The index is `kind` and `item`. The kinds are "gene", "pair" (of the 300 commonest genes),
        "mutations" (the share with each number of them) and "mean" (their mean number). Trees
        and pairs have "order" in place of "mutations": the item "A → B" is the share that gain B
        in a lineage that has A. In a list, their items end in "(trees)" or "(pairs)". The columns
        are `observed`, `predicted`, the `standard_error` of their difference, `z`, and `gross`,
        which marks a misfit that is both large and beyond chance.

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
    return shares_of(model, cohort_for(model, data, weights=weights), THOROUGH, seed).to_frame()


def shares_of(model: SCM, cohort: Cohort, effort: Effort, seed: Seed = 0) -> Shares:
    """The cohort's genes are in the model's order."""
    model, seen = _thinned(model, effort), cohort.frequencies
    commonest = np.sort(np.lexsort((np.array(cohort.genes), -seen))[: effort.paired])
    if cohort.histories is None:
        return _compared(cohort, commonest, *_predicted(model, effort, seed))
    found, rng, n = [], generator_of(seed), min(effort.draws // 4, _MOST_TREES)
    if cohort.is_sample.any():
        found.append(shares_of(model, cohort.of_rows(cohort.is_sample), effort, rng))
    if cohort.histories.has_trees.any():
        found.append(_in_order("trees", cohort.genes, commonest, *in_trees(model, cohort, n, rng)))
    if cohort.histories.has_pairs.any():
        found.append(_in_order("pairs", cohort.genes, commonest, *in_pairs(model, cohort, n, rng)))
    arrays = ([getattr(part, field.name) for part in found] for field in fields(Shares)[2:])
    return Shares(cohort.genes, n, *map(np.concatenate, arrays))


def _in_order(
    part: str, genes: tuple[str, ...], commonest: Ints, seen: Gains, drawn: Gains
) -> Shares:
    """The genes that are gained are checked as those of a cohort are, and then their order."""
    size, draws = seen.weights.sum(), round(drawn.weights.sum())
    if not draws:
        raise InputError(f"the model gives almost no {part}: its tumours die out, or gain no gene")
    plain = _compared(Cohort(genes, *seen[:2]), commonest, *drawn[:2], draws)
    firsts, seconds = commonest[np.array(np.nonzero(~np.eye(len(commonest), dtype=bool)))]
    observed, predicted = seen.after[firsts, seconds] / size, drawn.after[firsts, seconds] / draws
    errors = _errors(predicted * (1 - predicted), size, draws)
    orders = np.full(len(firsts), "order"), firsts, seconds, observed, predicted, errors
    arrays = [getattr(plain, field.name) for field in fields(Shares)[3:]]
    joined: list[np.ndarray] = [
        np.concatenate([own[: -len(genes) - 2], more, own[-1:]])
        for own, more in zip(arrays, orders, strict=True)
    ]
    return Shares(genes, draws, np.full(len(joined[0]), part), *joined)


def _compared(
    cohort: Cohort, commonest: Ints, rows: Bools, weights: Floats, draws: int | None
) -> Shares:
    """The genes, the pairs, each number of mutations, and last their mean."""
    count, within = len(cohort.genes), np.triu_indices(len(commonest), 1)

    def of_genes(rows: Bools, weights: Floats) -> Floats:
        """The total weight of each gene and each pair."""
        states = rows.astype(float)
        paired = states[:, commonest]
        return np.append(weights @ states, ((paired.T * weights) @ paired)[within])

    def of_numbers(rows: Bools, weights: Floats) -> Floats:
        """The total weight of each number of mutations, and the total of those numbers."""
        counts = np.bincount(rows.sum(axis=1), weights, count + 1)
        return np.append(counts, counts @ np.arange(len(counts)))

    if not weights.sum():
        raise InputError("every tumour of this model goes extinct, so it predicts no cohort")
    numbers = of_numbers(rows, weights) / weights.sum()
    predicted = np.append(of_genes(rows, weights) / weights.sum(), numbers)
    spread = numbers[:-1] @ (np.arange(count + 1) - numbers[-1]) ** 2
    complete = cohort.counts * cohort.profiled.all(axis=1)
    if cohort.gaps is not None and complete.sum() < FEWEST_SAMPLES:
        complete[:] = 0
    samples = np.append(of_genes(cohort.profiled, cohort.counts), [complete.sum()] * len(numbers))
    samples[samples == 0] = np.nan
    totals = of_genes(cohort.genotypes, cohort.counts), of_numbers(cohort.genotypes, complete)
    observed = np.concatenate(totals) / samples
    errors = _errors(np.append((predicted * (1 - predicted))[:-1], spread), samples, draws)
    kinds = np.repeat(["gene", "pair", "mutations", "mean"], [count, len(within[0]), count + 1, 1])
    firsts, seconds = (
        np.concatenate([np.arange(count), commonest[side], np.arange(count + 2)]) for side in within
    )
    parts = np.full(len(kinds), "cohort")
    return Shares(cohort.genes, draws, parts, kinds, firsts, seconds, observed, predicted, errors)


def _errors(variances: Floats, samples: Floats | float, draws: int | None) -> Floats:
    # No count is ever free of error, even of what the model holds to be impossible.
    return np.sqrt(np.maximum(variances, 1 / samples) * (1 / samples + 1 / (draws or np.inf)))


def _thinned(model: SCM, effort: Effort) -> SCM:
    if not effort.members or len(model.members) <= effort.members:
        return model
    evenly = (np.arange(effort.members) + 0.5) / effort.members
    return Ensemble(model.members[k] for k in np.searchsorted(model.weights.cumsum(), evenly))


def _predicted(model: SCM, effort: Effort, seed: Seed) -> tuple[Bools, Floats, int | None]:
    """Genotypes with their weights, and the number of tumours if they were simulated."""
    genes, members, weights = model.genes, model.members, model.weights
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
