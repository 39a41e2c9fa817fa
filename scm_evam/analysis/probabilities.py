"""Frequencies, and the probability of an event under intervention and observation."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from scm_evam.analysis.ancestry import Ancestry
from scm_evam.analysis.computation import Computation
from scm_evam.analysis.effects import exact_carriers
from scm_evam.analysis.members import member_budget, mixture, weighted
from scm_evam.analysis.samples import simulated
from scm_evam.analysis.treatments import Treatments
from scm_evam.engine.distribution import Distribution, require_possible
from scm_evam.engine.exact.chain import Chain, FirstVisits
from scm_evam.engine.exact.storage import Budget
from scm_evam.engine.moves import start_row
from scm_evam.engine.population.settings import Population
from scm_evam.engine.simulation.noise import Seed
from scm_evam.model.genotypes import (
    Bools,
    Floats,
    Genotype,
    as_condition,
    as_rows,
    require_known,
)
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM, require_model

States = Mapping[str, int]


class Probability(float):
    """A float that says whether it is `exact`, and otherwise its `standard_error`."""

    exact: bool = True
    standard_error: float = 0.0

    def __repr__(self) -> str:
        return str(self) if self.exact else f"{self:.4g} ± {self.standard_error:.2g} (simulated)"

    def __str__(self) -> str:
        return str(float(self))


def predict(
    model: SCM,
    *,
    time: Time = None,
    start: Genotype | None = None,
    population: Population | None = None,
    method: str = "auto",
    n: int | None = None,
    seed: Seed = 0,
) -> Distribution:
    """Predict the frequency of each genotype among sampled tumours.

    Parameters
    ----------
    model : SCM
        The model, treated or not. An ensemble gives the weighted mean over its members.
    time : float, list of float, frozen scipy.stats distribution or "stationary", optional
        When tumours are sampled; "stationary" is the long run. By default the model's own sampling
        applies.
    start : str or collection of str, optional
        The genotype in which every tumour begins. By default it is the wild type.
    population : Population, optional
        Grow each tumour as a population of cells in which clones compete. That is simulated, needs
        a fitness variable, and counts time in generations. An ensemble uses its landscapes.
    method : {"auto", "exact", "simulate"}, default "auto"
        How to compute. "auto" is exact within a budget of time and memory, and simulates past it.
    n : int, optional
        The number of tumours to simulate, which the members of an ensemble share. By default it is
        100,000, or 1,000 populations.
    seed : int, numpy.random.Generator or None, default 0
        The same seed gives the same simulation.

    Returns
    -------
    Distribution
        The frequencies, which say whether they are `exact`. Their `marginals` are exact whenever
        each gene has few enough ancestors.

    Raises
    ------
    InputError
        If `time` or `start` has no meaning for the model.
    TooLargeError
        If the method is "exact" and the answer would not fit in memory.

    Examples
    --------
    >>> import scm_evam as se
    >>> predict(se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0}))["A, B"]
    0.375
    """
    require_model(model)
    computation = Computation(method, n, seed).for_tumours(population)
    return computation.run(
        lambda budget: exact_frequencies(model, time, start, budget),
        lambda: simulated_frequencies(model, time, start, computation, population),
    )


def simulated_frequencies(
    model: SCM,
    time: Time,
    start: Genotype | None,
    computation: Computation,
    population: Population | None,
) -> Distribution:
    """A gene's frequency needs only its ancestors, so that may still be exact."""
    frequencies = simulated(model, computation.draws, computation.seed, time, start, population)

    def marginals(budget: Budget) -> Floats:
        share, total = member_budget(model, budget), np.zeros(len(model.genes))
        for weight, member in weighted(model):
            untreated = Treatments(member, as_rows([()], model.genes), start_row(member, start))
            sampling = member.clock.sampling(time)
            total += weight * exact_carriers(untreated, model.genes, sampling, share)[0][0]
        return total

    return replace(frequencies, exact_marginals=computation.run(marginals, lambda: None))


def exact_frequencies(
    model: SCM, time: Time, start: Genotype | None, budget: Budget
) -> Distribution:
    share = member_budget(model, budget)
    return mixture(model, lambda member: _chain(member, start).within(share).frequencies(time))


def hitting(model: SCM, *, start: Genotype | None = None, since: float = 0) -> Distribution:
    """Give the probability that a tumour is ever in each genotype, whenever it is sampled.

    Parameters
    ----------
    model : SCM
        The model, treated or not. An ensemble gives the weighted mean over its members.
    start : str or collection of str, optional
        The genotype in which every tumour begins. By default it is the wild type.
    since : float, default 0
        Count only visits from this time on.

    Returns
    -------
    Distribution
        The exact hitting probabilities. For an untimed model they are a heuristic (App. C.6).

    Raises
    ------
    InputError
        If `start` or `since` has no meaning for the model.
    TooLargeError
        If the answer would not fit in memory.

    Examples
    --------
    >>> import scm_evam as se
    >>> hitting(se.cbn({"A": [], "B": []}, {"A": 1.0, "B": 3.0}))["B"]
    0.75
    """
    require_model(model)

    def first_hit(row: Bools) -> float:
        return sum(weight * _chain(one, start).hit(row, since) for weight, one in weighted(model))

    visits = mixture(model, lambda member: _chain(member, start).hitting(since))
    # Where visits can repeat, the sums only say which genotypes occur, and each needs its own run.
    if isinstance(visits, FirstVisits) or not all(one.clock.accumulates for one in model.members):
        return FirstVisits(visits.genes, visits.pieces, visits.name, hit=first_hit)
    return visits


