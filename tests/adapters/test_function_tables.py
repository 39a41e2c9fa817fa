"""A test for each row of the manual's tables of DoWhy's and pgmpy's functions.

In the study, smoking makes A four times as fast and the drug likelier. The drug makes A four times
as slow, B follows A, and B kills. The expected values are worked out from that by hand.
"""

import inspect
import math
import pkgutil
import re
from functools import cache
from pathlib import Path

import dowhy
import numpy as np
import pandas as pd
import pgmpy.inference
import pytest
import statsmodels.api as sm
from dowhy import CausalModel, gcm
from dowhy.gcm.distribution_change import estimate_distribution_change_scores
from dowhy.gcm.falsify import FalsifyConst, falsify_graph
from dowhy.gcm.influence import intrinsic_causal_influence_sample
from dowhy.gcm.model_evaluation import EvaluateCausalModelConfig
from dowhy.gcm.shapley import ShapleyConfig
from pgmpy.factors.discrete import TabularCPD
from pgmpy.sampling import BayesianModelSampling, GibbsSampling
from scipy.stats import chi2_contingency

import scm_evam as se
from scm_evam_adapters import (
    Rarity,
    add_variable,
    independence_test,
    noise_model,
    patient_table,
    to_dowhy,
    to_pgmpy,
)
from tests.adapters.support import setting

pytestmark = pytest.mark.filterwarnings("ignore")
views = pytest.mark.parametrize("view", ["observed", "full"])
ON, OFF = setting({"drug": 1}), setting({"drug": 0})
TESTS = {"independence_test": independence_test, "conditional_independence_test": independence_test}
QUIET = {"show_progress": False}
ROWS = []


def row(*names):
    ROWS.append(set(names))
    return lambda test: test


def share_of_a(smoker, drug, rate=1):
    rate *= 4.0 ** (smoker - drug)
    return rate / (1 + rate)


def deaths(drug=None, smokers=0.4, rate=1, base=0.1):
    return base + 0.6 * 0.75 * sum(
        share * chance * share_of_a(smoker, taken, rate)
        for smoker, share in enumerate((1 - smokers, smokers))
        for treated in [0.25 + 0.5 * smoker if drug is None else drug]
        for taken, chance in enumerate((1 - treated, treated))
    )


EFFECT = deaths(drug=1) - deaths(drug=0)


def study_of(view, export=to_dowhy, smokers=0.4, rate=1, base=0.1):
    smoker = se.Covariate("smoker", ("no", "yes"))
    shares, effects = (1 - smokers, smokers), {"A": (0, math.log(4))}
    covariates = se.Covariates((smoker,), (("no",), ("yes",)), shares, effects)
    model = se.SCM(
        se.cbn({"A": [], "B": ["A"]}, {"A": rate, "B": 3}).natural, covariates=covariates
    )
    study = export(model, {"drug": se.Scale("A", 0.25)}, view)
    add_variable(study, "drug", ["smoker"], probability=lambda r: 0.25 + 0.5 * (r.smoker == "yes"))
    add_variable(study, "dies", ["B"], probability=lambda r: base + 0.6 * r.B)
    return study


def records(n, smokers=0.4, rate=1, base=0.1):
    """What a clinic has, drawn without the library."""
    rng = np.random.default_rng([n, round(100 * (smokers + rate + base))])
    smoker = rng.random(n) < smokers
    drug = rng.random(n) < 0.25 + 0.5 * smoker
    a = rng.random(n) < share_of_a(smoker * 1, drug, rate)
    b = a & (rng.random(n) < 0.75)
    dies, smokes = rng.random(n) < base + 0.6 * b, np.where(smoker, "yes", "no")
    return pd.DataFrame({"smoker": smokes, "drug": drug, "A": a, "B": b, "dies": dies})


@cache
def table_of(view, n, **changes):
    return patient_table(study_of(view), records(n, **changes))


def g_test(X, Y, Z=None):
    """Far quicker than a kernel test. gcm asks whether X differs between the two tables Y."""
    x = pd.Series(np.ravel(X))
    x = pd.qcut(x, 4) if x.dtype == float and x.nunique() > 4 else x
    cells = np.zeros(len(x)) if Z is None or pd.DataFrame(Z).nunique().max() > 9 else list(Z.T)
    groups = pd.DataFrame({"x": x, "y": Y}).groupby(cells)
    return min(chi2_contingency(pd.crosstab(g.x, g.y)).pvalue for _, g in groups) * len(groups)


