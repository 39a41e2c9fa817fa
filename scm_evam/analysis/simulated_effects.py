"""An objective's value for one model under each of many treatments, all on the same noise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scm_evam.analysis.computation import DRAWS
from scm_evam.analysis.effects import Values
from scm_evam.analysis.member_noise import Stream
from scm_evam.analysis.objectives import Objective
from scm_evam.analysis.treatments import Treatments
from scm_evam.engine.machine import in_threads, progress, require_memory
from scm_evam.engine.simulation.noise import Noise, noise_width, prior_noise, renewed
from scm_evam.engine.simulation.simulator import Simulator, Tumours, Watch
from scm_evam.model.errors import Message, Parameter
from scm_evam.model.genotypes import Floats, Ints
from scm_evam.model.sampling_times import AtRate, AtTimes, Sampling

# In updates of one gene's rate: about four seconds of one core.
SIMULATION_WORK = 1.2e10
FEWEST_DRAWS, _PILOT_DRAWS, _MOST_NOISE = 1000, 200, 1 << 24
# Small runs are joined up to this many numbers, since each run has a cost of its own.
_NOISE_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Affordable:
    """As many tumours as `work` pays for, up to `most`. Work is not time: a seed has one result."""

    most: int = DRAWS
    work: float = SIMULATION_WORK


def simulated_values(
    treatments: Treatments,
    objective: Objective,
    sampling: Sampling,
    n: int | Affordable,
    stream: Stream,
) -> Values:
    """Every treatment meets the same tumours, so that effects are known better than values."""
    model, count, watch = treatments.model, len(treatments), None
    if objective.counts_hits:
        watch, sampling = Watch(objective.focal, treatments.at), _outlasting(treatments)
    baseline, width = Simulator(model, treatments.start, watch), noise_width(model, sampling)

    def drawn(size: int) -> Noise:
        noise = prior_noise(model, size, stream.rng, sampling)
        if stream.places is not None:
            noise.genes[..., : len(model.genes)] = noise.genes[..., stream.places]
        return noise

    if isinstance(n, Affordable):
        pilot = baseline.run(drawn(_PILOT_DRAWS))
        affordable = int(n.work / _work_of_a_tumour(pilot, treatments))
        n = max(min(affordable, _MOST_NOISE // width, n.most), FEWEST_DRAWS)
    require_memory(
        n * (32 * width + 16 * count),
        f"simulating {n:,} tumours for each target",
        Message("lower ", Parameter("n")),
    )
    noise = drawn(n)
    if not _by_thresholds(treatments):
        for treated in sorted(filter(renewed, treatments.models), key=renewed):
            noise = noise.extended(treated, stream.rng)
    before = baseline.run(noise)
    scores = np.tile(scores_of(before, objective), (count, 1))
    carriers = np.tile(before.present.sum(axis=0), (count, 1))
    extinct = np.full(count, before.extinct.sum())

    def run(changed: dict[int, Ints]) -> None:
        chosen = noise[np.concatenate(list(changed.values()))]
        sizes = [len(tumours) for tumours in changed.values()]
        if _by_thresholds(treatments):
            chosen.genes[np.repeat(treatments.targets[list(changed)], sizes, axis=0)] = np.inf
            after = baseline.run(chosen)
        else:
            (row,) = changed
            after = Simulator(treatments.treated(row), treatments.start, watch).run(chosen)
        after_scores = scores_of(after, objective)
        for (row, tumours), end in zip(changed.items(), np.cumsum(sizes), strict=True):
            own = slice(end - len(tumours), end)
            scores[row, tumours] = after_scores[own]
            carriers[row] += after.present[own].sum(axis=0) - before.present[tumours].sum(axis=0)
            extinct[row] += after.extinct[own].sum() - before.extinct[tumours].sum()

    batches = list(_batches(treatments, before, _NOISE_AT_ONCE // width))
    list(progress(in_threads(run, batches, 32 * n * width), "targets", len(batches)))
    return Values(scores.mean(axis=1), carriers / n, None if watch else extinct / n, scores)


def _by_thresholds(treatments: Treatments) -> bool:
    """Whether a threshold that is never reached stands for each treatment."""
    return treatments.only_block and treatments.model.clock.has_rates


def _outlasting(treatments: Treatments) -> Sampling:
    """Hitting ignores sampling, but the noise of steps must last to the last phase."""
    if not treatments.model.clock.counts_steps:
        return AtRate()
    last = max(treatments.at, *(branch.phases[-1].begins for branch in treatments.model.arms))
    return AtTimes(np.array([last + 1]), np.ones(1))


def _batches(treatments: Treatments, before: Tumours, size: int) -> Iterator[dict[int, Ints]]:
    """The tumours that each treatment can change, for as many treatments as one run can take."""
    everyone = np.arange(len(before.ever))
    batch: dict[int, Ints] = {}
    taken = 0
    for row in range(1, len(treatments)):
        if treatments.model.clock.genes_evolve_apart:
            # A tumour that never had the target goes as before.
            batch[row] = np.flatnonzero(before.ever[:, treatments.targets[row]].any(axis=1))
        else:
            batch[row] = everyone
        taken += len(batch[row])
        if not _by_thresholds(treatments) or taken >= size or row == len(treatments) - 1:
            yield batch
            batch, taken = {}, 0


def scores_of(tumours: Tumours, objective: Objective) -> Floats:
    if objective.counts_hits:
        return tumours.hit.astype(float)
    return np.where(tumours.extinct, 0.0, objective.scores(tumours.present))


def _work_of_a_tumour(pilot: Tumours, treatments: Treatments) -> float:
    events = pilot.ever.sum(axis=1) + 20
    runs = 1 + (pilot.ever @ treatments.targets.T).sum(axis=1)
    return float(np.mean(events * runs) * (pilot.ever.shape[1] + 50))