def probability(
    model: SCM,
    event: States,
    do: States | None = None,
    given: States | None = None,
    *,
    time: Time = None,
    start: Genotype | None = None,
    population: Population | None = None,
    method: str = "auto",
    n: int | None = None,
    seed: Seed = 0,
) -> Probability:
    """Give the probability of an event, after an intervention and given an observation.

    An extinct population matches no event and no `given`.

    Parameters
    ----------
    model : SCM
        The model, treated or not. In an ensemble, `given` reweights the members by how likely
        each makes it.
    event : mapping of str to int
        The states of some genes at sampling, as in ``{"A": 1, "B": 0}``.
    do : mapping of str to int, optional
        Genes that are held at 0 or 1 from the start.
    given : mapping of str to int, optional
        States that are observed at sampling, after the `do`.
    time : float, list of float, frozen scipy.stats distribution or "stationary", optional
        When tumours are sampled; "stationary" is the long run. By default the model's own sampling
        applies.
    start : str or collection of str, optional
        The genotype in which every tumour begins. By default it is the wild type.
    population : Population, optional
        Grow each tumour as a population of cells in which clones compete. That is simulated, needs
        a fitness variable, and counts time in generations. An ensemble uses its landscapes.
    method : {"auto", "exact", "simulate"}, default "auto"
        How to compute. "auto" is exact within a budget of time and memory, and simulates past it.
    n : int, optional
        The number of tumours to simulate, which the members of an ensemble share. By default it is
        100,000, or 1,000 populations.
    seed : int, numpy.random.Generator or None, default 0
        The same seed gives the same simulation.

    Returns
    -------
    float
        The probability. It has the attributes `exact` and `standard_error`.

    Raises
    ------
    InputError
        If a gene is unknown, or `given` has probability 0.
    TooLargeError
        If the method is "exact" and the answer would not fit in memory.

    Examples
    --------
    >>> import scm_evam as se
    >>> round(probability(se.example("figure1"), {"A": 1}, do={"C": 0}), 3)
    0.5
    >>> round(probability(se.example("figure1"), {"A": 1}, given={"C": 0}), 3)
    0.231
    """
    require_model(model)
    states, seen = dict(as_condition(event, "the event")), dict(as_condition(given, "given"))
    require_known([*states, *seen], model.genes)
    treated = model.do(do) if do is not None else model
    computation = Computation(method, n, seed).for_tumours(population)

    def shares(frequencies: Distribution) -> Floats:
        condition = frequencies.probability(seen) if seen else 1.0
        return np.array([frequencies.probability(states | seen), condition])

    def exactly(budget: Budget) -> tuple[Floats, int | None]:
        share, total = member_budget(model, budget), np.zeros(2)
        for weight, member in weighted(treated):
            total += weight * shares(_enough_for(member, states, seen, time, start, share))
        return total, None

    def by_simulation() -> tuple[Floats, int | None]:
        frequencies = simulated(treated, computation.draws, seed, time, start, population)
        return shares(frequencies), frequencies.draws

    (joint, condition), draws = computation.run(exactly, by_simulation)
    require_possible(seen, condition, draws)
    compatible = all(seen.get(gene, state) == state for gene, state in states.items())
    result = Probability(min(joint / condition, 1) if compatible else 0)
    if draws:
        matching = draws * condition
        smoothed = (result * matching + 1) / (matching + 2)  # No count is ever free of error.
        result.exact, result.standard_error = False, math.sqrt(smoothed * (1 - smoothed) / matching)
    return result


def likelihood(model: SCM, genotype: Bools, start: Genotype | None) -> float:
    """The frequency of one row under one plain model's own sampling."""
    return float(_chain(model, start).below(genotype).frequencies().at(genotype)[0])


def _chain(model: SCM, start: Genotype | None) -> Chain:
    return Chain(model, start_row(model, start))


def _enough_for(
    model: SCM, event: States, given: States, time: Time, start: Genotype | None, budget: Budget
) -> Distribution:
    """Frequencies that are right for the event and the condition, from the least work."""
    chain, sampling = _chain(model, start).within(budget), model.clock.sampling(time)
    if len(event) == len(model.genes) and not given:
        genotype = as_rows([[gene for gene in event if event[gene]]], model.genes)
        return chain.below(genotype).sampled(sampling)
    needed = Ancestry(model, sampling).needed_for([*event, *given])
    return chain.following(needed).sampled(sampling)