def test_the_tables_list_every_function_and_each_row_has_a_test():
    manual = (Path(__file__).parents[2] / "docs/causal-libraries.md").read_text("utf-8")
    cells = re.findall(r"^\| (`.*?) \|", manual.partition("## Which function")[2], re.M)
    listed = [set(re.findall(r"`(\w+)`", cell)) for cell in cells]
    assert sorted(map(sorted, listed)) == sorted(map(sorted, ROWS))
    public = {name for name, one in vars(gcm).items() if inspect.isfunction(one)}
    public |= {name for name, one in vars(pgmpy.inference).items() if inspect.isclass(one)}
    public |= {name for name in vars(CausalModel) if name in ("identify_effect", "refute_graph")}
    for module in pkgutil.iter_modules(dowhy.causal_estimators.__path__):
        public.add(module.name.removesuffix("_estimator"))
    # Two base classes, and the ways into two other packages.
    public -= {"regression", "propensity_score", "econml", "causalml"}
    assert len(public) > 40 and public <= set().union(*listed)


@row("draw_samples", "interventional_samples", "average_causal_effect")
@views
def test_sampling(view):
    study, n = study_of(view), 20_000
    assert gcm.draw_samples(study, n)["dies"].mean() == pytest.approx(deaths(), abs=0.012)
    treated = gcm.interventional_samples(study, ON, table_of(view, 8000))
    assert treated["dies"].mean() == pytest.approx(deaths(drug=1), abs=0.02)
    effect = gcm.average_causal_effect(study, "dies", ON, OFF, num_samples_to_draw=n)
    assert effect == pytest.approx(EFFECT, abs=0.015)
    add_variable(study, "sure", ["drug"], probability=lambda r: r.drug)
    certain = gcm.average_causal_effect(study, "sure", ON, OFF, num_samples_to_draw=9)
    assert isinstance(certain, float) and certain == 1


@row("counterfactual_samples")
@views
def test_counterfactuals(view):
    table = table_of(view, 8000).query("smoker == 'no' and drug == 0 and `observed(A)` == 1")
    had = gcm.counterfactual_samples(study_of(view), ON, observed_data=table)
    assert had["observed(A)"].mean() == pytest.approx((1 / 5) / (1 / 2), abs=0.035)
    assert (had["dies"].to_numpy() <= table["dies"].to_numpy()).all()


@row("fit")
@views
def test_fit(view):
    study = study_of(view)
    gcm.fit(study, table_of(view, 8000, smokers=0.9, rate=5, base=0.3))
    expected = deaths(smokers=0.9 if view == "observed" else 0.4, base=0.3)
    assert gcm.draw_samples(study, 20_000)["dies"].mean() == pytest.approx(expected, abs=0.02)


@row("assign_causal_mechanisms")
@views
def test_assigning(view):
    study, table = study_of(view), table_of(view, 200)
    before = dict(study.graph.nodes(data="causal_mechanism"))
    gcm.auto.assign_causal_mechanisms(study, table)
    assert dict(study.graph.nodes(data="causal_mechanism")) == before
    plain = to_dowhy(se.cbn({"A": []}, {"A": 1}), view=view)
    with pytest.raises(se.InputError, match="belongs to the model"):
        gcm.auto.assign_causal_mechanisms(plain, gcm.draw_samples(plain, 9), override_models=True)


@row("confidence_intervals", "bootstrap_sampling", "fit_and_compute")
@views
def test_intervals(view):
    study, effect = study_of(view), gcm.average_causal_effect
    asked = {"interventions_alternative": ON, "interventions_reference": OFF}
    asked |= {"target_node": "dies", "num_samples_to_draw": 3000}
    for estimate in (
        gcm.bootstrap_sampling(effect, study, **asked),
        gcm.fit_and_compute(effect, study, table_of(view, 8000), **asked),
    ):
        middle, ends = gcm.confidence_intervals(estimate, num_bootstrap_resamples=6)
        assert middle == pytest.approx(EFFECT, abs=0.02) and 0 < np.ptp(ends) < 0.08


