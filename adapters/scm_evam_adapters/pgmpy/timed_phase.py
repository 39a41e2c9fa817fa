"""The transition function of a timed phase of fixed length.

Counting jumps cannot tell which came before a fixed time, so a discrete network takes such a phase
in one exact step: from each genotype, the chance of each genotype in each stage of the wait
for sampling.
"""

import itertools
from collections.abc import Sequence

import numpy as np

import scm_evam as se
from scm_evam_adapters.shared.checks import Floats
from scm_evam_adapters.shared.genotypes import all_rows


def transition_chances(
    phase: se.Phase, genes: Sequence[str], begins: float, ends: float, rate: float, stages: int
) -> Floats:
    """Axes: the stage and the genotype before (from time 0, the start alone), and both after.

    A stage ends at the `rate`, unless there is an observation. After the last comes "sampled".
    """
    # The end of each stage becomes one more gene, and the last stops all the others.
    ticks = [f"{max(genes, key=len)} stage {stage}" for stage in range(stages)]
    mechanisms = {ticks[0]: phase.observation or se.Restriction(rate)}
    mechanisms |= {tick: se.Restriction(rate, (last,)) for last, tick in itertools.pairwise(ticks)}
    mechanisms |= {gene: phase.mechanisms[gene] for gene in genes}
    stops = (se.Scale(gene, 0, when={ticks[-1]: 1}) for gene in genes)
    stopped = se.SCM(mechanisms).intervene(*stops)
    genotypes, labels = all_rows(len(genes)), np.array(stopped.genes, dtype=object)
    passed = np.tri(stages + 1, stages, -1, dtype=bool).repeat(len(genotypes), axis=0)
    states = np.hstack([passed, np.tile(genotypes, (stages + 1, 1))])
    chances = [
        se.compile(stopped, start=labels[start]).frequencies(ends - begins).at(states)
        for start in states[: stages * len(genotypes) if begins else 1]
    ]
    return np.reshape(chances, (stages if begins else 1, -1, stages + 1, len(genotypes)))
