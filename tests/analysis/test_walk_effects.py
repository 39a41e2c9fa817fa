"""Rankings of stepped models, whose treatments share one chain or one kernel."""

import numpy as np
import pytest

import scm_evam as se
from scm_evam.engine.exact import blocked_walks
from scm_evam.model.walks import hypertraps_from_parameters
from tests.support.reference import Reference

GENES = ["A", "B", "C", "D"]
STEP_WEIGHTS = [0.1, 0.2, 0.3, 0.25, 0.15]


def walk(seed, spread=1.5):
    logs = np.random.default_rng(seed).normal(0, spread, 16)
    return hypertraps_from_parameters(GENES, logs, 2, STEP_WEIGHTS)


def mean_mutations(model, target, start, time):
    killed = [se.Kill(gene) for gene in target.split(", ") if gene in GENES]
    frequencies = Reference(model.intervene(*killed), start).frequencies(time)
    return sum(share * sum(gene in label for gene in GENES) for label, share in frequencies.items())


@pytest.mark.parametrize(
    ("size", "start", "time", "spread"),
    [(1, (), None, 1.5), (2, (), 6, 1.5), (1, ("B",), [1, 3], 1.5), (1, (), None, 200)],
)
def test_both_routes_match_the_dense_twin(monkeypatch, size, start, time, spread):
    monkeypatch.setattr(blocked_walks, "_VALUES_AT_ONCE", 40)
    model = walk(size, spread)
    options = {"size": size, "start": start, "time": time, "targets": ["A", "C", "D"]}
    exact = se.rank(model, **options)
    simulated = se.rank(model, method="simulate", n=40_000, **options).loc[exact.index]
    expected = [mean_mutations(model, target, start, time) for target in exact.index]
    assert exact["value"].tolist() == pytest.approx(expected, abs=1e-12)
    assert simulated["value"].tolist() == pytest.approx(expected, abs=0.025)
    assert simulated["own"].tolist() == pytest.approx(exact["own"].tolist(), abs=0.015)


def test_simulated_members_do_not_depend_on_the_order_of_the_genes():
    logs, order = np.random.default_rng(0).normal(size=(2, 4, 4)), [2, 0, 3, 1]

    def values(order):
        genes = [GENES[column] for column in order]
        members = [
            hypertraps_from_parameters(genes, own[np.ix_(order, order)].ravel(), 2, STEP_WEIGHTS)
            for own in logs
        ]
        return se.rank(se.Ensemble(members), method="simulate", n=500)["value"].to_dict()

    assert values(order) == pytest.approx(values(range(4)), abs=1e-12)
