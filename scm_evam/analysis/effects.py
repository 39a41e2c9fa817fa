"""An objective's value under each of many treatments, exactly or with shared noise."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from scm_evam.analysis.ancestry import Ancestry, Genes
from scm_evam.analysis.methods import DRAWS
from scm_evam.analysis.objectives import Objective
from scm_evam.engine.exact.chain import Chain
from scm_evam.engine.exact.cube import THREADED
from scm_evam.engine.exact.storage import FEW_GENES, LISTED_BYTES, Budget
from scm_evam.engine.machine import in_threads, progress, require_memory
from scm_evam.engine.sampling import AtRate, AtTimes, Sampling
from scm_evam.engine.simulation.noise import noise_width, prior_noise, renewed
from scm_evam.engine.simulation.simulator import Simulator, Tumours, Watch
from scm_evam.model.clocks import Stepped
from scm_evam.model.genotypes import Bools, Floats
from scm_evam.model.scm import SCM

Result = TypeVar("Result")

# Threads pay once a sweep outlasts the Python around it.
_FEWEST_GENES_FOR_THREADS = 18
# In updates of one gene's rate: about four seconds of one core.
_SIMULATION_WORK = 1.2e10
_FEWEST_DRAWS, _PILOT_DRAWS, _MOST_NOISE = 1000, 200, 1 << 24


@dataclass(frozen=True, eq=False)
class Trial:
    """The untreated model first, then one model for each target, all from one start."""

    models: Sequence[SCM]
    targets: Sequence[Genes]
    start: Bools
    at: float


@dataclass(frozen=True, eq=False)
class Values:
    """A row for each model. `draws`, if simulated, has a column for each tumour."""

    value: Floats
    carriers: Floats | None = None
    extinct: Floats | None = None
    draws: np.ndarray | None = None


def exact_values(trial: Trial, objective: Objective, sampling: Sampling, budget: Budget) -> Values:
    if objective.name == "mutations":
        carriers, extinct = _carriers(trial, sampling, budget, with_genes=True)
        return Values(carriers.sum(axis=1), carriers, extinct)
    focal, share = objective.focal, _shared(budget, len(trial.models))

    def value(model: SCM) -> float:
        chain = Chain(model, trial.start).within(share)
        if objective.name == "genotype":
            return chain.hit(focal, trial.at)
        return float(chain.below(focal).sampled(sampling).at(focal)[0])

    return Values(np.array(_each(value, trial.models, int(focal.sum()))))


def exact_extinction(trial: Trial, sampling: Sampling, budget: Budget) -> Floats:
    return _carriers(trial, sampling, budget, with_genes=False)[1]


def _carriers(
    trial: Trial, sampling: Sampling, budget: Budget, with_genes: bool
) -> tuple[Floats, Floats]:
    """Each gene's marginal, and the extinct share. A part that no target touches is run once."""
    genes = trial.models[0].genes
    ancestry = Ancestry(trial.models[0], sampling)
    parts = ancestry.parts() if with_genes else [frozenset()]
    runs: dict[Hashable, tuple[Genes, Chain]] = {}
    keys = []
    for model, target in zip(trial.models, trial.targets, strict=True):
        chain, common = Chain(model, trial.start), ancestry.needed_for((), model)
        for part in parts:
            needed = part | common if common else part
            keys.append((needed, target & needed, chain.survives))
            runs.setdefault(keys[-1], (needed, chain))
    share = _shared(budget, sum(len(needed) > FEW_GENES for needed, _ in runs.values()))

    def run(key: Hashable) -> tuple[Floats, float]:
        needed, chain = runs[key]
        frequencies = chain.following(needed).within(share).sampled(sampling)
        return frequencies.carriers(), frequencies.extinct

    # The largest first, so that a refusal comes at once.
    order = sorted(runs, key=lambda key: len(runs[key][0]), reverse=True)
    results = dict(zip(order, _each(run, order, len(runs[order[0]][0])), strict=True))
    columns = [np.flatnonzero([gene in part for gene in genes]) for part in parts]
    carriers, extinct = np.zeros((len(trial.models), len(genes))), np.zeros(len(trial.models))
    for number, key in enumerate(keys):
        row, part_number = divmod(number, len(parts))
        carriers[row, columns[part_number]] = results[key][0][columns[part_number]]
        extinct[row] = results[key][1]
    return carriers, extinct


