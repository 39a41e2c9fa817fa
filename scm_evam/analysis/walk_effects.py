"""A pairwise HyperTraPS model under treatments that only block, simulated by a kernel.

A step then takes one random number and one product for each gene, where the structural equations
take a race. An ensemble has thousands of treated models to run.
"""

from dataclasses import replace

import numpy as np

from scm_evam.analysis.effects import Values
from scm_evam.analysis.member_noise import Stream
from scm_evam.analysis.objectives import Objective
from scm_evam.analysis.simulated_effects import FEWEST_DRAWS, Affordable
from scm_evam.analysis.treatments import Treatments
from scm_evam.engine.jit import kernel
from scm_evam.engine.machine import progress, require_memory
from scm_evam.model.errors import Message, Parameter
from scm_evam.model.genotypes import Bools, Floats, Ints
from scm_evam.model.sampling_times import AtTimes, Sampling
from scm_evam.model.scm import SCM
from scm_evam.model.walks import Share

# Products of effects must stay within the range of a float.
_LARGEST_LOG_RATE = 650


def walked_values(
    treatments: Treatments,
    objective: Objective,
    sampling: Sampling,
    n: int | Affordable,
    stream: Stream,
) -> Values | None:
    """As `simulated_values`, or None where this shortcut does not apply."""
    if not treatments.only_fail_attempts or objective.counts_hits:
        return None
    if (logs := _log_rates(treatments.model)) is None:
        return None
    assert isinstance(sampling, AtTimes)
    count, genes = treatments.targets.shape
    if isinstance(n, Affordable):
        runs = 1 + treatments.targets.sum() * np.minimum(sampling.times / genes, 1)
        work = sampling.weights @ ((sampling.times + 1) * runs) * 2 * (genes + 50)
        n = max(min(int(n.work / work), n.most), FEWEST_DRAWS)
    memory = 8 * n * (sampling.weights @ sampling.times + genes + 2 * count)
    require_memory(memory, f"simulating {n:,} tumours", Message("lower ", Parameter("n")))
    first = np.append(0, sampling.draw(stream.rng, n).cumsum()).astype(np.intp)
    noise = stream.rng.random(first[-1])
    order = np.arange(genes) if stream.places is None else np.argsort(stream.places)
    (start,), factors = treatments.start, np.exp(logs[np.ix_(order, order)])
    np.fill_diagonal(factors, 0)
    rates = (np.exp(logs.diagonal() + start @ logs) * ~start)[order]

    def run(blocked: Bools, tumours: Ints) -> Bools:
        present = np.repeat(treatments.start, len(tumours), axis=0)
        _walk(rates, factors, order, blocked[order], first, noise, tumours, present)
        return present

    before = run(treatments.targets[0], np.arange(n))
    scores = np.tile(objective.scores(before), (count, 1))
    carriers = np.tile(np.ones(n) @ before, (count, 1))
    for row in progress(range(1, count), "targets"):
        # A tumour that never attempted the target goes as before.
        tumours = np.flatnonzero(before[:, treatments.targets[row]].any(axis=1))
        after = run(treatments.targets[row], tumours)
        scores[row, tumours] = objective.scores(after)
        carriers[row] += np.ones(len(after)) @ (after.view(np.int8) - before[tumours])
    return Values(scores.mean(axis=1), carriers / n, np.zeros(count), scores)


def _log_rates(model: SCM) -> Floats | None:
    """A row for each acting gene, with the base rates on the diagonal."""
    share = model.natural[model.genes[0]]
    if type(share) is not Share or share.order != 2 or share.genes != model.genes:
        return None
    if any(model.natural[gene] != replace(share, gene=gene) for gene in model.genes):
        return None
    logs = np.reshape(share.parameters, (len(model.genes), -1))
    farthest = (abs(logs).sum(axis=0) + abs(logs.sum(axis=0))) / 2
    return logs if farthest.max() < _LARGEST_LOG_RATE else None


@kernel
def _walk(
    first_rates: Floats,
    factors: Floats,
    columns: Ints,
    blocked: Bools,
    first: Ints,
    noise: Floats,
    tumours: Ints,
    present: Bools,
) -> None:
    """Mark in these `columns` of `present` the genes that each of the tumours gains.

    The steps of tumour t have the uniform `noise` from `first[t]` up to `first[t + 1]`.
    """
    genes = len(first_rates)
    rates = np.empty(genes)
    for row in range(len(tumours)):
        total = 0.0
        for gene in range(genes):
            rates[gene] = first_rates[gene]
            total += rates[gene]
        for step in range(first[tumours[row]], first[tumours[row] + 1]):
            left, attempted = noise[step] * total, 0
            for gene in range(genes):
                left -= rates[gene]
                attempted += left >= 0
            if attempted < genes and not blocked[attempted]:
                present[row, columns[attempted]], total = True, 0.0
                for gene in range(genes):
                    rates[gene] *= factors[attempted, gene]
                    total += rates[gene]
