"""Intervening beside conditioning, as in the paper's Fig. 1."""

import numpy as np
import pandas as pd

from scm_evam.analysis.competing_clones import able_to_grow
from scm_evam.analysis.computation import Computation
from scm_evam.analysis.members import member_count
from scm_evam.analysis.probabilities import exact_frequencies, simulated_frequencies
from scm_evam.analysis.results import COMPARED, Comparison
from scm_evam.engine.distribution import Distribution
from scm_evam.engine.exact.storage import Budget
from scm_evam.engine.population.settings import Population
from scm_evam.engine.simulation.noise import Seed
from scm_evam.model.errors import InputError
from scm_evam.model.genotypes import (
    EXTINCT,
    Genotype,
    as_labels,
    distinct,
    names_in,
    reading_order,
)
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM, require_model

MOST_ROWS = 1 << 22


def compare(
    model: SCM,
    genes: Genotype,
    *,
    time: Time = None,
    start: Genotype | None = None,
    top: int | None = None,
    population: Population | None = None,
    method: str = "auto",
    n: int | None = None,
    seed: Seed = 0,
) -> pd.DataFrame:
    """Set intervening on genes beside conditioning on their absence, as in the paper's Fig. 1.

    Parameters
    ----------
    model : SCM
        The model, treated or not. In an ensemble, conditioning reweights the members by how
        likely each makes the absence, and intervening does not.
    genes : str or collection of str
        The genes that are set to 0, or observed to be 0.
    time : float, list of float, frozen scipy.stats distribution or "stationary", optional
        When tumours are sampled; "stationary" is the long run. By default the model's own sampling
        applies.
    start : str or collection of str, optional
        The genotype in which every tumour begins. By default it is the wild type.
    top : int, optional
        Keep only this many of the likeliest genotypes. Without it, a table of over 4 million rows
        keeps the likeliest 100,000.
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
    pandas.DataFrame
        A row for each genotype, with its frequency at `baseline`, after the `do`, and
        `conditioned` on the absence. If they are simulated, each column has its standard error.
        ``attrs["marginals"]`` has the same columns for each gene, ``attrs["exact"]`` says whether
        the table is exact, ``attrs["complete"]`` whether it has all its rows, and
        ``attrs["members"]`` how many models it is the mean of.

    Raises
    ------
    InputError
        If a gene is unknown, or no tumour lacks the genes.
    TooLargeError
        If the method is "exact" and the answer would not fit in memory.

    Examples
    --------
    >>> import scm_evam as se
    >>> compare(se.example("figure1"), "C").loc["B"].round(3).to_dict()
    {'baseline': 0.15, 'do': 0.15, 'conditioned': 0.231}
    """
    computation = Computation(method, n, seed)
    return comparison_of(model, genes, time, start, top, computation, population).to_frame()


def comparison_of(
    model: SCM,
    genes: Genotype,
    time: Time,
    start: Genotype | None,
    top: int | None,
    computation: Computation,
    population: Population | None = None,
) -> Comparison:
    require_model(model)
    model, computation = able_to_grow(model, population), computation.for_tumours(population)
    absent = dict.fromkeys(names_in(genes), 0)
    if not absent:
        raise InputError("name at least one gene to compare do with conditioning on")
    models = model, model.do(absent)

    def exactly(budget: Budget) -> list[Distribution]:
        halved = Budget(budget.work, budget.memory / 2)
        return [exact_frequencies(one, time, start, halved) for one in models]

    def by_simulation() -> list[Distribution]:
        return [simulated_frequencies(one, time, start, computation, population) for one in models]

    baseline, treated = computation.run(exactly, by_simulation)
    columns = dict(zip(COMPARED, (baseline, treated, baseline.given(absent)), strict=True))
    if top is None and baseline.occupied > MOST_ROWS:
        top = 100_000
    present = distinct(np.vstack([column.support(top) for column in columns.values()]))[0]
    present = present[reading_order(present)]
    index = pd.Index(as_labels(present, model.genes), name="genotype")
    table = pd.DataFrame({name: column.at(present) for name, column in columns.items()}, index)
    complete = top is None or len(table) < top
    if top is not None:
        table = table.iloc[np.argsort(-table.max(axis=1).to_numpy(), kind="stable")[:top]]
    if baseline.can_go_extinct or treated.can_go_extinct:
        table.loc[EXTINCT] = [column.extinct for column in columns.values()]
    if not baseline.exact:
        for name, column in columns.items():
            table[f"{name}_standard_error"] = column.errors_of(table[name].to_numpy())
    marginals = pd.DataFrame({name: column.marginals() for name, column in columns.items()})
    return Comparison(
        table,
        marginals,
        tuple(absent),
        bool(model.interventions),
        baseline.exact,
        complete,
        member_count(model),
    )
