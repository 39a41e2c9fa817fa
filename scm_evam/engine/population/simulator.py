"""Tumours that are grown as populations of cells, and then sampled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scm_evam.engine.exact.sweeps import Array
from scm_evam.engine.machine import in_threads, progress
from scm_evam.engine.moves import split_at
from scm_evam.engine.population.growth import Clones, Growth
from scm_evam.engine.population.settings import Population
from scm_evam.engine.simulation.noise import Seed, generator_of
from scm_evam.engine.simulation.simulator import require_room
from scm_evam.engine.simulation.variables import Tumours, Watch
from scm_evam.model.errors import InputError, Parameter
from scm_evam.model.genotypes import FITNESS, Bools, Floats, Ints
from scm_evam.model.sampling_times import LongRun, Time, as_sampling
from scm_evam.model.scm import SCM

# Without a time, a tumour has so many generations to be detected or to die out.
LONGEST_WAIT = 100_000.0
_TUMOURS_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class Lots:
    """What is drawn for each tumour before it grows. Only `branch` depends on the treatment."""

    seeds: Array
    times: Floats
    cell: Floats
    branch: Ints

    @classmethod
    def drawn(cls, model: SCM, population: Population, n: int, seed: Seed, time: Time) -> "Lots":
        require_cells(model, population, time)
        rng = generator_of(seed)
        seeds, (cell, stratum, coin) = (
            rng.integers(1 << 64, size=n, dtype=np.uint64),
            rng.random((3, n)),
        )
        times = np.full(n, LONGEST_WAIT) if time is None else as_sampling(time).draw(rng, n)
        # Each arm has a branch for each stratum that has patients.
        shares = np.reshape([branch.weight for branch in model.branches], (len(model.arms), -1))
        arms, strata = _picked(shares.sum(axis=1), coin), _picked(shares.sum(axis=0), stratum)
        return cls(seeds, times, cell, arms * shares.shape[1] + strata)


def require_cells(model: SCM, population: Population, time: Time) -> None:
    """Refuse what cannot be grown as a population."""
    if not isinstance(population, Population):
        raise InputError(Parameter("population"), f" must be a Population, not {population!r}")
    if FITNESS not in model.natural or not model.clock.has_rates:
        raise InputError(
            f"clones compete by their fitness, and this {model.title} has none; fit a landscape, "
            "or use to_landscape on a CBN or H-ESBCN"
        )
    model.clock.require_accumulation("a population of cells")
    if time is not None and isinstance(as_sampling(time), LongRun):
        raise InputError(
            "a population has no long run; give a number of generations as ", Parameter("time")
        )
    if time is None and population.detection_size is None:
        raise InputError(
            "a population is sampled at a number of generations or of cells; give ",
            Parameter("time"),
            " or ",
            Parameter("detection_size"),
        )


def grown(
    model: SCM,
    population: Population,
    n: int,
    seed: Seed,
    time: Time,
    start: Bools,
    watch: Watch | None = None,
) -> Tumours:
    """With one integer seed, a tumour has the same random numbers under every treatment.

    A tumour hits the watched genotype if that is its largest clone at some time before sampling.
    `ever` marks the genes of its largest clones and of its sample.
    """
    return grown_with_leaders(model, population, n, seed, time, start, watch)[0]


def grown_with_leaders(
    model: SCM,
    population: Population,
    n: int,
    seed: Seed,
    time: Time,
    start: Bools,
    watch: Watch | None = None,
) -> tuple[Tumours, Clones]:
    """Beside the tumours, each clone that became the largest of its own."""
    require_room(model, n)
    lots, since = Lots.drawn(model, population, n, seed, time), watch.since if watch else 0
    present, extinct, hit = np.zeros((n, len(model.genes)), bool), *np.zeros((2, n), bool)
    strata = np.array([branch.stratum for branch in model.branches])[lots.branch]
    tumours = Tumours(present, extinct, np.zeros(n), present.copy(), hit, strata)

    def follow(batch: tuple[Sequence[Growth], Ints]) -> Clones:
        growths, rows = batch
        clones, leaders = Clones.founders(len(rows), start, population), []
        for growth in growths:
            phase, due = growth.phase, lots.times[rows]
            seeds, ends = lots.seeds[rows], np.minimum(due, phase.ends)
            going = np.unique(clones.tumour)
            clones, times, detected = growth.run(clones, seeds, phase.begins, ends)
            led, clones = clones[clones.cells == 0], clones[clones.cells > 0]
            leaders.append(Clones(rows[led.tumour], led.present, led.cells))
            if watch and phase.begins >= since:
                hit[rows[led.tumour[(led.present == watch.focal).all(axis=1)]]] = True
            tumours.time[rows[going]] = times[going]
            extinct[rows[np.setdiff1d(going, clones.tumour)]] = True
            is_sampled = (detected | (due < phase.ends))[clones.tumour]
            if time is None and not detected[clones.tumour[is_sampled]].all():
                raise _never_detected(population)
            sampled, genotypes = _biopsies(clones[is_sampled], population, lots.cell[rows])
            present[rows[sampled]] = genotypes
            clones = clones[~is_sampled]
        return Clones.joined(leaders)

    batches = []
    # The last branch has every intervention, so that a refusal does not depend on the draw.
    for position in np.union1d(lots.branch, len(model.branches) - 1):
        phases = split_at(model.branches[position].phases, since)
        growths = [Growth(model, phase, population, start) for phase in phases]
        rows = np.flatnonzero(lots.branch == position)
        starts = range(0, len(rows), _TUMOURS_AT_ONCE)
        batches += [(growths, rows[first : first + _TUMOURS_AT_ONCE]) for first in starts]
    leaders = Clones.joined(list(progress(in_threads(follow, batches), "growing", len(batches))))
    np.logical_or.at(tumours.ever, leaders.tumour, leaders.present)
    np.logical_or(tumours.ever, present, out=tumours.ever)
    return tumours, leaders


def _biopsies(clones: Clones, population: Population, cell: Floats) -> tuple[Ints, Bools]:
    """The tumours that have any of these clones, and their samples. `cell` is uniform noise."""
    tumours, first = np.unique(clones.tumour, return_index=True)
    totals = np.add.reduceat(clones.cells, first)
    if population.biopsy == "cell":
        running = clones.cells.cumsum()
        chosen = running[first] - clones.cells[first] + np.floor(cell[tumours] * totals)
        return tumours, clones.present[np.searchsorted(running, chosen, side="right")]
    carriers = np.add.reduceat(clones.present * clones.cells[:, None], first)
    return tumours, 2 * carriers >= totals[:, None]


def _picked(shares: Floats, uniform: Floats) -> Ints:
    return np.searchsorted(shares.cumsum()[:-1], uniform, side="right")


def _never_detected(population: Population) -> InputError:
    return InputError(
        f"some tumours neither reach {population.detection_size:,} cells nor die out in "
        f"{LONGEST_WAIT:,.0f} generations; say when to sample those, with ",
        Parameter("time"),
    )