def divergence(p, q):
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


@row("distribution_change")
@pytest.mark.parametrize(
    ("view", "change", "cause"),
    [
        ("observed", {"rate": 9}, "genotype"),
        ("observed", {"base": 0.35}, "dies"),
        ("full", {"base": 0.35}, "dies"),
        ("full", {"rate": 9}, None),
    ],
)
def test_distribution_change(view, change, cause):
    study = study_of(view)
    arguments = (study, table_of(view, 8000), table_of(view, 8000, **change), "dies")
    options = dict.fromkeys(TESTS, g_test) | {"num_samples": 8000}
    if cause is None:
        with pytest.raises(se.InputError, match="view='observed'"):
            gcm.distribution_change(*arguments, **options)
        return
    few = ShapleyConfig(gcm.shapley.ShapleyApproximationMethods.PERMUTATION, 2)
    shares = gcm.distribution_change(*arguments, **options, shapley_config=few)
    assert shares.pop(cause) == pytest.approx(divergence(deaths(), deaths(**change)), rel=0.25)
    assert max(map(abs, shares.values())) < 0.02
    assert gcm.draw_samples(study, 8000)["dies"].mean() == pytest.approx(deaths(), abs=0.02)


@views
def test_a_change_in_a_0_1_root_is_measured(view):
    study = to_dowhy(se.cbn({"A": []}, {"A": 1}), {"drug": se.Scale("A", 2)}, view)
    usual = gcm.draw_samples(study, 1000).assign(drug=np.arange(1000) % 2)
    mostly = usual.assign(drug=np.sign(np.arange(1000) % 10))
    shares = gcm.distribution_change(study, usual, mostly, "drug", **dict.fromkeys(TESTS, g_test))
    assert shares["drug"] == pytest.approx(divergence(0.5, 0.9), rel=0.25)
    assert gcm.draw_samples(study, 2000)["drug"].mean() == pytest.approx(0.5, abs=0.05)


@row("distribution_change_of_graphs")
@views
def test_distribution_change_of_graphs(view):
    studies = study_of(view), study_of(view, base=0.35)
    one = ShapleyConfig(gcm.shapley.ShapleyApproximationMethods.PERMUTATION, 1)
    shares = gcm.distribution_change_of_graphs(*studies, "dies", 10_000, shapley_config=one)
    assert shares["dies"] == pytest.approx(divergence(deaths(), deaths(base=0.35)), rel=0.25)


@row("distribution_change_robust")
def test_distribution_change_robust():
    tables = [table_of("observed", 8000, **change) for change in ({}, {"rate": 9})]
    one = ShapleyConfig(gcm.shapley.ShapleyApproximationMethods.PERMUTATION, 1)
    options = {"target_node": "dies", "xfit": False, "shapley_config": one}
    with pytest.raises(TypeError):
        gcm.distribution_change_robust(study_of("observed"), *tables, **options)
    floats = (table.astype({"dies": float}) for table in tables)
    shares = gcm.distribution_change_robust(study_of("observed"), *floats, **options)
    assert shares.pop("genotype") == pytest.approx(deaths(rate=9) - deaths(), abs=0.03)
    assert max(map(abs, shares.values())) < 0.03


@row("estimate_distribution_change_scores")
def test_scores_of_change():
    study, tables = study_of("observed"), [table_of("observed", 8000, rate=r) for r in (1, 9)]
    options = dict.fromkeys(TESTS, g_test)
    with pytest.raises(se.InputError, match="in place of the study"):
        estimate_distribution_change_scores(study, *tables, **options)
    unprotected = gcm.StructuralCausalModel(study.graph)
    scores = estimate_distribution_change_scores(unprotected, *tables, **options)
    assert scores.pop("genotype") > 0.1 and not any(scores.values())


