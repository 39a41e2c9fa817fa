"""The transition function of a timed phase of fixed length.

Counting jumps cannot tell which came before a fixed time, so a discrete network takes such a phase
in one exact step: from each genotype, the chance of each genotype, sampled or not yet.
"""

import numpy as np

import scm_evam as se
from scm_evam_adapters.pgmpy.tables import all_rows
from scm_evam_adapters.shared.checks import Floats
from scm_evam_adapters.shared.switched_model import SwitchedModel
from scm_evam_adapters.shared.switches import Applied


def transition_chances(
    switched: SwitchedModel, applied: Applied, begins: float, ends: float
) -> Floats:
    """Axes: the genotype before (from time 0, the start alone), whether sampled, the one after."""
    phase, genes = switched.phase(applied, begins), switched.genes
    # Sampling becomes one more gene, which stops all the others. Its name is longer than theirs.
    sampled = max(genes, key=len) + " sampled"
    mechanisms = {sampled: phase.observation or se.Restriction(1.0)}
    mechanisms |= {gene: phase.mechanisms[gene] for gene in genes}
    stops = (se.Scale(gene, 0, when={sampled: 1}) for gene in genes)
    stopped = se.SCM(mechanisms).intervene(*stops)
    starts = all_rows(len(genes)) if begins else np.zeros((1, len(genes)), dtype=bool)
    outcomes, labels = all_rows(len(genes) + 1), np.array(genes, dtype=object)
    chances = [
        se.compile(stopped, start=labels[start]).frequencies(ends - begins).at(outcomes)
        for start in starts
    ]
    return np.reshape(chances, (len(starts), 2, -1))
