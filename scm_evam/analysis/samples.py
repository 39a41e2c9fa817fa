"""Tumours drawn from a model, or from all the members of an ensemble."""

import numpy as np
import pandas as pd

from scm_evam.analysis.competing_clones import able_to_grow, note_crowding
from scm_evam.analysis.members import allotted, member_count, weighted
from scm_evam.engine.distribution import Distribution
from scm_evam.engine.moves import can_go_extinct, start_row
from scm_evam.engine.population.settings import Population
from scm_evam.engine.population.simulator import grown, require_cells
from scm_evam.engine.simulation.noise import Seed, generator_of
from scm_evam.engine.simulation.simulator import Tumours, drawn, require_room
from scm_evam.model.errors import checked_count
from scm_evam.model.genotypes import Genotype, Ints
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM, require_model


def sample(
    model: SCM,
    n: int,
    seed: Seed = 0,
    time: Time = None,
    start: Genotype | None = None,
    *,
    covariates: bool = False,
    population: Population | None = None,
) -> pd.DataFrame:
    """Draw a cohort of tumours by running the model's structural equations.

    Parameters
    ----------
    model : SCM
        The model, treated or not. Each tumour of an ensemble comes from a member drawn by weight.
    n : int
        The number of tumours.
    seed : int, numpy.random.Generator or None, default 0
        The same seed gives the same cohort.
    time : float, list of float, frozen scipy.stats distribution or "stationary", optional
        When tumours are sampled; "stationary" is the long run. By default the model's own sampling
        applies.
    start : str or collection of str, optional
        The genotype in which every tumour begins. By default it is the wild type.
    covariates : bool, default False
        Whether to add a column for each of the model's covariates, with each patient's value.
    population : Population, optional
        Grow each tumour as a population of cells in which clones compete. That is simulated, needs
        a fitness variable, and counts time in generations. An ensemble uses its landscapes.

    Returns
    -------
    pandas.DataFrame
        A row for each tumour and a 0/1 column for each gene, with a column `extinct` if tumours
        can go extinct.

    Raises
    ------
    InputError
        If `time` or `start` has no meaning for the model, or the cohort would not fit in memory.

    Examples
    --------
    >>> import scm_evam as se
    >>> sample(se.example("figure1").do({"A": 0}), 1000).sum().loc[["A", "C", "D"]].tolist()
    [0, 0, 0]
    """
    require_model(model)
    n, rng = checked_count(n, "n", 0), generator_of(seed)
    model = able_to_grow(model, population)
    tumours, mortal, members = _tumours(model, max(n, 1), rng, time, start, population)
    # Shuffled, so that any part of the cohort is a sample of the whole ensemble.
    rows = rng.permutation(n) if member_count(model) > 1 else slice(n)
    frame = pd.DataFrame(tumours.present[rows].astype(int), columns=list(model.genes), copy=False)
    if mortal:
        frame["extinct"] = tumours.extinct[rows].astype(int)
    if covariates and model.covariates:
        strata = [member.covariates.strata for member in model.members if member.covariates]
        patients = zip(members[rows].tolist(), tumours.stratum[rows].tolist(), strict=True)
        values = [strata[member][stratum] for member, stratum in patients]
        return frame.join(pd.DataFrame(values, columns=list(model.covariates.names)))
    return frame


def simulated(
    model: SCM,
    n: int,
    seed: Seed,
    time: Time,
    start: Genotype | None,
    population: Population | None = None,
) -> Distribution:
    """The frequencies among `n` simulated tumours."""
    tumours, mortal, _ = _tumours(able_to_grow(model, population), n, seed, time, start, population)
    return Distribution.counted(model.genes, tumours.present, tumours.extinct, mortal)


def _tumours(
    model: SCM,
    n: int,
    seed: Seed,
    time: Time,
    start: Genotype | None,
    population: Population | None,
) -> tuple[Tumours, bool, Ints]:
    """The tumours, member by member, whether any can go extinct, and the member of each."""
    require_room(model, n)
    note_crowding(model, population)
    mortal = population is not None
    # Every member is asked, so that neither a refusal nor a column depends on the draw.
    for _, member in weighted(model):
        mortal |= can_go_extinct(member, start_row(member, start))
        member.clock.sampling(time)
        if population is not None:
            require_cells(member, population, time)
    rng, members = generator_of(seed), model.members
    parts, counts = [], np.zeros(len(members), np.intp)
    for position, count in allotted(model.weights, n, rng):
        member, first = members[position], start_row(members[position], start)
        if population is None:
            parts.append(drawn(member, count, rng, time, first))
        else:
            parts.append(grown(member, population, count, rng, time, first))
        counts[position] = count
    return Tumours.joined(parts), mortal, np.repeat(np.arange(len(members)), counts)