@row("attribute_anomalies")
@pytest.mark.parametrize(("view", "cause"), [("observed", "genotype"), ("full", "threshold(A)")])
def test_attribute_anomalies(view, cause):
    """A rare gene makes a tumour large. Another is as large for no reason."""
    study = to_dowhy(se.cbn({"A": []}, {"A": 0.01}), {"drug": se.Scale("A", 0.9)}, view)
    add_variable(study, "size", ["A"], mean=lambda r: 9 * r.A)
    table = patient_table(study, pd.DataFrame({"A": [1, 0], "size": 9, "drug": 0}))
    few = ShapleyConfig(num_permutations=4)
    scorer = gcm.MeanDeviationScorer()
    shares = gcm.attribute_anomalies(study, "size", table, scorer, True, 1000, few)
    assert pd.DataFrame(shares).idxmax(axis=1).tolist() == [cause, "size"]


@row("anomaly_scores")
@views
def test_anomaly_scores(view):
    study = study_of(view)
    table = patient_table(study, records(1).assign(smoker="yes", drug=0, A=0, B=0, dies=1))
    with pytest.raises(ValueError, match="string"):
        gcm.anomaly_scores(study, table, 9, 9)
    scores = gcm.anomaly_scores(study, table, anomaly_scorer_factory=Rarity)
    assert np.exp(-scores["dies"]) == pytest.approx(0.1, abs=0.012)
    assert np.exp(-scores["drug"]) == pytest.approx(0.25, abs=0.02)


@row("arrow_strength")
@pytest.mark.parametrize(("view", "target"), [("full", "observed(A)"), ("observed", "genotype")])
def test_arrow_strength_gives_no_false_zero(view, target):
    """Most patients have some drug that kills the gene, and to them no other arrow matters."""
    kills = {f"drug {k}": se.Kill("A") for k in range(3)}
    study = to_dowhy(se.cbn({"A": []}, {"A": 1}), kills, view)
    for seed in range(6):
        gcm.util.general.set_random_seed(seed)
        strengths = gcm.arrow_strength(study, target, num_samples_conditional=30, n_jobs=1)
        assert min(strengths.values()) > 1e-3


@row("parent_relevance")
@views
def test_parent_relevance_and_the_strength_of_an_arrow(view):
    study, b = study_of(view), (deaths() - 0.1) / 0.6
    explained, sizes = 0.6**2 * b * (1 - b), (300, 600)
    parents, noise = gcm.parent_relevance(study, "dies", None, None, *sizes)
    total = deaths() * (1 - deaths())
    assert parents["observed(B)", "dies"] + noise == pytest.approx(total, abs=0.02)
    strength = gcm.arrow_strength(study, "dies", None, 300, 200, 0, 1)
    assert strength["observed(B)", "dies"] == pytest.approx(explained, abs=0.015)


@row("intrinsic_causal_influence")
def test_intrinsic_influence():
    """A kill for half of the patients, of a gene that half would have: Y = X Z, of fair coins."""
    model, kill = se.cbn({"A": [], "B": []}, {"A": 1, "B": 1}), {"drug": se.Kill("A")}
    sizes = {"num_training_samples": 2000, "num_samples_randomization": 100}
    sizes["num_samples_baseline"] = 300
    observed, target = to_dowhy(model, kill, "observed"), "observed(A)"
    halves = {"drug": 3 / 32, "genotype": 3 / 32, target: 0}
    tree = gcm.ml.regression.create_extra_trees_regressor(n_estimators=1)
    for study, stand_in in [(observed, tree), (noise_model(observed, target), "exact")]:
        shares = gcm.intrinsic_causal_influence(study, target, stand_in, **sizes)
        assert shares == pytest.approx(halves, abs=0.025)
    # With U and V uniform, Y = 1[U < V] has the variance 1/4, of which each is half the cause.
    full = noise_model(to_dowhy(model), target)
    shares = gcm.intrinsic_causal_influence(full, target, "exact", **sizes)
    assert shares == pytest.approx(
        {"threshold(A)": 1 / 8, "sampling time": 1 / 8, target: 0}, abs=0.025
    )
    large = se.cbn({f"G{k}": [] for k in range(9)}, {f"G{k}": 1 for k in range(9)})
    with pytest.raises(se.InputError, match="noise_model"):
        study = to_dowhy(large, {"drug": se.Kill("G0")}, "observed")
        gcm.intrinsic_causal_influence(study, "observed(G1)", tree, **sizes)


