"""The models of the tools that learn from trees, pairs and phylogenies."""

import json

import numpy as np
import pandas as pd
import pytest
import rdata
from scipy.linalg import expm

import scm_evam as se
from scm_evam.model.genotypes import all_genotypes
from tests.files.order_samples import CLONES, RATES, THETA

LOGS = np.array([[-1, 0.5], [2, -0.25]])
MHN = se.mhn(pd.DataFrame(LOGS, ["A", "B"], ["A", "B"]))


def rate(model, gene, *present):
    mechanism = model.mechanisms[gene]
    return mechanism.propensity(np.array([[g in present for g in mechanism.parents]]))[0]


@pytest.mark.parametrize("text", [THETA, "V1,V2\n-1,0.5\n2,-0.25\n", "-1 0.5\n2 -0.25\n"])
def test_a_matrix_without_names(saved, text):
    assert se.read(saved(text), genes="A,B") == MHN


def test_trees_name_the_genes_of_a_matrix(saved):
    trees = se.read_trees(saved(CLONES, "trees.csv"), "TP53,KRAS")
    assert se.read(saved(THETA), cohort=trees).genes == ("TP53", "KRAS")


def test_a_matrix_that_is_cut_short_is_refused(refusal):
    assert "must be square" in refusal("-1,0.5,0\n2,-0.25,0\n")


@pytest.mark.parametrize("content", [LOGS, {"Theta": LOGS, "log_score": -1.0}])
def test_a_matrix_saved_in_r(tmp_path, content):
    rdata.write_rds(tmp_path / "theta.rds", content)
    assert se.read(tmp_path / "theta.rds", genes="A,B") == MHN


def test_hypertraps_is_stepped_unless_it_is_said_to_be_timed(saved):
    path = saved("-1.0 2.0 0.5 -0.25\n", "run-best.txt")
    stepped = se.read(path, genes="A,B", order=2)
    assert stepped.family == "hypertraps" and "give timed=True" in stepped.info["source"]
    assert "timed" not in se.read(path, genes="A,B", order=2, timed=False).info["source"]
    assert se.read(path, genes="A,B", order=2, timed=True) == MHN


def test_a_timed_posterior(saved):
    path = saved("-1.0 2.0 0.5 -0.25\n1.0 2.0 0.5 -0.25\n", "run-posterior.txt")
    model = se.read(path, genes="A,B", order=2, timed=True)
    assert model.members[0] == MHN and rate(model.best, "A") == 1


@pytest.mark.parametrize("order", [1, 2, 3, 4, -1])
def test_timed_rates_are_in_the_proportions_of_the_stepped_model(saved, order):
    size = 4 * 16 if order == -1 else 4**order
    numbers = np.random.default_rng(0).normal(size=size).round(3)
    path = saved(" ".join(map(str, numbers)), "run-best.txt")
    timed, stepped = (se.read(path, genes="A,B,C,D", order=order, timed=t) for t in (True, False))
    assert rate(timed, "A") == pytest.approx(np.exp(numbers[0]))
    for present in ("", "B", "AD", "BC"):
        rates = {gene: rate(timed, gene, *present) for gene in "ABCD" if gene not in present}
        for gene, own in rates.items():
            assert own / sum(rates.values()) == pytest.approx(rate(stepped, gene, *present))


def test_the_tools_own_timed_cases(shared, saved):
    cases = json.loads((shared / "data/order/hypertraps_ct/cases.json").read_text())
    path = saved(" ".join(map(str, np.ravel(cases["w"]))), "run-best.txt")
    model = se.read(path, genes="A,B,C", timed=True)
    for case in cases["cases"][:4]:
        start, end = (
            [g for g, bit in zip("ABC", case[s], strict=True) if bit == "1"]
            for s in ("before", "after")
        )
        chance = se.predict(model, start=start, time=case["end"])[end]
        assert np.log(chance) == pytest.approx(case["exact_log_probability"], abs=1e-8)


def test_hypermk_has_the_first_gene_as_the_highest_bit(saved):
    model = se.read(saved(RATES), genes="A,B")
    assert (rate(model, "A"), rate(model, "B"), rate(model, "A", "B")) == (2, 1, 4)
    expected = expm(np.loadtxt(RATES.splitlines(), delimiter=","))[0]
    predicted = se.predict(model, time=1)
    assert [predicted[x] for x in ("WT", "B", "A", "A, B")] == pytest.approx(expected)


def test_hypermk_saved_in_r(saved, tmp_path):
    rates = np.loadtxt(RATES.splitlines(), delimiter=",")
    fit = {"transition_matrix": rates, "converged": False}
    rdata.write_rds(tmp_path / "fit.rds", {"L": 2.0, "fitted_mk": fit})
    model = se.read(tmp_path / "fit.rds")
    assert model == se.read(saved(RATES)) and "did NOT converge" in model.info["source"]


def test_hypermk_files_that_hold_no_rates(refusal):
    assert "chance of a jump" in refusal('"From","To","Rate"\n0,1,0.3\n0,2,0.7\n')
    assert "only one gene can change" in refusal(RATES.replace("-3,1,2,0", "-3,1,1,1"))
    assert "2^n genotypes, not 3" in refusal("-1.5,1.5,0\n0,-1,1\n0,0,0\n")


@pytest.mark.parametrize("name", ["ovarian3_irreversible", "ovarian4_reversible"])
def test_hypermk_results_at_time_one(shared, name):
    path = shared / "data" / "order" / "hypermk" / f"{name}.Q.csv"
    model = se.read(path)
    found = se.predict(model, time=1).at(all_genotypes(len(model.genes)))
    assert found == pytest.approx(expm(np.loadtxt(path, delimiter=","))[0], abs=1e-9)
