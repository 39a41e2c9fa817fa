"""A clinic's table, its censored survival, and what is fitted to it."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dowhy import gcm
from scipy import stats

import scm_evam as se
from scm_evam_adapters import (
    add_variable,
    independence_test,
    over_members,
    patient_table,
    scale_rate,
    to_dowhy,
    to_pgmpy,
)
from tests.adapters.support import assert_sampled_from, nodes_of, setting
from tests.support.models import random_model
from tests.support.strata import adjusted

CHAIN = se.cbn({"A": [], "B": ["A"]}, {"A": 1.0, "B": 3.0})
DRUG = {"drug": se.Scale("A", 0.3)}
views = pytest.mark.parametrize("view", ["observed", "full"])


def under(study, node, do):
    return gcm.interventional_samples(study, setting(do), num_samples_to_draw=20_000)[node]


@views
def test_a_study_folder_with_gaps_and_real_ages(view, caplog):
    folder = Path(__file__).parents[2] / "examples/data/study"
    cohort = se.read_cohort(folder)[["KRAS", "RBM10"]].set_axis(["A", "B"], axis=1)[:60]
    clinical = se.read_clinical(folder).rename(columns={"AGE": "AGE AT ONSET"})
    study = to_dowhy(adjusted(random_model("mhn", 2, 0)), view=view)
    with caplog.at_level(logging.WARNING, "scm_evam"):
        table = patient_table(study, cohort, clinical, keep="os_months")
    whole = cohort.join(se.join_clinical(cohort, clinical)).dropna()
    assert list(table) == [*study.graph, "os_months"] and table.index.equals(whole.index)
    assert f"{60 - len(whole)} with no value for 'observed(B)'" in caplog.text
    gcm.fit(study, table)
    again = gcm.counterfactual_samples(study, {}, table)
    columns = ["observed(A)", "observed(B)", "smoker", "age at onset"]
    expected = whole[["A", "B", "SMOKER", "AGE AT ONSET"]].to_numpy()
    assert (table[columns].to_numpy() == expected).all()
    assert (again[columns].to_numpy() == expected).all()


@pytest.mark.parametrize("family", ["cbn", "omhn", "hyperhmm", "oncobn"])
def test_a_completed_cohort_is_a_sample_of_the_full_view(family):
    """Its noise is the prior's again, so under a treatment it becomes that treatment's cohort."""
    model = random_model(family, 3, 2).intervene(se.Chance(se.Kill("B"), 0.4))
    study = to_dowhy(model, DRUG)
    cohort = se.sample(model, 6000).assign(drug="No")
    table = patient_table(study, cohort)
    assert table.equals(patient_table(study, cohort))
    again = gcm.counterfactual_samples(study, {}, table)
    assert (again[nodes_of(model)].to_numpy() == cohort[list(model.genes)].to_numpy()).all()
    had = gcm.counterfactual_samples(study, setting({"drug": 1}), table)
    assert_sampled_from(had, model.intervene(*DRUG.values()))


def test_a_completed_cohort_knows_the_scaled_rates():
    study = to_dowhy(se.cbn({"A": []}, {"A": 1}))
    add_variable(study, "dose", mean=1)
    scale_rate(study, "A", ["dose"], lambda row: row["dose"])
    table = patient_table(study, pd.DataFrame({"A": 1, "dose": 4}, range(8000)))
    had = gcm.counterfactual_samples(study, setting({"dose": 1}), table)
    assert had["observed(A)"].mean() == pytest.approx((1 / 2) / (4 / 5), abs=0.02)


def test_only_the_full_view_leaves_out_what_the_model_cannot_make():
    cohort = pd.DataFrame({"A": [1, 0], "B": [1, 1]}, ["one", "two"])
    assert len(patient_table(to_dowhy(CHAIN, view="observed"), cohort)) == 2
    table = patient_table(to_dowhy(CHAIN), cohort)
    assert list(table.index) == ["one"] and "1 whose tumours" in table.attrs["source"]
    with pytest.raises(se.InputError, match="does not follow from its parents"):
        gcm.counterfactual_samples(to_dowhy(CHAIN), {}, table.assign(**{"observed(B)": 0}))


@views
def test_pgmpy_gets_the_nearest_states_and_fits_them(view):
    network = to_pgmpy(adjusted(CHAIN), DRUG, view)
    cohort = pd.DataFrame({"A": [1, 0, 0, 1], "B": 0, "drug": [True, False, False, False]})
    clinical = pd.DataFrame({"Smoker": ["YES", "no"] * 2, "age at onset": [41, 59, 61, 90]})
    table = patient_table(network, cohort, clinical)
    assert set(table) == set(network) - network.latents
    assert table["age at onset"].tolist() == [50, 50, 70, 70]
    assert network.fit(table).get_cpds("drug").values.tolist() == [0.75, 0.25]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda cohort: cohort.drop(columns="drug"), "has no column 'drug'"),
        (lambda cohort: cohort.assign(A=2), "'A' must hold 0 and 1, not 2"),
        (lambda cohort: cohort.assign(smoker="often"), "one of no, yes"),
        (lambda cohort: cohort.assign(B=np.nan), "0 of the cohort's 1"),
        (lambda cohort: cohort[:0], "a row for each sample"),
    ],
)
def test_a_bad_table_is_refused(change, reason):
    cohort = pd.DataFrame([{"A": 1, "B": 0, "drug": 0, "smoker": "no", "age at onset": 50}])
    with pytest.raises(se.InputError, match=reason):
        patient_table(to_dowhy(adjusted(CHAIN), DRUG, "observed"), change(cohort))


@views
@pytest.mark.parametrize("levels", [("False", "True"), ("no", "yes"), ("0", "1")])
def test_columns_and_dos_may_have_a_spelling_of_their_own(view, levels):
    smoker = se.Covariate("smoker", levels)
    covariates = se.Covariates((smoker,), tuple(zip(levels)), (0.5, 0.5), {"A": (0, np.log(4))})
    model = se.SCM(CHAIN.natural, covariates=covariates)
    data = pd.DataFrame({"SMOKER": [False, False, True, True], "Drug": ["No", "Yes"] * 2})
    data = data.assign(coughs=[0, 0, 1, 0])
    study, network = to_dowhy(model, DRUG, view), to_pgmpy(model, DRUG, view)
    for export in (study, network):
        add_variable(export, "coughs", ["smoker", "drug"], data=data)
    assert network.get_cpds("coughs").get_value(coughs=1, smoker=levels[1], drug=0) == 1
    for yes in (True, 1, "YES"):
        do = setting({"smoker": yes, "drug": 0})
        rows = gcm.interventional_samples(study, do, num_samples_to_draw=2000)
        assert rows["coughs"].all() and rows["observed(A)"].mean() == pytest.approx(0.8, abs=0.04)


def test_an_outcome_of_a_hidden_node_cannot_be_completed():
    study = to_dowhy(CHAIN)
    add_variable(study, "size", ["sampling time"], mean=lambda row: row["sampling time"])
    with pytest.raises(se.InputError, match="'sampling time' is not observed"):
        patient_table(study, pd.DataFrame({"A": [1], "B": [0], "size": [3]}))


def followed(law, ratio=3, n=4000):
    """B multiplies the hazard by the `ratio`. About a third of the times are censored."""
    rng, cohort = np.random.default_rng(0), se.sample(CHAIN, n)
    death = law.isf(rng.random(n) ** (1 / ratio ** cohort["B"]))
    last_visit = rng.uniform(0, 4 * law.median(), n)
    status = np.where(death <= last_visit, "1:DECEASED", "0:LIVING")
    return cohort.assign(OS_MONTHS=np.minimum(death, last_visit), OS_STATUS=status)


@pytest.mark.parametrize(
    "law",
    [stats.expon(scale=30), stats.weibull_min(2.5, scale=900), stats.lognorm(0.9, scale=20)],
    ids=["exponential", "weibull", "lognormal"],
)
def test_censored_survival_is_recovered(law):
    study, data = to_dowhy(CHAIN, view="observed"), followed(law)
    add_variable(study, "months", ["A", "B"], data=data, survival="OS")
    table = patient_table(study, data)
    is_censored = data["OS_STATUS"] == "0:LIVING"
    assert (table["months"] > data["OS_MONTHS"]).equals(is_censored)
    times = law.ppf([0.1, 0.3, 0.5, 0.7, 0.85])
    for _ in ("as added", "after gcm.fit"):
        for genotype, ratio in {"A": 1, "A, B": 3}.items():
            drawn = under(study, "months", {"genotype": genotype}).to_numpy()
            assert drawn.min() > 0
            assert (drawn[:, None] > times).mean(0) == pytest.approx(
                law.sf(times) ** ratio, abs=0.04
            )
        gcm.fit(study, table)


def test_another_hospitals_censored_times_follow_its_own_law():
    study, law = to_dowhy(CHAIN, view="observed"), stats.expon(scale=30)
    add_variable(study, "months", ["B"], data=followed(law), survival="OS_MONTHS,OS_STATUS")
    table = patient_table(study, followed(stats.expon(scale=90), ratio=1))
    assert table["months"].mean() == pytest.approx(90, rel=0.07)
    had = gcm.counterfactual_samples(study, setting({"genotype": "WT"}), table[:200])
    gain = had["months"] / table["months"][:200]
    assert gain.groupby(table["observed(B)"]).median().tolist() == pytest.approx([1, 3], rel=0.15)


def test_a_time_without_censoring_is_never_negative_and_bad_survival_is_refused():
    study, data = to_dowhy(CHAIN), followed(stats.expon(scale=30), n=300)
    add_variable(study, "OS_MONTHS", ["B"], data=data)
    assert gcm.draw_samples(study, 5000)["OS_MONTHS"].min() >= 0
    for reason, (export, options) in {
        "discrete": (to_pgmpy, {"data": data}),
        "columns of data=": (to_dowhy, {"mean": 1}),
        "5 events": (to_dowhy, {"data": data[:4]}),
    }.items():
        with pytest.raises(se.InputError, match=reason):
            add_variable(export(CHAIN), "months", ["B"], survival="OS", **options)


@views
def test_gcm_fit_changes_a_variable_that_was_added_with_a_mean(view):
    study, rng = to_dowhy(CHAIN, view=view), np.random.default_rng(0)
    add_variable(study, "age", mean=60, sd=10)
    add_variable(study, "size", ["age", "B"], mean=lambda row: (row["age"] - 60) ** 2, sd=1)
    cohort = se.sample(CHAIN, 2000).assign(age=rng.normal(50, 5, 2000))
    cohort["size"] = rng.normal(7 * cohort["B"] + 0.1 * (cohort["age"] - 60) ** 2, 3)
    original = study.clone()
    gcm.fit(study, patient_table(study, cohort))
    assert under(study, "age", {}).agg(["mean", "std"]).tolist() == pytest.approx([50, 5], abs=0.3)
    size = under(study, "size", {"age": 40, "observed(B)": 1})
    assert [size.mean(), size.std()] == pytest.approx([47, 3], abs=0.4)
    assert under(original, "size", {"age": 40}).mean() == pytest.approx(400, abs=0.1)


def test_a_fitted_outcome_of_text_has_counterfactuals():
    study, cohort = to_dowhy(CHAIN, view="observed"), se.sample(CHAIN, 200)
    cohort["stage"] = np.where(cohort["B"] + np.arange(200) % 3 > 1, "late", "early")
    add_variable(study, "stage", ["B"], data=cohort)
    again = gcm.counterfactual_samples(study, {}, patient_table(study, cohort))
    assert again["stage"].tolist() == cohort["stage"].tolist()


def test_the_test_of_independence_reads_genotypes():
    model = random_model("mhn", 10, 0)
    usual, other = (
        gcm.draw_samples(to_dowhy(one, view="observed"), 150)
        for one in (model, model.intervene(se.Scale("A", 8)))
    )
    assert independence_test(usual["observed(A)"], usual["observed(B)"], usual["genotype"]) == 1
    both = pd.concat([usual, other])["genotype"]
    assert independence_test(both, np.repeat(["usual", "other"], 150)) < 0.01
    assert independence_test(both, np.arange(300) % 2) > 0.05


def test_an_analysis_over_the_members_is_weighted():
    members = [se.cbn({"A": []}, {"A": rate}) for rate in (1, 3, 9, 99)]
    ensemble, calls = se.Ensemble(members, [0.59, 0.4, 0.01, 0]), []

    def share(member):
        calls.append(member)
        return to_pgmpy(member, view="observed").get_cpds("genotype").get_value(genotype="A")

    mean = 0.59 * 0.5 + 0.4 * 0.75 + 0.01 * 0.9
    assert over_members(ensemble, share).loc["result"].tolist() == pytest.approx([mean, 0.5, 0.75])
    assert calls == members[:3]
    assert over_members(ensemble, share, n=2)["value"].item() == pytest.approx(0.625)
    assert over_members(members[0], share)[["low", "high"]].isna().all(axis=None)
    for reason, analysis in {"named numbers": lambda _: "x", "no finite": lambda _: np.nan}.items():
        with pytest.raises(se.InputError, match=reason):
            over_members(ensemble, analysis)