@row("intrinsic_causal_influence_sample")
def test_intrinsic_influence_of_one_patient():
    study = to_dowhy(se.cbn({"A": []}, {"A": 1}), {"placebo": se.Scale("A", 1)})
    table = patient_table(study, pd.DataFrame({"A": [1, 0], "placebo": 1}))
    options = {"prediction_model": "exact", "num_noise_feature_samples": 3000}
    shares = intrinsic_causal_influence_sample(study, "observed(A)", table, **options)
    assert [sum(one.values()) for one in shares] == pytest.approx([0.5, -0.5], abs=0.03)
    with pytest.raises(ValueError, match="categorical"):
        intrinsic_causal_influence_sample(study_of("observed"), "dies", table, **options)


@row("evaluate_causal_model")
@views
def test_evaluate(view):
    config = EvaluateCausalModelConfig(mechanism_evaluation_kfolds=2)
    options = {"evaluate_causal_structure": False, "config": config}
    result = gcm.evaluate_causal_model(study_of(view), table_of(view, 60), **options)
    errors = {node: one.mse for node, one in result.mechanism_performances.items()}
    assert errors["observed(B)"] == 0 and errors["dies"] == pytest.approx(0.14, abs=0.07)
    assert result.overall_kl_divergence < 0.2
    if view == "observed":
        study = to_dowhy(se.cbn({"A": []}, {"A": 1}), {"drug": se.Scale("A", 2)}, view)
        result = gcm.evaluate_causal_model(study, gcm.draw_samples(study, 30), **options)
        assert result.mechanism_performances["drug"].kl_divergence > 0


@row("falsify_graph", "refute_causal_structure")
def test_the_graph_is_falsified_only_where_it_is_wrong():
    graph, table = study_of("observed").graph, table_of("observed", 200)
    direct = table.assign(dies=table["drug"])
    for data, is_wrong in [(table, False), (direct, True)]:
        result = falsify_graph(graph, data, n_permutations=1, show_progress_bar=False, **TESTS)
        violations = result.summary[FalsifyConst.VALIDATE_LMC][FalsifyConst.GIVEN_VIOLATIONS]
        assert result.can_evaluate and bool(violations) == is_wrong
        summary = gcm.refute_causal_structure(graph, data, **TESTS)[1]
        assert summary["dies"]["local_markov_test"]["success"] != is_wrong


@row("refute_invertible_model")
def test_refute_invertible_model():
    study, table = study_of("full"), table_of("full", 200)
    assert gcm.refute_invertible_model(study, table).name == "NOT_REJECTED"
    wrong = table.assign(dies=1 - table["observed(B)"])
    assert gcm.refute_invertible_model(study, wrong).name == "REJECTED"
    with pytest.raises(TypeError):
        gcm.refute_invertible_model(study_of("observed"), table_of("observed", 200))


@row(
    "independence_test",
    "kernel_based",
    "approx_kernel_based",
    "regression_based",
    "generalised_cov_based",
)
def test_the_tests_of_independence():
    b, dies = table_of("observed", 200)[["observed(B)", "dies"]].to_numpy(float).T
    line = gcm.ml.create_linear_regressor
    assert gcm.independence_test(b, dies) < 0.01 and gcm.kernel_based(b, dies) < 0.01
    assert gcm.approx_kernel_based(b, dies, use_bootstrap=False) < 0.05
    many = table_of("observed", 8000)[["observed(B)", "dies"]].to_numpy(float)[:2000]
    assert gcm.regression_based(*many.T) < 0.01
    assert gcm.generalised_cov_based(b, dies, None, line, line) < 0.01


@row("feature_relevance_distribution", "feature_relevance_sample", "unit_change")
def test_the_functions_that_explain_a_prediction():
    table = table_of("observed", 200)[["observed(A)", "observed(B)"]].astype(float)
    genes, util = table.to_numpy(), gcm.util.general

    def risk(rows):
        return 0.6 * rows[:, 1]

    overall = gcm.feature_relevance_distribution(risk, genes, util.variance_of_deviations)
    assert overall == pytest.approx([0, 0.36 * genes[:, 1].var()])
    one = gcm.feature_relevance_sample(risk, genes, np.ones((1, 2)), util.means_difference)
    assert one[0] == pytest.approx([0, 0.6 * (1 - genes[:, 1].mean())])
    line = gcm.ml.create_linear_regressor()
    line.fit(genes, risk(genes))
    change = gcm.unit_change(table[:1] * 0, table[:1] * 0 + 1, list(table), line)
    assert change.iloc[0].tolist() == pytest.approx([0, 0.6])


