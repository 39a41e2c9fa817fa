import json

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.fitting.methods import METHODS
from scm_evam.model.genotypes import as_labels
from tests.support.models import names, random_model

USUAL = se.sample(random_model("mhn", 4, 2), 150)
ODD = {
    "never mutated": USUAL.assign(E=0),
    "always mutated": USUAL.assign(E=1),
    "identical columns": USUAL.assign(E=USUAL["B"]),
    "seen once": USUAL.assign(E=[1] + [0] * 149),
    "identical rows": pd.DataFrame([[1, 0, 1]] * 20, columns=names(3)),
    "no mutations": pd.DataFrame(0, range(9), names(3)),
    "all mutations": pd.DataFrame(1, range(9), names(3)),
    "one sample": pd.DataFrame([[1, 0, 1]], columns=names(3)),
    "one gene": USUAL[["A"]],
    "odd names": USUAL.set_axis(["+8q", "TP53 (M)", "Root", "observation"], axis=1),
}
WITHOUT_ERRORS = ["mhn", "omhn", "hyperhmm", "hypertraps"]
QUICK = {"auto": {"members": 8}, "hypertraps": {"draws": 8}}


def fitted(cohort, method, **options):
    return se.fit(cohort, method, **QUICK.get(method, {}), **options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", ODD)
@pytest.mark.parametrize("method", METHODS)
def test_odd_cohorts_keep_every_gene_and_give_numbers(method, case, tmp_path):
    cohort = ODD[case]
    if case == "no mutations" and method in ("auto", "landscape"):
        with pytest.raises(se.InputError, match="no gene is mutated"):
            se.fit(cohort, method)
        return
    model = fitted(cohort, method)
    record = json.loads(json.dumps(model.info["fit"], allow_nan=False))
    assert model.genes == tuple(cohort.columns)
    assert record["log_likelihood"] <= 1e-9
    frequencies = se.compile(model).frequencies()
    assert frequencies.to_series().sum() == pytest.approx(1)
    ranking = se.rank(model)
    assert len(ranking) == cohort.shape[1] + 1 and np.isfinite(ranking["value"]).all()
    se.write(model, tmp_path / "model.json")
    assert se.read(tmp_path / "model.json") == model
    if method in [*WITHOUT_ERRORS, "landscape"]:
        chances = [frequencies[label] for label in as_labels(cohort.to_numpy() > 0, model.genes)]
        assert record["log_likelihood"] == pytest.approx(np.log(chances).sum(), abs=1e-7)
        assert record["converged"]


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_rows_and_columns_has_no_effect(method):
    shuffled = USUAL.sample(frac=1, random_state=0)[list("CADB")]
    first, second = (se.rank(fitted(table, method))["value"] for table in (USUAL, shuffled))
    assert second.to_dict() == pytest.approx(first.to_dict(), abs=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_fit_is_recorded_and_repeatable(method):
    model, again = (fitted(USUAL, method, seed=3) for _ in range(2))
    record = model.info["fit"]
    assert (model, model.info) == (again, again.info)
    assert record["method"] == method and method in ("auto", model.family)
    assert (record["seed"], record["samples"], record["converged"]) == (3, 150, True)
    assert se.fit(USUAL, method, seed=3, **record["options"]) == model


@pytest.mark.parametrize("method", ["auto", "mhn", "cbn"])
def test_a_fit_takes_the_seeds_that_sample_takes_and_records_one_that_repeats_it(method):
    for seed in (None, np.random.default_rng(1), np.int64(5), 2**70):
        assert len(se.sample(se.example("figure1"), 2, seed)) == 2
        model = fitted(USUAL[["A", "B"]], method, seed=seed)
        assert fitted(USUAL[["A", "B"]], method, seed=model.info["fit"]["seed"]) == model


@pytest.mark.parametrize("dtype", [bool, float, "Int8", "boolean", object, "category"])
def test_any_type_of_0_and_1_will_do(dtype):
    assert se.fit(USUAL.astype(dtype), "hyperhmm") == se.fit(USUAL, "HyperHMM")


@pytest.mark.parametrize(
    ("cohort", "message"),
    [
        (USUAL.to_numpy(), "DataFrame"),
        (USUAL[:0], "no samples"),
        (USUAL[[]], "at least one gene"),
        (USUAL[["A", "A"]], "more than once"),
        (pd.DataFrame({"A": [0, 2]}, ["s1", "s2"]), "'A' is 2 in sample 's2'"),
        (pd.DataFrame({"A": [1, None]}), "missing cells, and 'A' was"),
        (pd.DataFrame({"A": pd.array([0, None], "Int8"), "B": True}), "missing cells, and 'A' was"),
        (pd.DataFrame({"id": ["x", "y"], "A": [0, 1]}), "'id' is 'x'"),
    ],
)
def test_a_bad_cohort_is_refused_with_the_place(cohort, message):
    with pytest.raises(se.InputError, match=message):
        se.fit(cohort, "hyperhmm")


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("mnh", {}, "one of auto, landscape, ot"),
        ("auto", {"members": 1}, "members"),
        ("auto", {"members": 10**9}, "limit"),
        ("auto", {"penalty": 1}, "its options are members"),
        ("mhn", {"lam": 1}, "no option 'lam'; its options are penalty"),
        ("hyperhmm", {"penalty": 1}, "takes none"),
        ("mhn", {"penalty": -1}, "penalty"),
        ("mhn", {"folds": 1}, "folds"),
        ("mhn", {"seed": -1}, "seed"),
        ("hypertraps", {"order": 7}, "order"),
        ("hypertraps", {"prior_sd": 0}, "prior_sd"),
        ("hypertraps", {"draws": 10**9}, "limit"),
    ],
)
def test_a_bad_option_is_refused(method, options, message):
    with pytest.raises(se.InputError, match=message):
        se.fit(USUAL, method, **options)


@pytest.mark.parametrize("method", ["auto", "landscape", "mhn", "hypertraps"])
def test_too_many_genes_are_refused(method):
    with pytest.raises(se.TooLargeError, match="genes"):
        se.fit(pd.DataFrame(np.eye(1500, dtype=bool), columns=names(1500)), method)


@pytest.mark.parametrize("method", WITHOUT_ERRORS)
@pytest.mark.parametrize(("heavy", "mutations"), [(1, 70), (300, 17)])
def test_too_large_a_cohort_is_refused_with_what_to_do(method, heavy, mutations):
    rng = np.random.default_rng(0)
    present = rng.random((500, 100)) < 0.02
    present[:heavy] = rng.random((heavy, 100)).argsort(axis=1) < mutations
    with pytest.raises(se.TooLargeError, match=f"up to {mutations} mutations.*leave out"):
        se.fit(pd.DataFrame(present, columns=names(100)), method, hypermutated="keep")
