import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kendalltau

import scm_evam as se
from scm_evam.analysis import ancestry
from scm_evam.analysis.ties import kendall_tau
from tests.support.models import KINDS, TIMED, names, random_mhn, random_model
from tests.support.reference import DEAD, Reference
from tests.support.schedules import random_moment, seeds, treated_at_random, treated_models

OPERATORS = {"kill": se.Kill, "inactivate": se.Inactivate}
objectives = st.sampled_from(["mutations", "wild_type", "genotype"])


def mean_mutations(frequencies):
    return sum(p * len(x.split(", ")) for x, p in frequencies.items() if x not in ("WT", DEAD))


def options_for(model, objective, seed):
    rng = np.random.default_rng(seed)
    return {
        "focal": "A" if objective == "genotype" else None,
        "kind": str(rng.choice(list(OPERATORS))),
        "at": random_moment(model, rng),
    }


def treated_by(model, target, options):
    genes = [] if target == "(none)" else target.split(", ")
    return model.intervene(*map(OPERATORS[options["kind"]], genes), at=options["at"])


def test_figure_1_by_hand():
    """The mean is 0.5 + 0.3 + 0.5 · (0.7 + 0.2); killing A takes C and D with it."""
    ranking = se.rank(se.example("figure1"), "mutations")
    assert list(ranking.index) == ["A", "C", "B", "D", "(none)"]
    assert np.allclose(ranking["value"], [0.3, 0.9, 0.95, 1.15, 1.25])
    assert np.allclose(
        ranking.loc["A", ["effect", "own", "rest"]].astype(float), [-0.95, -0.5, -0.45]
    )
    assert ranking["rank"].tolist() == [1, 2, 3, 4, 5]
    assert not ranking["standard_error"].any()
    assert ranking.attrs["exact"]


def test_ties_share_the_lowest_rank_and_have_no_effect():
    ranking = se.rank(se.example("figure1"), "wild_type")
    assert ranking["rank"].to_dict() == {"A": 1, "B": 2, "(none)": 3, "C": 3, "D": 3}
    assert ranking.loc[["C", "D"], "effect"].tolist() == [0, 0]
    assert not ranking["worse"].any()


def test_killing_an_inhibitor_is_marked_as_worse():
    log_theta = pd.DataFrame(np.diag([3.0, 0, 0, 0]), index=list("ABCD"), columns=list("ABCD"))
    log_theta.loc[["B", "C", "D"], "A"] = -6
    ranking = se.rank(se.mhn(log_theta))
    assert ranking.index[-1] == "A"
    assert ranking["worse"].tolist() == [False] * 4 + [True]
    assert ranking.loc["A", "value"] == pytest.approx(1.5)


@settings(max_examples=100)
@given(treated_models(most=2), objectives, seeds)
def test_values_match_the_dense_twin(model, objective, seed):
    options = options_for(model, objective, seed)
    ranking = se.rank(model, objective, **options)
    assert ranking["rank"].is_monotonic_increasing
    assert ("A" in ranking.index) <= (objective != "genotype")
    for target, row in ranking.iterrows():
        reference = Reference(treated_by(model, target, options))
        frequencies = reference.frequencies()
        if objective == "genotype":
            expected = reference.hitting(options["at"])["A"]
        else:
            expected = (
                frequencies["WT"] if objective == "wild_type" else mean_mutations(frequencies)
            )
        assert row["value"] == pytest.approx(expected, abs=1e-11)
        assert row.get("extinct", 0) == pytest.approx(frequencies[DEAD], abs=1e-11)


@settings(max_examples=100)
@given(treated_models(most=2), objectives, seeds)
def test_simulation_agrees_with_the_exact_ranking(model, objective, seed):
    options = options_for(model, objective, seed)
    exact = se.rank(model, objective, **options)
    found = se.rank(model, objective, method="simulate", n=5000, seed=seed, **options)
    assert not found.attrs["exact"]
    found = found.loc[exact.index]
    assert ((found["effect"] - exact["effect"]).abs() <= 5 * found["standard_error"] + 1e-3).all()
    assert ((found["value"] - exact["value"]).abs() <= 5 * found["value_error"] + 2e-3).all()
    if "extinct" in exact:
        assert np.allclose(found["extinct"], exact["extinct"], atol=0.035)


@settings(max_examples=120)
@given(st.sampled_from(["ot", "oncobn", "cbn", "hesbcn", "mhn", "omhn"]), seeds)
def test_cutting_by_the_graph_gives_what_the_full_chain_gives(family, seed):
    rng = np.random.default_rng(seed)
    sparse = "mhn" in family and random_mhn(names(8), rng, family == "omhn", density=0.12)
    model = treated_at_random(sparse or random_model(family, 8, seed), rng, seed % 3)
    options = options_for(model, "mutations", seed)
    start = "C" if seed % 2 and family in TIMED else None
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ancestry, "FEW_GENES", 0)
        patch.setattr(ancestry, "_OVERHEAD", 0)
        ranking = se.rank(model, start=start, **options)
        both = se.probability(model, {"A": 1, "B": 0}, start=start)
    assert both == pytest.approx(
        se.compile(model, start).frequencies().probability({"A": 1, "B": 0}), abs=1e-12
    )
    for target, row in ranking.iterrows():
        full = se.compile(treated_by(model, target, options), start).frequencies()
        assert row["value"] == pytest.approx(full.marginals().sum(), abs=1e-11)
        assert row.get("extinct", 0) == pytest.approx(full.extinct, abs=1e-11)


