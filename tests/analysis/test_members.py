"""What the kinds of member that a fit makes ask of a ranking."""

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.analysis.treatments import Treatments
from scm_evam.model.mechanisms.epistasis import Epistasis, Fixation
from tests.support.models import LAWS, names, random_model, sampled_by
from tests.support.reference import Reference


def fitted_landscape(seed, law):
    rng, genes = np.random.default_rng(seed), names(4)
    pairs = np.triu(rng.normal(0, 0.01, (4, 4)), 1)
    fitness = Epistasis(genes, rng.normal(0.005, 0.01, 4), pairs + pairs.T)
    mechanisms = {gene: Fixation(gene, fitness, 100.0) for gene in genes}
    return se.SCM(mechanisms | {"fitness": fitness}, se.Timed(sampling_law=law), "landscape")


def mutations(model):
    found = Reference(model).frequencies()
    return sum(share * len(label.split(",")) for label, share in found.items() if label != "WT")


@pytest.mark.parametrize("law", [None, se.SamplingLaw(stages=12), *LAWS.values()])
def test_kills_in_fitted_landscapes_are_swept_as_blocks(law, monkeypatch):
    members = [fitted_landscape(seed, law) for seed in range(2)]
    expected = {
        gene: np.mean([mutations(m.intervene(se.Kill(gene))) for m in members]) for gene in names(4)
    }
    monkeypatch.delattr(Treatments, "treated")
    values = se.rank(se.Ensemble(members))["value"]
    assert values.drop("(none)").to_dict() == pytest.approx(expected, abs=1e-12)
    assert values["(none)"] == pytest.approx(np.mean([mutations(m) for m in members]), abs=1e-12)


def network(seed, labels, order):
    log_theta = pd.DataFrame(np.random.default_rng(seed).normal(size=(4, 4)), [*labels], [*labels])
    return se.mhn(log_theta.loc[[*order], [*order]])


def test_a_simulated_ranking_does_not_depend_on_the_order_of_the_genes():
    first, second = (
        se.rank(
            se.Ensemble([network(s, "ABCD", order) for s in range(3)]), method="simulate", n=900
        )
        for order in ("ABCD", "CADB")
    )
    pd.testing.assert_frame_equal(first.sort_index(), second.sort_index())


def test_genes_that_members_only_swap_get_one_effect_and_an_honest_error():
    model = se.Ensemble(
        [network(s, labels, "ABCD") for s in range(2) for labels in ("ABCD", "BACD")]
    )
    table = se.rank(model, method="simulate", n=8000)
    assert table.loc["A", "effect"] == pytest.approx(table.loc["B", "effect"], abs=1e-12)
    # Each tumour is run twice, so C's effect is known as well as from half as many.
    halved = se.rank(se.Ensemble(model.members[::2]), method="simulate", n=4000)
    assert table.loc["C", "standard_error"] == pytest.approx(halved.loc["C", "standard_error"])


def test_values_that_all_underflow_are_refused_and_true_zeros_are_not():
    model = random_model("mhn", 3, 0)
    with pytest.raises(se.InputError, match="below 1e-300"):
        se.rank(model, "wild_type", time=1e5)
    assert not se.rank(model, time=0)["value"].any()
    assert not se.rank(model, "wild_type", time=1, start="A")["value"].any()


def test_a_comparison_says_how_many_members_it_is_from():
    model = se.Ensemble([random_model("mhn", 2, seed) for seed in range(3)])
    assert [se.compare(one, "A").attrs["members"] for one in (model, model.best)] == [3, 1]


def test_refits_of_walks_have_an_r_hat():
    members = [random_model("hypertraps", 2, seed) for seed in range(16)]
    about = se.rank_posterior(se.Ensemble(members, info={"uncertainty": "bootstrap"})).attrs
    assert about["replicates"] == 16
    assert 0.9 < about["r_hat"] < 1.5


def test_a_policy_under_a_law_is_never_worse_than_a_fixed_target():
    """Most tumours are sampled so soon that only the quick gain of A matters."""
    model = se.cbn(
        {"A": [], "B": [], "C": ["B"], "D": ["B"], "E": ["B"]},
        dict(zip("ABCDE", [1.5, 1, 9, 9, 9], strict=True)),
    )
    model = sampled_by(model, se.SamplingLaw([0.9999, 0.0001], [0.001, 9990]))
    best = se.best_policy(model)
    assert (best.fixed_target, best.value, best.is_optimal) == ("A", best.fixed_value, False)
    treated = se.compile(model.intervene(best.intervention)).frequencies()
    assert treated.marginals().sum() == pytest.approx(best.value)
    assert mutations(model.intervene(se.Kill("A"))) == pytest.approx(best.value)
    assert "is that fixed target" in best.summary()
