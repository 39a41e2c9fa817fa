"""Likelihoods and checks with gaps, covariates and weights."""

import numpy as np
import pandas as pd
import pytest

import scm_evam as se
from scm_evam.data.cohort import Cohort
from scm_evam.fitting.checks.doubt import doubt_about
from scm_evam.fitting.held_out import held_out_table
from tests.support.models import names, random_mhn, random_model
from tests.support.strata import adjusted, mixed, patient


def with_gaps(cohort, share=0.3):
    return cohort.astype("Int8").mask(np.random.default_rng(0).random(cohort.shape) < share)


def log_chance(model, row):
    return np.log(se.probability(model, row.dropna().astype(int).to_dict()))


@pytest.mark.parametrize("kind", ["omhn", "ot", "hypertraps"])
def test_gaps_are_summed_over(kind):
    model = random_model(kind, 5, 0)
    cohort = with_gaps(se.sample(model, 25))
    expected = [log_chance(model, row) for _, row in cohort.iterrows()]
    assert np.allclose(se.log_likelihood(model, cohort.iloc[:, ::-1]), expected)


def test_many_gaps_share_one_cube_or_are_refused():
    model = random_mhn(names(17), np.random.default_rng(0))
    cohort = pd.DataFrame([[1, 0, 0] + [np.nan] * 14, [0, 1] + [0] * 15], columns=model.genes)
    expected = [log_chance(model, row) for _, row in cohort.iterrows()]
    assert np.allclose(se.log_likelihood(model, cohort), expected)
    large = random_mhn(names(70), np.random.default_rng(0))
    with pytest.raises(se.TooLargeError, match="70 gaps"):
        se.log_likelihood(large, pd.DataFrame(np.nan, [0], large.genes))


@pytest.mark.parametrize("genes", [4, 14])
def test_covariates_are_used_where_they_are_known(genes):
    model = adjusted(random_model("mhn", genes, 0))
    cohort = with_gaps(se.sample(model, 3, time=0.3))
    clinical = pd.DataFrame({"smoker": ["Yes", "yes", None], "age at onset": [63, None, None]})
    smokers = se.Ensemble([patient(model, "yes", 50), patient(model, "yes", 70)], [1, 3])
    models = patient(model, "yes", 63), smokers, mixed(model)
    expected = [log_chance(one, cohort.loc[row]) for row, one in enumerate(models)]
    assert np.allclose(se.log_likelihood(model, cohort, clinical[::-1]), expected)
    assert se.log_likelihood(model, cohort)[2] == pytest.approx(expected[2])


def test_a_check_counts_the_profiled_samples():
    model = se.SCM(dict.fromkeys("ABC", se.Restriction(1.0)))
    rows = pd.DataFrame([[1, 1, None], [0, 1, None], [1, None, 0], [1, 1, 1]], columns=list("ABC"))
    table = se.check(model, rows, weights=pd.Series([10, 30, 60, 0]))
    assert table["observed"].droplevel(0).to_dict() == pytest.approx(
        {"A": 0.7, "B": 1, "C": 0, "A, B": 0.25, "A, C": 0}
    )
    assert np.allclose(table.loc["gene", "standard_error"], 0.5 / np.sqrt([100, 40, 60]))
    table = se.check(model, rows, weights=pd.Series([10, 30, 60, 30]))
    assert table.loc[("mean", "mutations"), "observed"] == 3


def test_gaps_raise_no_doubt_about_the_truth_and_hide_no_misfit():
    model = adjusted(random_model("mhn", 5, 0))
    cohort = Cohort.from_frame(with_gaps(se.sample(model, 2000), 0.6))
    assert doubt_about(model, cohort) is None
    assert "does not match" in doubt_about(model.do({"A": 1}), cohort)


def test_folds_sum_over_gaps_and_use_covariates():
    samples = se.sample(adjusted(random_model("mhn", 4, 0), 3), 600, covariates=True)
    cells, weights = with_gaps(samples[names(4)]), pd.Series(0.9, samples.index)
    plain, better = (
        held_out_table(Cohort.from_frame(cells, covariates, weights), ["mhn", "ot"])
        for covariates in (None, samples[["smoker", "age at onset"]])
    )
    assert "cannot sum over missing cells" in plain.loc["ot", "not_fitted"]
    assert better.loc["mhn", "held_out"] > plain.loc["mhn", "held_out"] + 10