def _shared(budget: Budget, runs: int) -> Budget:
    """One run's allowance. The untreated run is about twice the size of the others."""
    return Budget(budget.work * 2 / max(runs, 2), budget.memory)


def _each(work: Callable[..., Result], items: Sequence[object], genes: int) -> list[Result]:
    """Larger sweeps use all cores themselves, and have no room to run side by side."""
    side_by_side = genes >= _FEWEST_GENES_FOR_THREADS and 1 << genes < THREADED
    results = (
        in_threads(work, items, LISTED_BYTES * genes << genes) if side_by_side else map(work, items)
    )
    return list(progress(results, "targets", len(items)))


def simulated_values(
    trial: Trial, objective: Objective, sampling: Sampling, n: int | None, rng: np.random.Generator
) -> Values:
    """Every model runs on the same noise, so that effects are known better than values."""
    untreated, stepped = trial.models[0], isinstance(trial.models[0].clock, Stepped)
    watch = Watch(objective.focal, trial.at) if objective.name == "genotype" else None
    if watch:
        # Hitting ignores sampling, but stepped noise must last to the last phase.
        last = max(trial.at, *(branch.phases[-1].begins for branch in untreated.branches))
        sampling = AtTimes(np.array([last + 1]), np.ones(1)) if stepped else AtRate()
    baseline = Simulator(untreated, trial.start, watch)
    columns = [[untreated.genes.index(gene) for gene in target] for target in trial.targets]
    width = noise_width(untreated, sampling)
    if n is None:
        pilot = baseline.run(prior_noise(untreated, _PILOT_DRAWS, rng, sampling))
        n = max(min(_affordable(pilot, columns), _MOST_NOISE // width, DRAWS), _FEWEST_DRAWS)
    size = n * (32 * width + 12 * len(columns))
    require_memory(size, f"simulating {n:,} tumours for each target", "lower n=")
    noise = prior_noise(untreated, n, rng, sampling)
    for model in filter(renewed, trial.models):
        noise = noise.extended(model, rng)
    before = baseline.run(noise)
    draws = np.tile(_scores(before, objective), (len(columns), 1))
    carriers = np.tile(before.present.sum(axis=0), (len(columns), 1))
    extinct = np.full(len(columns), before.extinct.sum())

    def run(row: int) -> None:
        # A tumour that never had the target goes as before. (An attempt can fail, so not in steps.)
        changed = slice(None) if stepped else np.flatnonzero(before.ever[:, columns[row]].any(1))
        after = Simulator(trial.models[row], trial.start, watch).run(noise[changed])
        draws[row, changed] = _scores(after, objective)
        carriers[row] += after.present.sum(axis=0) - before.present[changed].sum(axis=0)
        extinct[row] += after.extinct.sum() - before.extinct[changed].sum()

    rows = range(1, len(columns))
    list(progress(in_threads(run, rows, 32 * n * width), "targets", len(rows)))
    return Values(draws.mean(axis=1), carriers / n, None if watch else extinct / n, draws)


def _scores(tumours: Tumours, objective: Objective) -> np.ndarray:
    count = tumours.present.sum(axis=1, dtype=np.int32)
    if objective.name == "mutations":
        return count
    scored = tumours.hit if objective.name == "genotype" else (count == 0) & ~tumours.extinct
    return scored.astype(np.int32)


def _affordable(pilot: Tumours, columns: Sequence[Sequence[int]]) -> int:
    """How many tumours the budget allows. It counts work, not time, so a seed gives one result."""
    events = pilot.ever.sum(axis=1) + 20
    runs = 1 + sum(pilot.ever[:, target].any(axis=1) for target in columns)
    return int(_SIMULATION_WORK / (np.mean(events * runs) * (pilot.ever.shape[1] + 50)))