@row("create_causal_model_from_equations")
def test_a_model_from_equations_is_no_export():
    with pytest.raises(se.InputError, match="what to_pgmpy or to_dowhy gives"):
        add_variable(
            gcm.create_causal_model_from_equations("X = norm(loc=0, scale=1)"), "Y", mean=1
        )


def analysis_of(view, n=8000):
    columns = ["smoker", "drug", "observed(A)", "observed(B)", "dies"]
    table = table_of(view, n)
    analysis = CausalModel(
        table.copy() if view == "observed" else table[columns], "drug", "dies", graph=study_of(view)
    )
    return analysis, analysis.identify_effect()


@row("identify_effect")
@views
def test_identify(view):
    assert analysis_of(view)[1].get_backdoor_variables() == ["smoker"]
    study = to_dowhy(se.cbn(dict.fromkeys("ABC", ()), dict.fromkeys("ABC", 1)), view=view)
    add_variable(study, "size", ["A", "B", "C"], mean=lambda r: r.sum(axis=1), sd=0)
    table = gcm.draw_samples(study, 200)[["observed(A)", "observed(B)", "observed(C)", "size"]]
    analysis = CausalModel(table, "observed(A)", "size", graph=study)
    estimate = analysis.estimate_effect(analysis.identify_effect(), "backdoor.linear_regression")
    assert estimate.value == pytest.approx(1)


REGRESSIONS = {
    "linear_regression": {},
    "generalized_linear_model": {"glm_family": sm.families.Gaussian()},
    "doubly_robust": {},
    "propensity_score_weighting": {},
    "propensity_score_stratification": {},
}


@row(*REGRESSIONS)
@views
def test_estimate(view):
    for method, options in REGRESSIONS.items():
        analysis, estimand = analysis_of(view)
        estimate = analysis.estimate_effect(
            estimand, f"backdoor.{method}", effect_modifiers=[], method_params=options
        )
        assert estimate.value == pytest.approx(EFFECT, abs=0.03), method


@row("propensity_score_matching", "distance_matching")
@views
def test_matching(view):
    study = to_dowhy(se.cbn({"A": []}, {"A": 1}), {"drug": se.Kill("A")}, view)
    add_variable(study, "age", mean=0)
    add_variable(study, "drug", ["age"], probability=lambda r: 0.3 + 0.4 * (r.age > 0))
    add_variable(study, "size", ["age", "A"], mean=lambda r: r.age + r.A, sd=0.1)
    table = gcm.draw_samples(study, 600)[["age", "drug", "size"]]
    for method in ("propensity_score_matching", "distance_matching"):
        analysis = CausalModel(table.copy(), "drug", "size", graph=study)
        estimate = analysis.estimate_effect(analysis.identify_effect(), f"backdoor.{method}")
        assert estimate.value == pytest.approx(-0.5, abs=0.12)


@row("instrumental_variable", "regression_discontinuity", "two_stage_regression")
@views
def test_estimators_that_need_more(view):
    analysis, estimand = analysis_of(view, 200)
    cut = {"rd_variable_name": "drug", "rd_threshold_value": 0, "rd_bandwidth": 1}
    for method, options in {
        "iv.instrumental_variable": {},
        "iv.regression_discontinuity": cut,
        "frontdoor.two_stage_regression": {},
    }.items():
        assert analysis.estimate_effect(estimand, method, method_params=options).value is None
    study = study_of(view)
    add_variable(study, "offered", probability=0.5)
    add_variable(study, "drug", ["offered"], probability=lambda r: 0.9 * r.offered)
    table = gcm.draw_samples(study, 8000)[["offered", "drug", "dies"]]
    analysis = CausalModel(table, "drug", "dies", graph=study)
    estimate = analysis.estimate_effect(analysis.identify_effect(), "iv.instrumental_variable")
    assert estimate.value == pytest.approx(EFFECT, abs=0.035)


