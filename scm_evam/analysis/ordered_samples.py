"""Trees and pairs drawn from a timed model: data that show the order of mutations."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scm_evam.analysis.members import allotted, allotted_branches, weighted
from scm_evam.data.pairs import Pairs
from scm_evam.data.trees import ROOT, Tree, Trees
from scm_evam.engine.branching.rates import require_branching
from scm_evam.engine.branching.simulation import Branching, Generation
from scm_evam.engine.moves import first_genotype, start_row
from scm_evam.engine.simulation.noise import Seed, generator_of, prior_noise
from scm_evam.engine.simulation.simulator import Simulator, Tumours, require_room
from scm_evam.model.errors import InputError, Parameter, TooLargeError, checked_count
from scm_evam.model.genotypes import Floats
from scm_evam.model.sampling_times import Time
from scm_evam.model.scm import SCM, require_model

# The parents and the drivers of a tree's clones.
Shape = tuple[tuple[int, ...], tuple[tuple[str, ...], ...]]

MOST_CLONES = 2_000_000
_MOST_TRIES = 1000


def sample_trees(
    model: SCM, n: int, seed: Seed = 0, time: Time = None, *, bare: bool = True
) -> Trees:
    """Draw mutation trees, in which a clone stays when it gives rise to another.

    Parameters
    ----------
    model : SCM
        A timed model, treated or not. Each tree of an ensemble comes from a member drawn by
        weight. A subclone that a late kill removes is left out, unless a descendant lives.
    n : int
        The number of trees.
    seed : int, numpy.random.Generator or None, default 0
        The same seed gives the same trees.
    time : float, list of float or frozen scipy.stats distribution, optional
        When tumours are sampled. By default the model's own sampling applies.
    bare : bool, default True
        Whether to keep the trees that have no mutation. Real cohorts have none of those.

    Returns
    -------
    Trees
        One tree for each patient.

    Raises
    ------
    InputError
        If the model is not timed, or inactivates a gene after time 0.
    TooLargeError
        If the trees would have over 2 million subclones in all.

    Examples
    --------
    >>> import scm_evam as se
    >>> trees = sample_trees(se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0}), 50, bare=False)
    >>> sorted({tree.drivers for tree in trees})
    [(('A',),), (('A',), ('B',))]
    """
    require_model(model)
    n, rng = checked_count(n, "n"), generator_of(seed)
    for _, member in weighted(model):
        require_branching(member)
    shapes: list[Shape] = []
    for _ in range(_MOST_TRIES):
        drawn = [shape for shape in _shapes(model, n, rng, time) if bare or shape[0]]
        shapes += [drawn[position] for position in rng.permutation(len(drawn))]
        if len(shapes) >= n:
            named = zip(_patients(n), shapes, strict=False)
            return Trees(model.genes, tuple(Tree(name, name, *shape) for name, shape in named))
    raise InputError(f"fewer than 1 in {_MOST_TRIES:,} of this model's trees have a mutation")


def _shapes(model: SCM, n: int, rng: np.random.Generator, time: Time) -> Iterator[Shape]:
    """Genes that are activated from the start make a tree's trunk."""
    room = MOST_CLONES
    for member, branch, tumours in allotted_branches(model, n, rng):
        origin = first_genotype(member, branch.phases[0], start_row(member, None))
        if origin is None:
            yield from [((), ())] * tumours
            continue
        growth = Branching(model.genes, branch, origin, member.clock.sampling(time))
        generations = []
        for clones in growth.generations(tumours, rng):
            generations.append(clones)
            if (room := room - len(clones.born)) < 0:
                raise TooLargeError(
                    f"these trees have over {MOST_CLONES:,} subclones; draw fewer, or give an "
                    "earlier ",
                    Parameter("time"),
                )
        trunk = tuple(np.array(model.genes, dtype=object)[origin[0]])
        yield from _assembled(generations, model.genes, trunk)