def test_a_target_that_rescues_the_start_is_seen_in_every_component():
    model = se.cbn({gene: [] for gene in names(30)}, dict.fromkeys(names(30), 1.0))
    treated = model.intervene(se.Kill("G0", when={"G1": 1}))
    ranking = se.rank(treated, kind="inactivate", start="G0, G1", targets="G1")
    assert ranking["value"].to_dict() == pytest.approx({"(none)": 0, "G1": 1 + 28 / 2})


def test_a_cbn_of_120_genes_by_closed_form():
    """Forty chains of three genes at rate 1, where the kth is seen with probability 2^-k."""
    genes = names(120)
    parents = {gene: [genes[i - 1]] if i % 3 else [] for i, gene in enumerate(genes)}
    model = se.cbn(parents, dict.fromkeys(genes, 1.0))
    ranking = se.rank(model)
    assert ranking.attrs["exact"]
    assert ranking.loc["(none)", "value"] == pytest.approx(40 * 7 / 8)
    assert np.allclose(ranking.loc[["G90", "G91", "G92"], "effect"], [-7 / 8, -3 / 8, -1 / 8])
    assert se.rank(model, "wild_type").loc["G117", "value"] == pytest.approx(1 / 40)
    hits = se.rank(model, "genotype", focal="G117, G118")
    assert hits.loc[["(none)", "G0"], "value"].tolist() == pytest.approx([40.0**-2, 39.0**-2])


def test_a_dense_mhn_of_100_genes():
    model = random_mhn(names(100), np.random.default_rng(0))
    base = np.exp([mechanism.log_rate for mechanism in model.natural.values()])
    wild_type = se.rank(model, "wild_type")
    assert wild_type.attrs["exact"]
    assert np.allclose(wild_type.loc[list(model.genes), "value"], 1 / (1 + base.sum() - base))
    assert not se.rank(model, n=200).attrs["exact"]
    with pytest.raises(se.TooLargeError, match=r"2\^100 genotypes and needs .* free"):
        se.rank(model, method="exact")


def test_standard_errors_cover_the_exact_effects():
    model = random_model("omhn", 8, seed=1)
    exact = se.rank(model)["effect"].drop("(none)")
    runs = [
        se.rank(model, method="simulate", n=1000, seed=seed).loc[exact.index] for seed in range(100)
    ]
    covered = np.mean(
        [(run["effect"] - exact).abs() < 1.96 * run["standard_error"] for run in runs]
    )
    assert 0.92 < covered < 0.98


def test_simulated_ranks_separate_only_what_the_noise_can():
    rates = dict.fromkeys("ABCDEFG", 1.0) | {"H": 20.0}
    model = se.cbn({gene: [] for gene in rates}, rates)
    ranking = se.rank(model, method="simulate", n=2000)
    assert ranking["rank"].to_dict() == {"H": 1, **dict.fromkeys("ABCDEFG", 2), "(none)": 9}


@pytest.mark.parametrize("family", KINDS)
def test_combinations_are_labelled_as_genotypes(family):
    model = random_model(family, 4, seed=2)
    ranking = se.rank(model, size=2, targets=["D", "A", "B"])
    assert set(ranking.index) == {"(none)", "A, B", "A, D", "B, D"}
    expected = mean_mutations(Reference(model.do({"A": 0, "D": 0})).frequencies())
    assert ranking.loc["A, D", "value"] == pytest.approx(expected)


def test_for_one_patient_the_genes_that_the_tumour_has_come_first():
    ranking = se.rank(random_model("mhn", 4, seed=0), start="B, D")
    assert ranking.iloc[:2][["value", "extinct"]].to_dict("index") == {
        gene: {"value": 0, "extinct": 1} for gene in "BD"
    }
    assert not ranking["extinct"].iloc[2:].any()


def test_a_gene_that_the_treatment_has_taken_is_no_target():
    assert "A" not in se.rank(se.example("figure1").do({"A": 1})).index


def test_a_stepped_model_with_no_weights_is_ranked_by_hitting():
    model = se.hyperhmm([("WT", "A", 0.25), ("WT", "B", 0.75)], None)
    assert se.rank(model, "genotype", focal="A")["value"].to_dict() == {"(none)": 0.25, "B": 1}
    with pytest.raises(se.InputError, match="step weights"):
        se.rank(model)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"objective": "cure"}, "one of mutations, wild_type, genotype"),
        ({"objective": "genotype"}, "focal="),
        ({"focal": "A"}, "belongs to the objective 'genotype'"),
        ({"targets": ["a"]}, "did you mean 'A'"),
        ({"size": 5}, "only 4 genes"),
        ({"size": 0}, "whole number of 1 or more"),
        ({"kind": "cure"}, "one of kill, inactivate"),
        ({"method": "guess"}, "one of auto, exact, simulate"),
        ({"at": 1}, "untimed"),
    ],
)
def test_bad_options_are_refused(options, reason):
    with pytest.raises(se.InputError, match=reason):
        se.rank(se.example("figure1"), **options)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2))
def test_tau_equals_scipys_whatever_the_rounding(pairs):
    a, b = np.transpose(pairs)
    blurred = a * (1 + 1e-13 * np.arange(len(a)))
    assert kendall_tau(blurred, b) == pytest.approx(kendalltau(a, b).statistic, nan_ok=True)