def refuted(view, method, **options):
    analysis, estimand = analysis_of(view)
    estimate = analysis.estimate_effect(estimand, "backdoor.linear_regression")
    found = analysis.refute_estimate(estimand, estimate, method, num_simulations=3, **options)
    return np.ravel([found])[0].new_effect


@row("placebo_treatment_refuter", "dummy_outcome_refuter")
@views
def test_refuters_that_should_find_nothing(view):
    assert refuted(view, "placebo_treatment_refuter") == pytest.approx(0, abs=0.03)
    assert refuted(view, "dummy_outcome_refuter") == pytest.approx(0, abs=0.05)


STEADY = {
    "random_common_cause": {},
    "data_subset_refuter": {},
    "bootstrap_refuter": {"required_variables": False},
    "add_unobserved_common_cause": {
        "effect_strength_on_treatment": 0.01,
        "effect_strength_on_outcome": 0.01,
    },
}


@row(*STEADY)
@views
def test_refuters_that_should_find_the_effect(view):
    for method, options in STEADY.items():
        assert refuted(view, method, **options) == pytest.approx(EFFECT, abs=0.035), method


@row("refute_graph")
def test_refute_graph():
    with pytest.raises((ValueError, TypeError)):
        analysis_of("observed", 60)[0].refute_graph()


@row("VariableElimination", "BeliefPropagation")
@views
def test_exact_inference(view):
    network = study_of(view, to_pgmpy).do("drug")
    for inference in (pgmpy.inference.VariableElimination, pgmpy.inference.BeliefPropagation):
        found = inference(network).query(["dies"], {"drug": 1}, **QUIET)
        assert found.values[1] == pytest.approx(deaths(drug=1))


@row("ApproxInference")
@views
def test_approximate_inference(view):
    network = study_of(view, to_pgmpy)
    mostly = TabularCPD("drug", 2, [[0.1], [0.9]], state_names={"drug": [0, 1]})
    for drug, how in {1: {"do": {"drug": 1}}, 0.9: {"virtual_intervention": [mostly]}}.items():
        samples = network.simulate(4000, seed=0, **how, **QUIET)
        found = pgmpy.inference.ApproxInference(network).query(["dies"], samples=samples)
        assert found.get_value(dies=1) == pytest.approx(deaths(drug=drug), abs=0.025)


@row("CausalInference")
@views
def test_causal_inference(view):
    network, inference = study_of(view, to_pgmpy), pgmpy.inference.CausalInference
    do, seen = {"drug": 1}, {"observed(A)": 1}
    assert inference(network).query(["dies"], do, **QUIET).values[1] == pytest.approx(
        deaths(drug=1)
    )
    with pytest.raises(se.InputError, match="cut the edges first"):
        inference(network).query(["dies"], do, seen, **QUIET)
    found = inference(network.do("drug")).query(["dies"], do, seen, **QUIET)
    assert found.values[1] == pytest.approx(0.1 + 0.6 * 0.75)
    numbers = patient_table(network, records(60)).assign(smoker=[0, 1] * 30)
    with pytest.raises((ValueError, AssertionError)):
        inference(network).estimate_ate("drug", "dies", numbers)


@row("GibbsSampling")
@views
def test_gibbs_sampling(view):
    with pytest.raises(se.InputError, match="Gibbs"):
        GibbsSampling(study_of(view, to_pgmpy))


@row("BayesianModelSampling")
@views
def test_forward_sampling(view):
    samples = BayesianModelSampling(study_of(view, to_pgmpy)).forward_sample(4000, seed=0, **QUIET)
    assert samples["dies"].mean() == pytest.approx(deaths(), abs=0.025)


@row("Inference", "BeliefPropagationWithMessagePassing", "DBNInference", "Mplp")
@views
def test_inference_for_other_kinds_of_model(view):
    network = study_of(view, to_pgmpy)
    assert not hasattr(pgmpy.inference.Inference(network), "query")
    for name in ("BeliefPropagationWithMessagePassing", "DBNInference", "Mplp"):
        with pytest.raises((AssertionError, AttributeError, TypeError)):
            getattr(pgmpy.inference, name)(network)
