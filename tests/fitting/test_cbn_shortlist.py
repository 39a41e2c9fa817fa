"""The rough likelihood that picks the changes which a search of many genes fits."""

import numpy as np
import pytest

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.fitting.cbn import fit
from scm_evam.fitting.cbn.lattice import Lattice
from scm_evam.fitting.cbn.rough import RoughLikelihood
from scm_evam.model.relations import RELATIONS
from tests.support.dag_cohorts import rules_of, simulated


def truth(relation):
    parents = {"A": [], "B": [], "C": [], "D": ["A", "B"], "E": ["C"], "F": ["E"]}
    return se.hesbcn(parents, dict.fromkeys(parents, 1.5), {"D": relation})


@pytest.mark.parametrize("relation", RELATIONS)
def test_the_true_rule_is_the_most_promising(relation):
    cohort = Cohort.from_frame(simulated(truth(relation), 3000, 0, 0.03, 0.03))
    rules = [(parents, code) for parents in range(1, 8) for code in range(3)]
    structures = np.zeros((len(rules), 2, 6), np.int64)
    structures[:, :, 3] = rules
    gains = RoughLikelihood(Lattice.of(cohort, np.arange(64))).gains(0 * structures[0], structures)
    assert rules[gains.argmax()] == (0b11, RELATIONS.index(relation))


@pytest.mark.parametrize("relation", RELATIONS)
def test_a_search_with_the_shortest_shortlist_finds_the_truth(monkeypatch, relation):
    monkeypatch.setattr(fit, "GENOTYPES_IN_A_STEP", 1)
    fitted = se.fit(simulated(truth(relation), 5000, 1, 0.03, 0.03), "hesbcn", climbs=10)
    assert rules_of(fitted) == rules_of(truth(relation))
