"""The clones of one tumour over time."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from scm_evam.engine.moves import start_row
from scm_evam.engine.population.growth import Clones, Growth
from scm_evam.engine.population.settings import Population
from scm_evam.engine.population.simulator import Lots
from scm_evam.engine.simulation.noise import Seed
from scm_evam.model.errors import checked_count, checked_number
from scm_evam.model.genotypes import (
    FITNESS,
    Bools,
    Floats,
    Genotype,
    as_keys,
    as_labels,
    distinct,
    find_keys,
)
from scm_evam.model.schedule import Phase
from scm_evam.model.scm import SCM, require_model

OTHER = "(other)"
_MOST_POINTS = 100_000


def clone_history(
    model: SCM,
    population: Population,
    time: float,
    seed: Seed = 0,
    *,
    start: Genotype | None = None,
    points: int = 400,
    least_share: float = 0.01,
) -> pd.DataFrame:
    """Grow one tumour, and count the cells of each clone as time goes by.

    Parameters
    ----------
    model : SCM
        A model with a fitness variable, treated or not. Of an ensemble, the best model is used if
        it has one, and otherwise the heaviest member that does.
    population : Population
        How the tumour grows.
    time : float
        The last time, in generations. A tumour that is detected or dies out ends earlier.
    seed : int, numpy.random.Generator or None, default 0
        With the same seed and time, a treated tumour is the untreated one until treatment begins.
    start : str or collection of str, optional
        The genotype of the first cells. By default it is the wild type.
    points : int, default 400
        The number of equal spans between counts. Cells are also counted when a treatment begins
        or ends, just after it has acted.
    least_share : float, default 0.01
        The clones that never have this share of the cells are added up in the column "(other)".

    Returns
    -------
    pandas.DataFrame
        The number of cells, with a row for each time and a column for each genotype, in the order
        in which they grew large. Its ``attrs`` have the `population` and the `treatments` that
        reached this tumour, each with its `name`, `at` and `until`.

    Raises
    ------
    InputError
        If the model has no fitness variable, or an intervention has no meaning for cells.

    Examples
    --------
    >>> import scm_evam as se
    >>> model = se.landscape({"WT": 1.0, "A": 1.2})
    >>> history = clone_history(model, se.Population(mutation_rate=1e-3), 200)
    >>> list(history.idxmax(axis=1).unique())
    ['WT', 'A']
    """
    require_model(model)
    by_weight = (model.members[place] for place in np.argsort(-model.weights, kind="stable"))
    model = next((one for one in (model.best, *by_weight) if FITNESS in one.natural), model.best)
    time, least_share = checked_number(time, "time"), checked_number(least_share, "least_share", 1)
    points = checked_count(checked_number(points, "points", _MOST_POINTS), "points")
    lots, grid = Lots.drawn(model, population, 1, seed, time), np.linspace(0, time, points + 1)
    branch, first = model.branches[lots.branch[0]], start_row(model, start)
    counts, large = {}, []
    for moment, clones in _counted(model, population, branch.phases, first, lots, grid):
        counts[moment] = as_keys(clones.present), clones.cells
        large.append(clones.present[clones.cells >= least_share * clones.cells.sum()])
    shown, which = distinct(np.concatenate(large))
    # The last column takes the clones that are not found.
    cells = np.zeros((len(counts), len(shown) + 1), dtype=np.int64)
    for row, (keys, sizes) in zip(cells, counts.values(), strict=True):
        np.add.at(row, find_keys(as_keys(shown), keys), sizes.astype(np.int64))
    labels, order = [*as_labels(shown, model.genes), OTHER], [*pd.unique(which), -1]
    history = pd.DataFrame(cells, pd.Index(counts, name="time"), labels).iloc[:, order]
    history.attrs = {
        "population": str(population),
        "treatments": [
            {"name": str(entry.operator), "at": entry.at, "until": entry.until}
            for entry in itertools.compress(model.interventions, branch.applied)
        ],
    }
    return history


def _counted(
    model: SCM,
    population: Population,
    phases: Sequence[Phase],
    start: Bools,
    lots: Lots,
    grid: Floats,
) -> Iterator[tuple[float, Clones]]:
    """A moment at which a phase begins comes twice: before it has acted, and after."""
    clones = Clones.founders(1, start, population)
    for phase in phases:
        if phase.begins > grid[-1]:
            return
        growth, last = Growth(model, phase, population, start), min(phase.ends, grid[-1])
        inside = grid[(phase.begins < grid) & (grid < last)]
        for begins, ends in itertools.pairwise([phase.begins, phase.begins, *inside, last]):
            clones, times, detected = growth.run(clones, lots.seeds, begins, np.array([ends]))
            clones = clones[clones.cells > 0]
            yield float(times[0]), clones
            if detected[0] or not len(clones.cells):
                return