def _assembled(
    generations: list[Generation], genes: tuple[str, ...], trunk: tuple[str, ...]
) -> Iterator[Shape]:
    seen = [clones.is_alive for clones in generations]
    for depth in reversed(range(1, len(generations))):
        seen[depth - 1][generations[depth].parent[seen[depth]]] = True
    parents = [[ROOT] if trunk and lives else [] for lives in seen[0]]
    drivers = [[trunk] * len(own) for own in parents]
    places = [0 if trunk else ROOT] * len(parents)
    for clones, kept in zip(generations[1:], seen[1:], strict=True):
        above, places = places, [-1] * len(kept)
        for row in np.flatnonzero(kept).tolist():
            tumour = clones.tumour[row]
            places[row] = len(parents[tumour])
            parents[tumour].append(above[clones.parent[row]])
            drivers[tumour].append((genes[clones.gene[row]],))
    return zip(map(tuple, parents), map(tuple, drivers), strict=True)


def sample_pairs(model: SCM, n: int, seed: Seed = 0, time: Time = None) -> Pairs:
    """Draw two samples from each of some tumours. The first is at the model's own sampling.

    Parameters
    ----------
    model : SCM
        A timed model, treated or not. Each pair of an ensemble comes from a member drawn by weight.
        Times of treatment count from the tumour's beginning.
    n : int
        The number of tumours.
    seed : int, numpy.random.Generator or None, default 0
        The same seed gives the same pairs.
    time : float, list of float or frozen scipy.stats distribution, optional
        The time between the two samples, which each pair records. By default the model's own
        sampling applies once more, and the pairs have no times.

    Returns
    -------
    Pairs
        A pair for each tumour. One that a kill ends has no second sample, and is left out.

    Raises
    ------
    InputError
        If the model is not timed, or no tumour lives to its second sample.

    Examples
    --------
    >>> import scm_evam as se
    >>> pairs = sample_pairs(se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0}), 50, time=2)
    >>> bool((pairs.after >= pairs.before).all()), float(pairs.times[0])
    (True, 2.0)
    """
    require_model(model)
    n, rng = checked_count(n, "n"), generator_of(seed)
    require_room(model, 2 * n)
    if not all(member.clock.has_rates for member in model.members):
        raise InputError("pairs are drawn from a timed model, such as an MHN")
    members = allotted(model.weights, n, rng)
    parts = [_twice(model.members[position], count, rng, time) for position, count in members]
    firsts, seconds, gaps = zip(*parts, strict=True)
    before, after = Tumours.joined(firsts), Tumours.joined(seconds)
    rows = rng.permutation(np.flatnonzero(~after.extinct))
    if not len(rows):
        raise InputError(f"none of the {n:,} tumours lives to its second sample")
    if len(rows) < n:
        logging.getLogger(__name__).warning(f"{n - len(rows):,} of {n:,} tumours died out.")
    times = np.full(len(rows), np.nan) if time is None else np.concatenate(gaps)[rows]
    return Pairs(
        model.genes, before.present[rows], after.present[rows], times, _patients(len(rows))
    )


def _twice(
    model: SCM, n: int, rng: np.random.Generator, time: Time
) -> tuple[Tumours, Tumours, Floats]:
    """The same noise gives the same course, which is then followed for longer."""
    simulator = Simulator(model, start_row(model, None))
    noise = prior_noise(model, n, rng, model.clock.default_sampling())
    first, gaps = simulator.run(noise), model.clock.sampling(time).draw(rng, n)
    if np.isinf(gaps).any():
        raise InputError("the two samples of a pair are a finite ", Parameter("time"), " apart")
    if time is None:
        return first, simulator.run(replace(noise, sampling=noise.sampling + gaps)), gaps
    return first, simulator.run(replace(noise, sampling=first.time + gaps, fixed=True)), gaps


def _patients(n: int) -> tuple[str, ...]:
    return tuple(str(number) for number in range(1, n + 1))
